"""The fields of a form or serializer: those that it declares, and those that Django makes from its model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    Arguments,
    Const,
    Handle,
    Instance,
    Value,
    handle,
)
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import (
    leaves,
    meta_option,
    strings,
)
from analyzer.libraries.orm.django.fields import NOT_EDITABLE
from analyzer.libraries.orm.django.relations import Relations

FORM_FIELD = "django.form_field"


@dataclass(frozen=True)
class Form:
    model: Model | None
    cls: ClassInfo | None = None
    operation: str = ""
    """What saving it does, where its class or arguments say."""
    is_serializer: bool = False
    fields: tuple[str, ...] = ()
    """The fields that a factory or a view gave it."""


def declare_form_field(name: str, arguments: Arguments) -> Handle:
    position = 0 if name.startswith("Model") else None
    found = {"queryset": arguments.get(position, "queryset"), "source": arguments.get(None, "source")}
    flags = {key: arguments.get(None, key) for key in ("read_only", "write_only", "many", "validators", "method_name")}
    return handle(FORM_FIELD, {"type": Const(name)} | {key: each for key, each in (found | flags).items() if each})


def field_arguments(field: Value) -> dict[str, Value]:
    """The arguments that a field was declared with."""
    if type(field) is Handle:
        return dict(field.fields)
    return dict(field.arguments.keywords) if type(field) is Instance and field.arguments else {}


@lru_cache(maxsize=4096)
def declared_fields(form: Form) -> dict[str, Value]:
    """The fields that a class declares by hand."""
    cls = form.cls
    members = {name: value for each in reversed(cls.mro if cls else []) for name, value in each.members.items()}
    # A serializer may leave out the fields that it inherits, and a form may not.
    listed = strings(meta_option(cls, "fields")) if cls and form.is_serializer else []
    return {
        name: value
        for name, value in members.items()
        if type(value) is Instance or (type(value) is Handle and value.kind == FORM_FIELD)
        if name in listed or listed in ([], ["__all__"]) or (cls and name in cls.members)
    }


@lru_cache(maxsize=4096)
def checking_fields(form: Form) -> list[Value]:
    """The fields that a class declares, their validators and its own."""
    fields = list(declared_fields(form).values())
    fields += [each for field in fields for each in leaves(field_arguments(field).get("validators"))]
    return [*fields, *(leaves(meta_option(form.cls, "validators")) if form.cls else ())]


@lru_cache(maxsize=4096)
def generated_fields(form: Form) -> list[str]:
    """The model's fields for which the class has Django make fields."""
    if form.model is None or form.cls is None or (form.fields and not meta_option(form.cls, "model")):
        return list(form.fields)
    listed, left_out = (meta_option(form.cls, option) for option in ("fields", "exclude"))
    by_hand = declared_fields(form)
    return [name for name in chosen_fields(form.model, listed, left_out, form.is_serializer) if name not in by_hand]


def chosen_fields(model: Model, fields: Value | None, exclude: Value | None, is_serializer: bool = False) -> list[str]:
    """What the options `fields` and `exclude` leave of a model's fields."""
    names = strings(fields)
    if names == ["__all__"] or (not names and exclude is not None):
        specs = [(name, field) for name, field in model.all_fields().items() if not field.kind.startswith("generic")]
        names = [name for name, v in specs if NOT_EDITABLE not in v.traits or (is_serializer and not v.parent_link)]
    left_out = strings(exclude)
    return [name for name in names if name not in left_out]


@lru_cache(maxsize=4096)
def editable_names(form: Form) -> list[str]:
    fixed = strings(meta_option(form.cls, "read_only_fields")) if form.cls else []
    return [name for name in generated_fields(form) if name not in fixed]


def editable_relations(relations: Relations, form: Form) -> Iterator[tuple[str, Relation]]:
    listed = strings(meta_option(form.cls, "fields")) if form.cls else []
    by_hand = [
        name
        for name, field in declared_fields(form).items()
        if name in listed and (not form.is_serializer or (type(field) is Handle and field.get("queryset")))
    ]
    for name in (*editable_names(form), *by_hand):
        if form.model and (relation := relations.get(form.model, name)):
            yield name, relation


def crossed(relations: Relations, model: Model, source: str, key_only: bool) -> list[Model]:
    steps = list(relations.walk(model, source.replace(".", "__").split("__"), attributes=True))
    if key_only and len(steps) == source.count(".") + 1 and steps[-1].key_in == "owner":
        steps.pop()
    return [table for each in steps for table in (each.through, each.target.concrete) if table and not table.abstract]
