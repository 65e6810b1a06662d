"""Replays migrations to learn which tables and columns they create, rename and drop."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    Arguments,
    Const,
    External,
    Handle,
    Instance,
    Map,
    Seq,
    Value,
    handle,
    literal,
    options,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import SchemaChange
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.orm.core.model import Field, Model
from analyzer.libraries.orm.core.reading import first_string, given, is_false, is_true, last_name, strings
from analyzer.libraries.orm.core.schema import resources
from analyzer.libraries.orm.django.fields import field_of
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.project import in_migration
from analyzer.libraries.sql_calls import table_name, touch_sql

OPERATION = "django.operation"
PACKAGE = "django.db.migrations."

Action = Literal["create", "drop", "rename"]

_OWN_NAME = "\0"
_DROPPED = re.compile(r"""drop\s+table\s+(?:if\s+exists\s+)?["`]?(\w+)""")

_PARAMETERS = {
    "CreateModel": ("name", "fields", "options"),
    "DeleteModel": ("name",),
    "RenameModel": ("old_name", "new_name"),
    "AlterModelTable": ("name", "table"),
    "AlterModelOptions": ("name", "options"),
    "AddField": ("model_name", "name", "field"),
    "AlterField": ("model_name", "name", "field"),
    "RemoveField": ("model_name", "name"),
    "RenameField": ("model_name", "old_name", "new_name"),
    "SeparateDatabaseAndState": ("database_operations", "state_operations"),
    "RunSQL": ("sql", "reverse_sql", "state_operations"),
}


def declare_operation(name: str, arguments: Arguments, line: int) -> Handle | None:
    if name not in _PARAMETERS:
        return None
    found = {key: value for at, key in enumerate(_PARAMETERS[name]) if (value := arguments.get(at, key)) is not None}
    return handle(OPERATION, {"type": Const(name), "line": Const(line), **found})


def resource(table: Value) -> str:
    """A table as the schema names it, or nothing if its name is not known."""
    return next(iter(resources(table)), "")


@dataclass
class _State:
    """A model as the migrations so far describe it."""

    db_table: Value | None = None
    stored: bool = True
    links: dict[str, Field] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    """The name of each field's column, where `_OWN_NAME` stands for the field's name."""
    relations: dict[str, Field] = field(default_factory=dict)

    def copy(self) -> "_State":
        return _State(self.db_table, self.stored, dict(self.links), dict(self.columns), dict(self.relations))


class MigrationStep(Struct, frozen=True):
    """A change to the schema, or SQL that a migration runs."""

    module: ModuleInfo
    line: int
    sequence: int
    action: Action | None = None
    table: str = ""
    renamed_to: str = ""
    sql: Value | None = None
    is_of_column: bool = False
    """Whether `table` and `renamed_to` are columns."""


