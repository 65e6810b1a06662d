"""Calls that look like requests, into code that was not scanned or on an object of unknown type.

    self.session.get(f"/bays/{key}")
    sdk.call_api("/bays", "GET")
    fetch_json(f"{base}/bays")

Most are recorded as unconfirmed: the linker keeps one only if a scanned route fits it.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    External,
    Instance,
    Member,
    Param,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    literal,
    options,
)
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.flows.endpoints import INHERITED_RULE, SENT_BY_CLIENT
from analyzer.libraries.http.sending import NAMED_AS_PATH, RESPONSE, request
from analyzer.libraries.http.url_objects import is_absolute
from analyzer.libraries.http.urls import VERBS

_VERB_NAMES = frozenset({*VERBS, *map(str.lower, VERBS)})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_VERB_WORDS = {verb.lower(): verb for verb in VERBS if verb != "OPTIONS"} | {"paginate": "GET", "download": "GET"}
_SENDING_WORDS = frozenset({"request", "call", "send", "fetch", "invoke", "api", "http", "rest", "query"})
_OTHER_WORDS = frozenset(
    "url uri link path context dir directory folder file files template mock secret secrets parameter parameters "
    "handler route".split()
)
"""A call with one of these in its name makes a URL, or takes a path that is none."""
_NAMED_AS_CLIENT = re.compile(r"(?:^|_)(?:session|client|http|requests|api|conn|connection|transport)$", re.IGNORECASE)
_MAKES_CLIENT = re.compile(r"\.\w*(?:session|http\w*client|(?:api|rest|auth\d?)_?client)$", re.IGNORECASE)
_NOT_CLIENTS = ("builtins.", "typing.", "abc.", "collections.", "django.", "rest_framework.", "unittest.", "locust.")
_REQUEST_OPTIONS = frozenset({"url", "params", "headers", "json", "data", "body"})
_URL_KEYWORDS = ("url", "path", "endpoint", "uri", "route")
_TEXT_METHODS = frozenset({*dir(str), *dir(dict), *dir(list)})
_TEXTS = (Const, Text, Setting, Union, Param)
_RELATIVE = re.compile(r"/?[A-Za-z_][\w.*-]*/[^\s]*$|/[A-Za-z_*][^\s]*$")
_HAS_PATH = re.compile(r"(?:.*[^/])?/[\w*]")
_SEGMENTS = re.compile(r"/?[a-z][\w/*-]*$")
_ROOTED = re.compile(r"/[A-Za-z_][^\s]*$")
_OF_API = re.compile(r"/(?:api|v\d+)/\S+$")
_UNDER_BASE = re.compile(r"(?:https?://[^/\s]+|\*|\$\{[^}]*\})?(?<=.)/[A-Za-z_][^\s]*$")


class _Name(NamedTuple):
    """What the name of a function or method says of it."""

    verb: str
    is_bare: bool
    """It is just a verb, or `request`."""


_REQUEST = _Name("", True)
_NO_SIGN = _Name("", False)


@lru_cache(maxsize=8192)
def _read_name(method: str) -> _Name | None:
    words = [word.lower() for word in _WORD.findall(method)] if method != "__call__" else []
    verb = "OPTIONS" if method == "options" else next((_VERB_WORDS[word] for word in words if word in _VERB_WORDS), "")
    if not _OTHER_WORDS.isdisjoint(words) or (not verb and _SENDING_WORDS.isdisjoint(words)):
        return None
    return _Name(verb, words == [verb.lower() or "request"])


@lru_cache(maxsize=8192)
def _making(function: str) -> str:
    """Whether a function of this name joins the parts of a URL, adds a query to one or puts a base before a path."""
    name = function.lower()
    if re.search("(?:add|append|with|update|set)_?(?:url_)?(?:query|params)", name):
        return "query"
    return "" if not re.search(r"ur[li](?![a-ik-z])", name) else "join" if "join" in name else "path"


def _made_url(making: str, given: Arguments) -> Value | None:
    """What unknown code gives, as in `url_join(base, "bays")` or `service_url("stock", "/bays")`."""
    first, *rest = given.positional or [RUN_TIME]
    if making == "join" and rest:
        return concat([first, *(piece for each in rest for piece in ("/", each))])
    if making == "query":
        return first if type(first) is Text and _all_match(_HAS_PATH, first) else None
    paths = (each for each in given.values() if type(each) in (Const, Text) and _all_match(_ROOTED, each))
    return concat([RUN_TIME, path]) if making == "path" and (path := next(paths, None)) else None


class UnknownClients(Library):
    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if making := _making(method):
            return _made_url(making, arguments)
        name = _read_name(method)
        first = arguments.positional[0] if arguments.positional else None
        if name is None and not (type(first) is Const and first.value in _VERB_NAMES and method not in _TEXT_METHODS):
            return None
        if type(receiver) is External and self.world.knows(receiver.name.partition(".")[0]):
            # Of a described library, only an attribute that the application sets may be a client: `flask.g.http`.
            holder, _, attribute = receiver.name.rpartition(".")
            if "." not in holder or not _NAMED_AS_CLIENT.search(attribute):
                return None
            receiver = Member(RUN_TIME, attribute)
        return _guess(frame, receiver, name or _NO_SIGN, arguments)

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        """A client that was read, but not followed down to its request, counts as one that was not read."""
        if not any(each.kind == "http" and type(each.name) is not Unknown for each in found):
            owner = function.owner.name if function.owner else function.name
            self.guess_call(frame, Unknown("", f"{function.module.name}.{owner}"), function.name, arguments)


def _guess(frame: Frame, receiver: Value, name: _Name, given: Arguments) -> Value | None:
    passed_verb = None if name.verb and name.is_bare else _passed_verb(given)
    if name == _REQUEST and len(given.positional) > 1 and not _holds_path(frame, given.positional[0]):
        passed_verb = passed_verb or given.positional[0]
    verb = passed_verb or (Const(name.verb) if name.verb else RUN_TIME)
    rest = [each for each in given.positional if each is not passed_verb]
    named = given.get(None, *_URL_KEYWORDS)
    # A function may take a request or a session before the path, but `get` has only a default after its key.
    is_lookup = name.is_bare and type(receiver) is not External
    urls = [named] if named else rest[: 1 if is_lookup else 3]
    if not any(type(each) in _TEXTS for each in (*urls, *rest[1:2])):
        return None
    made_by = receiver.origin if type(receiver) is Unknown else ""
    held_in = receiver.name if type(receiver) is Param or type(receiver) is Member else ""
    is_named = bool(_NAMED_AS_CLIENT.search(held_in) or _MAKES_CLIENT.search(made_by))
    is_inherited = _inherits_unknown(receiver)
    is_client = is_named or is_inherited or any(keyword in _REQUEST_OPTIONS for keyword, _ in given.keywords)
    if name is _NO_SIGN and not is_client:
        return None
    if is_client and is_lookup and name.verb and len(rest) > 1 and not _all_match(_HAS_PATH, urls[0]):
        # The base URL and the path may be two arguments.
        frame.needs_text(rest[1])
        urls = [concat([urls[0], "/", rest[1]])] if _all_match(_SEGMENTS, rest[1]) else urls
    if name.is_bare and is_absolute(urls[0]) and (is_named or is_inherited or name.verb in ("POST", "PATCH")):
        request(frame, "http.request", verb, urls[0])
        return None if is_inherited else RESPONSE
    may_be_mapping = is_lookup and name.verb == "GET" and not is_client
    for url in (each for each in urls if type(each) in _TEXTS):
        if may_be_mapping and not _is_surely_url(url, bool(made_by)):
            continue
        if url.deps and (is_inherited or made_by or ((is_client or passed_verb) and _holds_path(frame, url))):
            frame.needs_text(url)
            frame.needs_text(verb)
        guess = SENT_BY_CLIENT if is_named and name is not _NO_SIGN and literal(passed_verb) in VERBS else ""
        if _touch_unconfirmed(frame, verb, url, _RELATIVE if is_client or passed_verb else _ROOTED, guess):
            break
    return None


def _is_surely_url(key: Value, is_foreign: bool) -> bool:
    """Whether what `get` is given is more likely a URL than a dictionary's key or the path of a secret."""
    is_built = type(key) is Text
    if _all_match(_UNDER_BASE, key):
        return is_foreign or is_built
    return (is_foreign and is_built and _all_match(_ROOTED, key)) or _all_match(_OF_API, key)


