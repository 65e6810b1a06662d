"""Clients that spell a path as attributes and calls, as slumber does: `api.orders(7).lines.get()`."""

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Const, External, Handle, Member, Value, handle, literal
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.http.sending import RESPONSE, request
from analyzer.libraries.http.urls import VERBS

_RESOURCE = "http.resource"
_ROOTS = {"slumber.API": "base_url", "hammock.Hammock": "name", "tortilla.wrap": "url"}
"""What makes the root resource, and the name of its first parameter."""
_LOWER_CASE_METHODS = frozenset({"url", *map(str.lower, VERBS)})
_PACKAGES = frozenset(name.partition(".")[0] for name in _ROOTS)


class ResourcePaths(Library):
    waits_for_import = True

    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Handle or receiver.kind != _RESOURCE or name.startswith("_"):
            return None
        is_method = name in VERBS if receiver.get("library") == Const("hammock") else name in _LOWER_CASE_METHODS
        return None if is_method else _below(receiver, [Const(name)])

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in _ROOTS:
            url = arguments.find(0, _ROOTS[callee.name]) or RUN_TIME
            return handle(_RESOURCE, {"library": Const(callee.name.partition(".")[0]), "url": url})
        if type(callee) is Handle and callee.kind == _RESOURCE:
            return _below(callee, [*arguments.positional, *filter(None, [arguments.get(None, "id")])])
        if type(callee) is not Member or type(resource := callee.receiver) is not Handle or resource.kind != _RESOURCE:
            return None
        if callee.name.upper() not in VERBS:
            return resource.need("url") if callee.name in ("url", "_url") else RUN_TIME
        library = literal(resource.get("library"))
        # slumber's first argument is the body. The others take more of the path.
        url = _below(resource, [] if library == "slumber" else [*arguments.positional]).need("url")
        request(frame, f"{library}.request", Const(callee.name), url)
        return RESPONSE


def _below(resource: Handle, segments: list[Value]) -> Handle:
    url = concat([resource.need("url"), *(piece for segment in segments for piece in ("/", segment))])
    return handle(_RESOURCE, {"library": resource.need("library"), "url": url})
