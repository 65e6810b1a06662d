"""The configuration and table of each node, as dbt works them out for one target."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from jinja2 import nodes

from analyzer.dbt.context import Run, describe
from analyzer.dbt.files import Settings
from analyzer.dbt.manifest import Manifest
from analyzer.dbt.production import Production
from analyzer.dbt.projects import Package, Project
from analyzer.dbt.python_models import calls_to_dbt
from analyzer.dbt.resources import Declared, Node, Resources
from analyzer.dbt.tables import Spelling, Table
from analyzer.dbt.targets import DATABASE_KEYS, SCHEMA_KEYS, Target, is_shared, targets_of
from analyzer.flows.names import is_pattern
from analyzer.flows.resource import Resource
from analyzer.program.deployment import Deployment
from analyzer.program.documents import rows, table, word
from analyzer.program.stages import Stage, stage_of
from analyzer.templates.abstract.branches import Choices, explore
from analyzer.templates.abstract.evaluator import Macro
from analyzer.templates.abstract.values import GAP, Object, Unknown, Value, is_known, text_of

HOOKS = ("pre_hook", "post_hook")

_SYNONYMS = {"pre-hook": "pre_hook", "post-hook": "post_hook", "dataset": "schema", "target_dataset": "target_schema"}
_SYNONYMS |= {"project": "database", "catalog": "database", "target_project": "target_database"}
_SYNONYMS |= {"target_catalog": "target_database"}
_RENDERED = ("enabled", "materialized", "schema", "database", "alias", "target_schema", "target_database")
_NAMED_DATABASES = ("snowflake", "bigquery", "databricks", "trino", "presto", "sqlserver", "fabric", "dremio")
"""The adapters whose queries reach several databases, so that the target's own belongs in a name."""


class Build:
    """A project with what all its targets share."""

    def __init__(self, project: Project, deployment: Deployment, spelling: Spelling) -> None:
        self.project = project
        self.deployment = deployment
        self.spelling = spelling
        self.resources = Resources(project)
        self.manifest = Manifest(project.root)
        self.called: set[Macro] = set()
        self.own_configs: dict[Node, list[Settings]] = {}
        """The `config()` calls of the nodes in which they do not depend on the target."""
        self.neighbours: dict[str, Build] = {}
        """The repository's projects by name, for a `ref` that crosses projects."""
        self.production = Production(project.root)
        self.warehouses = [Warehouse(self, target) for target in targets_of(project.root, self.production)]

    @cached_property
    def macros_configure(self) -> bool:
        paths = {path for package in self.project.packages.values() for path in package.macro_paths.values()}
        return any("config(" in self.project.root.files.text(path).replace(" ", "") for path in paths)

    @cached_property
    def other_names(self) -> dict[Table, tuple[Resource, ...]]:
        """Each table's names in the other targets. One without a schema is left out: an application may have it too."""
        groups: list[list[Table]] = []
        if len(self.warehouses) > 1:
            built = (node for node in self.resources.nodes if node.builds_a_table)
            groups += ([each.table(node) for each in self.warehouses if each.is_enabled(node)] for node in built)
            groups += ([each.own_source(*key) for each in self.warehouses] for key in self.resources.sources)
        found = {}
        for tables in filter(None, groups):
            _, *names = dict.fromkeys(map(self.spelling.resource, tables))
            found[tables[0]] = tuple(name for name in names if "." in name and not is_pattern(name))
        return found

    def body(self, node: Node) -> Sequence[nodes.Node]:
        if node.body is not None or not node.path.lower().endswith(".sql"):
            return node.body or []
        tree = node.package.files.template(node.path)
        return tree.body if tree else []

    def home_of(self, node: Node) -> "Warehouse | None":
        """The target nearest production in which the node is enabled."""
        return next((each for each in self.warehouses if each.is_enabled(node)), None)


