"""The committed list of a repository's flows. It holds no line, function or name of a checkout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.errors import InputError
from analyzer.flows.flow import Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.names import is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.tsv import FlowFile, format_row, read_flows
from analyzer.flows.tsv.cells import row_order

_HEADING = "# The flows of this repository. `dfg check --documented FILE --update` rewrites this list.\n"


def portable(name: Resource, repo: str) -> Resource:
    """The name without the repository's own name as its host, since that depends on what CI calls the checkout."""
    return Resource.of("http", name.url_path or "/") if name.kind == "http" and name.host == repo else name


def read_list(path: Path, repo: str) -> set[Flow]:
    """Reads the committed list. The TSV of a scan is accepted in its place."""
    if not path.exists():
        raise InputError(f"{path}: no such file; create it with `dfg check --documented {path} --update`")
    entries: set[Flow] = set()
    for row in read_flows(path).flows:
        file = row.code.removeprefix(f"{repo}:")
        entries.update(_entry(file, row, name, repo) for name in names_of(row))
    return entries


def format_list(scan: FlowFile, repo: str, former: Iterable[Flow]) -> Iterator[str]:
    """The lines of the new list. For a file that could not be read, the entries of the former list are kept."""
    unread = {each.path for each in scan.unread if each.repo == repo}
    repos = _names(scan)
    entries = {entry for flow in scan.flows for entry in _entries(flow, repo, repos)}
    entries.update(entry for entry in former if entry.code in unread)
    yield _HEADING
    for entry in sorted(entries, key=lambda entry: (entry.code, entry.resource, row_order(entry))):
        yield format_row(entry)


def find_undocumented(change: Change, listed: set[Flow], file: Path) -> Iterator[Finding]:
    missing: dict[tuple[str, Resource, str], list[Flow]] = defaultdict(list)
    repos = _names(change.after)
    for flow in change.added:
        if not listed.issuperset(_entries(flow, change.repo, repos)):
            missing[flow.path, flow.resource, flow.operation].append(flow)
    for (path, name, operation), flows in missing.items():
        yield Finding(
            "undocumented",
            name,
            f"{operation} {name} in {path} is new, and missing from {file}",
            change.edits.cause_of_gain(flows[0]),
            flows,
            doubt=change.doubt_about_gain(flows[0]),
            help="run the same command with --update, and commit the list",
            detail=f"{path} {operation}",
        )


def _names(scan: FlowFile) -> set[str]:
    return {repository.name for repository in scan.repositories}


def _entries(flow: Flow, repo: str, repos: set[str]) -> list[Flow]:
    if flow.repo != repo or flow.ran_once:
        return []
    names = names_of(flow)
    if flow.kind == "http" and flow.resource.host in repos:
        # A linked call is listed as the code spells it, so that the entry holds with and without its service.
        names = list(flow.details.also) or names
    return [_entry(flow.path, flow, name, repo) for name in [each for each in names if not is_vague(each)] or names]


def _entry(path: str, flow: Flow, name: Resource, repo: str) -> Flow:
    return Flow(CodeNode(path), 0, flow.operation.upper(), portable(name, repo), flow.writes)
