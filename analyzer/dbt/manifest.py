"""The names and dependencies in a `manifest.json` that dbt wrote."""

import posixpath

import msgspec

from analyzer.dbt.projects import Package
from analyzer.dbt.tables import Table
from analyzer.errors import InputError


class _Dependencies(msgspec.Struct):
    nodes: list[str] = []


class _Entry(msgspec.Struct):
    name: str
    resource_type: str
    source_name: str = ""
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    raw_code: str = ""
    depends_on: _Dependencies = msgspec.field(default_factory=_Dependencies)

    @property
    def table(self) -> Table:
        return Table(self.database or "", self.schema or "", self.identifier or self.alias or self.name)


class _Metadata(msgspec.Struct):
    project_name: str | None = None
    adapter_type: str | None = None


class _Document(msgspec.Struct):
    nodes: dict[str, _Entry]
    sources: dict[str, _Entry] = {}
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


class Manifest:
    """Empty if the project has none. One that `dfg.toml` names is trusted over the sources; any other may be stale."""

    def __init__(self, root: Package) -> None:
        named = root.files.tree.config.dbt_manifest
        document = _load(root, named) if named else None
        self.is_trusted = document is not None
        for folder in () if document else root.folders("target"):
            document = _load(root, posixpath.join(folder, "manifest.json"))
        document = document or _Document({})
        self.adapter = document.metadata.adapter_type or ""
        self._entries = document.nodes | document.sources
        self._sources = {(each.source_name, each.name): each for each in document.sources.values()}
        self._nodes: dict[tuple[str, str], _Entry] = {}
        for each in document.nodes.values():
            if each.resource_type in ("model", "seed", "snapshot"):
                self._nodes[each.name, str(each.version or "")] = each
                if each.version == each.latest_version:
                    self._nodes[each.name, ""] = each

    def node(self, name: str, version: str) -> Table | None:
        return entry.table if (entry := self._nodes.get((name, version))) else None

    def source(self, source: str, name: str) -> Table | None:
        return entry.table if (entry := self._sources.get((source, name))) else None

    def parents(self, name: str, version: str, code: str) -> list[tuple[str, str, str]]:
        """The source (or ""), name and version of each thing that a node depends on, if its code is as it was."""
        entry = self._nodes.get((name, version))
        if entry is None or entry.raw_code.split() != code.split():
            return []
        found = (self._entries[key] for key in entry.depends_on.nodes if key in self._entries)
        return [(each.source_name, each.name, str(each.version or "")) for each in found]


def _load(root: Package, path: str) -> _Document | None:
    """None if the file is missing, or is another project's."""
    tree = root.files.tree
    content = tree.read(posixpath.normpath(path))
    is_named = path == tree.config.dbt_manifest
    if content is None and is_named:
        raise InputError(
            f"dbt_manifest: {path} is not among the files of {tree.name}, is ignored by git or is too large"
        )
    try:
        document = msgspec.json.decode(content, type=_Document) if content else None
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        if is_named:
            raise InputError(f"dbt_manifest: {path} is not a dbt manifest: {error}") from None
        return None
    return document if document and document.metadata.project_name in (None, root.name) else None
