"""The methods of managers and querysets."""

from collections.abc import Callable

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    Func,
    Handle,
    Unknown,
    Value,
    handle,
    literal,
    many,
    mapping,
    options,
    sequence,
    union,
)
from analyzer.evaluate.library import SLICE, Frame
from analyzer.flows.ends import CASCADE
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, leaves, strings
from analyzer.libraries.orm.core.repeated_reads import ROWS
from analyzer.libraries.orm.django.catalog import STANDS_FOR, Catalog
from analyzer.libraries.orm.django.expressions import Expressions, Lookups, ask_for_lookups
from analyzer.libraries.orm.django.managers import MANAGER, Managers, unbound
from analyzer.libraries.orm.django.orm import COUNTS, DjangoOrm
from analyzer.libraries.orm.django.part import Part, overriding
from analyzer.libraries.orm.django.query import QUERY, Query
from analyzer.libraries.orm.django.relations import ordering
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes

Method = Callable[[Frame, Query, str, Arguments], Value]

OWN_METHOD = "django.own_method"
_GETS = frozenset({"get", "get_or_create", "update_or_create"})
_CONDITIONS = _GETS | {"filter", "exclude", "complex_filter"}
_COLUMNS = frozenset(
    {"annotate", "alias", "order_by", "values", "values_list", "distinct", "dates", "datetimes", "aggregate"}
    | {"latest", "earliest", "union", "intersection", "difference", "update"}
)
_TAKE_LOOKUPS = frozenset(
    {"filter", "exclude", "get", "order_by", "values", "values_list", "select_related", "prefetch_related"}
)
_GIVE_VALUES = frozenset({"values", "values_list", "dates", "datetimes"})
_STANDARD = (
    _CONDITIONS | _COLUMNS | {"create", "delete", "bulk_create", "bulk_update", "count", "exists", "first", "last"}
)
"""A call of one of these gives Django's usual flows, even if the application overrides the method."""
_OF_PACKAGES = frozenset({"names", "slugs", "specific", "translated"})
"""Such common words tell nothing about a value of unknown type."""
_SUMMARIES = frozenset({"count", "exists", "contains", "aggregate"})
_NO_QUERY = frozenset({"normalize_email", "make_random_password", "contribute_to_class", "check", "db"})


