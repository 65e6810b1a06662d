"""Whether it proves anything that the logs do not have a flow."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from functools import cache

from analyzer.diff.periods import Period, Periods
from analyzer.diff.reach import Reach, Target
from analyzer.diff.sites import StaticSite
from analyzer.diff.windows import Window, longest_stretch, window_of
from analyzer.flows.coverage import TRACE, Coverage
from analyzer.flows.drivers import ENGINES
from analyzer.flows.scan_result import Repository
from analyzer.flows.wording import counted

_ENGINE_OF_FORMAT = {
    "postgres": "PostgreSQL",
    "pg": "PostgreSQL",
    "mysql": "MySQL",
    "snowflake": "Snowflake",
    "bigquery": "bigquery",
    "athena": "pyathena",
}
_PROCESS_OF_ENTRY = {"route": "a web server", "admin": "a web server", "task": "a worker", "schedule": "a scheduler"}
_IN_REDIS_LOGS = frozenset({"redis", "rq", ""})
"""The libraries that can only use Redis. Celery, a cache or a user's rule may use it or not."""


class Silence:
    def __init__(
        self, reach: Reach, repositories: Collection[Repository], sites: list[StaticSite], seen: Collection[StaticSite]
    ) -> None:
        """`seen` are the flows that the logs have."""
        self._reach = reach
        self._engines = {repo.name: frozenset(repo.engines) for repo in repositories}
        self._routed = {repo.name for repo in repositories if repo.routed}
        self._with_connections = {site.repo for site in sites if site.flow.details.connection}
        self._connections_seen = _connections_shown([site for site in seen if site.repo in self._with_connections])
        self._periods = Periods(site.flow for site in sites)
        self._libraries_seen = {(site.repo, site.library) for site in seen}
        self._tasks_seen = {site.library for site in seen if site.flow.kind == "task"}
        self._tables_seen: dict[str, set[str]] = defaultdict(set)
        for site in seen:
            self._tables_seen[site.repo].add(site.flow.resource)
        starts = ((site.repo, _processes(site)) for site in seen)
        self._processes_seen = {(repo, *processes) for repo, processes in starts if len(processes) == 1}
        self._formats = cache(lambda target: sorted({log.format for log in self._complete(target)}))
        self._windows = cache(self._windows_of)

    def judge(self, site: StaticSite) -> tuple[str, Window | None]:
        """Why the silence proves nothing, if it does not; else the time in which the flow would have shown."""
        target = self._reach.target(site)
        formats = self._formats(target)
        if not formats:
            return self._uncovered(site, target), None
        blind = {format: self._blind(site, format, formats) for format in formats}
        if all(blind.values()):
            return blind[formats[0]], None
        window, stretch = self._windows(target, tuple(format for format in formats if not blind[format]))
        period = self._periods.of(site.flow)
        if period and not _spans(stretch, period):
            needed = counted(-(-period.length // timedelta(days=1)), "day")
            covered = f"covers {stretch}" if stretch else "has no dates"
            return f"{period.starter} starts it, which takes {needed} of log to judge, and the log {covered}", None
        return "", window

    def _complete(self, target: tuple[Target, ...]) -> list[Coverage]:
        return [log for log in self._reach.logs(target) if not log.partial]

    def _windows_of(self, target: tuple[Target, ...], formats: tuple[str, ...]) -> tuple[Window | None, Window | None]:
        logs = [log for log in self._complete(target) if log.format in formats]
        return window_of(logs), longest_stretch(logs)

    def _uncovered(self, site: StaticSite, target: tuple[Target, ...]) -> str:
        if logs := self._reach.logs(target):
            return f"the log is partial ({logs[0].partial}), so it only confirms"
        if site.serves:
            return f"no access log covers the routes of {site.repo} that {'write' if site.writes else 'read'}"
        return f"no log covers how {site.repo} {'writes' if site.writes else 'reads'} {site.flow.kind}"

    def _blind(self, site: StaticSite, format: str, formats: list[str]) -> str:
        """Why a complete log of this format may lack the flow although it ran."""
        if format == TRACE:
            unseen = [each for each in sorted(_processes(site)) if (site.repo, each) not in self._processes_seen]
            return site.untraced or (f"{unseen[0]} may run it, and the trace has nothing of that" if unseen else "")
        if site.flow.operation.endswith("SUBSCRIBE") and format.startswith("redis"):
            return "a subscription may have begun before the log did"
        if format.startswith("redis") and site.library not in _IN_REDIS_LOGS:
            shown = site.library in self._tasks_seen or (site.repo, site.library) in self._libraries_seen
            return "" if shown else f"the log has nothing of {site.library}, which may not use this Redis"
        if engine := _engine_of(format):
            connection = site.flow.details.connection
            if site.repo in self._with_connections and (site.repo, connection) not in self._connections_seen:
                return f"the log has nothing of the connection `{connection or 'default'}`, which may be another server"
            is_routed = site.repo in self._routed and site.library == "django" and site.by_orm and not connection
            if is_routed and site.flow.resource not in self._tables_seen[site.repo]:
                return "the log has nothing of this table, which DATABASE_ROUTERS may send to another server"
            return self._on_another_engine(site, engine, set(map(_engine_of, formats)))
        return ""

    def _on_another_engine(self, site: StaticSite, engine: str, logged: set[str]) -> str:
        drivers = site.flow.details.drivers
        engines = {ENGINES.get(each, each) for each in drivers} or self._engines.get(site.repo, frozenset())
        if site.by_orm and not drivers and (site.repo, site.library) in self._libraries_seen:
            # Settings name SQLite for development, and the log shows that production uses something else.
            engines = engines - {"SQLite"}
        is_here = site.flow.resource in self._tables_seen[site.repo]
        if not engines or (engine in engines and (engines <= logged or is_here)):
            return ""
        return (
            f"it may run on {' or '.join(sorted(engines - logged or engines))}, which a log of {engine} does not show"
        )


def _connections_shown(seen: list[StaticSite]) -> set[tuple[str, str]]:
    """By repository. A table that the code uses on several connections is taken to be the default one's, or none's."""
    by_table: dict[tuple[str, str], set[str]] = defaultdict(set)
    for site in (site for site in seen if site.flow.kind == "db"):
        by_table[site.repo, site.flow.resource].add(site.flow.details.connection)
    return {(repo, min(names)) for (repo, _), names in by_table.items() if len(names) == 1 or "" in names}


def _processes(site: StaticSite) -> set[str]:
    """The processes in which it runs. A trace of one says nothing of another."""
    entries = (entry for entry in site.flow.details.entries if entry.kind != "signal")
    return {_PROCESS_OF_ENTRY.get(entry.kind, f"the {entry}") for entry in entries}


def _engine_of(format: str) -> str:
    return _ENGINE_OF_FORMAT.get(format.partition("-")[0], "")


def _spans(stretch: Window | None, period: Period) -> bool:
    if stretch is None:
        return False
    return stretch.last - stretch.first >= period.length if period.known else stretch.days >= period.length.days
