"""A publish or a subscription through a library that cannot be followed down to its broker.

Such a library often hands the message to a reactor, a thread or a backend that it loads by name. If it imports the
client of just one broker, a call such as `bus.publish(Event(topic="order.paid"))` still tells where the message goes.
So does `bus.register_consumer(queue="billing")` for where messages come from.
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
    Seq,
    Setting,
    Unknown,
    Value,
    depending,
    literal,
    options,
    possibilities,
    union,
)
from analyzer.evaluate.library import Access, Detail, Frame, Library, World, doubts
from analyzer.libraries.messaging.brokers import only_broker, sources_under

_RULE = "wrapper.publish"
_PUBLISHES = re.compile(r"(?:\w+_)?(?:publish|produce|send|emit|dispatch)(?:_(?:message|event|async|sync))?")
_SUBSCRIBES = re.compile(
    r"(?:(?:register|add|create|start|get)_)?(?:subscribe|subscriber|subscription|consume|consumer|listen|listener)"
    r"(?:_(?:to|to_topics?|messages|events|async))?|(?:register_|add_|message_|event_)?handler|on(?:_message|_event)?|receiver"
)
_CONSUMER_CLASS = re.compile(r"(?:Consumer|Subscriber|Listener)(?:Thread)?$")
_HANDLER_CLASS = re.compile(r"(?:Consumer|Subscriber|Listener|Handler|Worker)(?:Base)?$")
_SOURCE_NAMES = ("queue", "queue_name", "topic", "topic_name", "topics", "subject")
_TOPIC_NAMES = ("topic", "topic_name", "routing_key", "subject")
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
        if _PUBLISHES.fullmatch(function.name):
            self._publish(frame, function, arguments, found)
        elif _SUBSCRIBES.fullmatch(function.name) or (
            function.name == "__init__" and function.owner and _CONSUMER_CLASS.search(function.owner.name)
        ):
            self._subscribe(frame, function, arguments, found)

    def finish(self) -> None:
        """A subclass of such a library's consumer often names what it reads in an attribute."""
        for cls in (cls for module in self.world.modules() for cls in module.classes if len(cls.mro) > 1):
            source = next((cls.members[name] for name in _SOURCE_NAMES if name in cls.members), NONE)
            bases = (each for each in cls.mro if each.module.tree is not self.world.tree)
            base = next((each for each in bases if _HANDLER_CLASS.search(each.name)), None) if source != NONE else None
            if base and (kind := self._package_of(base.module).kind) and (kind != "amqp" or "queue" in cls.members):
                frame = self.world.frame(cls.module, cls.node.line)
                why = f"it inherits from `{base.module.name}.{base.name}`, whose package uses this broker"
                name = frame.element(source) if type(source) is Seq else source
                if any(map(literal, possibilities(name))) or type(name) is Setting:
                    frame.touch(Access(kind, name, "CONSUME", False, "wrapper.subscribe", doubts("", why)))

    def _subscribe(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        source = _argument(function, arguments, _SOURCE_NAMES)
        kind = self._package_of(function.module).kind if source and source != NONE else ""
        if not source or not kind or any(_is_followed(each, kind) and not each.writes for each in found):
            return
        if kind == "amqp" and not _argument(function, arguments, _SOURCE_NAMES[:2]):
            # A topic of AMQP is a routing key, which names no queue.
            return
        name = frame.element(source) if type(source) is Seq else source
        frame.touch(Access(kind, name, "CONSUME", False, "wrapper.subscribe", doubts("", _why(function))))

    def _publish(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        package = self._package_of(function.module)
        is_followed = any(_is_followed(each, package.kind) and each.writes for each in found)
        topic = _topic(frame, function, arguments) if package.kind and not is_followed else None
        first = arguments.get(0)
        if topic is None and package.kind and not is_followed and function.name == "publish" and type(first) is Unknown:
            topic = first
        if topic is None:
            return
        details: tuple[tuple[Detail, Value], ...] = doubts("", _why(function))
        name = topic
        if package.kind == "amqp":
            # The flow belongs where its routing key is known.
            frame.needs_text(topic)
            exchange = arguments.get(None, "exchange", "exchange_name") or package.exchange
            name, details = depending(exchange, topic.deps, "topic"), (("key", topic), *details)
        frame.touch(Access(package.kind, name, "PUBLISH" if package.kind == "amqp" else "SEND", True, _RULE, details))


def _is_followed(access: Access, kind: str) -> bool:
    return access.kind == kind and type(access.name) is not Unknown and not access.rule.startswith("wrapper.")


def _why(function: Function) -> str:
    return f"`{function.module.name}.{function.name}` could not be followed down to the broker that it uses"


def _argument(function: Function, given: Arguments, wanted: Sequence[str]) -> Value | None:
    names = [each.name for each in function.node.parameters[function.binding != "function" :]]
    return given.get(next((at for at, name in enumerate(names) if name in wanted), None), *wanted)


def _topic(frame: Frame, function: Function, given: Arguments) -> Value | None:
    """An argument named like a topic, or such an attribute of a message among the arguments."""
    if direct := _argument(function, given, _TOPIC_NAMES):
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
