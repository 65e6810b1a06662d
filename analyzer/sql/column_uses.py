"""Turns the columns that the statements of a file name into the scan's uses of columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.columns import ColumnUse
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.sql.model import ColumnAccess, Statement


def column_uses(statements: Iterable[Statement], file: Location, rule: str) -> Iterator[ColumnUse]:
    """Each lies on the first line of its statement, as the flows of its tables do."""
    repeats: Counter[tuple[ColumnAccess, ...]] = Counter()
    for statement in statements:
        columns = statement.column_accesses()
        repeats[columns] += 1
        groups: dict[ColumnAccess, set[str]] = defaultdict(set)
        for column in columns if repeats[columns] <= limits.SQL_REPEATS else ():
            groups[replace(column, name="")].add(column.name)
        place, details = replace(file, line=statement.line), Details(rule=rule, view=statement.within)
        for group, names in groups.items():
            scopes = tuple(tuple(map(Resource, tables)) for tables in group.scopes)
            flow = Flow.at(place, group.operation, scopes[0][0], group.writes, details)
            yield ColumnUse(flow, scopes, tuple(sorted(names)), group.match)
