"""Who made an access, as far as a log says."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from analyzer.masking.logged import mask_name

_TAG = re.compile(r"\b(\w++)\s*[=:]\s*(?:'((?:[^'\\]|\\.)*)'|([^\s,*]+))")
_TRACE_ID = re.compile(r"traceparent='[^']*'")
_METHOD = re.compile(r"/\*\s*(?:[a-z]+:\s)?([A-Za-z_][\w\\.]{0,200}::[A-Za-z_]\w{0,200})(?=[\s(*])")
_PATH = re.compile(r"((?:[A-Za-z]:)?[\w./ -]{1,300}\.[a-z]{1,5})(?::(\d{1,7}))?(?::.*)?")
_FUNCTION = re.compile(r"[A-Za-z_<][\w.:\\<>$-]{0,300}")
_NOBODY = frozenset({"", "-", "[unknown]", "unknown_service"})
_DRIVERS = re.compile(r"PostgreSQL JDBC Driver|unknown_service:")


class Place(NamedTuple):
    """Where in the code."""

    path: str = ""
    line: int = 0
    function: str = ""
    controller: str = ""
    """The view that led to the access, which may have been made in another function."""
    app: str = ""

    @property
    def caller(self) -> str:
        """The most exact name that the log gives."""
        return self.path or self.function or self.controller


NOWHERE = Place()


def place_of(path: str = "", line: str = "", function: str = "", controller: str = "", app: str = "") -> Place:
    """Keeps only what looks like code, since these fields can hold anything."""
    file = _PATH.fullmatch(path.replace("\\", "/"))
    line = line.removesuffix(".0")
    line = line if line.isdecimal() and len(line) < 8 else (file and file[2]) or ""
    function, controller = (mask_name(name) if _FUNCTION.fullmatch(name) else "" for name in (function, controller))
    place = Place(file[1] if file else "", int(line or 0) if file else 0, function, controller, app_of(app))
    return place if any(place) else NOWHERE


def place_in_comments(comments: str) -> Place:
    """From sqlcommenter tags or `/* Class::method */`. Any other text in a comment is ignored."""
    return _place_in_tags(_TRACE_ID.sub("", comments))


@lru_cache(maxsize=4096)
def _place_in_tags(comments: str) -> Place:
    tags = {key: unquote((quoted or bare).replace("%%", "%")) for key, quoted, bare in _TAG.findall(comments)}
    method = _METHOD.search(comments)
    return place_of(
        tags.get("file") or tags.get("source_location") or tags.get("line", ""),
        tags.get("line") or tags.get("lineno", ""),
        method[1] if method else tags.get("function") or tags.get("func_name", ""),
        ".".join(filter(None, (tags.get("controller"), tags.get("action")))),
        tags.get("application", ""),
    )


@lru_cache(maxsize=4096)
def app_of(*names: str) -> str:
    """The first that names somebody: pass the application, then the user, then the client."""
    masked = (mask_name(name.strip()) for name in names if name.strip() not in _NOBODY and not _DRIVERS.match(name))
    return next((name for name in masked if name != "*"), "")
