"""Puts each flow at its final place, and spells out its name and details."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from analyzer import limits
from analyzer.evaluate.domain.definitions import symbol_at
from analyzer.evaluate.domain.effects import Effect, Site, known_characters, parts_of
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.text import Spelling, concat, pattern, spellings
from analyzer.evaluate.domain.values import RUN_TIME, Setting, Unknown, Value, literal, possibilities
from analyzer.evaluate.library import Access, Detail, Respell
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.results.finalise import FinalEffects
from analyzer.flows.flow import ALTERNATIVES, NO_DETAILS, Flow
from analyzer.flows.graph import name_of
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource

_AnchorKey = tuple[Site, Site, str, bool, bool]
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|\?[\w-]+=.*")
_API_VERSION = re.compile(r"/v\d+(?:\.\d+)?/")
_CONTROL = re.compile(r"\s+")
_FIELDS: dict[Detail, tuple[str, Callable[[list[str]], object]]] = {
    "key": ("keys", tuple),
    "queue": ("queues", tuple),
    "takes": ("takes", tuple),
    "passes": ("passes", tuple),
    "hosts": ("hosts", tuple),
    "serves": ("serves", bool),
    "unregistered": ("unregistered", bool),
    "view": ("view", ALTERNATIVES.join),
    "may": ("may", ALTERNATIVES.join),
    "guess": ("guess", ALTERNATIVES.join),
}
"""For each detail of an access, its field in `Details` and how its possible texts become that field's value."""


@dataclass(slots=True)
class Placed:
    site: Site
    effect: Effect
    waits_in: str = ""
    """The function whose callers in other repositories would name it better."""


def place(world: Interpreter, found: FinalEffects) -> list[Placed]:
    scanned = set(world.modules())
    held = _agreed_anchors(world, [*(effect for _, effect in found.effects), *found.trials])

    held_by_calls = held | _anchors_of_one_endpoint(world, [effect for _, effect in found.effects])

    def anchored(effect: Effect, among: set[_AnchorKey] = held_by_calls) -> Site | None:
        if (effect.home.module, effect.home.line, effect.home.line) in world.graph.started_lines:
            # A line that is an entry by itself, such as a task of a DAG, keeps the names that it gives.
            return None
        return next((anchor.site for anchor in effect.anchors if _anchor_key(anchor.site, effect) in among), None)

    def reportable(site: Site, otherwise: Site) -> Site:
        is_elsewhere = site.module.tree is not world.tree and not site.module.is_installed
        return site if site.module in scanned or is_elsewhere else otherwise

    generic = _shared_query_runners(found)
    placed = [
        Placed(site if effect.home in generic else reportable(anchored(effect) or effect.home, site), effect)
        for site, effect in found.effects
    ]
    agreed = [Placed(site, effect) for effect in found.trials if (site := anchored(effect, held))]
    best = {
        _anchor_key(each.site, each.effect): known_characters(each.effect.access.name)
        for each in agreed
        if not each.effect.is_of_columns
    }
    placed = [each for each in placed if not _is_bettered(each, best)] + agreed
    for function, effect in found.uncalled:
        own = Site(function.module, effect.line)
        placed.append(Placed(effect.home if effect.home.module in scanned else own, effect, function.id))
    # Many callers lead to the same flow.
    distinct = {(each.site, each.effect.origin, each.effect.access, each.waits_in): each for each in placed}
    placed = _without_subsumed(_without_repeated_stages(list(distinct.values())))
    sent = [v for v in placed if v.effect.access.kind == "http" and known_characters(v.effect.access.name)]
    requests = {(v.site, v.effect.access.operation) for v in sent}
    spelled_out = (v for v in found.spelled_out if (v.home, v.access.operation) not in requests)
    return placed + [Placed(v.home, v) for v in spelled_out if v.home.module in scanned]


def _is_bettered(placed: Placed, best: dict[_AnchorKey, int]) -> bool:
    """Whether a trial told more of a name. A whole name stays, since one line may touch several resources."""
    name = placed.effect.access.name
    return not literal(name) and known_characters(name) < best.get(_anchor_key(placed.site, placed.effect), 0)


