"""Dagster: assets, jobs and sensors are entries, and an I/O manager stores what an asset returns."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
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
    Member,
    ModuleRef,
    Value,
    as_map,
    each_option,
    handle,
    literal,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.domain.values import arguments as arguments_of
from analyzer.evaluate.library import Frame, Library, World
from analyzer.flows.entries import Entry
from analyzer.libraries.pipelines.io_managers import MANAGER, RECORD, Stored, library_manager, transfer
from analyzer.libraries.pipelines.schedules import schedule_of
from analyzer.libraries.pipelines.values import entries_of, items_of, printed
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, last_word

_DECORATOR, _JOB, _DECLARED = "dagster.decorator", "dagster.job", "dagster.declared"
_FACTORY = "dagster.factory"
"""A function that makes a resource, with the configuration that it is given."""
_ENTRIES = frozenset(
    "asset multi_asset graph_asset graph_multi_asset asset_check multi_asset_check observable_source_asset dbt_assets "
    "job sensor asset_sensor multi_asset_sensor run_status_sensor run_failure_sensor schedule".split()
)
_FACTORIES = ("resource", "io_manager")
_NO_OUTPUT = frozenset({"MaterializeResult", "ObserveResult", "Nothing"})
_FRAMES = frozenset({"DataFrame", "GeoDataFrame", "LazyFrame", "Table"})
"""The annotations that tell an asset from a resource, where nothing else declares the parameter."""


class _Definition(NamedTuple):
    role: str
    options: Arguments


class _Asset(NamedTuple):
    key: list[Value]
    options: Arguments
    module: ModuleInfo


class Dagster(Library):
    subjects = ("dagster", ".resources")

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._defined: dict[Function, _Definition] = {}
        self._sources: dict[tuple[ModuleInfo, Arguments], None] = {}
        self._schedules: dict[Function, set[str]] = defaultdict(set)
        self._resources: dict[str, dict[ModuleInfo, Value]] = defaultdict(dict)
        self._definers: set[ModuleInfo] = set()
        self._prefixes: dict[str, list[Value]] = {}
        """The key prefix that is put before the assets of a module, or of a package's folder."""

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Handle and callee.kind == _DECORATOR:
            return self._decorate(callee, arguments.get(0) or RUN_TIME)
        if type(callee) is Member and callee.name == "configured":
            return _configured(callee.receiver, arguments)
        if type(callee) is not External or not callee.name.startswith("dagster"):
            return None
        owner, _, name = callee.name.rpartition(".")
        if name in _ENTRIES or name in ("op", "graph", *_FACTORIES):
            decorator = handle(_DECORATOR, {"role": Const(name), "options": arguments})
            function = arguments.get(0)
            return self._decorate(decorator, function) if type(function) is Func else decorator
        if name.endswith(("IOManager", "_io_manager")):
            return library_manager(name, arguments)
        if name == "configured" and owner.endswith("_io_manager"):
            return _configured(library_manager(owner, NO_ARGUMENTS), arguments)
        return self._call_helper(frame, name, arguments)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle and receiver.kind == RECORD:
            return receiver.get(name) or RUN_TIME
        if type(receiver) is Member and receiver.name == "resources" and name in self._resources:
            made = possibilities(self._resource(frame, name, frame.module))
            known = [each for each in made if type(each) in (Handle, Instance)]
            return union(known) if known else None
        return None

    def _call_helper(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name == "AssetKey":
            return sequence(items_of(given.get(0, "path")))
        if name in ("AssetIn", "AssetOut", "AssetSpec", "SourceAsset"):
            if name in ("AssetSpec", "SourceAsset") and not given.deps:
                self._sources[frame.module, given] = None
            return handle(_DECLARED, {"options": given})
        if name == "EnvVar":
            return frame.call(External("os.getenv"), given)
        if name == "define_asset_job":
            return handle(_JOB, {"selection": given.get(1, "selection") or NONE})
        if name == "ScheduleDefinition":
            self._schedule(given)
        elif name.startswith("load_assets_from_"):
            self._note_prefix(frame, given)
        elif name in ("Definitions", "with_resources"):
            resources = given.get(1, "resource_defs") if name == "with_resources" else given.get(None, "resources")
            self._definers.add(frame.module)
            for key, value in _all_entries(resources).items():
                self._resources[key][frame.module] = value
                self.world.watch(key)
        else:
            return None
        return RUN_TIME

    def _note_prefix(self, frame: Frame, given: Arguments) -> None:
        prefix = items_of(given.get(None, "key_prefix"))
        loaded = items_of(given.get(0, "modules", "package_module", "package_name")) or [ModuleRef(frame.module)]
        for each in loaded if prefix and not given.deps else ():
            module = self.world.resolve(name, frame.module) if (name := literal(each)) else each
            if type(module) is ModuleRef:
                self._prefixes[module.info.path.removesuffix("/__init__.py")] = prefix

    def _decorate(self, decorator: Handle, function: Value) -> Value:
        role, chosen = printed(decorator.get("role")), decorator.get("options")
        if role in _FACTORIES:
            return handle(_FACTORY, {"function": function})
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
        defined = dict(self._defined)
        outputs = {function: list(self._outputs(function, each)) for function, each in defined.items()}
        assets = [asset for each in outputs.values() for asset in each]
        assets += (_Asset(key, given, module) for module, given in self._sources if (key := _key_in(given)))
        for function, (role, chosen) in defined.items():
            for schedule in self._schedules.get(function) or [""]:
                key = self._key(function, function.name, chosen) if role == "asset" else _key(function.name, chosen)
                entry = Entry("dagster", ".".join(map(printed, key)), schedule)
                if function.nested:
                    self.world.mark_lines(function.module, function.first_line, function.node.last, entry)
                else:
                    self.world.mark_entry(Func(function), entry)
            if role in ("asset", "multi_asset", "asset_check") and function.module.tree is self.world.tree:
                frame = self.world.frame(function.module, function.node.line)
                for asset in outputs[function] if _has_output(function.node) else ():
                    transfer(frame, self._stored(frame, asset), writes=True)
                for asset, manager_key in _inputs(function, chosen, assets, outputs):
                    transfer(frame, self._stored(frame, asset, manager_key), writes=False)

    def _outputs(self, function: Function, definition: _Definition) -> Iterator[_Asset]:
        declared = {function.name: definition.options} if definition.role == "asset" else {}
        if definition.role == "multi_asset":
            declared = {name: _options(each) for name, each in entries_of(definition.options.get(None, "outs")).items()}
        for name, given in declared.items():
            yield _Asset(self._key(function, name, given), given, function.module)

    def _key(self, function: Function, name: str, given: Arguments) -> list[Value]:
        path = function.module.path
        around = [each for each in self._prefixes if f"{path}/".startswith(f"{each}/")]
        return [*self._prefixes.get(max(around, key=len, default=""), ()), *_key(name, given)]

    def _stored(self, frame: Frame, asset: _Asset, manager_key: str = "") -> Stored:
        given = asset.options
        key = manager_key or printed(given.get(None, "io_manager_key")) or "io_manager"
        manager = given.get(None, "io_manager_def") or entries_of(given.get(None, "resource_defs")).get(key)
        is_default = key == "io_manager" and not manager
        manager = _made(frame, manager) if manager else self._resource(frame, key, asset.module)
        return Stored(asset.key, manager, given.get(None, "metadata") or NONE, is_default)

    def _resource(self, frame: Frame, key: str, near: ModuleInfo) -> Value:
        """From the nearest `Definitions`, or else from another of the same package, since a project may merge them."""

        def distance(module: ModuleInfo) -> tuple[int, str]:
            return -len(posixpath.commonpath([module.path, near.path])), module.path

        nearest = min(self._definers, key=distance, default=near)
        known, package = self._resources.get(key, {}), nearest.name.partition(".")[0]
        found = min((each for each in known if each.name.partition(".")[0] == package), key=distance, default=None)
        return _made(frame, known[found]) if found else NONE


def _all_entries(value: Value | None) -> dict[str, Value]:
    """Each key of some dictionaries, with its values in all of them, as in `RESOURCES[deployment]`."""
    found: dict[str, list[Value]] = defaultdict(list)
    for each in possibilities(value or NONE):
        for key, item in entries_of(each).items():
            found[key].append(item)
    return {key: union(items) for key, items in found.items()}


def _configured(resource: Value, given: Arguments) -> Value | None:
    config = entries_of(given.get(0, "config_or_config_fn"))
    if type(resource) is Handle and resource.kind == MANAGER:
        return library_manager(printed(resource.get("class")), arguments_of((), config))
    if type(resource) is Handle and resource.kind == _FACTORY:
        return handle(_FACTORY, dict(resource.fields) | {"config": as_map(config)})
    return None


def _made(frame: Frame, resource: Value) -> Value:
    """What a function under `@resource` or `@io_manager` returns; any other resource as it is."""

    def made(each: Value) -> Value:
        if type(each) is not Handle or each.kind != _FACTORY:
            return each
        context = handle(RECORD, {"resource_config": each.get("config") or RUN_TIME})
        return frame.call(each.need("function"), arguments_of([context]))

    return each_option(resource, made)


def _options(declared: Value | None) -> Arguments:
    given = declared.get("options") if type(declared) is Handle and declared.kind == _DECLARED else None
    return given if type(given) is Arguments else NO_ARGUMENTS


def _key(default: str, given: Arguments) -> list[Value]:
    name = given.get(None, "name") or Const(default)
    return items_of(given.get(None, "key")) or [*items_of(given.get(None, "key_prefix")), name]


def _key_in(given: Arguments) -> list[Value]:
    """The key that is the first argument of `AssetIn`, `AssetSpec` and `SourceAsset`."""
    return items_of(given.get(0, "key"))


def _inputs(
    function: Function, chosen: Arguments, assets: list[_Asset], outputs: dict[Function, list[_Asset]]
) -> Iterator[tuple[_Asset, str]]:
    """The assets that a function takes as parameters, each with the key of the manager that it asks for.

    One that no Python code defines, such as a dbt model, is loaded by the default manager.
    """
    declared = entries_of(chosen.get(None, "ins", "additional_ins"))
    checked = chosen.get(None, "asset")
    for parameter in function.node.parameters:
        given, annotation = _options(declared.get(parameter.name)), parameter.annotation
        key = _key_in(given) or _key(parameter.name, given)
        is_data = parameter.name in declared or last_word(annotation) in _FRAMES
        if checked and parameter.name not in (*declared, "context") and (is_data or annotation is None):
            own = outputs.get(checked.function, []) if type(checked) is Func else []
            key, is_data = own[0].key if own else items_of(checked), True
        fitting = [each for each in assets if each.key[-len(key) :] == key]
        asset = min(fitting, key=lambda each: len(each.key), default=_Asset(key, NO_ARGUMENTS, function.module))
        if fitting or is_data:
            yield asset, printed(given.get(None, "input_manager_key"))


def _has_output(function: nodes.FunctionDef) -> bool:
    """Whether it returns or yields something to store, and not only a report of what it did itself."""
    waiting: list[nodes.Node] = list(function.body)
    for node in waiting:
        if isinstance(node, nodes.Return | nodes.Yield) and node.value is not None:
            made = node.value.func if type(node.value) is nodes.Call else node.value
            is_none = type(made) is nodes.Literal and made.value is None
            if not is_none and last_word(made) not in _NO_OUTPUT:
                return True
        if type(node) is not nodes.FunctionDef:
            waiting += children(node)
    return False