class Migrations:
    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._classes: list[ClassInfo] = []
        self.forwards: set[Function] = set()
        """The functions that `RunPython` runs when migrating, as opposed to rolling back."""

    def note_class(self, cls: ClassInfo) -> None:
        if cls.name == "Migration" and any(base.startswith(PACKAGE) for base in cls.external_bases):
            self._classes.append(cls)

    @cached_property
    def history(self) -> "_Replay":
        project = self._orm.project
        for module in project.modules:
            if in_migration(module):
                project.run(module)
        replay = _Replay(self._orm)
        for sequence, (app, cls) in enumerate(self._in_order(), start=1):
            replay.migrate(cls, app, sequence)
        return replay

    def sequence(self, module: ModuleInfo) -> int | None:
        """The place of a migration among the others."""
        return self.history.sequences.get(module) if in_migration(module) else None

    def historical(self, module: ModuleInfo, label: str) -> Model:
        """What `apps.get_model` gives in a migration: the model may have been renamed or removed since."""
        catalog = self._orm.catalog
        current = catalog.find(label)
        table = self.history.tables_at.get(module, {}).get(label.lower())
        if table is None or (current and resource(current.table) == resource(table)):
            return current or catalog.named(label)
        return catalog.of_table(table)

    def edit_schema(self, frame: Frame, action: Action, arguments: Arguments) -> None:
        """Reports that a function which `RunPython` runs has the schema editor create or drop a model's table."""
        model = self._orm.catalog.of_value(arguments.get(0, "model"))
        if model and frame.function in self.forwards and (table := resource(model.table)):
            sequence = self.sequence(frame.module) or 0
            self._orm.world.change_schema(frame.module, frame.line, action, table, "migration", "", sequence)

    def finish(self) -> None:
        """Reports what the migrations do to the schema, and the flows of their SQL."""
        world = self._orm.world
        for step in self.history.steps if self._classes else ():
            if step.action and step.is_of_column:
                old, new = Resource(step.table), Resource(step.renamed_to)
                change = SchemaChange(world.tree.name, step.module.path, step.line, step.action, old, "migration", new)
                world.add_schema_change(step.module, replace(change, sequence=step.sequence, kind="column"))
            elif step.action:
                world.change_schema(
                    step.module, step.line, step.action, step.table, "migration", step.renamed_to, step.sequence
                )
            for statement in statements_of(step.sql):
                frame = world.frame(step.module, step.line)
                touch_sql(frame, statement, "django.migration", world=world, sequence=step.sequence)
        if self._classes:
            self._doubt_unseen_models()

    def _doubt_unseen_models(self) -> None:
        """`makemigrations` deletes a model that no code has. So one that it kept exists, though the scan missed it."""
        mapped = {resource(model.table) for model, _ in self._orm.catalog.definitions()}
        scripts = " ".join(first_string(each) for step in self.history.steps for each in statements_of(step.sql))
        unseen = self.history.final_tables() - mapped - {f"db:{each}" for each in _DROPPED.findall(scripts.lower())}
        for step in self.history.steps:
            if (table := step.renamed_to or step.table) in unseen and step.action != "drop":
                reason = "migrations describe a model for it, which a package or code that the scan missed must make"
                frame = self._orm.world.frame(step.module, step.line)
                touch_lead(frame, "db", Const(Resource(table).name), reason, table_name)

    def _in_order(self) -> list[tuple[str, ClassInfo]]:
        own = sorted((cls for cls in self._classes if cls.module.tree is self._orm.world.tree), key=_path)
        named = {(self._orm.project.label(cls.module), _name(cls)): cls for cls in own}
        # A squashed migration repeats those that it replaces, for as long as they are kept.
        for key, cls in list(named.items()):
            if (replaced := _pairs(cls.member("replaces"))) and all(each in named for each in replaced):
                named[key] = named[replaced[-1]]
        sorter: TopologicalSorter[ClassInfo] = TopologicalSorter()
        apps = {cls: app for (app, _), cls in named.items()}
        for cls in apps:
            earlier = (_nearest(named, each) for each in _pairs(cls.member("dependencies")))
            sorter.add(cls, *(each for each in earlier if each and each is not cls))
            for later in _pairs(cls.member("run_before")):
                if later in named:
                    sorter.add(named[later], cls)
        try:
            return [(apps[cls], cls) for cls in sorter.static_order()]
        except CycleError:
            return [(app, cls) for cls, app in apps.items()]


