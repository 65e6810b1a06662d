"""Follows a template's attribute chains from the values of its context, so that the relations it walks get flows."""

from collections.abc import Callable, Collection, Mapping

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    Const,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Seq,
    Value,
    literal,
    options,
    possibilities,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.orm import Orm, Rendering
from analyzer.templates import CALL, EACH, Chain, Handover, Syntax, Templates

_WRITING = frozenset({"save", "delete", "create", "update", "add", "remove", "clear", "set"})
"""Django refuses to call these from a template. In a chain they are far more often a key or a flag."""


class TemplateWalker:
    """`is_called` says whether the template calls a value by itself, and `hand_over` runs a filter or tag."""

    def __init__(
        self,
        orm: Orm,
        syntax: Syntax,
        is_called: Callable[[Value], bool] = lambda value: False,
        hand_over: Callable[[Frame, Handover, Value], None] = lambda frame, handover, value: None,
    ) -> None:
        self._orm = orm
        self._templates = Templates(orm.world.tree.paths, orm.world.tree.read, syntax)
        self._is_called = is_called
        self._hand_over = hand_over
        self._in_layouts: dict[Chain, None] = {}
        """The chains from shared variables that are not in the rendered file itself."""

    def render(self, frame: Frame, names: Value, context: Value, shared: Mapping[str, Value] | None = None) -> None:
        """Records at the frame's line what a template reads. `names` may be a list of names to choose from.

        `shared` is what every template is given. It is followed here only in the template's own file: what a layout
        reads from it would otherwise be listed under every page. `walk_layouts` follows the rest.
        """
        frame.needs_text(names)
        held = [each for option in possibilities(names) for each in (option.items if type(option) is Seq else [option])]
        if any(map(_comes_from_callers, options(context))):
            frame.needs_type(context)
            # A parameter that is annotated as a dictionary counts as data, whose type is never asked for.
            frame.needs_text(context)
        known: dict[tuple[str, ...], Value | None] = {}
        for entries in (each.entries for each in options(context) if type(each) is Map):
            for key, value in entries:
                if (variable := literal(key)) and (followed := _worth_following(value)):
                    known[variable,] = union([known.get((variable,)) or followed, followed])
        own = {literal(key) for each in options(context) if type(each) is Map for key, _ in each.entries}
        added = {name: _worth_following(value) for name, value in (shared or {}).items() if name not in own}
        known |= {(name,): value for name, value in added.items() if value}
        for name in filter(None, map(literal, held)):
            if known:
                self._walk(frame, name, known, added)
            if frame.with_columns:
                values = tuple((path, value) for path, value in known.items() if value)
                rendering = Rendering(frame.module, frame.line, name, values)
                self._orm.renderings[rendering] = self._templates.every_chain(name)

    def _walk(
        self, frame: Frame, name: str, known: dict[tuple[str, ...], Value | None], shared: Collection[str]
    ) -> None:
        for chain in self._templates.chains(name):
            if chain.variable in shared and not chain.path.endswith(name):
                self._in_layouts[chain] = None
            else:
                self._follow(frame, chain, known)
        for unparsed in self._templates.unparsed:
            self._orm.world.note_unread(unparsed, "it is not valid Jinja")
        if name in self._templates.cut_short:
            self._orm.world.note_limit("TEMPLATE_STEPS", frame.module, frame.line)

    def walk_layouts(self, frame: Frame, shared: Mapping[str, Value]) -> None:
        """Records once, at the frame's line, what all layouts and includes read from some shared variables."""
        known: dict[tuple[str, ...], Value | None] = {(name,): _worth_following(each) for name, each in shared.items()}
        for chain in sorted(self._in_layouts, key=lambda each: (each.path, each.line)):
            self._follow(frame, chain, known)

    def _follow(self, frame: Frame, chain: Chain, known: dict[tuple[str, ...], Value | None]) -> None:
        path: tuple[str, ...] = (chain.variable,)
        value = known.get(path)
        for step in chain.steps:
            if value is None:
                break
            path += (step,)
            if path not in known:
                with self._orm.because(frame, f"template {chain.path}:{chain.line}"):
                    known[path] = _worth_following(self._step(frame, value, step))
            value = known[path]
        if value is not None and chain.given_to:
            self._hand_over(frame, chain.given_to, value)

    def _step(self, frame: Frame, value: Value, step: str) -> Value:
        if step == EACH:
            return frame.element(value)
        if step == CALL:
            callees = [each for each in options(value) if _is_method(each)]
            # With no callee left, the value is the result of a call that was made when the method was read.
            return union([frame.call(each, NO_ARGUMENTS) for each in callees]) if callees else value
        if step.isdecimal():
            return frame.item(value, Const(int(step[:9])))
        if step in _WRITING:
            return NONE
        found = frame.attribute(value, step)
        return union([frame.call(each, NO_ARGUMENTS) if self._is_called(each) else each for each in options(found)])


def _comes_from_callers(context: Value) -> bool:
    """Whether a context is a parameter, or holds the entries of one, as `**kwargs` does."""
    entries = context.entries if type(context) is Map else ()
    return type(context) is Param or any(literal(key) is None and (key.deps or value.deps) for key, value in entries)


def variables_in(contexts: list[Value]) -> dict[str, Value]:
    """The entries of the dictionaries that context processors return."""
    entries = [entry for each in contexts if type(each) is Map for entry in each.entries]
    return {name: value for key, value in entries if (name := literal(key))}


def _is_method(value: Value) -> bool:
    return type(value) is Func or (type(value) is Member and type(value.receiver) in (Handle, Map))


def _worth_following(value: Value) -> Value | None:
    """The options of a value that may be, or hold, a row or a query."""
    kept = [
        each
        for each in options(value)
        if type(each) in (Instance, Handle, Seq, Map) or _is_method(each) or (type(each) is Param and each.exact)
    ]
    return union(kept) if kept else None
