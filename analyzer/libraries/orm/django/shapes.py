"""Calls on values of unknown type that only Django's ORM would make: `x.objects.filter(...)`, `x.order_set.all()`."""

import re

from analyzer.evaluate.domain.values import Arguments, Class, Member, Param, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.guesses import marked
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, strings, variable_name
from analyzer.libraries.orm.core.variables import BY_PATH, package_of
from analyzer.libraries.orm.django.evidence import (
    BY_FIELDS,
    BY_LOOKUPS,
    BY_MEMBER,
    called_variable,
    model_called,
    model_named,
    model_of_lookups,
    model_of_rows,
    model_of_variable,
    model_with_fields,
    model_with_relations,
)
from analyzer.libraries.orm.django.parts import Parts
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.requests import request

_MANAGERS = frozenset({"objects", "_default_manager", "_base_manager"})
_QUERYSETS_ALONE = frozenset(
    {"select_related", "prefetch_related", "values_list", "select_for_update", "bulk_update", "in_bulk"}
)
_OF_ANY_COLLECTION = frozenset({"add", "remove", "clear", "get", "update", "values", "reverse", "union", "delete"})
_OF_MANAGERS = frozenset({"all", "filter", "exclude", "set", "exists", "first", "order_by", "create", "clear", "add"})
_CHANGE_LINKS = frozenset({"add", "remove", "clear", "set", "create", "get_or_create", "update_or_create"})
_MODEL_SUFFIX = re.compile(r"_?(?:model_class|model|class|cls)$", re.IGNORECASE)
_SAVE_OPTIONS = ("update_fields", "force_update", "using")


