"""Nameko's services, whose calls meet at the queue `rpc-SERVICE` and events at the exchange `SERVICE.events`."""

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    TRUE,
    Arguments,
    Const,
    External,
    Func,
    Handle,
    Member,
    Value,
    handle,
)
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.flows.entries import Entry
from analyzer.flows.resource import Resource

_PROXY = "nameko.proxy"
_CLUSTER = "nameko.cluster"
_DISPATCHER = "nameko.dispatcher"
_HANDLER = "nameko.handler"
_PROXIES = ("RpcProxy", "ServiceRpc", "ServiceRpcProxy", "ServiceRpcClient")
_CLUSTERS = ("ClusterRpc", "ClusterRpcProxy", "ClusterRpcClient")


class Nameko(Library):
    subjects = ("nameko", _PROXY, _CLUSTER, _DISPATCHER, _HANDLER, ".call_async")

    def knows(self, package: str) -> bool:
        return package == "nameko"

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        is_cluster = type(receiver) is Handle and receiver.kind == _CLUSTER and name not in ("start", "stop")
        return handle(_PROXY, {"service": Const(name)}) if is_cluster else None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name.startswith("nameko."):
            return self._made(frame, callee.name.rpartition(".")[2], arguments)
        if type(callee) is Handle and callee.kind == _DISPATCHER:
            owner = frame.function.owner if frame.function else None
            own = (owner and owner.member("name")) or RUN_TIME if callee.get("of_service") else None
            service = own or arguments.get(0, "service_name") or RUN_TIME
            event = arguments.get(0 if own else 1, "event_type") or RUN_TIME
            frame.touch(_access(concat([service, ".events"]), "PUBLISH", event))
            return RUN_TIME
        if type(callee) is Handle and callee.kind == _HANDLER and type(method := arguments.get(0)) is Func:
            return self._consume(frame, method, concat([callee.need("service"), ".events"]), callee.need("event"))
        if type(callee) is Member and callee.name == "call_async":
            callee = callee.receiver
        if type(callee) is not Member or type(proxy := callee.receiver) is not Handle:
            return None
        if callee.name == "start" and proxy.kind in (_PROXY, _CLUSTER):
            return proxy
        if proxy.kind == _PROXY and callee.name != "stop":
            frame.touch(_access(concat(["rpc-", proxy.need("service")]), "SEND", Const(callee.name)))
            return RUN_TIME
        return None

    def _made(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        first = given.get(0, "target_service", "service_name", "source_service") or RUN_TIME
        if name in _PROXIES:
            return handle(_PROXY, {"service": first})
        if name == "event_handler":
            return handle(_HANDLER, {"service": first, "event": given.get(1, "event_type") or RUN_TIME})
        if name == "EventDispatcher":
            return handle(_DISPATCHER, {"of_service": TRUE})
        if name == "rpc" and type(first) is Func and (owner := first.function.owner):
            queue = concat(["rpc-", owner.member("name") or RUN_TIME])
            return self._consume(frame, first, queue, Const(first.function.name))
        if name == "rpc":
            # It was given options, and decorates next.
            return External("nameko.rpc.rpc")
        return handle(_CLUSTER) if name in _CLUSTERS else handle(_DISPATCHER) if name == "event_dispatcher" else None

    def _consume(self, frame: Frame, method: Func, source: Value, key: Value) -> Value:
        frame.touch(_access(source, "CONSUME", key))
        name = source.value if type(source) is Const else "?"
        self.world.mark_entry(method, Entry.consuming(Resource.of("amqp", str(name))))
        return method


def _access(name: Value, operation: str, key: Value) -> Access:
    return Access("amqp", name, operation, operation != "CONSUME", f"nameko.{operation.lower()}", (("key", key),))
