"""Aerich's migrations, which return SQL, and Tortoise's own, which list operations."""

from dataclasses import dataclass, field
from posixpath import dirname

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import Arguments, Class, Const, Handle, Map, Seq, Value, handle, literal, options
from analyzer.libraries.orm.core.model import Field, Place
from analyzer.libraries.orm.core.reading import first_string, given, last_name, leaves, qualified
from analyzer.libraries.orm.core.undoing import functions_of
from analyzer.libraries.orm.tortoise.models import Catalog
from analyzer.syntax import nodes

CONNECTION = Handle("tortoise.connection")
OPERATION = "tortoise.operation"
PARAMETERS = {
    "CreateModel": ("name", "fields", "options"),
    "DeleteModel": ("name",),
    "RenameModel": ("old_name", "new_name"),
    "AddField": ("model_name", "name", "field"),
    "AlterField": ("model_name", "name", "field"),
    "RenameField": ("model_name", "old_name", "new_name"),
    "RemoveField": ("model_name", "name"),
    "RunSQL": ("sql",),
}


def is_script(module: nodes.Module) -> bool:
    if not any(each.module.partition(".")[0] == "tortoise" for each in module.imports):
        return False
    upgrade = functions_of(module).get("upgrade")
    is_aerich = upgrade is not None and [each.name for each in upgrade.parameters] == ["db"]
    return is_aerich or any(type(each) is nodes.ClassDef and each.name == "Migration" for each in module.body)


def declare_operation(name: str, declared: Arguments, line: int) -> Handle:
    found = {key: value for at, key in enumerate(PARAMETERS[name]) if (value := declared.get(at, key))}
    return handle(OPERATION, {"type": Const(name), "line": Const(line), **found})


@dataclass
class _State:
    """A model as the migrations so far describe it."""

    table: Value
    schema: Value | None = None
    links: dict[str, Value] = field(default_factory=dict)
    """The table of each of its many-to-many fields."""
    fields: dict[str, Field] = field(default_factory=dict)

    @property
    def stored(self) -> Value:
        return qualified(self.table, self.schema)


class Migrations:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._scripts = catalog.scripts
        self._world = catalog.world
        self._states: dict[tuple[str, str], _State] = {}
        """By the folder of its migrations and its name in lower case."""

    def finish(self) -> None:
        for module in self._scripts.order:
            migration = self._world.lookup(module, "Migration")
            operations = migration.info.member("operations") if type(migration) is Class else None
            for each in leaves(operations):
                if type(each) is Handle and each.kind == OPERATION:
                    self._apply(module, each)
            self._run_returned_sql(module)

    def _run_returned_sql(self, module: ModuleInfo) -> None:
        upgrade = functions_of(module.node).get("upgrade")
        for statement in upgrade.body if upgrade else ():
            if type(statement) is nodes.Return and (function := self._world.lookup(module, "upgrade")):
                frame = self._world.frame(module, statement.line)
                returned = frame.call(function, Arguments((CONNECTION,)))
                self._scripts.run_sql(frame, returned, "tortoise.execute")

    def _apply(self, module: ModuleInfo, operation: Handle) -> None:
        at = operation.need("line")
        place = Place(module, at.value if type(at) is Const and type(at.value) is int else 1)
        name = first_string(operation.get("model_name") or operation.get("old_name") or operation.get("name")).lower()
        key = dirname(module.path), name
        state = self._states.setdefault(key, _State(Const(name)))
        field_name, new_name = first_string(operation.get("name")), first_string(operation.get("new_name"))
        match literal(operation.get("type")):
            case "CreateModel":
                self._create(place, state, operation)
            case "DeleteModel":
                for table in (*self._states.pop(key).links.values(), state.stored):
                    self._scripts.change(place, "drop", table)
            case "RenameModel":
                self._states[key[0], new_name.lower()] = self._states.pop(key)
                if state.table == Const(name):
                    before, state.table = state.stored, Const(new_name.lower())
                    self._scripts.change(place, "rename", before, state.stored)
            case "AddField":
                self._add(place, state, field_name, operation.need("field"))
            case "RemoveField" if field_name in state.links:
                self._scripts.change(place, "drop", state.links.pop(field_name))
            case "RemoveField":
                column = self._catalog.column_name(field_name, state.fields.pop(field_name, None))
                self._scripts.change_column(place, "drop", state.stored, column)
            case "RenameField":
                old_name = first_string(operation.get("old_name"))
                self._replace(place, state, old_name, new_name, state.fields.get(old_name))
            case "AlterField":
                self._replace(place, state, field_name, field_name, self._catalog.field_of(operation.need("field")))
            case "RunSQL":
                written = operation.need("sql")
                for each in written.items if type(written) is Seq else options(written):
                    sql = each.items[0] if type(each) is Seq and each.items else each
                    self._scripts.run_sql(self._world.frame(*place), sql, "tortoise.execute")

    def _create(self, place: Place, state: _State, operation: Handle) -> None:
        chosen, listed = operation.get("options"), operation.get("fields")
        if type(chosen) is Map:
            state.table, state.schema = given(chosen.get("table")) or state.table, given(chosen.get("schema"))
        self._scripts.change(place, "create", state.stored)
        for pair in listed.items if type(listed) is Seq else ():
            if type(pair) is Seq and len(pair.items) == 2:
                self._add(place, state, first_string(pair.items[0]), pair.items[1])

    def _add(self, place: Place, state: _State, name: str, declared: Value) -> None:
        found = state.fields[name] = self._catalog.field_of(declared) or Field("column")
        self._scripts.change_column(place, "create", state.stored, self._catalog.column_name(name, found))
        if found.kind == "many":
            target_name = last_name(first_string(found.target)).lower()
            target = self._states.get((dirname(place.module.path), target_name))
            link = found.db_table or concat([state.table, "_", target.table if target else target_name])
            state.links[name] = qualified(link, state.schema)
            self._scripts.change(place, "create", state.links[name])

    def _replace(self, place: Place, state: _State, old_name: str, name: str, new: Field | None) -> None:
        """Puts one field in the place of another, which renames the column if their columns differ."""
        before = self._catalog.column_name(old_name, state.fields.pop(old_name, new))
        state.fields[name] = new or Field("column")
        if old_name in state.links:
            state.links[name] = state.links.pop(old_name)
        elif before != (after := self._catalog.column_name(name, new)):
            self._scripts.change_column(place, "rename", state.stored, before, after)
