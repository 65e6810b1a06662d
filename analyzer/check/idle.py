"""Code that a change leaves in place, but that nothing runs any more, and how sure that is."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from pathlib import PurePosixPath

from analyzer.check.edits import Edits, any_word
from analyzer.check.live_text import FINDS_CODE_BY_NAME, LiveText
from analyzer.check.started_by_name import no_longer_named
from analyzer.check.states import State
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE, CallGraph, Link, Symbol, file_of, short_name, symbol_in
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.names import names_of
from analyzer.flows.schema import replay_schema
from analyzer.flows.schema.qualified import last_part

_REGISTERS = re.compile(r"\.(?:register_blueprint|include_router|add_routes|add_namespace|add_router|mount)\(")
_ABOUT_ROUTING = re.compile(
    r"rout|blueprint|\bbp\b|_bp\b|\bbp_|urls\b|\bmount|namespace|[(,=]\s*(?:app|api|application)\s*[,)]", re.IGNORECASE
)
_MAKES_AN_APPLICATION = re.compile(
    r"\b(?:\w*Flask|FastAPI|Quart|Sanic|Starlette|Bottle|Chalice|Celery|App|Application)\("
)
_CALLED_BY_FRAMEWORKS = re.compile(
    r"__\w+|(?:get|post|put|patch|delete|save|create|update|clean|validate|perform|form|handle|run|process|on|do)(?:_\w+)?"
)
_IS_NO_USE = re.compile(r"(?:async def|def|class|from|import|__all__)\b")


def route_key(route: Flow) -> tuple[str, str]:
    return route.resource, route.operation


class Idle:
    def __init__(self, before: State, after: State, edits: Edits, text: LiveText) -> None:
        self._before, self._after, self._edits, self._text = before, after, edits, text

    @cached_property
    def flows(self) -> set[Flow]:
        """The flows of the working tree whose functions nothing leads to any more."""
        unnamed = self._unnamed()
        lost = _no_longer_reached(
            self._before.graph, self._after.graph, self._unstarted() | self._unregistered() | unnamed
        )
        # An SQL file is not in the call graph. What it defines lives on in the database.
        lost |= unnamed.difference(self._symbols, (flow.symbol for flow in self._after.file.flows if flow.details.view))
        idle = {flow for flow in self._after.file.flows if flow.symbol in lost and _is_work(flow)} if lost else set()
        return idle | self._untriggered() | self._unloaded_tasks()

    def _unloaded_tasks(self) -> set[Flow]:
        """Celery's tasks in a module that the worker no longer imports. It finds a `tasks` module by itself."""
        own = (flow for flow in self._after.file.flows if flow.repo == self._edits.repo and not _is_work(flow))
        tasks = [flow for flow in own if flow.details.rule.startswith("celery.") and "tasks" not in flow.path]
        off = set(filter(self._is_switched_off, {flow.code for flow in tasks}))
        return {flow for flow in tasks if flow.code in off}

    def _unregistered(self) -> set[str]:
        """The signal handlers whose module is no longer imported, and the functions that a decorator only wraps.

        An unknown decorator may register a function, but hardly one that the code used to call itself.
        """
        called = {link.callee for link in self._before.graph.links if link.kind == "call"}

        def is_off(symbol: Symbol) -> bool:
            if symbol.entries:
                is_handler = all(entry.kind == "signal" for entry in symbol.entries)
                return is_handler and symbol_in(file_of(symbol.id)) in self._unloaded and "models" not in symbol.id
            return bool(symbol.exposed and symbol.exposed.through == "decorator" and symbol.id in called)

        return {each.id for each in self._after.graph.symbols if is_off(each)}

    def _unnamed(self) -> set[str]:
        """The scripts, commands, classes and functions that only a removed line of text started."""
        repo = self._edits.repo
        paths = {flow.path for flow in self._after.file.flows if flow.repo == repo and not flow.ran_once}
        paths.update(file.path for file in map(file_of, self._symbols) if file.repo == repo)
        found = no_longer_named(self._edits, self._text, paths)
        starts = {symbol_in(CodeNode.of(repo, path), name) for path, name in found}
        return starts | {each for each in self._symbols if each.rpartition(".")[0] in starts}

    def _untriggered(self) -> set[Flow]:
        """The flows of the routines whose last trigger is gone."""
        then, now = (
            replay_schema(each for each in state.file.schema if each.kind != "column").triggered.keys()
            if any(each.relation == "trigger" for each in state.file.schema)
            else set[str]()
            for state in (self._before, self._after)
        )
        lost = then - now
        return {flow for flow in self._after.file.flows if last_part(flow.details.view) in lost} if lost else set()

    @cached_property
    def routes(self) -> list[Flow]:
        """The routes of the base that are still written, but that no application includes any more."""
        routes = [flow for flow in self._after.file.flows if flow.details.serves]
        cut_off = self._cut_off(routes)
        served = {route_key(flow) for flow in routes if not flow.details.unregistered and flow not in cut_off}
        lost = set(map(route_key, routes)) - served
        then = (flow for flow in self._before.file.flows if flow.details.serves and not flow.details.unregistered)
        return [flow for flow in then if route_key(flow) in lost]

    def doubt_about_route(self, route: Flow) -> str:
        """Why one of `routes` may be served all the same. Empty if the change adds nothing that could include it."""
        words = re.compile(rf"\b{re.escape(_module_name(route.path))}\b|{_ABOUT_ROUTING.pattern}", re.IGNORECASE)
        added = (*self._text.find_added(words), *self._text.find_added(FINDS_CODE_BY_NAME))
        place = next((place for place, text in added if not text.startswith("@")), None)
        if place is None and route.repo == self._edits.repo and not self._is_dropped_with_a_file(route):
            return ""
        where = f"; {place} may do so" if place else ""
        return f"it is still written, but the scan no longer sees an application include its router{where}"

    def is_surely_idle(self, flow: Flow) -> bool:
        """Whether one of `flows` is in a function that no live text names, and so are all that lead to it."""
        if flow.symbol not in self._uncalled or any(self._text.find_added(FINDS_CODE_BY_NAME)):
            return False
        leading = self._leading_to(flow)
        if any(file_of(each.id).repo != self._edits.repo or each.id not in self._uncalled for each in leading):
            return False
        named = self._text.find(any_word(self.names_leading_to(flow)))
        return all(_IS_NO_USE.match(text) or _is_within(place, leading) for place, text in named)

    def names_leading_to(self, flow: Flow) -> set[str]:
        """Those of the function of one of `flows`, and of the functions and classes that still lead to it."""
        names = {short_name(each.id) for each in self._leading_to(flow) if not each.id.endswith("__")}
        return names - {MODULE} or {_module_name(flow.path)}

    def _leading_to(self, flow: Flow) -> list[Symbol]:
        return [self._symbols[each] for each in _closure([flow.symbol], self._callers) if each in self._symbols]

    @cached_property
    def _callers(self) -> dict[str, list[str]]:
        return _grouped(self._after.graph.links, backwards=True)

    @cached_property
    def _symbols(self) -> dict[str, Symbol]:
        return {symbol.id: symbol for symbol in self._after.graph.symbols}

    @cached_property
    def _uncalled(self) -> set[str]:
        return _no_longer_reached(self._before.graph, self._after.graph, ())

    def _unstarted(self) -> set[str]:
        """The functions of the routes that are no longer included, and of the tasks that are no longer sent."""
        then, now = (
            {name for flow in state.file.flows if flow.kind == "task" and flow.writes for name in names_of(flow)}
            for state in (self._before, self._after)
        )
        routes, unsent = set(map(route_key, self.routes)), then - now
        started: dict[bool, set[str]] = defaultdict(set)
        for flow in self._after.file.flows if routes or unsent else ():
            if not _is_work(flow):
                started[route_key(flow) not in routes and flow.resource not in unsent].add(flow.symbol)
        return started[False] - started[True]

    def _cut_off(self, routes: list[Flow]) -> set[Flow]:
        """The routes that are declared or registered only by code which no longer runs."""
        own = [flow for flow in routes if flow.repo == self._edits.repo]
        if not own:
            return set()
        declaring = {flow: self._declaring(flow, self._callers.get(flow.symbol, ())) for flow in own}
        off = {file for file in set[CodeNode]().union(*declaring.values()) if self._is_switched_off(file)}
        return {flow for flow, files in declaring.items() if files <= off}

    def _declaring(self, route: Flow, users: Iterable[str]) -> set[CodeNode]:
        """The URL modules that list a view, or else its own file."""
        files = set(map(file_of, users))
        return {file for file in files if "urls" in file.path} or {route.code}

    def _is_switched_off(self, file: CodeNode) -> bool:
        """An application's own file is started from outside, whatever imports it."""
        dotted = ".".join(PurePosixPath(file.path).with_suffix("").parts[-2:])
        was_named = any(f"{dotted}{quote}" in self._edits.removed_text for quote in "\"'")
        is_imported = symbol_in(file) in self._loaded
        if not (self._registers_in_vain(file) or symbol_in(file) in self._unloaded or (was_named and not is_imported)):
            return False
        if any(map(_MAKES_AN_APPLICATION.search, self._edits.new_lines(file.path))):
            return False
        named = self._text.find(re.compile(rf"""\b{re.escape(dotted)}["':]"""))
        return all(place.file == file for place, _ in named)

    def _registers_in_vain(self, file: CodeNode) -> bool:
        """Whether the file includes its routers itself, in a function that has lost its last caller."""
        idle = [self._symbols[each] for each in self._uncalled if file_of(each) == file]
        lines = enumerate(self._edits.new_lines(file.path) if idle else (), 1)
        places = [Location(file.repo, file.path, at) for at, text in lines if _REGISTERS.search(text)]
        return bool(places) and all(_is_within(place, idle) for place in places)

    @cached_property
    def _loaded(self) -> set[str]:
        """The modules that another file uses."""
        return {each for used in _modules_used(self._after.graph).values() for each in used}

    @cached_property
    def _unloaded(self) -> set[str]:
        """The modules that a file which is still there has stopped importing, and that no other imports."""
        then = _modules_used(self._before.graph)
        return {each for user, used in then.items() if user in self._symbols for each in used} - self._loaded

    def _is_dropped_with_a_file(self, route: Flow) -> bool:
        """Whether the application went too. A package may keep its router for others to include."""
        module = symbol_in(route.code)
        users = [user for user, used in _modules_used(self._before.graph).items() if module in used]
        return bool(users) and not any(user in self._symbols for user in users)


