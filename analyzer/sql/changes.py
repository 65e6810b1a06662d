"""Turns the definitions that statements make into the scan's records of the schema."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema.changes import NAME_FIELDS, Origin, SchemaChange
from analyzer.sql.model import HOLE, Definition, Statement


def schema_changes(
    statements: Iterable[Statement], place: Location, origin: Origin, sequence: int = 0
) -> Iterator[SchemaChange]:
    """`place` has a line if all statements stand on it, as those of a Python string do."""
    steps: Counter[int] = Counter()
    for statement in (each for each in statements if each.definitions):
        line = place.line or statement.line
        for definition in filter(_is_named, statement.definitions):
            fields = asdict(definition)
            fields.update({key: Resource(fields[key]) for key in NAME_FIELDS})
            yield SchemaChange(
                place.repo, place.path, line, origin=origin, sequence=sequence, step=steps[line], **fields
            )
        steps[line] += 1


def _is_named(definition: Definition) -> bool:
    names = [getattr(definition, key) for key in NAME_FIELDS]
    is_about_a_table = definition.action in ("create", "drop", "rename") and definition.kind != "schema"
    is_unknown = "db:?" in names or definition.resource.startswith("db:?#")
    return not HOLE.search("".join(names)) and (not is_unknown or (is_about_a_table and definition.kind != "column"))