class QuerySets(Part):
    kinds = (QUERY, MANAGER, OWN_METHOD)

    def __init__(self, orm: DjangoOrm, managers: Managers, expressions: Expressions) -> None:
        self._orm = orm
        self._managers = managers
        self._expressions = expressions
        groups: tuple[tuple[Method, str], ...] = (
            (self._refine, "all filter exclude complex_filter annotate alias order_by reverse distinct only defer"),
            (self._refine, "values values_list dates datetimes select_for_update using get_queryset"),
            (self._refine, "union intersection difference none with_perm"),
            (self._refine, "instance_of not_instance_of non_polymorphic select_subclasses specific"),
            (self._translated, "translated active_translations"),
            (self._select_related, "select_related"),
            (self._prefetch_related, "prefetch_related"),
            (self._extra, "extra"),
            (self._raw, "raw"),
            (self._fetch_one, "get first last latest earliest get_by_natural_key get_current"),
            (self._fetch_one, "get_for_model get_for_id get_subclass"),
            (self._fetch, "count exists contains aggregate explain names slugs iterator in_bulk get_for_models"),
            (self._create, "create bulk_create create_user create_superuser log_action log_actions"),
            (self._fetch_or_create, "get_or_create update_or_create"),
            (self._update, "update bulk_update"),
            (self._delete, "delete _raw_delete"),
            (self._relate, "add remove clear set"),
        )
        self._methods = {name: method for method, names in groups for name in names.split()}

    def note_class(self, cls: ClassInfo) -> bool:
        return self._managers.note_class(cls)

    def has_method(self, name: str) -> bool:
        return (self._plain_name(name) in self._methods and name not in _OF_PACKAGES) or name == "db_manager"

    def _plain_name(self, name: str) -> str:
        """The name without the `a` of an async method: `get` for `aget`."""
        return name[1:] if name not in self._methods and name.startswith("a") and name[1:] in self._methods else name

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        query = self._managers.query_of(receiver)
        if query is None:
            return None
        if name == "model":
            return self._orm.catalog.as_value(query.model, query.deps)
        if name == "through" and query.through:
            return self._orm.catalog.as_value(query.through)
        if name == "query":
            return receiver
        for cls in (query.manager, query.queryset):
            if cls and cls.member(name) is not None:
                return self._own_attribute(frame, query, cls, name)
        return None

    def _own_attribute(self, frame: Frame, query: Query, cls: ClassInfo, name: str) -> Value | None:
        subject = self._managers.queryset(frame, query) if cls is not query.manager else query
        found = frame.plain_attribute(self._managers.as_self(subject, cls), name)
        if found is None or not defines(cls, name):
            return found
        if self._plain_name(name) in _STANDARD:
            return overriding(query.as_handle(), name, found)
        return handle(OWN_METHOD, {"query": query.as_handle(), "method": found})

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Class:
            return self._managers.construct(callee.info, arguments) if callee.info in self._managers.classes else None
        if type(callee) is not Handle:
            return None
        if callee.kind != OWN_METHOD:
            return callee
        method = callee.need("method")
        result = frame.call(method, arguments)
        before = self._managers.query_of(callee.get("query"))
        if before and type(method) is Func:
            is_lazy = any(map(self._managers.query_of, options(result)))
            self._orm.repeat(frame, method.function, before, reads=not is_lazy)
        return self.continued(frame, callee.need("query"), result)

    def continued(self, frame: Frame, before: Value, result: Value) -> Value:
        """The result of the application's own method of a queryset. A queryset among it keeps the joins so far."""
        query = self._managers.query_of(before)
        return union([self._built(frame, query, option) for option in options(result)]) if query else result

    def _built(self, frame: Frame, before: Query | None, result: Value) -> Value:
        """Records the queryset that a custom method returns as built by its caller too."""
        after = self._managers.query_of(result)
        if before is None or after is None or after.is_manager:
            return result
        return self._orm.build(frame, before, after.continuing(before)).as_handle()

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if name == "from_queryset":
            return unbound(receiver, arguments.get(0, "queryset_class"))
        query = self._managers.query_of(receiver)
        if query is None:
            return unbound(queryset=receiver) if name == "as_manager" else None
        query = self._narrowed_to_own_model(frame, query)
        if name == "db_manager":
            return query.as_handle()
        name = self._plain_name(name)
        if name == "get_queryset":
            return self._orm.build(frame, query, query.as_queryset()).as_handle()
        if query.model.is_unknown and query.model.app and name in (*_CONDITIONS, "create"):
            query = replace(query, model=self._orm.catalog.with_lookups(query.model, dict(arguments.keywords)))
        if query.model.choices and name in ("filter", "exclude", "get"):
            lookups = self._expressions.in_conditions(arguments).paths
            query = replace(query, model=self._orm.relations.having(query.model, lookups))
        if name in _TAKE_LOOKUPS:
            ask_for_lookups(frame, arguments)
        if name in self._methods:
            return self._methods[name](frame, query, name, arguments)
        return self._unlisted(frame, query, name, arguments)

    def _narrowed_to_own_model(self, frame: Frame, query: Query) -> Query:
        """Narrows a query on any of several models to those of the class in hand: its `model`, or an admin class's."""
        owner = frame.function.owner if frame.function and query.model.abstract else None
        if owner is None or frame.function is None:
            return query
        if served := [each for each in query.model.choices if each in self._orm.administered.get(owner, ())]:
            return replace(query, model=self._orm.catalog.one_of(served))
        declared = self._managers.query_of(owner.member("queryset"))
        own = declared.model if declared else self._orm.catalog.of_value(owner.member("model"))
        is_inherited = query.model.is_unknown and frame.function.name == "get_queryset"
        return replace(query, model=own, deps=0) if own and (is_inherited or own in query.model.choices) else query

    def _unlisted(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value | None:
        """A method of the queryset that a manager makes, or of a class that was not scanned."""
        made = self._managers.queryset(frame, query)
        if made.queryset and made.queryset is not query.queryset and defines(made.queryset, name):
            return frame.call(frame.attribute(made.as_handle(), name), arguments)
        if query.open_ended and name == "save":
            # What was taken for a queryset was a row, from a method such as `get_primary`.
            return frame.call(frame.attribute(self.row(query), name), arguments)
        if query.open_ended and query.is_manager and name.startswith(("create_", "add_email", "get_or_create_")):
            self._orm.touch(frame, query.model.with_parents, "INSERT", "manager", may="by the method's name")
        self._orm.add_ons.query_method(frame, query.model, name)
        if query.model.abstract or (query.open_ended and not name.startswith("_")):
            return self._orm.build(frame, query, made).as_handle() if name not in _NO_QUERY else None
        return None

    def overridden(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        query = self._managers.query_of(receiver)
        if query is None or self._plain_name(name) != "delete":
            return self.method(frame, receiver, name, arguments)
        # No cascade is recorded here: the override may only mark the rows as deleted.
        self._orm.touch(frame, query.model.with_parents, "DELETE", "queryset", query.deps)
        return RUN_TIME

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        query = self._managers.query_of(receiver)
        if query and type(key) is Unknown and key.reason == SLICE:
            return self._orm.build(frame, query, query).as_handle()
        return self.element(frame, receiver)

    def element(self, frame: Frame, collection: Value) -> Value | None:
        query = self._managers.query_of(collection)
        if query is None:
            return None
        variables = [nodes.Name(path[0]) for path in self._orm.repeats.owners(frame, ROWS) if len(path) == 1]
        query = self._narrowed_to_own_model(frame, query)
        with self._orm.cached_if(frame, collection in map(frame.evaluate, variables)):
            self._orm.load(frame, query)
        return self.row(query)

    def combine(self, frame: Frame, operands: list[Query]) -> Value:
        """The queryset that `a | b` or `a & b` gives."""
        first = next((each for each in operands if not each.empty), operands[0])
        merged = first.joining([model for each in operands for model in each.joins])
        merged = merged.loading(model for each in operands for model in each.eager)
        return self._orm.build(frame, first, replace(merged, without_parents=False)).as_handle()

    def row(self, query: Query) -> Value:
        return RUN_TIME if query.plain_values else self._orm.row(query.model, query.deps, query.loaded)

    def narrowed(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Query:
        """The queryset with the tables that a method's arguments join."""
        calls_filter = query.relation is not None or name in _GETS
        query = self._managers.queryset(frame, query)
        if calls_filter:
            query = self._managers.filtered(frame, query)
        if query.without_parents and not _uses_own_columns(query.model, name, arguments):
            query = replace(query, without_parents=False)
        if name in _CONDITIONS:
            lookups = tuple(each for each in arguments.keywords if each[0] not in ("defaults", "create_defaults"))
            found = self._expressions.in_conditions(_with_keywords(arguments, lookups))
            self._doubt_unknown_fields(frame, query.model, found)
            return self._mentioning(query, found)
        return self._mentioning(query, self._expressions.in_columns(arguments)) if name in _COLUMNS else query

    def _doubt_unknown_fields(self, frame: Frame, model: Model, found: Lookups) -> None:
        """A base class that was not scanned may declare the relation that a lookup starts with."""
        catalog = self._orm.catalog
        for first, _, rest in (path.partition("__") for path in found.paths) if model.partial else ():
            if rest and not catalog.declaring(model, first) and not self._orm.relations.step(model, first):
                reason = f"a lookup goes through `{first}`, which a base of {model.name} that was not scanned may have"
                doubt_tables(frame, catalog.called(first.replace("_", "")), reason, "read")

    def _mentioning(self, query: Query, found: Lookups) -> Query:
        joined = [model for path in found.paths for model in self._orm.relations.joined(query.model, path)]
        return replace(query.joining([*joined, *found.tables]), outer=query.outer.union(found.outer))

    def _refine(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        after = self.narrowed(frame, query, name, arguments)
        if name in _GIVE_VALUES:
            after = replace(after.without_rows(), plain_values=True)
        elif name == "order_by":
            paths = [path for value in arguments.values() for path in strings(value)]
            is_sorted = after.reordered or bool(ordering(after.model))
            after = replace(after.joining(self._orm.relations.sorted_by(after.model, paths)), reordered=is_sorted)
        elif name == "select_subclasses":
            after = after.loading(self._orm.catalog.children(after.model))
        elif name == "specific":
            self._orm.add_ons.method(frame, after.model, "get_specific")
        elif name in ("none", "union"):
            after = replace(after, empty=name == "none")
        if after.without_parents and self._orm.is_only_counted(frame):
            return after.as_handle()
        return self._orm.build(frame, query, after).as_handle()

    def _translated(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        return self._refine(frame, query, "filter", Arguments(keywords=(("translations__language_code", RUN_TIME),)))

    def _select_related(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        relations = self._orm.relations
        paths = [path for value in arguments.values() for path in strings(value)]
        if not arguments.values():
            paths = list(relations.required_paths(query.model))
        steps = [each for path in paths for each in relations.walk(query.model, path.split("__"), attributes=False)]
        after = self._managers.queryset(frame, query).loading(
            model for each in steps for model in each.target.with_parents
        )
        return self._orm.build(frame, query, replace(after, loaded=after.loaded.union(paths))).as_handle()

    def _prefetch_related(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        after = self._managers.queryset(frame, query).loading(self._expressions.prefetched(query.model, arguments))
        return self._orm.build(frame, query, after).as_handle()

    def _extra(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        for fragment in (*leaves(arguments.get(0, "select")), *leaves(arguments.get(1, "where"))):
            touch_sql(frame, concat(["SELECT (", fragment, ")"]), "django.raw")
        tables = [self._orm.catalog.of_table(Const(table)) for table in strings(arguments.get(3, "tables"))]
        return self._orm.build(frame, query, self._managers.queryset(frame, query).joining(tables)).as_handle()

    def _raw(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        touch_sql(frame, arguments.find(0, "raw_query") or RUN_TIME, "django.raw")
        return many(self.row(query))

    def _fetch_one(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        query = self.narrowed(frame, query, name, arguments)
        cached = name in ("get_current", "get_for_model", "get_for_id")
        self._orm.load(frame, query, may="unless cached" if cached else "", ordered=name in ("first", "last"))
        row = self.row(query)
        model = _typed_by(self._orm.catalog, name, arguments) if query.model.key == "contenttypes.ContentType" else None
        if model and type(row) is Handle:
            return replace(row, fields=(*row.fields, (STANDS_FOR, Const(model.key))))
        return row

    def _fetch(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        query = self.narrowed(frame, query, name, arguments)
        if query.without_parents and name in COUNTS:
            self._orm.touch(
                frame,
                [v for v in query.without_rows().tables if v not in query.model.concrete.parents],
                "SELECT",
                "queryset",
            )
        else:
            with self._orm.cached_if(frame, name in COUNTS and self._orm.repeats.owners(frame, name)):
                self._orm.run(frame, query.without_rows() if name in _SUMMARIES else query)
        if name in ("in_bulk", "get_for_models"):
            return mapping([(RUN_TIME, self.row(query))], exact=False)
        return many(self.row(query)) if name == "iterator" else RUN_TIME

    def _create(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        links = [query.through] if query.through and name != "bulk_create" else []
        self._orm.touch(frame, [*query.model.with_parents, *links], "INSERT", "queryset", query.deps)
        if name != "bulk_create":
            self._orm.relations.note_generic_keys(query.model, arguments)
            self._orm.saved(frame, query.model, "queryset")
        given_rows = [key for key, _ in arguments.keywords] if name == "create" else []
        row = self._orm.row(query.model, query.deps, given_rows)
        return many(row) if name == "bulk_create" else row

    def _fetch_or_create(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        self._orm.run(frame, self.narrowed(frame, query, name, arguments))
        if name == "update_or_create":
            self._orm.touch(frame, query.model.with_parents, "UPDATE", "queryset", query.deps)
        return sequence([self._create(frame, query, name, arguments), RUN_TIME])

    def _update(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        query = self.narrowed(frame, query, name, arguments)
        if query.empty:
            return RUN_TIME
        columns = (
            strings(arguments.get(1, "fields")) if name == "bulk_update" else [key for key, _ in arguments.keywords]
        )
        self._orm.update(frame, query.model, columns if arguments.more_keywords is None else [], "queryset", query.deps)
        self._read_joins(frame, query)
        if name == "update":
            # The rows are chosen by a query that joins the tables of the model that are not written.
            written = {(self._orm.catalog.declaring(query.model, each) or query.model).concrete for each in columns}
            chosen_by = [each for each in query.model.with_parents if each not in written]
            self._orm.touch(frame, chosen_by if query.model.concrete.parents else (), "SELECT", "queryset")
        return RUN_TIME

    def _delete(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        if query.empty:
            return RUN_TIME
        if name == "_raw_delete":
            self._orm.touch(frame, [query.model.concrete], "DELETE", "queryset", query.deps)
        else:
            self._orm.delete(frame, query.model, "queryset", query.deps)
            if not query.model.abstract and self._orm.relations.is_loaded_to_delete(query.model):
                self._orm.touch(frame, query.model.with_parents, "SELECT", "queryset", may=CASCADE)
        self._read_joins(frame, query)
        return RUN_TIME

    def _read_joins(self, frame: Frame, query: Query) -> None:
        self._orm.touch(frame, [model for model in query.tables if model in query.joins], "SELECT", "queryset")

    def _relate(self, frame: Frame, query: Query, name: str, arguments: Arguments) -> Value:
        if query.relation is None:
            return NONE
        if name in ("add", "set"):
            self._orm.link(frame, query.relation, "relation", query.deps)
            self._orm.add_tags(frame, query.relation, "relation")
        if name != "add":
            self._orm.unlink(frame, query.relation, "relation", query.deps)
        if name == "set":
            is_compared = query.through and arguments.get(None, "clear") is None
            rows = self._managers.queryset(frame, query)
            self._orm.load(frame, rows, "relation", may="" if is_compared else "the present rows are compared first")
        elif link := query.through:
            listeners = self._orm.relations.listeners
            if (link.cls or listeners.hear_linking(link)) if name == "add" else listeners.hear_deletion(link):
                self._orm.touch(frame, [link], "SELECT", "relation", query.deps, "the present rows are read first")
        return NONE


def _uses_own_columns(model: Model, method: str, given: Arguments) -> bool:
    """Whether a call certainly uses no field that a child model inherits."""
    is_plain = method in COUNTS or method in ("all", "filter", "exclude")
    is_known = not given.positional and given.more_positional is None and given.more_keywords is None
    fields = [model.concrete.fields.get(key.partition("__")[0]) for key, _ in given.keywords if key != "pk"]
    return is_plain and is_known and all(each and not each.parent_link for each in fields)


def _with_keywords(given: Arguments, keywords: tuple[tuple[str, Value], ...]) -> Arguments:
    return Arguments(given.positional, keywords, given.more_positional, given.more_keywords)


def _typed_by(catalog: Catalog, method: str, given: Arguments) -> Model | None:
    """The model whose content type a call fetches."""
    if method == "get_for_model":
        return catalog.of_value(given.get(0, "model")) or catalog.of_row(given.get(0, "model"))
    app, name = literal(given.get(0, "app_label")), literal(given.get(1, "model"))
    return catalog.find(f"{app}.{name}") if app and name else None
