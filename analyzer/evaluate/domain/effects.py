"""Effects: flows while they are being evaluated, with a name that may still depend on parameters."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.access import Access
from analyzer.evaluate.domain.columns import COLUMNS
from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.parameters import ParamSet
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.text import Piece, Spelling, concat, pattern, spellings
from analyzer.evaluate.domain.values import CHOICE, RUN_TIME, Const, Param, Setting, Text, Value, past_limit
from analyzer.flows.endpoints import API_PREFIX
from analyzer.flows.kinds import KINDS

# In a key or path, a parameter is taken for an id, and becomes `*`, unless its name is like `prefix` or `queue`.
_KINDS_WITH_IDS = frozenset(prefix for prefix, kind in KINDS.items() if kind.names_hold_ids)
_NAMING = re.compile(
    r"(?:^|_)(?:keys?|prefix|suffix|namespace|ns|path|urls?|uri|endpoint|route|channel|queue|topic|stream|host|"
    r"hostname|base|domain|root|resource|pattern|template|format|action|method|collection|table)$",
    re.IGNORECASE,
)
# Parameters such as `args` may be a name or an id. They count as ids if the text around them has enough letters.
_VAGUE = re.compile(r"(?:^|_)(?:args|kwargs|parts)$|^$", re.IGNORECASE)
_ENOUGH_LETTERS = 16
_IDENTIFIER = re.compile(r"(?:^|_)(?:ids?|uuid|pk|token|code|email|user|username)$", re.IGNORECASE)
_REST_OF_PATH = re.compile(r"(?:^|_)(?:query|command|operation|tail|subpath|subresource)$", re.IGNORECASE)
_ORIGIN = re.compile(r"^[^/]*://[^/]*|^[^/]*[*.:][^/]*")
_QUERY = re.compile(r"\?(?:\w+=|$)")
_TOO_MANY = past_limit("PENDING_FLOWS", "too many flows of one function take their names from its callers")
_WORD = re.compile(r"[^\W_]")
_SCHEME = re.compile(r"^https?://")


class Site(Struct, frozen=True, cache_hash=True, gc=False):
    module: ModuleInfo
    line: int


class Anchor(Struct, frozen=True):
    """A line in a method whose object named a flow. The flow is listed there if all objects give the same names."""

    site: Site
    names: frozenset[str]


class Effect(Struct, frozen=True, cache_hash=True, gc=False):
    line: int
    """In the function being evaluated."""
    origin: Site
    """Where the library is called."""
    home: Site
    """The line that last added text to the name. The flow is listed there, unless a caller adds more."""
    access: Access
    """Its name is a single spelling, never a union."""
    anchors: tuple[Anchor, ...] = ()
    """Innermost first."""
    closed: bool = False
    """Whether its name is final, because the parameters in it were taken for ids or given up."""
    closure: Function | None = None
    """The nested function that makes it, if the function around that returns it."""
    calls_without_gain: int = 0
    """How many calls it has passed through since its name last gained text."""

    @property
    def deps(self) -> ParamSet:
        return self.access.name.deps

    @property
    def key(self) -> "EffectKey":
        """Identifies the flow across the runs of its function, whatever its name."""
        return self.line, self.origin, self.access.kind, self.access.writes

    @property
    def is_of_columns(self) -> bool:
        return self.access.kind == COLUMNS

    @property
    def is_uncertain(self) -> bool:
        return bool(self.access.details) and "may" in dict(self.access.details)

    @property
    def is_guessed_table(self) -> bool:
        access = self.access
        return access.kind == "db" and (access.is_lead or any(key == "guess" for key, _ in access.details))

    @property
    def printed(self) -> str:
        name = self.access.name
        return name.value if type(name) is Const and type(name.value) is str else _printed(name)


EffectKey = tuple[int, Site, str, bool]


def parts_of(name: Value) -> Spelling:
    if type(name) is Const:
        return (RUN_TIME if name.value is None else str(name.value),)
    return name.parts if type(name) is Text else (name,)


@lru_cache(maxsize=8192)
def _printed(name: Value) -> str:
    return pattern(parts_of(name))


@lru_cache(maxsize=8192)
def known_characters(name: Value) -> int:
    """How much of a name is known: 0 when nothing identifies the resource."""
    return sum(
        _letters(part) if isinstance(part, str) else 1 if type(part) is Setting else 0 for part in parts_of(name)
    )


def _letters(text: str) -> int:
    return len(_WORD.findall(_SCHEME.sub("", text)))


def named(effect: Effect, name: Value) -> Iterator[Effect]:
    """The effect under each spelling of a name."""
    if type(name) is Const and name.value and type(name.value) is str and effect.access.kind not in _KINDS_WITH_IDS:
        # By far the commonest case, a table's plain name.
        yield effect if name == effect.access.name else replace(effect, access=replace(effect.access, name=name))
        return
    found = spellings(name)
    kept = _identifying(found, effect.access.kind) if effect.access.kind in _KINDS_WITH_IDS else found
    for parts in kept:
        access = replace(effect.access, name=concat(parts))
        yield replace(effect, access=access, closed=effect.closed or parts not in found)


def _identifying(found: list[Spelling], kind: str) -> list[Spelling]:
    """Keys and paths without what only tells one row from another: ids, and a query string."""
    return list(dict.fromkeys(_without_ids(_without_query(each), kind) for each in found))


def _without_query(spelling: Spelling) -> Spelling:
    for position, part in enumerate(spelling):
        if isinstance(part, str) and (query := _QUERY.search(part)):
            return (*spelling[:position], part[: query.start()])
    return spelling


def within_limit(effects: list[Effect], offset: int) -> list[Effect]:
    """A function's flows, with the pending ones made final if there are too many to pass to every caller."""
    waiting = [each for each in effects if each.deps >> offset]
    if len(waiting) > limits.PENDING_FLOWS:
        unnamed = [replace(each, access=replace(each.access, name=_TOO_MANY)) for each in waiting]
        return list(dict.fromkeys([*(each for each in effects if not each.deps >> offset), *unnamed]))
    keys = {each for each in waiting if each.access.kind in _KINDS_WITH_IDS and each.calls_without_gain}
    if len(keys) <= limits.PENDING_KEYS:
        return effects
    return [
        result
        for each in effects
        for result in (
            named(replace(each, closed=True), erase_parameters(each.access.name)) if each in keys else (each,)
        )
    ]


