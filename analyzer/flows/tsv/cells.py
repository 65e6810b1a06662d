"""The two cells of a row that hold several values: the label, `path:line (OPERATION)`, and the metadata."""

import re
import sys
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from analyzer.flows.entries import CallLines, Entry
from analyzer.flows.flow import (
    FIGURE_FIELDS,
    NO_FIGURES,
    Details,
    EarlierPlace,
    Figures,
    Flow,
    out_of_order,
    written_order,
)
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.wording import one_line

Pair = tuple[str, str]
"""A metadata key and its value. Free text has the empty key."""

LIST_SEPARATOR = " | "

_LABEL = re.compile(r"(?P<caller>.*?)(?::(?P<line>0|[1-9][0-9]{0,8}))? \((?P<operation>[^()]+)\)")
# Inside a value, a comma's space is written as a no-break space: it reads the same, and splits nothing.
_SEPARATOR, _INNER_COMMA = ", ", ",\u00a0"
_SCHEDULED = " @ "
_KEY = re.compile(r"[A-Za-z][\w -]{0,39}")


def label_of(flow: Flow) -> str:
    if flow.line:
        return f"{flow.caller}:{flow.line} ({flow.operation})"
    return f"{flow.caller} ({flow.operation})" if flow.caller else flow.operation


def parse_label(label: str) -> tuple[str, int, str]:
    """The caller, the line and the operation. A label of any other form is all operation."""
    found = _LABEL.fullmatch(label)
    if found is None:
        return "", 0, sys.intern(label)
    return sys.intern(found["caller"]), _line_number(found["line"] or "0"), sys.intern(found["operation"])


@lru_cache(maxsize=1 << 14)
def _line_number(text: str) -> int:
    """Cached so that rows share the object."""
    return int(text)


class _Spelling(NamedTuple):
    """How one field of the model is written. `read` raises ValueError for text that is no such value."""

    key: str
    read: Callable[[str], Any] = str
    write: Callable[[Any], str] = str


def _listed(key: str, read: Callable[[str], Any] = str, write: Callable[[Any], str] = str) -> _Spelling:
    return _Spelling(
        key,
        lambda text: tuple(map(read, text.split(LIST_SEPARATOR))),
        lambda items: LIST_SEPARATOR.join(map(write, items)),
    )


def _flag(key: str) -> _Spelling:
    return _Spelling(key, _read_flag, lambda _: "yes")


def _read_flag(text: str) -> bool:
    if text.lower() not in ("yes", "true"):
        raise ValueError(text)
    return True


def _read_entry(text: str) -> Entry:
    start, _, schedule = text.partition(_SCHEDULED)
    kind, _, name = start.partition(" ")
    return Entry(sys.intern(kind), name, schedule)


def _write_entry(entry: Entry) -> str:
    return f"{entry}{_SCHEDULED}{entry.schedule}" if entry.schedule else str(entry)


def _read_calls(text: str) -> CallLines:
    return () if text == "0" else tuple(map(int, text.split(".")))


def _read_place(text: str) -> EarlierPlace:
    place, day = text.rsplit("=", 1)
    return EarlierPlace(Location.parse(place), date.fromisoformat(day) if day else None)


_SPELLINGS = {name: _Spelling(name) for name in (*Details.__struct_fields__[:-2], *FIGURE_FIELDS)} | {
    "median": _Spelling("median time"),
    "matched_by": _Spelling("matched by"),
    "stack": _listed("stack", Location.parse),
    "places": _listed("places", _read_place, lambda place: f"{place.location}={place.last_seen or ''}"),
    "built": _listed("built", Location.parse),
    "callers": _listed("callers"),
    "framework": _flag("framework"),
    "test": _flag("test"),
    "folded": _flag("folded"),
    "drivers": _listed("driver"),
    "keys": _listed("key"),
    "queues": _listed("queue"),
    "takes": _listed("takes"),
    "passes": _listed("passes"),
    "all_columns": _flag("all columns"),
    "serves": _flag("serves"),
    "unregistered": _flag("unregistered"),
    "hosts": _listed("hosts"),
    "settings": _listed("setting"),
    "also": _listed("also", Resource),
    "via": _listed("via", Location.parse),
    "migration": _flag("migration"),
    "entries": _listed("entry", _read_entry, _write_entry),
    "calls": _listed("calls", _read_calls, lambda lines: ".".join(map(str, lines)) or "0"),
}
_FIELD_OF_KEY = {spelling.key: name for name, spelling in _SPELLINGS.items()}
_FIGURE_OF_KEY = {_SPELLINGS[name].key: name for name in FIGURE_FIELDS}


def metadata_of(flow: Flow) -> list[Pair]:
    """The flow's details and figures as they are written, for an output that shows them all."""
    return _pairs(flow.details, flow.figures)


