"""URLs that code takes apart and puts together: `urllib.parse`, yarl, furl, httpx's `URL` and their like."""

import re
from collections.abc import Callable, Sequence

from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import Piece, concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    EMPTY,
    ITEMS,
    NONE,
    RUN_TIME,
    TEXT,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    derived,
    each_option,
    handle,
    literal,
    sequence,
)
from analyzer.evaluate.idioms import Idioms
from analyzer.evaluate.library import Frame, Library

_PARTS = "url.parts"
_OBJECT = "url.object"
_WHOLE = "<whole>"
_BASE_PATH = Unknown("it is the path of a URL that is known only at run time")
"""Stands for the path of a URL that is one hole. It is left out when the parts are joined, as the host holds it."""
_WEB_SCHEME = concat(["http", RUN_TIME])
_FIELDS = {
    "urlparse": ("scheme", "netloc", "path", "params", "query", "fragment"),
    "urlsplit": ("scheme", "netloc", "path", "query", "fragment"),
}
_TUPLES = {"ParseResult": _FIELDS["urlparse"], "SplitResult": _FIELDS["urlsplit"]}
_MODULES = frozenset(
    {"urllib.parse", "urlparse", "requests.compat", "six.moves.urllib.parse", "six.moves.urllib_parse"}
)
_CLASSES = frozenset({"yarl.URL", "httpx.URL", "furl.furl", "starlette.datastructures.URL", "urlobject.URLObject"})
_KEEP_URL = frozenset(
    {
        "requests.utils.requote_uri",
        "tornado.httputil.url_concat",
        "url_normalize.url_normalize",
        "rfc3986.normalize_uri",
    }
    | {"django.utils.encoding.iri_to_uri", "werkzeug.urls.iri_to_uri", "oauthlib.common.add_params_to_uri"}
    | {"uritemplate.expand", "urllib.parse.unquote"}
)
_PACKAGES = frozenset({"yarl", "furl", "urlobject", "uritemplate", "url_normalize"})
_SCHEME = re.compile(r"([a-zA-Z][\w+.-]*)://")
_ABSOLUTE = re.compile(r"https?://|\$\{\w*(?:URL|URI|HOST|ENDPOINT|ADDRESS)\w*\}/", re.IGNORECASE)
_AFTER_HOST = re.compile(r"[/?#]")
_AFTER_PATH = re.compile(r"[?#]")


def is_absolute(url: Value) -> bool:
    """Whether a URL certainly starts with a host, written out or in a setting."""
    found = spellings(url, settings=True)
    return bool(found) and all(_ABSOLUTE.match(pattern(each)) for each in found)


def as_text(url: Value) -> Value:
    """A URL object's text. Anything else stays as it is."""
    return each_option(url, lambda each: each.need(TEXT) if _is_object(each) and type(each) is Handle else each)


class UrlObjects(Library):
    subjects = (*_MODULES, *_CLASSES, *_KEEP_URL, _PARTS, _OBJECT)

    idioms = Idioms(
        equivalents={
            f"{module}.{name}": "urllib.parse.quote" for module in _MODULES for name in ("quote", "quote_plus")
        },
        mutators=frozenset({(_OBJECT, "add"), (_OBJECT, "set"), (_OBJECT, "prepare_url")}),
    )

    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            module, _, name = callee.name.rpartition(".")
            if module in _MODULES:
                return _standard(frame, name, arguments) or (arguments.get(0) if callee.name in _KEEP_URL else None)
            if callee.name in _CLASSES:
                return _changed(frame, arguments.get(0, "url") or EMPTY, arguments)
            if callee.name in ("requests.PreparedRequest", "requests.models.PreparedRequest"):
                return _object(RUN_TIME)
            if callee.name == "yarl.URL.build":
                return _object(_assembled(*(arguments.get(None, name) or EMPTY for name in ("scheme", "host", "path"))))
            return arguments.get(0, "url", "uri") if callee.name in _KEEP_URL else None
        if type(callee) is not Member or type(url := callee.receiver) is not Handle:
            return None
        if url.kind == _PARTS:
            return _parts_method(url, callee.name, arguments)
        return _object_method(frame, url.need(TEXT), callee.name, arguments) if url.kind == _OBJECT else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Handle:
            return None
        if receiver.kind == _PARTS and name == "hostname":
            return each_option(receiver.need("netloc"), _without_port)
        if receiver.kind == _OBJECT and name == "url":
            return receiver.need(TEXT)
        return receiver.get(name) if receiver.kind == _PARTS else None

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        """A furl can be changed in place."""
        if type(receiver) is not Handle or receiver.kind != _OBJECT:
            return None
        return _changed(frame, receiver.need(TEXT), arguments((), {name: value}))

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return frame.item(receiver.need(ITEMS), key) if type(receiver) is Handle and receiver.kind == _PARTS else None

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        if not _is_object(operands[0]) or len(operands) != 2 or operator not in ("/", "%"):
            return None
        return operands[0] if operator == "%" else _object(_appended(frame, as_text(operands[0]), operands[1]))


