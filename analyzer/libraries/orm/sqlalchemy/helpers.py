"""Queries that code outside the scan runs on a model: a base class's `save()`, or a package's `get_or_create`."""

import re

from analyzer.evaluate.domain.values import NO_ARGUMENTS, Arguments, Class, Handle, Instance, Value, arguments, options
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.guesses import guessing
from analyzer.libraries.orm.core.reading import meta_option, strings
from analyzer.libraries.orm.sqlalchemy.classes import has_other_base
from analyzer.libraries.orm.sqlalchemy.crud import Crud
from analyzer.libraries.orm.sqlalchemy.handles import QUERY, STATEMENT, STORED, of_kind
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork

_DESCRIBED = ("oslo_db.", "sqlalchemy_mixins.", "sqlalchemy_helpers.")
_BY_ITS_NAME = "what a method of this name does in other base classes"
_STARTS_QUERY = frozenset({"where", "filter", "filter_by", "sort", "smart_query", "with_", "with_joined"})
_FINDS = re.compile(r"(?:get|find)(?:_(?:one|all|by|or)(?:_\w+)?)?|all|first|count|create|destroy|update_or_create")
_TAKES_MODEL = frozenset({"get_or_create", "update_or_create", "get_one", "get_by_pk", "get_or_404"})
_REFINES = re.compile(r"(?:apply_\w+|filter|sort|search|smart_query|paginate_query)")


class Helpers:
    def __init__(self, catalog: Catalog, statements: Statements, work: UnitOfWork, crud: Crud) -> None:
        self._catalog = catalog
        self._statements = statements
        self._work = work
        self._crud = crud

    def inherited(self, frame: Frame, receiver: Class | Instance, method: str, given: Arguments) -> Value | None:
        """A method that no scanned class defines, on a model with a base from another package."""
        cls = receiver.info if isinstance(receiver, Class) else receiver.cls
        if method == "get_query" and any(base.startswith("graphene_sqlalchemy.") for base in cls.external_bases):
            return self._statements.query_on(frame, meta_option(cls, "model") or STORED)
        if not self._catalog.is_registered(cls) or cls.member(method) or not has_other_base(cls):
            return None
        is_described = any(base.startswith(_DESCRIBED) for base in cls.external_bases)
        with guessing(frame, "" if is_described else _BY_ITS_NAME):
            if isinstance(receiver, Instance):
                return self._of_row(frame, receiver, method, given)
            if method in _STARTS_QUERY:
                return self._statements.call(frame, self._statements.query_on(frame, receiver), "filter", given)
            return self._crud.call(frame, receiver, method, given) if _FINDS.fullmatch(method) else None

    def _of_row(self, frame: Frame, row: Instance, method: str, given: Arguments) -> Value | None:
        if method == "save":
            self._work.add(frame, row)
            self._work.flush(frame)
        elif method == "delete":
            self._work.delete(frame, row)
        elif method in ("update", "fill", "soft_delete"):
            self._work.change(frame, row, [name for name, _ in given.keywords] + _keys(frame, given.get(0)))
        else:
            return None
        return row

    def function(self, frame: Frame, dotted: str, given: Arguments) -> Value | None:
        """A function of another package that is given a model or a query."""
        name = dotted.rpartition(".")[2]
        if name == "model_query" and dotted.startswith("oslo_db."):
            model, columns = given.find(0, "model") or STORED, given.get(2, "args")
            query = self._statements.query_on(frame, model)
            return self._statements.refined_by(frame, query, [columns]) if columns else query
        if name in _TAKES_MODEL and dotted.startswith("sqlalchemy_helpers."):
            position = 0 if name == "get_or_404" else 1
            return self._crud.call(frame, given.get(position, "model", "Model") or STORED, name, NO_ARGUMENTS)
        return self.refined(frame, name, given)

    def refined(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        """The query that `apply_filters(query, spec)` or `user_filter.sort(query)` gives back."""
        first = given.get(0, "query")
        if first is None or not _REFINES.fullmatch(name) or name == "apply_pagination":
            return None
        is_query = any(of_kind(each, QUERY) or of_kind(each, STATEMENT) for each in options(first))
        return frame.call(frame.attribute(first, "order_by"), arguments()) if is_query else None


def _keys(frame: Frame, values: Value | None) -> list[str]:
    return strings(frame.element(values)) if values and type(values) is not Handle else []
