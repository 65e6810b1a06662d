"""The flows that querying, loading, saving and deleting rows make, in any ORM."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple, TypeVar

from msgspec import structs

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    TRUE,
    Const,
    Handle,
    Instance,
    Union,
    Value,
    depending,
    handle,
    options,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.ends import CASCADE
from analyzer.libraries.orm.core.emit import LAZY_LOAD, Stage, touch_table
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.query import Query
from analyzer.libraries.orm.core.relations import Relations
from analyzer.libraries.orm.core.repeated_reads import RepeatedReads
from analyzer.libraries.orm.core.write_only import WriteOnlyLines
from analyzer.templates import Chain

Q = TypeVar("Q", bound=Query)

_NEW = "<new>"
"""The field that marks a row that is not in the database yet."""


class Rendering(NamedTuple):
    """A line that renders a template, and the values that were found along the template's chains."""

    module: ModuleInfo
    line: int
    template: str
    values: tuple[tuple[tuple[str, ...], Value], ...]


class Orm:
    """Each `rule` is given without the ORM's name, which is put before it.

    `write_methods` are the methods that end a query without reading its rows, such as `update` and `delete`.
    """

    def __init__(self, relations: Relations, write_methods: frozenset[str] = frozenset()) -> None:
        self.relations = relations
        self.catalog = relations.catalog
        self.world = relations.catalog.world
        self._write_only = WriteOnlyLines(write_methods)
        self.repeats = RepeatedReads(self.world)
        self._cause: tuple[Frame, str] | None = None
        self.queried: dict[Model, None] = {}
        self.renderings: dict[Rendering, tuple[Chain, ...]] = {}
        """Kept only if the scan wants columns."""

    def touch(
        self,
        frame: Frame,
        models: Iterable[Model],
        operation: str,
        rule: str,
        deps: int = 0,
        may: str = "",
        stage: Stage = "runs",
    ) -> None:
        """Records one operation on the table of each model. With `deps`, callers may say what an abstract model is."""
        if self._cause and self._cause[0] is frame:
            may, stage = self._cause[1] or may, "builds"
        for model in models:
            table = self.catalog.table(model)
            is_one_of_several = model.abstract and not deps and type(table) is Union
            touch_table(
                frame,
                depending(table, deps, "model") if model.abstract else table,
                operation,
                f"{self.catalog.orm}.{rule}",
                may=may or ("depends on the subclass" if is_one_of_several else ""),
                guess=model.guess,
                stage=stage if operation == "SELECT" else "",
            )

    @contextmanager
    def because(self, frame: Frame, cause: str) -> Iterator[None]:
        """Gives the flows recorded in a frame a `may:`. Such a read counts only if the function has no other."""
        outer, self._cause = self._cause, (frame, cause)
        try:
            yield
        finally:
            self._cause = outer

    def cached_if(self, frame: Frame, is_cached: object) -> AbstractContextManager[None]:
        """For reads that an earlier line has made already. They count only if the function has no other."""
        has_cause = self._cause is not None and self._cause[0] is frame
        return self.because(frame, "") if is_cached and not has_cause else nullcontext()

    # Queries

    def build(self, frame: Frame, before: Query, after: Q, rule: str = "queryset") -> Q:
        """Records a lazy query where it is built or refined, since it may be run out of sight, as in a template.

        Each of its tables gets one flow in a function, on the line that adds it to the query.
        """
        if after.empty or self._write_only.holds(frame):
            return after
        here = frame.module.symbol_id(frame.function.qualified_name if frame.function else f"{frame.line}")
        known = before.tables if before.recorded_in == here else []
        self.touch(frame, [model for model in after.tables if model not in known], "SELECT", rule, after.deps)
        self.note_queried([after.model])
        return after if after.recorded_in == here else structs.replace(after, recorded_in=here)

    def run(self, frame: Frame, query: Query, rule: str = "queryset", may: str = "") -> None:
        self.touch(frame, query.tables, "SELECT", rule, query.deps, may)
        self.note_queried([query.model])

    def note_queried(self, models: Iterable[Model]) -> None:
        """Notes that some query loads rows of these models, and so follows their eager relations."""
        self.queried.update(dict.fromkeys(models))

    def touch_eager_loads(self) -> None:
        """Records each eager relation of a queried model once, on the line that declares it."""
        for relation in self.relations.eager(self.queried):
            if relation.place and relation.place.module.tree is self.world.tree:
                may = f"eager load with each {relation.owner.name}"
                self.touch(self.world.frame(*relation.place), relation.models, "SELECT", "relationship", 0, may, "")

    # Writes

    def update(self, frame: Frame, model: Model, attributes: Iterable[str], rule: str, deps: int = 0) -> None:
        """Records an UPDATE of the tables that hold some attributes, or of all the model's tables if none is given."""
        holders = [(self.catalog.declaring(model, name) or model).concrete for name in attributes]
        self.touch(frame, dict.fromkeys(holders or model.with_parents), "UPDATE", rule, deps)

    def delete(self, frame: Frame, model: Model, rule: str, deps: int = 0) -> None:
        self.touch(frame, model.with_parents, "DELETE", rule, deps)
        self.cascade(frame, model, rule)

    def cascade(self, frame: Frame, model: Model, rule: str) -> None:
        """Records what deleting a row of a model may do to other tables."""
        for other, operation in self.relations.cascade(model):
            self.touch(frame, [other], operation, rule, may=CASCADE)

    def link(
        self, frame: Frame, relation: Relation, rule: str, deps: int = 0, may: str = "", new_rows: bool = False
    ) -> None:
        """Records adding rows to a relation whose key is in a link table or in the target's table."""
        if relation.read_only:
            return
        if relation.through:
            self.touch(frame, [relation.through], "INSERT", rule, deps, may)
        elif new_rows:
            self.touch(frame, relation.target.with_parents, "INSERT", rule, may=may)
        else:
            self.touch(frame, [self.relations.key_holder(relation)], "UPDATE", rule, may=may)

    def unlink(self, frame: Frame, relation: Relation, rule: str, deps: int = 0) -> None:
        """Records taking rows out of such a relation."""
        if relation.read_only:
            return
        if relation.through:
            self.touch(frame, [relation.through], "DELETE", rule, deps)
        elif relation.deletes_orphans:
            self.touch(frame, relation.target.with_parents, "DELETE", rule)
        else:
            self.touch(frame, [self.relations.key_holder(relation)], "UPDATE", rule)

    # Rows

    def row(self, model: Model, deps: int = 0, loaded: Iterable[str] = (), new: bool = False) -> Value:
        """An instance of a model, holding the related rows at the `loaded` paths."""
        paths = [path.partition("__") for path in loaded]
        fields: dict[str, Value] = {}
        for name in sorted({first for first, _, _ in paths}):
            if (relation := self.relations.step(model, name)) and not relation.many:
                fields[name] = self.row(relation.target, loaded=[rest for first, _, rest in paths if first == name])
        if new:
            fields[_NEW] = TRUE
        deps = deps if model.abstract else 0
        if model.cls:
            # A query gives instances of the model that was asked for, never of a subclass.
            exact = NO_ARGUMENTS if model.cls.subclasses and not model.abstract else None
            return Instance(model.cls, exact, tuple(fields.items()), deps=deps)
        return handle(self.catalog.row_kind, {"model": Const(model.key), **fields}, deps, typed=True)

    def lazy_load(self, frame: Frame, relation: Relation, rule: str, first_only: bool = False) -> None:
        """Records reading a relation's attribute. With `first_only`, a function gets one such flow for a table."""
        if relation.loading == "lazy":
            self.touch(frame, relation.models, "SELECT", rule, may=LAZY_LOAD, stage="builds" if first_only else "runs")

    def related_row(self, frame: Frame, row: Value, relation: Relation, rule: str) -> Value:
        """The row at the other end of a relation to one. It is loaded unless `row` already holds it."""
        present = _held(row, relation.name)
        if present is None:
            with self.cached_if(frame, self.repeats.owners(frame, relation.name)):
                self.lazy_load(frame, relation, rule)
        known = [each for each in options(present or NONE) if self.catalog.of_row(each)]
        return union(known) if known else self.row(relation.target)

    def assigned(self, row: Value, name: str) -> Value:
        """The row after an attribute is set. Reading a related row that was assigned needs no query."""
        model = self.catalog.of_row(row)
        relation = self.relations.get(model, name) if model else None
        if relation is None or relation.many or _held(row, name) or not isinstance(row, Handle | Instance):
            return row
        return structs.replace(row, fields=(*row.fields, (name, self.row(relation.target))))


def is_new(row: Value) -> bool:
    """Whether a row came from its constructor and not from a query, so that saving it is an INSERT."""
    return _held(row, _NEW) is not None or (type(row) is Instance and row.arguments not in (None, NO_ARGUMENTS))


def _held(row: Value, name: str) -> Value | None:
    """The value that a row was given for an attribute, by its constructor, its query or an assignment."""
    if not isinstance(row, Handle | Instance):
        return None
    constructed_with = row.arguments.keywords if isinstance(row, Instance) and row.arguments else ()
    return next((value for each, value in (*row.fields, *constructed_with) if each == name), None)
