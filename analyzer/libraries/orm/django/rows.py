"""Model classes and their instances."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Value,
    depending,
    handle,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import is_new
from analyzer.libraries.orm.core.reading import defines, given, is_false, is_true, line_of, meta_class, strings
from analyzer.libraries.orm.django.catalog import MODEL, ROW
from analyzer.libraries.orm.django.evidence import BY_FIELDS, model_of_variable
from analyzer.libraries.orm.django.fields import FILE
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part, overriding
from analyzer.libraries.orm.django.query import Query

_OPTIONS = "django.options"
_DESCRIPTOR = "django.descriptor"
_FILE = "django.file"

_SAVES = frozenset({"save", "asave", "save_base"})
_DELETES = frozenset({"delete", "adelete"})
_RELOADS = frozenset({"refresh_from_db", "arefresh_from_db"})
_STORING = _SAVES | _DELETES | _RELOADS
_VALIDATES = frozenset({"full_clean", "validate_unique"})
_TREE_PACKAGES = ("mptt.", "treebeard.")
_TREE_METHODS = {
    **{f"get_{each}": "all" for each in ("ancestors", "children", "descendants", "family", "siblings", "leafnodes")},
    **{f"get_{each}": "get" for each in ("root", "parent", "first_child", "last_child", "next_sibling")},
    **dict.fromkeys(("add_root", "add_child", "add_sibling"), "create"),
    **dict.fromkeys(("get_root_nodes", "get_tree", "get_annotated_list", "dump_bulk"), "all"),
    **dict.fromkeys(("move", "move_to", "fix_tree"), "update"),
}
"""Each method of a tree's nodes, and the manager's method that touches the table as it does."""
_NEIGHBOURS = ("get_next_by_", "get_previous_by_", "get_next_in_order", "get_previous_in_order")


class Rows(Part):
    kinds = (MODEL, ROW, _OPTIONS, _DESCRIPTOR, _FILE)

    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._catalog = orm.catalog
        self._managers = managers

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
            return handle(_OPTIONS, {"model": Const(model.key)}, receiver.deps)
        if past := self._catalog.history(model, name):
            return Query(past, is_manager=True, open_ended=True).as_handle()
        kind = receiver.kind if type(receiver) is Handle else ROW if type(receiver) is Instance else MODEL
        if kind == ROW:
            return self._of_row(frame, receiver, model, name)
        if kind == MODEL:
            return self._of_model(model, name, receiver.deps)
        if kind == _OPTIONS:
            return self._option(model, name, receiver.deps)
        return self._catalog.as_value(model) if kind == _DESCRIPTOR and name == "through" else None

    def _of_model(self, model: Model, name: str, deps: int) -> Value | None:
        if manager := self._managers.named(model, name, deps):
            return manager.as_handle()
        relation = self._orm.relations.get(model, name) if not defines(model.cls, name) else None
        return handle(_DESCRIPTOR, {"model": Const(relation.through.key)}) if relation and relation.through else None

    def _option(self, model: Model, name: str, deps: int) -> Value | None:
        if name == "db_table":
            return depending(self._catalog.table(model), deps, "model") if model.abstract else model.table
        if name in ("model", "concrete_model"):
            return self._catalog.as_value(model, deps)
        if name in ("default_manager", "base_manager"):
            return self._managers.default(model, deps).as_handle()
        label = f"{model.app}.{model.name}"
        texts = {"app_label": model.app, "object_name": model.name, "model_name": model.name.lower(), "label": label}
        return Const(texts[name]) if name in texts and not model.abstract else None

    def _of_row(self, frame: Frame, row: Value, model: Model, name: str) -> Value | None:
        holder = model.with_field(name)
        if name == "__class__":
            return self._catalog.as_value(model, row.deps)
        if holder is None and type(row) is Instance and (member := row.cls.member(name)) is not None:
            if type(member) is Func and member.function.is_stub and member.function.binding == "property":
                children = self._catalog.variants(model)
                return union([frame.attribute(self._orm.row(each), name) for each in children]) if children else None
            method = frame.plain_attribute(row, name) if name in _STORING else None
            return overriding(row, name, method) if method else None
        if name in _STORING:
            return Member(row, name, deps=row.deps)
        relation = self._orm.relations.get(model, name)
        if relation and not relation.many:
            return self._orm.related_row(frame, row, relation, "relation")
        if relation:
            return self._managers.related(relation, row.deps).as_handle()
        if holder and FILE in holder.fields[name].traits:
            return handle(_FILE, {"model": Const(model.key)}, row.deps if model.abstract else 0)
        if not holder and name not in ("pk", "id") and (found := self._of_child(frame, row, model, name)):
            return found
        if model.abstract and row.deps and model.cls is None:
            frame.needs_type(row)
        return RUN_TIME if name in ("pk", "id") or self._catalog.declaring(model, name) else None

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
        if name in _SAVES | _DELETES:
            self._orm.keep_history(frame, model, "instance")
        if name in _DELETES:
            self._orm.delete(frame, model, "instance", receiver.deps)
            self._orm.touch_variants(frame, model, "DELETE", "instance")
        elif name == "get_real_instance":
            self._orm.touch_variants(frame, model, "SELECT", "instance")
            return receiver
        elif name in _SAVES:
            self.save(frame, receiver, model, arguments)
        elif name in _RELOADS or name.startswith(_NEIGHBOURS):
            self._orm.touch(frame, model.with_parents, "SELECT", "instance", receiver.deps)
            return self._orm.row(model, receiver.deps)
        elif name in _VALIDATES:
            self._orm.validate(frame, model, list(model.all_fields()) if name == "full_clean" else [], "instance")
        elif name in _TREE_METHODS and _is_tree(model):
            relatives = frame.attribute(self._managers.default(model, receiver.deps).as_handle(), _TREE_METHODS[name])
            return frame.call(relatives, NO_ARGUMENTS)
        elif name == "get_object_for_this_type" or name == "model_class":
            anything = self._catalog.unknown("a content type may stand for any model")
            if name == "model_class":
                return self._catalog.as_value(anything)
            self._orm.touch(frame, [anything], "SELECT", "instance")
            return self._orm.row(anything)
        else:
            return None
        return RUN_TIME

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


def _is_tree(model: Model) -> bool:
    return model.cls is not None and any(base.startswith(_TREE_PACKAGES) for base in model.cls.external_bases)
