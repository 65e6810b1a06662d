"""An ORM runs a statement long after the lines that asked for it. These hooks remember the lines on its objects."""

from __future__ import annotations

import sys

from .hooks import after
from .stacks import MAX_PLACES, nearest_places, visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from .stacks import Places, Stack

_BUILT = "_dfg_built"
_MAX_CHANGES = 200
_MAX_REMEMBERED = 10_000

_with_subqueries: dict[Places, Places] = {}


def _built(thing: object) -> Places:
    places: Places = getattr(thing, "__dict__", {}).get(_BUILT, ())
    return places


def _add(thing: object, places: Places) -> None:
    """Both ORMs copy `__dict__` when they refine a query, and these places with it."""
    if places:
        vars(thing)[_BUILT] = tuple(dict.fromkeys(places + _built(thing)))[:MAX_PLACES]


def _note_self(frame: FrameType, result: object, thing: object, *args: object) -> None:
    _add(thing, nearest_places(frame))


def _note_result(frame: FrameType, result: object, *args: object) -> None:
    _add(result, nearest_places(frame))


def _note_queryset(frame: FrameType, result: object, queryset: Any, *args: object) -> None:
    _add(queryset._query, nearest_places(frame))


def _note_subquery(frame: FrameType, result: object, inner: object, outer: object, *args: object) -> None:
    _note_combined(frame, result, outer, inner)


def _note_combined(frame: FrameType, result: object, query: object, other: object, *args: object) -> None:
    _add(query, _built(query) + _built(other))


def _note_state(frame: FrameType, result: object, session: object, state: object, *args: object) -> None:
    _add(state, nearest_places(frame))


def _running_query(stack: Stack, frame: FrameType) -> None:
    if not stack.places:
        query = frame.f_locals["self"].query
        for part in (query, *query.combined_queries):
            stack.built += _built(part)


def _running_statement(stack: Stack, frame: FrameType) -> None:
    statement = frame.f_locals.get("statement")
    own = _built(statement)
    if stack.places or stack.built or not own:
        return
    places = _with_subqueries.get(own)
    if places is None:
        parts = sys.modules["sqlalchemy.sql.visitors"].iterate(statement)
        places = tuple(dict.fromkeys(place for part in parts for place in _built(part)))
        if len(_with_subqueries) < _MAX_REMEMBERED:
            _with_subqueries[own] = places
    stack.built += places


def _flushing(stack: Stack, frame: FrameType) -> None:
    """The lines that changed objects of the class being written; for a link table, of any class."""
    if stack.places:
        return
    names = frame.f_locals
    flush = names.get("uowtransaction") or names["uowcommit"]
    by_mapper = vars(flush).setdefault(_BUILT, {})
    if not by_mapper:
        for state in flush.states:
            places = dict.fromkeys(vars(state).pop(_BUILT, ()))
            for mapper in (state.mapper.base_mapper, None):
                by_mapper.setdefault(mapper, {}).update(places)
    stack.built = list(by_mapper.get(names.get("base_mapper")) or by_mapper[None])[:_MAX_CHANGES]


def _awaiting_for_greenlet(stack: Stack, frame: FrameType) -> None:
    """SQLAlchemy's own frames wait in a greenlet while its driver runs."""
    if not stack.places:
        stack.walk(frame.f_locals["context"].gr_frame)


def register() -> None:
    after("django.db.models.query", "QuerySet.__init__", _note_queryset)
    after("django.db.models.sql.query", "Query.resolve_expression", _note_subquery)
    after("django.db.models.sql.query", "Query.combine", _note_combined)
    visit("django.db.models.sql.compiler", "execute_sql", _running_query)
    visit("django.db.models.query", "_prefetch_related_objects count exists aggregate delete", _running_query)

    after("sqlalchemy", "sql.base.Generative._generate", _note_result)
    after("sqlalchemy", "sql.selectable.Select.__init__ sql.elements.TextClause.__init__", _note_self)
    after("sqlalchemy", "sql.dml.Insert.__init__ sql.dml.Update.__init__ sql.dml.Delete.__init__", _note_self)
    after("sqlalchemy.orm", "Query.__init__ state.InstanceState._modified_event", _note_self)
    after("sqlalchemy.orm", "Session._save_impl Session._update_impl Session._delete_impl", _note_state)
    visit("sqlalchemy.engine.base", "execute scalar", _running_statement)
    visit("sqlalchemy.orm.session", "execute _execute_internal", _running_statement)
    visit("sqlalchemy.orm.persistence", "save_obj delete_obj post_update _save_obj _delete_obj _post_update", _flushing)
    visit("sqlalchemy.orm.dependency", "_run_crud", _flushing)
    for module in ("sqlalchemy.util._concurrency_py3k", "sqlalchemy.util.concurrency"):
        visit(module, "greenlet_spawn", _awaiting_for_greenlet)
