"""What a platform hands to a job: Glue's arguments, Databricks' widgets, Airflow's variables and a Spark session."""

from collections import defaultdict
from functools import cached_property

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Param,
    Unknown,
    Value,
    handle,
    literal,
    mapping,
    union,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.pipelines.values import items_of
from analyzer.libraries.pipelines.variables import VariableFiles
from analyzer.libraries.settings.catalog import SettingCatalog, as_default, each_name
from analyzer.program.imports import notebook_at
from analyzer.rules.book import KIND_PREFIX
from analyzer.syntax import nodes

_BUILTINS = External("builtins")
_GLUE_ARGUMENTS = "glue.arguments"
_SESSION, _GLUE = handle(f"{KIND_PREFIX}spark_session"), handle(f"{KIND_PREFIX}glue_context")
_PARAMETERS = dict.fromkeys(("spark", "spark_session", "sparkSession", "sqlContext"), _SESSION)
_PARAMETERS |= dict.fromkeys(("glueContext", "glue_context"), _GLUE)
_PARAMETERS["dbutils"] = handle(f"{KIND_PREFIX}databricks_utilities")
_ONLY_ON_GLUE = ("create_dynamic_frame", "write_dynamic_frame")


class JobInputs(Library):
    subjects = (
        "awsglue",
        "airflow",
        "builtins",
        _GLUE_ARGUMENTS,
        ".widgets",
        ".conf",
        ".spark",
        *(f".{name}" for name in _ONLY_ON_GLUE),
    )

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._asked: set[tuple[ModuleInfo, str]] = set()
        self._variables = VariableFiles(catalog.world.tree)
        self._widgets: dict[ModuleInfo, dict[str, Value]] = defaultdict(dict)

    def start(self) -> None:
        for name in ("spark", *_ONLY_ON_GLUE):
            self.world.watch(name)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name.startswith("awsglue.") and callee.name.endswith("ResolvedOptions"):
            names = [literal(each) for each in items_of(arguments.get(1, "options"))]
            if not names or None in names:
                return handle(_GLUE_ARGUMENTS)
            return mapping([(Const(name), self._read(frame, Const(name), None)) for name in names], exact=False)
        if type(callee) is External and callee.name.startswith("airflow.") and callee.name.endswith(".Variable.get"):
            default = arguments.get(1, "default_var", "default")
            key = arguments.find(0, "key")
            return each_name(frame, key, default, lambda name: self.airflow_variable(frame.module, name, default))
        if type(callee) is Member and type(callee.receiver) is Handle and callee.receiver.kind == _GLUE_ARGUMENTS:
            return self._read(frame, arguments.get(0), arguments.get(1)) if callee.name == "get" else None
        return self._widget(frame, callee.name, arguments) if type(callee) is Member and _is_widget(callee) else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self._read(frame, key, None) if type(receiver) is Handle and receiver.kind == _GLUE_ARGUMENTS else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        """On an object of unknown type, as in `context.resources.spark`."""
        if receiver == _BUILTINS:
            return self._from_runners(frame.module, name)
        if name in _ONLY_ON_GLUE and type(receiver) in (Member, Param, Unknown):
            return frame.attribute(_GLUE, name)
        return _SESSION if name == "spark" and type(receiver) is Member else None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        return _PARAMETERS.get(parameter.name)

    def airflow_variable(self, module: ModuleInfo, name: str, default: Value | None = None) -> Value:
        """It may be set in Airflow's database, maybe from a file, or as the environment variable `AIRFLOW_VAR_NAME`."""
        deployed = f"AIRFLOW_VAR_{name.upper()}"
        is_deployed = self.world.deployment.values(deployed, module.path)
        stored = list(self._variables.values(name, module.path)) if module.tree is self.world.tree else []
        return self._catalog.variable(module, deployed if is_deployed else name, stored or as_default(default))

    def _from_runners(self, module: ModuleInfo, name: str) -> Value | None:
        """A notebook that others `%run` sees their names, since all share one namespace."""
        if (module, name) in self._asked or module.node is None or not module.node.cells:
            return None
        self._asked.add((module, name))
        found = [value for runner in self._runners.get(module, ()) if (value := self.world.lookup(runner, name))]
        self._asked.discard((module, name))
        return union(found) if found else None

    @cached_property
    def _runners(self) -> dict[ModuleInfo, list[ModuleInfo]]:
        found = defaultdict(list)
        for runner in self.world.modules():
            for path in (each.module for each in (runner.node.imports if runner.node else ()) if "/" in each.module):
                if (located := notebook_at(runner.tree, runner.path, path)) and (
                    run := self.world.module_at(located[1])
                ):
                    found[run].append(runner)
        return found

    def _widget(self, frame: Frame, method: str, given: Arguments) -> Value | None:
        name, defaults = given.get(0, "key") or given.find(0, "name"), self._widgets[frame.module]
        if method in ("get", "getArgument"):
            return self._read(frame, name, given.get(1, "default") or defaults.get(literal(name) or ""))
        if (text := literal(name)) and (default := given.get(1, "defaultValue", "value")) and not default.deps:
            defaults[text] = default
        return NONE

    def _read(self, frame: Frame, key: Value | None, default: Value | None) -> Value:
        return each_name(
            frame, key, default, lambda name: self._catalog.variable(frame.module, name, as_default(default))
        )


def _is_widget(method: Member) -> bool:
    """Whether it is a method of `dbutils.widgets`, however `dbutils` came, or of `spark.conf`, which works alike."""
    widgets = method.receiver
    if type(widgets) is Member and widgets.name == "conf" and method.name in ("get", "set"):
        return getattr(widgets.receiver, "kind", "") == _SESSION.kind
    if type(widgets) is not Member or widgets.name != "widgets":
        return False
    owner = widgets.receiver
    return (type(owner) is Handle and "databricks" in owner.kind) or getattr(owner, "name", "") == "dbutils"
