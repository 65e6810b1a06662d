"""Bravado's clients, which name an operation of an OpenAPI document in place of a URL: `client.pets.list_pets()`."""

from analyzer.evaluate.domain.values import Arguments, Const, External, Handle, Member, Value, handle
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.flows.endpoints import OPERATION_RULE
from analyzer.libraries.http.sending import RESPONSE

_CLIENT = "bravado.client"
_RESOURCE = "bravado.resource"
_MAKERS = frozenset(f"bravado.client.SwaggerClient{method}" for method in ("", ".from_url", ".from_spec"))
_OWN_ATTRIBUTES = ("swagger_spec", "get_model", "is_equal")


class Operations(Library):
    subjects = (*_MAKERS, _CLIENT, _RESOURCE)

    def knows(self, package: str) -> bool:
        return package == "bravado"

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        is_client = type(receiver) is Handle and receiver.kind == _CLIENT
        return handle(_RESOURCE) if is_client and name not in _OWN_ATTRIBUTES else None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return handle(_CLIENT) if callee.name in _MAKERS else None
        if type(callee) is not Member or type(resource := callee.receiver) is not Handle or resource.kind != _RESOURCE:
            return None
        frame.touch(Access("http", Const(f"*/{callee.name}"), "CALL", False, OPERATION_RULE))
        return RESPONSE
