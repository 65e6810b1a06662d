"""The relations that a model's class does not show, taken from its migrations.

A base class that was not scanned, a metaclass or a field class from another package may make them.
"""

from dataclasses import replace

from analyzer.evaluate.domain.values import Func, literal
from analyzer.libraries.orm.core.model import Field, Model
from analyzer.libraries.orm.django.fields import TAGS
from analyzer.libraries.orm.django.migrations import Migrations
from analyzer.libraries.orm.django.orm import DjangoOrm


def add_hidden_fields(orm: DjangoOrm, migrations: Migrations) -> None:
    for model in orm.catalog.scanned():
        if model.defines_table and (open_to_any := _may_hide_fields(model)) | _has_unknown_target(orm, model):
            for name, field in migrations.history.relations_of(model).items():
                own = model.fields.get(name)
                if own and own.kind != "column" and orm.catalog.target(model, name, own).is_unknown:
                    orm.relations.add_field(model, name, replace(own, target=field.target))
                elif open_to_any and _is_missing(model, name):
                    _add(orm, model, name, field)


def _may_hide_fields(model: Model) -> bool:
    return model.partial or any("metaclass" in cls.keywords for cls in (model.cls.mro if model.cls else ()))


def _has_unknown_target(orm: DjangoOrm, model: Model) -> bool:
    keys = [(name, field) for name, field in model.fields.items() if field.kind in ("key", "one", "many")]
    return any(orm.catalog.target(model, name, field).is_unknown for name, field in keys)


def _is_missing(model: Model, name: str) -> bool:
    return model.cls is not None and not model.with_field(name) and type(model.cls.member(name)) is not Func


def _add(orm: DjangoOrm, model: Model, name: str, field: Field) -> None:
    if TAGS in field.traits:
        return
    if field.parent_link:
        app, _, parent_name = (literal(field.target) or "").rpartition(".")
        if not app:
            return
        parent = orm.catalog.find(f"{app}.{parent_name}") or orm.catalog.by_default_name(app, parent_name)
        for each in (model, *orm.catalog.children(model)):
            each.parents += [table for table in parent.with_parents if table not in each.parents]
    orm.relations.add_field(model, name, field)
