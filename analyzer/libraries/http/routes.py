"""Walks from each application through its prefixes to every view, and gives each route its row."""

from collections.abc import Iterator, Mapping, Sequence

from analyzer import limits
from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import Piece, Spelling, spellings
from analyzer.evaluate.domain.values import (
    Class,
    Const,
    Func,
    Handle,
    ModuleRef,
    Setting,
    Value,
    class_behind,
    defined_at,
    literal,
    union,
)
from analyzer.evaluate.library import Access, Detail, World
from analyzer.flows.entries import Entry
from analyzer.libraries.http import views
from analyzer.libraries.http.patterns import PATTERN, VIEW, VIEWSET, Site, flattened, is_router, site_of
from analyzer.libraries.http.urls import ANY_VERB, READING, regex_paths, route_path


def serve(world: World, site: Site, verb: str, path: str, code: Value, rule: str, *, registered: bool = True) -> None:
    """A route's row points the other way from a call's. One that answers every method has a row each way."""
    module, line = site
    details: list[tuple[Detail, Value]] = [("serves", Const("yes"))]
    if not registered:
        details.append(("unregistered", Const("yes")))
    if hosts := world.deployment.hosts(module.path):
        details.append(("hosts", union(map(Const, hosts))))
    frame = world.frame(module, line)
    for writes in (True, False) if verb == ANY_VERB else (verb in READING,):
        frame.touch(Access("http", Const(world.tree.name + path), verb, writes, rule, tuple(details)))
    world.mark_entry(code, Entry.route(verb, path))


