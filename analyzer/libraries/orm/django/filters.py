"""django-filter's filter sets, which refine a queryset of their `Meta.model`."""

from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Arguments, Class, Const, Handle, Instance, Map, Value, handle
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import first_string, leaves, line_of, meta_class, meta_option, strings
from analyzer.libraries.orm.django.form_fields import field_arguments
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query

FILTER_PACKAGES = ("django_filters.", "rest_framework_filters.")
_FILTER = "django.filter"
_MAY = "a filter that the request may use"


def declare_filter(kind: str, arguments: Arguments) -> Handle:
    found = {name: arguments.get(None, name) for name in ("queryset", "method")}
    found["field_name"] = arguments.get(0, "field_name", "name")
    return handle(_FILTER, {"type": Const(kind)} | {name: each for name, each in found.items() if each})


class FilterSets(Part):
    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._classes: dict[ClassInfo, None] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        if any(base.endswith("FilterSet") for base in cls.external_bases):
            self._classes[cls] = None
        return cls in self._classes

    def _query(self, cls: ClassInfo) -> Query | None:
        model = self._orm.catalog.of_value(meta_option(cls, "model"))
        return Query(model) if model else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name not in ("qs", "queryset") or type(receiver) is not Instance or receiver.cls.member(name) is not None:
            return None
        given = receiver.arguments.get(1, "queryset") if receiver.arguments else None
        query = self._managers.query_of(given) or self._query(receiver.cls)
        if query and name == "qs":
            self._apply(frame, receiver.cls, query.model)
            query = self._orm.build(frame, query, query)
        return query.as_handle() if query else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        return arguments.get(0, "queryset") if name == "filter_queryset" else None

    def apply_to_view(self, frame: Frame, view: ClassInfo, model: Model) -> None:
        """Records what the filters that a view lists may read."""
        for each in leaves(view.member("filterset_class") or view.member("filter_class")):
            if type(each) is Class and each.info in self._classes:
                self._apply(frame, each.info, model)
        listed = self._of_fields(model, view.member("filterset_fields"))
        self._orm.touch(frame, dict.fromkeys(listed), "SELECT", "filter", may=_MAY, stage="builds")

    def _apply(self, frame: Frame, cls: ClassInfo, model: Model) -> None:
        members = {name: each for base in reversed(cls.mro) for name, each in base.members.items()}
        tables = [table for name, each in members.items() for table in self._of_filter(model, name, each)]
        tables += self._of_fields(model, meta_option(cls, "fields"))
        self._orm.touch(frame, dict.fromkeys(tables), "SELECT", "filter", may=_MAY, stage="builds")

    def _of_fields(self, model: Model, listed: Value | None) -> Iterator[Model]:
        """A filter that is made for a relation looks up the row that the request chose."""
        for path in [first_string(key) for key, _ in listed.entries] if type(listed) is Map else strings(listed):
            steps = self._orm.relations.walk(model, path.split("__"), attributes=False)
            yield from (table for each in steps for table in each.models if not table.abstract)

    def _of_filter(self, model: Model, name: str, declared: Value) -> list[Model]:
        if not _is_filter(declared):
            return []
        given = field_arguments(declared)
        path = "" if "method" in given else first_string(given.get("field_name")) or name
        choices = self._managers.query_of(given.get("queryset"))
        tables = [*self._orm.relations.joined(model, path), *(choices.tables if choices else ())]
        return [each for each in tables if not each.abstract]

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        is_first = [each.name for each in function.node.parameters[1:2]] == [name]
        methods = (field_arguments(each).get("method") for each in cls.members.values() if _is_filter(each))
        is_given = name in ("queryset", "qs") or (is_first and Const(function.name) in methods)
        query = self._query(cls) if is_given else None
        return query.as_handle() if query else None

    def finish(self) -> None:
        for cls in list(self._classes):
            if cls.module.tree is self._orm.world.tree and (meta := meta_class(cls)) and (query := self._query(cls)):
                self._orm.declare_lookups(meta, query.model, ["fields"], "filter")
                for name, each in cls.members.items():
                    if tables := self._of_filter(query.model, name, each):
                        frame = self._orm.world.frame(cls.module, line_of(cls, name))
                        self._orm.touch(frame, dict.fromkeys(tables), "SELECT", "filter", may=_MAY, stage="builds")


def _is_filter(value: Value) -> bool:
    if type(value) is Instance:
        return any(base.startswith(FILTER_PACKAGES) and base.endswith("Filter") for base in value.cls.external_bases)
    return type(value) is Handle and value.kind == _FILTER
