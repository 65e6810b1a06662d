"""The functions and classes that applications import from Django and call."""

from collections.abc import Callable
from functools import partial

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    External,
    Func,
    Handle,
    Instance,
    Param,
    Value,
    derived,
    handle,
    literal,
    many,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.guesses import guessing
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import first_string, given, is_true, leaves, strings
from analyzer.libraries.orm.django import expressions, packages, wagtail
from analyzer.libraries.orm.django.admin import SITE
from analyzer.libraries.orm.django.catalog import HISTORY, HISTORY_OPTIONS, NOT_A_MODEL
from analyzer.libraries.orm.django.evidence import BY_LOOKUPS, model_with_relations
from analyzer.libraries.orm.django.fields import declare_field, declare_key, field_kind, is_django_field
from analyzer.libraries.orm.django.filters import FILTER_PACKAGES, declare_filter
from analyzer.libraries.orm.django.form_fields import chosen_fields, declare_form_field, generated_fields
from analyzer.libraries.orm.django.loaders import APPS, SWAPPABLE, Loaders
from analyzer.libraries.orm.django.managers import is_manager_name, unbound
from analyzer.libraries.orm.django.migrations import PACKAGE, declare_operation, statements_of
from analyzer.libraries.orm.django.orm import HISTORY_OF_CHANGES
from analyzer.libraries.orm.django.parts import Parts
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.rendering import SHORTCUTS
from analyzer.libraries.orm.django.revisions import OPENS
from analyzer.libraries.orm.django.user_forms import user_form
from analyzer.libraries.orm.django.view_classes import actions_of, is_view_name
from analyzer.libraries.sql_calls import touch_sql

Handler = Callable[[Frame, Arguments], Value | None]

CONNECTION = handle("rule.db_connection")
"""A connection or cursor, as the DB-API rules know it."""
PAGES = "django.pages"
"""A paginator, or one of its pages."""

_ASYNC_ADAPTERS = frozenset(
    {"asgiref.sync.sync_to_async", "asgiref.sync.async_to_sync", "channels.db.database_sync_to_async"}
)
_FACTORIES = ("modelform_factory", "modelformset_factory", "inlineformset_factory", "generic_inlineformset_factory")