def with_choices_made(effect: Effect) -> Iterable[Effect]:
    """Expands `TABLES[kind]` into a flow for each value. They stay here, since `kind` adds no text.

    A table of endpoints is not expanded: the caller that picks one is the code that asks for it.
    """
    if not effect.deps or effect.access.kind == "http":
        return (effect,)
    parts = parts_of(effect.access.name)
    made = [part.fallback or part if type(part) is Param and part.name == CHOICE else part for part in parts]
    name = concat(made)
    return (effect,) if name.deps else named(replace(effect, closed=True), name)


def _without_ids(spelling: Spelling, kind: str) -> Spelling:
    parts: list[Piece] = []
    letters = sum(_letters(part) for part in spelling if isinstance(part, str))
    for position, part in enumerate(spelling):
        is_id = letters and type(part) is Param and _is_id(part, position, letters)
        if is_id and kind == "http" and type(part) is Param and not _IDENTIFIER.search(part.name):
            is_id = _has_path_word(spelling[:position]) and not _REST_OF_PATH.search(part.name)
        parts.append(RUN_TIME if is_id else part)
    return tuple(parts)


def _has_path_word(start: Spelling) -> bool:
    """Whether the start of a URL has a word past its host and `/api/v1`. Until it does, a hole names what is asked."""
    text = _ORIGIN.sub("", "".join(part if isinstance(part, str) else "*" for part in start))
    return any(_WORD.search(each) and not API_PREFIX.fullmatch(each) for each in text.split("/"))


def _is_id(hole: Param, position: int, letters: int) -> bool:
    if hole.fallback is not None:
        return False
    if position == 0:
        return bool(_IDENTIFIER.search(hole.name))
    return not (_NAMING.search(hole.name) or (letters < _ENOUGH_LETTERS and _VAGUE.search(hole.name)))