class Routes:
    def __init__(self, world: World, added: Mapping[Value, Sequence[Value]]) -> None:
        self._world = world
        self._added = added
        self._prefixes: dict[Value, set[str]] = {}
        self._open: list[Value] = []

    def emit(self, url_modules: Sequence[ModuleInfo]) -> None:
        """A router or URL module that nothing is seen to include is served under its own prefix."""
        holders = [*map(ModuleRef, url_modules), *self._added]
        included = {inner for holder in holders for inner in self._included(holder) if inner != holder}
        for holder in sorted(holders, key=lambda holder: holder in included):
            if holder not in self._prefixes:
                self._enter(holder, "", None)

    def _entries(self, holder: Value) -> Sequence[Value]:
        if type(holder) is ModuleRef:
            patterns = self._world.lookup(holder.info, "urlpatterns")
            return list(flattened(patterns)) if patterns else []
        return self._added.get(holder, ())

    def _targets(self, entry: Handle) -> Iterator[Value]:
        site = site_of(entry)
        for index, target in enumerate(flattened(entry.need("target"))):
            # `include((patterns, "namespace"))` names a module only in first place. Django's `url` may name its view.
            if (dotted := literal(target)) and site and (entry.get("mounts") or entry.get("django")) and not index:
                yield self._world.resolve(dotted, site[0])
            else:
                yield target

    def _included(self, holder: Value) -> Iterator[Value]:
        waiting = list(self._entries(holder))
        for entry in waiting:
            if type(entry) is Handle and entry.kind == PATTERN:
                waiting += self._targets(entry)
            else:
                yield entry

    def _enter(self, holder: Value, prefix: str, via: Handle | None) -> None:
        if type(holder) is Handle and not (via and via.get("replaces")):
            prefix = _joined(prefix, _texts(holder.get("prefix"), "")[0])
        seen = self._prefixes.setdefault(holder, set())
        if holder in self._open or prefix in seen:
            return
        if len(seen) >= limits.ROUTER_PREFIXES:
            if site := via and site_of(via):
                self._world.note_limit("ROUTER_PREFIXES", *site)
            return
        seen.add(prefix)
        self._open.append(holder)
        for entry in self._entries(holder):
            self._follow(entry, prefix, None)
        self._open.pop()

    def _follow(self, target: Value, prefix: str, via: Handle | None) -> None:
        if is_router(target) or type(target) is ModuleRef:
            self._enter(target, prefix, via)
        elif type(target) is Handle and target.kind == PATTERN:
            for inner in self._targets(target):
                leads_on = is_router(inner) or (type(inner) is Handle and inner.kind == PATTERN)
                for written in _texts(target.get("path"), "" if leads_on else "*"):
                    for text in regex_paths(written) if target.get("regex") else [written]:
                        self._follow(inner, prefix + text if target.get("django") else _joined(prefix, text), target)
        elif via is not None and not via.get("mounts") and not via.get("replaces"):
            self._view(views.innermost(target), prefix, via)

    def _view(self, view: Value, path: str, entry: Handle) -> None:
        declared = site_of(entry)
        if declared and (name := literal(entry.get("name"))):
            self._name(view, name, declared[0])
        for answer in self._answers(view, entry):
            own = defined_at(answer.code)
            at_decorator = entry.get("decorates") and type(view) is Func
            site = own if own and own[0].tree is self._world.tree and not at_decorator else declared
            if site and site[0].tree is self._world.tree:
                full = route_path(path.rstrip("/") + answer.path if answer.path else path)
                serve(
                    self._world,
                    site,
                    answer.verb,
                    full,
                    answer.code,
                    "http.route",
                    registered=self._is_served(self._open[0]),
                )

    def _is_served(self, outermost: Value) -> bool:
        """Whether a router that nothing includes is an application. A URL module may be: settings name it."""
        return type(outermost) is not Handle or not outermost.get("part")

    def _name(self, view: Value, name: str, urls: ModuleInfo) -> None:
        """The name goes when the view does, or the module that declares it if the view is a library's."""
        namespace = literal(urls.names.get("app_name"))
        code = view.get("class") if type(view) is Handle else view
        holder = code if code and defined_at(code) else ModuleRef(urls)
        self._world.name_route(holder, f"{namespace}:{name}" if namespace else name)

    def _answers(self, view: Value, entry: Handle) -> list[views.Answer]:
        if (suffix := entry.get("responders")) is not None:
            resource = class_behind(view)
            return views.responder_answers(resource, literal(suffix) or "") if resource else []
        listed = views.verbs_in(entry.get("methods"))
        held = view if type(view) is Handle and view.kind in (VIEW, VIEWSET) else None
        cls = held.get("class") if held else view
        if type(cls) is Class and entry.get("every_method"):
            return [views.Answer(verb, cls) for verb in listed]
        if type(cls) is Class:
            if held and held.kind == VIEWSET:
                return views.viewset_answers(self._world, cls.info, held)
            answers = views.class_answers(cls.info, held.get("actions") if held else None)
            return [answer for answer in answers if not listed or answer.verb in (*listed, ANY_VERB)]
        if type(view) is Func and entry.get("django"):
            listed = views.django_verbs(self._world, view.function)
        elif type(view) is not Func and not _is_library_view(view, entry):
            return []
        unknown = entry.get("django") or entry.get("methods")
        return [views.Answer(verb, view) for verb in listed or [ANY_VERB if unknown else "GET"]]


def _is_library_view(view: Value, entry: Handle) -> bool:
    """Such as `LoginView.as_view()`, as against something unknown that may hold more patterns."""
    return bool(views.verbs_in(entry.get("methods"))) or (type(view) is Handle and view.kind == VIEW)


def _texts(path: Value | None, hole: str) -> list[str]:
    """The best known spellings, with each setting's value nearest production. An unknown prefix is taken as empty."""
    written = (spellings(path, fallbacks=True) if path else None) or [()]
    found = [[piece for part in each for piece in _opened(part)] for each in written]
    known = [each for each in found if all(isinstance(piece, str) for piece in each)] or found
    return ["".join(piece if isinstance(piece, str) else hole for piece in each) for each in known]


def _opened(part: Piece) -> Spelling:
    if type(part) is not Setting:
        return (part,)
    return tuple(piece for piece in spellings(part, settings=True)[0] if type(piece) is not Setting)


def _joined(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix
