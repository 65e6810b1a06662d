"""What could make the report wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from analyzer.flows.flow import Flow
from analyzer.flows.names import NameIndex, as_glob, has_setting, is_pattern, is_unknown, is_vague
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.impact.mentions import Mentions
from analyzer.impact.program import in_reading_order
from analyzer.impact.report import Assessment, BlindSpot, ChainLink, ImpactReport
from analyzer.impact.resources import answers
from analyzer.impact.usage import Usage, is_named

_KEPT_BESIDE = 20
_KINDS_IN_ORDER = ("scan", "unread", "unnamed", "wildcard", "namesake", "model", "mention", "feature")


class BlindSpots:
    def __init__(self, usage: Usage, unread: Sequence[Unread], models: Sequence[BlindSpot]) -> None:
        self._usage = usage
        self._unread = [
            BlindSpot("unread", f"{each.repo}:{each.path}:{each.line or 1}", "", f"could not be read: {each.reason}")
            for each in unread
        ]
        self._listed: dict[tuple[str, str], list[BlindSpot]] = {}
        self._mentioned: dict[str, list[BlindSpot]] = defaultdict(list)
        for spot in models:
            self._mentioned[spot.resource].append(spot)
        stores = [name for name in usage.staying if name.kind != "http"]
        self._open = NameIndex((name, name) for name in stores if is_pattern(name) or is_unknown(name))
        self._tables: dict[str, list[Resource]] = defaultdict(list)
        for name in stores:
            if name.kind == "db" and not is_pattern(name):
                self._tables[_last_part(name)].append(name)
        self._unlinked = [name for name in usage.staying if name.kind == "http" and self._leads_nowhere(name)]
        self._anywhere = list(filter(is_vague, self._unlinked))
        self._by_path = NameIndex((name.on_any_host, name) for name in self._unlinked if not is_vague(name))

    def _leads_nowhere(self, name: Resource) -> bool:
        flows = chain(self._usage.staying[name], self._usage.going.get(name, ()))
        unlinked = any(flow.resource == name and (flow.details.reason or is_vague(name)) for flow in flows)
        return unlinked and not any(flow.details.serves for flow in self._usage.staying[name])

    def add_to(self, report: ImpactReport, mentions: Mentions) -> None:
        self._heed_mentions(report, mentions)
        staying = {entry.resource for entry in report.still_used}
        for entry in (*report.breaks, *report.removable, *report.still_used, *report.routes):
            flows = self._flows_that_could_be(entry, with_settings=entry.resource not in staying)
            groups = [*flows, self._mentioned.get(entry.resource, []), self._unread]
            entry.blind_spot_count = sum(map(len, groups))
            first = islice(chain(*groups), _KEPT_BESIDE)
            entry.blind_spots = [ChainLink(_short(spot), spot.place) for spot in first]
        spots = chain(self._unread, *self._listed.values(), *self._mentioned.values(), self._in_the_feature())
        report.blind_spots = sorted(
            {*report.blind_spots, *spots},
            key=lambda spot: (_KINDS_IN_ORDER.index(spot.kind), spot.resource, in_reading_order(spot.place), spot),
        )

    def _heed_mentions(self, report: ImpactReport, mentions: Mentions) -> None:
        """A source that could not be read, and has a resource's name in it, must be taken to use it."""
        wanted: dict[str, list[Assessment]] = defaultdict(list)
        for entry in (*report.removable, *report.breaks):
            for name in (entry.resource, *entry.also):
                if not entry.chain and name.kind != "http" and (word := _word_for(name)):
                    wanted[word].append(entry)
        removable = {entry.resource for entry in report.removable}
        blocked = set()
        for word, place, is_unread in mentions.of_words(wanted):
            for entry in wanted[word]:
                if is_unread:
                    entry.doubt = f"its name is in a file that could not be read, at {place}"
                    blocked.add(entry.resource)
                if is_unread or entry.resource in removable:
                    spot = BlindSpot("mention", place, entry.resource, "its name is in a file that was not analysed")
                    self._mentioned[entry.resource].append(spot)
        for entry in report.removable:
            if entry.resource in blocked:
                entry.reason = "a file that could not be read may use it"
                report.still_used.append(entry)
        report.removable = [entry for entry in report.removable if entry.resource not in blocked]

    def _flows_that_could_be(self, entry: Assessment, *, with_settings: bool) -> Iterator[list[BlindSpot]]:
        own = (entry.resource, *entry.also)
        if entry.resource.kind == "http":
            methods = sorted({use.operation for use in entry.feature})
            names = [*self._by_path.matching(entry.resource.on_any_host), *self._anywhere] if methods else []
            yield from (self._spots(name, method) for name in names for method in methods if name not in own)
            return
        # An `also` that is only a setting stands for this resource, not for all of its kind.
        asked = [name for name in own if name == entry.resource or not is_vague(name)]
        wildcards = [found for name in asked for found in self._open.possible(name)]
        wildcards = [name for name in wildcards if is_vague(name) or not entry.through_shared_code]
        wildcards = [name for name in wildcards if with_settings or not (is_vague(name) and has_setting(name))]
        namesakes = self._tables.get(_last_part(entry.resource), []) if entry.resource.kind == "db" else []
        # Two schemas may each have the table. A name without one may mean either.
        namesakes = [name for name in namesakes if "." not in name or "." not in entry.resource]
        yield from (self._spots(name, "") for name in dict.fromkeys([*namesakes, *wildcards]) if name not in own)

    def _spots(self, name: Resource, method: str) -> list[BlindSpot]:
        if (name, method) not in self._listed:
            flows = [flow for flow in self._usage.staying[name] if not method or answers(method, flow.operation)]
            # A setting with a known value is no blind spot for what else it might be set to.
            self._listed[name, method] = [
                _spot(flow, name) for flow in flows if name == flow.resource or not is_vague(name)
            ]
        return self._listed[name, method]

    def _in_the_feature(self) -> Iterator[BlindSpot]:
        for name, flows in self._usage.going.items():
            for flow in flows if not is_named(name) else ():
                reason = f"{flow.operation} by the feature, which may be the last to do so to something not listed"
                yield BlindSpot("feature", flow.place, name, reason)


def _spot(flow: Flow, name: Resource) -> BlindSpot:
    if is_unknown(name):
        return BlindSpot(
            "unnamed", flow.place, name, f"{flow.operation}; {flow.details.reason or 'its name is unknown'}"
        )
    if flow.kind == "http":
        return BlindSpot(
            "wildcard", flow.place, name, f"{flow.operation}; {flow.details.reason or 'it could go anywhere'}"
        )
    if has_setting(name):
        return BlindSpot("wildcard", flow.place, name, f"{flow.operation}; the value of the setting is not known")
    if is_pattern(name):
        return BlindSpot(
            "wildcard", flow.place, name, f"{flow.operation}; a part of its name is known only at run time"
        )
    return BlindSpot("namesake", flow.place, name, f"{flow.operation}; it may be the same table, through a search path")


def _short(spot: BlindSpot) -> str:
    return {"unread": "an unread file", "model": "its model", "mention": "its name"}.get(spot.kind, spot.resource)


def _last_part(table: Resource) -> str:
    return table.name.rpartition(".")[2]


def _word_for(name: Resource) -> str:
    """What to look for in a text: a table's own name, a setting's, or the longest word of a pattern."""
    if name.kind == "db" and not is_pattern(name):
        return _last_part(name)
    rest = name.name if is_vague(name) else Resource(as_glob(name)).name
    words = rest.translate(str.maketrans("*:/${}", "      ")).split()
    return max(words, key=len, default="").strip("-.").lower()
