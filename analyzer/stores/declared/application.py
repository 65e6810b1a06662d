"""Clients that one function puts on the application object and others take from it: `app.state.producer`."""

import re
from collections import defaultdict

from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.rebase import collapsed
from analyzer.evaluate.values import External, Handle, Instance, Member, Param, Value, literal, options, union
from analyzer.stores.http.patterns import ROUTER
from analyzer.stores.settings.flask_config import APPLICATION

_HOLDERS = frozenset({"app", "application", "current_app", "state", "ctx", "g", "extensions"})
_ASSIGNED = re.compile(
    rb"""\b((?:%s)(?:\.(\w+)|\[["'](\w+)["']\]))[ \t]*(?::[^=\n]+)?=[^=]""" % "|".join(sorted(_HOLDERS)).encode()
)


class ApplicationState(Library):
    """Frameworks hand the application round in ways that cannot be followed, so its attributes go by name alone."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._assignments: dict[str, dict[str, None]] = defaultdict(dict)
        self._kept: dict[str, dict[Value, None]] = defaultdict(dict)

    def start(self) -> None:
        for module in self.world.modules():
            for target, attribute, key in _ASSIGNED.findall(self.world.tree.read(module.path) or b""):
                name = (attribute or key).decode()
                self._assignments[name][target.decode()] = None
                self.world.watch(name)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name not in self._assignments or not _is_holder(receiver):
            return None
        for target in self._assignments[name]:
            self.world.run_mentions(target)
        return union(self._kept[name]) if self._kept[name] else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self.attribute(frame, receiver, literal(key) or "")

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if name in self._assignments:
            objects = (each for each in options(collapsed(value)) if type(each) in (Handle, Instance))
            self._kept[name].update(dict.fromkeys(objects))
        return None

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        return value and self.set_attribute(frame, receiver, literal(key) or "", value)


def _is_holder(value: Value) -> bool:
    if type(value) is Member or type(value) is Param or type(value) is External:
        return value.name.rpartition(".")[2] in _HOLDERS
    return type(value) is Handle and value.kind in (APPLICATION, ROUTER)
