"""What dbt gives a template: `ref`, `source`, `config`, `var`, `target`, the adapter and the project's macros."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from jinja2 import nodes

from analyzer.dbt.files import Settings
from analyzer.dbt.projects import Package, Project
from analyzer.dbt.resources import Node
from analyzer.dbt.stand_ins import stand_ins
from analyzer.dbt.tables import Spelling, Table
from analyzer.program.documents import parse, rows, table, word
from analyzer.templates.abstract.branches import Choices
from analyzer.templates.abstract.evaluator import Evaluator, Macro, Piece
from analyzer.templates.abstract.values import (
    GAP,
    UNDEFINED,
    Builtin,
    Object,
    Unknown,
    Value,
    argument,
    function,
    is_known,
    text_of,
    unknown_from,
)

Args = Sequence[Value]
Kwargs = Mapping[str, Value]

# The keys are dbt adapter types; `synapse` is Azure Synapse Analytics.
_PARENT_ADAPTERS = {"redshift": "postgres", "databricks": "spark", "synapse": "fabric"}
_NEVER_INCREMENTAL = ("table", "view", "ephemeral")


class Warehouse(Protocol):
    """A project as it is built in one target."""

    project: Project
    spelling: Spelling
    target: Object
    called: set[Macro]

    def ref(self, asker: Package, package: str, name: str, version: str) -> tuple[Table, Node | None]: ...
    def source(self, source: str, name: str) -> Table: ...
    def table(self, node: Node) -> Table: ...
    def config(self, node: Node) -> Settings: ...
    def environment_variable(self, name: str, path: str, *, has_default: bool) -> str | None: ...


class Reference(NamedTuple):
    """A call of `ref` or `source`."""

    line: int
    table: Table
    node: Node | None
    macro: tuple[str, int] | None
    """The path and line of the call, if that is in a macro."""


@dataclass(eq=False)
class _Lazy(Object):
    """An object whose attributes are worked out when they are asked for."""

    find: Callable[[str], Value] = lambda name: None

    def attribute(self, name: str) -> Value:
        found = self.find(name)
        return super().attribute(name) if found is None else found


def describe(node: Node, config: Settings) -> Object:
    """The `node` or `model` of a template."""
    inside = "/".join([*node.fqn[1 : -2 if node.version or node.kind == "snapshot" else -1], node.path.split("/")[-1]])
    known = {"schema": None, "database": None, "alias": None, "meta": {}, "tags": []} | config
    attributes = {
        "name": node.name,
        "resource_type": node.kind,
        "package_name": node.package.name,
        "unique_id": f"{node.kind}.{node.package.name}.{node.name}",
        "fqn": list(node.fqn),
        "path": inside,
        "original_file_path": node.path.removeprefix(node.package.path.removesuffix("dbt_project.yml")),
        "version": node.version or None,
        "config": known,
        "unrendered_config": dict(config),
        "meta": known["meta"],
        "tags": known["tags"],
    }
    return Object("node", attributes)


class Run:
    """One way through a template, with all that it asked of dbt.

    While `is_parsing`, as in dbt's own first pass, it only collects `config()`, and no table has a name yet.
    """

    def __init__(
        self, warehouse: Warehouse, package: Package, node: Node | None, choices: Choices, *, is_parsing: bool = False
    ) -> None:
        self._warehouse = warehouse
        self._package = package
        self._node = node
        self._is_parsing = is_parsing
        self.evaluator = Evaluator(self._lookup, choices)
        self.configs: list[Settings] = []
        self.references: list[Reference] = []
        self.executed: list[Piece] = []
        """SQL that is sent to the warehouse while the template is rendered."""
        self.asked_for_target = False
        self._open_variables: set[str] = set()
        self.functions: dict[str, Builtin] = {
            "ref": self._ref,
            "source": self._source,
            "config": self._set_config,
            "var": self._var,
            "env_var": self._env_var,
            "is_incremental": self._is_incremental,
            "run_query": lambda args, kwargs: self._execute(argument(args, kwargs, 0, "sql")),
            "statement": self._statement,
            "fromyaml": _parsed,
            "fromjson": _parsed,
            "log": _nothing,
            "print": _nothing,
        }

    def render(self, body: Sequence[nodes.Node], **variables: Value) -> list[Piece]:
        return self.evaluator.render(body, ChainMap(variables))

    def text(self, source: str) -> str:
        """A setting that may hold Jinja."""
        tree = self._package.files.snippet(source) if "{" in source else None
        return "".join(piece.text for piece in self.render(tree.body)) if tree else source

    def macro(self, name: str) -> Macro | None:
        project = self._warehouse.project
        for package in (self._package, project.root):
            if found := self._macro_in(package.name, name):
                return found
        return self._dispatched(name, "dbt") if f"default__{name}" in stand_ins("dbt") else stand_ins("dbt").get(name)

    def _macro_in(self, package: str, name: str) -> Macro | None:
        installed = self._warehouse.project.packages.get(package)
        found = stand_ins(package).get(name) or (installed.macro(name) if installed else None)
        if found:
            self._warehouse.called.add(found)
        return found

    def _dispatched(self, name: str, namespace: str) -> Macro | None:
        root = self._warehouse.project.root
        order = [root.name, namespace or self._package.name]
        for entry in map(table, rows(root.settings.get("dispatch"))):
            if entry.get("macro_namespace") == namespace:
                order = [word(each) for each in rows(entry.get("search_order"))]
        adapter = text_of(self._warehouse.target.attribute("type"))
        prefixes = (adapter, _PARENT_ADAPTERS.get(adapter, adapter), "default")
        found = (self._macro_in(package, f"{prefix}__{name}") for package in order for prefix in prefixes)
        return next(filter(None, found), None)

    def _dispatch(self, args: Args, kwargs: Kwargs) -> Value:
        name, namespace = argument(args, kwargs, 0, "macro_name"), argument(args, kwargs, 1, "macro_namespace")
        # Before dbt 0.20 it was a list of packages.
        packages = rows(kwargs.get("packages", namespace)) or [namespace]
        found = (self._dispatched(text_of(name), word(each)) for each in packages)
        return next(filter(None, found), None) or unknown_from("dispatch", name)

    def _lookup(self, name: str) -> Value:
        found = None if name == "is_incremental" else self.macro(name)
        return found or self._builtin(name)

    def _builtin(self, name: str) -> Value:
        warehouse, node = self._warehouse, self._node
        if name == "config":
            getter = function("config.get", self._get_config)
            return Object(name, {"get": getter, "require": getter}, call=self._set_config)
        if name in self.functions:
            return function(name, self.functions[name])
        if name in warehouse.project.packages or stand_ins(name):
            return _Lazy(name, find=lambda macro: self._in_namespace(name, macro))
        match name:
            case "target":
                self.asked_for_target = True
                return warehouse.target
            case "this" if node and not self._is_parsing:
                return self._relation(warehouse.table(node))
            case "this" if node:
                return Object(name, dict.fromkeys(("name", "identifier", "table"), node.name))
            case "model" if node:
                return describe(node, {} if self._is_parsing else warehouse.config(node))
            case "schema" | "database" if not self._is_parsing:
                return (self._builtin("this") or warehouse.target).attribute(name)
            case "execute":
                return True
            case "project_name":
                return warehouse.project.root.name
            case "builtins":
                return _Lazy(name, find=self._builtin)
            case "exceptions":
                return _Lazy(name, find=lambda method: function(method, _nothing))
            case "api":
                return Object(name, {"Relation": Object("Relation", {"create": function("create", self._create)})})
            case "adapter":
                methods: dict[str, Builtin] = {
                    "dispatch": self._dispatch,
                    "get_relation": self._create,
                    "quote": lambda args, kwargs: argument(args, kwargs, 0, "identifier"),
                }
                return Object(name, {method: function(method, call) for method, call in methods.items()})
        return None

    def _in_namespace(self, package: str, name: str) -> Macro | None:
        found = self._macro_in(package, name)
        # dbt's macros for several databases were in `dbt_utils` before its version 1.
        moved = self._macro_in("dbt", name) if package == "dbt_utils" else None
        return found or moved or self._dispatched(name, package)

    def _relation(self, found: Table) -> Object:
        attributes: dict[str, Value] = dict.fromkeys(("identifier", "name", "table"), found.identifier)
        attributes |= {"schema": found.schema or GAP, "database": found.database or GAP}
        relation = Object(".".join(found), attributes, self._warehouse.spelling.placeholder(found))
        for method in ("include", "quote", "render"):
            attributes[method] = function(method, lambda args, kwargs: relation)
        return relation

    def _create(self, args: Args, kwargs: Kwargs) -> Value:
        parts = (argument(args, kwargs, at, name) for at, name in enumerate(Table._fields))
        return self._relation(Table(*(text_of(part or "") for part in parts)))

    def _ref(self, args: Args, kwargs: Kwargs) -> Value:
        if self._is_parsing or not args:
            return Unknown("ref")
        package = text_of(args[0]) if len(args) > 1 else ""
        version = text_of(kwargs.get("version") or kwargs.get("v") or "")
        return self._referred(*self._warehouse.ref(self._package, package, text_of(args[-1]), version))

    def _source(self, args: Args, kwargs: Kwargs) -> Value:
        if self._is_parsing:
            return Unknown("source")
        source, name = argument(args, kwargs, 0, "source_name"), argument(args, kwargs, 1, "table_name")
        return self._referred(self._warehouse.source(text_of(source), text_of(name)), None)

    def _referred(self, found: Table, node: Node | None) -> Object:
        evaluator = self.evaluator
        # A project's own `ref` or `source` is on the way of every reference, and so tells nothing.
        macros = [each for each in evaluator.calls[-1:] if getattr(each.node, "name", "") not in ("ref", "source")]
        macro = (macros[0].path, evaluator.inner_line) if macros and macros[0].path else None
        self.references.append(Reference(evaluator.line, found, node, macro))
        return self._relation(found)

    def _set_config(self, args: Args, kwargs: Kwargs) -> str:
        self.configs.append(table(args[0]) if args else dict(kwargs))
        return ""

    def _get_config(self, args: Args, kwargs: Kwargs) -> Value:
        if self._is_parsing or self._node is None:
            return unknown_from("config", *args)
        default = argument(args, kwargs, 1, "default")
        name = text_of(argument(args, kwargs, 0, "name"))
        return _copied(self._warehouse.config(self._node).get(name, None if default is UNDEFINED else default))

    def _is_incremental(self, args: Args, kwargs: Kwargs) -> Value:
        if self._is_parsing or self._node is None:
            return False
        materialized = self._warehouse.config(self._node).get("materialized", "view")
        return False if materialized in _NEVER_INCREMENTAL else Unknown("is_incremental")

    def _var(self, args: Args, kwargs: Kwargs) -> Value:
        name = text_of(argument(args, kwargs, 0, "name", "var_name"))
        root, own = self._warehouse.project.root, self._package
        if (configured := root.files.configured(name)) is not None:
            return configured
        places = [table(each.settings, "vars", *scope) for each in (root, own) for scope in ([own.name], [])]
        holder = next((each for each in places if name in each), None)
        if holder is None or name in self._open_variables:
            default = argument(args, kwargs, 1, "default")
            return unknown_from("var", name) if default is UNDEFINED or not is_known(name) else default
        value = holder[name]
        self._open_variables.add(name)
        try:
            return self.text(value) if isinstance(value, str) else _copied(value)
        finally:
            self._open_variables.discard(name)

    def _env_var(self, args: Args, kwargs: Kwargs) -> Value:
        name, default = text_of(argument(args, kwargs, 0, "var")), argument(args, kwargs, 1, "default")
        if not is_known(name) or name.startswith("DBT_ENV_SECRET"):
            return GAP
        value = self._warehouse.environment_variable(name, self._package.path, has_default=default is not UNDEFINED)
        return value or (self._warehouse.spelling.setting(name) if default is UNDEFINED else default)

    def _statement(self, args: Args, kwargs: Kwargs) -> str:
        self._execute(self.evaluator.call(kwargs.get("caller"), [], {}))
        return ""

    def _execute(self, sql: Value) -> Value:
        self.executed.append(Piece(text_of(sql), self.evaluator.line))
        return unknown_from("result", sql)


def _nothing(args: Args, kwargs: Kwargs) -> str:
    return ""


def _parsed(args: Args, kwargs: Kwargs) -> Value:
    """JSON is YAML too."""
    text = argument(args, kwargs, 0, "value", "string")
    documents = parse(text, "yaml") if isinstance(text, str) and is_known(text) else []
    return _copied(documents[0]) if documents else unknown_from("parsed", text)


def _copied(value: Value) -> Value:
    """A template may add to a list that it is given, which must not reach the next one."""
    return value.copy() if isinstance(value, list | dict) else value
