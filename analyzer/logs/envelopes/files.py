"""The documents in a file that is a list of them: JSON, CSV, the journal's export format or gcloud's YAML."""

import re
from collections.abc import Callable, Iterator

from analyzer import limits
from analyzer.logs.exports import csv_rows, header_with
from analyzer.logs.json_stream import Document, is_json, read_documents
from analyzer.logs.log_file import TOO_LONG, LogFile

Reader = Callable[[LogFile], Iterator[tuple[int, Document]]]

_HEADER = header_with("@?timestamp", "@?message|textPayload")
_COLUMNS = {name.lower(): name for name in ("textPayload", "logName", "logStreamName", "ingestionTime", "@logStream")}


def reader_of(head: bytes) -> Reader | None:
    if is_json(head):
        return lambda source: read_documents(source, lambda _: True)
    if head.startswith((b"__CURSOR=", b"__REALTIME_TIMESTAMP=")):
        return _journal_export
    start = head[:65536].decode("utf-8-sig", "replace")
    if re.match(r"---\r?\n", start) and re.search(r"\n(?:textPayload|logName): ", start):
        return _yaml
    return _csv if any(re.match(_HEADER, line) for line in start.splitlines()[:5]) else None


def _csv(source: LogFile) -> Iterator[tuple[int, Document]]:
    """A download from the console of CloudWatch or of Cloud Logging."""
    for line, row in csv_rows(source, _HEADER, keep_spaces=True):
        yield line, {"logStreamName": ""} | {_COLUMNS.get(name, name.lstrip("@")): cell for name, cell in row.items()}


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
        if line == b"\n":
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
        entry[name.strip().decode(errors="replace")] = value[:-1].decode(errors="replace")
    if entry:
        yield first, entry
