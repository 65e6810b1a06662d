"""Calls made with requests, httpx, aiohttp, urllib, urllib3 and their like."""

import re
from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Partial,
    Text,
    Unknown,
    Value,
    arguments,
    handle,
    literal,
    options,
    union,
)
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.flows.endpoints import INHERITED_RULE
from analyzer.libraries.http.sending import RESPONSE, request
from analyzer.libraries.http.url_objects import as_text, is_absolute
from analyzer.libraries.http.urls import VERBS

_CLIENT = "http.client"
_REQUEST = "http.request"
_VERB_METHODS = frozenset(verb.lower() for verb in VERBS)
_GENERIC_METHODS = frozenset({"request", "stream", "urlopen", "build_request", "Request"})
_MODULES = frozenset(
    {"requests", "requests.api", "niquests", "grequests", "curl_cffi.requests"}
    | {"httpx", "httpx2", "aiohttp", "urllib3", "treq"}
)
# Each class, with the position of its base URL.
_CLIENTS: dict[str, int | None] = {
    "requests.Session": None,
    "requests.session": None,
    "requests.sessions.Session": None,
    "requests_cache.CachedSession": None,
    "requests_oauthlib.OAuth1Session": None,
    "requests_oauthlib.OAuth2Session": None,
    "requests_toolbelt.sessions.BaseUrlSession": 0,
    "niquests.Session": None,
    "niquests.AsyncSession": None,
    "httpx.Client": None,
    "httpx.AsyncClient": None,
    "httpx2.Client": None,
    "httpx2.AsyncClient": None,
    "aiohttp.ClientSession": 0,
    "aiohttp.client.ClientSession": 0,
    "aiohttp_retry.RetryClient": None,
    "urllib3.PoolManager": None,
    "urllib3.ProxyManager": None,
    "urllib3.poolmanager.PoolManager": None,
    "urllib.request.build_opener": None,
    "tornado.httpclient.HTTPClient": None,
    "tornado.httpclient.AsyncHTTPClient": None,
    "tornado.curl_httpclient.CurlAsyncHTTPClient": None,
    "requests_futures.sessions.FuturesSession": None,
    "authlib.integrations.requests_client.OAuth2Session": None,
    "google.auth.transport.requests.AuthorizedSession": None,
    "keystoneauth1.session.Session": None,
    "keystoneauth1.adapter.Adapter": None,
    "keystoneauth1.adapter.LegacyJsonAdapter": None,
}
_CONNECTIONS = frozenset(
    f"{prefix}{scheme}{suffix}"
    for scheme in ("HTTP", "HTTPS")
    for prefix, suffix in (("http.client.", "Connection"), ("urllib3.", "ConnectionPool"))
)
_PACKAGES = frozenset(name.partition(".")[0] for name in (*_MODULES, *_CLIENTS)) - {"authlib", "google", "tornado"}
_NAMED_AS_CLIENT = re.compile(r"(?:^|_)(?:session|client|http|requests)$", re.IGNORECASE)
_REQUEST_OPTIONS = frozenset({"url", "params", "headers", "json", "data", "body"})
_SENDS = re.compile(r"request(?:_(?!context)\w+)?$|(?:^|_)(?:call|send|fetch|invoke|api|http)(?:_|$)")
_RELATIVE = re.compile(r"/?[A-Za-z_][\w.*-]*/[^\s]*|/[A-Za-z_][^\s]*")
_HAS_PATH = re.compile(r"(?:.*[^/])?/[\w*]")
_SEGMENTS = re.compile(r"/?[a-z][\w/*-]*$")
_ROOTED = re.compile(r"/[A-Za-z_][^\s]*$")
_UNDER_BASE = re.compile(r"(?:https?://[^/\s]+|\*|\$\{[^}]*\})?(?<=.)/[A-Za-z_][^\s]*$")
_MAKES_CLIENT = re.compile(r"\.\w*(?:session|http\w*client|(?:api|rest|auth\d?)_?client)$", re.IGNORECASE)
_NOT_CLIENTS = ("builtins.", "typing.", "abc.", "collections.", "django.", "rest_framework.", "unittest.", "locust.")


