"""Searches each repository for mentions, and keeps the leads in the cache while its files and flows are unchanged."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from analyzer import limits
from analyzer.flows.codec import pack, unpack
from analyzer.flows.ends import missing_ends
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.schema import SchemaChange, replay_schema
from analyzer.mentions.columns import sought_columns
from analyzer.mentions.files import live_paths
from analyzer.mentions.resources import Catalog
from analyzer.scan.annotate import is_migration
from analyzer.scan.findings import Findings
from analyzer.scan.link import Linked
from analyzer.scan.members import Files
from analyzer.scan.versions import analysis_version
from analyzer.sources.cache import Cache, digest
from analyzer.sources.selection import searchable
from analyzer.sources.snapshot import Unavailable


def search_for_mentions(
    members: Mapping[str, Files], findings: Sequence[Findings], linked: Linked, aliases: Mapping[str, str], cache: Cache
) -> list[Lead]:
    """The cache holds only the leads, which have no text of a file but names that the scan reports anyway."""
    stores = [flow for flow in linked.flows if flow.kind != "http"]
    changes = [change for change in linked.schema if change.kind != "column"]
    replayed = replay_schema(linked.schema)
    catalog = Catalog(stores, changes, aliases, missing_ends(stores, replayed.defined))
    every_column = replayed.columns if len(changes) < len(linked.schema) else {}
    leads = []
    for found in findings:
        repo, files = found.repo, members[found.repo]
        flows = [flow for flow in stores if flow.repo == repo or any(each.repo == repo for each in flow.details.via)]
        schema = [change for change in changes if change.repo == repo]
        paths, sought = _live_paths(files, flows, schema), catalog.sought_in(repo)
        others = frozenset(name for each in members.values() if each is not files for name in each.member.packages)
        columns = sought_columns(repo, sought, every_column, linked.columns, found.loose_attributes)
        packages = sorted(found.unscanned_packages)
        reached = [each for each in found.limits_reached if each.repo == repo]
        inputs = pack((repo, sorted(others), paths, sought, flows, schema, found.unread, packages, columns, reached))
        key = digest("mentions", analysis_version(), inputs, *(_digest(files, path) for path in paths))
        try:
            leads += unpack(cache.get(key) or b"", list[Lead])
        except msgspec.DecodeError:
            # Imported here so that a scan in which nothing changed does not load the rules.
            from analyzer.mentions.names import Repository
            from analyzer.mentions.repository import search_repository

            unknown = frozenset(package.partition(".")[0] for package in found.unscanned_packages)
            contents = ((path, _content(files, path)) for path in paths)
            unread = {each.path for each in found.unread if each.repo == repo}
            repository = Repository(repo, unknown, others)
            fresh = search_repository(repository, contents, sought, flows, schema, unread, columns, reached)
            cache.put(key, pack(fresh))
            leads += fresh
        files.snapshot.close()
    return leads


def _live_paths(files: Files, flows: Sequence[Flow], schema: Sequence[SchemaChange]) -> list[str]:
    member = files.member
    migrations = {flow.path for flow in flows if flow.details.migration and flow.repo == member.name}
    migrations |= {change.path for change in schema if change.origin == "migration"}
    paths = [path for path in live_paths(files.snapshot.paths) if path not in migrations and not is_migration(path)]
    return searchable(
        files.snapshot,
        paths,
        files.selection,
        member.config.skip,
        member.source.only,
        include_tests=member.include_tests,
    )


def _content(files: Files, path: str) -> bytes:
    with suppress(Unavailable):
        return files.snapshot.read(path, limits.SEARCHED_FILE_BYTES)
    return b""


def _digest(files: Files, path: str) -> str:
    return files.digests.get(path) or digest(_content(files, path))
