"""A runtime row, taken apart into what it tells of the code and of the resource."""

import re
from datetime import date
from functools import lru_cache

from msgspec import Struct

from analyzer.diff.history import earlier_places
from analyzer.flows.flow import Flow
from analyzer.flows.nodes import ANY_FILE, RESOURCE_KINDS, is_source_file, owner_of, split_node
from analyzer.flows.runtime import Traffic, traffic_of

_PLACE = re.compile(r"(.*?)(?::(\d{1,9}))?")
_WORDS = re.compile(r"\w+")
_LIBRARY = re.compile(r"(?:^|/)(?:site|dist)-packages/|/lib/python3")
_DEFAULT_SCHEMA = re.compile(r"^(?:public|dbo|main)\.(?=[^.]+$)")
_SERVER_KINDS = {"elasticsearch": "es", "mongodb": "mongo"}


class StackFrame(Struct, frozen=True):
    path: str
    line: int = 0


class Sighting(Struct, eq=False):
    flow: Flow
    traffic: Traffic
    recent: Traffic | None
    """The part of the traffic within `--since`."""
    owner: str
    resource: str
    """As a scan would name it."""
    operation: str
    frames: tuple[StackFrame, ...]
    """Innermost first."""
    built: tuple[StackFrame, ...]
    """Where a trace saw the query put together, or the flushed object changed."""
    symbol: tuple[str, ...]
    """The words of a caller's name: `Shop::load` is `("Shop", "load")`."""
    exact_symbol: bool
    """Whether the symbol surely is the caller, as a class or `Class::method` is."""

    @property
    def one_stack(self) -> bool:
        """Whether the frames are those of one call, rather than the lines of merged rows."""
        return bool(self.flow.get("stack")) and not self.flow.get("places")

    @property
    def by_framework(self) -> bool:
        """Whether a trace saw no application code behind it."""
        return bool(self.flow.get("framework"))

    @property
    def kind(self) -> str:
        return self.resource.partition(":")[0]


def sighting_of(flow: Flow, since: date | None) -> Sighting:
    traffic = traffic_of(flow)
    prefix, rest = split_node(flow.code)
    caller, operation, line = flow.caller, flow.operation, flow.line
    # data-flow-graph's labels are method names.
    method = "" if caller or prefix == "app" or operation.isupper() else operation
    path = next((text for text in (rest, caller) if is_source_file(text)), "")
    named_in_node = prefix != "app" and rest not in (ANY_FILE, "?", path) and not rest[:1].isdigit()
    # sqlcommenter's controller is where the request began; the access may be in any code that it calls.
    function = flow.get("function") if caller in ("", flow.get("controller")) else caller
    name = " ".join(text for text in (rest * named_in_node, function, method) if text and not is_source_file(text))
    outer = [parse_frame(place) for place in (*flow.get_all("stack"), *earlier_places(flow, since))]
    frames = [StackFrame(path.replace("\\", "/").removeprefix("./"), line), *outer] if path else outer
    return Sighting(
        flow,
        traffic,
        traffic.since(since) if since else traffic,
        owner_of(flow.code),
        scanned_name(flow.resource),
        operation.upper(),
        tuple(frame for frame in dict.fromkeys(frames) if not _is_framework(frame.path)),
        tuple(map(parse_frame, flow.get_all("built"))),
        tuple(_WORDS.findall(name)),
        (named_in_node and rest[:1].isupper()) or "::" in name or "\\" in name,
    )


def parse_frame(place: str) -> StackFrame:
    match = _PLACE.fullmatch(place.replace("\\", "/"))
    return StackFrame(match[1], int(match[2] or 0)) if match else StackFrame(place)


def _is_framework(path: str) -> bool:
    """sqlcommenter names the driver's or the framework's own file when it finds no other."""
    library = _LIBRARY.split(path)
    return len(library) > 1 and library[-1].startswith(("django/", "sqlalchemy/", "psycopg", "celery/", "flask", "."))


@lru_cache(maxsize=1 << 16)
def scanned_name(node: str) -> str:
    """data-flow-graph's `mysql:shops` is `db:mysql.shops`, which a scan's `db:shops` fits."""
    prefix, name = split_node(node)
    kind = _SERVER_KINDS.get(prefix.lower(), prefix.lower())
    if kind == "db":
        return "db:" + _DEFAULT_SCHEMA.sub("", name.lower().replace(":", "."))
    if kind == "http":
        host, slash, path = name.partition("?" if name != "?" and name[:2] != "?/" else "#")[0].partition("/")
        return f"http:{'*' if slash and host in ('', '?') else host.lower()}{slash}{path}"
    if kind in RESOURCE_KINDS:
        return f"{kind}:{name}"
    return "db:?" if name == "?" else f"db:{kind}.{name.lower()}"


def scanned_kind(prefix: str) -> str:
    return scanned_name(prefix + ":?").partition(":")[0]
