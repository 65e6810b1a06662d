"""The hooks through which the interpreter asks about Django."""

import posixpath
from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Unknown,
    Value,
    handle,
    literal,
    many,
    options,
)
from analyzer.evaluate.idioms import Idioms
from analyzer.evaluate.library import Frame, World
from analyzer.flows.entries import Entry
from analyzer.libraries.orm.core.guesses import guess_of, guessing, passes_guess
from analyzer.libraries.orm.core.library import OrmLibrary
from analyzer.libraries.orm.core.reading import first_string, last_name, variable_name
from analyzer.libraries.orm.django import requests
from analyzer.libraries.orm.django.cache import CACHE, call_cache
from analyzer.libraries.orm.django.catalog import MODEL_BASES, ROW
from analyzer.libraries.orm.django.column_dialect import DjangoDialect
from analyzer.libraries.orm.django.expressions import EXPRESSION
from analyzer.libraries.orm.django.fields import DECLARATION, FIELD
from analyzer.libraries.orm.django.form_fields import FORM_FIELD
from analyzer.libraries.orm.django.functions import CONNECTION, PAGES, Functions
from analyzer.libraries.orm.django.hidden_fields import add_hidden_fields
from analyzer.libraries.orm.django.loaders import APPS
from analyzer.libraries.orm.django.managers import is_manager_name
from analyzer.libraries.orm.django.middleware import declare_middleware
from analyzer.libraries.orm.django.packages import CONSTANCE_READ, CONSTANCE_WRITE, Does
from analyzer.libraries.orm.django.part import OVERRIDE
from analyzer.libraries.orm.django.parts import Parts
from analyzer.libraries.orm.django.project import in_migration
from analyzer.libraries.orm.django.query import QUERY, Query
from analyzer.libraries.orm.django.shapes import recognise
from analyzer.libraries.orm.django.wagtail import declare_wagtail
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes

_SCHEMA_EDITOR = "django.schema_editor"
_OTHER_FRAMEWORKS = frozenset({"flask", "fastapi", "starlette", "aiohttp", "pyramid", "sanic", "falcon", "scrapy"})


