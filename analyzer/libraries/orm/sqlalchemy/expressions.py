"""Which tables a value brings into a statement."""

from collections.abc import Iterable

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Seq,
    Text,
    Union,
    Value,
    derived,
    literal,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import flattened
from analyzer.libraries.orm.sqlalchemy.classes import has_other_base
from analyzer.libraries.orm.sqlalchemy.eager import EVERY_RELATIONSHIP, skip_mark
from analyzer.libraries.orm.sqlalchemy.emit import touch_statement
from analyzer.libraries.orm.sqlalchemy.handles import (
    ALIAS,
    CARRIED,
    EXPRESSION,
    LOADED,
    MENTIONED,
    NESTED,
    OPTION,
    PATH,
    PREFIX,
    REACHED,
    RELATION,
    ROW,
    SKIPPED,
    SOURCE,
    STORED,
    TARGET,
    Field,
    build,
    in_role,
    unknown_table,
)
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.relations import Relations

EAGER_OPTIONS = frozenset(
    {"joinedload", "selectinload", "subqueryload", "immediateload", "contains_eager", "eagerload"}
    | {"joinedload_all", "subqueryload_all", "selectinload_all"}
)
OTHER_OPTIONS = frozenset(
    {"lazyload", "noload", "raiseload", "defaultload", "load_only", "defer", "undefer", "undefer_group", "Load"}
    | {"with_loader_criteria"}
)
_SKIPPING_OPTIONS = frozenset({"lazyload", "noload", "raiseload"})


def is_ours(value: Value) -> bool:
    return type(value) is Handle and value.kind.startswith(PREFIX)


