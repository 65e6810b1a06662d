"""A publish or a subscription through a library that cannot be followed down to its broker.

Such a library often hands the message to a reactor, a thread or a backend that it loads by name. If it imports the
client of just one broker, a call such as `bus.publish(Event(topic="order.paid"))` still tells where the message goes.
So does `bus.register_consumer(queue="billing")` for where messages come from.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Arguments,
    Const,
    External,
    Instance,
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
from analyzer.libraries.declared.names import resource_names, spread
from analyzer.libraries.messaging.brokers import named_broker, only_broker, sources_under

_RULE = "wrapper.publish"
_PUBLISHES = re.compile(r"(?:\w+_)?(?:publish|produce|send|emit|dispatch)(?:_(?:message|event|async|sync))?")
_SUBSCRIBES = re.compile(
    r"(?:(?:register|add|create|start|get)_)?(?:subscribe|subscriber|subscription|consume|consumer|listen|listener)"
    r"(?:_(?:to|to_topics?|messages|events|async))?|(?:register_|add_|message_|event_)?handler|on(?:_message|_event)?|receiver"
)
_CONSUMER_CLASS = re.compile(r"(?:Consumer|Subscriber|Listener)(?:Thread)?$")
_HANDLER_CLASS = re.compile(r"(?:Consumer|Subscriber|Listener|Handler|Worker)(?:Base|Protocol|Mixin)?$")
_QUEUE_NAMES = ("queue", "queue_name", "queue_url")
_SOURCE_NAMES = (*_QUEUE_NAMES, "topic", "topic_name", "topics", "subject", "subscription")
_SOURCE_ATTRIBUTE = re.compile(r"(?:queue|topic|subject)s?(?:_(?:names?|url|of_interest))?", re.IGNORECASE)
_TOPIC_NAMES = ("topic", "topic_name", "topic_arn", "routing_key", "subject")
_QUALIFIER = re.compile(
    "^(?:rabbit|rabbitmq|amqp|mq|kafka|sqs|sns|nats|pubsub|input|output|source|target|destination|event|message)_"
)
_DEFAULT_EXCHANGE = re.compile(rb"""(?i)\b(?:publish|default)_exchange\w*["']? *[=:] *["']([\w.:-]+)["']""")
_NO_EXCHANGE = Unknown("the library that publishes it chooses the exchange")


class _Package(NamedTuple):
    kind: str
    exchange: Value


class _Call(NamedTuple):
    name: str
    parameters: list[str]
    given: Arguments
    package: _Package
    why: str
    """Why its flow is a guess."""

    def argument(self, wanted: Sequence[str]) -> Value | None:
        """The argument under one of these names, which may follow a word such as `kafka_` or `input_`."""
        names = [*self.parameters, *(name for name, _ in self.given.keywords)]
        name = next((each for each in names if _QUALIFIER.sub("", each) in wanted), "")
        found = self.given.get(self.parameters.index(name) if name in self.parameters else None, name)
        return None if found == NONE else found


class Wrappers(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._package_of = cache(_read_package)

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        is_consumer = function.name == "__init__" and function.owner and _CONSUMER_CLASS.search(function.owner.name)
        if not (role := "subscribes" if is_consumer else _role(function.name)):
            return
        package, writes = self._package_of(function.module), role == "publishes"
        if package.kind and not any(_is_followed(each, package.kind) and each.writes == writes for each in found):
            parameters = [each.name for each in function.node.parameters[function.binding != "function" :]]
            why = f"`{function.module.name}.{function.name}` could not be followed down to the broker that it uses"
            (_publish if writes else _subscribe)(frame, _Call(function.name, parameters, arguments, package, why))

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        """A package that was not read may still name its broker, as in `acme_kafka.publish(topic="paid")`."""
        origin = receiver.name if type(receiver) is External else receiver.origin if type(receiver) is Unknown else ""
        if not origin or not (role := _role(method)) or self.world.knows(origin.partition(".")[0]):
            return None
        if kind := named_broker(origin):
            why = f"`{origin}` was not read, and is named after this broker"
            first = [] if kind == "amqp" or not literal(arguments.get(0)) or not arguments.get(1) else ["topic"]
            call = _Call(method, first, arguments, _Package(kind, _NO_EXCHANGE), why)
            (_publish if role == "publishes" else _subscribe)(frame, call)
        return None

    def finish(self) -> None:
        """A subclass of such a library's consumer often names what it reads in an attribute."""
        for cls in (cls for module in self.world.modules() for cls in module.classes if cls.bases):
            foreign = (f"{each.module.name}.{each.name}" for each in cls.mro if each.module.tree is not cls.module.tree)
            base = next(filter(_HANDLER_CLASS.search, (*foreign, *cls.external_bases)), "")
            held = next(filter(_SOURCE_ATTRIBUTE.fullmatch, (*cls.members, *cls.assigners)), "") if base else ""
            kind = self._broker_of(base) if held else ""
            if kind and (kind != "amqp" or "queue" in held.lower()):
                frame = self.world.frame(cls.module, cls.node.line)
                why = f"it inherits from `{base}`, whose package uses this broker"
                for name in spread(frame.plain_attribute(Instance(cls), held) or NONE):
                    if any(map(literal, possibilities(name))) or type(name) is Setting:
                        _touch(frame, Access(kind, name, "CONSUME", False, "wrapper.subscribe", doubts("", why)))

    def _broker_of(self, dotted: str) -> str:
        """The broker of a class's package. The class itself may be a mere interface, which is not read."""
        package = dotted.partition(".")[0]
        modules = (cls.module for cls in self.world.classes() if cls.module.tree is not self.world.tree)
        read = next((each for each in modules if each.name.partition(".")[0] == package), None)
        return self._package_of(read).kind if read else "" if self.world.knows(package) else named_broker(dotted)


