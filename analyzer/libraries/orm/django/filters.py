"""django-filter's filter sets, which refine a queryset of their `Meta.model`."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Instance, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import meta_class, meta_option
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query


class FilterSets(Part):
    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._classes: list[ClassInfo] = []

    def note_class(self, cls: ClassInfo) -> bool:
        if found := any(base.endswith("FilterSet") for base in cls.external_bases):
            self._classes.append(cls)
        return found

    def _query(self, cls: ClassInfo) -> Query | None:
        model = self._orm.catalog.of_value(meta_option(cls, "model"))
        return Query(model) if model else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name != "qs" or type(receiver) is not Instance or receiver.cls.member(name) is not None:
            return None
        given = receiver.arguments.get(1, "queryset") if receiver.arguments else None
        query = self._managers.query_of(given) or self._query(receiver.cls)
        return self._orm.build(frame, query, query).as_handle() if query else None

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        query = self._query(cls) if name in ("queryset", "qs") else None
        return query.as_handle() if query else None

    def finish(self) -> None:
        for cls in list(self._classes):
            if cls.module.tree is self._orm.world.tree and (meta := meta_class(cls)) and (query := self._query(cls)):
                self._orm.declare_lookups(meta, query.model, ["fields"], "filter")
