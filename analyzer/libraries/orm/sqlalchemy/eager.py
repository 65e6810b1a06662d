"""What SQLAlchemy loads along with a row because the model says so: eager relationships and computed columns."""

from collections.abc import Collection, Iterable, Iterator

from analyzer.evaluate.domain.values import Const, Handle, Value, depending
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import LAZY_LOAD, Stage, touch_table
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.sqlalchemy.handles import COMPUTED_FROM, in_role
from analyzer.libraries.orm.sqlalchemy.relations import Relations

EVERY_RELATIONSHIP = Const("*")


def skip_mark(owner: Model, name: str) -> Const:
    """How a statement remembers that an option switched off a relationship, or all of a model's for `*`."""
    return Const(f"{owner.key}.{name}")


class EagerLoads:
    def __init__(self, relations: Relations) -> None:
        self._relations = relations
        self._catalog = relations.catalog

    def touch(
        self,
        frame: Frame,
        models: Iterable[Model],
        *,
        skipped: Collection[Value] = (),
        known: Collection[Value] = (),
        deps: int = 0,
        may: str = "",
        stage: Stage = "runs",
    ) -> None:
        """Records the reads that come with loading rows of these models, but for the tables that are `known`."""
        for table in dict.fromkeys(self._tables(list(models), skipped)):
            if table not in known:
                touch_table(frame, depending(table, deps, "model"), "SELECT", "sqlalchemy.eager", may=may, stage=stage)

    def touch_beyond(self, frame: Frame, relation: Relation, may: str, stage: Stage = "runs") -> None:
        """The same for the rows that a relationship loads. Their way back to the row at hand needs no query."""
        back = [each for each in self._relations.of(relation.target) if each.target is relation.owner and not each.many]
        skipped = [skip_mark(each.owner, each.name) for each in back if relation.key_in == "target"]
        self.touch(frame, [relation.target], skipped=skipped, known=relation.tables, may=may, stage=stage)

    def touch_deferred(self, frame: Frame, model: Model, column: Handle) -> None:
        """The first use of a deferred column loads it from the row's table, along with its subqueries."""
        for table in dict.fromkeys([model.table, *in_role(column, COMPUTED_FROM)]):
            touch_table(frame, table, "SELECT", "sqlalchemy.attribute", may=LAZY_LOAD, stage="builds")

    def _tables(self, loaded: list[Model], skipped: Collection[Value]) -> Iterator[Value]:
        for model in loaded:
            yield from self._catalog.computed_from(model)
            yield from self._catalog.polymorphic_tables(model)
            if EVERY_RELATIONSHIP in skipped or skip_mark(model, "*") in skipped:
                continue
            for relation in self._relations.of(model):
                if relation.loading == "eager" and skip_mark(relation.owner, relation.name) not in skipped:
                    yield from relation.tables
                    if relation.target not in loaded:
                        loaded.append(relation.target)