def _pairs(details: Details, figures: Figures = NO_FIGURES) -> list[Pair]:
    pairs, others = [], iter(details.other)
    for name in written_order(details, figures):
        if name == "other":
            pairs.append(next(others))
        else:
            key, _, write = _SPELLINGS[name]
            pairs.append((key, write(getattr(figures if name in FIGURE_FIELDS else details, name))))
    return pairs


def format_pairs(pairs: Iterable[Pair]) -> str:
    parts = [(f"{key}: {value}" if key else value) for key, value in pairs]
    return _SEPARATOR.join([one_line(part).replace(_SEPARATOR, _INNER_COMMA) for part in parts])


@lru_cache(maxsize=256)
def format_metadata(details: Details, figures: Figures) -> str:
    return format_pairs(_pairs(details, figures))


def parse_pairs(text: str) -> list[Pair]:
    return [_parse_pair(part) for part in text.split(_SEPARATOR) if part]


@lru_cache(maxsize=1 << 14)
def _parse_pair(part: str) -> Pair:
    part = part.strip().replace(_INNER_COMMA, _SEPARATOR)
    key, colon, value = part.partition(": ")
    return (key, value.lstrip()) if colon and _KEY.fullmatch(key) else ("", part)


@lru_cache(maxsize=1 << 14)
def parse_metadata(text: str) -> tuple[Details, Figures]:
    """Cached, like its parts, so that rows which say the same share one value."""
    return _from_pairs(parse_pairs(text))


def _from_pairs(pairs: Iterable[Pair]) -> tuple[Details, Figures]:
    """Nothing is dropped: an unknown key, a repeated one and a value that its field cannot hold go to `other`."""
    fields: dict[str, Any] = {}
    figures: dict[str, str] = {}
    other, order = [], []
    for pair in pairs:
        name, value = _field(pair)
        if name == "other" or name in fields or name in figures:
            name = "other"
            other.append(pair)
        else:
            (figures if name in FIGURE_FIELDS else fields)[name] = value
        order.append(name)
    details = _shared(Details(**fields, other=tuple(other), late=out_of_order(tuple(order))))
    return details, Figures(**figures) if figures else NO_FIGURES


@lru_cache(maxsize=1 << 14)
def _field(pair: Pair) -> tuple[str, Any]:
    key, text = pair
    name = _FIELD_OF_KEY.get(key) or _FIGURE_OF_KEY.get(key.lower())
    try:
        return (name, _SPELLINGS[name].read(text)) if name and text else ("other", None)
    except ValueError:
        return "other", None


@lru_cache(maxsize=1 << 14)
def _shared(details: Details) -> Details:
    return details


def has_detail(flow: Flow, key: str, value: str) -> bool:
    """Whether the flow's row says `key: value`, or lists the value under that key."""
    return any(value in (text, *text.split(LIST_SEPARATOR)) for name, text in metadata_of(flow) if name == key)


@lru_cache(maxsize=1024)
def itemised(details: Details) -> frozenset[Pair]:
    """Each key with each of its values. The union of such sets merges details, even under keys that we don't know."""
    return frozenset(
        (key, item) for key, text in _pairs(details) for item in (text.split(LIST_SEPARATOR) if key else [text])
    )


@lru_cache(maxsize=1024)
def from_items(items: frozenset[Pair], most: int, never_cut: tuple[str, ...]) -> Details:
    """The inverse of `itemised`, sorted, with `most` values for each key that is not one of the fields `never_cut`."""
    values: dict[str, list[str]] = {}
    for key, value in sorted(items):
        values.setdefault(key, []).append(value)
    free_text = [("", text) for text in values.pop("", [])[:most]]
    kept = ((key, each if _FIELD_OF_KEY.get(key) in never_cut else each[:most]) for key, each in values.items())
    return _from_pairs([*((key, LIST_SEPARATOR.join(each)) for key, each in kept), *free_text])[0]


class _ByMetadata:
    """Orders flows by their metadata, which is spelled out only for those that tie in all else."""

    __slots__ = ("flow",)

    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def __lt__(self, other: "_ByMetadata") -> bool:
        return (metadata_of(self.flow), self.flow.oriented) < (metadata_of(other.flow), other.flow.oriented)


SortKey = tuple[Any, ...]


def row_order(flow: Flow) -> SortKey:
    """The sort key for the rows of a file: by the text of their cells, the code first."""
    return flow.code, label_of(flow), flow.resource, flow.writes, flow.weight, _ByMetadata(flow)


def reading_order(flow: Flow) -> SortKey:
    """The sort key for reports: by file and line."""
    return flow.code, flow.line, *row_order(flow)
