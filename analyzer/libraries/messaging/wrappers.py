"""A publish through a library that cannot be followed down to its broker.

Such a library often hands the message to a reactor, a thread or a backend that it loads by name. If it imports the
client of just one broker, a call such as `bus.publish(Event(topic="order.paid"))` still tells where the message goes.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Arguments,
    Const,
    Instance,
    Unknown,
    Value,
    depending,
    literal,
    options,
    union,
)
from analyzer.evaluate.library import Access, Detail, Frame, Library, World, doubts
from analyzer.libraries.messaging.brokers import only_broker, sources_under

_RULE = "wrapper.publish"
_PUBLISHES = re.compile(r"(?:\w+_)?(?:publish|produce|send|emit)(?:_(?:message|event|async|sync))?")
_TOPIC_NAMES = ("topic", "topic_name", "routing_key")
_DEFAULT_EXCHANGE = re.compile(rb"""(?i)\b(?:publish|default)_exchange\w*["']? *[=:] *["']([\w.:-]+)["']""")
_NO_EXCHANGE = Unknown("the library that publishes it chooses the exchange")


class _Package(NamedTuple):
    kind: str
    exchange: Value


class Wrappers(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._package_of = cache(_read_package)

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        if not _PUBLISHES.fullmatch(function.name):
            return
        package = self._package_of(function.module)
        is_followed = any(each.kind == package.kind and each.writes and each.rule != _RULE for each in found)
        topic = _topic(frame, function, arguments) if package.kind and not is_followed else None
        if topic is None:
            return
        why = f"`{function.module.name}.{function.name}` could not be followed down to the broker that it uses"
        details: tuple[tuple[Detail, Value], ...] = doubts("", why)
        name = topic
        if package.kind == "amqp":
            # The flow belongs where its routing key is known.
            frame.needs_text(topic)
            exchange = arguments.get(None, "exchange", "exchange_name") or package.exchange
            name, details = depending(exchange, topic.deps, "topic"), (("key", topic), *details)
        frame.touch(Access(package.kind, name, "PUBLISH" if package.kind == "amqp" else "SEND", True, _RULE, details))


def _topic(frame: Frame, function: Function, given: Arguments) -> Value | None:
    """An argument named like a topic, or such an attribute of a message among the arguments."""
    names = [each.name for each in function.node.parameters[function.binding != "function" :]]
    position = next((at for at, name in enumerate(names) if name in _TOPIC_NAMES), None)
    if direct := given.get(position, *_TOPIC_NAMES):
        return direct
    held: list[Value] = []
    for message in (each for value in given.values() for each in options(value) if type(each) is Instance):
        passed = message.arguments.get(None, *_TOPIC_NAMES) if message.arguments else None
        declared = [member for name in _TOPIC_NAMES if literal(member := message.cls.member(name)) and member]
        attributes = (
            declared
            if message.arguments and declared
            else [frame.plain_attribute(message, name) for name in _TOPIC_NAMES]
        )
        held += options(passed or next(filter(None, attributes), NONE))
    known = [each for each in held if each not in (NONE, EMPTY)]
    return union(known) if known else None


def _read_package(module: ModuleInfo) -> _Package:
    """What the text of the module's whole top-level package tells."""
    depth = module.name.count(".") + module.path.endswith("/__init__.py")
    folder = module.path.rsplit("/", depth)[0] + "/" if depth else module.path
    sources = sources_under(module.tree, folder)
    exchanges = {name.decode() for source in sources for name in _DEFAULT_EXCHANGE.findall(source)}
    return _Package(only_broker(sources), Const(exchanges.pop()) if len(exchanges) == 1 else _NO_EXCHANGE)