class _Replay:
    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._models: dict[tuple[str, str], _State] = {}
        self.steps: list[MigrationStep] = []
        self.sequences: dict[ModuleInfo, int] = {}
        self.tables_at: dict[ModuleInfo, dict[str, Value]] = {}
        """For each migration that runs Python, the table of each model then."""

    def migrate(self, cls: ClassInfo, app: str, sequence: int) -> None:
        self.sequences[cls.module] = sequence
        runs_python = bool(cls.module.functions)
        before = self._labelled() if runs_python else {}
        self._apply_all(cls.member("operations"), app, MigrationStep(cls.module, cls.node.line, sequence))
        if runs_python:
            self.tables_at[cls.module] = before | self._labelled()

    def relations_of(self, model: Model) -> dict[str, Field]:
        """The relations that a model has after the last migration."""
        state = self._models.get((model.app, model.name.lower()))
        return state.relations if state else {}

    def final_tables(self) -> set[str]:
        """Those of the models that there are after the last migration, and of their many-to-many fields."""
        return {table for key in self._models for table in self._tables(key).values()}

    def _labelled(self) -> dict[str, Value]:
        return {f"{key[0].lower()}.{key[1]}": self._table(key) for key, state in self._models.items() if state.stored}

    def _apply_all(self, operations: Value | None, app: str, place: MigrationStep | None) -> None:
        """Applies operations to the state. With a `place`, they also change the database, and steps are recorded."""
        for operation in _listed(operations):
            kind = literal(operation.get("type"))
            line = operation.get("line")
            here = place and MigrationStep(place.module, _number(line), place.sequence)
            if kind == "SeparateDatabaseAndState":
                before = {key: state.copy() for key, state in self._models.items()}
                self._apply_all(operation.get("database_operations"), app, here)
                self._models = before
            elif kind == "RunSQL" and here:
                self.steps.append(MigrationStep(here.module, here.line, here.sequence, sql=operation.get("sql")))
            else:
                self._apply(kind or "", operation, app, here)
            self._apply_all(operation.get("state_operations"), app, None)

    def _apply(self, kind: str, operation: Handle, app: str, place: MigrationStep | None) -> None:
        key = (
            app,
            first_string(operation.get("model_name") or operation.get("old_name") or operation.get("name")).lower(),
        )
        if kind != "CreateModel":
            self._note_earlier_field(self._models.setdefault(key, _State()), kind, operation)
        before, columns = self._tables(key), self._columns(key)
        renamed: dict[str, str] = {}
        if kind == "RenameModel":
            state, key = self._models.pop(key), (app, first_string(operation.get("new_name")).lower())
            self._models[key] = state
        elif kind == "RenameField":
            old, new = (first_string(operation.get(name)) for name in ("old_name", "new_name"))
            if relation := self._models[key].relations.pop(old, None):
                self._models[key].relations[new] = relation
            if link := self._models[key].links.pop(old, None):
                self._models[key].links[new], renamed[old] = link, new
            elif old in columns:
                self._models[key].columns[new], columns[new] = self._models[key].columns.pop(old), columns.pop(old)
        elif change := _CHANGES.get(kind):
            change(self._models, key, operation)
        if place and kind != "AlterModelOptions":
            self._record(place, {renamed.get(name, name): table for name, table in before.items()}, self._tables(key))
            if table := self._tables(key).get(""):
                was, now = (
                    {name: f"{table}#{each}" for name, each in side.items() if each}
                    for side in (columns, self._columns(key))
                )
                self._record(replace(place, is_of_column=True), was, now)

    def _columns(self, key: tuple[str, str]) -> dict[str, str]:
        """The column of each field."""
        state = self._models.get(key)
        if state is None or not self._orm.world.with_columns:
            return {}
        return {name: column.replace(_OWN_NAME, name).lower() for name, column in state.columns.items()}

    def _note_earlier_field(self, state: _State, kind: str, operation: Handle) -> None:
        """A field that no scanned migration has added is taken for a plain column."""
        name = first_string(operation.get("old_name") or operation.get("name"))
        if kind in ("RemoveField", "RenameField") and name and name not in state.links:
            state.columns.setdefault(name, _OWN_NAME)

    def _table(self, key: tuple[str, str]) -> Value:
        return self._models[key].db_table or Const(self._orm.project.default_table(*key))

    def _tables(self, key: tuple[str, str]) -> dict[str, str]:
        """A model's own table, under the empty name, and that of each many-to-many field."""
        state = self._models.get(key)
        if state is None or not state.stored:
            return {}
        own = self._table(key)
        links = {name: link.db_table or self._orm.catalog.link_name(own, name) for name, link in state.links.items()}
        return {name: found for name, table in {"": own, **links}.items() if (found := resource(table))}

    def _record(self, place: MigrationStep, before: dict[str, str], after: dict[str, str]) -> None:
        for name in before | after:
            old, new = before.get(name, ""), after.get(name, "")
            if old != new:
                action: Action = "rename" if old and new else "drop" if old else "create"
                self.steps.append(replace(place, action=action, table=old or new, renamed_to=new if old else ""))


_Models = dict[tuple[str, str], _State]