class Clients(Library):
    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def claims(self, cls: ClassInfo) -> bool:
        """A session with a `request` of its own, through which `get` and `post` go."""
        return bool(cls.foreign_bases and _session_base(cls)) and type(cls.member("request")) is Func

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Instance or name not in _VERB_METHODS or receiver.cls.member(name):
            return None
        return Partial(frame.attribute(receiver, "request"), arguments([Const(name.upper())]), deps=receiver.deps)

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        if name not in _CLIENTS:
            return None
        fields: dict[str, Value] = {"library": Const(name.partition(".")[0])}
        if name.startswith(("httpx", "aiohttp.")):
            fields["base"] = Param("base_url", deps=deps) if deps else RUN_TIME
        return handle(_CLIENT, fields, deps)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_named(frame, callee.name, arguments)
        if type(callee) is not Member:
            return None
        client = callee.receiver
        if type(client) is Handle and client.kind == _CLIENT:
            if callee.name in ("open", "fetch"):
                return _open(frame, arguments, f"{literal(client.get('library'))}.request")
            if callee.name in ("__enter__", "__aenter__"):
                return client
            return _send(frame, f"{literal(client.get('library'))}.request", callee.name, arguments, client.get("base"))
        if type(client) is not Instance:
            return None
        if library := _session_base(client.cls):
            return (
                client
                if callee.name == "__enter__"
                else _send(frame, f"{library}.request", callee.name, arguments, None)
            )
        return _inherited(frame, client, callee.name, arguments)

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """`session.get("https://...")` on an object of unknown type. With a mere path, a route must confirm it."""
        if method not in _VERB_METHODS and method != "request":
            _by_verb_and_path(frame, method, arguments)
            return None
        url = arguments.get(method == "request", "url", "path", "endpoint")
        if url is None:
            return None
        made_by = receiver.origin if type(receiver) is Unknown else ""
        name = getattr(receiver, "name", "") if type(receiver) in (Param, Member) else ""
        is_named = bool(_NAMED_AS_CLIENT.search(name) or _MAKES_CLIENT.search(made_by))
        is_client = is_named or any(keyword in _REQUEST_OPTIONS for keyword, _ in arguments.keywords)
        if is_client and method != "request" and (path := arguments.get(1)) and not _all_match(_HAS_PATH, url):
            # The base URL and the path may be two arguments.
            frame.needs_text(path)
            url = concat([url, "/", path]) if _all_match(_SEGMENTS, path) else url
        verb = arguments.get(0, "method") or RUN_TIME if method == "request" else Const(method)
        if is_absolute(url) and (is_named or method in ("post", "patch")):
            request(frame, "http.request", verb, url)
            return RESPONSE
        if is_client or method == "request" or (_all_match(_UNDER_BASE, url) and (made_by or type(url) is Text)):
            if made_by and url.deps:
                frame.needs_text(url)
            _touch_unconfirmed(frame, verb, url, _RELATIVE if is_client else _ROOTED)
        return None

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        """A client that was read, but not followed down to its request, counts as one that was not read."""
        if function.owner and not any(each.kind == "http" and type(each.name) is not Unknown for each in found):
            client = Unknown("", f"{function.module.name}.{function.owner.name}")
            self.guess_call(frame, client, function.name, arguments)

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is Handle and (receiver.kind, name) in ((_CLIENT, "base_url"), (_REQUEST, "method")):
            return handle(receiver.kind, {**dict(receiver.fields), name.removesuffix("_url"): value})
        return None

    def _call_named(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        module, _, function = name.rpartition(".")
        if name in _CLIENTS or name in _CONNECTIONS:
            return _client(name, given)
        if module in _MODULES:
            return _send(frame, f"{name.partition('.')[0]}.request", function, given, None)
        if name in ("urllib.request.urlopen", "urllib.request.urlretrieve"):
            return _open(frame, given if function == "urlopen" else Arguments(given.positional[:1], given.keywords))
        if name == "tornado.httpclient.HTTPRequest":
            method = given.get(1, "method") or Const("GET")
            return handle(_REQUEST, {"url": given.find(0, "url") or RUN_TIME, "method": method})
        if name == "urllib.request.Request":
            method = given.get(5, "method") or _verb_for(given.get(1, "data"))
            return handle(_REQUEST, {"url": given.find(0, "url") or RUN_TIME, "method": method})
        return None


def _session_base(cls: ClassInfo) -> str:
    """The library of the session that a class inherits from, if that has no base URL to keep."""
    names = (name for name in cls.external_bases if name.endswith("Session") and _CLIENTS.get(name, 0) is None)
    return next(names, "").partition(".")[0]


def _client(name: str, given: Arguments) -> Value:
    wrapped = given.get(0, "client_session")
    if type(wrapped) is Handle and wrapped.kind == _CLIENT:
        return wrapped
    fields: dict[str, Value] = {"library": Const(name.partition(".")[0])}
    if name in _CONNECTIONS:
        fields["base"] = concat(["http://", given.find(0, "host") or RUN_TIME])
    elif (base := given.get(_CLIENTS[name], "base_url")) is not None:
        fields["base"] = base
    return handle(_CLIENT, fields)


def _send(frame: Frame, rule: str, method: str, given: Arguments, base: Value | None) -> Value | None:
    verb: Value
    if method in _VERB_METHODS:
        verb, url = Const(method), given.find(0, "url")
    elif method == "request" and rule.startswith("keystoneauth1."):
        verb, url = given.find(1, "method") or RUN_TIME, given.find(0, "url")
    elif method in _GENERIC_METHODS:
        verb, url = given.find(0, "method") or RUN_TIME, given.find(1, "url", "str_or_url")
    else:
        return None
    request(frame, rule, verb, _joined(base, url or RUN_TIME))
    return RESPONSE


def _open(frame: Frame, given: Arguments, rule: str = "urllib.request") -> Value:
    data = given.get(1, "data")
    for each in options(given.find(0, "url", "fullurl", "request") or RUN_TIME):
        if type(each) is Handle and each.kind == _REQUEST:
            method = each.need("method")
            request(frame, rule, _verb_for(data) if method == Const("GET") else method, each.need("url"))
        else:
            request(frame, rule, given.get(None, "method") or _verb_for(data), each)
    return RESPONSE


def _verb_for(data: Value | None) -> Value:
    return Const("GET" if data is None or data == NONE else "POST")


def _joined(base: Value | None, url: Value) -> Value:
    if base is None or base == NONE:
        return url
    base, url = as_text(base), as_text(url)
    return union(each if is_absolute(each) else concat([base, "/", each]) for each in options(url))


def _all_match(shape: re.Pattern[str], url: Value) -> bool:
    found = spellings(url, settings=True)
    return bool(found) and all(shape.match(pattern(each)) for each in found)


def _inherited(frame: Frame, client: Instance, method: str, given: Arguments) -> Value | None:
    """`self.get("/users")` under a base class that was not scanned. The linker keeps it only if a route fits."""
    generic = method in ("request", "_request")
    if not generic and method.lstrip("_") not in _VERB_METHODS:
        return None
    if not any(type(base) is External and not base.name.startswith(_NOT_CLIENTS) for base in client.cls.foreign_bases):
        return None
    url = given.get(generic, "url", "path", "endpoint", "uri")
    if url is None:
        return None
    if url.deps:
        frame.needs_text(url)
    verb = given.get(0, "method") or RUN_TIME if generic else Const(method.lstrip("_"))
    for each in options(url):
        if is_absolute(each):
            request(frame, "http.request", verb, each)
        else:
            _touch_unconfirmed(frame, verb, each, _RELATIVE)
    return None


def _by_verb_and_path(frame: Frame, method: str, given: Arguments) -> None:
    """`client.call_api("/orders", "GET")`: a method named as if it sent something, given a verb and a path."""
    values = given.values() if len(given.positional) + len(given.keywords) > 1 else []
    verb = next((each for each in values if literal(each) in VERBS), None)
    if verb is not None and _SENDS.search(method):
        for each in values:
            _touch_unconfirmed(frame, verb, each, _ROOTED)


def _touch_unconfirmed(frame: Frame, verb: Value, url: Value, relative: re.Pattern[str]) -> None:
    """A call that looks like a request, on an object whose class was not scanned."""
    for each in options(url):
        if _all_match(_UNDER_BASE, each):
            request(frame, INHERITED_RULE, verb, each)
        elif _all_match(relative, each):
            request(frame, INHERITED_RULE, verb, concat(["/", each]))
