"""Forms and REST Framework's serializers: both load and save the rows of `Meta.model`."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Param,
    Value,
    handle,
    literal,
    mapping,
    options,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import LAZY_LOAD
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import (
    defines,
    first_string,
    given,
    is_false,
    is_true,
    line_of,
    meta_class,
    meta_option,
    strings,
)
from analyzer.libraries.orm.django.choice_fields import is_choice_field
from analyzer.libraries.orm.django.choices import AssignedFields
from analyzer.libraries.orm.django.form_fields import (
    FORM_FIELD,
    Form,
    checking_fields,
    editable_names,
    editable_relations,
    field_arguments,
    generated_fields,
)
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part, overriding
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.serializer_output import SerializerOutput
from analyzer.libraries.orm.django.user_forms import user_form

FORM = "django.form"
"""A form whose class was not scanned, or that class."""
_FIELDS = "django.form_fields"
_CLEANED = "django.cleaned"


class Forms(Part):
    kinds = (FORM, FORM_FIELD, _FIELDS, _CLEANED)

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers
        self._classes: dict[ClassInfo, bool] = {}
        """For each form or serializer class, whether it is a serializer."""
        self._assigned = AssignedFields(orm.world)
        self.contexts: dict[tuple[ClassInfo, Value], None] = {}
        """The `context` arguments that each serializer class is called with."""
        self._output = SerializerOutput(orm, managers, self.form_of)
        self._used: set[ClassInfo] = set()
        """The classes that some code saves or some view names. Their flows are recorded there."""

    def note_class(self, cls: ClassInfo) -> bool:
        for base in cls.external_bases:
            if base.endswith("Serializer") and (
                base.startswith("rest_framework") or base.endswith("ModelSerializer") or user_form(base)
            ):
                self._classes[cls] = True
            elif base.endswith("ModelForm") or (base.startswith("django.") and base.endswith("Form")):
                self._classes.setdefault(cls, False)
        return cls in self._classes

    def as_handle(self, model: Model, operation: str = "", fields: Sequence[str] = ()) -> Handle:
        return handle(
            FORM,
            {"model": Const(model.key), "operation": Const(operation), "fields": sequence(map(Const, fields))},
            typed=True,
        )

    def form_of(self, value: Value | None) -> Form | None:
        if type(value) is Handle and value.kind == FORM:
            known = self._orm.catalog.by_key(value.get("model"))
            return Form(known, None, first_string(value.get("operation")), fields=tuple(strings(value.get("fields"))))
        if type(value) is External and (operation := user_form(value.name)):
            return Form(self._orm.catalog.user(), None, operation)
        cls = value.info if type(value) is Class else value.cls if type(value) is Instance else None
        if cls is None or cls not in self._classes:
            return None
        operation = next(filter(None, map(user_form, cls.external_bases)), "")
        model = self._declared_model(cls) or (self._orm.catalog.user() if operation else self._model_of_subclasses(cls))
        if not operation and type(value) is Instance and value.arguments is not None:
            operation = _operation(value.arguments, self._classes[cls])
        return Form(model, cls, operation, self._classes[cls])

    def _declared_model(self, cls: ClassInfo) -> Model | None:
        declared = meta_option(cls, "model")
        return self._orm.catalog.resolve(declared) if declared is not None else None

    def _model_of_subclasses(self, cls: ClassInfo) -> Model | None:
        if not any(base.endswith(("ModelForm", "ModelSerializer")) for base in cls.external_bases):
            return None
        return self._orm.catalog.one_of(filter(None, map(self._declared_model, cls.descendants())))

    def use(self, form: Form) -> None:
        self._used.update(form.cls.mro if form.cls else ())

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        form = self.form_of(callee)
        if form is None:
            return None
        if form.cls:
            if form.is_serializer:
                self._output.note_given(frame, form, arguments.get(0, "instance"))
                if context := arguments.get(None, "context"):
                    self.contexts[form.cls, context] = None
            elif given(arguments.get(None, "instance")):
                self.read_initial(frame, form)
            return None
        if given(arguments.get(None, "instance")):
            self.read_initial(frame, form)
        return (
            self.as_handle(form.model, form.operation or _operation(arguments, False), form.fields)
            if form.model
            else None
        )

    def read_initial(self, frame: Frame, form: Form) -> None:
        """A form that is given a row starts with the rows that its many-to-many fields hold."""
        joins = self._orm.relations.default_joins
        tables = [model for each in self._links(form) for model in (*each.models, *joins(each.target))]
        self._orm.touch(frame, dict.fromkeys(tables), "SELECT", "form", may="many-to-many field")

    def show(self, frame: Frame, form: Form) -> None:
        """Records the reads of a serializer's related and nested fields."""
        self.use(form)
        tables = [table for _, _, each in self._output.reads(form.cls, set()) for table in each] if form.cls else []
        self._orm.touch(frame, dict.fromkeys(tables), "SELECT", "serializer", may=LAZY_LOAD)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle and receiver.kind == FORM_FIELD:
            return receiver.get(name) if name == "queryset" else None
        form = self.form_of(receiver) if type(receiver) is not Class else None
        if form is None:
            return None
        if defines(form.cls, name):
            method = frame.plain_attribute(receiver, name) if name == "save" and form.model else None
            return overriding(receiver, name, method) if method else None
        if name in ("cleaned_data", "validated_data") and form.cls:
            return handle(_CLEANED, {"form": Class(form.cls)})
        if name == "fields" and form.cls and form.cls.member(name) is None:
            return handle(_FIELDS, {"form": Class(form.cls)}, typed=True)
        if name == "errors" and type(receiver) is Instance and receiver.arguments and not form.is_serializer:
            with self._orm.because(frame, "validation"):
                self.validate(frame, form)
        if name == "data" and form.is_serializer:
            self.show(frame, form)
        if form.model and (name == "instance" or (name == "user" and form.model is self._orm.catalog.user())):
            return self._orm.row(form.model, new=form.operation == "INSERT" and not form.is_serializer)
        return None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        """An item of `fields`, or of `cleaned_data`: a row or a queryset, if its field chooses among rows."""
        if type(receiver) is not Handle or receiver.kind not in (_CLEANED, _FIELDS):
            return None
        form, name = self.form_of(receiver.get("form")), literal(key)
        if form is None or form.cls is None or name is None:
            return None
        field = form.cls.member(name)
        if receiver.kind == _CLEANED or field is None:
            assigned = (each for key, each in self._assigned.of(form.cls) if key == name and self._choices(each))
            field = next(assigned, field) if receiver.kind == _CLEANED or not form.model else field
        kind = first_string(field.get("type")) if type(field) is Handle else ""
        if type(field) is Handle and field.kind == FORM_FIELD:
            query = self._choices(field)
            several = "Multiple" in kind or is_true(field.get("many"))
            model = query.model if query else None
        elif type(field) is Instance and (query := self._choices(field)):
            model = query.model
            several = is_true(field_arguments(field).get("many")) or any(
                "Multiple" in v for v in field.cls.external_bases
            )
        else:
            chooses = field is None or (type(field) is Instance and is_choice_field(field.cls))
            relation = self._orm.relations.get(form.model, name) if form.model and chooses else None
            model, several = (relation.target, relation.many) if relation else (None, False)
        rows = self._managers.default(model).as_queryset().as_handle() if model else RUN_TIME
        if receiver.kind == _FIELDS:
            about = {"form": Class(form.cls), "name": key, "many": Const(several)}
            return handle(FORM_FIELD, {"queryset": rows, **about}, typed=True)
        return self._orm.row(model) if model and not several else rows

    def set_field(self, frame: Frame, fields: Handle, name: Value, field: Value) -> None:
        """Notes `self.fields[name] = field`."""
        for each in options(field) if fields.kind == _FIELDS else ():
            if type(each) is Handle and each.kind == FORM_FIELD:
                self._assigned.note(frame, fields.get("form"), name, each)

    def set_choices(self, frame: Frame, field: Handle, rows: Value) -> None:
        """Notes `self.fields[name].queryset = rows`."""
        changed = handle(FORM_FIELD, {"queryset": rows, "many": field.need("many")})
        self._assigned.note(frame, field.get("form"), field.get("name"), changed)

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is Handle and receiver.kind in (_CLEANED, _FIELDS):
            return self.item(frame, receiver, arguments.get(0) or NONE) if name in ("get", "pop") else None
        form = self.form_of(receiver)
        if form is None:
            return None
        if name in ("is_valid", "full_clean", "_post_clean", "validate_unique", "run_validation", "to_internal_value"):
            self.validate(frame, form)
            return RUN_TIME
        if name == "clean" and form.cls:
            return handle(_CLEANED, {"form": Class(form.cls)})
        if name == "validate" and form.is_serializer:
            return arguments.get(0, "attrs")
        if name == "to_representation":
            self.show(frame, form)
            return RUN_TIME
        if form.model is None:
            return self._save_by_hand(frame, receiver, form) if name == "save" else None
        if form.model.abstract or (form.cls and form.cls.subclasses and name in ("save", "create", "update")):
            frame.needs_type(receiver)
        if name == "get_user":
            return self._orm.row(form.model)
        if name in ("save_m2m", "_save_m2m"):
            self.write_links(frame, form)
            return NONE
        if name in ("create", "update") and form.is_serializer:
            return self.save(frame, form, "INSERT" if name == "create" else "UPDATE")
        if name != "save":
            return None
        if is_false(arguments.get(0, "commit")):
            self.use(form)
            return self._orm.row(form.model, new=form.operation == "INSERT")
        return self.save(frame, form, form.operation or "UPSERT")

    def save(self, frame: Frame, form: Form, operation: str, rule: str = "") -> Value:
        if form.model is None:
            return RUN_TIME
        self.use(form)
        self._orm.touch(frame, form.model.with_parents, operation, rule or _rule(form))
        self._orm.saved(frame, form.model, rule or _rule(form))
        self.write_links(frame, form, rule)
        return self._orm.row(form.model)

    def _save_by_hand(self, frame: Frame, receiver: Value, form: Form) -> Value | None:
        """The `save` of a serializer with no model, which calls the `create` that the application wrote."""
        if not form.is_serializer or not defines(form.cls, "create") or form.operation == "UPDATE":
            return None
        return frame.call(frame.attribute(receiver, "create"), Arguments((RUN_TIME,)))

    def write_links(self, frame: Frame, form: Form, rule: str = "", is_saved: bool = True) -> None:
        """A form sets each of its many-to-many fields, and a serializer only those in its input."""
        relations = self._links(form)
        compared = dict.fromkeys(model for each in relations for model in each.models)
        links = dict.fromkeys(each.through for each in relations if each.through)
        is_certain = is_saved and not form.is_serializer and form.model is not None and not form.model.abstract
        may = "" if is_certain else "many-to-many field"
        for operation, tables in (("SELECT", compared), ("INSERT", links)):
            self._orm.touch(frame, tables, operation, rule or _rule(form), may=may)
        for relation in relations:
            self._orm.add_tags(frame, relation, rule or _rule(form), may=may)

    def _links(self, form: Form) -> list[Relation]:
        """The many-to-many relations that a form edits. For a base class, those of the forms built on it."""
        is_base = form.cls and form.model and form.model.abstract
        family = [self.form_of(Class(each)) for each in form.cls.descendants()] if form.cls and is_base else [form]
        return [
            relation
            for each in family
            if each
            for _, relation in editable_relations(self._orm.relations, each)
            if relation.through
        ]

    def validate(self, frame: Frame, form: Form, around: tuple[ClassInfo | None, ...] = ()) -> None:
        is_stock = form.cls is None or any(map(user_form, form.cls.external_bases))
        signs_up = is_stock and form.operation == "INSERT" and form.model is self._orm.catalog.user()
        if form.model and (form.operation == "SELECT" or signs_up):
            self._orm.touch(frame, form.model.with_parents, "SELECT", "form", may="validation")
        if form.model and (names := editable_names(form)):
            self._orm.validate(frame, form.model, names, _rule(form), form.is_serializer and form.operation != "INSERT")
        for field in (*checking_fields(form), *(each for _, each in self._assigned.of(form.cls))):
            if query := self._choices(field):
                self._orm.run(frame, query, _rule(form), may="validation")
            elif (
                (inner := self.form_of(field))
                and inner.cls not in around
                and not is_true(field_arguments(field).get("read_only"))
            ):
                self.validate(frame, inner, (*around, inner.cls))

    def _choices(self, field: Value) -> Query | None:
        """The rows that a field chooses among. A field class of the application's own is given them as Django's is."""
        rows = field_arguments(field).get("queryset")
        if rows is None and type(field) is Instance:
            rows = (field.arguments and field.arguments.get(0)) or field.cls.member("queryset")
        return next(filter(None, map(self._managers.query_of, options(rows or NONE))), None)

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        form = self.form_of(Class(cls))
        if form and form.model and name == "instance" and function.name == "__init__":
            return self._orm.row(form.model, deps)
        if form and form.model and name == "kwargs" and function.name == "__init__" and not form.model.abstract:
            return mapping([(Const("instance"), self._orm.row(form.model)), (RUN_TIME, Param(name, deps=deps))], False)
        if form is None or not form.is_serializer:
            return None
        first = [each.name for each in function.node.parameters[function.binding != "function" :][:1]] == [name]
        cleaned = handle(_CLEANED, {"form": Class(cls)})
        if name in ("validated_data", "attrs") or (first and function.name in ("validate", "create")):
            return cleaned
        if first and function.name.startswith("validate_"):
            value = self.item(frame, cleaned, Const(function.name.removeprefix("validate_")))
            return None if value == RUN_TIME else value
        field = cls.member(function.name.removeprefix("get_")) if function.name.startswith("get_") else None
        named = (first_string(field_arguments(each).get("method_name")) for each in cls.members.values())
        gets_row = function.name in ("update", "to_representation") or type(field) is Handle or function.name in named
        model = self._output.model_of(form) if gets_row and first else None
        return union(map(self._orm.row, model.choices or [model])) if model else None

    def finish(self) -> None:
        own = [cls for cls in list(self._classes) if cls.module.tree is self._orm.world.tree]
        declared = [(cls, form) for cls in own if "Meta" in cls.members and (form := self.form_of(Class(cls)))]
        for cls, form in declared:
            self._declare_reads(cls, form)
            for base in (each for each in cls.mro if each.module.tree is cls.module.tree and not form.is_serializer):
                if type(constructor := base.members.get("__init__")) is Func:
                    self.read_initial(self._orm.world.frame(base.module, constructor.function.node.line), form)
        used = self._used | self._output.nested
        for cls, form in declared:
            if cls not in used and (model := self._declared_model(cls)) and (meta := meta_class(cls)):
                frame = self._orm.world.frame(cls.module, line_of(meta, "model"))
                for operation in ("SELECT", "UPSERT") if form.is_serializer else ("UPSERT",):
                    self._orm.touch(
                        frame, model.with_parents, operation, _rule(form), may="no use of this class was found"
                    )
                self.write_links(frame, form, is_saved=False)

    def _declare_reads(self, cls: ClassInfo, form: Form) -> None:
        meta = meta_class(cls) or cls
        listing = line_of(meta, "fields", "exclude")
        if not form.is_serializer:
            generated = generated_fields(form)
            choices = [
                each.target.concrete
                for name, each in editable_relations(self._orm.relations, form)
                if name in generated
            ]
            frame = self._orm.world.frame(cls.module, listing)
            self._orm.touch(frame, [each for each in choices if not each.abstract], "SELECT", "form", may="choices")
            return
        for owner, name, tables in self._output.reads(cls, set()):
            if owner is cls:
                frame = self._orm.world.frame(cls.module, line_of(cls, name) if name else listing)
                self._orm.touch(frame, tables, "SELECT", "serializer", may=LAZY_LOAD)


def _rule(form: Form) -> str:
    return "serializer" if form.is_serializer else "form"


def _operation(arguments: Arguments, is_serializer: bool) -> str:
    if given(arguments.get(0 if is_serializer else None, "instance")) is not None:
        return "UPDATE"
    return "INSERT" if arguments.more_keywords is None else ""
