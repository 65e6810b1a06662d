"""Model formsets: each loads, validates, saves and deletes many rows of one model."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    FALSE,
    NONE,
    RUN_TIME,
    TRUE,
    Arguments,
    Class,
    Const,
    Handle,
    Instance,
    Value,
    class_behind,
    handle,
    many,
    options,
    sequence,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import is_false, is_true, strings
from analyzer.libraries.orm.django.form_fields import Form
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query

FORMSET = "django.formset"
"""A formset class that a factory made, or an instance of one."""

_PLAIN = "django.plain_formset"
"""A formset that `formset_factory` made. It has no rows of its own, but its forms may."""
_READING = frozenset({"get_queryset", "_construct_form", "initial_form_count", "total_form_count"})
_SAVING = frozenset({"save", "save_new", "save_existing", "save_new_objects", "save_existing_objects"})


class FormSets(Part):
    kinds = (FORMSET, _PLAIN)

    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms) -> None:
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self._made_from: dict[ClassInfo, dict[Handle, None]] = {}
        """For each scanned formset class, what the factories made of it, or what it inherits from."""

    def note_class(self, cls: ClassInfo) -> bool:
        made = [base for base in cls.foreign_bases if type(base) is Handle and base.kind == FORMSET]
        if made or any(base.endswith(("ModelFormSet", "InlineFormSet")) for base in cls.external_bases):
            self._made_from.setdefault(cls, {}).update(dict.fromkeys(made))
        return cls in self._made_from

    def make(
        self,
        model: Model,
        form: Value | None,
        base: Value | None,
        deletes: bool,
        parent: Model | None = None,
        names: Sequence[str] = (),
    ) -> Handle:
        """The class that a factory gives. An inline formset's rows belong to one of `parent`."""
        classes = [each for each in options(form or NONE) if type(each) is Class and self._forms.form_of(each)]
        fields = {
            "model": Const(model.key),
            "form": next(iter(classes), NONE),
            "deletes": TRUE if deletes else FALSE,
            "fields": sequence(map(Const, names)),
        }
        made = handle(FORMSET, fields | ({"parent": Const(parent.key)} if parent else {}), typed=True)
        for cls in filter(None, map(class_behind, options(base or NONE))):
            for each in (ancestor for ancestor in cls.mro if ancestor is cls or ancestor in self._made_from):
                self._made_from.setdefault(each, {})[made] = None
        return made

    def make_plain(self, form: Value | None) -> Handle | None:
        return handle(_PLAIN, {"form": form}, typed=True) if form and self._forms.form_of(form) else None

    def _made(self, value: Value) -> Handle | None:
        cls = class_behind(value)
        if cls is None:
            return value if type(value) is Handle and value.kind == FORMSET else None
        found = list(self._made_from.get(cls, ()))
        return found[0] if len({each.get("model") for each in found}) == 1 else None

    def _form(self, made: Handle) -> Form:
        own = self._forms.form_of(made.get("form"))
        return Form(
            self._orm.catalog.by_key(made.get("model")),
            own.cls if own else None,
            fields=tuple(strings(made.get("fields"))),
        )

    def _query(self, made: Handle) -> Query:
        return self._managers.default(self._orm.catalog.by_key(made.get("model"))).as_queryset()

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if made := self._made(callee):
            self._orm.run(frame, self._managers.query_of(arguments.get(None, "queryset")) or self._query(made), "form")
        return callee if type(callee) is Handle else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle and receiver.kind == _PLAIN:
            each = self.element(frame, receiver) or RUN_TIME
            if name == "cleaned_data":
                return many(frame.attribute(each, name))
            return many(each) if name.endswith("forms") else None
        made = self._made(receiver) if type(receiver) is not Class else None
        if made is None or (type(receiver) is Instance and receiver.cls.member(name) is not None):
            return None
        if name in ("forms", "initial_forms", "extra_forms", "deleted_forms", "ordered_forms"):
            if type(receiver) is Instance and receiver.arguments is None:
                self._orm.build(frame, self._query(made), self._query(made), "form")
            return many(self.element(frame, made) or RUN_TIME)
        if name == "instance" and (parent := made.get("parent")):
            return self._orm.row(self._orm.catalog.by_key(parent))
        return self._query(made).as_handle() if name == "queryset" else None

    def element(self, frame: Frame, collection: Value) -> Value | None:
        if type(collection) is Handle and collection.kind == _PLAIN:
            made_of = collection.need("form")
            return Instance(made_of.info) if type(made_of) is Class else made_of
        made = self._made(collection)
        if made is None:
            return None
        form = made.get("form")
        if type(form) is Class and (own := self._forms.form_of(form)) and own.model is self._query(made).model:
            return Instance(form.info)
        return self._forms.as_handle(self._query(made).model, fields=self._form(made).fields)

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        is_plain = type(receiver) is Handle and receiver.kind == _PLAIN
        if is_plain and name in ("is_valid", "full_clean"):
            return frame.call(frame.attribute(self.element(frame, receiver) or RUN_TIME, name), arguments)
        made = self._made(receiver)
        if made is None:
            # A base class of the formsets of several models.
            for each in self._made_from.get(receiver.cls, ()) if type(receiver) is Instance else ():
                with self._orm.because(frame, "depends on the subclass"):
                    self.method(frame, each, name, arguments)
            return None
        query = self._query(made)
        if name in _READING:
            self._orm.load(frame, query, "form")
            return query.as_handle() if name == "get_queryset" else self.element(frame, made)
        if name in ("is_valid", "full_clean"):
            self._orm.run(frame, query, "form")
            self._forms.validate(frame, self._form(made))
            return RUN_TIME
        if name == "save_m2m":
            self._forms.write_links(frame, self._form(made))
            return NONE
        if name not in _SAVING:
            return None
        row = self._orm.row(query.model)
        if not is_false(arguments.get(0 if name == "save" else None, "commit")):
            self._forms.save(frame, self._form(made), "UPSERT")
            if name == "save" and is_true(made.get("deletes")):
                self._orm.touch(frame, query.model.with_parents, "DELETE", "form", may="forms marked for deletion")
                self._orm.cascade(frame, query.model, "form")
        return row if name in ("save_new", "save_existing") else many(row)
