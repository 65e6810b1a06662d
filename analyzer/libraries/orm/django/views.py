"""Class-based views, Django's and REST Framework's: what they query by themselves, and what their methods give."""

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    Instance,
    Map,
    Member,
    Value,
    as_map,
    many,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import defines, first_string, given, is_true, last_name, line_of, strings
from analyzer.libraries.orm.django.filters import FilterSets
from analyzer.libraries.orm.django.form_fields import Form, chosen_fields
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.formsets import FormSets
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.overrides import is_api, is_inherited, loads_rows, never_renders, stores
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.rendering import Rendering
from analyzer.libraries.orm.django.requests import request
from analyzer.libraries.orm.django.view_classes import actions_of, default_form, is_view_name
from analyzer.libraries.orm.django.view_sources import OPERATIONS, ViewSources

_FORM_ARGUMENTS = {"create": NO_ARGUMENTS, "update": Arguments(keywords=(("instance", RUN_TIME),))}
_TEMPLATE_SUFFIXES = {
    "list": "_list",
    "retrieve": "_detail",
    "create": "_form",
    "update": "_form",
    "destroy": "_confirm_delete",
}
_FILTER_OPTIONS = ("ordering", "search_fields", "ordering_fields", "filterset_fields", "lookup_field", "slug_field")
_INHERITED = frozenset({"get_object", "get_queryset", "get_serializer", "get_form"})
"""In a base class, these methods are Django's own, even if one of its subclasses overrides them."""
_FORM_PARAMETERS = frozenset(
    {"form_valid", "form_invalid", "forms_valid", "forms_invalid", "perform_create", "perform_update"}
)


