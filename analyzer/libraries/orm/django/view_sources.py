"""The rows, forms and serializers that a class-based view works with."""

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    External,
    Handle,
    Instance,
    Map,
    Value,
    literal,
    options,
    possibilities,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import defines, given, leaves
from analyzer.libraries.orm.django.form_fields import Form, chosen_fields
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.formsets import FORMSET
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.overrides import is_api
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.view_classes import default_form
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

OPERATIONS = {"create": "INSERT", "update": "UPDATE", "destroy": "DELETE"}


class ViewSources:
    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms) -> None:
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self.actions: dict[ClassInfo, list[str]] = {}
        """For each view class, what the framework's code does for it."""
        self._asking: set[tuple[ClassInfo, str]] = set()

    def returned(self, frame: Frame, cls: ClassInfo, method: str) -> list[Value]:
        """What a view's own version of a method returns."""
        running = frame.function is not None and frame.function.name == method
        if running or not defines(cls, method) or (cls, method) in self._asking:
            return []
        self._asking.add((cls, method))
        try:
            return possibilities(frame.call(frame.attribute(Instance(cls), method), NO_ARGUMENTS))
        finally:
            self._asking.discard((cls, method))

    def declared(self, frame: Frame, queryset: Value | None, model: Value | None) -> Query | None:
        for option in options(queryset) if queryset else ():
            if query := self._managers.query_of(option):
                return replace(self._managers.queryset(frame, query), recorded_in="")
        if model is None or given(model) is None:
            return None
        return self._managers.queryset(frame, self._managers.default(self._orm.catalog.resolve(model)))

    def heirs(self, frame: Frame, cls: ClassInfo, action: str = "") -> list[ClassInfo]:
        """The classes built on a view that can run the method in hand, and that have an action if one is given."""
        every, method = list(cls.descendants()), frame.function
        running = [each for each in every if not (method and method.is_hidden_in(each))] or every
        return [each for each in running if action in self.actions.get(each, ())] or running

    def query(
        self, frame: Frame, cls: ClassInfo, deps: int = 0, declared_only: bool = False, action: str = ""
    ) -> Query | None:
        """The rows that a view works on. For a base class or mixin, those of any view built on it."""
        if found := self.own_query(frame, cls, declared_only):
            return found
        heirs = self.heirs(frame, cls, action if action and is_api(cls) else "")
        subclasses = [query.model for each in heirs if (query := self.own_query(frame, each, True))]
        return Query(self._orm.catalog.one_of(subclasses), deps) if subclasses else None

    def _option(self, cls: ClassInfo, name: str) -> Value | None:
        """What the class body sets, or else what a method assigns to `self`."""
        written = cls.member(name)
        if given(written) or (cls, name) in self._asking or not any(name in each.assigners for each in cls.mro):
            return written
        self._asking.add((cls, name))
        try:
            assigned = self._orm.world.scratch(cls.module).plain_attribute(Instance(cls), name) or NONE
        finally:
            self._asking.discard((cls, name))
        known = [v for v in options(assigned) if self._managers.query_of(v) or self._orm.catalog.of_value(v)]
        return union(known) if known else None

    def own_query(self, frame: Frame, cls: ClassInfo, declared_only: bool) -> Query | None:
        declared = self.declared(
            frame, _of_action(frame, "queryset") or self._option(cls, "queryset"), self._option(cls, "model")
        )
        returned = [] if declared_only else self.returned(frame, cls, "get_queryset")
        queries = [query for query in map(self._managers.query_of, returned) if query]
        if found := next((query for query in queries if not query.empty), declared):
            for other in (each for each in queries if each.model is found.model):
                found = found.joining(list(other.joins)).loading(other.eager)
            return found
        rows = [] if declared_only else self.returned(frame, cls, "get_object")
        models = [*map(self._orm.catalog.of_row, rows), *(form.model for form in self.own_forms(frame, cls))]
        return next((Query(model) for model in models if model), None)

    def form_classes(self, frame: Frame, cls: ClassInfo) -> list[Value]:
        if (chosen := _of_action(frame, "serializer_class")) and self._forms.form_of(chosen):
            return [chosen]
        found = [*self.returned(frame, cls, "get_serializer_class"), *self.returned(frame, cls, "get_form_class")]
        declared = filter(None, map(cls.member, ("serializer_class", "form_class")))
        found += [option for each in declared for option in options(each)]
        found += leaves(cls.member("form_list"))
        found = found or [External(form) for form in map(default_form, cls.external_bases) if form]
        return [each for each in dict.fromkeys(found) if self._forms.form_of(each)]

    def own_forms(self, frame: Frame, cls: ClassInfo) -> list[Form]:
        return [form for each in self.form_classes(frame, cls) if (form := self._forms.form_of(each))]

    def own_formsets(self, frame: Frame, cls: ClassInfo) -> list[Value]:
        """The model formsets that a view has in place of a form."""
        found = [*self.returned(frame, cls, "get_form_class"), *options(cls.member("form_class") or RUN_TIME)]
        return [each for each in found if type(each) is Handle and each.kind == FORMSET]

    def form(self, frame: Frame, cls: ClassInfo, arguments: Arguments | None) -> Value | None:
        """The form or serializer that a view makes."""
        classes = self.form_classes(frame, cls)
        classes = classes or [
            each for subclass in self.heirs(frame, cls) for each in self.form_classes(frame, subclass)
        ]
        if classes:
            made = [frame.call(each, NO_ARGUMENTS) if type(each) is External else each for each in classes]
            arguments = self._with_form_kwargs(frame, cls, arguments)
            return union([Instance(each.info, arguments) if type(each) is Class else each for each in made])
        query = self.query(frame, cls)
        operations = [OPERATIONS[each] for each in self.actions.get(cls, ()) if each in ("create", "update")]
        if query is None or (cls.member("fields") is None and not operations):
            return None
        fields = chosen_fields(query.model, cls.member("fields"), None)
        return self._forms.as_handle(query.model, operations[0] if len(operations) == 1 else "", fields)

    def _with_form_kwargs(self, frame: Frame, cls: ClassInfo, arguments: Arguments | None) -> Arguments | None:
        """A form's arguments, with the rows and querysets that the view's own `get_form_kwargs` adds."""
        returned = self.returned(self._orm.world.scratch(frame.module), cls, "get_form_kwargs")
        entries = [(literal(key), value) for each in returned if type(each) is Map for key, value in each.entries]
        added = {name: union(rows) for name, value in entries if name and (rows := self._managers.rows_in(value))}
        if not added:
            return arguments
        return Arguments(
            (),
            tuple((dict(arguments.keywords if arguments else ()) | added).items()),
            None,
            RUN_TIME if arguments is None else None,
        )

    def row(self, frame: Frame, cls: ClassInfo, query: Query) -> Value:
        """The row that a view shows or changes. Its own `get_object` may give one of another model."""
        is_asked = frame.function is not None and frame.function.name == "get_object"
        returned = [] if is_asked else self.returned(self._orm.world.scratch(frame.module), cls, "get_object")
        models = [model for each in returned if (model := self._orm.catalog.of_row(each)) and not model.abstract]
        if models and query.model not in models:
            return union(map(self._orm.row, models))
        return self._orm.row(query.model, query.deps, query.loaded)


def _of_action(frame: Frame, option: str) -> Value | None:
    """What `@action(...)` on the method in hand sets in place of an option of its class."""
    for decorator in frame.function.node.decorators if frame.function else ():
        if type(call := decorator.value) is nodes.Call and last_word(call.func) == "action":
            return next((frame.evaluate(each.value) for each in call.keywords if each.name == option), None)
    return None
