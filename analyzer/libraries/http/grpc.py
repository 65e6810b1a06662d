"""gRPC: a stub's call and the servicer's method that answers it meet at `grpc:Service/Method`.

The generated classes are recognised by their names, so it is no matter whether their modules are in the scan. The
linker drops the package from a name, unless it tells two services apart.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Unknown,
    Value,
    handle,
    literal,
)
from analyzer.evaluate.library import Access, Frame, Library, World
from analyzer.flows.entries import Entry
from analyzer.flows.resource import Resource
from analyzer.program.documents import decoded

_STUB = "grpc.stub"
# grpcio generates `x_pb2_grpc.py`, and grpclib `x_grpc.py`.
_STUB_CLASS = re.compile(r"_grpc\.(\w+?)(?:Async)?Stub$")
_SERVICER_CLASS = re.compile(r"_grpc\.(\w+)(?:Servicer|Base)$")
_REGISTRATION = re.compile(r"_grpc\.add_(\w+)Servicer_to_server$")
_METHOD = "grpc.method"
_CHANNEL_METHODS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
_FULL_NAME = re.compile(r"/([\w.]+/\w+)")
_WAYS_TO_CALL = ("future", "with_call", "open")
_RESPONSE = Unknown("it comes from a gRPC response")


class Grpc(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._registered: dict[ClassInfo, str] = {}
        self._service = cache(self._find_service)

    def knows(self, package: str) -> bool:
        return package in ("grpc", "grpclib")

    def claims(self, cls: ClassInfo) -> bool:
        return bool(_STUB_CLASS.search(_dotted(cls)))

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        return self._stub(name)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        stub = self._stub(_dotted(receiver.cls)) if type(receiver) is Instance else None
        return stub and Member(stub, name)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            if (found := _REGISTRATION.search(callee.name)) and type(servicer := arguments.get(0)) is Instance:
                self._registered[servicer.cls] = self._service(callee.name, found[1])
            return self._stub(callee.name)
        if type(callee) is Handle and callee.kind == _METHOD:
            frame.touch(Access("grpc", callee.need("name"), "CALL", True, "grpc.call"))
            return _RESPONSE
        if type(callee) is Class:
            return self._stub(_dotted(callee.info))
        if type(callee) is Member and callee.name in _WAYS_TO_CALL:
            callee = callee.receiver
        if type(callee) is not Member or type(stub := callee.receiver) is not Handle or stub.kind != _STUB:
            return None
        if not callee.name.startswith("_"):
            frame.touch(
                Access("grpc", Const(f"{literal(stub.get('service'))}/{callee.name}"), "CALL", True, "grpc.call")
            )
        return _RESPONSE

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """`channel.unary_unary("/acme.Mail/Send")`, which makes a method without a stub."""
        found = _FULL_NAME.fullmatch(literal(arguments.get(0, "method")) or "") if method in _CHANNEL_METHODS else None
        return handle(_METHOD, {"name": Const(found[1])}) if found else None

    def finish(self) -> None:
        for cls in [cls for module in self.world.modules() for cls in module.classes]:
            for service, method in self._answers(cls):
                if method.module.tree is self.world.tree:
                    name = f"{service}/{method.name}"
                    frame = self.world.frame(method.module, method.node.line)
                    frame.touch(Access("grpc", Const(name), "SERVE", False, "grpc.servicer"))
                    self.world.mark_entry(Func(method), Entry.consuming(Resource.of("grpc", name.rpartition(".")[2])))

    def _stub(self, dotted: str) -> Handle | None:
        found = _STUB_CLASS.search(dotted) if dotted.endswith("Stub") else None
        return handle(_STUB, {"service": Const(self._service(dotted, found[1]))}) if found else None

    def _find_service(self, dotted: str, service: str) -> str:
        """A service's name with its package, if the repository holds its `.proto` file or its generated module."""
        module = dotted.rpartition(".")[0]
        stem = re.sub(r"(?:_pb2)?_grpc$", "", module).split(".")
        names = (f"/{stem[-1]}.proto", f"/{module.rpartition('.')[2]}.py")
        paths = [path for path in self.world.tree.paths if f"/{path}".endswith(names)]
        # Of several files of that name, those in the folders that the import names.
        shared = {path: len(set(stem) & set(path.split("/"))) for path in paths}
        nearest = (path for path in paths if shared[path] == max(shared.values()))
        declares = re.compile(rf"""^package +([\w.]+) *;|["']/([\w.]+)\.{service}/""", re.MULTILINE)
        found = (declares.search(decoded(self.world.tree.read(path))) for path in nearest)
        packages = {each[1] or each[2] for each in found if each}
        return f"{packages.pop()}.{service}" if len(packages) == 1 else service

    def _answers(self, cls: ClassInfo) -> Iterator[tuple[str, Function]]:
        """Each service of a class, with the methods that answer it. Without the generated base, their form tells."""
        generated = {
            self._service(_dotted(base), found[1]): base
            for base in cls.mro
            if (found := _SERVICER_CLASS.search(_dotted(base)))
        }
        unscanned = [
            self._service(base, found[1]) for base in cls.external_bases if (found := _SERVICER_CLASS.search(base))
        ]
        unscanned += [self._registered[cls]] if cls in self._registered else []
        if not generated and not unscanned:
            return
        written = [base for base in reversed(cls.mro) if base not in generated.values()]
        for method in {each.name: each for base in written for each in base.methods}.values():
            yield from ((service, method) for service, base in generated.items() if _declares(base, method.name))
            parameters = [each.name for each in method.node.parameters]
            if method.name[0].isupper() or (not method.name.startswith("_") and parameters[2:] == ["context"]):
                yield from ((service, method) for service in dict.fromkeys(unscanned))


def _declares(base: ClassInfo, method: str) -> bool:
    return method in base.members and not method.startswith("_")


def _dotted(cls: ClassInfo) -> str:
    return f"{cls.module.name}.{cls.name}"
