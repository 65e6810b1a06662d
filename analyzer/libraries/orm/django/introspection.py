"""What code asks about a model itself: `_meta`, and the fields and descriptors that lead to related models."""

from analyzer import limits
from analyzer.evaluate.domain.values import (
    EMPTY,
    FALSE,
    RUN_TIME,
    Arguments,
    Const,
    Handle,
    Value,
    depending,
    handle,
    literal,
    sequence,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.django.form_fields import declare_form_field
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part

_OPTIONS = "django.options"
_SIDE = "django.relation"
"""One direction of a relation: the descriptor on a model's class, its field, or that field's `remote_field`."""
_STORED = ("column", "key", "one")
_LISTS = {
    **dict.fromkeys(("fields", "concrete_fields", "local_fields", "local_concrete_fields"), _STORED),
    **dict.fromkeys(("many_to_many", "local_many_to_many"), ("many",)),
    "related_objects": ("reverse",),
    "get_fields": (*_STORED, "many", "reverse"),
}
"""The kinds of field in each list that `_meta` has."""
_OF_COLUMNS: dict[str, Value] = {
    **dict.fromkeys(("is_relation", "many_to_many", "one_to_many", "many_to_one", "one_to_one"), FALSE),
    **dict.fromkeys(("name", "attname"), RUN_TIME),
}


def options_of(model: Model, deps: int) -> Handle:
    return handle(_OPTIONS, {"model": Const(model.key)}, deps)


def side_of(model: Model, name: str) -> Handle:
    return handle(_SIDE, {"model": Const(model.key), "name": Const(name)}, typed=True)


class Introspection(Part):
    kinds = (_OPTIONS, _SIDE)

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._catalog = orm.catalog
        self._relations = orm.relations
        self._managers = managers

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Handle:
            return None
        model = self._catalog.by_key(receiver.get("model"))
        if receiver.kind == _OPTIONS:
            return self._option(frame, model, name, receiver.deps)
        relation = self._relation(receiver)
        if relation is None:
            return _OF_COLUMNS.get(name) if receiver.get("name") == EMPTY else None
        is_forward = model.with_field(relation.name) is not None
        if (trait := _traits(relation, is_forward, receiver).get(name)) is not None:
            return trait
        if name in ("field", "rel", "related", "remote_field"):
            stays = name != "remote_field" and is_forward == (name == "field")
            return receiver if stays else self._opposite(relation)
        models = {"model": model, "related_model": relation.target, "through": relation.through}
        return self._catalog.as_value(found) if (found := models.get(name)) else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is not Handle:
            return None
        if receiver.kind == _OPTIONS:
            field = literal(arguments.get(0, "field_name")) if name == "get_field" else None
            model = self._catalog.by_key(receiver.get("model"))
            if name == "get_fields":
                return self._fields(frame, model, name)
            return side_of(model, field) if field and self._relations.step(model, field) else None
        relation = self._relation(receiver)
        if relation and name == "formfield":
            rows = self._managers.default(relation.target).as_queryset().as_handle()
            kind = "ModelMultipleChoiceField" if relation.many else "ModelChoiceField"
            return declare_form_field(kind, Arguments((arguments.get(None, "queryset") or rows,)))
        if relation and name == "related_query_name":
            opposite = self._opposite(relation)
            return opposite.get("name") if type(opposite) is Handle else None
        return Const(relation.name) if relation and name == "get_accessor_name" else None

    def _relation(self, side: Handle) -> Relation | None:
        model, name = self._catalog.by_key(side.get("model")), literal(side.get("name")) or ""
        return self._relations.get(model, name) or self._relations.step(model, name)

    def _opposite(self, relation: Relation) -> Value:
        for each in self._relations.of(relation.target):
            is_pair = each.target is relation.owner and each.through is relation.through and each is not relation
            if is_pair and bool(each.query_name) != bool(relation.query_name):
                return side_of(relation.target, each.query_name or each.name)
        return RUN_TIME

    def _fields(self, frame: Frame, model: Model, listing: str) -> Value | None:
        """The relations in one of the lists of a model's fields. One with no name stands for all plain columns."""
        if frame.function and "isinstance" in frame.function.node.free:
            # It may choose fields by their class, which is not followed.
            return None
        kinds = _LISTS[listing]
        names = [name for name, field in model.all_fields().items() if field.kind in kinds and not field.parent_link]
        if "reverse" in kinds:
            names += [each.query_name for each in self._relations.of(model) if each.query_name and each.name]
        if len(names) > 2 * limits.PARTLY_KNOWN_LOOP_TURNS or (model.abstract and not names):
            return None
        return sequence([*(side_of(model, name) for name in names), *[side_of(model, "")] * ("column" in kinds)])

    def _option(self, frame: Frame, model: Model, name: str, deps: int) -> Value | None:
        if name == "db_table":
            return depending(self._catalog.table(model), deps, "model") if model.abstract else model.table
        if name in _LISTS and name != "get_fields":
            return self._fields(frame, model, name)
        if name in ("model", "concrete_model"):
            return self._catalog.as_value(model, deps)
        if name in ("default_manager", "base_manager"):
            return self._managers.default(model, deps).as_handle()
        label = f"{model.app}.{model.name}"
        texts = {"app_label": model.app, "object_name": model.name, "model_name": model.name.lower(), "label": label}
        return Const(texts[name]) if name in texts and not model.abstract else None


def _traits(relation: Relation, is_forward: bool, side: Handle) -> dict[str, Value]:
    """What a loop over a model's fields tests to choose among them."""
    field = relation.owner.fields.get(relation.name)
    is_one = not relation.many and (not is_forward or (field is not None and field.kind == "one"))
    flags = {
        "is_relation": True,
        "concrete": is_forward,
        "auto_created": not is_forward,
        "many_to_many": relation.through is not None,
        "one_to_many": relation.many and relation.through is None,
        "many_to_one": not relation.many and not is_one,
        "one_to_one": is_one,
    }
    return {"name": side.need("name"), **{name: Const(flag) for name, flag in flags.items()}}
