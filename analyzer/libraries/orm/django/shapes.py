"""Calls on values of unknown type that only Django's ORM would make: `x.objects.filter(...)`, `x.order_set.all()`."""

from analyzer.evaluate.domain.values import Arguments, Class, Member, Param, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.django.evidence import (
    BY_FIELDS,
    BY_LOOKUPS,
    model_named,
    model_of_lookups,
    model_of_variable,
)
from analyzer.libraries.orm.django.parts import Parts
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.reading import defines
from analyzer.libraries.orm.django.requests import request

_MANAGERS = frozenset({"objects", "_default_manager", "_base_manager"})
_QUERYSETS_ALONE = frozenset(
    {"select_related", "prefetch_related", "values_list", "select_for_update", "bulk_update", "in_bulk"}
)
_OF_ANY_COLLECTION = frozenset({"add", "remove", "clear", "get", "update", "values", "reverse", "union", "delete"})
_SAVE_OPTIONS = ("update_fields", "force_update", "using")


def recognise(parts: Parts, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
    known = _from_request(frame, receiver) or _manager(parts, frame, receiver, method, given)
    known = known or _related_row(parts, receiver, method, given) or _untold(parts, frame, receiver, method, given)
    return frame.call(frame.attribute(known, method), given) if known else None


def _from_request(frame: Frame, receiver: Value) -> Value | None:
    """`anything.request.user`, and what hangs on that."""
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
    if type(owner) is Class and (model := catalog.of_value(owner)) and not model.holder(name):
        return Query(model, owner.deps, is_manager=True, open_ended=True).as_handle()
    # An S3 bucket has `objects` too.
    if name in _MANAGERS and type(owner) in (Param, Unknown, Member) and given.get(None, "Prefix") is None:
        return Query(catalog.meant(owner), owner.deps, is_manager=True).as_handle()
    relations = [each for each in parts.orm.relations.named(name) if not each.single]
    if not relations or (method in _OF_ANY_COLLECTION and not name.endswith("_set")):
        return None
    if method == "count" and given.positional:
        return None
    if len({(each.target.concrete, each.through) for each in relations}) == 1:
        return parts.managers.related(relations[0]).as_handle()
    return Query(catalog.untold(f"several models have a `{name}`"), owner.deps, is_manager=True).as_handle()


def _of_named_owner(parts: Parts, owner: Value, name: str, method: str, given: Arguments) -> Value | None:
    """`self.customer.orders.open()`, where `customer` is a model's name and `orders` one of its relations."""
    if not parts.orm.relations.is_accessor(name) or (method == "count" and given.positional):
        return None
    model = model_named(parts.orm, owner)
    relation = parts.orm.relations.accessor(model, name) if model else None
    if relation is None or relation.single:
        return None
    query = parts.managers.related(relation)
    is_own = defines(query.manager, method) or defines(query.queryset, method)
    return query.as_handle() if is_own or parts.querysets.has_method(method) else None


def _stores_a_row(method: str, given: Arguments) -> bool:
    return method.removeprefix("a") in ("save", "delete", "refresh_from_db") and not given.positional


def _related_row(parts: Parts, receiver: Value, method: str, given: Arguments) -> Value | None:
    """`anything.profile.save()`, where every relation of that name leads to one model."""
    if type(receiver) is not Member or type(receiver.receiver) not in (Param, Unknown, Member):
        return None
    if not _stores_a_row(method, given):
        return None
    targets = {each.target for each in parts.orm.relations.named(receiver.name) if each.single}
    return parts.orm.row(targets.pop()) if len(targets) == 1 else None


def _untold(parts: Parts, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
    """A queryset or a row of which nothing but the use tells the model."""
    if type(receiver) not in (Param, Unknown, Member):
        return None
    orm = parts.orm
    lookups = [key for key, _ in given.keywords] if method in ("filter", "exclude") else []
    if method in _QUERYSETS_ALONE or any("__" in key for key in lookups):
        model = model_of_lookups(orm, lookups) if lookups else None
        if model is None:
            return Query(orm.catalog.untold(), receiver.deps).as_handle()
        query = Query(orm.catalog.presumed(model, BY_LOOKUPS), receiver.deps)
        return query.joining([each for key in lookups for each in orm.relations.joined(model, key)]).as_handle()
    if _stores_a_row(method, given) and (model := model_of_variable(orm, frame, method)):
        return orm.row(orm.catalog.presumed(model, BY_FIELDS), receiver.deps)
    if _stores_a_row(method, given) and "delete" not in method and (model := model_named(orm, receiver)):
        return orm.row(orm.catalog.presumed(model, "the model that the variable is named after"), receiver.deps)
    saves = method in ("save", "asave") and any(key in _SAVE_OPTIONS for key, _ in given.keywords)
    if saves or method in ("refresh_from_db", "arefresh_from_db"):
        return orm.row(orm.catalog.untold(), receiver.deps)
    if (
        method in ("save", "asave")
        and type(receiver) is Param
        and not given.values()
        and orm.project.uses_django(frame.module)
    ):
        orm.touch(frame, [orm.catalog.untold()], "UPDATE", "instance", receiver.deps, may="if it is a row or a form")
    return None
