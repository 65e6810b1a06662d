"""Flows that `dfg.toml` states: `[[flows]]` adds some to a function, and `[[names]]` names its `?` flows."""

from collections.abc import Iterator, Sequence

from analyzer.config import RepositoryConfig, StatedFlows
from analyzer.flows.flow import NO_DETAILS, Flow
from analyzer.flows.graph import Symbol, file_of, name_of
from analyzer.flows.location import Location
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import Resource

RULE = "dfg.toml"
_OPAQUE_SQL = "SQL"
_OPERATIONS = {("db", False): "SELECT", ("http", False): "GET", ("http", True): "ANY"}


def entry_labels(config: RepositoryConfig) -> Iterator[str]:
    """How a warning calls each entry that should match something in the code."""
    yield from map(setting_label, config.settings)
    for table, entries in (("flows", config.flows), ("names", config.names)):
        for entry in entries:
            yield from (_label(table, entry, resource) for resource, _ in _resources(entry))


def setting_label(name: str) -> str:
    return f"the setting `{name.upper()}`"


def _label(table: str, entry: StatedFlows, resource: Resource) -> str:
    return f"the [[{table}]] entry that gives {resource} to `{entry.function}`"


def _resources(entry: StatedFlows) -> Iterator[tuple[Resource, bool]]:
    for writes, names in ((False, entry.reads), (True, entry.writes)):
        yield from ((Resource.as_scanned(name), writes) for name in names)


class Stated:
    """The entries for one repository."""

    def __init__(self, config: RepositoryConfig, symbols: Sequence[Symbol]) -> None:
        self._config = config
        self._symbols = symbols
        self._names = [(symbol.id, entry) for entry in config.names if (symbol := self._function(entry))]
        self.matched: set[str] = set()
        """The labels of the entries that were applied."""

    def added(self) -> Iterator[Flow]:
        """Each sits on the first line of its function."""
        for entry in self._config.flows:
            if symbol := self._function(entry):
                file = file_of(symbol.id)
                details = NO_DETAILS.updated(function=name_of(symbol.id), rule=RULE)
                for resource, writes in _resources(entry):
                    self.matched.add(_label("flows", entry, resource))
                    usual = _OPERATIONS.get((resource.kind, writes), "WRITE" if writes else "READ")
                    location = Location(file.repo, file.path, symbol.first)
                    yield Flow.at(location, entry.operation.upper() or usual, resource, writes, details)

    def named(self, flow: Flow) -> list[Flow]:
        """The flow under each name that is given for it. SQL that is wholly unknown may be given either direction."""
        found = []
        for function, entry in self._names if is_unknown(flow.resource) and flow.details.function else ():
            for resource, writes in _resources(entry) if function == flow.symbol else ():
                if resource.kind == flow.kind and (writes == flow.writes or flow.operation == _OPAQUE_SQL):
                    self.matched.add(_label("names", entry, resource))
                    details = flow.details.updated(rule=RULE, reason="", help="")
                    found.append(
                        Flow.at(flow.location, entry.operation.upper() or flow.operation, resource, writes, details)
                    )
        return found or [flow]

    def _function(self, entry: StatedFlows) -> Symbol | None:
        """The one symbol that `repo:path::name`, `path::name` or `name` means."""
        wanted = entry.function.strip().replace("\\", "/").removeprefix("./")
        found = [each for each in self._symbols if wanted in (each.id, each.id.partition(":")[2], name_of(each.id))]
        return found[0] if len(found) == 1 else None
