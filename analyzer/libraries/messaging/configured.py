"""Consumers that a configuration file names, beside what they consume.

callback = "billing.consumers:OnOrder"

[[bindings]]
exchange = "shop"
routing_keys = ["order.#"]
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from analyzer.evaluate.domain.values import Const, Map, Seq, Value, defined_at, literal, possibilities, union
from analyzer.evaluate.library import Access, Detail, Library
from analyzer.flows.entries import Entry
from analyzer.flows.resource import Resource
from analyzer.libraries.http.views import innermost
from analyzer.libraries.messaging.brokers import only_broker
from analyzer.libraries.settings.sources import is_settings_module
from analyzer.program.deployment import PLACEHOLDER
from analyzer.program.documents import decoded, language_of, parse, rows, table, word
from analyzer.program.stages import Stage, stage_of

_FILE = re.compile(r"\.(toml|ya?ml|json|ini|cfg|conf)(?:\.(?:example|sample|dist|template))?$", re.IGNORECASE)
_CODE_KEYS = ("callback", "handler", "consumer", "listener", "processor", "subscriber", "callable", "function", "class")
_NAMES_CODE = re.compile(rf"""(?:{"|".join(_CODE_KEYS)})["']? *[=:] *["']?\w+[.:]\w""".encode())
_LISTS_CONSUMERS = re.compile("CONSUMER|SUBSCRI|LISTENER|KAFKA|AMQP|RABBIT")
_DOTTED = re.compile(r"\w+(?:\.\w+)*[.:][\w.]+")
_BROKER_WORDS = {
    "amqp": re.compile(r"amqp|rabbit|routing_key", re.IGNORECASE),
    "kafka": re.compile(r"kafka|bootstrap[._]servers", re.IGNORECASE),
    "nats": re.compile(r"\bnats\b", re.IGNORECASE),
    "pulsar": re.compile(r"pulsar", re.IGNORECASE),
    "sqs": re.compile(r"\bsqs\b", re.IGNORECASE),
}
_SOURCE_KEYS = {"amqp": "queue", "kafka": "topic", "nats": "subject", "pulsar": "topic", "sqs": "queue"}
_NAMES_SOURCE = re.compile(rf"""(?:{"|".join({*_SOURCE_KEYS.values(), "exchange"})})(?:s|_name)?["']? *[=:]""", re.I)


class _Source(NamedTuple):
    name: str
    keys: tuple[str, ...] = ()
    queue: str = ""


class ConfiguredConsumers(Library):
    def finish(self) -> None:
        tree = self.world.tree
        for path in tree.paths if self.world.modules() else ():
            found = _FILE.search(path)
            if found and stage_of(path) is not Stage.TEST and _NAMES_CODE.search(content := tree.read(path) or b""):
                self._read(decoded(content), language_of(found[1].lower()))
        for module in filter(is_settings_module, self.world.modules()):
            for name, value in list(module.names.items()):
                if type(value) in (Map, Seq) and _LISTS_CONSUMERS.search(name):
                    document = {name: _as_document(value)}
                    self._read_documents([document], str(document))

    def _read(self, text: str, language: str) -> None:
        if _NAMES_SOURCE.search(text):
            self._read_documents(parse(text, language), text)

    def _read_documents(self, documents: list[object], text: str) -> None:
        kinds = [kind for kind, words in _BROKER_WORDS.items() if words.search(text)] or [self._imported_broker]
        for section, around in (each for document in documents for each in _tables(document, "")):
            dotted = next((word(section[key]) for key in _CODE_KEYS if _DOTTED.fullmatch(word(section.get(key)))), "")
            # Of several brokers in one file, the keys that lead to a consumer tell which is its own.
            near = [kind for kind in kinds if len(kinds) == 1 or _BROKER_WORDS[kind].search(f"{around} {[*section]}")]
            if dotted and len(near) == 1 and near[0]:
                for source in _sources(section, near[0]):
                    self._consume(dotted, near[0], source)

    @cached_property
    def _imported_broker(self) -> str:
        return only_broker(self.world.tree.read(module.path) or b"" for module in self.world.modules())

    def _consume(self, dotted: str, kind: str, source: _Source) -> None:
        near, name = self.world.modules()[0], dotted.replace(":", ".")
        # No module can import itself by its own name.
        own = self.world.lookup(near, name.removeprefix(f"{near.name}.")) if name.startswith(f"{near.name}.") else None
        code = innermost(own or self.world.resolve(name, near))
        site = defined_at(code)
        if site is None or site[0].tree is not self.world.tree:
            return
        details: list[tuple[Detail, Value]] = [("queue", Const(source.queue))] if source.queue else []
        if source.keys and "#" not in source.keys:
            details.append(("key", union(map(Const, source.keys))))
        self.world.frame(*site).touch(
            Access(kind, Const(source.name), "CONSUME", False, "config.consumer", tuple(details))
        )
        self.world.mark_entry(code, Entry.consuming(Resource.of(kind, source.name)))


def _as_document(value: Value) -> object:
    """A settings module's lists and dictionaries, as if a file held them. A setting stands for its first value."""
    if type(value) is Map:
        return {literal(key) or "": _as_document(each) for key, each in value.entries}
    return [_as_document(each) for each in value.items] if type(value) is Seq else literal(possibilities(value)[0])


def _tables(node: object, around: str) -> Iterator[tuple[dict[str, object], str]]:
    """Every table of a document, with the keys that lead to it."""
    if isinstance(node, dict):
        yield node, around
    for key, inner in table(node).items():
        yield from _tables(inner, f"{around} {key}")
    for inner in rows(node):
        yield from _tables(inner, around)


def _sources(section: dict[str, object], kind: str) -> Iterator[_Source]:
    for each in (section, *map(table, rows(section.get("bindings")))):
        names = _names(each, _SOURCE_KEYS[kind])
        yield from map(_Source, names)
        for exchange in _names(each, "exchange") if kind == "amqp" else ():
            yield _Source(exchange, _names(each, "routing_key") or _names(each, "binding_key"), "".join(names[:1]))


def _names(section: dict[str, object], key: str) -> tuple[str, ...]:
    """The names under a key such as `topic`, `topics` or `topic_name`, as a list or separated by commas."""
    values = [section.get(key + suffix) for suffix in ("", "s", "_name")]
    names = (name.strip() for value in values for each in (value, *rows(value)) for name in word(each).split(","))
    return tuple(name for name in names if name and "$" not in name and not PLACEHOLDER.search(name))
