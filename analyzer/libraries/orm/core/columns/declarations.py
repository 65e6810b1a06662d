"""The columns that classes list: a model's `Meta`, forms, serializers, filter sets, generic views and admin pages."""

import re
from collections.abc import Iterable, Iterator

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import External, Map, Member, Value, possibilities
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.columns.names import Names
from analyzer.libraries.orm.core.columns.recorder import READ, Recorder, Spot
from analyzer.libraries.orm.core.model import Model, Place
from analyzer.libraries.orm.core.reading import is_true, line_of, meta_class, meta_option, strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, words_in

_EDITED = ("fields", "fieldsets", "list_editable", "form_columns", "column_editable_list", "only", "model_fields")
_FIXED = ("readonly_fields", "read_only_fields", "dump_only")
_LISTS = frozenset(
    {*_EDITED, *_FIXED, "list_display", "list_display_links", "list_filter", "list_select_related", "search_fields"}
    | {"ordering", "ordering_fields", "date_hierarchy", "date_field", "raw_id_fields", "autocomplete_fields"}
    | {"prepopulated_fields", "radio_fields", "sortable_by", "filterset_fields", "filter_fields", "only_fields"}
    | {"lookup_field", "slug_field", "additional", "column_list", "column_details_list", "column_export_list"}
    | {"column_searchable_list", "column_sortable_list", "column_filters", "column_default_sort", "fk_name"}
)
_KEYED_BY_FIELD = frozenset({"fields", "filterset_fields", "filter_fields", "prepopulated_fields", "radio_fields"})
_EXCLUDING = ("exclude", "exclude_fields", "form_excluded_columns")
_OF_MODELS = frozenset(
    {"ordering", "get_latest_by", "order_with_respect_to", "unique_together", "index_together", "indexes"}
    | {"constraints", "primary_key", "__table_args__", "__mapper_args__", "USERNAME_FIELD", "REQUIRED_FIELDS"}
)
_REFERS_TO_COLUMNS = frozenset({"synonym", "composite", "GeneratedField", "GenericForeignKey", "CompositePrimaryKey"})
_NOT_FIELDS = frozenset({"name", "violation_error_message", "violation_error_code", "db_tablespace", "comment"})
_NAMED_FIRST = frozenset({"Index", "Value"})
_SOURCES = ("source", "attribute", "field_name", "accessor")
_TAKES_ALL = re.compile(r"AutoSchema$|ModelSchema$|ModelResource$|ObjectType$|^ModelForm$|ModelView$")
_SERIALIZER = re.compile(r"(?:Serializer|Schema|Resource)$")
_EDITOR = re.compile(r"(?:Form|Admin|Inline|CreateView|UpdateView|ModelView)$")
_QUALIFIED = re.compile(r"\b([A-Z]\w*)\.(\w+)")
_WORD = re.compile(r"[^\W\d]\w*")


