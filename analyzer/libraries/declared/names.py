"""From what code passes (a URL, an ARN, a list, a path) to the short name of each resource."""

import re
from collections.abc import Iterator

from msgspec import Struct

from analyzer.evaluate.domain.text import Piece, Spelling, as_hole, concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Const,
    Handle,
    Map,
    Seq,
    Setting,
    Union,
    Unknown,
    Value,
    options,
    plain,
)
from analyzer.evaluate.library import Respell
from analyzer.flows.kinds import KINDS
from analyzer.libraries.http.urls import endpoint
from analyzer.libraries.sql_calls import table_name

HIDDEN = Unknown("it may be among `*` or `**` arguments that are not known")
"""An optional argument that is taken to be left out, unless nothing else can name the resource."""

_SCHEME = re.compile(
    r"(?:(?:(?P<s3>s3[an]?)|(?P<blob>az|abfss?|wasbs?)|(?P<gcs>gs|gcs))://)+(?:[^/@]*@)?", re.IGNORECASE
)
_IN_ACCOUNT = re.compile(r"(?:az|abfss?|wasbs?)://", re.IGNORECASE)
_ARN = re.compile(r"arn:(?:[^:]*:){4}(?:(?:table|stream|deliverystream|accesspoint|event-bus)/)?([^/:]*)")
_PLACEHOLDER = re.compile(r"(?<!\$)\{[^{}]*\}")
_BUCKETS = tuple(prefix for prefix, kind in KINDS.items() if kind.is_bucket)


class Name(Struct, frozen=True):
    kind: str
    name: Value
    key: Value | None = None


def spread(value: Value) -> list[Value]:
    """Each name that a value holds: a list's items, a dictionary's keys, a library object's `name`."""
    if type(value) is Union:
        return [each for option in value.options for each in spread(option)]
    if type(value) is Seq:
        return [each for item in value.items for each in spread(item)]
    if type(value) is Map:
        return [each for key, _ in value.entries for each in spread(key)]
    if type(value) is Handle:
        return spread(value.get("name") or as_hole(value))
    if type(value) is Setting and any(type(option) in (Seq, Map, Handle) for option in value.options):
        held = [each for option in value.options for each in spread(option)]
        return [Setting(value.name, (each,), value.scope, deps=each.deps) for each in held]
    return [] if value == NONE else [plain(value)]


def resource_names(kind: str, value: Value) -> Iterator[Name]:
    """With no kind, the value is a path, and only those that lead to an object store count."""
    for each in spread(value):
        if not kind or kind in _BUCKETS:
            for spelling in spellings(each):
                yield from _in_bucket(kind, spelling)
        elif kind in _CUT_AT:
            yield from (Name(kind, concat(_last_part(spelling, kind))) for spelling in spellings(each))
        elif kind == "es":
            yield from (Name(kind, index) for index in _indices(each))
        else:
            yield Name(kind, each)


def _in_bucket(kind: str, spelling: Spelling) -> Iterator[Name]:
    spelling = _without_account(spelling)
    head = spelling[0] if spelling else ""
    if not kind and type(head) is Setting:
        for store in _BUCKETS:
            if fitting := tuple(each for each in head.options if _store(each) == store):
                yield from _in_bucket(store, (Setting(head.name, fitting, head.scope, deps=head.deps), *spelling[1:]))
        return
    if isinstance(head, str) and (scheme := _SCHEME.match(head)):
        kind, spelling = _kind_of(scheme), (head[scheme.end() :], *spelling[1:])
    elif isinstance(head, str):
        spelling = (head.lstrip("/"), *spelling[1:])
    if not kind:
        return
    for at, piece in enumerate(spelling):
        if isinstance(piece, str) and "/" in piece and not piece.startswith("arn:"):
            bucket, _, key = piece.partition("/")
            yield Name(kind, concat([*spelling[:at], bucket]), concat([key, *spelling[at + 1 :]]))
            return
    yield Name(kind, concat(spelling))


def _without_account(spelling: Spelling) -> Spelling:
    """Azure's `abfss://container@account.dfs.core.windows.net/key` names the container before the host."""
    if not spelling or not isinstance(spelling[0], str) or not _IN_ACCOUNT.match(spelling[0]):
        return spelling
    kept: list[Piece] = []
    in_host = False
    for piece in spelling:
        if isinstance(piece, str) and not in_host and "@" in piece:
            before, _, piece = piece.partition("@")
            kept.append(before)
            in_host = True
        if in_host and isinstance(piece, str) and "/" in piece:
            piece, in_host = piece[piece.index("/") :], False
        if not in_host:
            kept.append(piece)
    return next(iter(spellings(concat(kept))), ())


def _store(path: Value) -> str:
    scheme = _SCHEME.match(pattern(next(iter(spellings(path, settings=True)), ())))
    return _kind_of(scheme) if scheme else ""


def _kind_of(scheme: re.Match[str]) -> str:
    return next(kind for kind, written in scheme.groupdict().items() if written)


def _last_part(spelling: Spelling, kind: str) -> Spelling:
    """Drops the host, region and account before a name, so that not knowing them does not matter."""
    for at in reversed(range(len(spelling))):
        piece = spelling[at]
        if isinstance(piece, str) and (cut := _CUT_AT[kind].match(piece)):
            name, deeper, _ = piece[cut.end() :].partition("/")
            return (name,) if deeper else (name, *spelling[at + 1 :])
    return spelling


def _indices(value: Value) -> Iterator[Value]:
    for option in options(value):
        if type(option) is Const:
            yield from (Const(each.strip()) for each in str(option.value).split(",") if not each.startswith("-"))
        else:
            yield option


def _bucket(printed: str) -> tuple[str, str]:
    if arn := _ARN.match(printed):
        return arn[1], ""
    bucket, _, key = _SCHEME.sub("", printed).partition("/")
    return bucket, key


def _short(printed: str) -> tuple[str, str]:
    arn = _ARN.match(printed)
    return arn[1] if arn else printed.partition("?")[0].rstrip("/").rpartition("/")[2], ""


def _subject(printed: str) -> tuple[str, str]:
    return _PLACEHOLDER.sub("*", re.sub(r">$", "*", printed)), ""


def _mqtt_topic(printed: str) -> tuple[str, str]:
    return re.sub(r"[+#]", "*", printed), ""


def _index(printed: str) -> tuple[str, str]:
    return "" if printed == "_all" else printed, ""


_SEGMENT = re.compile(r".*[/:](?!/)", re.DOTALL)
_TYPED = re.compile(r".*:(?:table|stream|deliverystream|event-bus)/")
_CUT_AT = {"sqs": _SEGMENT, "sns": _SEGMENT, "pulsar": _SEGMENT, "pubsub": _SEGMENT, "stomp": _SEGMENT}
_CUT_AT |= {"kinesis": _TYPED, "dynamodb": _TYPED, "eventbridge": _TYPED}

RESPELLINGS: dict[str, Respell] = {"db": table_name, "http": endpoint, "nats": _subject, "es": _index}
RESPELLINGS["mqtt"] = _mqtt_topic
RESPELLINGS |= dict.fromkeys(_BUCKETS, _bucket) | dict.fromkeys(_CUT_AT, _short)
