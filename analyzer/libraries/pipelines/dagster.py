"""Dagster: assets, jobs and sensors are entries, and an I/O manager stores what an asset returns."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Value,
    handle,
    possibilities,
    sequence,
)
from analyzer.evaluate.domain.values import arguments as arguments_of
from analyzer.evaluate.library import Access, Frame, Library, World
from analyzer.flows.entries import Entry
from analyzer.libraries.declared.names import RESPELLINGS
from analyzer.libraries.escapes.leads import touch_lead
from analyzer.libraries.orm.core.reading import children
from analyzer.libraries.pipelines.schedules import schedule_of
from analyzer.libraries.pipelines.values import entries_of, items_of, printed
from analyzer.libraries.sql_calls import untold_columns
from analyzer.syntax import nodes

_DECORATOR, _MANAGER, _JOB, _INPUT = "dagster.decorator", "dagster.io_manager", "dagster.job", "dagster.input"
_ENTRIES = frozenset(
    "asset multi_asset graph_asset graph_multi_asset asset_check multi_asset_check observable_source_asset dbt_assets "
    "job sensor asset_sensor multi_asset_sensor run_status_sensor run_failure_sensor schedule".split()
)
_STORES_TABLES = re.compile(r"(?i)(?:snowflake|duckdb|bigquery|iceberg|deltalake)\w*io_?manager")
_BUCKETS = {"s3_bucket": "s3", "gcs_bucket": "gcs"}
_NO_OUTPUT = frozenset({"MaterializeResult", "ObserveResult", "Nothing"})


class _Definition(NamedTuple):
    role: str
    options: Arguments


class Dagster(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._defined: dict[Function, _Definition] = {}
        self._schedules: dict[Function, set[str]] = defaultdict(set)
        self._resources: dict[ModuleInfo, dict[str, Value]] = defaultdict(dict)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Handle and callee.kind == _DECORATOR:
            return self._decorate(callee, arguments.get(0) or RUN_TIME)
        if type(callee) is not External or not callee.name.startswith("dagster"):
            return None
        name = callee.name.rpartition(".")[2]
        if name in _ENTRIES or name in ("op", "graph"):
            decorator = handle(_DECORATOR, {"role": Const(name), "options": arguments})
            function = arguments.get(0)
            return self._decorate(decorator, function) if type(function) is Func else decorator
        if name.endswith("IOManager"):
            return handle(_MANAGER, {"class": Const(name), "options": arguments})
        return self._call_helper(frame, name, arguments)

    def _call_helper(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name == "AssetKey":
            return sequence(items_of(given.get(0, "path")))
        if name == "AssetIn":
            return handle(_INPUT, {"options": given})
        if name == "EnvVar":
            return frame.call(External("os.getenv"), given)
        if name == "define_asset_job":
            return handle(_JOB, {"selection": given.get(1, "selection") or NONE})
        if name == "ScheduleDefinition":
            self._schedule(given)
            return RUN_TIME
        if name == "Definitions":
            self._resources[frame.module] |= entries_of(given.get(None, "resources"))
            return RUN_TIME
        return None

    def _decorate(self, decorator: Handle, function: Value) -> Value:
        role, chosen = printed(decorator.get("role")), decorator.get("options")
        if type(function) is Func and type(chosen) is Arguments and role in _ENTRIES:
            self._defined[function.function] = _Definition(role, chosen)
            if role == "schedule":
                self._schedule(chosen)
                self._schedules[function.function].add(schedule_of(chosen.get(0, "cron_schedule")))
            elif type(condition := chosen.get(None, "automation_condition")) is Handle:
                self._schedules[function.function].add(schedule_of(condition))
        return function

    def _schedule(self, given: Arguments) -> None:
        schedule = schedule_of(given.get(None, "cron_schedule") or given.get(0))
        for target in items_of(given.get(None, "job", "target")):
            for each in items_of(target.get("selection")) if type(target) is Handle else [target]:
                if type(each) is Func:
                    self._schedules[each.function].add(schedule)

    def finish(self) -> None:
        assets = {function.name: function for function, each in self._defined.items() if each.role == "asset"}
        for function, (role, chosen) in self._defined.items():
            for schedule in self._schedules.get(function) or [""]:
                entry = Entry("dagster", ".".join(map(printed, _key(function.name, chosen))), schedule)
                if function.nested:
                    self.world.mark_lines(function.module, function.first_line, function.node.last, entry)
                else:
                    self.world.mark_entry(Func(function), entry)
            if role == "asset" and function.module.tree is self.world.tree:
                frame = self.world.frame(function.module, function.node.line)
                if _has_output(function.node):
                    self._store(frame, function, writes=True)
                for upstream in _inputs(function, chosen):
                    if upstream in assets:
                        self._store(frame, assets[upstream], writes=False)

    def _store(self, frame: Frame, asset: Function, *, writes: bool) -> None:
        """What the asset's I/O manager does to save it, or to load it."""
        chosen = self._defined[asset].options
        key, schema = _key(asset.name, chosen), entries_of(chosen.get(None, "metadata")).get("schema")
        for manager in possibilities(chosen.get(None, "io_manager_def") or self._manager_of(asset, chosen)):
            if type(manager) is Instance:
                method = "handle_output" if writes else "load_input"
                if manager.cls.member(method):
                    frame.call(frame.attribute(manager, method), arguments_of([RUN_TIME] * (1 + writes)))
                _doubt_bucket(frame, manager, writes=writes)
            elif type(manager) is Handle and manager.kind == _MANAGER:
                for kind, name in _stored_in(manager, key, schema):
                    operation = ("SELECT", "INSERT")[writes] if kind == "db" else ("GET", "PUT")[writes]
                    access = Access(kind, name, operation, writes, "dagster.io_manager", respell=RESPELLINGS[kind])
                    for each in (access, *(untold_columns(access) if frame.with_columns else ())):
                        frame.touch(each)

    def _manager_of(self, asset: Function, chosen: Arguments) -> Value:
        """The resource in the `Definitions` nearest to the asset's file."""
        shared = {each: len(posixpath.commonpath([each.path, asset.module.path])) for each in self._resources}
        nearest = max(sorted(shared, key=lambda each: each.path), key=shared.__getitem__, default=asset.module)
        return self._resources.get(nearest, {}).get(printed(chosen.get(None, "io_manager_key")) or "io_manager", NONE)