def _is_work(flow: Flow) -> bool:
    """Whether its function does it, as against being the route or the task that the flow stands for."""
    return not flow.details.serves and (flow.kind != "task" or flow.writes)


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem


def _is_within(place: Location, symbols: Iterable[Symbol]) -> bool:
    return any(file_of(each.id) == place.file and each.first <= place.line <= each.last for each in symbols)


def _modules_used(graph: CallGraph) -> dict[str, set[str]]:
    used = defaultdict(set)
    for link in graph.links:
        if (user := file_of(link.caller)) != (file := file_of(link.callee)) and link.kind != "maybe":
            used[symbol_in(user)].add(symbol_in(file))
    return used


def _no_longer_reached(before: CallGraph, after: CallGraph, unstarted: Container[str]) -> set[str]:
    """The symbols that are left with nothing leading to them. The entries of the `unstarted` no longer count.

    A function that had no user before counts as a start, since code that we cannot see must be what calls it.
    """
    used = {link.callee for link in before.links if link.kind != "import" and link.caller != link.callee}
    called = {link.callee for link in before.links if link.kind == "call"}

    def is_idle_guess(link: Link) -> bool:
        """A base class from another package may call any method, but hardly one that the code used to call itself."""
        is_own = link.kind == "maybe" and link.callee.rpartition(".")[0] == link.caller
        return is_own and link.callee in called and not _CALLED_BY_FRAMEWORKS.fullmatch(short_name(link.callee))

    def reached(graph: CallGraph, stopped: Container[str]) -> set[str]:
        starts = (
            each.id
            for each in graph.symbols
            if each.id not in stopped and (each.entries or each.exposed or each.kind == "module" or each.id not in used)
        )
        return set(_closure(starts, _grouped(filterfalse(is_idle_guess, graph.links), backwards=False)))

    lost = {symbol.id for symbol in after.symbols} - reached(after, unstarted)
    return lost and lost & reached(before, ())


def _grouped(links: Iterable[Link], *, backwards: bool) -> dict[str, list[str]]:
    """The callees of each symbol or, `backwards`, its callers. An import runs nothing."""
    found = defaultdict(list)
    for link in links:
        if link.kind != "import":
            found[link.callee if backwards else link.caller].append(link.caller if backwards else link.callee)
    return found


def _closure(starts: Iterable[str], onward: dict[str, list[str]]) -> Iterator[str]:
    waiting = list(starts)
    seen = set(waiting)
    for symbol in waiting:
        yield symbol
        for each in onward.get(symbol, ()):
            if each not in seen:
                seen.add(each)
                waiting.append(each)
