"""The project's models and relations, and the flows that reading, writing and deleting rows make."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import NO_ARGUMENTS, TRUE, Const, Instance, Map, Union, Value, depending, handle
from analyzer.evaluate.library import Access, Frame, World, doubts
from analyzer.libraries.orm.django.catalog import ROW, Catalog
from analyzer.libraries.orm.django.model import Model
from analyzer.libraries.orm.django.project import Project
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.reading import first_string, line_of, meta_option, strings
from analyzer.libraries.orm.django.relations import Relations
from analyzer.libraries.orm.django.usage import write_only_lines
from analyzer.libraries.sql_calls import table_name
from analyzer.syntax import nodes

LAZY_LOAD = "lazy load"
CASCADE = "cascade"
NEW = "<new>"
"""Marks a row that is not in the database yet."""

_ON_DELETE = {"CASCADE": "DELETE", "PROTECT": "SELECT", "RESTRICT": "SELECT", "DO_NOTHING": ""}


class Orm:
    def __init__(self, world: World) -> None:
        self.world = world
        self.project = Project(world)
        self.catalog = Catalog(self.project)
        self.relations = Relations(self.catalog)
        self._write_only: dict[nodes.Node, frozenset[int]] = {}
        self._cascades: dict[tuple[Model, int], list[tuple[Model, str]]] = {}
        self._done: dict[tuple[Function, Model], dict[str, None]] = defaultdict(dict)
        """The operations that each method carries out on a model."""

    def touch(
        self, frame: Frame, models: Iterable[Model], operation: str, rule: str, deps: int = 0, may: str = ""
    ) -> None:
        for model in models:
            table = self.catalog.table(model)
            among_others = model.abstract and not deps and type(table) is Union
            details = doubts(may or ("depends on the subclass" if among_others else ""), model.guess)
            access = Access(
                "db",
                depending(table, deps, "model") if model.abstract else table,
                operation,
                operation != "SELECT",
                f"django.{rule}",
                details,
                table_name,
                stage="runs" if operation == "SELECT" else "",
            )
            frame.touch(access)
            if not may and frame.function and frame.function.owner:
                self._done[frame.function, model][operation] = None

    def repeat(self, frame: Frame, method: Function, model: Model, reads: bool) -> None:
        """What a manager's own method does to its model's table, its callers do too, as with `get` and `create`."""
        for table in () if model.abstract or method is frame.function else model.lineage:
            for operation in list(self._done.get((method, table), ())):
                if reads or operation != "SELECT":
                    self.touch(frame, [table], operation, "manager")

    def run(self, frame: Frame, query: Query, rule: str = "queryset", may: str = "") -> None:
        self.touch(frame, query.tables, "SELECT", rule, query.deps, may)

    def build(self, frame: Frame, before: Query, after: Query) -> Query:
        """Records a lazy query where it is built or refined, once in each function."""
        if after.empty or self._only_writes(frame):
            return after
        here = frame.function.qualified_name if frame.function else ""
        here = frame.module.symbol_id(here or f"{frame.line}")
        known = before.tables if before.recorded_in == here else []
        self.touch(frame, [model for model in after.tables if model not in known], "SELECT", "queryset", after.deps)
        return replace(after, recorded_in=here)

    def _only_writes(self, frame: Frame) -> bool:
        node = frame.function.node if frame.function else frame.module.node
        if node is None:
            return False
        if node not in self._write_only:
            self._write_only[node] = (
                write_only_lines(node.body)
                if frame.function
                else write_only_lines(
                    [
                        statement
                        for statement in node.body
                        if not isinstance(statement, nodes.FunctionDef | nodes.ClassDef)
                    ]
                )
            )
        return frame.line in self._write_only[node]

    def declare_lookups(self, cls: ClassInfo, model: Model, options: Iterable[str], rule: str) -> None:
        """Records the joins of the lookups that a class lists under some names, as in `search_fields`."""
        for option in options:
            value = cls.members.get(option)
            paths = (
                [*strings(value), *(first_string(key) for key, _ in value.entries)]
                if type(value) is Map
                else strings(value)
            )
            joined = [each for path in paths for each in self.relations.joined(model, path.lstrip("^=@$"))]
            if joined:
                frame = self.world.frame(cls.module, line_of(cls, option))
                self.touch(frame, dict.fromkeys(joined), "SELECT", rule, may=option.replace("_", " "))

    def holders(self, model: Model, columns: list[str]) -> list[Model]:
        """The tables that changing some columns writes: all of the model's, if the columns are not known."""
        found = [model.holder(name) or model.holder(name.removesuffix("_id")) or model.concrete for name in columns]
        return list(dict.fromkeys(found)) or model.lineage

    def validate(self, frame: Frame, model: Model, names: list[str], rule: str) -> None:
        """Validating fields looks up the rows that they point to, and looks for duplicates."""
        related = [found for name in names if (found := self.relations.accessor(model, name))]
        tables = [each.target.concrete for each in related if not each.target.abstract]
        unique = any(spec.unique and (not names or name in names) for name, spec in model.all_fields().items())
        if unique or (model.cls and meta_option(model.cls, "unique_together")):
            tables.append(model.concrete)
        self.touch(frame, dict.fromkeys(tables), "SELECT", rule, may="validation")

    def delete(self, frame: Frame, model: Model, rule: str, deps: int = 0) -> None:
        self.touch(frame, model.lineage, "DELETE", rule, deps)
        for other, operation in self.cascade(model):
            self.touch(frame, [other], operation, rule, may=CASCADE)

    def cascade(self, model: Model) -> list[tuple[Model, str]]:
        """What else deleting a row may do, and to which tables."""
        key = model, len(self.catalog.classes)
        if key not in self._cascades:
            found: dict[tuple[Model, str], None] = {}
            deleted = [model.concrete]
            for current in deleted:
                for relation in self.relations.dependants(current):
                    operation = "DELETE" if relation.through else _ON_DELETE.get(relation.on_delete, "UPDATE")
                    # A `through` model that the application defines has foreign keys of its own.
                    if not operation or (relation.through and relation.through.cls):
                        continue
                    other = (relation.through or relation.target).concrete
                    found |= {(each, operation): None for each in (other.lineage if operation == "DELETE" else [other])}
                    if operation == "DELETE" and self.relations.dependants(other):
                        # Django fetches the rows from which the cascade goes on.
                        found[other, "SELECT"] = None
                    if operation == "DELETE" and other not in deleted:
                        deleted.append(other)
            self._cascades[key] = [each for each in found if each[0] not in model.lineage and not each[0].abstract]
        return self._cascades[key]

    def row(self, model: Model, deps: int = 0, loaded: Iterable[str] = (), new: bool = False) -> Value:
        """An instance of a model, with the related rows that were selected with it."""
        paths = [path.partition("__") for path in loaded]
        fields: dict[str, Value] = {}
        for name in sorted({first for first, _, _ in paths}):
            if (relation := self.relations.step(model, name)) and relation.single:
                fields[name] = self.row(relation.target, loaded=[rest for first, _, rest in paths if first == name])
        if new:
            fields[NEW] = TRUE
        deps = deps if model.abstract else 0
        if model.cls:
            # Django makes instances of the model that was asked for, never of a subclass.
            exact = NO_ARGUMENTS if model.cls.subclasses and not model.abstract else None
            return Instance(model.cls, exact, tuple(fields.items()), deps=deps)
        return handle(ROW, {"model": Const(model.key), **fields}, deps, typed=True)
