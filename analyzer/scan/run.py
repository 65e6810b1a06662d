"""A scan from start to end."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial

from analyzer.config import Config
from analyzer.flows.codec import unpack
from analyzer.flows.diagnostic import NOT_SCANNED, Diagnostic
from analyzer.flows.graph import CallGraph
from analyzer.flows.location import Location
from analyzer.flows.scan_result import Repository, ScanResult, Unread
from analyzer.scan.members import Files, Member, refuse_namesakes, register
from analyzer.scan.mentions import search_for_mentions
from analyzer.scan.options import ScanOptions
from analyzer.scan.results import ReportStore, RepositoryResult, Update
from analyzer.scan.stated import entry_labels
from analyzer.sources import kinds
from analyzer.sources.cache import Cache, open_cache
from analyzer.sources.configuration import FILE_NAME, merge
from analyzer.sources.source import Source

Progress = Callable[[int, int], None]
"""Called with the amount of work done and the total amount. The two are equal in the last call alone."""

_Results = dict[str, tuple[RepositoryResult, CallGraph]]


def scan(sources: Sequence[Source], options: ScanOptions, progress: Progress | None = None) -> ScanResult:
    with _enrolled(sources, options) as files, open_cache(lasting=options.cache) as cache:
        store = ReportStore(cache, files)
        results = _reuse(files, store, options)
        if stale := [name for name in files if name not in results]:
            results |= _analyse(stale, files, store, cache, options, progress)
        scan_result = _assemble(files, results, store, cache, options)
        if stale:
            cache.trim()
        return scan_result


def effective_config(sources: Sequence[Source], options: ScanOptions) -> Config:
    """The system's configuration, with the policies, aliases and so on that each repository's own file adds."""
    with _enrolled(sources, options) as files:
        return _joined_config(files, options)


def repository_name(source: Source, options: ScanOptions) -> str:
    with _enrolled([source], options) as files:
        return next(iter(files))


@contextmanager
def _enrolled(sources: Sequence[Source], options: ScanOptions) -> Iterator[dict[str, Files]]:
    registered = sorted((register(source, options) for source in sources), key=lambda files: files.member.name)
    refuse_namesakes([files.member for files in registered])
    try:
        yield {files.member.name: files for files in registered}
    finally:
        for files in registered:
            files.snapshot.close()


def _reuse(files: Mapping[str, Files], store: ReportStore, options: ScanOptions) -> _Results:
    results = {}
    for name in files:
        if found := store.load(name, with_graph=options.with_graph):
            results[name] = found
        files[name].snapshot.close()
    return results


def _analyse(
    stale: Sequence[str],
    files: Mapping[str, Files],
    store: ReportStore,
    cache: Cache,
    options: ScanOptions,
    progress: Progress | None,
) -> _Results:
    here = partial(_analyse_here, files, cache, options)
    if options.scheduler:
        from analyzer.scan.remote import analyse_remotely

        updates = analyse_remotely(files, stale, options.scheduler, here, use_cache=options.cache)
    else:
        updates = here(stale)
    results, reported = {}, None
    with closing(updates):
        for update in updates:
            for name, outcome in update.finished.items():
                store.save(name, outcome)
                graph = unpack(outcome.graph, CallGraph) if options.with_graph else CallGraph()
                results[name] = outcome.report, graph
            if progress and update.total and update.done != reported:
                progress(reported := update.done, update.total)
    return results


def _analyse_here(
    files: Mapping[str, Files], cache: Cache, options: ScanOptions, stale: Sequence[str]
) -> Generator[Update, None, None]:
    members = [each.member for each in files.values()]
    # Imported here so that a scan in which nothing changed loads no parser, interpreter or pool.
    if options.owns_process:
        from analyzer.scan.schedule import analyse_all

        return analyse_all(members, [files[name] for name in stale], cache, options.jobs)
    from analyzer.scan.isolated import analyse_isolated

    return analyse_isolated(members, stale, cache, options.jobs)


def _assemble(
    files: Mapping[str, Files], results: _Results, store: ReportStore, cache: Cache, options: ScanOptions
) -> ScanResult:
    reports = [results[name][0] for name in files]
    findings = [report.findings for report in reports]
    databases = {name: each.member.config.database for name, each in files.items() if each.member.config.database}
    config = _joined_config(files, options)
    linked = store.linked(findings, config, databases)
    mentions = search_for_mentions(files, findings, linked, config.aliases, cache, _workers(options))
    packages: Counter[str] = Counter()
    for each in findings:
        packages.update(each.unscanned_packages)
    return ScanResult(
        repositories=[
            Repository(
                name,
                *each.member.source.origin(),
                results[name][0].findings.engines,
                databases.get(name, "").lower(),
                searched=not each.member.source.only,
                columns=options.with_columns,
                routed=results[name][0].findings.routed,
                creates_models=results[name][0].findings.creates_models,
            )
            for name, each in files.items()
        ],
        flows=linked.flows,
        columns=linked.columns,
        unread=sorted({*(unread for each in findings for unread in each.unread), *_unlisted(files)}),
        schema=linked.schema,
        leads=sorted({*linked.leads, *mentions}),
        graph=_joined_graph([results[name][1] for name in files]),
        unscanned_packages=dict(sorted(packages.items(), key=lambda item: (-item[1], item[0]))),
        package_signs=[sign for each in findings for sign in each.package_signs],
        notes=[*_notes(files, reports, options.config), *linked.notes],
        files_read=sum(report.files_read for report in reports),
        files_skipped=sum(report.files_skipped for report in reports),
        limits_reached=sorted({reached for each in findings for reached in each.limits_reached}),
    )


def _workers(options: ScanOptions) -> int:
    """For the work after the analyses, which is too short for a subprocess of its own. 0 is every core."""
    return options.jobs if options.owns_process and not options.scheduler else 1


def _joined_config(files: Mapping[str, Files], options: ScanOptions) -> Config:
    return merge(Config, [*(each.member.shared for each in files.values()), options.config])


def _joined_graph(graphs: Sequence[CallGraph]) -> CallGraph:
    symbols = sorted(dict.fromkeys(symbol for graph in graphs for symbol in graph.symbols), key=lambda each: each.id)
    links = sorted(dict.fromkeys(link for graph in graphs for link in graph.links))
    return CallGraph(symbols, links, [each for graph in graphs for each in graph.handed_tables])


def _unlisted(files: Mapping[str, Files]) -> Iterator[Unread]:
    for name, each in files.items():
        for path, reason in each.snapshot.left_out.items():
            if kinds.is_source(path):
                yield Unread(name, path, reason)


def _environment_notes(member: Member, packages: Sequence[str]) -> Iterator[Diagnostic]:
    if member.lacks_environment:
        message = f"{member.name}: `python` in {FILE_NAME} names no Python environment, so its packages were not read"
        yield Diagnostic("no-environment", "warning", None, message)
    if member.environments:
        labels = " and ".join(dict.fromkeys(f"`{each.label}`" for each in member.environments))
        message = f"{member.name}: used the environment {labels}, and read {', '.join(packages) or 'no package'} in it"
        yield Diagnostic("environment", "note", None, message)


def _unmatched_entries(files: Mapping[str, Files], reports: Sequence[RepositoryResult]) -> Iterator[Diagnostic]:
    """An entry that several repositories share need only match in one. A scan of single files cannot tell."""
    given: dict[str, list[str]] = defaultdict(list)
    for name, each in files.items():
        for label in entry_labels(each.member.config) if not each.member.source.only else ():
            given[label].append(name)
    matched = {label for report in reports for label in report.findings.matched_entries}
    for label in sorted(given.keys() - matched):
        where = given[label][0] if len(set(given[label])) == 1 else "any repository"
        yield Diagnostic("unmatched-entry", "warning", None, f"{label} in {FILE_NAME} matches nothing in {where}")


def _notes(files: Mapping[str, Files], reports: Sequence[RepositoryResult], config: Config) -> Iterator[Diagnostic]:
    for (name, each), report in zip(files.items(), reports, strict=True):
        yield from _environment_notes(each.member, report.findings.packages_read)
        if report.vendored:
            yield Diagnostic(
                "vendored", "note", None, f"{name}: skipped as vendored code: {', '.join(report.vendored)}"
            )
        for path, reason in sorted(each.snapshot.left_out.items()):
            if path.endswith("/") or path == FILE_NAME:
                yield Diagnostic(NOT_SCANNED, "note", Location(name, path), f"{name}:{path} was not scanned: {reason}")
    yield from _unmatched_entries(files, reports)
    known = {*files, *(each.member.source.folder_name for each in files.values())}
    for name in sorted(config.repos.keys() - known):
        message = f"[repos.{name}] in {FILE_NAME} matches no scanned repository"
        yield Diagnostic("unknown-repository", "note", None, message)
    for host, service in sorted(config.hosts.items()):
        if service.partition(":")[0] not in files:
            message = f"[hosts] in {FILE_NAME} gives {host} to {service}, which is no scanned repository"
            yield Diagnostic("unknown-repository", "note", None, message)
