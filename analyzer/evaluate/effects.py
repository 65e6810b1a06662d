"""Flows on their way out of a function: those that are settled, and those that wait for its callers."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from analyzer.evaluate.definitions import Function, ModuleInfo
from analyzer.evaluate.library import Access
from analyzer.evaluate.text import Spelling, concat, pattern, spellings
from analyzer.evaluate.values import CHOICE, RUN_TIME, Const, Param, Setting, Text, Value

# Keys and paths hold ids, so a hole in one is not worth asking the callers about unless it is named like a name.
_KINDS_WITH_IDS = frozenset({"redis", "http"})
_NAMING = re.compile(
    r"(?:^|_)(?:keys?|name|prefix|suffix|namespace|ns|path|urls?|uri|endpoint|route|channel|queue|topic|stream|host|"
    r"hostname|base|domain|root|resource|pattern|template|format|args|kwargs|parts|action|method|collection|table)$|^$",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"(?:^|_)(?:ids?|uuid|pk|token|code|email|user|username)$", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]")
_SCHEME = re.compile(r"^https?://")


class Site(Struct, frozen=True):
    module: ModuleInfo
    line: int


class Anchor(Struct, frozen=True):
    """A place that keeps a flow if, whoever calls it, the flow has the same names there."""

    site: Site
    names: frozenset[str]


class Effect(Struct, frozen=True):
    line: int
    """In the function being evaluated."""
    origin: Site
    """Where the library is called."""
    home: Site
    """Where the name last gained text: the flow's place, unless a caller adds more."""
    access: Access
    """Its name is one spelling."""
    anchors: tuple[Anchor, ...] = ()
    """Innermost first."""
    closed: bool = False
    """Its name had parameters that were taken for ids."""
    closure: Function | None = None
    """The nested function that makes it, if the function around that returns it."""
    idle: int = 0
    """How many calls it has passed through since its name last gained text."""

    @property
    def deps(self) -> int:
        return self.access.name.deps

    @property
    def key(self) -> "EffectKey":
        """The same for one flow in every run of its function."""
        return self.line, self.origin, self.access.kind, self.access.writes

    @property
    def is_uncertain(self) -> bool:
        return any(key == "may" for key, _ in self.access.details)

    @property
    def printed(self) -> str:
        return _printed(self.access.name)


EffectKey = tuple[int, Site, str, bool]


def parts_of(name: Value) -> Spelling:
    if type(name) is Const:
        return (str(name.value),)
    return name.parts if type(name) is Text else (name,)


@lru_cache(maxsize=8192)
def _printed(name: Value) -> str:
    return pattern(parts_of(name))


@lru_cache(maxsize=8192)
def knowledge(name: Value) -> int:
    """How much of a name is known: 0 when nothing identifies the resource."""
    return sum(
        _letters(part) if isinstance(part, str) else 1 if type(part) is Setting else 0 for part in parts_of(name)
    )


def _letters(text: str) -> int:
    return len(_WORD.findall(_SCHEME.sub("", text)))


def named(effect: Effect, name: Value) -> Iterator[Effect]:
    """The effect under each spelling of a name."""
    for spelling in spellings(name):
        parts = _without_ids(spelling) if effect.access.kind in _KINDS_WITH_IDS else spelling
        access = replace(effect.access, name=concat(parts))
        yield replace(effect, access=access, closed=effect.closed or parts != spelling)


def with_choices_made(effect: Effect) -> Iterable[Effect]:
    """Callers that only pick among the function's own names supply no text, so its flow stays, under each of them."""
    if not effect.deps:
        return (effect,)
    parts = parts_of(effect.access.name)
    made = [part.fallback or part if type(part) is Param and part.name == CHOICE else part for part in parts]
    name = concat(made)
    return (effect,) if name.deps else named(replace(effect, closed=True), name)


def _without_ids(spelling: Spelling) -> Spelling:
    if not any(isinstance(part, str) and _letters(part) for part in spelling):
        return spelling
    return tuple(
        RUN_TIME if type(part) is Param and _is_id(part, position) else part for position, part in enumerate(spelling)
    )


def _is_id(hole: Param, position: int) -> bool:
    if hole.fallback is not None:
        return False
    if position == 0:
        return bool(_IDENTIFIER.search(hole.name))
    return not _NAMING.search(hole.name)
