"""`playhouse.migrate`, `playhouse.migrations`, peewee-migrate and peewee-moves: what their scripts do to tables."""

from analyzer.evaluate.domain.values import NONE, RUN_TIME, Arguments, Handle, Value, literal
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.scripts import Action, functions_of
from analyzer.libraries.orm.core.reading import flattened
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
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._scripts = catalog.scripts

    def call(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        """A method of a migrator, or a database's `create_tables` and `drop_tables`."""
        if name in ("sql", "execute_sql"):
            self._scripts.run_sql(frame, given.find(0, "sql") or RUN_TIME, "peewee.execute")
            return RUN_TIME
        if name not in _ACTIONS:
            return None
        subject = given.get(0, "model", "models", "table", "name", "old_name") or NONE
        frame.needs_text(subject)
        new_name = given.get(1, "new_name") if name == "rename_table" else None
        for each in flattened([subject]):
            model = self._catalog.of_value(each)
            if table := model.table if model else each if literal(each) else None:
                self._scripts.change(frame.module, frame.line, _ACTIONS[name], table, new_name)
        return subject if name == "create_model" else RUN_TIME

    def finish(self) -> None:
        for model, (module, line) in self._catalog.created_by_scripts():
            self._scripts.change(module, line, "create", model.table)
