"""Clients that one function puts on the application object and others take from it: `app.state.producer`."""

import re

from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import External, Handle, Instance, Member, Param, Value, literal, options, union
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.http.patterns import is_router

_FRAMEWORKS = (
    "flask",
    "quart",
    "connexion",
    "fastapi",
    "starlette",
    "litestar",
    "aiohttp",
    "sanic",
    "arq",
    "faststream",
)
_HOLDER = re.compile(r"(?:\w*_)?(?:app|application)|state|ctx|g|extensions")
# It starts at the dot or bracket, which the regex engine can skip to.
_ASSIGNED = re.compile(
    rb"""[.\[](?:(?<=app.)|(?<=application.)|(?<=state.)|(?<=ctx.)|(?<=\bg.)|(?<=extensions.))["']?(\w+)(?:["']\])?
    [ \t]*(?::[^=\n]+)?=(?![=\s]*(?:True|False|None|f?["']|[\d\[{]))(?!=)""",
    re.VERBOSE,
)


class ApplicationState(Library):
    """Frameworks hand the application round in ways that cannot be followed, so its attributes go by name alone."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._kept: dict[str, dict[Value, None]] = {}

    def start(self) -> None:
        modules = self.world.modules()
        imported = {each.module.partition(".")[0] for module in modules if module.node for each in module.node.imports}
        if imported.isdisjoint(_FRAMEWORKS):
            return
        sources = (self.world.tree.read(module.path) or b"" for module in modules)
        assigned = {found[0]: found[1].decode() for source in sources for found in _ASSIGNED.finditer(source)}
        for name in assigned.values():
            self._kept[name] = {}
            self.world.watch(name)
        # Before any function is evaluated for good, since a factory may reach a reader before it has assigned.
        self.world.classes()
        for assignment in assigned:
            self.world.run_mentions(assignment.decode(errors="ignore"))

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        kept = self._kept.get(name)
        return union(kept) if kept and _is_holder(receiver) else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self.attribute(frame, receiver, literal(key) or "")

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if name in self._kept:
            objects = (each for each in options(erase_parameters(value)) if type(each) in (Handle, Instance))
            self._kept[name].update(dict.fromkeys(objects))
        return None

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        return value and self.set_attribute(frame, receiver, literal(key) or "", value)


def _is_holder(value: Value) -> bool:
    if type(value) is Member or type(value) is Param or type(value) is External:
        return _HOLDER.fullmatch(value.name.rpartition(".")[2]) is not None
    return is_router(value)