class Expressions:
    def __init__(self, catalog: Catalog, relations: Relations) -> None:
        self._catalog = catalog
        self._relations = relations

    def parts(self, values: Iterable[Value]) -> list[Field]:
        """The tables in some conditions, values and subqueries, each with its role."""
        fields: list[Field] = []
        for value in flattened(values):
            value = self.inherited_column(value) or value
            if self._catalog.is_selectable(value):
                fields += [(MENTIONED, table) for table in self._catalog.tables_of(value)]
            elif type(value) is Handle and is_ours(value):
                fields += [(NESTED if role == SOURCE else role, each) for role, each in value.fields if role in CARRIED]
        return fields

    def inherited_column(self, value: Value) -> Handle | None:
        """`User.id`, where a base from another package must have declared it."""
        if type(value) is not Member or type(owner := value.receiver) is not Class or not has_other_base(owner.info):
            return None
        return self.combine([owner]) if self._catalog.is_selectable(owner) else None

    def clauses(self, frame: Frame, values: Iterable[Value]) -> list[Field]:
        """As `parts`, but a clause may also come from a caller, or from a function that takes no arguments."""
        found = list(flattened(values))
        for value in found:
            if value.deps and type(value) is not Handle:
                frame.needs_type(value)
        return self.parts(frame.call(each, NO_ARGUMENTS) if _takes_nothing(each) else each for each in found)

    def sources(self, frame: Frame, values: Iterable[Value]) -> list[Field]:
        """The tables that are selected from or joined. An unknown value in that position is an unknown table."""
        fields: list[Field] = []
        for value in flattened(values):
            if type(value) is Param and value.fallback is not None:
                tables = [table for _, table in self.sources(frame, [value.fallback])]
                fields.append((SOURCE, Param("model", union(tables), deps=value.deps)))
            elif type(value) is Handle or self._is_mapped_class(frame, value):
                parts = self.parts([value]) + self.followed(value, MENTIONED)
                fields += [(SOURCE if role == MENTIONED else role, each) for role, each in parts]
            elif type(value) not in (Const, Text):
                fields.append((SOURCE, unknown_table(value)))
        return fields

    def selection(self, frame: Frame, arguments: Arguments) -> list[Field]:
        """The fields of a statement that selects these entities and columns."""
        given = [*arguments.positional, *filter(None, [arguments.more_positional])]
        listed = given[0].items if len(given) == 1 and type(given[0]) is Seq else given
        entities = [self.inherited_column(each) or each for each in listed]
        known = [each for each in flattened(entities) if type(each) in (Class, Handle)]
        # Beside a known entity, an unknown one is most likely a computed column.
        fields = self.sources(frame, known) if self.parts(known) else []
        fields = fields + self.clauses(frame, entities) if fields else self.sources(frame, entities)
        for model in filter(None, map(self._catalog.model_of, known)):
            fields += [(LOADED, table) for table in self._catalog.polymorphic_tables(model)]
        row = self.row(entities, exact=arguments.more_positional is None)
        return [(ROW, row), *[(TARGET, self.target(frame, first)) for first in entities[:1]], *fields]

    def row(self, entities: Iterable[Value], exact: bool = True) -> Seq:
        return sequence(map(self._row, entities), exact)

    def target(self, frame: Frame, entity: Value) -> Value:
        """The table that a statement on an entity changes."""
        if type(entity) is Param and entity.fallback is not None:
            return Param("model", self.target(frame, entity.fallback), deps=entity.deps)
        firsts = [self.sources(frame, [each])[:1] for each in possibilities(entity)]
        return union([table for first in firsts for _, table in first] or [unknown_table(entity)])

    def followed(self, value: Value, role: str) -> list[Field]:
        """The tables that a relationship leads through and to."""
        relation = self._relations.behind(value) if type(value) is Handle and value.kind == RELATION else None
        return [(role, table) for table in relation.tables] if relation else []

    def along(self, statement: Handle, paths: Iterable[Value], role: str) -> list[Field]:
        """As `followed`, for relationships named by strings. Each starts at an entity or where an earlier one ended."""
        rows = flattened(in_role(statement, ROW))
        reached: list[Model] = list(filter(None, map(self._catalog.model_of, rows)))
        fields: list[Field] = []
        for name in [name for path in flattened(paths) for name in (literal(path) or "").split(".") if name]:
            relation = next(filter(None, (self._relations.get(model, name) for model in reversed(reached))), None)
            if relation:
                fields += [(role, table) for table in relation.tables]
                reached.append(relation.target)
                if role == LOADED and relation.target.cls:
                    fields.append((REACHED, Class(relation.target.cls)))
        return fields

    def combine(self, values: Iterable[Value]) -> Handle:
        return build(EXPRESSION, self.parts(values))

    def compare_relation(self, relation: Handle, method: str, arguments: Arguments) -> Handle:
        """A condition on a relationship, such as `User.roles.any(...)`."""
        if method in ("any", "has"):
            return build(EXPRESSION, self.parts([relation, *arguments.values()]) + self.followed(relation, NESTED))
        behind = self._relations.behind(relation)
        if method == "with_parent":
            return build(EXPRESSION, [(MENTIONED, behind.through.table)] if behind and behind.through else [])
        if method == "contains" and behind and behind.through:
            return build(EXPRESSION, [*self.parts([relation]), (MENTIONED, behind.through.table)])
        if method in ("of_type", "and_"):
            parts = self.parts(arguments.values())
            subclasses = [(LOADED, table) for role, table in parts if role == MENTIONED and method == "of_type"]
            return build(RELATION, [*relation.fields, *parts, *subclasses])
        return self.combine([relation])

    def towards_parent(self, given: Arguments) -> list[Field]:
        """The link table that `Query.with_parent(row, relationship)` joins."""
        parent, named = self._catalog.model_of(given.get(0, "instance")), given.get(1, "property")
        name = literal(named.get("key") if type(named) is Handle else named)
        relation = self._relations.get(parent, name) if parent and name else None
        return [(MENTIONED, relation.through.table)] if relation and relation.through else []

    def compare_with_none(self, relation: Handle) -> Handle:
        """`User.orders == None` asks whether related rows exist. Where the key is the row's own, it tests only that."""
        behind = self._relations.behind(relation)
        has_own_key = behind is None or behind.key_in == "owner"
        return self.combine([relation]) if has_own_key else self.compare_relation(relation, "any", NO_ARGUMENTS)

    def option(self, frame: Frame, earlier: Iterable[Field], name: str, arguments: Arguments) -> Handle:
        """A loader option, or one more step of its path. The function that writes it reads what it loads too."""
        fields = list(earlier)
        for given in flattened(arguments.values()):
            relation = self._relations.behind(given) if type(given) is Handle and given.kind == RELATION else None
            if name in EAGER_OPTIONS:
                fields += [(PATH, given)] if literal(given) else self.followed(given, LOADED)
                fields += [field for field in self.parts([given]) if field[0] == LOADED]
                fields += [(REACHED, Class(relation.target.cls))] if relation and relation.target.cls else []
            elif name in _SKIPPING_OPTIONS and relation:
                fields.append((SKIPPED, skip_mark(relation.owner, relation.name)))
            elif name in _SKIPPING_OPTIONS and given == EVERY_RELATIONSHIP:
                last = self._catalog.model_of(next((each for role, each in fields[::-1] if role == REACHED), None))
                fields.append((SKIPPED, skip_mark(last, "*") if last else given))
            elif name in ("selectin_polymorphic", "with_expression", "options"):
                fields += [(LOADED if role == MENTIONED else role, each) for role, each in self.parts([given])]
                fields += _choices(given)
        option = build(OPTION, fields)
        if frame.function is not None:
            touch_statement(frame, option, "builds")
        return option

    def options(self, frame: Frame, statement: Handle, given: list[Value]) -> list[Field]:
        """The tables that loader options add to a statement."""
        for value in given:
            frame.needs_type(value)
        chosen = [each for each in flattened(given) if type(each) is Handle]
        own = self.parts(chosen)
        paths = [path for each in chosen for path in in_role(each, PATH)]
        choices = [field for each in chosen for field in _choices(each)]
        return [field for field in own if field[0] != PATH] + choices + self.along(statement, paths, LOADED)

    def alias(self, frame: Frame, arguments: Arguments) -> Value:
        """The result of `aliased(Model)`, `aliased(Model, subquery)` or `aliased(subquery)`."""
        element = arguments.get(0, "element") or STORED
        if over := self.parts(filter(None, [arguments.get(1, "alias")])):
            return build(ALIAS, [("model", element), *over])
        return self.combine([element]) if type(element) is Handle else element

    def polymorphic(self, arguments: Arguments) -> Value:
        base, classes = arguments.get(0, "base") or STORED, arguments.get(1, "classes") or STORED
        if type(base) is not Class:
            return derived(base)
        if literal(classes) == "*":
            classes = sequence(map(Class, base.info.descendants()))
        return build(ALIAS, [("model", base), *self.parts([base, classes])])

    def _is_mapped_class(self, frame: Frame, value: Value) -> bool:
        if type(value) is not Class or not self._catalog.is_selectable(value):
            return False
        if value.deps and value.info.subclasses:
            frame.needs_type(value)
        return True

    def _row(self, entity: Value) -> Value:
        if type(entity) is Union:
            return union(map(self._row, entity.options))
        if type(entity) is Param and entity.fallback is not None:
            return Param(entity.name, self._row(entity.fallback), deps=entity.deps)
        if type(entity) is Class:
            return Instance(entity.info, deps=entity.deps)
        if type(entity) is Handle:
            return self._row(entity.need("model")) if entity.kind == ALIAS else STORED
        return derived(entity)


def _choices(option: Value) -> list[Field]:
    """What a loader option says about the models whose eager relationships are followed."""
    return [field for field in option.fields if field[0] in (REACHED, SKIPPED)] if type(option) is Handle else []


def _takes_nothing(value: Value) -> bool:
    return type(value) is Func and not value.function.node.parameters
