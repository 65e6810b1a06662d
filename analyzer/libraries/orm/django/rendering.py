"""Templates: the calls and views that render them, and the application's own filters and tags."""

import re
from dataclasses import dataclass
from functools import cached_property

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Func,
    Handle,
    Map,
    Member,
    Value,
    arguments,
    handle,
    options,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import leaves, strings
from analyzer.libraries.orm.core.templates import TemplateWalker, variables_in
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.middleware import listing
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import OVERRIDE, Part
from analyzer.libraries.orm.django.querysets import OWN_METHOD
from analyzer.libraries.orm.django.requests import request
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in
from analyzer.templates import Handover

_DOTTED = re.compile(r"(?!django\.)\w+(?:\.\w+)+")
_TEMPLATE = "django.template"
_REGISTERING = frozenset({"filter", "simple_tag", "inclusion_tag"})
SHORTCUTS = {"render": 1, "TemplateResponse": 1, "SimpleTemplateResponse": 0, "render_to_string": 0}
"""The functions that render, each with the position of the template's name. The context comes next."""


@dataclass(frozen=True)
class _Tag:
    function: Function
    takes_context: bool
    template: nodes.Expr | None
    """For an inclusion tag, the name of the template that it renders with its result."""


class Rendering(Part):
    kinds = (_TEMPLATE,)

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._walker = TemplateWalker(orm, "django", _is_called, self._hand_over)
        self._running: set[_Tag] = set()
        self._shared: dict[str, Value] | None = None
        self._added: dict[Function, dict[str, Value]] = {}
        """What each of the application's context processors adds."""

    def shortcut(self, position: int, frame: Frame, given: Arguments) -> None:
        names = given.find(position, "template_name", "template")
        context = given.get(position + 1, "context", "dictionary")
        # The request comes first, where a function takes one by position.
        with_request = position > 0 or given.get(None, "request") is not None
        if names and context:
            self.render(frame, names, context, with_request)
        elif names and (with_request or frame.with_columns) and not names.deps:
            self.walk(frame, names, RUN_TIME, with_request)

    def load(self, frame: Frame, given: Arguments) -> Handle:
        """What `get_template` and `select_template` give."""
        names = given.find(0, "template_name", "template_name_list") or RUN_TIME
        return handle(_TEMPLATE, {"names": names})

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        context = arguments.get(0, "context")
        if name != "render" or context is None or type(receiver) is not Handle:
            return None
        self.render(frame, receiver.need("names"), context)
        return RUN_TIME

    def render(self, frame: Frame, names: Value, context: Value, with_request: bool = False) -> None:
        """Records the querysets that a template is given as read, and then what it walks from its context."""
        for query in filter(None, map(self._managers.query_of, leaves(context))):
            self._orm.build(frame, query, query)
        self.walk(frame, names, context, with_request)

    def walk(self, frame: Frame, names: Value, context: Value, with_request: bool = False) -> None:
        self._walker.render(frame, names, context, self._from_processors(frame) if with_request else None)

    def _from_processors(self, frame: Frame) -> dict[str, Value]:
        """What context processors add: Django's `request` and `user`, and the results of the application's own."""
        if self._shared is None:
            # A processor may itself render a template.
            self._shared, world = {}, self._orm.world
            dotted = [each for each in strings(self._orm.project.setting("TEMPLATES")) if _DOTTED.fullmatch(each)]
            found = [each for name in dotted if type(each := world.resolve(name, frame.module)) is Func]
            results = [world.scratch(each.function.module).call(each, arguments([request()])) for each in found]
            self._added = {
                v.function: variables_in(list(options(result))) for v, result in zip(found, results, strict=True)
            }
            self._shared = {name: value for added in self._added.values() for name, value in added.items()}
        return {"request": request(), "user": self._orm.row(self._orm.catalog.user(frame.module)), **self._shared}

    def _hand_over(self, frame: Frame, handover: Handover, value: Value) -> None:
        for tag in self._tags.get(handover.function, ()):
            if isinstance(handover.argument, str):
                self._run(frame, tag, arguments((), {handover.argument: value}, RUN_TIME))
            else:
                self._run(frame, tag, arguments([*[RUN_TIME] * (handover.argument + tag.takes_context), value]))

    def _run(self, frame: Frame, tag: _Tag, given: Arguments) -> None:
        if tag in self._running:
            return
        self._running.add(tag)
        try:
            result = frame.call(Func(tag.function), given)
            if tag.template:
                self.walk(frame, self._frame_of(tag).evaluate(tag.template), result)
        finally:
            self._running.discard(tag)

    def _frame_of(self, tag: _Tag) -> Frame:
        return self._orm.world.frame(tag.function.module, tag.function.node.line)

    def finish(self) -> None:
        for tag in (each for tags in self._tags.values() for each in tags if each.template):
            self._run(self._frame_of(tag), tag, Arguments(more_positional=RUN_TIME))
        world = self._orm.world
        for processor, added in self._added.items():
            if processor.module.tree is world.tree:
                self._walker.walk_layouts(world.frame(processor.module, processor.node.line), added)
        for frame in listing(self._orm, "django.contrib.auth.context_processors.auth"):
            self._walker.walk_layouts(frame, {"user": self._orm.row(self._orm.catalog.user(frame.module))})
        for frame in listing(self._orm, "django.template.context_processors.request"):
            self._walker.walk_layouts(frame, {"request": request()})

    @cached_property
    def _tags(self) -> dict[str, list[_Tag]]:
        found: dict[str, list[_Tag]] = {}
        for module in self._orm.project.modules:
            if "templatetags" in module.path.split("/"):
                self._orm.project.run(module)
                for function in module.functions:
                    for name, tag in filter(None, (_registered(function, v.value) for v in function.node.decorators)):
                        found.setdefault(name, []).append(tag)
        return found


def _registered(function: Function, decorator: nodes.Expr) -> tuple[str, _Tag] | None:
    """The name and the tag that a decorator such as `@register.filter(name="total")` registers."""
    kind = next(words_in(decorator), "")
    if kind not in _REGISTERING:
        return None
    first = next(iter(decorator.args), None) if type(decorator) is nodes.Call else None
    keywords = {each.name: each.value for each in decorator.keywords} if type(decorator) is nodes.Call else {}
    name = keywords.get("name") or (first if kind == "filter" else None)
    template = first or keywords.get("filename") if kind == "inclusion_tag" else None
    tag = _Tag(function, "takes_context" in keywords, template)
    return str(name.value) if type(name) is nodes.Literal else function.name, tag


def _is_called(value: Value) -> bool:
    """Whether a value is a method that needs no argument, which a template calls when it reads it."""
    if type(value) is Func:
        parameters = value.function.node.parameters[value.receiver is not None :]
        return all(each.default is not None or each.kind in ("*", "**") for each in parameters)
    if type(value) is Member:
        return type(value.receiver) in (Handle, Map)
    return type(value) is Handle and value.kind in (OWN_METHOD, OVERRIDE)
