"""The hooks that treat models and their instances alike in each of these ORMs."""

import re
from abc import ABC, abstractmethod
from itertools import takewhile

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Unknown,
    Value,
    class_behind,
    depending,
    handle,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.catalog import DECLARATION, ActiveRelations
from analyzer.libraries.orm.active.column_dialect import ActiveDialect
from analyzer.libraries.orm.active.queries import Queries
from analyzer.libraries.orm.active.variables import ActiveVariables
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.fresh_rows import FreshRows
from analyzer.libraries.orm.core.guesses import guessing, passes_guess
from analyzer.libraries.orm.core.library import OrmLibrary
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.orm import Orm, is_new
from analyzer.libraries.orm.core.reading import defines, is_true, leaves
from analyzer.libraries.orm.core.untyped_rows import is_untyped
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk, words_in

_TABLE_OPTIONS = ("table_name", "db_table")
_RENAMES = re.compile(rb"_meta\.(?:set_table_name\(|(?:table_name|db_table) *=[^=])")
_NAMES_A_MODEL = re.compile(r"_?(?:db_|orm_)?model(?:_cl(?:as)?s)?", re.IGNORECASE)
_RELATIONS_LISTED = {
    "m2m_fields": ("link",),
    "fk_fields": ("owner",),
    "backward_fk_fields": ("target",),
    "fetch_fields": ("link", "owner", "target"),
}
"""The attributes of Tortoise's `_meta` that name relations, each with the tables that hold their keys."""
_WRITES = frozenset({"save", "delete", "delete_instance", "create"})
_FETCHING = frozenset({"get", "get_or_none", "get_by_id", "first"})
_PLAIN = _FETCHING | {"select", "where", "filter", "exclude", "all", "order_by", "limit"}
_SIGNALS = frozenset({"pre_save", "post_save", "pre_delete", "post_delete", "pre_init"})


