"""What a project's files declare: models, seeds, snapshots, analyses, sources, and the readers outside dbt."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from jinja2 import nodes

from analyzer.dbt.files import Settings
from analyzer.dbt.projects import Package, Project
from analyzer.program.documents import rows, table, word

_SECTIONS = {"model": "models", "seed": "seeds", "snapshot": "snapshots", "analysis": "analyses", "test": "data_tests"}
_READERS = ("exposures", "semantic_models", "metrics")
_WITH_PROPERTIES = ("model", "seed", "snapshot", "analysis")


@dataclass(eq=False)
class Node:
    kind: str
    """`model`, `seed`, `snapshot`, `analysis` or `test`."""
    package: Package
    name: str
    path: str
    fqn: list[str]
    """The keys under which `dbt_project.yml` configures it: its package, folders and name."""
    line: int = 1
    body: Sequence[nodes.Node] | None = None
    """A snapshot's template. That of a model is its whole file."""
    version: str = ""
    is_latest: bool = True
    properties: list[tuple[str, Settings]] = field(default_factory=list)
    """Its `config` in properties files, each with the file's path."""

    @property
    def builds_a_table(self) -> bool:
        return self.kind in ("model", "seed", "snapshot")

    def layers(self, package: Package) -> Iterator[tuple[str, Settings]]:
        """What a package's `dbt_project.yml` sets for it, the most general first."""
        level = table(package.settings, _SECTIONS[self.kind])
        for key in [*self.fqn, ""]:
            # A mapping under a key without `+` is a folder, unless it is a hook.
            own = {str(name): value for name, value in level.items()}
            yield (
                package.path,
                {
                    name.removeprefix("+").strip(): value
                    for name, value in own.items()
                    if name.startswith("+") or name.endswith("hook") or not isinstance(value, dict)
                },
            )
            level = table(own, key)


@dataclass(frozen=True)
class Declared:
    """An entry of a properties file."""

    package: Package
    path: str
    settings: Settings

    @property
    def name(self) -> str:
        return str(self.settings.get("name", ""))


class Resources:
    def __init__(self, project: Project) -> None:
        self.nodes: list[Node] = []
        self.readers: list[tuple[str, Declared]] = []
        """Exposures, semantic models and metrics, each with its section."""
        self.sources: dict[tuple[str, str], list[tuple[Declared, Settings]]] = defaultdict(list)
        """By the names of a source and one of its tables: the entries of both."""
        self.source_entries: dict[str, list[Declared]] = defaultdict(list)
        for package in project.packages.values():
            self._add(package)
        self.named: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            if node.builds_a_table:
                self.named[node.name].append(node)

    def _add(self, package: Package) -> None:
        found = list(_in_files(package))
        by_name = defaultdict(list)
        for node in found:
            by_name[node.kind, node.name].append(node)
        paths = (path for kind in _WITH_PROPERTIES for path, _ in package.paths(kind, ".yml", ".yaml"))
        for path in dict.fromkeys(paths):
            settings = package.files.settings(path)
            entries = {key: [Declared(package, path, table(row)) for row in rows(settings[key])] for key in settings}
            self.readers += ((key, each) for key in _READERS for each in entries.get(key, []))
            for source in entries.get("sources", []):
                self.source_entries[source.name].append(source)
                for entry in map(table, rows(source.settings.get("tables"))):
                    self.sources[source.name, str(entry.get("name"))].append((source, entry))
            for kind in _WITH_PROPERTIES:
                for each in entries.get(_SECTIONS[kind], []):
                    if kind == "snapshot" and "relation" in each.settings:
                        found.append(_snapshot_in_yaml(each))
                    elif each.settings.get("versions"):
                        _apply_versions(each, by_name)
                    else:
                        for node in by_name[kind, each.name]:
                            node.properties.append((path, table(each.settings, "config")))
        self.nodes += found


def _in_files(package: Package) -> Iterator[Node]:
    for kind, endings in (
        ("model", (".sql", ".py")),
        ("seed", (".csv",)),
        ("analysis", (".sql",)),
        ("test", (".sql",)),
    ):
        for path, folders in package.paths(kind, *endings):
            name = posixpath.splitext(posixpath.basename(path))[0]
            is_helper = path.endswith(".py") and "def model" not in package.files.text(path)
            if not is_helper and not name.startswith("."):
                yield Node(kind, package, name, path, [package.name, *folders, name])
    for path, folders in package.paths("snapshot", ".sql"):
        tree = package.files.template(path)
        stem = posixpath.splitext(posixpath.basename(path))[0]
        for block in tree.find_all(nodes.Macro) if tree else ():
            tag, _, name = block.name.partition(" ")
            if tag == "snapshot" and name:
                yield Node(
                    "snapshot", package, name, path, [package.name, *folders, stem, name], block.lineno, block.body
                )


def _snapshot_in_yaml(entry: Declared) -> Node:
    package, relation = entry.package, word(entry.settings["relation"])
    line = package.files.line_of(entry.path, "snapshots:", entry.name)
    tree = package.files.snippet("\n" * (line - 1) + f"select * from {{{{ {relation} }}}}")
    folders = next((found for path, found in package.paths("snapshot", "") if path == entry.path), [])
    node = Node("snapshot", package, entry.name, entry.path, [package.name, *folders, entry.name], line)
    return replace(node, body=tree.body if tree else [], properties=[(entry.path, table(entry.settings, "config"))])


def _apply_versions(entry: Declared, by_name: dict[tuple[str, str], list[Node]]) -> None:
    """A version's file is `NAME_vN.sql` unless `defined_in` names another. The latest may also be `NAME.sql`."""
    versions = {str(each.get("v")): each for each in map(table, rows(entry.settings["versions"]))}
    highest = max(versions, key=lambda version: (len(version), version), default="")
    latest = str(entry.settings.get("latest_version", highest))
    for version, settings in versions.items():
        found = by_name["model", word(settings.get("defined_in")) or f"{entry.name}_v{version}"]
        for node in found or (by_name["model", entry.name] if version == latest else []):
            node.name, node.version, node.is_latest = entry.name, version, version == latest
            node.fqn = [*node.fqn[:-1], entry.name, f"v{version}"]
            node.properties += [(entry.path, table(each, "config")) for each in (entry.settings, settings)]
