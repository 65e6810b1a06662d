"""Reads and writes the flow TSV. No line depends on another, so files survive `cat`, `grep` and `sort`.

Only this package knows how a label or a `key: value` pair is spelled.
"""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from analyzer.errors import InputError
from analyzer.flows.codec import convert
from analyzer.flows.coverage import Attempt, Coverage, CoverageKey, format_time, parse_time
from analyzer.flows.flow import Flow
from analyzer.flows.inputs import Input
from analyzer.flows.leads import Lead
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.nodes import source_is_code
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import NO_ANALYSIS, LimitReached, Repository, ScanResult, Unread
from analyzer.flows.schema import SchemaChange
from analyzer.flows.tsv.cells import (
    LIST_SEPARATOR,
    format_metadata,
    format_pairs,
    label_of,
    parse_label,
    parse_metadata,
    parse_pairs,
)
from analyzer.flows.tsv.log_records import attempt_fields, input_fields, parse_attempt, parse_input
from analyzer.flows.tsv.schema import parse_schema_change, schema_fields
from analyzer.flows.wording import one_line

FORMAT_VERSION = 1

_RECORD = re.compile(r"#\s*dfg-(format|repository|unread|schema|lead|limit|log|attempt|input):? +(.*)")
_LINE_END = re.compile(r"\r\n?|\n")
# What would start a comment, a spreadsheet formula or a quoted cell is written after an apostrophe.
_SPECIAL = tuple("#=+-@\"'")
_GUARDED = tuple("'" + character for character in _SPECIAL)
_HEADER = re.compile(r"\W*(source|from)\W*\t\W*(edge|label)\W*\t\W*(target|to)\W*(\t.*)?", re.IGNORECASE)
_TITLE_LINES = 10


class FlowFile(Struct):
    """The rows of one or more files, and what their `#` lines carry."""

    flows: list[Flow] = []
    repositories: list[Repository] = []
    unread: list[Unread] = []
    schema: list[SchemaChange] = []
    coverage: list[Coverage] = []
    leads: list[Lead] = []
    limits_reached: list[LimitReached] = []
    attempts: list[Attempt] = []
    inputs: list[Input] = []
    columns: list[Flow] = []
    """The flows of columns."""

    @classmethod
    def from_scan(cls, scan_result: ScanResult) -> "FlowFile":
        return cls(
            scan_result.flows,
            scan_result.repositories,
            scan_result.unread,
            scan_result.schema,
            leads=scan_result.leads,
            limits_reached=scan_result.limits_reached,
            columns=scan_result.columns,
        )


def read_flows(*paths: str | PathLike[str]) -> FlowFile:
    """Reads the files as if joined by `cat`; `-` is standard input. Raises InputError or OSError."""
    reader = FlowReader()
    for name, lines in _lines_of(paths):
        reader.feed(lines, name)
    return reader.take()


def read_each(*paths: str | PathLike[str]) -> Iterator[tuple[str, FlowFile]]:
    """Each file on its own, with its name for messages."""
    reader = FlowReader()
    for name, lines in _lines_of(paths):
        reader.feed(lines, name)
        yield name, reader.take()


def _lines_of(paths: tuple[str | PathLike[str], ...]) -> Iterator[tuple[str, list[str]]]:
    if paths.count("-") > 1:
        raise InputError("standard input (`-`) can be read only once")
    for path in paths:
        name = input_name(path)
        yield name, split_lines(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes(), name)


def input_name(path: str | PathLike[str]) -> str:
    return "standard input" if path == "-" else str(path)


def parse_flows(text: str, name: str = "<text>") -> FlowFile:
    reader = FlowReader()
    reader.feed(_LINE_END.split(text), name)
    return reader.take()


