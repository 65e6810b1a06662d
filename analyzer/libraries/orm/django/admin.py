"""The admin site: registering a model lets staff read and write its table."""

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
    sequence,
    union,
)
from analyzer.evaluate.library import Frame, World
from analyzer.flows.entries import Entry
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import leaves, line_of, strings
from analyzer.libraries.orm.django.admin_pages import PAGES, PERMISSIONS, AdminPages, forbids, inlines_of
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.formsets import FormSets
from analyzer.libraries.orm.django.introspection import options_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query
from analyzer.syntax.reading import words_in

SITE = "django.admin_site"
_REGISTRATION = "django.registration"
_CHANGE_LIST = "django.change_list"

_LOOKUP_OPTIONS = ("search_fields", "ordering", "date_hierarchy")
_COLUMN_OPTIONS = ("list_display", "readonly_fields", "fields", "fieldsets")


class Admin(Part):
    kinds = (SITE, _CHANGE_LIST)

    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms, formsets: FormSets) -> None:
        self._formsets = formsets
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self._pages = AdminPages(orm, managers, forms)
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
            model = self._orm.catalog.resolve(each)
            self.registered[module, line, model, cls] = None
            for base in cls.mro if cls else ():
                self._orm.administered[base].add(model)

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
        if type(receiver) is Handle and name in ("result_list", "queryset", "root_queryset"):
            return receiver.get("rows")
        if name == "opts" and type(receiver) is Instance:
            return options_of(self._model(receiver.cls), receiver.deps)
        return None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is Handle and name == "get_queryset":
            return receiver.get("rows")
        if type(receiver) is not Instance or receiver.cls in self._sites:
            if name != "register":
                return None
            given = arguments.get(1, "admin_class")
            cls = given.info if type(given) is Class else None
            self._register(frame.module, frame.line, arguments.get(0, "model_or_iterable"), cls)
            return NONE
        if name in PAGES:
            self._serve(frame, receiver.cls, name)
            return self._change_list(frame, receiver.cls) if name == "get_changelist_instance" else RUN_TIME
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

    def _serve(self, frame: Frame, cls: ClassInfo, page: str) -> None:
        """Records a call of an inherited page, for each registered class that inherits the call."""
        family = {cls, *cls.descendants()}
        served = {(each, model): None for _, _, model, each in self.registered if each and each in family}
        for each, model in served or [(cls, self._model(cls))]:
            self._pages.serve(frame, each, model, page)

    def _rows(self, frame: Frame, cls: ClassInfo) -> Query:
        return self._pages.rows(frame, cls, self._model(cls))

    def _change_list(self, frame: Frame, cls: ClassInfo) -> Handle:
        return handle(_CHANGE_LIST, {"rows": self._rows(frame, cls).as_handle()}, typed=True)

    def _edited_with(self, inline: ClassInfo) -> Model | None:
        """For an inline, the model on whose page it is shown."""
        if not any(base.endswith("Inline") for each in (inline, *inline.descendants()) for base in each.external_bases):
            return None
        pages = [(model, cls) for _, _, model, cls in self.registered if cls]
        return self._orm.catalog.one_of(model for model, cls in pages if any(inline in v.mro for v in inlines_of(cls)))

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        names = [each.name for each in function.node.parameters]
        decorators = {word for each in function.node.decorators for word in words_in(each.value)}
        listed = (strings(cls.member(option)) for option in _COLUMN_OPTIONS)
        is_column = "display" in decorators or any(function.name in each for each in listed)
        is_action = "action" in decorators or function.name in strings(cls.member("actions"))
        if name == "obj" and not is_column and (parent := self._edited_with(cls)):
            return self._orm.row(parent)
        if name == "formset" and function.name == "save_formset":
            inlines = [(each, self._model(each)) for each in inlines_of(cls)]
            made = (
                self._formsets.make(model, each.member("form"), None, True, names=self._pages.edited(each, model))
                for each, model in inlines
            )
            return union(made) if inlines_of(cls) else None
        if name == "obj" or (is_column and names[1:] == [name]):
            return self._orm.row(self._model(cls))
        if name == "queryset" or (is_action and names[2:] == [name]):
            return self._rows(frame, cls).as_handle()
        if name != "form" or function.name not in ("save_model", "save_related", "save_formset", "save_form"):
            return None
        model = self._model(cls)
        return self._forms.as_handle(model, fields=self._pages.edited(cls, model))

    def selected_rows(self, function: Function) -> Value | None:
        """The queryset given to a function in an admin class's `actions`, or to a class in its `list_filter`."""
        models = [
            model for _, _, model, cls in self.registered if cls and _hands_rows_to(self._orm.world, cls, function)
        ]
        return Query(self._orm.catalog.one_of(models)).as_handle() if models else None

    def filtered_by(self, function: Function) -> Value | None:
        """The admin object that is given to a class in its `list_filter`."""
        classes = [cls for _, _, _, cls in self.registered if cls and _hands_rows_to(self._orm.world, cls, function)]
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
            for inline in inlines_of(cls):
                if inner := inline.member("model"):
                    frame = world.frame(inline.module, line_of(inline, "model"))
                    self._edit(frame, self._orm.catalog.resolve(inner), inline)
                    world.mark_entry(Class(inline), Entry("admin", model.name or cls.name))

    def _edit(self, frame: Frame, model: Model, cls: ClassInfo | None) -> None:
        self._orm.touch(frame, model.with_parents, "SELECT", "admin")
        self._pages.edit_links(frame, model, cls)
        for operation, permission in PERMISSIONS.items():
            if cls is None or not forbids(cls, permission):
                self._orm.touch(frame, model.with_parents, operation, "admin")
        if cls and any(base.endswith("HistoryAdmin") for base in cls.external_bases):
            self._orm.touch(frame, self._orm.catalog.simple_histories(model), "SELECT", "admin", may="history page")
        if cls and any(base.endswith("VersionAdmin") for base in cls.external_bases):
            self._orm.open_revision(frame, "admin")
            self._orm.touch(frame, self._orm.revisions.tables, "SELECT", "admin", may="history page")
        if cls and (form := self._forms.form_of(cls.member("form"))):
            self._forms.use(form)

    def _declare_reads(self, cls: ClassInfo, model: Model) -> None:
        self._orm.declare_lookups(cls, model, _LOOKUP_OPTIONS, "admin")
        for option in ("list_display", "list_select_related", "list_filter", "filter_horizontal", "filter_vertical"):
            if option in cls.members:
                frame, may = self._orm.world.frame(cls.module, line_of(cls, option)), option.replace("_", " ")
                self._orm.touch(frame, self._pages.listed(cls, model, option), "SELECT", "admin", may=may)
                chosen = strings(cls.members[option]) if option.startswith("filter_") else []
                links = [each.through for name in chosen if (each := self._orm.relations.get(model, name))]
                self._orm.touch(frame, filter(None, links), "INSERT", "admin", may=may)


def _hands_rows_to(world: World, cls: ClassInfo, function: Function) -> bool:
    """Whether an admin class names an action or a list filter, in an option or in a method such as `get_actions`."""
    listed = [each for option in ("actions", "list_filter") for each in leaves(cls.member(option))]
    for method in ("get_actions", "get_list_filter"):
        versions = [each.function for base in cls.mro if type(each := base.members.get(method)) is Func]
        listed += [value for each in versions for name in each.node.free if (value := world.lookup(each.module, name))]
    return any(
        (type(each) is Func and each.function is function) or (type(each) is Class and function.owner in each.info.mro)
        for each in listed
    )