class Functions:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._orm = parts.orm
        self._catalog = parts.orm.catalog
        self.loaders = Loaders(parts.orm, parts.migrations)
        self._found: dict[str, Handler | None] = {}
        self._by_name: dict[str, Handler] = {
            **dict.fromkeys(("get_object_or_404", "aget_object_or_404"), partial(self._get_or_404, False)),
            **dict.fromkeys(("get_list_or_404", "aget_list_or_404"), partial(self._get_or_404, True)),
            **dict.fromkeys(("prefetch_related_objects", "aprefetch_related_objects"), self._prefetch),
            **{name: partial(parts.rendering.shortcut, position) for name, position in SHORTCUTS.items()},
            **dict.fromkeys(("get_template", "select_template"), parts.rendering.load),
            "Context": lambda frame, arguments: arguments.get(0),
            "RequestContext": lambda frame, arguments: arguments.get(1),
            "serialize": self._serialize,
            "model_to_dict": self._as_dictionary,
            "UniqueValidator": lambda frame, arguments: declare_form_field("ModelValidator", arguments),
            "UniqueTogetherValidator": lambda frame, arguments: declare_form_field("ModelValidator", arguments),
            **{name: partial(self._form_class, name) for name in _FACTORIES},
            "formset_factory": lambda frame, arguments: parts.formsets.make_plain(arguments.get(0, "form")),
            "get_user_model": self.loaders.user_model,
            "_get_queryset": self._get_queryset,
            "on_commit": self._on_commit,
            "user_passes_test": self._test_user,
            "get_current_site": self._current_site,
            "Paginator": self._paginate,
            "RawSQL": self._raw_sql,
            "import_string": self._import_string,
            "SimpleLazyObject": lambda frame, arguments: frame.call(arguments.get(0) or RUN_TIME, NO_ARGUMENTS),
            "method_decorator": lambda frame, arguments: parts.decorators.for_methods(arguments),
            "receiver": lambda frame, arguments: parts.signals.decorator(arguments),
            "Signal": lambda frame, arguments: parts.signals.new(frame),
            "AdminSite": lambda frame, arguments: handle(SITE),
        }

    def handler(self, dotted: str) -> Handler | None:
        if dotted not in self._found:
            self._found[dotted] = self._find(dotted)
        return self._found[dotted]

    def _find(self, dotted: str) -> Handler | None:
        owner, _, name = dotted.rpartition(".")
        if dotted in _ASYNC_ADAPTERS:
            return lambda frame, arguments: arguments.get(0, "func")
        if kind := field_kind(dotted):
            return lambda frame, arguments: declare_field(kind, arguments)
        if dotted == "simple_history.models.HistoricalRecords":
            return lambda frame, arguments: handle(
                HISTORY, {v: arguments.get(None, v) or NONE for v in HISTORY_OPTIONS}
            )
        if name == OPENS and dotted.startswith("reversion."):
            return lambda frame, arguments: self._orm.open_revision(frame, "revision")
        if dotted.startswith(FILTER_PACKAGES) and name.endswith("Filter") and name != "OrderingFilter":
            return lambda frame, arguments: declare_filter(name, arguments)
        if user_form(dotted):
            return lambda frame, arguments: self._parts.forms.construct(frame, External(dotted), arguments)
        if owner == "simple_history.utils" and name.endswith("_with_history"):
            return partial(self._with_history, "INSERT" if "create" in name else "UPDATE")
        if owner == "simple_history.utils" and name.endswith("_for_model"):
            return partial(self._history_of, name == "get_history_manager_for_model")
        if dotted == "auditlog.registry.auditlog.register":
            return self._audit
        if dotted == "functools.reduce":
            return self._reduce
        if dotted in packages.FUNCTIONS:
            return partial(self._of_package, dotted)
        if owner in ("swapper", "swapper.swapper") and name in ("load_model", "get_model_name"):
            return partial(self.loaders.swapped, name == "load_model")
        if dotted == "wagtail.snippets.models.register_snippet":
            return self._register_snippet
        if dotted in SWAPPABLE:
            return partial(self.loaders.chosen, *SWAPPABLE[dotted], not name.endswith("_string"))
        if self._catalog.of_import(owner):
            return partial(self._method, self._parts.rows.method, External(owner), name)
        if self._catalog.of_import(dotted):
            return lambda frame, arguments: self._parts.rows.construct(frame, External(dotted), arguments)
        if dotted == "django_scopes.ScopedManager":
            return lambda frame, arguments: _scoped_manager(arguments)
        if is_manager_name(dotted):
            return partial(self._manager, dotted)
        if name in ("as_manager", "from_queryset") and is_manager_name(owner):
            return partial(self._method, self._parts.querysets.method, External(owner), name)
        if name == "as_view" and is_view_name(owner):
            return lambda frame, arguments: self._as_view(frame, owner, arguments)
        if is_view_name(owner) and name[:1].islower():
            return partial(self._unbound_view_method, name)
        if dotted.startswith(("django.", "rest_framework.")) or (name.endswith("_or_404") and name in self._by_name):
            return self._find_in_framework(dotted, owner, name)
        if name.endswith("Field") and is_django_field(dotted):
            return lambda frame, arguments: declare_key(arguments)
        return partial(self._new_row, dotted) if owner.endswith(".models") and name[:1].isupper() else None

    def _new_row(self, dotted: str, frame: Frame, arguments: Arguments) -> Value | None:
        """An instance of a model of an installed application that was not scanned."""
        model = self._catalog.resolve(External(dotted))
        is_row = model.guess and frame.function and not arguments.positional and not dotted.endswith(NOT_A_MODEL)
        return self._orm.row(model, new=True) if is_row else None

    def _find_in_framework(self, dotted: str, owner: str, name: str) -> Handler | None:
        parts = self._parts
        if name in self._by_name:
            return self._by_name[name]
        if owner == "django.contrib.auth" and name.removeprefix("a") in ("login", "get_user"):
            return self._login if "login" in name else self._authenticate
        if owner == "django.contrib.auth" and name.endswith("authenticate"):
            return self._authenticate
        if owner in ("django.apps.apps", "django.apps.registry.apps"):
            return partial(self._method, self.loaders.ask_apps, handle(APPS), name)
        if dotted in ("django.db.connection.cursor", "django.db.transaction.get_connection"):
            return lambda frame, arguments: CONNECTION
        if dotted.startswith(PACKAGE):
            return partial(self._operation, name)
        if name == "register" and owner.startswith("django.contrib.") and ".admin" in owner:
            if owner.endswith(".site"):
                return partial(self._method, parts.admin.method, External(owner), name)
            return lambda frame, arguments: parts.admin.decorator(arguments)
        if name == "connect" and ".signals." in owner:
            return partial(self._method, parts.signals.method, External(owner), name)
        if name.endswith("Field") and dotted.startswith(("django.forms.", "rest_framework.")):
            return lambda frame, arguments: declare_form_field(name, arguments)
        if dotted.startswith(expressions.PACKAGES) and name[:1].isupper() and name not in expressions.NO_EXPRESSION:
            return partial(self._expression, name)
        return None

    @staticmethod
    def _method(
        method: Callable[[Frame, Value, str, Arguments], Value | None],
        receiver: Value,
        name: str,
        frame: Frame,
        arguments: Arguments,
    ) -> Value | None:
        return method(frame, receiver, name, arguments)

    def _expression(self, name: str, frame: Frame, arguments: Arguments) -> Value:
        if name in ("Prefetch", "Q"):
            expressions.ask_for_lookups(frame, arguments)
        return self._parts.expressions.construct(name, arguments)

    def _manager(self, dotted: str, frame: Frame, arguments: Arguments) -> Value | None:
        model = given(arguments.get(0, "model")) if dotted.endswith("QuerySet") else None
        return Query(self._catalog.resolve(model), model.deps).as_handle() if model else unbound(External(dotted))

    def _as_view(self, frame: Frame, view: str, arguments: Arguments) -> None:
        self._parts.views.configure(frame, actions_of(view), arguments)

    def _unbound_view_method(self, name: str, frame: Frame, arguments: Arguments) -> Value | None:
        """`UpdateView.post(self, request)`, written in place of `super()`."""
        view = arguments.get(0)
        if type(view) is not Instance or self._parts.of_value(view) is not self._parts.views:
            return None
        return self._parts.views.method(frame, view, name, Arguments(arguments.positional[1:], arguments.keywords))

    def _operation(self, name: str, frame: Frame, arguments: Arguments) -> Value | None:
        if name == "RunPython" and type(code := arguments.get(0, "code")) is Func:
            self._parts.migrations.forwards.add(code.function)
        if name == "RunSQL":
            for statement in statements_of(arguments.get(1, "reverse_sql")):
                touch_sql(frame, statement, "django.migration")
        return declare_operation(name, arguments, frame.line)

    def _queries(self, frame: Frame, source: Value) -> list[Query]:
        """The queries that a shortcut's argument stands for, which may be a model, a manager or a queryset."""
        managers = self._parts.managers
        if type(source) is Param and source.fallback:
            frame.needs_text(source)
            source = source.fallback
        return [
            managers.query_of(option) or managers.default(self._catalog.resolve(option), source.deps)
            for option in options(source)
            if given(option)
        ]

    def _get_queryset(self, frame: Frame, arguments: Arguments) -> Value:
        return union([query.as_handle() for query in self._queries(frame, arguments.find(0, "klass") or RUN_TIME)])

    def _reduce(self, frame: Frame, arguments: Arguments) -> Value | None:
        """Combines conditions, as in `reduce(operator.or_, conditions)`."""
        held = [each for value in arguments.positional for each in leaves(value)]
        is_ours = any(type(each) is Handle and each.kind == expressions.EXPRESSION for each in held)
        return self._parts.expressions.combine(held) if is_ours else None

    def _with_history(self, operation: str, frame: Frame, arguments: Arguments) -> Value | None:
        given = arguments.find(1, "model") or RUN_TIME
        frame.needs_type(given)
        for model in map(self._catalog.resolve, options(given)):
            self._orm.touch(frame, model.with_parents, operation, "package", given.deps)
            self._orm.touch(frame, self._catalog.histories(model), "INSERT", "package")
        return arguments.get(0, "objs")

    def _history_of(self, as_manager: bool, frame: Frame, arguments: Arguments) -> Value | None:
        tracked = arguments.get(0, "model") or RUN_TIME
        frame.needs_type(tracked)
        for past in self._catalog.histories(self._catalog.resolve(tracked))[:1]:
            return (
                Query(past, is_manager=True, open_ended=True).as_handle()
                if as_manager
                else self._catalog.as_value(past)
            )
        return None

    def _audit(self, frame: Frame, arguments: Arguments) -> None:
        model = self._catalog.of_value(arguments.get(0, "model"))
        self._catalog.audited.update([model] if model else [])
        self._orm.touch(frame, [self._catalog.named("auditlog.LogEntry")], "INSERT", "model", may=HISTORY_OF_CHANGES)

    def _register_snippet(self, frame: Frame, arguments: Arguments) -> None:
        if model := self._catalog.of_value(arguments.get(0)):
            wagtail.edit(self._orm, frame, model)

    def _of_package(self, dotted: str, frame: Frame, arguments: Arguments) -> Value | None:
        if not self._orm.project.modules:
            return None
        result = self._orm.add_ons.carry_out(frame, packages.FUNCTIONS[dotted])
        if "get_objects_for" not in dotted:
            return result
        queries = self._queries(
            frame, arguments.get(2, "klass") or self._named_by_permission(arguments.get(1, "perms"))
        )
        return union([frame.call(frame.attribute(each.as_handle(), "all"), NO_ARGUMENTS) for each in queries])

    def _named_by_permission(self, permissions: Value | None) -> Value:
        """The model in a permission such as `shop.view_order`."""
        app, _, action = first_string(permissions).partition(".")
        model = self._catalog.find(f"{app}.{action.rpartition('_')[2]}")
        return self._catalog.as_value(model) if model else RUN_TIME

    def _get_or_404(self, as_list: bool, frame: Frame, arguments: Arguments) -> Value:
        conditions = Arguments(arguments.positional[1:], arguments.keywords)
        rows = []
        for query in self._queries(frame, arguments.find(0, "klass", "queryset") or RUN_TIME):
            narrowed = self._parts.querysets.narrowed(frame, query, "get", conditions)
            self._orm.load(frame, narrowed, "shortcut", ordered=as_list)
            rows.append(self._parts.querysets.row(narrowed))
        return many(union(rows)) if as_list else union(rows)

    def _import_string(self, frame: Frame, arguments: Arguments) -> Value | None:
        dotted = arguments.find(0, "dotted_path") or RUN_TIME
        frame.needs_text(dotted)
        found = [self._orm.world.resolve(name, frame.module) for name in map(literal, possibilities(dotted)) if name]
        for each in found:
            self._orm.world.link(frame, each)
        return union(found) if found else derived(dotted)

    def _on_commit(self, frame: Frame, arguments: Arguments) -> Value:
        frame.call(arguments.find(0, "func") or RUN_TIME, NO_ARGUMENTS)
        return NONE

    def _test_user(self, frame: Frame, arguments: Arguments) -> None:
        user = self._orm.row(self._catalog.user(frame.module))
        frame.call(arguments.find(0, "test_func") or RUN_TIME, Arguments((user,)))

    def _prefetch(self, frame: Frame, arguments: Arguments) -> Value:
        rows = frame.element(arguments.get(0) or RUN_TIME)
        frame.needs_type(rows)
        lookups = Arguments(arguments.positional[1:])
        known = list(filter(None, map(self._catalog.of_row, options(rows))))
        paths = [path for each in lookups.positional for path in strings(each)]
        with guessing(frame, "" if known else BY_LOOKUPS):
            for model in known or filter(None, [model_with_relations(self._orm, paths)]):
                self._orm.touch(frame, self._parts.expressions.prefetched(model, lookups), "SELECT", "queryset")
        return NONE

    def _authenticate(self, frame: Frame, arguments: Arguments) -> Value:
        self._orm.touch(frame, self._catalog.user(frame.module).with_parents, "SELECT", "auth", may="up to the backend")
        return self._orm.row(self._catalog.user(frame.module))

    def _login(self, frame: Frame, arguments: Arguments) -> Value:
        self._orm.touch(frame, [self._catalog.user(frame.module)], "UPDATE", "auth", may="sets last_login")
        return NONE

    def _current_site(self, frame: Frame, arguments: Arguments) -> Value | None:
        if not self._orm.project.may_have("django.contrib.sites"):
            return None
        site = self._catalog.named("sites.Site")
        self._orm.touch(frame, [site], "SELECT", "shortcut", may="unless cached")
        return self._orm.row(site)

    def _serialize(self, frame: Frame, arguments: Arguments) -> None:
        for value in arguments.values():
            for query in filter(None, map(self._parts.managers.query_of, leaves(value))):
                self._orm.load(frame, query)
                self._read_links(frame, query.model, Arguments((), arguments.keywords))

    def _as_dictionary(self, frame: Frame, arguments: Arguments) -> None:
        """`model_to_dict` loads the rows of each many-to-many field that it is not told to leave out."""
        row = arguments.get(0, "instance") or RUN_TIME
        frame.needs_type(row)
        for model in filter(None, map(self._catalog.of_row, options(row))):
            self._read_links(frame, model, arguments)

    def _read_links(self, frame: Frame, model: Model, arguments: Arguments) -> None:
        only, left_out = given(arguments.get(1, "fields")), strings(arguments.get(2, "exclude"))
        for name, field in model.all_fields().items():
            is_asked = (only is None or name in strings(only)) and name not in left_out
            if is_asked and field.kind == "many" and (relation := self._orm.relations.get(model, name)):
                self._orm.load(frame, self._parts.managers.related(relation), "relation")

    def _paginate(self, frame: Frame, arguments: Arguments) -> Value:
        return handle(PAGES, {"item": frame.element(arguments.find(0, "object_list") or RUN_TIME)})

    def _raw_sql(self, frame: Frame, arguments: Arguments) -> Value:
        sql = arguments.find(0, "sql") or RUN_TIME
        touch_sql(frame, concat(["SELECT (", sql, ")"]), "django.raw")
        return self._parts.expressions.combine(())

    def _form_class(self, factory: str, frame: Frame, arguments: Arguments) -> Value:
        model = arguments.find(1 if factory == "inlineformset_factory" else 0, "model") or RUN_TIME
        if form := self._parts.forms.form_of(arguments.get(None, "form")):
            self._parts.forms.use(form)
        names = chosen_fields(
            self._catalog.resolve(model), arguments.get(None, "fields"), arguments.get(None, "exclude")
        )
        names = names or (generated_fields(form) if form else [])
        if "formset" not in factory:
            return self._parts.forms.as_handle(self._catalog.resolve(model), fields=names)
        can_delete = arguments.get(None, "can_delete")
        deletes = is_true(can_delete) if can_delete else "inline" in factory
        form_class, base = arguments.get(None, "form"), arguments.get(None, "formset")
        parent = arguments.get(0, "parent_model") if factory == "inlineformset_factory" else None
        owner = self._catalog.resolve(parent) if parent else None
        return self._parts.formsets.make(self._catalog.resolve(model), form_class, base, deletes, owner, names)


def _scoped_manager(arguments: Arguments) -> Handle:
    """django-scopes filters every query by the paths that its manager is given."""
    paths = [path for name, path in arguments.keywords if name != "_manager_class"]
    return unbound(arguments.get(None, "_manager_class"), filtered_by=sequence(paths))