def split_lines(data: bytes, name: str) -> list[str]:
    try:
        return _LINE_END.split(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: not UTF-8 text; save the file as UTF-8") from None


def format_flows(file: FlowFile) -> Iterator[str]:
    """The file's lines, each with its line end. Rows keep their order."""
    yield f"# dfg-format {FORMAT_VERSION}\n"
    for repository in file.repositories:
        origin = {"name": repository.name, "remote": repository.remote, "commit": repository.commit}
        stores = {"engine": LIST_SEPARATOR.join(repository.engines), "database": repository.database}
        stores |= {"routed": "yes" * repository.routed, "creates_models": "yes" * repository.creates_models}
        extent = {"searched": "yes" * repository.searched, "columns": "yes" * repository.columns}
        yield _format_record("repository", origin | stores | extent)
    for unread in file.unread:
        yield _format_record("unread", unread.as_object())
    for change in file.schema:
        yield _format_record("schema", schema_fields(change))
    for lead in file.leads:
        yield _format_record("lead", _lead_fields(lead))
    for reached in file.limits_reached:
        yield _format_record("limit", msgspec.structs.asdict(reached))
    for coverage in file.coverage:
        yield _format_record("log", _coverage_fields(coverage))
    for attempt in file.attempts:
        yield _format_record("attempt", attempt_fields(attempt))
    for each in file.inputs:
        yield _format_record("input", input_fields(each))
    yield from map(format_row, file.flows)
    yield from map(format_row, file.columns)


def format_row(flow: Flow) -> str:
    weight = f"{max(flow.weight, 0.0001):.4f}".rstrip("0").rstrip(".") if flow.weight else "0"
    cells = (flow.source, label_of(flow), flow.target, weight, format_metadata(flow.details, flow.figures))
    return "\t".join([_guard(one_line(cell)) for cell in cells]).removesuffix("\t") + "\n"


def _guard(cell: str) -> str:
    cell = cell.strip()
    return "'" + cell if cell.startswith(_SPECIAL) else cell


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        cell = cell[1:-1].replace('""', '"').strip()
    return cell[1:] if cell.startswith(_GUARDED) else cell


def _plain(name: str) -> str:
    """Names that look the same are the same."""
    return name if name.isascii() else unicodedata.normalize("NFC", name).replace("\u00a0", " ")


def _format_record(kind: str, fields: dict[str, Any]) -> str:
    return f"# dfg-{kind} {format_pairs((key, str(value)) for key, value in fields.items() if value)}\n"


def _lead_fields(lead: Lead) -> dict[str, Any]:
    what = {"resource": lead.resource, "kind": lead.kind, **msgspec.structs.asdict(lead.location)}
    access = "" if lead.access == "any" else lead.access
    return what | {"function": lead.function, "access": access, "strong": "yes" * lead.strong, "reason": lead.reason}


def _parse_lead(fields: dict[str, str]) -> Lead:
    if missing := [key for key in ("resource", "kind", "repo", "path") if key not in fields]:
        raise ValueError(f"this `dfg-lead` line has no `{missing[0]}`")
    location = convert([fields["repo"], fields["path"], fields.get("line", "0")], Location)
    rest = [fields.get("reason", ""), fields.get("function", ""), fields.get("access", "any"), "strong" in fields]
    return convert([_plain(fields["resource"]), fields["kind"], location, *rest], Lead)


def _coverage_fields(coverage: Coverage) -> dict[str, Any]:
    scopes = (f"{scope.owner} {'writes' if scope.writes else 'reads'} {scope.kind}" for scope in coverage.covers)
    return {
        "format": coverage.format,
        "first": coverage.first and format_time(coverage.first),
        "last": coverage.last and format_time(coverage.last),
        "partial": coverage.partial,
        "covers": LIST_SEPARATOR.join(one_line(scope).replace(LIST_SEPARATOR, " |\u00a0") for scope in scopes),
    }


def _parse_coverage(fields: dict[str, str]) -> Coverage:
    first, last = (parse_time(fields[key]) if key in fields else None for key in ("first", "last"))
    scopes = tuple(_parse_scope(text) for text in fields.get("covers", "").split(LIST_SEPARATOR) if text)
    return Coverage(fields.get("format", ""), first, last, scopes, fields.get("partial", ""))


def _parse_scope(text: str) -> CoverageKey:
    match = re.fullmatch(r"(.+) (reads|writes) ?(.*)", text.replace(" |\u00a0", LIST_SEPARATOR))
    if not match:
        raise ValueError(f"`{text[:60]}` is not a scope like `shop reads db`")
    return CoverageKey(match[1], match[3], match[2] == "writes")


@lru_cache(maxsize=1024)
def _parse_weight(text: str) -> float:
    try:
        weight = float(text.replace(",", ".")) if text else 1.0
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise ValueError(f"the weight (fourth column) is `{text[:40]}`, not a number from 0 up")
    return weight


class FlowReader:
    """Collects lines, from files or from a stream, into a FlowFile."""

    def __init__(self) -> None:
        self._file = FlowFile()
        self._code, self._resource = cache(CodeNode), cache(Resource)

    def feed(self, lines: list[str], name: str, first_line: int = 1) -> None:
        header = next((at for at, line in enumerate(lines[:_TITLE_LINES]) if _HEADER.fullmatch(line)), 0)
        for at, line in enumerate(lines):
            try:
                self._add(line.lstrip("\ufeff"), above_header=at < header)
            except (ValueError, msgspec.ValidationError) as error:
                raise InputError(one_line(f"{name}:{at + first_line}: {error}")) from None

    def take(self) -> FlowFile:
        """What has been fed since the last call. A `#` record that several files repeat is kept once."""
        file, self._file = self._file, FlowFile()
        self._code.cache_clear()
        self._resource.cache_clear()
        records: Iterable[list[Any]] = (file.repositories, file.unread, file.schema, file.coverage, file.leads)
        for each in (*records, file.limits_reached, file.attempts, file.inputs):
            each[:] = dict.fromkeys(each)
        _set_columns_apart(file)
        return file

    def _add(self, line: str, above_header: bool) -> None:
        cells = line.rstrip().split("\t")
        if cells[0].lstrip(' "').startswith("#"):
            self._add_record(_unquote(cells[0]))
            return
        cells = [_unquote(cell) for cell in cells] if '"' in line or "'" in line else [cell.strip() for cell in cells]
        if len(cells) >= 3 and one_line(cells[0]).strip() and one_line(cells[2]).strip():
            if cells[1].lower() not in ("edge", "label") or not _HEADER.fullmatch(line):
                self._file.flows.append(self._row(*cells))
        elif any(cells) and not above_header:
            raise ValueError(_why_no_row(cells))

    def _row(self, source: str, label: str, target: str, weight: str = "", text: str = "", *more: str) -> Flow:
        if any(more):
            raise ValueError("more than five columns; was a file with no final line end joined to another?")
        if ": " in weight and not text:
            weight, text = "", weight
        source, target = _plain(source), _plain(target)
        caller, line, operation = parse_label(_plain(label))
        writes = source_is_code(source, target, caller, bool(line))
        code, resource = (target, source) if writes is False else (source, target)
        details, figures = parse_metadata(text)
        return Flow(
            self._code(code),
            line,
            operation,
            self._resource(resource),
            writes is not False,
            details,
            caller,
            figures,
            _parse_weight(weight),
            oriented=writes is not None,
        )

    def _add_record(self, comment: str) -> None:
        match = _RECORD.fullmatch(comment)
        if not match:
            return
        kind, text = match.groups()
        fields = dict(parse_pairs(text))
        if kind == "format" and text != str(FORMAT_VERSION):
            raise ValueError(f"flow format {text[:20]}, but this dfg-scan reads {FORMAT_VERSION}; upgrade dfg-scan")
        if kind == "repository":
            engines = fields["engine"].split(LIST_SEPARATOR) if "engine" in fields else []
            extent = {key: key in fields for key in ("searched", "columns", "routed", "creates_models")}
            self._file.repositories.append(convert({**fields, "engines": engines, **extent}, Repository))
        elif kind == "unread":
            reason = fields.get("reason", "")
            failure = reason.removeprefix(NO_ANALYSIS) if reason.startswith(NO_ANALYSIS) else ""
            self._file.unread.append(convert({**fields, "reason": reason, "analysis_failure": failure}, Unread))
        elif kind == "schema":
            self._file.schema.append(parse_schema_change(fields))
        elif kind == "lead":
            self._file.leads.append(_parse_lead(fields))
        elif kind == "limit":
            self._file.limits_reached.append(convert(fields, LimitReached))
        elif kind == "log":
            self._file.coverage.append(_parse_coverage(fields))
        elif kind == "attempt":
            self._file.attempts.append(parse_attempt(fields))
        elif kind == "input":
            self._file.inputs.append(parse_input(fields))


def _set_columns_apart(file: FlowFile) -> None:
    """A table's name may hold `#`. So a flow is a column's only if its scan says so, or its log also has the table."""
    is_scan = any(each.columns for each in file.repositories)
    logged = {flow.resource for flow in file.flows if flow.figures.count}
    flows, file.flows = file.flows, []
    for flow in flows:
        name = flow.resource
        is_column = "#" in name and name.column and (is_scan or name.table in logged)
        (file.columns if is_column else file.flows).append(flow)


def _why_no_row(cells: list[str]) -> str:
    if len(cells) >= 3:
        return "the source or the target is empty"
    separators = {";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
    used = next((name for mark, name in separators.items() if cells[0].count(mark) >= 2), "")
    found = f"; this line has no tab, only {used}" if used and len(cells) == 1 else ""
    return f"not a flow row: expected source, edge and target, separated by tabs{found}"
