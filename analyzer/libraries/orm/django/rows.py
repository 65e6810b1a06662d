"""Model classes and their instances."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Partial,
    Value,
    handle,
    literal,
    many,
    mapping,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import LAZY_LOAD
from analyzer.libraries.orm.core.guesses import guessing, marked
from analyzer.libraries.orm.core.model import Model, Place
from analyzer.libraries.orm.core.orm import is_new
from analyzer.libraries.orm.core.reading import defines, given, is_false, is_true, line_of, meta_class, strings
from analyzer.libraries.orm.core.variables import only_model
from analyzer.libraries.orm.django import contrib
from analyzer.libraries.orm.django.catalog import MODEL, ROW, STANDS_FOR
from analyzer.libraries.orm.django.evidence import BY_FIELDS, model_of_variable
from analyzer.libraries.orm.django.fields import FILE, TRANSLATIONS, field_of
from analyzer.libraries.orm.django.introspection import options_of, side_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.packages import FUNCTIONS
from analyzer.libraries.orm.django.part import Part, overriding
from analyzer.libraries.orm.django.project import in_migration
from analyzer.libraries.orm.django.query import Query

_FILE = "django.file"

_SAVES = frozenset({"save", "asave", "save_base"})
_DELETES = frozenset({"delete", "adelete"})
_RELOADS = frozenset({"refresh_from_db", "arefresh_from_db"})
_STORING = _SAVES | _DELETES | _RELOADS
_VALIDATES = frozenset({"full_clean", "clean_fields", "validate_unique", "validate_constraints"})
_ONLY_CHILD = "the only kind of page with this attribute"
_OF_EVERY_PAGE = ("_", "get_context", "get_template", "serve", "clean", "template", "max_count", "is_creatable")
_NEIGHBOURS = ("get_next_by_", "get_previous_by_", "get_next_in_order", "get_previous_in_order")


class Rows(Part):
    kinds = (MODEL, ROW, _FILE)

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._catalog = orm.catalog
        self._managers = managers
        self._added: dict[tuple[Model, str], Func] = {}
        self._uploaders: dict[Function, list[Model]] | None = None

    def note_class(self, cls: ClassInfo) -> bool:
        return self._catalog.register(cls)

    def _model(self, value: Value) -> Model | None:
        """The model of a class, an instance or a handle. For a plain mixin, any model that inherits from it."""
        if type(value) is External:
            return self._catalog.of_import(value.name)
        if type(value) is Handle:
            return self._catalog.by_key(value.get("model"))
        if not isinstance(value, Class | Instance):
            return None
        cls = value.info if isinstance(value, Class) else value.cls
        classes = [cls] if self._catalog.is_registered(cls) else cls.descendants()
        models = list(filter(None, map(self._catalog.model, classes)))
        return self._catalog.one_of(models) if models else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        model = self._model(receiver)
        if model is None:
            return None
        if type(receiver) is Handle and receiver.kind == MODEL and model.cls and not model.abstract:
            return frame.attribute(Class(model.cls), name)
        if name == "_meta":
            return options_of(model, receiver.deps)
        if past := self._catalog.history(model, name):
            return Query(past, is_manager=True, open_ended=True).as_handle()
        kind = receiver.kind if type(receiver) is Handle else ROW if type(receiver) is Instance else MODEL
        if kind == ROW:
            return self._of_row(frame, receiver, model, name)
        return self._of_model(model, name, receiver.deps) if kind == MODEL else None

    def _of_model(self, model: Model, name: str, deps: int) -> Value | None:
        if manager := self._managers.named(model, name, deps):
            return manager.as_handle()
        relation = self._orm.relations.get(model, name) if not defines(model.cls, name) else None
        return side_of(model, name) if relation else None

    def _of_row(self, frame: Frame, row: Value, model: Model, name: str) -> Value | None:
        holder = model.with_field(name)
        if name == "__class__":
            return self._catalog.as_value(model, row.deps)
        if name in _STORING and in_migration(frame.module):
            # The models that a migration is given have none of the application's methods.
            return Member(row, name, deps=row.deps)
        if holder is None and type(row) is Instance and (member := row.cls.member(name)) is not None:
            if type(member) is Func and member.function.is_stub and member.function.binding == "property":
                children = self._catalog.variants(model)
                return union([frame.attribute(self._orm.row(each), name) for each in children]) if children else None
            method = frame.plain_attribute(row, name) if name in _STORING else None
            if type(method) is Func and method.function is frame.function:
                return Member(row, name, deps=row.deps)
            return overriding(row, name, method) if method else None
        if name in _STORING:
            return Member(row, name, deps=row.deps)
        if added := self._added.get((model, name)):
            return Partial(added, Arguments((row,)))
        relation = self._orm.relations.get(model, name)
        if relation and holder and holder.fields[name].kind == "generic key":
            with self._orm.cached_if(frame, self._orm.repeats.owners(frame, name)):
                known = list(self._pointed_to(frame, holder, name))
            return union([self._orm.related_row(frame, row, relation, "relation"), *known])
        if relation and not relation.many:
            return self._orm.related_row(frame, row, relation, "relation")
        if relation:
            return self._managers.related(relation, 0 if relation.target.choices else row.deps).as_handle()
        if holder and FILE in holder.fields[name].traits:
            return handle(_FILE, {"model": Const(model.key)}, row.deps if model.abstract else 0)
        if not holder and name not in ("pk", "id") and (found := self._of_child(frame, row, model, name)):
            return found
        if not holder and (found := self._inherited(frame, row, model, name)):
            return found
        if not holder and model.key in contrib.PARENTS and (found := self._of_specific(frame, model, name)):
            return found
        if not self._catalog.declaring(model, name) and (stored := self._orm.relations.prefetched_to(model, name)):
            return many(self._orm.row(stored.target)) if stored.many else self._orm.row(stored.target)
        if model.abstract and row.deps and model.cls is None:
            frame.needs_type(row)
        return RUN_TIME if name in ("pk", "id") or self._catalog.declaring(model, name) else None

    def _pointed_to(self, frame: Frame, holder: Model, name: str) -> Iterator[Value]:
        for model in self._orm.relations.pointed_to(holder, name):
            self._orm.touch(frame, model.with_parents, "SELECT", "relation", may=LAZY_LOAD)
            yield marked(self._orm.row(model), "a model that this generic key is known to point to")

    def _inherited(self, frame: Frame, row: Value, model: Model, name: str) -> Value | None:
        """An attribute that another package's base class gives to a row."""
        if "parler." in self._orm.add_ons.bases(model):
            for own, field in model.all_fields().items():
                if {TRANSLATIONS, name} <= field.traits and (texts := self._orm.relations.get(model, own)):
                    self._orm.touch(frame, texts.models, "SELECT", "relation", may=LAZY_LOAD)
                    return RUN_TIME
        return self._orm.add_ons.property(frame, model, name, row.deps)

    def _of_specific(self, frame: Frame, parent: Model, name: str) -> Value | None:
        """An attribute that Wagtail's `Page` lacks and one kind of page has, as in `page.specific.authors`."""
        if name in self._orm.add_ons.attributes(parent) or name.startswith(_OF_EVERY_PAGE):
            return None
        children = self._catalog.children(parent)
        child = only_model([each for each in children if each.cls and each.cls.member(name) is not None])
        if child is None:
            return None
        with guessing(frame, _ONLY_CHILD):
            self._orm.touch(frame, [child], "SELECT", "relation", may=LAZY_LOAD, stage="builds")
            return marked(frame.attribute(self._orm.row(child), name), _ONLY_CHILD)

    def _of_child(self, frame: Frame, row: Value, model: Model, name: str) -> Value | None:
        """A relation that the row's model lacks, so that the row must be of a child that has it."""
        if type(row) is not Instance or row.arguments is not None or not row.cls.subclasses:
            return None
        if not self._orm.relations.named(name):
            return None
        children = self._catalog.children(model)
        having = [each for each in children if self._orm.relations.get(each, name)]
        if len(having) < len(children) and not self._catalog.variants(model):
            return None
        nearest = [each for each in having if not any(parent in having for parent in each.parents)]
        targets = {relation.target for each in nearest if (relation := self._orm.relations.get(each, name))}
        if len(targets) != 1:
            return None
        return union([frame.attribute(self._orm.row(each), name) for each in nearest])

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        model = self._catalog.of_value(callee)
        if model:
            self._orm.relations.note_generic_keys(model, arguments)
        if model is None or (type(callee) is Class and defines(callee.info, "__init__")):
            return None
        return self._orm.row(model, callee.deps, [name for name, _ in arguments.keywords], new=True)

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        model = self._model(receiver)
        if model is None:
            return None
        if type(receiver) is Handle and receiver.kind == _FILE:
            self._store_file(frame, model, name, arguments, receiver.deps)
            return None
        if model.is_unknown and name in _STORING and (evident := model_of_variable(self._orm, frame, name)):
            model = self._catalog.guessed(evident, BY_FIELDS)
        if name in _STORING and not model.abstract and self._catalog.children(model):
            frame.needs_type(receiver)
        if name in _DELETES:
            self._orm.keep_history(frame, model, "instance")
            self._orm.add_ons.method(frame, model, "delete")
            self._orm.delete(frame, model, "instance", receiver.deps)
            self._orm.touch_variants(frame, model, "DELETE", "instance")
        elif name == "get_real_instance":
            self._orm.touch_variants(frame, model, "SELECT", "instance")
            return receiver
        elif name in _SAVES:
            self._orm.saved(frame, model, "instance")
            self.save(frame, receiver, model, arguments)
        elif name in _RELOADS or name.startswith(_NEIGHBOURS):
            self._orm.touch(frame, model.with_parents, "SELECT", "instance", receiver.deps)
            return self._orm.row(model, receiver.deps)
        elif name in _VALIDATES:
            self._orm.validate(frame, model, list(model.all_fields()) if "clean" in name else [], "instance")
        elif name in ("has_perm", "has_perms") and given(arguments.get(1, "obj")):
            if self._orm.project.may_have("guardian"):
                self._orm.add_ons.carry_out(frame, FUNCTIONS["guardian.shortcuts.get_perms"])
        elif name == "add_to_class":
            self._add_field(frame, model, arguments)
        elif name == "get_object_for_this_type" or name == "model_class":
            told = receiver.get(STANDS_FOR) if type(receiver) is Handle else None
            anything = (
                self._catalog.by_key(told) if told else self._catalog.unknown("a content type may stand for any model")
            )
            if name == "model_class":
                return self._catalog.as_value(anything)
            self._orm.touch(frame, anything.with_parents, "SELECT", "instance")
            return self._orm.row(anything)
        elif name == "get_context" and contrib.PAGE in (each.key for each in model.parents):
            return mapping([(Const("page"), receiver), (Const("self"), receiver)], exact=False)
        else:
            # `parent.add_child(instance=page)` stores a row of the instance's model.
            added = self._catalog.of_row(arguments.get(None, "instance")) if name.startswith("add_") else None
            if added is None and arguments.get(None, "instance") and model.concrete.parents:
                added = model.with_parents[-1]
            return self._orm.add_ons.method(frame, added or model, name, receiver.deps)
        return RUN_TIME

    def _add_field(self, frame: Frame, model: Model, arguments: Arguments) -> None:
        name, field = literal(arguments.get(0, "name")), field_of(arguments.get(1, "value") or RUN_TIME)
        if name and type(method := arguments.get(1, "value")) is Func:
            self.add_method(model, name, method)
        if name and field and frame.function is None:
            self._orm.relations.add_field(model, name, replace(field, place=Place(frame.module, frame.line)))

    def add_method(self, model: Model, name: str, method: Func) -> None:
        """Notes a function that the application puts on a model from outside, most often on Django's `User`."""
        self._added[model, name] = method

    def added_to(self, function: Function) -> Value | None:
        """The row that such a function gets as its first argument."""
        models = [model for (model, _), method in self._added.items() if method.function is function]
        return union(map(self._orm.row, models)) if models else None

    def overridden(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        model = self._model(receiver)
        if model is None or name not in _DELETES:
            return self.method(frame, receiver, name, arguments)
        # No cascade is recorded here: the override may only mark the row as deleted.
        self._orm.touch(frame, model.with_parents, "DELETE", "instance", receiver.deps)
        return RUN_TIME

    def save(self, frame: Frame, row: Value, model: Model, arguments: Arguments) -> None:
        columns = given(arguments.get(None, "update_fields"))
        if is_true(arguments.get(0, "force_insert")) or (is_new(row) and columns is None):
            self._orm.touch(frame, model.with_parents, "INSERT", "instance", row.deps)
        else:
            self._orm.update(frame, model, strings(columns), "instance", row.deps)
            if columns is None:
                self._orm.touch_variants(frame, model, "UPDATE", "instance")

    def _store_file(self, frame: Frame, model: Model, name: str, arguments: Arguments, deps: int) -> None:
        """Saving or deleting a field's file saves its row, unless told not to."""
        if name in ("save", "delete") and not is_false(arguments.get(2 if name == "save" else 0, "save")):
            self._orm.touch(frame, model.with_parents, "UPDATE", "instance", deps)

    def uploading(self, function: Function) -> Value | None:
        """The row that is given to the function in a file field's `upload_to`."""
        if self._uploaders is None and self._catalog.is_complete:
            self._uploaders = defaultdict(list)
            for model in self._catalog.scanned():
                for member in model.cls.members.values() if model.cls else ():
                    if type(member) is Handle and type(namer := member.get("upload_to")) is Func:
                        self._uploaders[namer.function].append(model)
        models = self._uploaders.get(function) if self._uploaders else None
        return union(map(self._orm.row, models)) if models else None

    def holding_field(self, field_class: ClassInfo) -> Value | None:
        """The rows that are given to the `pre_save` of the application's own field class."""
        models = [
            model
            for model in self._catalog.installed()
            if model.cls and not model.stored_in
            if any(type(v := model.cls.member(name)) is Instance and field_class in v.cls.mro for name in model.fields)
        ]
        return union(map(self._orm.row, models)) if models else None

    def finish(self) -> None:
        for model in self._catalog.scanned():
            cls = model.cls
            if cls is None or model.abstract or cls.module.tree is not self._orm.world.tree:
                continue
            if meta := meta_class(cls):
                self._orm.declare_lookups(meta, model, ["ordering"], "model")
            for name in cls.members:
                if past := self._catalog.history(model, name):
                    frame = self._orm.world.frame(cls.module, line_of(cls, name))
                    self._orm.touch(frame, [past], "INSERT", "model", may="history of each change")