class Declarations:
    def __init__(self, world: World, names: Names, recorder: Recorder) -> None:
        self._world = world
        self._names = names
        self._recorder = recorder
        self._scanned = set(world.modules())
        self._bound: set[tuple[ClassInfo, Model, str]] = set()

    def read(self) -> None:
        for model in self._names.catalog.installed():
            for owner in model.cls.mro if model.cls else ():
                if owner.module in self._scanned:
                    self._of_model(owner, model)
        for admin, registered, place in self._names.dialect.admin_pages():
            for model in self._names.real(registered) if place.module in self._scanned else ():
                self._of_admin(admin, model, place)
        for cls in list(self._world.classes()):
            if cls.module in self._scanned and cls.foreign_bases and not self._names.catalog.is_registered(cls):
                for model in self._served_by(cls):
                    self._of_class(cls, model)

    def of_bound(self, cls: ClassInfo, model: Model, operation: str) -> None:
        """A class that names no model, and is given one or a row of one. A form or serializer uses what it declares."""
        bases = _base_names(cls)
        if (cls, model, operation) in self._bound or cls.module not in self._scanned or self._served_by(cls):
            return
        self._bound.add((cls, model, operation))
        if any(base.endswith("ModelView") for base in bases):
            self._of_class(cls, model)
        elif any(base.endswith(("Form", "Serializer", "Schema")) for base in bases):
            for name, (owner, statement) in dict(_declared_fields(cls)).items():
                if owner.module in self._scanned and (source := _source(name, statement.value)):
                    self._add(Spot(owner.module, statement.line), model, source, operation, "serializer", False)

    def _served_by(self, cls: ClassInfo) -> list[Model]:
        said = meta_option(cls, "model") or cls.keywords.get("model") or cls.member("model") or cls.member("queryset")
        values = possibilities(said) if said else []
        queried = [v for each in values for one in self._names.dialect.queried(each)[:1] for v in self._names.real(one)]
        return queried or [model for each in values for model in self._names.models_of(each)]

    def _of_model(self, owner: ClassInfo, model: Model) -> None:
        """Its ordering and constraints, and the strings in which its members refer to columns."""
        meta = meta_class(owner) if "Meta" in owner.members else None
        for name, statement in (*_assignments(owner), *(_assignments(meta) if meta else ())):
            start = Spot(owner.module, statement.line)
            callee = next(words_in(statement.value), "")
            if name in _OF_MODELS or callee in _REFERS_TO_COLUMNS:
                for text in _names_in(statement.value):
                    self._in_constraint(self._recorder.where(start, text), model, text)
            elif callee.lower() == "relationship":
                for cls, attribute in (v for text in _names_in(statement.value) for v in _QUALIFIED.findall(text)):
                    for other in self._names.catalog.called(cls):
                        self._add(start, other, attribute, READ, "model")
        for decorator in (each for method in owner.methods for each in method.node.decorators):
            for text in _names_in(decorator.value) if next(words_in(decorator.value), "") == "validates" else ():
                self._add(Spot(owner.module, decorator.line), model, text, READ, "model")

    def _in_constraint(self, spot: Spot, model: Model, text: str) -> None:
        """The text is a field's path, a column's name, or a condition in SQL."""
        stored = {column.name: name for name, (_, column) in self._names.columns(model).items()}
        for word in _WORD.findall(re.sub(r"'[^']*'|\w+\.\w+", "", text)):
            self._add(spot, model, stored.get(word, word), READ, "model", or_former=text.lstrip("-") == word)

    def _of_admin(self, admin: ClassInfo | None, model: Model, registration: Place) -> None:
        if admin:
            self._of_lists(admin, model, "admin", edits=True)
            self._of_getters(admin, model, "admin")
            for owner in admin.mro:
                for method in owner.methods if owner.module in self._scanned else ():
                    for each in method.node.decorators:
                        if (ordering := _keyword(each.value, "ordering")) is not None:
                            self._add(Spot(owner.module, each.line), model, ordering, READ, "admin")
        if admin is None or all(admin.member(each) is None for each in ("fields", "fieldsets", "form")):
            left_out = frozenset(strings(admin.member("exclude")) if admin else ())
            for operation in (READ, "UPDATE"):
                self._recorder.add(
                    Spot(*registration), self._names.every(model, left_out), operation, self._names.rule("admin")
                )

    def _of_class(self, cls: ClassInfo, model: Model) -> None:
        bases = _base_names(cls)
        is_serializer = any(map(_SERIALIZER.search, bases))
        edits = is_serializer or any(map(_EDITOR.search, bases))
        is_admin = any(base.endswith(("Admin", "Inline", "ModelView")) for base in bases)
        rule = "serializer" if is_serializer else "admin" if is_admin else "form" if edits else "declaration"
        meta = meta_class(cls)
        # A serializer's own field need not be the model's field of the same name.
        by_hand = dict(_declared_fields(cls)) if is_serializer or any("FilterSet" in each for each in bases) else {}
        self._of_getters(cls, model, rule)
        holders = [cls, meta] if meta else [cls]
        for holder in holders:
            self._of_lists(holder, model, rule, edits, frozenset(by_hand), cls)
        listed = [name for each in holders for option in _EDITED for name in _listed(option, each.member(option))]
        left_out = frozenset(name for each in holders for option in _EXCLUDING for name in strings(each.member(option)))
        for name, (owner, statement) in by_hand.items():
            is_shown = name not in left_out and (listed in ([], ["__all__"]) or name in listed or owner is cls)
            if is_shown and owner.module in self._scanned and (source := _source(name, statement.value)):
                is_fixed = any(_is_set(statement.value, each) for each in ("read_only", "dump_only"))
                for operation in (READ, "UPDATE") if edits and not is_fixed and "." not in source else (READ,):
                    self._add(Spot(owner.module, statement.line), model, source, operation, rule, source != name)
        takes_all = left_out or is_admin or any(map(_TAKES_ALL.search, bases))
        holder = meta if meta and "Meta" in cls.members else cls
        if listed == ["__all__"] or (not listed and takes_all and not any(v.endswith("Admin") for v in bases)):
            spot = Spot(cls.module, line_of(holder, "fields", "model"))
            for operation in (READ, "UPDATE") if edits else (READ,):
                self._recorder.add(
                    spot, self._names.every(model, left_out.union(by_hand)), operation, self._names.rule(rule)
                )

    def _of_lists(
        self,
        holder: ClassInfo,
        model: Model,
        rule: str,
        edits: bool,
        by_hand: frozenset[str] = frozenset(),
        outer: ClassInfo | None = None,
    ) -> None:
        """`holder` has the lists. It is the class `outer`, or the `Meta` of that."""
        fixed = {name for option in _FIXED for name in strings(holder.member(option))}
        owners = {option: each for each in reversed(holder.mro) for option in _LISTS.intersection(each.members)}
        for option, owner in sorted(owners.items()):
            start = Spot(owner.module, line_of(owner, option))
            parts = list(self._lines_of_parts(owner, option))
            for path in _listed(option, owner.members[option]) if owner.module in self._scanned else ():
                is_edited = edits and option in _EDITED and path not in fixed
                is_own = (outer or holder).member(path) is not None
                for operation in () if path in by_hand else (READ, "UPDATE") if is_edited else (READ,):
                    self._add(self._recorder.where(start, path, parts), model, path, operation, rule, not is_own)

    def _of_getters(self, cls: ClassInfo, model: Model, rule: str) -> None:
        """The names in a method that computes one of the lists, such as `get_list_display`."""
        for method in (each for owner in cls.mro if owner.module in self._scanned for each in owner.methods):
            if method.name.startswith("get_") and method.name.removeprefix("get_") in _LISTS:
                start, body = Spot(method.module, method.node.line), range(method.node.line, method.node.last + 1)
                for path in (text for statement in method.node.body for text in _names_in(statement)):
                    spot = self._recorder.where(start, path, body)
                    self._add(spot, model, path, READ, rule, cls.member(path) is None)

    def _lines_of_parts(self, owner: ClassInfo, option: str) -> Iterator[int]:
        """The lines of the constants and classes of its file from which a list is put together."""
        used = {name for each, statement in _assignments(owner) if each == option for name in _variables(statement)}
        body = [*owner.node.body, *(owner.module.node.body if owner.module.node else ())] if used - {option} else []
        for statement in body:
            if type(statement) is nodes.ClassDef and statement.name in used:
                yield from range(statement.line, statement.last + 1)
            elif type(statement) is nodes.Assign and not used.isdisjoint(words_in(statement.targets[0])):
                yield from range(statement.line, self._recorder.end(Spot(owner.module, statement.line)) + 1)

    def _add(self, spot: Spot, model: Model, path: str, operation: str, rule: str, or_former: bool = True) -> None:
        self._recorder.add(spot, self._names.path(model, path, or_former=or_former), operation, self._names.rule(rule))


