"""REST Framework's permission classes and filter backends, which are given the rows of the views that name them."""

from collections import defaultdict
from functools import cached_property

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Arguments, Instance, Value, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.overrides import is_api
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.view_sources import ViewSources
from analyzer.syntax.reading import last_word, walk

_BASES = (
    "rest_framework.permissions.",
    "rest_framework.filters.",
    "rest_framework_guardian.filters.",
    "django_filters.rest_framework.DjangoFilterBackend",
    "django_filters.rest_framework.backends.",
)
_GIVEN = {
    "has_permission": ("", "view"),
    "has_object_permission": ("", "view", "row"),
    "filter_queryset": ("", "rows", "view"),
}
"""What each method is given, by position."""


class Policies(Part):
    def __init__(self, orm: DjangoOrm, views: ViewSources) -> None:
        self._orm = orm
        self._views = views
        self._classes: dict[ClassInfo, None] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        if any(base.startswith(_BASES) for base in cls.external_bases):
            self._classes[cls] = None
        return cls in self._classes

    @cached_property
    def _users(self) -> dict[str, dict[ClassInfo, None]]:
        """For each policy's name, the views whose body or whose base's body has that name."""
        names = {cls.name for cls in self._classes}
        held: dict[ClassInfo, list[str]] = {}
        found: dict[str, dict[ClassInfo, None]] = defaultdict(dict)
        for view in filter(is_api, list(self._views.actions)):
            for cls in view.mro:
                if cls not in held:
                    held[cls] = [word for word in map(last_word, walk(cls.node.body)) if word in names]
                for word in held[cls]:
                    found[word][view] = None
        return found

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        names = [each.name for each in function.node.parameters[1:]]
        role = dict(zip(names, _GIVEN.get(function.name, ()), strict=False)).get(name)
        if not role or not self._orm.catalog.is_complete:
            return None
        family = [each for each in (cls, *cls.descendants()) if each.member(function.name) == cls.member(function.name)]
        views = dict.fromkeys(view for each in family for view in self._users.get(each.name, ()))
        if not 0 < len(views) <= limits.OVERRIDES:
            return None
        if role == "view":
            return union(map(Instance, views))
        queries = [query for view in views if (query := self._views.query(self._orm.world.scratch(view.module), view))]
        found = [each.as_handle() if role == "rows" else self._orm.row(each.model) for each in queries]
        return union(found) if found else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        return arguments.get(1, "queryset") if name == "filter_queryset" else None