class Warehouse:
    def __init__(self, build: Build, target: Target) -> None:
        self._build = build
        self.project = build.project
        self.spelling = build.spelling
        self.called = build.called
        self.config: Callable[[Node], Settings] = cache(self._config)
        self.table: Callable[[Node], Table] = cache(self._table)
        self.rendered = cache(self._rendered)
        self.target = Object("target", {"name": target.name or Unknown("target.name")})
        self.adapter = self._field(target.settings, ("type",)) or build.manifest.adapter
        schema = self._field(target.settings, SCHEMA_KEYS) or ("main" if self.adapter == "duckdb" else GAP)
        self.database = self._field(target.settings, DATABASE_KEYS) or GAP
        self.target.attributes |= dict.fromkeys(SCHEMA_KEYS, schema) | dict.fromkeys(DATABASE_KEYS, self.database)
        self.target.attributes |= {"type": self.adapter or Unknown("target.type")}
        self.target.attributes |= {"profile_name": word(self.project.root.settings.get("profile"))}

    def environment_variable(self, name: str, path: str, *, has_default: bool) -> str | None:
        """An example file is for a developer's machine, so it counts last, and only for a name that may be shared."""

        def deployed(*, with_examples: bool) -> Iterator[str]:
            values = self._build.deployment.values(name, path, with_examples=with_examples)
            return (word(value) for stage, value in values if stage <= Stage.ANY)

        value = self.project.root.files.configured(name) or next(deployed(with_examples=False), None)
        value = value or self._build.production.variables.get(name)
        return value or (None if has_default else next(filter(is_shared, deployed(with_examples=True)), None))

    def hooks(self, node: Node) -> Iterator[tuple[str, Value]]:
        """Hooks add up over all layers. Each comes with the path of its file."""
        return ((path, layer[key]) for path, layer in self._layers(node) for key in HOOKS if key in layer)

    def is_enabled(self, node: Node) -> bool:
        return _is_on(self.config(node).get("enabled", True))

    def is_ephemeral(self, node: Node) -> bool:
        return self.config(node).get("materialized") == "ephemeral"

    def ref(self, asker: Package, package: str, name: str, version: str) -> tuple[Table, Node | None]:
        build = self._build
        if package and package not in self.project.packages and package in build.neighbours:
            return build.neighbours[package].warehouses[0].ref(asker, package, name, version)[0], None
        candidates = [
            node
            for node in build.resources.named.get(name, ())
            if package in ("", node.package.name) and (node.version == version if version else node.is_latest)
        ]
        if not candidates:
            return self._shown(build.manifest.node(name, version) or Table("", "", name)), None
        node = min(candidates, key=lambda node: (not self.is_enabled(node), node.package is not asker))
        return (build.home_of(node) or self).table(node), node

    def source(self, source: str, name: str) -> Table:
        """Like `ref`, it gives the name nearest production, whichever target asks."""
        return self._build.warehouses[0].own_source(source, name)

    def own_source(self, source: str, name: str) -> Table:
        resources = self._build.resources
        declared = resources.sources.get((source, name)) or [(each, {}) for each in resources.source_entries[source]]
        found = Table("", source, name)
        if declared:
            entry, own = min(declared, key=self._source_rank)
            # The root project may override the properties of a package's source.
            settings = {key: value for each, _ in reversed(declared) for key, value in each.settings.items()}
            settings = settings if "overrides" in settings else entry.settings
            found = Table(
                self._field(settings, DATABASE_KEYS, entry.package) or self.database,
                self._field(settings, SCHEMA_KEYS, entry.package) or source,
                self._field(own, ("identifier",), entry.package) or name,
            )
        return self._settled(found, self._build.manifest.source(source, name), is_sure=bool(declared))

    def _source_rank(self, declared: tuple[Declared, Settings]) -> bool:
        entry, own = declared
        switches = (table(each, "config").get("enabled", True) for each in (entry.settings, own))
        return not all(_is_on(self.rendered(each, entry.package) if word(each) else each) for each in switches)

    def _field(self, settings: Settings, keys: Sequence[str], package: Package | None = None) -> str:
        value = next((settings[key] for key in keys if settings.get(key) is not None), "")
        return self.rendered(text_of(value), package or self.project.root) or ""

    def _rendered(self, source: str, package: Package) -> str | None:
        if "{" not in source:
            return source
        texts = explore(lambda choices: Run(self, package, None, choices, is_parsing=True).text(source)).results
        text = _nearest_production(texts)
        return None if text in ("", "None") else text

    def _layers(self, node: Node) -> Iterator[tuple[str, Settings]]:
        """Each file that configures a node, with what it sets. A later one wins."""
        root = self.project.root
        own = [(node.path, each) for each in self._own_configs(node)]
        outer = node.layers(root) if node.package is not root else ()
        for path, layer in (*node.layers(node.package), *node.properties, *own, *outer):
            yield path, {_SYNONYMS.get(key, key): value for key, value in layer.items()}

    def _config(self, node: Node) -> Settings:
        config: Settings = {}
        for _, layer in self._layers(node):
            tags = layer.get("tags")
            merged: Settings = {
                "meta": table(config.get("meta")) | table(layer.get("meta")),
                "tags": [*rows(config.get("tags")), *(rows(tags) or filter(None, [word(tags)]))],
            }
            config |= layer | merged
        for key in _RENDERED:
            if isinstance(value := config.get(key), str):
                config[key] = self.rendered(value, node.package)
        return config

    def _own_configs(self, node: Node) -> list[Settings]:
        build = self._build
        if node in build.own_configs or node.kind == "seed":
            return build.own_configs.get(node, [])
        text = node.package.files.text(node.path)
        if node.path.endswith(".py"):
            return build.own_configs.setdefault(node, [c.kwargs for c in calls_to_dbt(text) if c.name == "config"])
        if "config" not in text and not build.macros_configure:
            return []

        def parse(choices: Choices) -> Run:
            run = Run(self, node.package, node, choices, is_parsing=True)
            run.render(build.body(node))
            return run

        def distance(run: Run) -> tuple[bool, Stage]:
            config = {key: value for each in run.configs for key, value in each.items()}
            names = " ".join(text_of(config.get(key)) for key in _RENDERED[2:])
            return not _is_on(config.get("enabled", True)), stage_of(names)

        runs = explore(parse).results
        configs = min(runs, key=distance).configs if runs else []
        if not any(run.asked_for_target for run in runs):
            build.own_configs[node] = configs
        return configs

    def _table(self, node: Node) -> Table:
        config = self.config(node)
        database, schema, alias = (self._generated(part, node, config) for part in ("database", "schema", "alias"))
        if node.kind == "snapshot":
            database = text_of(config.get("target_database") or database)
            schema = text_of(config.get("target_schema") or schema)
        found = Table(database, schema, alias or node.name)
        return self._settled(found, self._build.manifest.node(node.name, node.version), is_sure=True)

    def _generated(self, part: str, node: Node, config: Settings) -> str:
        """What `generate_schema_name` or one of its kin gives."""

        def generate(choices: Choices) -> str:
            run = Run(self, node.package, None, choices, is_parsing=True)
            value = run.evaluator.call(
                run.macro(f"generate_{part}_name"), [config.get(part), describe(node, config)], {}
            )
            return "" if value is None else text_of(value)

        return _nearest_production(explore(generate).results)

    def _settled(self, found: Table, recorded: Table | None, *, is_sure: bool) -> Table:
        is_first = self is self._build.warehouses[0]
        if recorded and is_first and (self._build.manifest.is_trusted or not (is_sure and found.is_known)):
            return self._shown(recorded, is_recorded=True)
        return self._shown(found)

    def _shown(self, found: Table, *, is_recorded: bool = False) -> Table:
        """Without the database, where a connection has just one and other code does not name it."""
        is_own = found.database == self.database or (is_recorded and not is_known(self.database))
        return found._replace(database="") if is_own and self.adapter not in _NAMED_DATABASES else found


def _is_on(value: object) -> bool:
    return value not in (False, None) and text_of(value).strip().lower() != "false"


def _nearest_production(texts: Sequence[str]) -> str:
    """Of the names that a template gives under conditions which are not known, the likeliest in production."""
    names = (text.strip() for text in texts)
    return min(
        names, key=lambda name: (max(stage_of(name), Stage.ANY), not is_known(name), stage_of(name)), default=GAP
    )