def fields_read_from_rows(cls: ClassInfo) -> Iterable[str]:
    """The fields of a Pydantic class that is set up to be filled from an object's attributes."""
    config = cls.member("Config")
    options = [getattr(config, "info", cls).member(each) for each in ("orm_mode", "from_attributes")]
    written = [statement.value for each in cls.mro for name, statement in _assignments(each) if name == "model_config"]
    is_set = any(map(is_true, options)) or any("from_attributes" in _names_in(each, True) for each in written)
    return [name for name in cls.annotations if name != "model_config"] if is_set else []


def _base_names(cls: ClassInfo) -> list[str]:
    return [base.name.rpartition(".")[2] for base in cls.foreign_bases if isinstance(base, External | Member)]


def _assignments(cls: ClassInfo) -> Iterator[tuple[str, nodes.Assign]]:
    for statement in cls.node.body:
        if type(statement) is nodes.Assign and statement.value and type(target := statement.targets[0]) is nodes.Name:
            yield target.id, statement


def _variables(node: nodes.Node) -> Iterator[str]:
    if type(node) is nodes.Name:
        yield node.id
    yield from (name for child in children(node) for name in _variables(child))


def _declared_fields(cls: ClassInfo) -> Iterator[tuple[str, tuple[ClassInfo, nodes.Assign]]]:
    for owner in reversed(cls.mro):
        yield from ((name, (owner, each)) for name, each in _assignments(owner) if type(each.value) is nodes.Call)