def _standard(frame: Frame, function: str, given: Arguments) -> Value | None:
    if function == "urljoin":
        base, url = given.get(0, "base"), given.get(1, "url")
        return _resolved(frame, as_text(base), url) if base and url else None
    first = given.get(0, "url", "components")
    if function in _FIELDS and first:
        return _split(first, _FIELDS[function])
    if function in _TUPLES:
        names = _TUPLES[function]
        return _parts({name: given.get(index, name) or EMPTY for index, name in enumerate(names)})
    if function in ("urlunparse", "urlunsplit") and first:
        return each_option(first, _unsplit)
    return None


def _resolved(frame: Frame, base: Value, url: Value) -> Value:
    """What `urljoin` gives. A base that is not written out is taken to end in a slash, and to have no path."""

    def under_base(relative: Value) -> Value:
        start = parts_of(relative)[0]
        if is_absolute(relative) or (type(start) in (Setting, Union) and start == parts_of(base)[0]):
            return relative
        is_rooted = isinstance(start, str) and start.startswith("/")
        folder = each_option(base, _origin if is_rooted else _folder) if isinstance(start, str) else base
        return _appended(frame, folder, relative)

    return under_base(url) if type(url) is Setting else each_option(url, under_base)


def _origin(base: Value) -> Value:
    found = re.match(r"\w+://[^/]*", literal(base) or "")
    return Const(found[0]) if found else base


def _folder(base: Value) -> Value:
    found = re.match(r"\w+://.*/", literal(base) or "")
    return Const(found[0]) if found else base


def _appended(frame: Frame, base: Value, path: Value) -> Value:
    return concat([_stripped(frame, base, "rstrip"), "/", _stripped(frame, path, "lstrip")])


def _stripped(frame: Frame, text: Value, method: str) -> Value:
    def strip(each: Value) -> Value:
        if type(each) in (Const, Text):
            return frame.call(Member(each, method, deps=each.deps), arguments([Const("/")]))
        return each if type(each) is Setting else derived(each)

    return each_option(text, strip)


def _split(url: Value, names: Sequence[str]) -> Value:
    pickers: dict[str, Callable[[Value], Value]] = {
        name: lambda each, index=index: _pieces(each)[index]  # type: ignore[misc]
        for index, name in enumerate(("scheme", "netloc", "path"))
    }
    return _parts({name: each_option(url, pickers.get(name, derived)) for name in names}, url)


def _pieces(url: Value) -> tuple[Value, Value, Value]:
    """The scheme, host and path. A hole at the start stands for all that comes before the path."""
    first, *rest = parts_of(url)
    scheme: Value = EMPTY
    if not isinstance(first, str):
        if not rest or (url.deps == first.deps != 0 and not isinstance(rest[0], str)):
            return derived(url), url if type(url) is Setting else derived(url), derived(url) if url.deps else _BASE_PATH
        host, path = _cut(rest, _AFTER_HOST)
        return (
            _WEB_SCHEME if is_absolute(url) else derived(first),
            concat([first, *host]),
            concat(_cut(path, _AFTER_PATH)[0]),
        )
    host, path = [], [first, *rest]
    if found := _SCHEME.match(first):
        scheme, (host, path) = Const(found[1]), _cut([first[found.end() :], *rest], _AFTER_HOST)
    return scheme, concat(host), concat(_cut(path, _AFTER_PATH)[0])