def _create_model(models: _Models, key: tuple[str, str], operation: Handle) -> None:
    given_options = operation.get("options")
    chosen = given_options if type(given_options) is Map else Map(())
    stored = not is_true(chosen.get("proxy")) and not is_false(chosen.get("managed"))
    state = models[key] = _State(given(chosen.get("db_table")), stored)
    fields = operation.get("fields")
    for pair in fields.items if type(fields) is Seq else ():
        if type(pair) is Seq and len(pair.items) == 2:
            _set_field(state, first_string(pair.items[0]), pair.items[1])
    if type(fields) is not Seq or not fields.exact:
        state.columns[UNKNOWN_COLUMN] = _OWN_NAME


def _set_field(state: _State, name: str, value: Value | None) -> None:
    spec = field_of(value) if value else None
    if spec and spec.kind == "many" and spec.through is None:
        state.links[name] = spec
    else:
        state.links.pop(name, None)
    if spec and spec.kind != "column":
        state.relations[name] = spec
    else:
        state.relations.pop(name, None)
    if value is None or not name:
        state.columns.pop(name, None)
    else:
        state.columns[name] = _column_of(spec)


def _column_of(spec: Field | None) -> str:
    """Empty for a field that has none. A field of an unknown class is taken for a plain column."""
    if spec is None:
        return _OWN_NAME
    if spec.kind not in ("column", "key", "one"):
        return ""
    if spec.db_column:
        return first_string(spec.db_column).strip('"`') or UNKNOWN_COLUMN
    return _OWN_NAME if spec.kind == "column" else f"{_OWN_NAME}_id"


def _change_field(models: _Models, key: tuple[str, str], operation: Handle) -> None:
    _set_field(models[key], first_string(operation.get("name")), operation.get("field"))


def _delete_model(models: _Models, key: tuple[str, str], operation: Handle) -> None:
    del models[key]


def _alter_table(models: _Models, key: tuple[str, str], operation: Handle) -> None:
    models[key].db_table = given(operation.get("table"))


def _alter_options(models: _Models, key: tuple[str, str], operation: Handle) -> None:
    chosen = operation.get("options")
    if type(chosen) is Map and (managed := chosen.get("managed")) is not None:
        models[key].stored = not is_false(managed)


_CHANGES: dict[str, Callable[[_Models, tuple[str, str], Handle], None]] = {
    "CreateModel": _create_model,
    "DeleteModel": _delete_model,
    "AlterModelTable": _alter_table,
    "AlterModelOptions": _alter_options,
    **dict.fromkeys(("AddField", "AlterField", "RemoveField"), _change_field),
}


def _listed(operations: Value | None) -> Iterator[Handle]:
    for option in options(operations) if operations else ():
        if type(option) is Seq:
            for item in option.items:
                yield from _listed(item)
        elif type(option) is Handle and option.kind == OPERATION:
            yield option
        elif type(option) is Instance and option.arguments is not None:
            for base in option.cls.external_bases:
                if found := declare_operation(last_name(base), option.arguments, 0):
                    yield found


def statements_of(sql: Value | None) -> list[Value]:
    """The SQL given to `RunSQL`: a script, or a list of statements, each alone or with its parameters."""
    if type(sql) is Seq:
        return [item.items[0] if type(item) is Seq and item.items else item for item in sql.items]
    return [] if sql is None or type(sql) is External else [sql]


def _pairs(value: Value | None) -> list[tuple[str, str]]:
    listed = [strings(item) for item in value.items] if type(value) is Seq else []
    return [(each[0], each[1]) for each in listed if len(each) == 2]


def _nearest(named: dict[tuple[str, str], ClassInfo], wanted: tuple[str, str]) -> ClassInfo | None:
    """A numbered migration that was not read stands for the one before it, so that the chain stays in order."""
    if wanted in named or not wanted[1][:1].isdigit():
        return named.get(wanted)
    before = [key for key in named if key[0] == wanted[0] and key < wanted]
    return named[max(before)] if before else None


def _path(cls: ClassInfo) -> str:
    return cls.module.path


def _name(cls: ClassInfo) -> str:
    return posixpath.basename(cls.module.path).removesuffix(".py")


def _number(value: Value | None) -> int:
    return value.value if type(value) is Const and isinstance(value.value, int) else 0
