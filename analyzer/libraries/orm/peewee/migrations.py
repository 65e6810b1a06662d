"""`playhouse.migrate`, `playhouse.migrations`, peewee-migrate and peewee-moves: what their scripts do to the schema."""

from collections import defaultdict

from analyzer.evaluate.domain.values import NONE, RUN_TIME, Arguments, Handle, Value, arguments, literal
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.scripts import Action
from analyzer.libraries.orm.core.model import Field, Model, Place
from analyzer.libraries.orm.core.reading import flattened, strings
from analyzer.libraries.orm.core.undoing import functions_of
from analyzer.libraries.orm.peewee.models import Catalog
from analyzer.syntax import nodes

MIGRATOR = Handle("peewee.migrator")
PAST_MODELS = Handle("peewee.past_models")
"""peewee-migrate's `migrator.orm`, which gives a model by the name of its table."""

_APPLYING = ("migrate", "up", "upgrade", "forward")
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("create_model", "create_table", "create_tables"), "create"),
    **dict.fromkeys(("remove_model", "drop_table", "drop_tables"), "drop"),
    "rename_table": "rename",
}
_COLUMN_OPERATIONS: dict[str, Action] = {
    **dict.fromkeys(("add_column", "add_columns", "add_fields"), "create"),
    **dict.fromkeys(("drop_column", "drop_columns", "remove_fields"), "drop"),
    **dict.fromkeys(("rename_column", "rename_field"), "rename"),
}


def is_script(module: nodes.Module) -> bool:
    """Whether a runner calls it with a migrator, or it makes one itself and defines no model."""
    functions = functions_of(module)
    takes_migrator = (
        each.name == "migrator" for name in _APPLYING if name in functions for each in functions[name].parameters
    )
    if any(takes_migrator):
        return True
    has_classes = any(type(each) is nodes.ClassDef for each in module.body)
    return not has_classes and any(each.module == "playhouse.migrate" for each in module.imports)


class Migrations:
    """Calls are collected as they are evaluated, and replayed in order at the end."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._scripts = catalog.scripts
        self._calls: dict[tuple[Place, str, Arguments], None] = {}
        self._fields: dict[Value, dict[str, Field]] = defaultdict(dict)
        """Each table's fields so far, since peewee-migrate names a column by its field."""

    def call(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        """A method of a migrator, or a database's `create_tables` and `drop_tables`."""
        if name in ("sql", "execute_sql"):
            self._scripts.run_sql(frame, given.find(0, "sql") or RUN_TIME, "peewee.execute")
            return RUN_TIME
        if name not in _ACTIONS and name not in _COLUMN_OPERATIONS:
            return None
        if self._scripts.applies(frame.module, frame.line):
            frame.needs_text(given)
            self._calls[Place(frame.module, frame.line), name, given] = None
        return given.get(0) if name == "create_model" else RUN_TIME

    def finish(self) -> None:
        for created, place in self._catalog.created_by_scripts():
            if self._scripts.applies(*place):
                self._calls[place, "create_model", arguments([self._catalog.as_value(created)])] = None
        for place, name, given in sorted(
            self._calls, key=lambda call: (self._scripts.order[call[0].module], call[0].line)
        ):
            for each in flattened([given.get(0, "model", "models", "table", "name", "old_name") or NONE]):
                model = self._catalog.of_value(each)
                if name in _ACTIONS and (model or literal(each)):
                    self._change_table(place, name, model.table if model else each, model, given)
                elif model or literal(each):
                    self._change_columns(place, name, model.table if model else each, given)

    def _change_table(self, place: Place, name: str, table: Value, model: Model | None, given: Arguments) -> None:
        new_name = given.get(1, "new_name") if name == "rename_table" else None
        self._scripts.change(place, _ACTIONS[name], table, new_name)
        if new_name:
            self._fields[new_name] = self._fields.pop(table, {})
        elif model and model.cls and _ACTIONS[name] == "create":
            self._fields[table] = dict(model.fields)
            for column in self._catalog.columns(model):
                self._scripts.change_column(place, "create", table, column.name)

    def _change_columns(self, place: Place, name: str, table: Value, given: Arguments) -> None:
        action, fields = _COLUMN_OPERATIONS[name], self._fields[table]
        names = [text for each in given.positional[1:] if (text := literal(each))]
        names += strings(given.get(None, "column_name", "old_name")) + strings(given.get(None, "new_name"))
        if name in ("add_fields", "add_columns"):
            added = {key: field for key, value in given.keywords if (field := self._catalog.field_of(value))}
            fields |= added
            names = list(added)
        elif name in ("add_column", "drop_column"):
            names = names[:1]
        if action == "rename" and len(names) == 2:
            field = fields.get(names[0])
            fields |= {names[1]: field} if field else {}
            self._scripts.change_column(
                place, action, table, *(self._catalog.column_name(each, field) for each in names)
            )
        for each in names if action != "rename" else ():
            self._scripts.change_column(place, action, table, self._catalog.column_name(each, fields.get(each)))
