"""Calls made with requests, httpx, aiohttp, urllib, urllib3 and their like."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Partial,
    Seq,
    Value,
    handle,
    literal,
    options,
    union,
)
from analyzer.evaluate.domain.values import arguments as make_arguments
from analyzer.evaluate.library import Frame, Library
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
    "curl_cffi.requests.Session": None,
    "curl_cffi.requests.AsyncSession": None,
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
    "authlib.integrations.httpx_client.OAuth2Client": None,
    "authlib.integrations.httpx_client.AsyncOAuth2Client": None,
    "google.auth.transport.requests.AuthorizedSession": None,
    "cachecontrol.CacheControl": None,
    "httplib2.Http": None,
    "keystoneauth1.session.Session": None,
    "keystoneauth1.adapter.Adapter": None,
    "keystoneauth1.adapter.LegacyJsonAdapter": None,
}
_CONNECTIONS = frozenset(
    f"{prefix}{scheme}{suffix}"
    for scheme in ("HTTP", "HTTPS")
    for prefix, suffix in (("http.client.", "Connection"), ("httplib.", "Connection"), ("urllib3.", "ConnectionPool"))
)
_PACKAGES = frozenset(name.partition(".")[0] for name in (*_MODULES, *_CLIENTS)) - {"authlib", "google", "tornado"}
_OLD_URLLIB = ("urllib2", "six.moves.urllib.request", "six.moves.urllib_request", "future.moves.urllib.request")


class Clients(Library):
    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def claims(self, cls: ClassInfo) -> bool:
        """A session with a `request` of its own, through which `get` and `post` go."""
        return bool(cls.foreign_bases and _session_base(cls)) and type(cls.member("request")) is Func

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Instance or name not in _VERB_METHODS or receiver.cls.member(name):
            return None
        return Partial(frame.attribute(receiver, "request"), make_arguments([Const(name.upper())]), deps=receiver.deps)

    def computed_attribute(self, frame: Frame, receiver: Value, name: Value) -> Value | None:
        """`getattr(requests, verb)(url)` does what `requests.request(verb, url)` does."""
        is_module = type(receiver) is External and receiver.name in _MODULES
        if not is_module and not (type(receiver) is Handle and receiver.kind == _CLIENT):
            return None
        return Partial(frame.attribute(receiver, "request"), make_arguments([name]), deps=receiver.deps | name.deps)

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
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """`retry(requests.get, url)`: unknown code that is given a client's function is taken to call it."""
        # A pool's `map` is given a list of URLs, and the interpreter follows it.
        if "map" in method or not arguments.positional or not _is_sender(sender := arguments.positional[0]):
            return None
        if len(arguments.values()) == 1:
            # A decorator, as in `with_backoff(requests.get)(url)`.
            return sender
        listed, named = arguments.get(None, "args", "fargs"), arguments.get(None, "kwargs", "fkwargs")
        positional = listed.items if type(listed) is Seq else arguments.positional[1:]
        keywords = [(literal(key) or "", value) for key, value in named.entries] if type(named) is Map else []
        given = make_arguments(positional, dict([*arguments.keywords, *keywords]))
        return frame.call(sender, given) if positional or given.get(None, "url") else None

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is Handle and (receiver.kind, name) in ((_CLIENT, "base_url"), (_REQUEST, "method")):
            return handle(receiver.kind, {**dict(receiver.fields), name.removesuffix("_url"): value})
        return None

    def _call_named(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        module, _, function = name.rpartition(".")
        if module in _OLD_URLLIB:
            name = f"urllib.request.{function}"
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


def _is_sender(value: Value) -> bool:
    """Whether a value is a function such as `requests.get` or `session.post`."""
    if type(value) is External:
        module, _, name = value.name.rpartition(".")
        return module in _MODULES and (name in _VERB_METHODS or name == "request")
    is_of_client = type(value) is Member and type(value.receiver) is Handle and value.receiver.kind == _CLIENT
    return is_of_client and type(value) is Member and (value.name in _VERB_METHODS or value.name == "request")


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
    elif method == "request" and rule.startswith("httplib2."):
        verb, url = given.get(1, "method") or Const("GET"), given.find(0, "uri")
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