def _cut(pieces: Sequence[Piece], mark: re.Pattern[str]) -> tuple[list[Piece], list[Piece]]:
    """The pieces before the first mark, and those from it on."""
    for index, piece in enumerate(pieces):
        if isinstance(piece, str) and (found := mark.search(piece)):
            return [*pieces[:index], piece[: found.start()]], [piece[found.start() :], *pieces[index + 1 :]]
    return list(pieces), []


def _without_port(netloc: Value) -> Value:
    text = literal(netloc)
    return Const(text.rpartition("@")[2].partition(":")[0]) if text else netloc


def _parts(fields: dict[str, Value], whole: Value | None = None) -> Handle:
    text = whole or _assembled(fields["scheme"], fields["netloc"], fields["path"])
    return handle(_PARTS, {**fields, ITEMS: sequence(fields.values()), _WHOLE: text})


def _parts_method(parts: Handle, method: str, given: Arguments) -> Value:
    if method == "_replace":
        fields = {name: value for name, value in parts.fields if name not in (ITEMS, _WHOLE)}
        moves = given.get(None, "netloc", "path") or given.more_keywords
        return _parts(fields | dict(given.keywords), None if moves else parts.need(_WHOLE))
    return parts.need(_WHOLE) if method == "geturl" else derived(parts)


def _unsplit(parts: Value) -> Value:
    if type(parts) is Handle and parts.kind == _PARTS:
        return parts.need(_WHOLE)
    return (
        _assembled(*parts.items[:3]) if type(parts) is Seq and parts.exact and len(parts.items) > 2 else derived(parts)
    )


def _assembled(scheme: Value, host: Value, path: Value) -> Value:
    pieces = [piece for piece in parts_of(each_option(path, _without_base_path)) if piece != _BASE_PATH]
    if host == EMPTY:
        return concat(pieces)
    start = pieces[0] if pieces else "/"
    slash = "/" if isinstance(start, str) and start and not start.startswith("/") else ""

    def with_scheme(each: Value) -> Value:
        first = parts_of(each)[0]
        is_host = isinstance(first, str) and "://" not in first
        return concat([literal(scheme) or "http", "://", each]) if is_host else each

    return concat([each_option(host, with_scheme), slash, *pieces])


def _without_base_path(path: Value) -> Value:
    return EMPTY if path == _BASE_PATH else path


def _is_object(value: Value) -> bool:
    return type(value) is Handle and value.kind == _OBJECT


def _object(text: Value) -> Handle:
    return handle(_OBJECT, {TEXT: text})


def _changed(frame: Frame, url: Value, given: Arguments) -> Handle:
    """A URL with the host and the path that are given by keyword."""
    if host := given.get(None, "host", "netloc", "origin"):
        url = _assembled(EMPTY, host, each_option(as_text(url), lambda each: _pieces(each)[2]))
    return _with_path(frame, url, given.get(None, "path"))


def _with_path(frame: Frame, url: Value, path: Value | None) -> Handle:
    text = as_text(url)
    return _object(
        text if path is None or path == NONE else _appended(frame, each_option(text, _origin), _joined(path))
    )


def _joined(path: Value) -> Value:
    """furl also takes a path as a list of segments."""
    return concat([piece for each in path.items for piece in ("/", each)]) if type(path) is Seq else path


def _object_method(frame: Frame, text: Value, method: str, given: Arguments) -> Value:
    if method in ("__str__", "human_repr", "tostr"):
        return text
    if method == "prepare_url":
        return _object(as_text(given.get(0, "url") or RUN_TIME))
    if method == "join":
        return _object(_resolved(frame, text, as_text(given.get(0) or RUN_TIME)))
    if method in ("joinpath", "add_path", "add_path_segment", "add"):
        added = [given.get(None, "path")] if method == "add" else given.values()
        for each in filter(None, added):
            text = _appended(frame, text, _joined(each))
        return _object(text)
    if method == "with_path":
        return _with_path(frame, text, given.get(0, "path"))
    if method in ("copy_with", "replace", "set"):
        return _changed(frame, text, given)
    keeps_path = method == "copy" or re.search("query|param|fragment|scheme|port|user|password|auth", method)
    return _object(text) if keeps_path else derived(text)
