"""Models, relations and SQL text that are passed to a call that was not followed."""

from collections.abc import Iterator, Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Arguments, Class, Const, Handle, Instance, Member, Text, Value, class_behind
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.escapes.callees import callee_name, passed
from analyzer.libraries.escapes.classes import ForeignClasses
from analyzer.libraries.escapes.tables import doubt_sql
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm, is_new
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.sqlalchemy import handles
from analyzer.libraries.sql_calls import table_name


def libraries(world: World, orms: Sequence[Orm]) -> list[Library]:
    return [Escapes(world, orms)]


class Escapes(Library):
    def __init__(self, world: World, orms: Sequence[Orm]) -> None:
        super().__init__(world)
        self._orms = orms
        self._classes = ForeignClasses(world, orms)

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        given = [each for each in passed(arguments) if type(each) in (Class, Instance, Handle, Const, Text)]
        if not given or not (name := callee_name(callee)):
            return
        if type(callee) is Member and callee.name.startswith("send") and type(arguments.get(0)) is Class:
            return  # The sender of a signal.
        receiver = class_behind(callee.receiver) if type(callee) is Member else None
        for value in given:
            if type(value) is Const or type(value) is Text:
                doubt_sql(frame, value, f"SQL that names it is passed to {name}")
            # In a class body, a model is named to declare a relation or a field's type.
            elif frame.cls is None:
                for orm in self._orms:
                    self._hand_over(frame, orm, value, name, receiver)
                if type(value) is Handle and value.kind in (handles.TABLE, handles.RELATION):
                    for table in handles.in_role(value, handles.MENTIONED):
                        touch_lead(frame, "db", table, f"it is passed to {name}", table_name, strong=True)

    def _hand_over(self, frame: Frame, orm: Orm, value: Value, name: str, receiver: ClassInfo | None) -> None:
        if model := orm.catalog.of_value(value):
            doubt_tables(frame, model.with_parents, f"its model {model.name} is passed to {name}", strong=True)
            self._classes.note_handed_over(model)
        elif model := orm.catalog.of_row(value):
            if receiver is not None:
                self._classes.note_row(receiver, model)
            elif is_new(value):
                doubt_tables(frame, model.with_parents, f"a new {model.name} is passed to {name}", "write")
        elif type(value) is Handle and value.kind.startswith(f"{orm.catalog.orm}."):
            doubt_tables(frame, _unrecorded(orm.catalog, value), f"a query on it is passed to {name}", strong=True)

    def finish(self) -> None:
        self._classes.finish()


def _unrecorded(catalog: Catalog[Model], query: Handle) -> Iterator[Model]:
    """The models of a manager or a relation, which has no flow until a query is built from it."""
    if query.get("joins") is not None and query.get("recorded_in") is None and query.get("empty") is None:
        yield from catalog.by_key(query.get("model")).with_parents
        yield from (catalog.by_key(Const(key)) for key in strings(query.get("joins")))
