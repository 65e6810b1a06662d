"""What Wagtail does by itself: editors change pages, snippets and settings, and visitors are shown the pages."""

import re

from analyzer.evaluate.domain.values import Arguments, Const, Value, mapping, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, given
from analyzer.libraries.orm.django import contrib
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.rendering import Rendering
from analyzer.libraries.orm.django.requests import request
from analyzer.syntax.reading import decorator_words

_REGISTERING = frozenset({"register_snippet", "register_setting"})
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def declare_wagtail(orm: DjangoOrm, rendering: Rendering) -> None:
    for model in orm.catalog.scanned():
        cls = model.cls
        if cls is None or not model.defines_table or cls.module.tree is not orm.world.tree:
            continue
        is_page = any(parent.key == contrib.PAGE for parent in model.parents)
        if is_page or (cls.node.decorators and _REGISTERING & decorator_words(cls.node)):
            frame = orm.world.frame(cls.module, cls.node.line)
            edit(orm, frame, model)
            if is_page:
                _show(orm, rendering, frame, model)


def edit(orm: DjangoOrm, frame: Frame, model: Model) -> None:
    """Records that the admin reads and writes a model and, on their own classes, the models that are its parts."""
    edited = {model: frame}
    for part in orm.relations.parts(model):
        if part.cls and part.cls.module.tree is orm.world.tree:
            edited[part] = orm.world.frame(part.cls.module, part.cls.node.line)
    for each, at in edited.items():
        for operation in ("SELECT", "INSERT", "UPDATE", "DELETE"):
            orm.touch(at, [each.concrete], operation, "wagtail")


def _show(orm: DjangoOrm, rendering: Rendering, frame: Frame, model: Model) -> None:
    page = orm.row(model)
    names = given(model.cls.members.get("template")) if model.cls else None
    names = names or Const(f"{model.app}/{_WORD_START.sub('_', model.name).lower()}.html")
    contexts: list[Value] = [mapping([(Const("page"), page), (Const("self"), page)])]
    if defines(model.cls, "get_context"):
        contexts += options(frame.call(frame.attribute(page, "get_context"), Arguments((request(),))))
    rendering.walk(frame, names, union(contexts), with_request=True)
