"""A runtime row, taken apart into what it tells of the code and of the resource."""

import re
import sys
from datetime import date
from functools import lru_cache

from msgspec import Struct

from analyzer.diff.history import earlier_places
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import KIND_OF_SERVER, KINDS
from analyzer.flows.location import Location
from analyzer.flows.nodes import ANY_FILE, is_source_file, owner_of, split_node
from analyzer.flows.resource import Resource, without_default_schema
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.figures import shared_traffic_of

_WORDS = re.compile(r"\w+")
_LIBRARY = re.compile(r"(?:^|/)(?:site|dist)-packages/|/lib/python3")


class Sighting(Struct, eq=False, gc=False):
    flow: Flow
    traffic: Traffic
    recent: Traffic | None
    """The part of the traffic within `--since`."""
    owner: str
    resource: Resource
    """As a scan would name it."""
    operation: str
    frames: tuple[Location, ...]
    """Innermost first."""
    built: tuple[Location, ...]
    """Where a trace saw the query put together, or the flushed object changed."""
    symbol: tuple[str, ...]
    """The words of a caller's name: `Shop::load` is `("Shop", "load")`."""
    exact_symbol: bool
    """Whether the symbol surely is the caller, as a class or `Class::method` is."""

    @property
    def one_stack(self) -> bool:
        """Whether the frames are those of one call, rather than the lines of merged rows."""
        return bool(self.flow.details.stack) and not self.flow.details.places

    @property
    def by_framework(self) -> bool:
        """Whether a trace saw no application code behind it."""
        return self.flow.details.framework

    @property
    def kind(self) -> str:
        return self.resource.kind


def sighting_of(flow: Flow, since: date | None) -> Sighting:
    traffic = shared_traffic_of(flow)
    prefix, rest = split_node(flow.code)
    caller, operation, line = flow.caller, flow.operation, flow.line
    # data-flow-graph's labels are method names.
    method = "" if caller or prefix == "app" or operation.isupper() else operation
    path = next((text for text in (rest, caller) if is_source_file(text)), "")
    named_in_node = prefix != "app" and rest not in (ANY_FILE, "?", path) and not rest[:1].isdigit()
    # sqlcommenter's controller is where the request began; the access may be in any code that it calls.
    function = flow.details.function if caller in ("", flow.details.controller) else caller
    name = " ".join(text for text in (rest * named_in_node, function, method) if text and not is_source_file(text))
    outer = [with_slashes(place) for place in (*flow.details.stack, *earlier_places(flow, since))]
    frames = [Location(*_repo_and_path(path), line), *outer] if path else outer
    return Sighting(
        flow,
        traffic,
        traffic.since(since) if since else traffic,
        sys.intern(str(owner_of(flow.code))),
        scanned_name(flow.resource),
        sys.intern(operation.upper()),
        tuple(frame for frame in dict.fromkeys(frames) if not _is_framework(frame.path)),
        tuple(map(with_slashes, flow.details.built)),
        _words(name),
        (named_in_node and rest[:1].isupper()) or "::" in name or "\\" in name,
    )


@lru_cache(maxsize=1 << 14)
def _repo_and_path(path: str) -> tuple[str, str]:
    """Cached, like `_words`, so that rows share their strings."""
    return split_node(path.replace("\\", "/").removeprefix("./"))


@lru_cache(maxsize=1 << 14)
def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORDS.findall(name))


def with_slashes(frame: Location) -> Location:
    """A frame that was logged on Windows, as a scan would spell it."""
    return Location.parse(str(frame).replace("\\", "/")) if "\\" in frame.path or "\\" in frame.repo else frame


def _is_framework(path: str) -> bool:
    """sqlcommenter names the driver's or the framework's own file when it finds no other."""
    library = _LIBRARY.split(path)
    return len(library) > 1 and library[-1].startswith(("django/", "sqlalchemy/", "psycopg", "celery/", "flask", "."))


@lru_cache(maxsize=1 << 16)
def scanned_name(node: Resource) -> Resource:
    """data-flow-graph's `mysql:shops` is `db:mysql.shops`, which a scan's `db:shops` fits."""
    spelled = _spelled_as_scanned(node)
    return node if spelled == node else Resource(spelled)


def _spelled_as_scanned(node: str) -> str:
    prefix, name = split_node(node)
    kind = KIND_OF_SERVER.get(prefix.lower(), prefix.lower())
    if kind == "db":
        return "db:" + without_default_schema(name.lower().replace(":", "."))
    if kind == "http":
        host, slash, path = name.partition("?" if name != "?" and name[:2] != "?/" else "#")[0].partition("/")
        return f"http:{'*' if slash and host in ('', '?') else host.lower()}{slash}{path}"
    if kind in KINDS:
        return f"{kind}:{name}"
    return "db:?" if name == "?" else f"db:{kind}.{name.lower()}"


def scanned_kind(prefix: str) -> str:
    return scanned_name(Resource.unknown(prefix)).kind
