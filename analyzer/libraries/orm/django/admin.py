"""The admin site: registering a model lets staff read and write its table."""

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Func,
    Handle,
    Instance,
    Value,
    handle,
    options,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.entries import Entry
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, is_false, leaves, line_of, strings
from analyzer.libraries.orm.django.fields import NOT_EDITABLE
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.formsets import FormSets
from analyzer.libraries.orm.django.introspection import options_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.requests import request
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

SITE = "django.admin_site"
_REGISTRATION = "django.registration"

_PERMISSIONS = {"INSERT": "has_add_permission", "UPDATE": "has_change_permission", "DELETE": "has_delete_permission"}
_LOOKUP_OPTIONS = ("search_fields", "list_filter", "ordering", "date_hierarchy")
_COLUMN_OPTIONS = ("list_display", "readonly_fields", "fields", "fieldsets")
_PAGES = {
    **dict.fromkeys(("changeform_view", "_changeform_view"), ("SELECT", "INSERT", "UPDATE")),
    "add_view": ("INSERT",),
    "change_view": ("SELECT", "UPDATE"),
    "delete_view": ("SELECT", "DELETE"),
    "changelist_view": ("SELECT",),
    "get_changelist_instance": ("SELECT",),
}
"""The methods that serve the admin's pages, and what each does to the model's table."""


