"""What Django's values mean for columns."""

from collections.abc import Iterable, Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Handle, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.model import Model, Place
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.django.expressions import EXPRESSION
from analyzer.libraries.orm.django.parts import Parts
from analyzer.libraries.orm.django.requests import request


class DjangoDialect(Dialect):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.orm)
        self._parts = parts

    def queried(self, value: Value) -> Sequence[Model]:
        query = self._parts.managers.query_of(value)
        return [query.model] if query else []

    def lookups_in(self, value: Value) -> Sequence[str]:
        if type(value) is Handle and value.kind == EXPRESSION:
            return strings(value.get("paths"))
        query = self._parts.managers.query_of(value)
        return sorted(query.outer) if query else []

    def admin_pages(self) -> Iterable[tuple[ClassInfo | None, Model, Place]]:
        return [(cls, model, Place(module, line)) for module, line, model, cls in self._parts.admin.registered]

    def template_variable(self, frame: Frame, name: str) -> Value | None:
        if name == "user":
            return self._parts.requests.attribute(frame, request(), name)
        return request() if name == "request" else None
