"""What logs say about a scan: a verdict for each flow, and the traffic of any flow or resource."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct

from analyzer.diff.causes import Causes
from analyzer.diff.matching import Match, Matcher, Precision, pooled
from analyzer.diff.owners import is_nameless
from analyzer.diff.reach import Reach
from analyzer.diff.sightings import Sighting, sighting_of
from analyzer.diff.silence import Silence
from analyzer.diff.sites import StaticSite, site_of
from analyzer.diff.windows import Window, declared_scopes, implied_coverage, logs_since
from analyzer.flows.coverage import TRACE, Attempt, latest_attempts, still_sampled
from analyzer.flows.flow import Flow
from analyzer.flows.groups import grouped
from analyzer.flows.location import CodeNode
from analyzer.flows.names import NameIndex, is_vague, names_of
from analyzer.flows.nodes import ANY_FILE
from analyzer.flows.resource import Resource
from analyzer.flows.schema import Schema, replay_schema
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order
from analyzer.flows.views import Definitions
from analyzer.queries.stores import Stores

Verdict = Literal["dead", "undocumented", "confirmed", "no-evidence"]

_TOTALS_KEPT = 1 << 14
_FINEST_FIRST: dict[Precision, str] = {
    "line": "",
    "file": "",
    "caller": "",
    "route": "",
    "application": "the log names the application, not the code",
    "view": "the log uses the view that this defines",
    "framework": "a framework makes this access on its own, with no application code on the stack",
    "resource": "the log names no caller, only the access",
}


class Judgement(Struct, frozen=True, gc=False):
    flow: Flow
    verdict: Verdict
    reason: str = ""
    traffic: Traffic | None = None
    """Within `since`. Where the log cannot tell several flows apart, each has the whole."""
    last_seen: datetime | None = None
    """Even if before `since`."""
    matched_by: Precision | None = None
    window: Window | None = None
    """For a dead flow, the time in which it would have shown."""
    probably: str = ""
    """For a `?` or a name from a setting, the logged name."""


class _Support(Struct, eq=False, gc=False):
    """What a group of runtime rows adds up to."""

    precision: Precision
    sightings: Sequence[Sighting]
    recent: Traffic | None
    last: datetime | None

    @classmethod
    def of(cls, precision: Precision, sightings: Sequence[Sighting]) -> "_Support":
        last = max((seen.traffic.last for seen in sightings if seen.traffic.last), default=None)
        return cls(precision, sightings, _total(seen.recent for seen in sightings), last)


class Evidence:
    def __init__(self, static: FlowFile, runtime: FlowFile, since: date | None = None) -> None:
        self._definitions = Definitions(static.flows)
        self._sites = {flow: site_of(flow, self._definitions) for flow in static.flows if flow.oriented}
        self._unoriented = [flow for flow in (*static.flows, *runtime.flows) if not flow.oriented]
        sites = list(self._sites.values())
        schema = replay_schema(each for each in static.schema if each.kind != "column")
        self.stores = Stores(static.repositories, schema, static.flows)
        logged = [flow for flow in _as_spelled(_without_sequences(runtime.flows, schema), static) if flow.oriented]
        self._sightings = [sighting_of(flow, since) for flow in sorted(logged, key=row_order)]
        logs = runtime.coverage + implied_coverage(runtime.flows, declared_scopes(runtime.coverage))
        self.logs = still_sampled(logs_since(logs, since))
        self._matcher = Matcher(static, sites, self._sightings)
        self._matches = self._matcher.matches()
        self._reach = Reach(self.logs, self._matcher, self._matches, self.stores)
        self._totals: dict[tuple[int, ...], Traffic | None] = {}
        self._support = grouped(self._supports())
        self._causes = Causes(self._matcher, sites, static.unread, self._support.keys())
        self._silence = Silence(self._reach, static.repositories, sites, self._support.keys())
        for attempt in latest_attempts(runtime.attempts, since):
            self._note_attempt(attempt)
        self._leftovers = self._judge_leftovers()
        self._note_cut_statements(sites)

    def judgements(self) -> list[Judgement]:
        """Of every static flow, then of each runtime row that none explains."""
        unjudged = "the row does not say which end is code"
        return [
            *map(self._judge, self._sites.values()),
            *self._leftovers,
            *(Judgement(flow, "no-evidence", unjudged) for flow in self._unoriented),
        ]

    def verdict(self, flow: Flow) -> Verdict:
        """Of one of the scan's flows."""
        return self._judge(self._sites[flow]).verdict if flow in self._sites else "no-evidence"

    def covers(self, flow: Flow) -> bool:
        """Whether the logs would have shown one of the scan's flows, had it run."""
        site = self._sites.get(flow)
        return site is not None and not self._never_dead(site) and not self._silence.judge(site)[0]

    def traffic(self, flow: Flow) -> Traffic | None:
        """Of one of the scan's flows; None if the logs do not have it."""
        return self._judge(self._sites[flow]).traffic if flow in self._sites else None

    def resource_traffic(self, name: Resource, writes: bool | None = None) -> Traffic | None:
        """Of a resource, whoever the callers; in one direction if `writes` is given."""
        rows = (seen for match in self._matches_of(name) for seen in match.sightings)
        views = () if writes else self._read_through.get(name, ())
        through_views = (seen for view in views for match in self._matches_of(view) for seen in match.sightings)
        wanted = (seen for seen in rows if writes in (None, seen.flow.writes))
        return _total(seen.recent for seen in (*wanted, *(each for each in through_views if not each.flow.writes)))

    @cached_property
    def _read_through(self) -> dict[Resource, set[Resource]]:
        """For each table, the views on it. A log shows a read of the view alone."""
        views = defaultdict(set)
        for view in list(self._definitions.rows):
            for flow in filter(self._definitions.read_by_view, self._definitions.behind(view)):
                views[flow.resource].add(view)
        return views

    def would_show(self, repo: str, kind: str, writes: bool) -> bool:
        """Whether a server's complete log has the accesses of a repository, in whatever language they are written."""
        return any(not log.partial and log.format != TRACE for log in self._reach.logs_of(repo, kind, writes))

    def unexplained(self, name: Resource) -> list[Flow]:
        """The logged accesses to a resource that may come from code that was not scanned."""
        owners = self._matcher.owners
        return [
            seen.flow
            for match in self._matches_of(name)
            for seen in match.sightings
            if seen.recent
            and (
                not match.sites
                or (match.precision == "resource" and not is_nameless(seen.owner) and not owners.identified(seen.owner))
            )
        ]

    def _matches_of(self, name: Resource) -> list[Match]:
        return list(dict.fromkeys(self._matches_by_name.matching(name)))

    @cached_property
    def _matches_by_name(self) -> NameIndex[Match]:
        return NameIndex((name, match) for match in self._matches for name in self._names_of(match))

    def _names_of(self, match: Match) -> set[Resource]:
        seen = match.sightings[0]
        scanned = {site.flow.resource for site in (*match.sites, *match.routes)}
        shorter = self._matcher.catalogue.resembling(seen.resource) if seen.kind == "db" else ()
        return {seen.resource, *shorter, *(name for name in scanned if seen.kind == "http" or "*" not in name)}

    def _supports(self) -> Iterator[tuple[StaticSite, _Support]]:
        of_views: dict[Resource, list[Sighting]] = defaultdict(list)
        for match in pooled(self._matches):
            for precision, sites in ((match.precision, match.sites), ("route", match.routes)):
                if sites:
                    support = _Support.of(precision, match.sightings)
                    yield from ((site, support) for site in sites)
        for match in self._matches if self._definitions.rows else ():
            seen = match.sightings[0]
            if seen.kind == "db":
                catalogue = self._matcher.catalogue
                tiers = catalogue.tiers(seen.resource) or catalogue.unqualified(seen.resource)
                for view in {seen.resource, *(tiers[0] if tiers else ())} & self._definitions.rows.keys():
                    of_views[view] += match.sightings
        for view, sightings in of_views.items():
            support = _Support.of("view", sightings)
            yield from ((self._sites[flow], support) for flow in self._definitions.behind(view))

    def _note_attempt(self, attempt: Attempt) -> None:
        code = CodeNode(attempt.owner if ":" in attempt.owner else f"{attempt.owner}:{ANY_FILE}")
        seen = sighting_of(Flow(code, 0, attempt.operation, attempt.resource, attempt.writes), None)
        self._causes.note_attempt(seen)
        for flow in self._definitions.behind(seen.resource) if seen.resource in self._definitions.rows else ():
            self._causes.doubts.setdefault(self._sites[flow], f"the log has a use of {seen.resource}, which fails")

    def _note_cut_statements(self, sites: list[StaticSite]) -> None:
        """A statement ran if the log has an access that only it can have made. Then its other tables were used too.

        The log may still lack them: `grep` keeps a statement's first line, which can be whole SQL by itself.
        """
        # File by file, since a table of all lines would be as large as the scan.
        for same_file in grouped((site.flow.code, site) for site in sites if site.flow.kind == "db").values():
            unseen = grouped(((site.line, site.via), site) for site in same_file if site not in self._support)
            for site in same_file if unseen else ():
                others, support = unseen.get((site.line, site.via), ()), self._support.get(site, ())
                if others and not site.by_orm and any(self._is_only_from(site, each) for each in support):
                    reason = f"the log has {site.flow.resource} from this statement, and may have cut it short"
                    self._causes.doubt(others, reason)

    def _is_only_from(self, site: StaticSite, support: _Support) -> bool:
        """A trace sees whole statements, so it does not count."""
        if not support.recent or support.sightings[0].flow.details.stack or site.flow.details.may:
            return False
        namesakes = self._matcher.catalogue.sites[site.flow.resource]
        others = (each for each in namesakes if each is not site and each.direct and each.writes == site.writes)
        return support.precision == "line" or not any(others)

    def _judge_leftovers(self) -> list[Judgement]:
        leftovers = []
        for match in self._matches:
            recent = [seen for seen in match.sightings if seen.recent]
            if not recent:
                continue
            masked = self._causes.note_masked(recent[0])
            self._causes.note_lazy(recent[0])
            if match.sites or match.routes:
                self._causes.note_explained(match)
                continue
            for seen in recent:
                verdict, reason = self._judge_leftover(seen)
                if masked and verdict == "undocumented":
                    verdict, reason = "no-evidence", "a part of the name is masked, and a scanned name may fit it"
                leftovers.append(Judgement(seen.flow, verdict, reason, seen.recent, seen.traffic.last))
        return leftovers

    def _judge_leftover(self, seen: Sighting) -> tuple[Verdict, str]:
        if seen.flow.details.test:
            return "no-evidence", "test code ran this, and a scan leaves tests out"
        if not is_vague(seen.resource):
            return "undocumented", self._causes.explain(seen)
        self._causes.note_unnamed(seen)
        if self._causes.has_code_for(seen):
            return "no-evidence", "the log does not name the resource"
        return "undocumented", f"no scanned code {_access(seen.kind, seen.flow.writes)} at all"

    def _judge(self, site: StaticSite) -> Judgement:
        support = self._support.get(site, [])
        last = max((each.last for each in support if each.last), default=None)
        if current := [each for each in support if each.recent]:
            precision = next(level for level in _FINEST_FIRST if any(each.precision == level for each in current))
            reason = _FINEST_FIRST[precision]
            if precision == "resource" and not is_nameless(owner := current[0].sightings[0].owner):
                reason = f"the log names no caller but {owner}, which is not the name of a scanned repository"
            return Judgement(site.flow, "confirmed", reason, self._shared_total(current), last, precision)
        probably = self._causes.suggestions.get(site, (0, ""))[1]
        unproven, window = self._silence.judge(site)
        if reason := self._never_dead(site) or unproven or self._causes.doubts.get(site, ""):
            return Judgement(site.flow, "no-evidence", reason, last_seen=last, probably=probably)
        reason = f"not in the log of {window}" if window else "not in the log, which has no dates"
        return Judgement(site.flow, "dead", reason, last_seen=last, window=window)

    def _shared_total(self, supports: list[_Support]) -> Traffic | None:
        """Flows that the same traffic supports share its sum."""
        parts = tuple(id(each.recent) for each in supports)
        if parts not in self._totals:
            if len(self._totals) >= _TOTALS_KEPT:
                self._totals.clear()
            self._totals[parts] = _total(each.recent for each in supports)
        return self._totals[parts]

    def _never_dead(self, site: StaticSite) -> str:
        flow = site.flow
        if flow.ran_once:
            return "a migration runs once"
        if site.from_setting:
            return "the name comes from a setting, which production may set otherwise"
        if is_vague(flow.resource):
            return "the scan could not tell the name"
        if flow.details.may:
            return "it only may happen"
        if flow.details.guess:
            return "the name is a guess"
        if self._definitions.runs_unseen(flow) or flow.details.rule == "sql.routine":
            return "it runs inside the database, where a log does not show it"
        return ""


def _without_sequences(logged: list[Flow], schema: Schema) -> list[Flow]:
    """A log cannot tell `SELECT * FROM invoice_numbers` from the read of a table. The scan's schema can."""
    return [flow for flow in logged if not schema.is_sequence(flow.resource.table)]


def _as_spelled(logged: list[Flow], static: FlowFile) -> list[Flow]:
    """A log may name a table by its session's database. Where the scan has the statement's spelling, that stands."""
    if not any(flow.details.also for flow in logged):
        return logged
    scanned = {name for flow in static.flows for name in names_of(flow)}
    best = (next((name for name in flow.details.also if name in scanned), flow.resource) for flow in logged)
    return [
        flow if name == flow.resource else flow.renamed(name, names_of(flow))
        for flow, name in zip(logged, best, strict=True)
    ]


def _access(kind: str, writes: bool) -> str:
    return f"{'writes' if writes else 'reads'} {kind}"


def _total(parts: Iterable[Traffic | None]) -> Traffic | None:
    present = [part for part in parts if part is not None]
    if len(present) < 2:
        return present[0] if present else None
    total = Traffic()
    for part in present:
        total.merge(part)
    return total