def _without_subsumed(placed: list[Placed]) -> list[Placed]:
    """Drops a name that another of the same call covers: `events-*-q1` beside `events-*`."""
    patterns: dict[_AnchorKey, set[str]] = defaultdict(set)
    for each in placed:
        if "*" in each.effect.printed and known_characters(each.effect.access.name) and not each.effect.is_of_columns:
            patterns[_anchor_key(each.site, each.effect)].add(each.effect.printed)

    def is_subsumed(each: Placed) -> bool:
        name, siblings = each.effect.printed, patterns.get(_anchor_key(each.site, each.effect), set())
        return (
            name in siblings
            and len(siblings) < limits.COMPARED_PATTERNS
            and any(_covers(other, name) and not _covers(name, other) for other in siblings)
        )

    return [each for each in placed if not is_subsumed(each)]


@lru_cache(maxsize=4096)
def _covers(general: str, name: str) -> bool:
    """Each wildcard may take one segment, so that `user-*` does not swallow `user-*-orders`."""
    first, *middle, last = map(re.escape, general.split("*"))
    # Atomic groups, since plain ones backtrack for ever over many wildcards.
    return re.fullmatch(first + "".join(rf"(?>[\w*]+?{each})" for each in middle) + rf"[\w*]+{last}", name) is not None


def _shared_query_runners(found: FinalEffects) -> set[Site]:
    """The lines that run other functions' queries on many tables, none of them common to all: a paginator's."""
    names: dict[Site, dict[Site, set[str]]] = defaultdict(lambda: defaultdict(set))
    for site, effect in found.effects:
        if effect.access.stage == "runs" and effect.home != site and known_characters(effect.access.name):
            names[effect.home][site].add(effect.printed)
    return {
        home
        for home, by_caller in names.items()
        if len(set.union(*by_caller.values())) > limits.TABLES_OF_QUERY_RUNNER
        and not set.intersection(*by_caller.values())
    }


def _anchor_key(site: Site, effect: Effect) -> _AnchorKey:
    return site, effect.origin, effect.access.kind, effect.access.writes, effect.is_uncertain


def _agreed_anchors(world: Interpreter, effects: Iterable[Effect]) -> set[_AnchorKey]:
    """The places where all callers lead to the same names."""
    contexts: dict[_AnchorKey, set[frozenset[str]]] = defaultdict(set)
    names: dict[_AnchorKey, set[str]] = defaultdict(set)
    for effect in effects:
        for anchor in effect.anchors:
            if anchor.site.module.tree is world.tree:
                key = _anchor_key(anchor.site, effect)
                contexts[key].add(anchor.names)
                names[key].add(effect.printed)
    held = {key for key, seen in contexts.items() if len(names[key]) == 1 or (len(seen) == 1 and all(seen))}
    # A flow that only may happen, such as a cascade, is listed with the certain one that causes it.
    return {key for key in held if (*key[:-1], False) in held or (*key[:-1], False) not in contexts}


def _anchors_of_one_endpoint(world: Interpreter, effects: Iterable[Effect]) -> set[_AnchorKey]:
    """The lines of an API client whose callers all ask for one path, though maybe of several versions of the API."""
    paths: dict[_AnchorKey, set[str]] = defaultdict(set)
    for effect in effects:
        for anchor in effect.anchors if effect.access.kind == "http" else ():
            if anchor.site.module.tree is world.tree:
                paths[_anchor_key(anchor.site, effect)].add(_API_VERSION.sub("/", effect.printed))
    return {key for key, seen in paths.items() if len(seen) == 1}


def _without_repeated_stages(placed: list[Placed]) -> list[Placed]:
    """A function that builds a query step by step gets one flow for it: where it runs it, else at the first step."""

    def subject(each: Placed) -> tuple[str, str]:
        return symbol_at(each.site.module, each.site.line), each.effect.printed

    run: dict[tuple[str, str], float] = defaultdict(int)
    for each in placed:
        if each.effect.access.stage == "runs":
            # A query built after a write is another query.
            run[subject(each)] = max(run[subject(each)], each.site.line if each.effect.access.writes else math.inf)
    kept = [each for each in placed if each.effect.access.stage != "builds"]
    first: dict[tuple[tuple[str, str], bool], Placed] = {}
    built = [each for each in placed if each.effect.access.stage == "builds"]
    for each in sorted(built, key=lambda each: (each.effect.is_uncertain, each.site.line)):
        if each.site.line > run[subject(each)]:
            first.setdefault((subject(each), each.effect.access.writes), each)
    return kept + list(first.values())


