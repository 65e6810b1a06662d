"""What logs say about columns. It is less than of tables: a log never shows which columns of a loaded row are used."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from analyzer.diff.evidence import Evidence, Judgement
from analyzer.diff.sightings import scanned_name, sighting_of
from analyzer.flows.columns import LOAD
from analyzer.flows.flow import Flow
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import replay_schema
from analyzer.flows.schema.qualified import last_part
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv import FlowFile

_UNNAMED = (ALL_COLUMNS, UNKNOWN_COLUMN)


class ColumnEvidence:
    """`tables` is the evidence of the same scan and logs."""

    def __init__(self, static: FlowFile, runtime: FlowFile, tables: Evidence, since: date | None = None) -> None:
        self._static, self._runtime, self._tables, self._since = static, runtime, tables, since
        scanned = [flow for flow in static.columns if flow.resource.column != UNKNOWN_COLUMN]
        logged = [flow for flow in runtime.columns if _is_named(flow)]
        self._named = Evidence(
            replace(static, flows=scanned, columns=[]), replace(runtime, flows=logged, columns=[], attempts=[]), since
        )
        self._table_flows: dict[tuple[object, ...], list[Flow]] = defaultdict(list)
        for flow in static.flows:
            self._table_flows[flow.location, flow.resource].append(flow)

    def judgements(self) -> list[Judgement]:
        """Of every scanned flow of a column, then of each logged one that no scanned code explains."""
        named = {each.flow: each for each in self._named.judgements()}
        return [*(self._judge(flow, named.get(flow)) for flow in self._static.columns), *self._leftovers(named)]

    def traffic(self, flow: Flow) -> Traffic | None:
        """Of one of the scan's flows of a column; None if the logs do not name it."""
        return self._named.traffic(flow)

    def resource_traffic(self, column: Resource, writes: bool | None = None) -> Traffic | None:
        """Of the statements that name a column, whoever ran them."""
        return self._named.resource_traffic(column, writes)

    def unexplained(self, column: Resource) -> list[Flow]:
        """The logged uses of a column that may come from code that was not scanned.

        They include that code's loads of whole rows, its `#*` and its `#?`. Where the logs have no columns of a
        caller, they include its flows of the table.
        """
        outside = self._tables.unexplained(column.table)
        by_caller: dict[tuple[object, ...], list[Flow]] = defaultdict(list)
        for flow in self._runtime.columns:
            by_caller[_caller(flow)].append(flow)
        with_columns = {flow.code for flow in self._runtime.columns}
        found = dict.fromkeys(
            each
            for flow in outside
            for each in by_caller.get(_caller(flow), [] if flow.code in with_columns else [flow])
            if each.resource.column in (column.column, *_UNNAMED, "")
        )
        return list(found)

    def _judge(self, flow: Flow, named: Judgement | None) -> Judgement:
        if named is not None and named.verdict == "confirmed":
            return named
        of_table = {self._tables.verdict(each) for each in self._table_flows[flow.location, flow.resource.table]}
        if of_table == {"dead"}:
            return Judgement(flow, "dead", "its table's flow on this line is dead")
        return Judgement(
            flow, "no-evidence", "no logged statement names it, but a log does not show every use of a column"
        )

    def _leftovers(self, named: dict[Flow, Judgement]) -> Iterator[Judgement]:
        """What scanned code runs is explained if its columns were not told, or if an ORM adds a mapped column."""
        outside = {_caller(each.flow): each for each in self._tables.judgements() if each.verdict == "undocumented"}
        untold = {flow.resource for flow in self._static.columns if flow.resource.column == UNKNOWN_COLUMN}
        columns = (each for table in replay_schema(self._static.schema).columns.values() for each in table.values())
        explained = {_short(each) for each in (*untold, *(each.resource for each in columns if each.mapped))}
        for flow in self._runtime.columns:
            name, own = scanned_name(flow.resource), named.get(flow)
            names = name, name.with_column(UNKNOWN_COLUMN)
            if table := outside.get(_caller(flow)):
                seen = sighting_of(flow, self._since)
                if seen.recent:
                    yield Judgement(flow, "undocumented", table.reason, seen.recent, seen.traffic.last)
            elif own and own.verdict == "undocumented" and explained.isdisjoint(map(_short, names)):
                yield replace(own, reason="scanned code uses the table, but not this column")


def _is_named(flow: Flow) -> bool:
    return flow.operation != LOAD and flow.resource.column not in _UNNAMED


def _caller(flow: Flow) -> tuple[object, ...]:
    """Equal for the logged flow of a table and those of its columns."""
    return flow.code, flow.caller, flow.line, flow.resource.table


def _short(column: Resource) -> tuple[str, str]:
    return last_part(column.table), column.column