class Admin(Part):
    kinds = (SITE,)

    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms, formsets: FormSets) -> None:
        self._formsets = formsets
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self._classes: set[ClassInfo] = set()
        self._sites: set[ClassInfo] = set()
        self.registered: dict[tuple[ModuleInfo, int, Model, ClassInfo | None], None] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        bases = [base for base in cls.external_bases if ".admin" in base or base.startswith("nested_admin.")]
        if any(base.endswith("AdminSite") for base in bases):
            self._sites.add(cls)
        elif any(base.endswith(("Admin", "Inline")) for base in bases):
            self._classes.add(cls)
            if (formset := cls.members.get("formset")) and (model := self._orm.catalog.of_value(cls.member("model"))):
                self._formsets.make(model, cls.member("form"), formset, deletes=True)
        for written, decorator in zip(cls.node.decorators, cls.decorators, strict=True):
            if type(decorator) is Handle and decorator.kind == _REGISTRATION:
                self._classes.add(cls)
                self._register(cls.module, written.line, decorator.get("models"), cls)
        return cls in self._classes or cls in self._sites

    def decorator(self, arguments: Arguments) -> Handle:
        """The decorator that `admin.register(Order)` gives."""
        return handle(_REGISTRATION, {"models": sequence(arguments.positional)})

    def _register(self, module: ModuleInfo, line: int, models: Value | None, cls: ClassInfo | None) -> None:
        for each in leaves(models):
            self.registered[module, line, self._orm.catalog.resolve(each), cls] = None

    def _model(self, cls: ClassInfo) -> Model:
        """The model that an admin class manages. For a base class, the model of any subclass."""
        family = [cls, *cls.descendants()]
        found = [model for _, _, model, each in self.registered if each is cls]
        found = found or [model for _, _, model, each in self.registered if each in family]
        found = found or [self._orm.catalog.resolve(model) for each in family if (model := each.member("model"))]
        return self._orm.catalog.one_of(found)

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name == "model" and type(receiver) is Instance and receiver.cls.member(name) is None:
            return self._orm.catalog.as_value(self._model(receiver.cls), receiver.deps)
        if name == "opts" and type(receiver) is Instance:
            return options_of(self._model(receiver.cls), receiver.deps)
        return None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is not Instance or receiver.cls in self._sites:
            if name != "register":
                return None
            given = arguments.get(1, "admin_class")
            cls = given.info if type(given) is Class else None
            self._register(frame.module, frame.line, arguments.get(0, "model_or_iterable"), cls)
            return NONE
        if name in _PAGES or name in ("save_related", "save_formset"):
            self._serve(frame, receiver.cls, _PAGES.get(name, ()))
            return RUN_TIME
        if name in ("log_addition", "log_change", "log_deletion", "log_deletions"):
            self._orm.touch(frame, [self._orm.catalog.named("admin.LogEntry")], "INSERT", "admin")
            return RUN_TIME
        if name == "get_search_results":
            return sequence([arguments.get(1, "queryset") or RUN_TIME, RUN_TIME])
        if name not in ("get_queryset", "get_object", "save_model", "delete_model", "delete_queryset"):
            return None
        model = self._model(receiver.cls)
        query = self._managers.queryset(frame, self._managers.default(model, receiver.deps))
        if name == "get_queryset":
            return self._orm.build(frame, query, query).as_handle()
        if name.startswith("delete"):
            self._orm.delete(frame, model, "admin", receiver.deps)
        else:
            self._orm.touch(
                frame, model.with_parents, "SELECT" if name == "get_object" else "UPSERT", "admin", receiver.deps
            )
        return self._orm.row(model, receiver.deps)

    def _serve(self, frame: Frame, cls: ClassInfo, operations: tuple[str, ...]) -> None:
        """Records a call of an inherited page. With no operation, it saves only the links and the inlines."""
        model = self._model(cls)
        if model.abstract:
            return
        for operation in operations:
            if operation == "SELECT":
                self._orm.load(frame, self._rows(frame, cls), "admin")
            elif not _forbids(cls, _PERMISSIONS[operation]):
                self._orm.touch(frame, model.with_parents, operation, "admin")
                self._orm.touch(frame, [self._orm.catalog.named("admin.LogEntry")], "INSERT", "admin")
        if "DELETE" in operations:
            self._orm.cascade(frame, model, "admin")
        elif operations != ("SELECT",):
            if operations:
                self._orm.validate(frame, model, strings(cls.member("fields")) or list(model.all_fields()), "admin")
            for inline in _inlines(cls):
                inner = self._model(inline)
                for operation in ("SELECT", "UPSERT") if operations else ("UPSERT",):
                    self._orm.touch(frame, inner.with_parents, operation, "admin", may="inline")
                    self._orm.touch_variants(frame, inner, operation, "admin")

    def _rows(self, frame: Frame, cls: ClassInfo) -> Query:
        """The rows that an admin class lists, and so gives to its actions."""
        model = self._model(cls)
        query = self._managers.queryset(frame, self._managers.default(model))
        if paths := strings(cls.member("ordering")):
            query = replace(query.joining(self._orm.relations.sorted_by(model, paths)), reordered=True)
        is_asked = frame.function is not None and frame.function.name == "get_queryset"
        if model.abstract or is_asked or not defines(cls, "get_queryset"):
            return query
        method = frame.attribute(Instance(cls), "get_queryset")
        own = [self._managers.query_of(each) for each in options(frame.call(method, Arguments((request(),))))]
        for each in own:
            if each and each.model is model:
                query = query.joining(list(each.joins)).loading(each.eager)
        return query

    def _edited_with(self, inline: ClassInfo) -> Model | None:
        """For an inline, the model on whose page it is shown."""
        if not any(base.endswith("Inline") for each in (inline, *inline.descendants()) for base in each.external_bases):
            return None
        pages = [(model, cls) for _, _, model, cls in self.registered if cls]
        return self._orm.catalog.one_of(model for model, cls in pages if any(inline in v.mro for v in _inlines(cls)))

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        names = [each.name for each in function.node.parameters]
        decorators = {word for each in function.node.decorators for word in words_in(each.value)}
        listed = (strings(cls.member(option)) for option in _COLUMN_OPTIONS)
        is_column = "display" in decorators or any(function.name in each for each in listed)
        is_action = "action" in decorators or function.name in strings(cls.member("actions"))
        if name == "obj" and not is_column and (parent := self._edited_with(cls)):
            return self._orm.row(parent)
        if name == "formset" and function.name == "save_formset":
            made = (self._formsets.make(self._model(each), each.member("form"), None, True) for each in _inlines(cls))
            return union(made) if _inlines(cls) else None
        if name == "obj" or (is_column and names[1:] == [name]):
            return self._orm.row(self._model(cls))
        if name == "queryset" or (is_action and names[2:] == [name]):
            return self._rows(frame, cls).as_handle()
        return (
            self._forms.as_handle(self._model(cls))
            if name == "form" and function.name in ("save_model", "save_related")
            else None
        )

    def selected_rows(self, function: Function) -> Value | None:
        """The queryset given to a function in an admin class's `actions`, or to a class in its `list_filter`."""
        models = [model for _, _, model, cls in self.registered if cls and _hands_rows_to(cls, function)]
        return Query(self._orm.catalog.one_of(models)).as_handle() if models else None

    def filtered_by(self, function: Function) -> Value | None:
        """The admin object that is given to a class in its `list_filter`."""
        classes = [cls for _, _, _, cls in self.registered if cls and _hands_rows_to(cls, function)]
        return union(Instance(cls, NO_ARGUMENTS) for cls in classes) if classes else None

    def finish(self) -> None:
        world = self._orm.world
        for module, line, model, cls in list(self.registered):
            if module.tree is not world.tree:
                continue
            self._edit(world.frame(module, line), model, cls)
            if cls is None:
                continue
            world.mark_entry(Class(cls), Entry("admin", model.name or cls.name))
            self._declare_reads(cls, model)
            for inline in _inlines(cls):
                if inner := inline.member("model"):
                    frame = world.frame(inline.module, line_of(inline, "model"))
                    self._edit(frame, self._orm.catalog.resolve(inner), inline)
                    world.mark_entry(Class(inline), Entry("admin", model.name or cls.name))

    def _edit(self, frame: Frame, model: Model, cls: ClassInfo | None) -> None:
        self._orm.touch(frame, model.with_parents, "SELECT", "admin")
        self._edit_links(frame, model, cls)
        for operation, permission in _PERMISSIONS.items():
            if cls is None or not _forbids(cls, permission):
                self._orm.touch(frame, model.with_parents, operation, "admin")
        if cls and model.cls and any(base.endswith("HistoryAdmin") for base in cls.external_bases):
            past = filter(None, (self._orm.catalog.history(model, name) for name in model.cls.members))
            self._orm.touch(frame, past, "SELECT", "admin", may="history page")
        if cls and any(base.endswith("VersionAdmin") for base in cls.external_bases):
            self._orm.open_revision(frame, "admin")
            self._orm.touch(frame, self._orm.revisions.tables, "SELECT", "admin", may="history page")
        if cls and (form := self._forms.form_of(cls.member("form"))):
            self._forms.use(form)

    def _edit_links(self, frame: Frame, model: Model, cls: ClassInfo | None) -> None:
        """The form that the admin makes has a field for each many-to-many field, unless its options say otherwise."""
        listed, left_out, fixed = (
            [name for option in group for name in strings(cls.member(option) if cls else None)]
            for group in (("fields", "fieldsets"), ("exclude",), ("readonly_fields",))
        )
        is_fixed = cls is not None and all(_forbids(cls, _PERMISSIONS[each]) for each in ("INSERT", "UPDATE"))
        for name, field in model.all_fields().items():
            relation = self._orm.relations.get(model, name) if field.kind == "many" and not field.through else None
            if relation is None or relation.through is None:
                continue
            if (name in listed or not listed) and name not in left_out and NOT_EDITABLE not in field.traits:
                for operation in ("SELECT",) if is_fixed or name in fixed else ("SELECT", "INSERT"):
                    self._orm.touch(frame, [relation.through], operation, "admin", may="many-to-many field")
            else:
                doubt_tables(frame, [relation.through], f"the admin's form for {model.name} may have the field {name}")

    def _declare_reads(self, cls: ClassInfo, model: Model) -> None:
        self._orm.declare_lookups(cls, model, _LOOKUP_OPTIONS, "admin")
        for option in ("list_display", "list_select_related", "filter_horizontal", "filter_vertical"):
            paths = strings(cls.members.get(option))
            steps = [
                each for path in paths for each in self._orm.relations.walk(model, path.split("__"), attributes=False)
            ]
            tables = [table for each in steps for table in (each.through, each.target.concrete) if table]
            frame = self._orm.world.frame(cls.module, line_of(cls, option))
            may = option.replace("_", " ")
            self._orm.touch(frame, [table for table in tables if not table.abstract], "SELECT", "admin", may=may)
            if option.startswith("filter_"):
                self._orm.touch(frame, [each.through for each in steps if each.through], "INSERT", "admin", may=may)


def _inlines(cls: ClassInfo) -> list[ClassInfo]:
    """Those of an admin class, at any depth: django-polymorphic and django-nested-admin put inlines in inlines."""
    found = [cls]
    for holder in found:
        listed = (each for option in ("inlines", "child_inlines") for each in leaves(holder.member(option)))
        found += [each.info for each in listed if type(each) is Class and each.info not in found]
    return found[1:]


def _hands_rows_to(cls: ClassInfo, function: Function) -> bool:
    return any(type(each) is Func and each.function is function for each in leaves(cls.member("actions"))) or any(
        type(each) is Class and function.owner in each.info.mro for each in leaves(cls.member("list_filter"))
    )


def _forbids(cls: ClassInfo, permission: str) -> bool:
    """Whether a permission method is just `return False`."""
    if permission == "has_delete_permission" and is_false(cls.member("can_delete")):
        return True
    method = cls.member(permission)
    body = method.function.node.body if type(method) is Func else []
    result = body[0].value if len(body) == 1 and type(body[0]) is nodes.Return else None
    return type(result) is nodes.Literal and result.value is False