def _key(default: str, chosen: Arguments) -> list[Value]:
    name = chosen.get(None, "name") or Const(default)
    return items_of(chosen.get(None, "key")) or [*items_of(chosen.get(None, "key_prefix")), name]


def _inputs(function: Function, chosen: Arguments) -> Iterator[str]:
    """The last parts of the keys of the assets that a function takes as parameters."""
    renamed = entries_of(chosen.get(None, "ins"))
    for parameter in function.node.parameters:
        given = each.get("options") if type(each := renamed.get(parameter.name)) is Handle else None
        key = items_of(given.get(0, "key")) if type(given) is Arguments else []
        yield printed(key[-1]) if key else parameter.name


def _stored_in(manager: Handle, key: list[Value], schema: Value | None) -> Iterator[tuple[str, Value]]:
    given = manager.get("options")
    given = given if type(given) is Arguments else NO_ARGUMENTS
    if _STORES_TABLES.search(printed(manager.get("class"))):
        schema = schema or given.get(None, "schema", "dataset", "namespace") or (key[-2] if len(key) > 1 else None)
        yield "db", concat([schema, ".", key[-1]]) if schema else key[-1]
    yield from ((kind, bucket) for keyword, kind in _BUCKETS.items() if (bucket := given.get(None, keyword)))


def _doubt_bucket(frame: Frame, manager: Instance, *, writes: bool) -> None:
    """A custom I/O manager may reach its bucket by paths that the asset gives it at run time."""
    given = manager.arguments or NO_ARGUMENTS
    for keyword, bucket in ((keyword, value) for keyword, value in given.keywords if "bucket" in keyword):
        kind = "gcs" if "gcs" in f"{manager.cls.name} {keyword}".lower() else "s3"
        reason = f"it is the bucket of the asset's I/O manager `{manager.cls.name}`"
        touch_lead(frame, kind, bucket, reason, RESPELLINGS[kind], "write" if writes else "read", strong=True)


def _has_output(function: nodes.FunctionDef) -> bool:
    """Whether it returns or yields something to store, and not only a report of what it did itself."""
    waiting: list[nodes.Node] = list(function.body)
    for node in waiting:
        if isinstance(node, nodes.Return | nodes.Yield) and node.value is not None:
            made = node.value.func if type(node.value) is nodes.Call else node.value
            is_none = type(made) is nodes.Literal and made.value is None
            if not is_none and getattr(made, "attr", getattr(made, "id", "")) not in _NO_OUTPUT:
                return True
        if type(node) is not nodes.FunctionDef:
            waiting += children(node)
    return False
