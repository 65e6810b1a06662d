"""The application's own fields that choose among rows, in forms and in serializers."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Arguments, Class, Instance, Value, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query

_BASES = ("RelatedField", "ModelChoiceField", "ModelMultipleChoiceField")
_LOOKING_UP = frozenset({"to_internal_value", "to_python", "clean"})
_GIVEN_ROW = frozenset({"label_from_instance", "to_representation", "display_value"})


def is_choice_field(cls: ClassInfo) -> bool:
    return any(base.startswith(("django.", "rest_framework.")) and base.endswith(_BASES) for base in cls.external_bases)


class ChoiceFields(Part):
    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._models: dict[ClassInfo, dict[Model, None]] = {}
        """For each field class, the models of the querysets that class bodies give it."""

    def note_class(self, cls: ClassInfo) -> bool:
        if is_choice_field(cls):
            self._models[cls] = {}
            self._note(cls, cls.members.get("queryset"))
        return cls in self._models

    def _note(self, cls: ClassInfo, rows: Value | None) -> None:
        query = self._managers.query_of(rows)
        for each in cls.mro if query else ():
            if query and each in self._models:
                self._models[each][query.model] = None

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Class and frame.function is None:
            self._note(callee.info, arguments.get(0, "queryset"))
        return None

    def _query(self, field: Value) -> Query | None:
        models = self._models.get(field.cls) if type(field) is Instance else None
        return self._managers.default(self._orm.catalog.one_of(models)).as_queryset() if models else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        is_inherited = name == "queryset" and type(receiver) is Instance and receiver.cls.member(name) is None
        query = self._query(receiver) if is_inherited else None
        return query.as_handle() if query else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        query = self._query(receiver)
        if query and name in _LOOKING_UP:
            self._orm.run(frame, query, "form", may="validation")
        return query.as_handle() if query and name == "get_queryset" else None

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        is_first = [each.name for each in function.node.parameters[1:2]] == [name]
        models = self._models.get(cls) if is_first and function.name in _GIVEN_ROW else None
        return union(map(self._orm.row, models)) if models else None
