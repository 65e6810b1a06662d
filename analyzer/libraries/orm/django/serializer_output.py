"""The rows that a serializer is given, and the tables that showing their fields reads."""

from collections.abc import Callable, Iterator

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Func,
    Instance,
    Value,
    options,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import (
    defines,
    first_string,
    is_true,
    leaves,
    meta_option,
)
from analyzer.libraries.orm.django.form_fields import (
    Form,
    crossed,
    declared_fields,
    field_arguments,
    generated_fields,
)
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm

_KEY_ONLY_FIELDS = ("PrimaryKeyRelatedField", "HyperlinkedRelatedField")


class SerializerOutput:
    def __init__(self, orm: DjangoOrm, managers: Managers, form_of: Callable[[Value], Form | None]) -> None:
        self._orm = orm
        self._managers = managers
        self._form_of = form_of
        self._shown: dict[ClassInfo, dict[Model, None]] = {}
        self.nested: set[ClassInfo] = set()
        """The serializers that are fields of others."""

    def note_given(self, frame: Frame, form: Form, value: Value | None) -> None:
        for each in leaves(value):
            if query := self._managers.query_of(each):
                self._orm.load(frame, query, "serializer")
            model = query.model if query and not query.plain_values else self._orm.catalog.of_row(each)
            if model and not model.abstract and form.cls and form.model is None:
                self._shown.setdefault(form.cls, {})[model] = None

    def model_of(self, form: Form) -> Model | None:
        """A serializer's model. For one that names none, the model of the rows that the code gives it."""
        if form.model or form.cls is None or not self._orm.catalog.is_complete:
            return form.model
        self._orm.world.run_mentions(f"{form.cls.name}(")
        return self._orm.catalog.one_of(self._shown[form.cls]) if form.cls in self._shown else None

    def reads(self, cls: ClassInfo, seen: set[ClassInfo]) -> Iterator[tuple[ClassInfo, str, list[Model]]]:
        """For each field of a serializer, and of those nested in it, the tables that showing it reads."""
        form = self._form_of(Class(cls))
        model = self.model_of(form) if form else None
        if form is None or model is None or cls in seen:
            return
        seen.add(cls)
        deep = is_true(meta_option(cls, "depth"))
        for name in generated_fields(form):
            yield cls, "", crossed(self._orm.relations, model, name, key_only=not deep)
        for name, field in declared_fields(form).items():
            settings = field_arguments(field)
            kind = first_string(settings.get("type"))
            if not is_true(settings.get("write_only")) and kind != "SerializerMethodField":
                source = first_string(settings.get("source")) or name
                yield cls, name, crossed(self._orm.relations, model, source, key_only=kind in _KEY_ONLY_FIELDS)
                if is_true(settings.get("many")):
                    yield cls, name, self._behind(model, source)
            if type(field) is Instance and self._form_of(field):
                self.nested.add(field.cls)
                yield from self.reads(field.cls, seen)

    def _behind(self, model: Model, source: str) -> list[Model]:
        """The tables of the queryset that a field's source gives, if that is a method or property of the model."""
        if model.cls is None or not defines(model.cls, source):
            return []
        frame = self._orm.world.scratch(model.cls.module)
        found = frame.attribute(self._orm.row(model), source)
        result = frame.call(found, Arguments()) if type(found) is Func else found
        queries = filter(None, map(self._managers.query_of, options(result)))
        return [table for query in queries for table in query.tables if not table.abstract]