@lru_cache(maxsize=8192)
def _role(function: str) -> str:
    return "publishes" if _PUBLISHES.fullmatch(function) else "subscribes" if _SUBSCRIBES.fullmatch(function) else ""


def _subscribe(frame: Frame, call: _Call) -> None:
    # A topic of AMQP is a routing key, which names no queue.
    if source := call.argument(_QUEUE_NAMES if call.package.kind == "amqp" else _SOURCE_NAMES):
        _touch(frame, Access(call.package.kind, source, "CONSUME", False, "wrapper.subscribe", doubts("", call.why)))


def _publish(frame: Frame, call: _Call) -> None:
    kind, first = call.package.kind, call.given.get(0)
    topic = _topic(frame, call) or (first if call.name == "publish" and type(first) is Unknown else None)
    details: tuple[tuple[Detail, Value], ...] = doubts("", call.why)
    name = topic or call.argument(_QUEUE_NAMES)
    if topic and kind == "amqp":
        # The flow belongs where its routing key is known.
        frame.needs_text(topic)
        exchange = call.argument(("exchange", "exchange_name")) or call.package.exchange
        name, details = depending(exchange, topic.deps, "topic"), (("key", topic), *details)
    if name:
        operation = "PUBLISH" if kind in ("amqp", "sns", "pubsub") else "SEND"
        _touch(frame, Access(kind, name, operation, True, _RULE, details))


def _touch(frame: Frame, access: Access) -> None:
    """Records a flow for each name that a value holds, under its short name."""
    for each in resource_names(access.kind, access.name):
        frame.touch(replace(access, name=each.name))


def _is_followed(access: Access, kind: str) -> bool:
    return access.kind == kind and type(access.name) is not Unknown and not access.rule.startswith("wrapper.")


def _topic(frame: Frame, call: _Call) -> Value | None:
    """An argument named like a topic, or such an attribute of a message among the arguments."""
    if direct := call.argument(_TOPIC_NAMES):
        return direct
    held: list[Value] = []
    for message in (each for value in call.given.values() for each in options(value) if type(each) is Instance):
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
