"""Notes what each unscanned package is handed, so that `dfg gaps` can rank the packages by what they may hide."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Const,
    External,
    Handle,
    Instance,
    Member,
    Setting,
    Text,
    Unknown,
    Value,
    class_behind,
    options,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.flows.packages import SignKind
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.rules.book import KIND_PREFIX
from analyzer.sql.prose import looks_like_sql

_URL = re.compile(r"[a-z][\w+]*://|\$\{\w*(?:URL|URI|HOST|ENDPOINT)\w*\}|\*?/(?:api|v\d+)/", re.IGNORECASE)
_STORE = r"(?:topic|queue|bucket|channel|exchange|routing_key|stream|table|collection|index)s?(?:_name)?"
_STORE_KEYWORD = re.compile(rf"(?:^|_){_STORE}$")
_STORE_SETTING = re.compile(rf"\$\{{\w*{_STORE}\}}", re.IGNORECASE)
_MESSAGING = re.compile(r"publish|produce|subscribe|consume|enqueue|emit|send|listen|dispatch|bus$", re.IGNORECASE)
_TOPIC = re.compile(r"[a-z*][\w*]*(?:[.:_-][\w*]+)*")


class PackageSigns(Library):
    def __init__(self, world: World, catalogs: Sequence[Catalog[Any]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        dotted = _origin(callee) if frame.module.tree is self.world.tree else ""
        if dotted and self.world.undescribed(dotted):
            method = callee.name if type(callee) is Member else dotted.rpartition(".")[2]
            named = [*(("", each) for each in arguments.positional), *arguments.keywords]
            for keyword, value in named:
                for kind in self._signs(method, keyword, value):
                    self.world.note_package_sign(dotted, kind, frame.module, frame.line)

    def finish(self) -> None:
        for cls in (cls for module in self.world.modules() for cls in module.classes):
            for base in cls.bases:
                if type(base) is External:
                    self.world.note_package_sign(base.name, "base", cls.module, cls.node.line)

    def _signs(self, method: str, keyword: str, value: Value) -> Iterator[SignKind]:
        for each in options(value):
            if type(each) is Handle and each.kind.startswith(KIND_PREFIX):
                yield "client"
            elif type(each) is Handle or class_behind(each):
                if any(catalog.of_value(each) for catalog in self._catalogs) or (type(each) is Handle and each.typed):
                    yield "model"
            elif type(each) in (Text, Setting) or (type(each) is Const and type(each.value) is str):
                yield from (kind for text in spellings(each) for kind in _text_signs(method, keyword, pattern(text)))


def _text_signs(method: str, keyword: str, text: str) -> Iterator[SignKind]:
    is_message = not keyword and _MESSAGING.search(method)
    if _URL.match(text):
        yield "url"
    elif looks_like_sql(text):
        yield "sql"
    elif _STORE_KEYWORD.search(keyword) or _STORE_SETTING.search(text) or (is_message and _TOPIC.fullmatch(text)):
        yield "name"


def _origin(callee: Value) -> str:
    """The dotted name, in an unscanned package, of a function or of what made the object whose method is called."""
    while type(callee) is Member:
        callee = callee.receiver
    if type(callee) is Instance:
        return next(iter(callee.cls.external_bases), "")
    return callee.name if type(callee) is External else callee.origin if type(callee) is Unknown else ""
