"""Clients that OpenAPI Generator and Swagger Codegen write. Each has its own copy of one class, `ApiClient`."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Instance, Member, Value
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.http.sending import RESPONSE, request

_METHODS = ("call_api", "param_serialize")


class GeneratedClients(Library):
    subjects = tuple(f".{name}" for name in _METHODS)

    def claims(self, cls: ClassInfo) -> bool:
        return _is_generated(cls)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        is_ours = name in _METHODS and type(receiver) is Instance and _is_generated(receiver.cls)
        return Member(receiver, name, deps=receiver.deps) if is_ours else None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not Member or callee.name not in _METHODS:
            return None
        if type(client := callee.receiver) is not Instance or not _is_generated(client.cls):
            return None
        if callee.name == "param_serialize":
            verb, path = arguments.get(0, "method"), arguments.get(1, "resource_path")
        elif client.cls.member("param_serialize"):
            # That method, which comes first, was given the path.
            return RESPONSE
        else:
            verb, path = arguments.get(1, "method"), arguments.get(0, "resource_path")
        host = frame.attribute(frame.attribute(client, "configuration"), "host")
        request(frame, "openapi.request", verb or RUN_TIME, concat([host, path or RUN_TIME]))
        return RESPONSE


def _is_generated(cls: ClassInfo) -> bool:
    return cls.member("call_api") is not None and cls.member("sanitize_for_serialization") is not None
