"""The relations that Jinja templates walk, from the context that Flask, Quart, Starlette or aiohttp gives them."""

from collections.abc import Sequence
from functools import cached_property

from analyzer.evaluate.domain.values import Arguments, Const, External, Map, Value, mapping, options
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.templates import TemplateWalker, variables_in
from analyzer.libraries.web.callbacks import results_of

_KEYWORD_RENDERERS = frozenset(
    f"{package}.{name}"
    for package in ("flask", "flask.templating", "quart")
    for name in ("render_template", "stream_template")
)
_AIOHTTP_RENDERERS = frozenset({"aiohttp_jinja2.render_template", "aiohttp_jinja2.render_template_async"})
_FLASK_LOGIN = External("flask_login")


class JinjaTemplates(Library):
    """Its hooks give no value, so that other libraries see the same calls."""

    subjects = (*_KEYWORD_RENDERERS, *_AIOHTTP_RENDERERS, ".TemplateResponse")

    def __init__(self, world: World, orms: Sequence[Orm]) -> None:
        super().__init__(world)
        self._orms = orms
        self._shared: dict[str, Value] | None = None

    @cached_property
    def _walker(self) -> TemplateWalker | None:
        """For the ORM that the repository uses."""
        used = [orm for orm in self._orms if orm.catalog.is_used]
        return TemplateWalker(used[0], "jinja") if used else None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in _KEYWORD_RENDERERS:
            self._render(frame, arguments.get(0, "template_name_or_list"), self._keywords(frame, arguments))
        elif type(callee) is External and callee.name in _AIOHTTP_RENDERERS:
            self._render(frame, arguments.get(0, "template_name"), arguments.get(2, "context"))
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method == "TemplateResponse":
            # Newer versions of Starlette take the request first.
            second = arguments.get(1)
            is_name_first = second is None or any(type(each) is Map for each in options(second))
            at = 0 if is_name_first and arguments.get(None, "name") is None else 1
            self._render(frame, arguments.get(at, "name"), arguments.get(at + 1, "context"))
        return None

    def _keywords(self, frame: Frame, given: Arguments) -> Value:
        """The context, with the signed-in user that Flask-Login adds to every template."""
        if given.more_keywords is not None:
            frame.needs_type(given.more_keywords)
        entries = {"current_user": frame.attribute(_FLASK_LOGIN, "current_user"), **dict(given.keywords)}
        return mapping((Const(name), value) for name, value in entries.items())

    def _render(self, frame: Frame, name: Value | None, context: Value | None) -> None:
        if name and context and self._walker:
            self._walker.render(frame, name, context, self._from_processors())

    def _from_processors(self) -> dict[str, Value]:
        if self._shared is None:
            # A processor may itself render a template.
            self._shared = {}
            self._shared = variables_in(results_of(self.world, ("context_processor", "app_context_processor")))
        return self._shared
