"""Aerich's migrations, which return SQL, and Tortoise's own, which list operations."""

from dataclasses import dataclass, field
from posixpath import dirname

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import Arguments, Class, Const, Handle, Map, Seq, Value, handle, literal, options
from analyzer.libraries.orm.active.scripts import Action, functions_of
from analyzer.libraries.orm.core.model import Field
from analyzer.libraries.orm.core.reading import first_string, given, last_name, leaves, qualified
from analyzer.libraries.orm.tortoise.models import Catalog
from analyzer.syntax import nodes

CONNECTION = Handle("tortoise.connection")
OPERATION = "tortoise.operation"
PARAMETERS = {
    "CreateModel": ("name", "fields", "options"),
    "DeleteModel": ("name",),
    "RenameModel": ("old_name", "new_name"),
    "AddField": ("model_name", "name", "field"),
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
        kind, at = literal(operation.get("type")), operation.need("line")
        line = at.value if type(at) is Const and type(at.value) is int else 1
        name = first_string(operation.get("model_name") or operation.get("old_name") or operation.get("name")).lower()
        key = dirname(module.path), name
        state = self._states.setdefault(key, _State(Const(name)))

        def change(action: Action, table: Value, new: Value | None = None) -> None:
            renamed = new and qualified(new, state.schema)
            self._scripts.change(module, line, action, qualified(table, state.schema), renamed)

        def add(field_name: Value, declared: Value) -> None:
            found = self._catalog.field_of(declared)
            if found and found.kind == "many":
                link = state.links[first_string(field_name)] = self._link_table(module, state, found)
                change("create", link)

        if kind == "CreateModel":
            chosen = operation.get("options")
            state.table = (type(chosen) is Map and given(chosen.get("table"))) or Const(name)
            state.schema = given(chosen.get("schema")) if type(chosen) is Map else None
            change("create", state.table)
            listed = operation.get("fields")
            for pair in listed.items if type(listed) is Seq else ():
                if type(pair) is Seq and len(pair.items) == 2:
                    add(*pair.items)
        elif kind == "AddField":
            add(operation.need("name"), operation.need("field"))
        elif kind == "RemoveField" and (link := state.links.pop(first_string(operation.get("name")), None)):
            change("drop", link)
        elif kind == "DeleteModel":
            for table in (*self._states.pop(key).links.values(), state.table):
                change("drop", table)
        elif kind == "RenameModel":
            new_name = first_string(operation.get("new_name")).lower()
            self._states[key[0], new_name] = self._states.pop(key)
            if state.table == Const(name):
                change("rename", state.table, Const(new_name))
                state.table = Const(new_name)
        elif kind == "RunSQL":
            written = operation.need("sql")
            for each in written.items if type(written) is Seq else options(written):
                sql = each.items[0] if type(each) is Seq and each.items else each
                self._scripts.run_sql(self._world.frame(module, line), sql, "tortoise.execute")

    def _link_table(self, module: ModuleInfo, owner: _State, declared: Field) -> Value:
        name = last_name(first_string(declared.target)).lower()
        target = self._states.get((dirname(module.path), name))
        return declared.db_table or concat([owner.table, "_", target.table if target else name])
