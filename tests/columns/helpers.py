"""Scan a few files for columns."""

from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import parse_flows
from tests.helpers import scan, write_files


def scanned(folder, files):
    """What `dfg scan --columns` writes, read back."""
    app = write_files(folder / "app", {"requirements.txt": "", **files})
    return parse_flows(scan("--columns", "--jobs", "1", app).stdout)


def described(flow):
    return f"{'write' if flow.writes else 'read'} {flow.resource.removeprefix('db:')}"


def uses(folder, files):
    """Each flow of a column, as `read users#email app.py:7`."""
    return {f"{described(flow)} {flow.path}:{flow.line}" for flow in scanned(folder, files).columns}


def schema_of(folder, files):
    return replay_schema(scanned(folder, files).schema)


def names(schema, table):
    """The columns that a table has."""
    return {column.resource.column for column in schema.columns_of(f"db:{table}")}