def _passed_verb(given: Arguments) -> Value | None:
    """The argument that is a verb, or a parameter that is named like one."""
    for each in given.positional[:3]:
        if literal(each) in _VERB_NAMES or (type(each) is Param and each.name.endswith(("method", "verb"))):
            return each
    return given.get(None, "method", "verb", "http_method")


def _inherits_unknown(receiver: Value) -> bool:
    """Whether an object's method comes from a base class that was not scanned, or from beside a mixin."""
    if type(receiver) is not Instance:
        return False
    bases = [base for base in receiver.cls.foreign_bases if base != External("builtins.object")]
    return any(type(base) is External and not base.name.startswith(_NOT_CLIENTS) for base in bases) or (
        not bases and bool(receiver.cls.subclasses)
    )


def _holds_path(frame: Frame, url: Value) -> bool:
    """Whether the function is a wrapper: a parameter such as `path` goes into the URL, or any one ends its text."""
    if type(url) is Text and type(url.parts[-1]) is Param:
        return True
    named = zip(frame.function.node.parameters, frame.passed, strict=False) if frame.function else ()
    return any(value.deps & url.deps and NAMED_AS_PATH.fullmatch(parameter.name) for parameter, value in named)


def _all_match(shape: re.Pattern[str], url: Value) -> bool:
    if type(url) is Const:
        return type(url.value) is str and bool(shape.match(url.value))
    found = spellings(url, settings=True)
    return bool(found) and all(shape.match(pattern(each)) for each in found)


def _touch_unconfirmed(frame: Frame, verb: Value, url: Value, relative: re.Pattern[str], guess: str) -> bool:
    found = False
    for each in options(url):
        if (is_whole := _all_match(_UNDER_BASE, each)) or _all_match(relative, each):
            request(frame, INHERITED_RULE, verb, each if is_whole else concat(["/", each]), guess)
            found = True
    return found
