"""WTForms, which reads a row into a form, fills a row from it, and offers a query's rows as choices."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Value,
    class_behind,
    handle,
    many,
    options,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.orm.core.reading import last_name
from analyzer.libraries.orm.sqlalchemy.handles import QUERY, of_kind
from analyzer.libraries.orm.sqlalchemy.relations import Relations
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork

PACKAGES = {"wtforms", "flask_wtf", "wtforms_sqlalchemy", "wtforms_alchemy"}
_CHOICES = "wtforms.choices"
_QUERY_FIELDS = frozenset({"QuerySelectField", "QuerySelectMultipleField", "QueryRadioField", "QueryCheckboxField"})


class Forms(Library):
    def __init__(self, relations: Relations, work: UnitOfWork) -> None:
        super().__init__(relations.catalog.world)
        self._relations = relations
        self._work = work

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and (name := last_name(callee.name)) in _QUERY_FIELDS:
            factory = arguments.get(2, "query_factory")
            return (
                handle(_CHOICES, {"many" if "Multiple" in name or "Checkbox" in name else "one": factory})
                if type(factory) is Func
                else None
            )
        if type(callee) is not Member:
            return None
        form = class_behind(callee.receiver)
        if callee.name == "populate_obj" and (filled := arguments.get(0, "obj")):
            self._work.change(frame, filled, _fields(form))
        elif callee.name in ("validate", "validate_on_submit") and form:
            self._validate(frame, form)
        return None

    def unfollowed(self, frame: Frame, callee: Value, arguments: Arguments) -> None:
        """`Form(obj=row)` reads the attributes that the form has fields for."""
        form = class_behind(callee.receiver) if type(callee) is Member and callee.name == "__init__" else None
        row = arguments.get(None, "obj") if form else None
        if row is None or form is None or not any(base.partition(".")[0] in PACKAGES for base in form.external_bases):
            return
        frame.needs_type(row)
        for each in options(row):
            model = self._relations.catalog.model_of(each) if type(each) is Instance else None
            for name in _fields(form):
                if model and self._relations.get(model, name):
                    frame.attribute(each, name)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name != "data" or not (field := of_kind(receiver, _CHOICES)):
            return None
        separate = self.world.scratch(frame.module)
        row = separate.element(self._choices(frame, field))
        return many(row) if field.get("many") else row

    def _validate(self, frame: Frame, form: ClassInfo) -> None:
        """Checking a choice runs the query for the choices."""
        for field in filter(None, (of_kind(form.member(name), _CHOICES) for name in _fields(form))):
            for query in options(self._choices(frame, field)):
                if of_kind(query, QUERY):
                    frame.element(query)

    def _choices(self, frame: Frame, field: Handle) -> Value:
        return self.world.scratch(frame.module).call(field.fields[0][1], NO_ARGUMENTS)


def _fields(form: ClassInfo | None) -> list[str]:
    return list(dict.fromkeys(name for each in (form.mro if form else ()) for name in each.members))