class ActiveLibrary(OrmLibrary, ABC):
    methods: frozenset[str]
    """Those that every model and instance has."""
    row_methods: frozenset[str]
    """Those of them that are taken for an instance's when they are called on a variable named after a model."""
    relation_methods: frozenset[str]
    """The same for `variable.relation.method()`."""
    database: Handle
    has_lookups: bool
    """As `Dialect.has_lookups`."""

    def __init__(self, relations: ActiveRelations, write_methods: frozenset[str]) -> None:
        super().__init__(Orm(relations, write_methods))
        self.relations = relations
        self.catalog = relations.catalog
        self.queries = Queries(self.orm, relations)
        self.waits_for_import = not self.catalog.is_used and not self.catalog.scripts.order
        self._variables = ActiveVariables(self.orm, self.catalog.scripts, self.row_methods)
        self._fresh = FreshRows(_fetches)
        self._options_kind = f"{self.catalog.orm}.options"
        self._override_kind = f"{self.catalog.orm}.override"
        """A model's own version of an inherited method. The line that calls it has the inherited one's flows too."""

    @abstractmethod
    def _call_function(self, frame: Frame, dotted: str, given: Arguments) -> Value | None:
        """A function or class of the ORM's packages."""

    @abstractmethod
    def _call_model(self, frame: Frame, receiver: Value, model: Model, name: str, given: Arguments) -> Value | None:
        """A method of a model or of an instance."""

    @abstractmethod
    def _call_handle(self, frame: Frame, receiver: Handle, name: str, given: Arguments) -> Value | None: ...

    @abstractmethod
    def _of_model(self, frame: Frame, receiver: Value, model: Model, name: str) -> Value | None:
        """An attribute of a model's class."""

    @abstractmethod
    def _follow(self, frame: Frame, row: Value, relation: Relation) -> Value:
        """The attribute of an instance that a relation is."""

    @abstractmethod
    def _of_handle(self, frame: Frame, receiver: Handle, name: str) -> Value | None: ...

    def modules_ran(self) -> None:
        self._variables.watch()
        # The functions that give a model another table are evaluated before those that query it.
        for module in self.world.modules() if self.catalog.classes else ():
            for found in set(_RENAMES.findall(self.world.tree.read(module.path) or b"")):
                self.world.run_mentions(found.decode().removeprefix("_meta.").partition("=")[0].strip("( "))

    def column_dialect(self) -> ActiveDialect:
        return ActiveDialect(self.queries, self.has_lookups)

    def knows(self, package: str) -> bool:
        return package in self.catalog.packages

    def _owns(self, value: Handle) -> bool:
        return value.kind.startswith(f"{self.catalog.orm}.")

    @passes_guess
    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_function(frame, callee.name, arguments) if self.catalog.is_ours(callee.name) else None
        if type(callee) is Handle and callee.kind == self._override_kind:
            inherited = frame.call(callee.need("inherited"), arguments)
            own = frame.call(callee.need("own"), arguments)
            return own if is_informative(own) else inherited
        if type(callee) is not Member:
            model = self.catalog.of_value(callee)
            if model is None or defines(model.cls, "__init__"):
                return None
            return self.orm.row(model, callee.deps, [name for name, _ in arguments.keywords], new=True)
        receiver = callee.receiver
        if callee.name in self.methods and (model := self.catalog.subject(receiver)):
            if receiver.deps and model.cls and model.cls.subclasses:
                frame.needs_type(receiver)
            return self._call_model(frame, receiver, model, callee.name, arguments)
        if type(receiver) is Handle and receiver.kind == self._options_kind and callee.name == "set_table_name":
            return self.set_attribute(frame, receiver, "table_name", arguments.find(0, "table_name") or RUN_TIME)
        if type(receiver) is Handle and self._owns(receiver):
            return self._call_handle(frame, receiver, callee.name, arguments)
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if not self.catalog.classes:
            return None
        if method in self.row_methods and (model := self.catalog.named_after(receiver)):
            if method == "fetch_related":
                with guessing(frame, NAMED_AFTER):
                    return self._call_model(frame, receiver, model, method, arguments)
            return self._call_model(frame, receiver, self.catalog.guessed(model, NAMED_AFTER), method, arguments)
        if method in self.row_methods and is_untyped(receiver):
            model, why = self._variables.called(frame, receiver, method) or (None, "")
            if model:
                with guessing(frame, why):
                    return self._call_model(frame, receiver, model, method, arguments)
        if type(receiver) is Param and _NAMES_A_MODEL.fullmatch(receiver.name) and self._starts_query(method):
            # A generic class's `self.model`. Its subclasses or its callers say which one that is.
            frame.needs_type(receiver)
            return self._call_model(frame, receiver, self.catalog.unknown(), method, arguments)
        if method in self.relation_methods and type(receiver) is Member:
            owner = self.catalog.named_after(receiver.receiver)
            if owner and (relation := self.relations.get(owner, receiver.name)) and relation.many:
                return frame.call(Member(self._follow(frame, self.orm.row(owner), relation), method), arguments)
        return None

    def _starts_query(self, method: str) -> bool:
        return method in self.methods and method not in self.row_methods

    @passes_guess
    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        model = self.catalog.of_value(receiver) or self.catalog.of_row(receiver)
        if model is None:
            if type(receiver) in (Member, Param, Unknown):
                return self._variables.read(frame, receiver, name)
            if type(receiver) is not Handle or not self._owns(receiver):
                return None
            if receiver.kind == self._options_kind:
                if name in _RELATIONS_LISTED:
                    frame.needs_text(receiver)
                return self._option(self.catalog.by_key(receiver.get("model")), name, receiver.deps)
            if name == "model" and (query := self.queries.of(receiver)):
                return self.catalog.as_value(query.model, query.deps)
            return receiver if name == DECLARATION else self._of_handle(frame, receiver, name)
        if name == "_meta":
            return handle(self._options_kind, {"model": Const(model.key)}, receiver.deps)
        cls = class_behind(receiver)
        is_inherited = name not in model.fields and (cls is None or cls.member(name) is None)
        if name in self.methods and is_inherited:
            return Member(receiver, name, deps=receiver.deps)
        if name in _WRITES and name in self.methods and cls and _always_goes_on(cls, name):
            own = frame.plain_attribute(receiver, name)
            inherited = Member(receiver, name, deps=receiver.deps)
            return own and handle(self._override_kind, {"own": own, "inherited": inherited}, typed=True)
        if self.catalog.of_value(receiver):
            return self._of_model(frame, receiver, model, name)
        # A reverse relation replaces what the class body assigns, such as `books = ReverseRelation["Book"]`.
        if not defines(cls, name) and (relation := self.relations.get(model, name)):
            return self._follow(frame, receiver, relation)
        if name not in model.fields and not is_inherited:
            return None
        if model.abstract and receiver.deps:
            frame.needs_type(receiver)
        return RUN_TIME if name in ("id", "pk") or self.catalog.declaring(model, name) else None

    def _option(self, model: Model, name: str, deps: int) -> Value | None:
        if name in (*self.catalog.table_options, "db_table"):
            table = self.catalog.bare_table(model)
            return depending(table, deps, "model") if model.abstract else table
        if name in ("model", "_model"):
            return self.catalog.as_value(model, deps)
        if name in _RELATIONS_LISTED and not model.abstract:
            listed = [each for each in self.relations.of(model) if each.key_in in _RELATIONS_LISTED[name]]
            return sequence([Const(each.name) for each in listed if each.name])
        if name in _RELATIONS_LISTED:
            return Param(name, source=deps, deps=deps) if deps else None
        return self.database if name in ("database", "db") else None

    @passes_guess
    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is Handle and receiver.kind == self._options_kind and name in _TABLE_OPTIONS:
            frame.needs_text(value)
            self.catalog.rename(self.catalog.by_key(receiver.get("model")), value, for_good=frame.function is None)
            return receiver
        return self.orm.assigned(receiver, name) if self.catalog.of_row(receiver) else None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        """The sender and the instance that a signal passes first."""
        if not self.catalog.classes or parameter not in function.node.parameters[:2]:
            return None
        calls = [each.value for each in function.node.decorators if type(each.value) is nodes.Call]
        written = [
            self.world.frame(function.module, call.line).evaluate(argument)
            for call in calls
            if next(words_in(call), "") in _SIGNALS
            for argument in (*call.args, *(keyword.value for keyword in call.keywords))
        ]
        senders = [each for value in written for each in leaves(value) if type(each) is Class]
        senders = [each for each in senders if self.catalog.model(each.info)]
        is_sender = parameter is function.node.parameters[0]
        return union(each if is_sender else Instance(each.info) for each in senders) if senders else None

    def _related_row(self, frame: Frame, row: Value, relation: Relation) -> Value:
        """The row at the other end of a relation to one. A row that was just fetched certainly has to query for it."""
        field = relation.owner.fields.get(relation.name)
        if (field and field.null) or not self._fresh.is_first_read(frame, relation.name):
            return self.orm.related_row(frame, row, relation, "relation")
        self.orm.touch(frame, relation.models, "SELECT", "relation")
        return self.orm.row(relation.target)

    def _save(self, frame: Frame, row: Value, model: Model, inserts: Value | None) -> None:
        operation = "INSERT" if is_new(row) or is_true(inserts) else "UPDATE"
        self.orm.touch(frame, [model], operation, "instance", row.deps)

    def _subquery(self, frame: Frame, sql: Value | None) -> None:
        """Records the tables of a fragment of SQL, if it holds a query."""
        if sql and any("select " in pattern(spelling).lower() for spelling in spellings(sql)):
            touch_sql(frame, sql, f"{self.catalog.orm}.text")


def _fetches(expression: nodes.Expr, several: bool) -> bool:
    """Whether it is a query that starts at a model's class and joins nothing."""
    words = list(words_in(expression))
    methods = list(takewhile(_PLAIN.__contains__, words))
    is_on_model = bool(methods) and "".join(words[len(methods) :][:1])[:1].isupper()
    return is_on_model and (several or methods[0] in _FETCHING)


def _always_goes_on(cls: ClassInfo, method: str) -> bool:
    """Whether each scanned version of a method calls the one that it inherits."""
    versions = [each.members[method] for each in cls.mro if method in each.members]
    return all(type(each) is Func and _calls_inherited(each.function) for each in versions)


def _calls_inherited(method: Function) -> bool:
    called = (list(words_in(each)) for each in walk(method.node.body) if type(each) is nodes.Call)
    return [method.name, "super"] in called