def _source(name: str, field: nodes.Expr | None) -> str:
    """The attribute that a serializer's field shows. A field that a method computes has none."""
    callee = next(words_in(field), "")
    if type(field) is not nodes.Call or "Method" in callee or callee in ("Function", "Constant", "field_for"):
        return ""
    if _keyword(field, "method") is not None:
        return ""
    first = field.args[0] if field.args and callee == "auto_field" else None
    said = [_keyword(field, each) for each in (*_SOURCES, "column_name")]
    source = next(filter(None, said), str(first.value) if type(first) is nodes.Literal else name)
    return "" if source == "*" else source


def _keyword(call: nodes.Expr, name: str) -> str | None:
    for each in call.keywords if type(call) is nodes.Call else ():
        if each.name == name and type(each.value) is nodes.Literal:
            return str(each.value.value)
    return None


def _is_set(call: nodes.Expr | None, name: str) -> bool:
    return call is not None and _keyword(call, name) == "True"


def _listed(option: str, value: Value | None) -> list[str]:
    if option == "fieldsets":
        return [name for each in _maps(value) for name in strings(each.get("fields"))]
    if type(value) is Map and option in _KEYED_BY_FIELD:
        keys = [name for key, _ in value.entries for name in strings(key)]
        return [*keys, *strings(value)] if option == "prepopulated_fields" else keys
    return strings(value)


def _maps(value: Value | None) -> Iterator[Map]:
    for each in possibilities(value) if value else ():
        if type(each) is Map:
            yield each
        for item in getattr(each, "items", ()):
            yield from _maps(item)


def _names_in(node: nodes.Node | None, every_keyword: bool = False) -> Iterator[str]:
    """The strings of an expression and the keywords of each `Q` in it, without the names of constraints."""
    if type(node) is nodes.Literal:
        yield from [node.value] if isinstance(node.value, str) else []
    elif type(node) is nodes.Call:
        callee = next(words_in(node.func), "")
        if callee == "Q" or every_keyword:
            yield from (each.name for each in node.keywords if each.name)
        values = [each.value for each in node.keywords if each.name not in _NOT_FIELDS]
        # SQLAlchemy's `Index` takes its name first, and Django's by keyword.
        is_named = callee in _NAMED_FIRST and all(each.name != "name" for each in node.keywords)
        for each in (*node.args[is_named:], *values):
            if callee != "Q" or type(each) is nodes.Call:
                yield from _names_in(each)
    elif type(node) is nodes.Dict and not every_keyword:
        yield from (name for each in node.values for name in _names_in(each))
    elif node is not None:
        yield from (name for child in children(node) for name in _names_in(child))