class Django(OrmLibrary):
    idioms = Idioms(enum_suffixes=("Choices",), mutators=frozenset({(EXPRESSION, "add")}))

    def __init__(self, world: World) -> None:
        self._parts = Parts(world)
        self._orm = self._parts.orm
        super().__init__(self._orm)
        self._functions = Functions(self._parts)

    def start(self) -> None:
        self._orm.project.load_models()

    def modules_ran(self) -> None:
        if self._orm.project.modules:
            self._orm.catalog.is_complete = True
            add_hidden_fields(self._orm, self._parts.migrations)
            self.world.watch("user")
            self.world.watch("request")
            self._parts.variables.watch()

    def column_dialect(self) -> DjangoDialect:
        return DjangoDialect(self._parts)

    def knows(self, package: str) -> bool:
        return package in ("django", "rest_framework")

    def claims(self, cls: ClassInfo) -> bool:
        if cls.foreign_bases and self._parts.note_class(cls):
            return True
        return "Mixin" in cls.name and bool(self._orm.project.modules)

    @passes_guess
    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            handler = self._functions.handler(callee.name)
            # Another package's `...Manager` or `...ForeignKey` counts only in a repository that uses Django.
            if handler and (self._orm.project.modules or self._orm.project.uses_django(frame.module)):
                return handler(frame, arguments)
            return None
        if type(callee) is Member:
            return self._method(frame, callee.receiver, callee.name, arguments)
        if type(callee) is Handle and callee.kind == OVERRIDE:
            return self._overridden(frame, callee, arguments)
        part = self._parts.of_value(callee)
        return part.construct(frame, callee, arguments) if part else None

    def _method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if part := self._parts.of_value(receiver):
            return part.method(frame, self._as_given(frame, receiver), name, arguments)
        if type(receiver) is not Handle:
            return None
        if receiver.kind == EXPRESSION:
            return self._parts.expressions.combine([receiver, *arguments.values()])
        if receiver.kind == CACHE and self._orm.project.modules:
            if name.removeprefix("a") == "set" or name == "add":
                # Storing a queryset loads its rows.
                stored = options(arguments.get(1, "value") or NONE)
                for query in filter(None, map(self._parts.managers.query_of, stored)):
                    self._orm.load(frame, query)
            return call_cache(self._orm, frame, name, arguments)
        if receiver.kind == PAGES:
            return receiver
        if receiver.kind == APPS:
            return self._functions.loaders.ask_apps(frame, receiver, name, arguments)
        if receiver.kind == _SCHEMA_EDITOR and name in ("create_model", "delete_model"):
            self._parts.migrations.edit_schema(frame, "drop" if name == "delete_model" else "create", arguments)
            return NONE
        if receiver.kind == _SCHEMA_EDITOR and name == "execute":
            sequence = self._parts.migrations.sequence(frame.module)
            forwards = frame.function is not None and frame.function in self._parts.migrations.forwards
            sql = arguments.find(0, "sql") or RUN_TIME
            touch_sql(frame, sql, "django.migration", world=self.world if forwards else None, sequence=sequence)
            return RUN_TIME
        return None

    def _overridden(self, frame: Frame, callee: Handle, arguments: Arguments) -> Value:
        receiver = callee.need("receiver")
        part = self._parts.of_value(receiver)
        usual = part.overridden(frame, receiver, literal(callee.get("name")) or "", arguments) if part else None
        result = frame.call(callee.need("method"), arguments)
        if usual is None:
            return result
        is_known = any(self._parts.of_value(option) for option in options(result))
        return self._parts.querysets.continued(frame, usual, result) if is_known else usual

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if not self._orm.project.modules:
            return None
        if method == "get" and (found := self._parts.contexts.entry(frame, receiver, arguments.get(0))):
            return found
        if method == "get_model" and _is_apps(receiver):
            return self._functions.loaders.ask_apps(frame, receiver, method, arguments)
        return recognise(self._parts, frame, receiver, method, arguments)

    @passes_guess
    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is External:
            return self._of_import(frame, receiver, name)
        if part := self._parts.of_value(receiver):
            found = part.attribute(frame, receiver, name)
            is_vague = found is None and type(receiver) is Handle and receiver.kind == ROW
            if is_vague and (model := self._orm.catalog.of_row(receiver)) and model.is_unknown:
                return self._parts.variables.read(frame, receiver, name)
            return found
        if type(receiver) in (Member, Param, Unknown) and self._orm.project.modules:
            return self._of_untyped(frame, receiver, name)
        if type(receiver) is Handle:
            if receiver.kind == FIELD and name == DECLARATION:
                return receiver
            if receiver.kind == PAGES and name == "object_list":
                return many(receiver.need("item"))
            if receiver.kind == _SCHEMA_EDITOR and name == "connection":
                return CONNECTION
        return None

    def _of_untyped(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Member and receiver.name == "request" and not _uses_other_framework(frame.module):
            return self._parts.requests.attribute(frame, requests.request(), name)
        return self._parts.variables.read(frame, receiver, name)

    def _use_constance(self, frame: Frame, steps: tuple[Does, ...]) -> None:
        if "database" in first_string(self._orm.project.setting("CONSTANCE_BACKEND", frame.module)):
            self._orm.add_ons.carry_out(frame, steps)

    def _of_import(self, frame: Frame, receiver: External, name: str) -> Value | None:
        catalog = self._orm.catalog
        if catalog.of_import(receiver.name):
            return self._parts.rows.attribute(frame, receiver, name)
        if receiver.name == "constance.config" and name.isupper():
            self._use_constance(frame, CONSTANCE_READ)
            return None
        is_model = name == "objects" and last_name(receiver.name)[:1].isupper()
        if is_model and (self._orm.project.modules or ".models." in receiver.name):
            return Query(catalog.resolve(receiver), is_manager=True).as_handle()
        return None

    @passes_guess
    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is Handle and receiver.kind == requests.REQUEST:
            self._parts.requests.attach(name, value)
            return receiver
        if type(receiver) is External and receiver.name == "constance.config" and name.isupper():
            self._use_constance(frame, CONSTANCE_WRITE)
        if type(receiver) is External and type(value) is Func and (model := self._orm.catalog.of_import(receiver.name)):
            self._parts.rows.add_method(model, name, value)
        if type(receiver) is Handle and receiver.kind == FORM_FIELD and name == "queryset":
            self._parts.forms.set_choices(frame, receiver, value)
        return self._orm.assigned(receiver, name) if self._orm.catalog.of_row(receiver) else None

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        if type(receiver) is Handle and value is not None:
            self._parts.forms.set_field(frame, receiver, key, value)
        return None

    def tested(self, frame: Frame, value: Value) -> None:
        query = self._parts.managers.query_of(value)
        if query and not query.is_manager and not query.model.is_unknown:
            with guessing(frame, guess_of(value)):
                self._orm.build(frame, query, query)

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        if type(receiver) is External:
            return CONNECTION if receiver.name == "django.db.connections" else None
        if self._orm.project.modules and (found := self._parts.contexts.entry(frame, receiver, key)):
            return found
        part = self._parts.of_value(receiver)
        return part.item(frame, receiver, key) if part else None

    @passes_guess
    def element(self, frame: Frame, collection: Value) -> Value | None:
        if type(collection) is Handle and collection.kind == PAGES:
            return collection.get("item")
        part = self._parts.of_value(collection)
        return part.element(frame, self._as_given(frame, collection)) if part else None

    def _as_given(self, frame: Frame, value: Value) -> Value:
        """For a parameter annotated with a bare `QuerySet`, the queryset that the framework passes for it."""
        if not value.deps or type(value) is not Handle or value.kind != QUERY or frame.function is None:
            return value
        query = self._parts.managers.query_of(value)
        for parameter in frame.function.node.parameters if query and query.model.is_unknown else ():
            if parameter.name in ("queryset", "qs") and frame.evaluate(nodes.Name(parameter.name)) == value:
                return self.parameter(frame, frame.function, parameter, value.deps) or value
        return value

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        kinds = {each.kind for operand in operands for each in options(operand) if type(each) is Handle}
        if QUERY in kinds and operator in ("|", "&", "^"):
            found = [self._parts.managers.query_of(each) for operand in operands for each in options(operand)]
            return self._parts.querysets.combine(frame, [query for query in found if query])
        return self._parts.expressions.combine(operands) if EXPRESSION in kinds else None

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        catalog = self._orm.catalog
        if model := catalog.of_import(name):
            return self._orm.row(catalog.user() if model.abstract and "User" in model.name else model, deps)
        if not name.startswith(("django", "rest_framework.")):
            return None
        if last_name(name) in requests.TYPES:
            return requests.request(deps)
        if name in MODEL_BASES:
            return self._orm.row(catalog.unknown(), deps)
        if not is_manager_name(name):
            return None
        model = catalog.of_row(parameters[0] if parameters else None) or catalog.unknown()
        return Query(model, deps, plain_values=len(parameters) > 1 and parameters[1] != parameters[0]).as_handle()

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if not self._orm.project.modules:
            return None
        name, owner = parameter.name, function.owner
        if name == "request":
            return None if _uses_other_framework(function.module) else requests.request(deps)
        if name in ("apps", "schema_editor"):
            return handle(APPS if name == "apps" else _SCHEMA_EDITOR) if in_migration(function.module) else None
        part = self._parts.of_class(owner) if owner and not function.nested else None
        if owner and part and (found := part.parameter(frame, owner, function, name, deps)):
            return found
        if found := self._parts.signals.argument(function, parameter) or self._parts.decorators.argument(
            function, name
        ):
            return found
        if parameter is function.node.parameters[0] and (found := self._parts.rows.added_to(function)):
            return found
        if name == "model_instance" and owner and self._orm.catalog.is_complete:
            return self._parts.rows.holding_field(owner)
        if name in ("model_admin", "modeladmin"):
            return self._parts.admin.filtered_by(function)
        if name == "instance" and len(function.node.parameters) == 2 and not owner:
            return self._parts.rows.uploading(function)
        is_action = [each.name for each in function.node.parameters[1:]] == ["request", name]
        return self._parts.admin.selected_rows(function) if name == "queryset" or is_action else None

    def finish(self) -> None:
        if not self._orm.project.modules:
            return
        declare_wagtail(self._orm, self._parts.rendering)
        self._parts.finish()
        declare_middleware(self._orm)
        super().finish()
        for module in self.world.modules():
            folder, name = posixpath.split(module.path.removesuffix(".py"))
            if f"/{folder}".endswith("/management/commands") and not name.startswith("_"):
                command = self.world.lookup(module, "Command")
                if type(command) is Class:
                    self.world.mark_entry(command, Entry("command", name))


def _uses_other_framework(module: ModuleInfo) -> bool:
    imports = module.node.imports if module.node else []
    return any(each.module.partition(".")[0] in _OTHER_FRAMEWORKS for each in imports)


def _is_apps(value: Value) -> bool:
    """A function in the body of a migration's class gets `apps` in the place of `self`."""
    return (type(value) is Instance and value.cls.name == "Migration") or variable_name(value).endswith("apps")