class Views(Part):
    def __init__(
        self,
        orm: DjangoOrm,
        managers: Managers,
        forms: Forms,
        formsets: FormSets,
        rendering: Rendering,
        filters: FilterSets,
    ) -> None:
        self._orm = orm
        self._managers = managers
        self._forms = forms
        self._formsets = formsets
        self._rendering = rendering
        self._filters = filters
        self.sources = ViewSources(orm, managers, forms)
        self._actions = self.sources.actions

    def note_class(self, cls: ClassInfo) -> bool:
        bases = [base for base in cls.external_bases if is_view_name(base)]
        if bases and (self._orm.project.modules or any(base.startswith("rest_framework") for base in bases)):
            self._actions[cls] = list(dict.fromkeys(action for base in bases for action in actions_of(base)))
        return cls in self._actions

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not Instance or any(each == name for each, _ in receiver.fields):
            return None
        if name == "request":
            return request()
        if name in _INHERITED and receiver.cls.member(name) is None:
            return Member(receiver, name, deps=receiver.deps)
        if name not in ("object", "object_list") or given(receiver.cls.member(name)) is not None:
            return None
        # `object` is already loaded, so the queries that tell its model are not this line's.
        asking = self._orm.world.scratch(frame.module) if name == "object" else frame
        query = self.sources.query(asking, receiver.cls, receiver.deps)
        if query is None:
            return None
        return query.as_handle() if name == "object_list" else self.sources.row(frame, receiver.cls, query)

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if type(receiver) is Class and name == "as_view":
            self.configure(frame, self._actions.get(receiver.info, []), arguments)
            if frame.function and any(each.name == "request" for each in frame.function.node.parameters):
                # A view that hands its request on to another.
                self.method(frame, Instance(receiver.info, NO_ARGUMENTS), "dispatch", NO_ARGUMENTS)
        if type(receiver) is not Instance:
            return None
        cls, first = receiver.cls, arguments.get(0, "queryset")
        if cls.subclasses and name in _INHERITED:
            frame.needs_type(receiver)
        if name in ("get_serializer", "get_form"):
            if name == "get_serializer" and (query := self._managers.query_of(first)):
                self._orm.run(frame, query, "view")
            return self.sources.form(frame, cls, arguments if name == "get_serializer" else None)
        if name in ("get_serializer_class", "get_form_class"):
            return cls.member(name.removeprefix("get_"))
        if name in ("get_cleaned_data_for_step", "get_all_cleaned_data"):
            with self._orm.because(frame, "validation"):
                for form in self.sources.own_forms(frame, cls):
                    self._forms.validate(frame, form)
            return RUN_TIME
        if name in ("get_serializer_context", "get_form_kwargs"):
            return as_map({})
        if name == "get_permission_object" and frame.function and frame.function.name == name:
            # That of django-guardian and django-rules.
            frame.needs_type(receiver)
            has_row = defines(cls, "get_object") or {"retrieve", "update", "destroy"} & {*self._actions.get(cls, ())}
            return frame.call(frame.attribute(receiver, "get_object"), NO_ARGUMENTS) if has_row else None
        if name == "filter_queryset":
            if query := self._managers.query_of(first):
                self._filters.apply_to_view(frame, cls, query.model)
            return first
        if name == "paginate_queryset":
            rows = many(frame.element(first or RUN_TIME))
            return rows if is_api(cls) else sequence([RUN_TIME, rows, rows, RUN_TIME])
        if name in ("get_queryset", "get_object"):
            return self._load(frame, receiver, name, first)
        if name == "render_to_response" and (context := arguments.get(0, "context")):
            self._rendering.render(frame, self._template_names(frame, cls), context, with_request=True)
            return RUN_TIME
        if name == "get_context_data":
            return self._context_data(frame, cls, receiver.deps, arguments)
        if name in ("get_table", "get_table_data") and (query := self._listed(frame, cls)):
            self._orm.run(frame, query, "view")
            return query.as_handle() if name == "get_table_data" else RUN_TIME
        if name in ("construct_formset", "formset_valid") and (formset := self._formset(frame, cls)):
            self._formsets.method(frame, formset, "save" if name == "formset_valid" else "get_queryset", NO_ARGUMENTS)
            return formset if name == "construct_formset" else RUN_TIME
        if name == "form_valid" and self._changes_user(frame, cls):
            return RUN_TIME
        if name in ("get", "post", "dispatch") and not is_api(cls):
            self._handle(frame, cls, name)
        elif name == "dispatch":
            for action in self._actions.get(cls, ()):
                if is_inherited(cls, action):
                    self._act(frame, cls, action, loads=True, writes=stores(cls, action))
        elif action := self._action_behind(cls, name):
            loads = name in (action, "partial_update")
            writes = not loads or stores(cls, action)
            self._act(frame, cls, action, receiver.deps, loads, writes)
            self._cascade(frame, cls, action if writes else "")
            return RUN_TIME
        return None

    def _handle(self, frame: Frame, cls: ClassInfo, verb: str) -> None:
        """Records `super().get(request)`, `post` or `dispatch` in a view with a model of its own."""
        actions = self._actions.get(cls, [])
        query = self.sources.own_query(frame, cls, declared_only=False) if actions else None
        if query and loads_rows(cls, actions):
            self._orm.run(frame, query, "view")
        elif not actions and verb != "dispatch":
            # A mixin's `get` or `post` goes on to that of each view built on it.
            views = [each for each in self.sources.heirs(frame, cls) if loads_rows(each, self._actions.get(each, []))]
            models = [
                found.model for each in views if (found := self.sources.own_query(frame, each, declared_only=True))
            ]
            self._orm.touch(frame, [self._orm.catalog.one_of(models)] if models else [], "SELECT", "view")
        if verb == "get" or (verb == "dispatch" and defines(cls, "post")):
            return
        for form in self.sources.own_forms(frame, cls):
            self._forms.validate(frame, form)
        action = self._action_behind(cls, "form_valid")
        if query and not self.sources.own_forms(frame, cls) and action != "destroy":
            self._orm.validate(frame, query.model, strings(cls.member("fields")), "view")
        if query and not defines(cls, "form_valid"):
            self._act(frame, cls, action)
            self._cascade(frame, cls, action)

    def _changes_user(self, frame: Frame, cls: ClassInfo) -> bool:
        """Records what one of Django's views for signing in and for passwords does with a valid form."""
        forms = [last_name(form) for form in map(default_form, cls.external_bases) if form]
        for form in forms:
            operation = "SELECT" if form == "PasswordResetForm" else "UPDATE"
            self._orm.touch(frame, self._orm.catalog.user(frame.module).with_parents, operation, "view")
        return bool(forms)

    def _cascade(self, frame: Frame, cls: ClassInfo, action: str) -> None:
        query = self.sources.query(frame, cls, action=action) if action == "destroy" else None
        for model in (query.model.choices or (query.model,)) if query else ():
            self._orm.cascade(frame, model, "view")

    def _listed(self, frame: Frame, cls: ClassInfo) -> Query | None:
        """The rows that a view lists; for a base class or mixin, only if every view built on it lists rows."""
        family = [cls] if self._actions.get(cls) else list(cls.descendants())
        if not all("list" in self._actions.get(each, ()) or defines(each, "get_table") for each in family):
            return None
        query = self.sources.query(frame, cls)
        return query if query and not query.model.is_unknown else None

    def _context_data(self, frame: Frame, cls: ClassInfo, deps: int, arguments: Arguments) -> Value:
        """What Django's `get_context_data` gives. It counts the rows that it paginates, and makes the view's form."""
        variables = self._context(frame, cls)
        if query := self._listed(frame, cls):
            self._orm.load(frame, query, "view")
            # In a shared base class, the rows are those of the view that the caller has.
            variables.setdefault("object_list", replace(query, deps=deps).as_handle())
        for form in self.sources.own_forms(frame, cls) if "update" in self._actions.get(cls, ()) else ():
            self._forms.read_initial(frame, form)
        return as_map(variables | dict(arguments.keywords))

    def _template_names(self, frame: Frame, cls: ClassInfo) -> Value:
        names = [
            *self.sources.returned(frame, cls, "get_template_names"),
            *filter(None, [given(cls.member("template_name"))]),
        ]
        actions = self._actions.get(cls, [])
        query = self.sources.own_query(frame, cls, declared_only=True) if actions and not names else None
        if query is None:
            return union(names)
        suffix = first_string(cls.member("template_name_suffix")) or _TEMPLATE_SUFFIXES[actions[0]]
        return Const(f"{query.model.app}/{query.model.name.lower()}{suffix}.html")

    def _declare_template(self, cls: ClassInfo) -> None:
        frame = self._orm.world.frame(cls.module, line_of(cls, "template_name", "queryset", "model"))
        names = self._template_names(frame, cls)
        if strings(names) and ("template_name" in cls.members or not never_renders(cls)):
            own = as_map({**self._context(frame, cls), "view": Instance(cls)})
            context = union([own, *self.sources.returned(frame, cls, "get_context_data")])
            self._rendering.walk(frame, names, context, with_request=True)

    def _context(self, frame: Frame, cls: ClassInfo) -> dict[str, Value]:
        """The variables that a generic view gives to its template by itself."""
        actions, extra = self._actions.get(cls, []), cls.member("extra_context")
        found = {first_string(key): value for key, value in extra.entries} if type(extra) is Map else {}
        query = self.sources.own_query(frame, cls, declared_only=False) if set(actions) - {"create"} else None
        if query is None:
            return found
        own, is_list = query.model.name.lower(), "list" in actions
        chosen = first_string(cls.member("context_object_name")) or (f"{own}_list" if is_list else own)
        if is_list:
            return found | dict.fromkeys(("object_list", "page_obj", chosen), query.as_handle())
        return found | dict.fromkeys(("object", chosen), self.sources.row(frame, cls, query))

    def _formset(self, frame: Frame, cls: ClassInfo) -> Value | None:
        """The formset of a django-extra-views view."""
        query = self.sources.own_query(frame, cls, declared_only=True)
        settings = cls.member("factory_kwargs")
        deletes = type(settings) is Map and is_true(settings.get("can_delete"))
        return self._formsets.make(query.model, cls.member("form_class"), None, deletes) if query else None

    def _load(self, frame: Frame, view: Instance, name: str, given_rows: Value | None) -> Value | None:
        if name == "get_object" and given_rows:
            frame.needs_type(given_rows)
        query = self._managers.query_of(given_rows) or self.sources.query(
            frame, view.cls, view.deps, name == "get_queryset"
        )
        query = query or Query(self._orm.catalog.unknown("the view's model is not known here"), view.deps)
        if name == "get_queryset":
            return self._orm.build(frame, query, query).as_handle()
        lookups = [*strings(view.cls.member("slug_field")), *strings(view.cls.member("lookup_field"))]
        query = query.joining([each for path in lookups for each in self._orm.relations.joined(query.model, path)])
        # Django calls a mixin's own `get_object`, so no caller in the code tells which view it serves.
        is_override = frame.function is not None and frame.function.name == name and query.model.choices
        self._orm.run(frame, replace(query, deps=0) if is_override else query, "view")
        for each in self.sources.heirs(frame, view.cls) if query.model.abstract and not given_rows else ():
            own = self.sources.own_query(self._orm.world.scratch(each.module), each, declared_only=False)
            if own and not own.model.abstract and self._actions.get(each) and frame.outermost is frame:
                joined = [table for table in own.tables if table not in query.model.choices]
                self._orm.touch(frame, joined, "SELECT", "view", may="depends on the subclass")
        return self._orm.row(query.model, query.deps, query.loaded)

    def _action_behind(self, cls: ClassInfo, method: str) -> str:
        """The action that an inherited method carries out."""
        actions = self._actions.get(cls) or [
            each for subclass in cls.descendants() for each in self._actions.get(subclass, ())
        ]
        if is_api(cls):
            action = method.removeprefix("perform_").removeprefix("partial_")
            return action if action in actions else ""
        if method == "delete":
            return "destroy" if "destroy" in actions else ""
        writes = {action for action in actions if action in OPERATIONS} if method == "form_valid" else set()
        return writes.pop() if len(writes) == 1 else "update" if writes and "destroy" not in writes else ""

    def _act(
        self, frame: Frame, cls: ClassInfo, action: str, deps: int = 0, loads: bool = False, writes: bool = True
    ) -> None:
        query = self.sources.query(frame, cls, deps, action=action)
        if query and loads and action == "list":
            self._orm.load(frame, query, "view")
            self._filters.apply_to_view(frame, cls, query.model)
        elif query and loads and action != "create":
            self._orm.run(frame, query, "view")
        forms = [form for form in self.sources.own_forms(frame, cls) if form.model]
        for form in forms:
            self._forms.use(form)
            if loads and form.is_serializer and action != "destroy":
                self._forms.show(frame, form)
            if loads and action in ("create", "update"):
                self._forms.validate(frame, form)
        if not writes:
            return
        if action in ("create", "update") and forms:
            saved = [form for form in forms if query and form.model is query.model] or forms
            for form in saved:
                self._forms.save(frame, form, OPERATIONS[action], rule="view")
        elif query and action in ("create", "update") and (listed := cls.member("fields")) and not query.model.abstract:
            made = Form(query.model, fields=tuple(chosen_fields(query.model, listed, None)))
            self._forms.save(frame, made, OPERATIONS[action], rule="view")
        elif query and not (action != "destroy" and self.sources.form_classes(frame, cls)):
            self._write(frame, query, action)

    def _write(self, frame: Frame, query: Query, action: str) -> None:
        if action in OPERATIONS:
            self._orm.touch(frame, query.model.with_parents, OPERATIONS[action], "view", query.deps)

    def configure(self, frame: Frame, actions: list[str], arguments: Arguments) -> None:
        """Records the flows of a view that is set up by arguments: `ListView.as_view(model=Order)`."""
        query = self.sources.declared(frame, arguments.get(None, "queryset"), arguments.get(None, "model"))
        form = self._forms.form_of(arguments.get(None, "form_class", "serializer_class"))
        query = query or (Query(form.model) if form and form.model else None)
        for action in actions if query else ():
            if query and action != "create":
                self._orm.run(frame, query, "view")
            if query:
                self._write(frame, query, action)

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        if [each.name for each in function.node.parameters[1:2]] != [name]:
            return None
        if function.name in _FORM_PARAMETERS and (formsets := self.sources.own_formsets(frame, cls)):
            return union(formsets)
        if name == "form_list" and (step := self.sources.form(frame, cls, None)):
            return many(step)
        if name == "formset":
            return self._formset(frame, cls) if "list" in self._actions.get(cls, ()) else None
        if function.name in _FORM_PARAMETERS:
            action = self._action_behind(cls, function.name)
            return self.sources.form(frame, cls, _FORM_ARGUMENTS.get(action))
        takes_rows = function.name in ("filter_queryset", "paginate_queryset", "get_paginator")
        query = self.sources.query(frame, cls) if takes_rows or function.name == "perform_destroy" else None
        if query is None:
            return None
        return query.as_handle() if takes_rows else self._orm.row(query.model)

    def finish(self) -> None:
        for cls, actions in list(self._actions.items()):
            if actions and cls.module.tree is self._orm.world.tree:
                self._declare(cls, actions)
            if cls.module.tree is self._orm.world.tree and not is_api(cls):
                self._declare_template(cls)

    def _declare(self, cls: ClassInfo, actions: list[str]) -> None:
        line = line_of(cls, "queryset", "model", "serializer_class", "form_class")
        frame = self._orm.world.frame(cls.module, line)
        query = self.sources.own_query(frame, cls, declared_only=False)
        if query is None:
            return
        for form in self.sources.own_forms(frame, cls):
            self._forms.use(form)
        inherited = [action for action in actions if is_inherited(cls, action)]
        if loads_rows(cls, inherited):
            self._declare_read(cls, frame, query)
        for action in inherited:
            if action in OPERATIONS and stores(cls, action):
                self._act(frame, cls, action)

    def _declare_read(self, cls: ClassInfo, frame: Frame, query: Query) -> None:
        method = next((each for each in cls.methods if each.name == "get_queryset"), None)
        if method is None:
            self._orm.run(frame, query, "view")
        elif query.recorded_in != method.id:
            self._orm.run(self._orm.world.frame(cls.module, method.node.line), query, "view")
        self._orm.declare_lookups(cls, query.model, _FILTER_OPTIONS, "view")
