"""The documents in a file that is a list of them: JSON, CSV, gcloud's YAML, or the journal's or syslog's forms."""

import json
import re
from collections.abc import Callable, Iterator

from analyzer import limits
from analyzer.logs.envelopes.documents import PACKED
from analyzer.logs.exports import csv_rows, header_with
from analyzer.logs.json_stream import Document, is_json, read_documents
from analyzer.logs.log_file import TOO_LONG, LogFile

Reader = Callable[[LogFile], Iterator[tuple[int, Document]]]

_HEADER = header_with("@?timestamp", "@?message|text ?Payload")
_COLUMNS = {name.lower(): name for name in ("textPayload", "logName", "logStreamName", "ingestionTime", "@logStream")}
_COLUMNS["@log"] = "logGroup"
_VERBOSE_ENTRY = re.compile(r"\w{2,4} ([\d-]{10} [\d:.]{8,15} \S+) \[s=[0-9a-f]+;")
_FRAME = re.compile(rb"(\d{1,7}) (?=<\d{1,3}>)")
_FRAME_START = 14


def reader_of(head: bytes) -> Reader | None:
    if is_json(head):
        return lambda source: read_documents(source, lambda _: True)
    if head.startswith(PACKED.encode()):
        return _packed
    if head.startswith((b"__CURSOR=", b"__REALTIME_TIMESTAMP=")):
        return _journal_export
    if (frame := _FRAME.match(head)) and _follows_on_its_line(head, frame.end() + int(frame[1])):
        return _frames
    start = head[:65536].decode("utf-8-sig", "replace")
    if any(map(_VERBOSE_ENTRY.match, start.split("\n", 2)[:2])):
        return _journal_verbose
    if re.match(r'\[\r?\n\s*"', start):
        return _messages
    if re.match(r"---\r?\n", start) and re.search(r"\n(?:textPayload|logName): ", start):
        return _yaml
    return _csv if any(re.match(_HEADER, line) for line in start.splitlines()[:5]) else None


def _csv(source: LogFile) -> Iterator[tuple[int, Document]]:
    """A download from the console of CloudWatch or of Cloud Logging."""
    for line, row in csv_rows(source, _HEADER, keep_spaces=True):
        yield line, {"logStreamName": ""} | {_column(name): cell for name, cell in row.items()}


def _column(name: str) -> str:
    return _COLUMNS.get(name.replace("_", ""), name.lstrip("@"))


def _messages(source: LogFile) -> Iterator[tuple[int, Document]]:
    """What `aws logs --query 'events[].message'` prints: an array with a string on each line."""
    for line, text in source.lines():
        if text.strip("[] \t\r\n"):
            try:
                yield line, {"@message": json.loads(text[text.index('"') :].rstrip(", \r\n"))}
            except ValueError:
                source.skip(line, "cut short or not JSON")


def _packed(source: LogFile) -> Iterator[tuple[int, Document]]:
    """The `data` of a subscription's events, without the JSON round it. `base64` may have wrapped the lines."""
    return ((line, {"data": text}) for line, text in source.records(lambda each: each.startswith(PACKED)))


def _follows_on_its_line(head: bytes, end: int) -> bool:
    return bool(_FRAME.match(head, end)) and head[end - 1 : end] != b"\n"


def _frames(source: LogFile) -> Iterator[tuple[int, Document]]:
    """Syslog as it is sent over TCP: each message follows its length, with no line break between them."""
    while start := source.binary.read(_FRAME_START):
        start = start.lstrip()
        frame = _FRAME.match(start)
        missing = frame.end() + int(frame[1]) - len(start) if frame else -1
        rest = source.binary.read(max(missing, 0))
        if frame and len(rest) == missing:
            yield 0, {"frame": (start[frame.end() :] + rest).decode(errors="replace")}
        elif start:
            source.skip(0, "a message is cut short or has the wrong length, so the rest cannot be found")
            return


def _journal_verbose(source: LogFile) -> Iterator[tuple[int, Document]]:
    """An entry's time and cursor, then its fields, indented. A value's further lines are set under its first."""
    for line, text in source.records(_VERBOSE_ENTRY.match):
        if start := _VERBOSE_ENTRY.match(text):
            fields = re.findall(r"\n {4}(\w+)=(.*(?:\n {5}.*)*+)", text.replace("\r\n", "\n"))
            entry = {name: value.replace("\n" + " " * (len(name) + 5), "\n") for name, value in fields}
            yield line, entry | {"__REALTIME_TIMESTAMP": start[1]}


def _yaml(source: LogFile) -> Iterator[tuple[int, Document]]:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    for line, text in source.records(lambda each: each.rstrip() == "---"):
        try:
            document = yaml.load(text, loader)
        except (yaml.YAMLError, RecursionError):
            document = None
        if isinstance(document, dict):
            yield line, document
        else:
            source.skip(line, "cut short or not YAML")


def _journal_export(source: LogFile) -> Iterator[tuple[int, Document]]:
    """A field is `NAME=text` on a line, or else its name on a line, its length in eight bytes, and its bytes."""
    entry: dict[str, str] = {}
    first = number = 1
    while line := source.binary.readline(limits.LOG_RECORD_BYTES):
        number += 1
        if line.isspace():
            if entry:
                yield first, entry
            first, entry = number, {}
            continue
        name, is_text, value = line.partition(b"=")
        if not is_text:
            size = int.from_bytes(source.binary.read(8), "little")
            if size > limits.LOG_RECORD_BYTES:
                source.skip(first, f"a field is damaged or {TOO_LONG}, so the rest cannot be found")
                return
            value = source.binary.read(size + 1)
            number += value.count(b"\n")
        if not value.endswith(b"\n"):
            source.skip(first, "cut short")
            return
        entry[name.strip().decode(errors="replace")] = value[:-1].removesuffix(b"\r").decode(errors="replace")
    if entry:
        yield first, entry
