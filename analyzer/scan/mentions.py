"""Searches each repository for mentions, and keeps the leads in the cache while its files and flows are unchanged."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import msgspec

from analyzer import limits
from analyzer.flows.codec import pack, unpack
from analyzer.flows.ends import missing_ends
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import LimitReached
from analyzer.flows.schema import SchemaChange, replay_schema
from analyzer.mentions.columns import SoughtColumns, sought_columns
from analyzer.mentions.files import live_paths
from analyzer.mentions.resources import Catalog, Sought
from analyzer.scan.annotate import is_migration
from analyzer.scan.findings import Findings
from analyzer.scan.link import Linked
from analyzer.scan.members import Files
from analyzer.scan.versions import analysis_version
from analyzer.sources.cache import Cache, digest
from analyzer.sources.selection import searchable
from analyzer.sources.snapshot import ABSENT_SUBMODULE, Snapshot, Unavailable
from analyzer.sources.source import Source

_FILES_WORTH_A_POOL = 500


class _Search(NamedTuple):
    """All that the search of one repository depends on, besides the content of its files."""

    repo: str
    paths: list[str]
    other_packages: list[str]
    unscanned_packages: list[str]
    sought: Sequence[Sought]
    flows: list[Flow]
    schema: list[SchemaChange]
    unread: list[str]
    absent_submodules: list[str]
    columns: SoughtColumns
    limits_reached: list[LimitReached]
    routes: list[tuple[Resource, bool]]
    """Those of the whole scan, each with whether this repository serves it."""


def search_for_mentions(
    members: Mapping[str, Files],
    findings: Sequence[Findings],
    linked: Linked,
    aliases: Mapping[str, str],
    cache: Cache,
    jobs: int,
) -> list[Lead]:
    """The cache holds only the leads, which have no text of a file but names that the scan reports anyway."""
    leads = []
    stale: dict[str, _Search] = {}
    for search in _searches(members, findings, linked, aliases):
        files = members[search.repo]
        key = digest("mentions", analysis_version(), pack(search), *(_digest(files, path) for path in search.paths))
        files.snapshot.close()
        try:
            leads += unpack(cache.get(key) or b"", list[Lead])
        except msgspec.DecodeError:
            stale[key] = search
    for key, fresh in _run_all(stale, members, jobs):
        cache.put(key, pack(fresh))
        leads += fresh
    return leads


def _searches(
    members: Mapping[str, Files], findings: Sequence[Findings], linked: Linked, aliases: Mapping[str, str]
) -> Iterator[_Search]:
    stores = [flow for flow in linked.flows if flow.kind != "http"]
    changes = [change for change in linked.schema if change.kind != "column"]
    replayed = replay_schema(linked.schema)
    catalog = Catalog(stores, changes, aliases, missing_ends(stores, replayed.defined))
    every_column = replayed.columns if len(changes) < len(linked.schema) else {}
    routes = {(flow.resource, flow.repo) for flow in linked.flows if flow.details.serves}
    for found in findings:
        repo, files = found.repo, members[found.repo]
        flows = [flow for flow in stores if flow.repo == repo or any(each.repo == repo for each in flow.details.via)]
        schema = [change for change in changes if change.repo == repo]
        sought = catalog.sought_in(repo)
        yield _Search(
            repo,
            _live_paths(files, flows, schema),
            sorted({name for each in members.values() if each is not files for name in each.member.packages}),
            sorted({package.partition(".")[0] for package in found.unscanned_packages}),
            sought,
            flows,
            schema,
            [each.path for each in found.unread if each.repo == repo],
            sorted(path for path, why in files.snapshot.left_out.items() if why == ABSENT_SUBMODULE),
            sought_columns(repo, sought, every_column, linked.columns, found.loose_attributes),
            [each for each in found.limits_reached if each.repo == repo],
            sorted({(route, server == repo) for route, server in routes}),
        )


def _run_all(stale: Mapping[str, _Search], members: Mapping[str, Files], jobs: int) -> Iterator[tuple[str, list[Lead]]]:
    """Searches several repositories side by side. One whose worker dies is searched in this process."""
    keys = sorted(stale, key=lambda key: -len(stale[key].paths))
    if jobs == 1 or sum(len(stale[key].paths) for key in keys[1:]) < _FILES_WORTH_A_POOL:
        yield from ((key, _run(stale[key], members[stale[key].repo].snapshot)) for key in keys)
        return
    from analyzer.sources.pool import WORKER_DEATHS, SupervisedPool, usable_cores

    with SupervisedPool(min(jobs or usable_cores(), len(keys))) as pool:
        running = {key: pool.submit(_open_and_run, stale[key], members[stale[key].repo].member.source) for key in keys}
        for key, future in running.items():
            try:
                yield key, future.result()
            except WORKER_DEATHS:
                yield key, _run(stale[key], members[stale[key].repo].snapshot)


def _open_and_run(search: _Search, source: Source) -> list[Lead]:
    return _run(search, source.open())


def _run(search: _Search, snapshot: Snapshot) -> list[Lead]:
    # Imported here so that a scan in which nothing changed does not load the rules.
    from analyzer.mentions.names import Repository
    from analyzer.mentions.repository import search_repository
    from analyzer.mentions.routes import route_leads

    repository = Repository(
        search.repo,
        frozenset(search.unscanned_packages),
        frozenset(search.other_packages),
        frozenset(search.unread),
        search.absent_submodules,
    )
    contents = ((path, _content(snapshot, path)) for path in search.paths)
    with closing(snapshot):
        leads = search_repository(
            repository, contents, search.sought, search.flows, search.schema, search.columns, search.limits_reached
        )
    return [*leads, *route_leads(repository, search.routes)]


def _live_paths(files: Files, flows: Sequence[Flow], schema: Sequence[SchemaChange]) -> list[str]:
    member = files.member
    migrations = {flow.path for flow in flows if flow.details.migration and flow.repo == member.name}
    migrations |= {change.path for change in schema if change.origin == "migration"}
    present = [*files.snapshot.paths, *sorted(files.snapshot.maybe_ignored)]
    paths = [path for path in live_paths(present) if path not in migrations and not is_migration(path)]
    return searchable(
        files.snapshot,
        paths,
        files.selection,
        member.config.skip,
        member.source.only,
        include_tests=member.include_tests,
    )


def _content(snapshot: Snapshot, path: str) -> bytes:
    with suppress(Unavailable):
        return snapshot.read(path, limits.SEARCHED_FILE_BYTES)
    return b""


def _digest(files: Files, path: str) -> str:
    return files.digests.get(path) or digest(_content(files.snapshot, path))
