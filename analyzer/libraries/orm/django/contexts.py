"""The `context` that serializers and template tags read, and the `scope` of a Channels consumer."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Instance, Map, Member, Value, literal, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import variable_name
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.requests import request
from analyzer.libraries.orm.django.view_sources import ViewSources


class Contexts:
    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms, views: ViewSources) -> None:
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self._views = views
        self._given: dict[str, dict[ClassInfo, list[Value]]] | None = None
        """For each key, the rows and querysets that each serializer class is given under it."""

    def entry(self, frame: Frame, receiver: Value, key: Value | None) -> Value | None:
        name = literal(key)
        if name == "user" and variable_name(receiver) == "scope":
            return self._orm.row(self._orm.catalog.user(frame.module))
        if name is None or variable_name(receiver) != "context":
            return None
        if name == "request":
            return request()
        owner = receiver.receiver if type(receiver) is Member else None
        if type(owner) is not Instance:
            is_tag = "templatetags" in frame.module.path.split("/")
            return self._orm.row(self._orm.catalog.user(frame.module)) if name == "user" and is_tag else None
        given = self._entries().get(name, {})
        own = [each for cls, values in given.items() if owner.cls in cls.mro for each in values]
        # A nested serializer shares the context of the one around it.
        found = own or [each for values in given.values() for each in values]
        queries = filter(None, map(self._managers.query_of, found))
        models = {*filter(None, map(self._orm.catalog.of_row, found)), *(each.model for each in queries)}
        return union(found) if own or len(models) == 1 else None

    def _entries(self) -> dict[str, dict[ClassInfo, list[Value]]]:
        if self._given is None and self._orm.catalog.is_complete:
            # A view's method may itself read a serializer's context.
            self._given = {}
            self._orm.world.run_mentions("context=")
            contexts = list(self._forms.contexts)
            for view in list(self._views.actions):
                frame = self._orm.world.scratch(view.module)
                for context in self._views.returned(frame, view, "get_serializer_context"):
                    contexts += [(form.cls, context) for form in self._views.own_forms(frame, view) if form.cls]
            found: dict[str, dict[ClassInfo, list[Value]]] = defaultdict(lambda: defaultdict(list))
            for cls, context in contexts:
                for key, value in context.entries if type(context) is Map else ():
                    found[literal(key) or ""][cls] += self._managers.rows_in(value)
            self._given = found
        return self._given or {}