def row(world: Interpreter, placed: Placed) -> Flow:
    site, origin, access = placed.site, placed.effect.origin, placed.effect.access
    (name, key), *others = names_of(access) or [("", "")]
    settings = list(_settings_in(access.name))
    fields = {
        "function": name_of(symbol_at(site.module, site.line)),
        "rule": access.rule,
        **({"keys": (key,)} if key else {}),
        **_details(access.details),
        "settings": tuple(dict.fromkeys(each.name for each in settings)) if _has_value(settings) else (),
        "also": tuple(Resource.of(access.kind, other) for other, _ in others if other),
        "scope": _scope(world, site, access, [name, *(other for other, _ in others)]),
        "via": (_seen_from(site, origin),) if origin != site else (),
        **({} if name else _explanation(access.name)),
    }
    location = Location(site.module.tree.name, site.module.path, site.line)
    resource = Resource.of(access.kind, name or "?")
    return Flow.at(location, access.operation, resource, access.writes, NO_DETAILS.updated(**fields))


def _scope(world: Interpreter, site: Site, access: Access, names: list[str]) -> str:
    own = world.deployment.scope(site.module.path) if site.module.tree is world.tree else ""
    if access.kind == "http":
        return own
    if not any("${" in name for name in names):
        return ""
    return next((each.scope for each in _settings_in(access.name) if each.scope), own)


def _seen_from(site: Site, origin: Site) -> Location:
    repo = "" if origin.module.tree is site.module.tree else origin.module.tree.name
    return Location(repo, origin.module.path, origin.line)


def names_of(access: Access) -> list[tuple[str, str]]:
    """Every name of a flow with its object key: those with all settings known first, the nearest production leading."""
    return _names(access.name, access.respell)


@lru_cache(maxsize=4096)
def _names(name: Value, respell: Respell | None) -> list[tuple[str, str]]:
    printed = [_printed(each) for each in spellings(name, settings=True, fallbacks=True)]
    respelled = [respell(each) if respell else (each, "") for each in printed]
    unique = {name if _identifies(name) else "": key for name, key in reversed(respelled)}
    order = dict.fromkeys(name if _identifies(name) else "" for name, _ in respelled)
    return sorted(((name, unique[name]) for name in order), key=lambda each: (not each[0], "${" in each[0]))


def _identifies(name: str) -> bool:
    return bool(re.search(r"[^\W_]", name))


def _printed(spelling: Spelling) -> str:
    return _CONTROL.sub(" ", _CREDENTIALS.sub("", pattern(spelling))).strip()


def _settings_in(name: Value) -> Iterator[Setting]:
    for part in parts_of(name):
        if type(part) is Setting:
            yield part
            for option in part.options:
                yield from _settings_in(option)


def _has_value(settings: list[Setting]) -> bool:
    return any(
        type(each) not in (Setting, Unknown) and spellings(each) for one in settings for each in possibilities(one)
    )


@lru_cache(maxsize=4096)
def _details(given: tuple[tuple[Detail, Value], ...]) -> dict[str, object]:
    details: dict[str, object] = {}
    for key, value in given:
        # Only a resource's name may show a setting's value, and an object's key is none.
        opened = (
            spellings(erase_parameters(concat([value])), settings=key != "key", fallbacks=True)
            if spellings(value)
            else []
        )
        printed = sorted({text for each in opened if _identifies(text := _printed(each))})
        if key in ("takes", "passes"):
            # Their stars are Python's, and no unknown parts.
            printed = sorted(filter(None, map(literal, possibilities(value))))
        if printed:
            field, convert = _FIELDS[key]
            details.setdefault(field, convert(printed))
    return details


def _explanation(name: Value) -> dict[str, str]:
    holes = [part for each in spellings(name, settings=True) for part in each if type(part) is Unknown]
    cause = max(holes, key=lambda hole: (bool(hole.limit), hole != RUN_TIME), default=RUN_TIME)
    if cause.limit:
        remedy = "read this code yourself, or look at a runtime log"
    elif cause.origin:
        remedy = f"scan the repository that holds `{cause.origin.partition('.')[0]}` too, or write a rule for it"
    elif cause.parameter:
        remedy = "if other repositories call this code, scan them too; else look at a runtime log"
    else:
        remedy = "take the name from a constant or a setting, or look at a runtime log"
    return {"reason": cause.reason, "help": remedy}