def recognise(parts: Parts, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
    if method == "__call__":
        return parts.dispatch.call_by_pattern(frame, given)
    known = _from_request(frame, receiver) or _manager(parts, frame, receiver, method, given)
    known = known or _related_row(parts, receiver, method, given) or _by_use(parts, frame, receiver, method, given)
    if known is None:
        if type(receiver) is Param and not receiver.exact and method in _OF_MANAGERS:
            # It may come from `getattr(row, name)`, which is a relation for the callers that give both.
            frame.needs_text(receiver)
        return parts.dispatch.call(frame, receiver, method, given)
    return frame.call(frame.attribute(known, method), given)


def _from_request(frame: Frame, receiver: Value) -> Value | None:
    """The value of `anything.request.user`, and of the attributes read from that."""
    names: list[str] = []
    while type(receiver) is Member:
        names.append(receiver.name)
        receiver = receiver.receiver
        if names[-2:] == ["user", "request"]:
            found: Value = request()
            for name in reversed(names[:-1]):
                found = frame.attribute(found, name)
            return None if type(found) in (Member, Unknown) else found
    return None


def _manager(parts: Parts, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
    if type(receiver) is not Member:
        return None
    owner, name = receiver.receiver, receiver.name
    if related := _of_named_owner(parts, owner, name, method, given):
        return related
    if not parts.querysets.has_method(method):
        return None
    catalog = parts.orm.catalog
    if type(owner) is Class and (model := catalog.of_value(owner)) and not model.with_field(name):
        return Query(model, owner.deps, is_manager=True, open_ended=True).as_handle()
    # An S3 bucket has `objects` too.
    if name in _MANAGERS and type(owner) in (Param, Unknown, Member) and given.get(None, "Prefix") is None:
        model = catalog.resolve(owner)
        if model.is_unknown and (evident := _model_of_class(parts, owner, method, given)):
            model = catalog.guessed(*evident)
        return Query(model, owner.deps, is_manager=True).as_handle()
    relations = [each for each in parts.orm.relations.unambiguous(name) if each.many]
    if not relations or (method in _OF_ANY_COLLECTION and not name.endswith("_set")):
        return None
    if method == "count" and given.positional:
        return None
    if len({(each.target.concrete, each.through) for each in relations}) == 1:
        return parts.managers.related(relations[0]).as_handle()
    unknown = catalog.unknown(f"several models have a `{name}`")
    if len({each.target.concrete for each in relations}) == 1 and method not in _CHANGE_LINKS:
        # Only the table of links is open. A caller that knows the owner gives it.
        frame.needs_type(owner)
        parts.orm.touch(frame, [unknown], "SELECT", "relation", owner.deps)
        return marked(parts.managers.default(relations[0].target).as_handle(), BY_PATH)
    return Query(unknown, owner.deps, is_manager=True).as_handle()


def _model_of_class(parts: Parts, owner: Value, method: str, given: Arguments) -> tuple[Model, str] | None:
    """The model in `order.__class__.objects` or `self.order_model.objects`, or else the one with the fields passed."""
    is_class_of = type(owner) is Member and owner.name == "__class__"
    word = variable_name(owner.receiver if type(owner) is Member and is_class_of else owner)
    stem = word if is_class_of else _MODEL_SUFFIX.sub("", word)
    if (is_class_of or stem != word) and (model := model_called(parts.orm, stem.lower())):
        return model, NAMED_AFTER
    takes_fields = method.removeprefix("a") in ("get", "filter", "create", "get_or_create", "update_or_create")
    model = model_with_fields(parts.orm, [key for key, _ in given.keywords]) if takes_fields else None
    return (model, BY_FIELDS) if model else None


def _of_named_owner(parts: Parts, owner: Value, name: str, method: str, given: Arguments) -> Value | None:
    """The manager in `x.customer.orders.open()`, if `customer` is a model's name and `orders` its relation."""
    if not parts.orm.relations.named(name) or (method == "count" and given.positional):
        return None
    model = model_named(parts.orm, owner)
    relation = parts.orm.relations.get(model, name) if model else None
    if relation is None or not relation.many:
        return None
    query = parts.managers.related(relation)
    is_own = defines(query.manager, method) or defines(query.queryset, method)
    guess = NAMED_AFTER if len(parts.orm.relations.named(name)) > 1 else ""
    return marked(query.as_handle(), guess) if is_own or parts.querysets.has_method(method) else None


def _stores_a_row(method: str, given: Arguments) -> bool:
    return method.removeprefix("a") in ("save", "delete", "refresh_from_db") and not given.positional


def _related_row(parts: Parts, receiver: Value, method: str, given: Arguments) -> Value | None:
    """The row in `anything.profile.save()`, if every relation of that name leads to one model."""
    if type(receiver) is not Member or type(receiver.receiver) not in (Param, Unknown, Member):
        return None
    if not _stores_a_row(method, given):
        return None
    targets = {each.target for each in parts.orm.relations.unambiguous(receiver.name) if not each.many}
    return parts.orm.row(targets.pop()) if len(targets) == 1 else None


def _by_use(parts: Parts, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
    """A queryset or a row that is recognised only by how it is used."""
    if type(receiver) not in (Param, Unknown, Member):
        return None
    orm = parts.orm
    if (
        (own := parts.managers.with_method(method))
        and parts.variables.is_distinctive(method)
        and not package_of(receiver)
    ):
        frame.needs_type(receiver)
        return marked(own.as_handle(), BY_MEMBER)
    lookups = [key for key, _ in given.keywords] if method in ("filter", "exclude") else []
    is_plain = lookups and not package_of(receiver) and not model_of_lookups(orm, lookups)
    if is_plain and (model := model_of_rows(orm, receiver, lookups)):
        frame.needs_type(receiver)
        return marked(parts.managers.default(model).as_queryset().as_handle(), NAMED_AFTER)
    if method in _QUERYSETS_ALONE or any("__" in key for key in lookups):
        paths = [path for each in given.positional for path in strings(each)] if method.endswith("_related") else []
        model = model_of_lookups(orm, lookups) if lookups else model_with_relations(orm, paths)
        lookups += [f"{path}__*" for path in paths]
        if model is None:
            return Query(orm.catalog.unknown(), receiver.deps).as_handle()
        query = Query(orm.catalog.guessed(model, BY_LOOKUPS), receiver.deps)
        return query.joining([each for key in lookups for each in orm.relations.joined(model, key)]).as_handle()
    if _stores_a_row(method, given) and (model := model_of_variable(orm, frame, method)):
        return orm.row(orm.catalog.guessed(model, BY_FIELDS), receiver.deps)
    if _stores_a_row(method, given) and "delete" not in method and (model := model_named(orm, receiver)):
        return orm.row(orm.catalog.guessed(model, NAMED_AFTER), receiver.deps)
    if method in ("save", "asave") and not given.values() and not package_of(receiver):
        variable, used = called_variable(frame, method)
        if not used and (model := model_called(orm, variable)):
            return orm.row(orm.catalog.guessed(model, NAMED_AFTER), receiver.deps)
    saves = method in ("save", "asave") and any(key in _SAVE_OPTIONS for key, _ in given.keywords)
    if saves or method in ("refresh_from_db", "arefresh_from_db"):
        return orm.row(orm.catalog.unknown(), receiver.deps)
    if (
        method in ("save", "asave")
        and type(receiver) is Param
        and not given.values()
        and orm.project.uses_django(frame.module)
    ):
        orm.touch(frame, [orm.catalog.unknown()], "UPDATE", "instance", receiver.deps, may="if it is a row or a form")
    return None
