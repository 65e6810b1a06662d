"""What the admin's own pages read and write for one registered class."""

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Arguments, Class, Func, Instance, options
from analyzer.evaluate.library import Frame
from analyzer.flows.ends import CASCADE
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, is_false, leaves, strings
from analyzer.libraries.orm.django.fields import NOT_EDITABLE
from analyzer.libraries.orm.django.form_fields import Form
from analyzer.libraries.orm.django.forms import Forms
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.requests import request
from analyzer.syntax import nodes

_LINKS = "many-to-many field"
PERMISSIONS = {"INSERT": "has_add_permission", "UPDATE": "has_change_permission", "DELETE": "has_delete_permission"}
PAGES = {
    **dict.fromkeys(("changeform_view", "_changeform_view"), ("SELECT", "INSERT", "UPDATE")),
    **dict.fromkeys(("changelist_view", "get_changelist_instance"), ("SELECT",)),
    **dict.fromkeys(("save_related", "save_formset"), ()),
    "add_view": ("INSERT",),
    "change_view": ("SELECT", "UPDATE"),
    "delete_view": ("SELECT", "DELETE"),
}
"""The methods that serve the admin's pages, and what each does to the model's table."""


class AdminPages:
    def __init__(self, orm: DjangoOrm, managers: Managers, forms: Forms) -> None:
        self._orm = orm
        self._managers = managers
        self._forms = forms

    def serve(self, frame: Frame, cls: ClassInfo, model: Model, page: str) -> None:
        if model.abstract:
            return
        operations = PAGES[page]
        for operation in operations:
            if operation == "SELECT":
                self._orm.load(frame, self.rows(frame, cls, model), "admin")
            elif not forbids(cls, PERMISSIONS[operation]):
                self._orm.touch(frame, model.with_parents, operation, "admin")
                self._orm.touch(frame, [self._orm.catalog.named("admin.LogEntry")], "INSERT", "admin")
        if "DELETE" in operations:
            self._orm.cascade(frame, model, "admin")
            # The page lists all that will be deleted.
            listed = [each for each, operation in self._orm.relations.cascade(model) if operation == "DELETE"]
            self._orm.touch(frame, listed, "SELECT", "admin", may=CASCADE)
        elif operations == ("SELECT",):
            for option in ("list_display", "list_select_related", "list_filter", "search_fields"):
                may = "search fields" if option == "search_fields" else ""
                self._orm.touch(frame, self.listed(cls, model, option), "SELECT", "admin", may=may)
        else:
            if operations:
                self._validate(frame, cls, model)
            if page != "save_formset":
                self.edit_links(frame, model, cls, may="" if page == "save_related" else _LINKS)
            for inline in inlines_of(cls):
                self._serve_inline(frame, inline, reads=bool(operations))

    def _validate(self, frame: Frame, cls: ClassInfo, model: Model) -> None:
        own = self._forms.form_of(cls.member("form"))
        self._forms.validate(frame, Form(model, fields=tuple(self.edited(cls, model))))
        if own and own.cls:
            self._forms.validate(frame, Form(None, own.cls))

    def _serve_inline(self, frame: Frame, inline: ClassInfo, reads: bool) -> None:
        inner = self._orm.catalog.resolve(declared) if (declared := inline.member("model")) else None
        if inner is None or inner.abstract:
            return
        for operation in ("SELECT", "UPSERT") if reads else ("UPSERT",):
            self._orm.touch(frame, inner.with_parents, operation, "admin", may="inline")
            self._orm.touch_variants(frame, inner, operation, "admin")
        if reads:
            self._validate(frame, inline, inner)
        self.edit_links(frame, inner, inline)

    def listed(self, cls: ClassInfo, model: Model, option: str) -> list[Model]:
        """The tables behind the relations that an option lists."""
        paths = [path.lstrip("^=@").split("__") for path in strings(cls.member(option))]
        steps = [each for path in paths for each in self._orm.relations.walk(model, path, attributes=False)]
        return [table for table in dict.fromkeys(v for each in steps for v in each.models) if not table.abstract]

    def rows(self, frame: Frame, cls: ClassInfo, model: Model) -> Query:
        """The rows that an admin class lists, and so gives to its actions."""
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

    def _shown(self, cls: ClassInfo | None, model: Model) -> list[str]:
        """The fields on a row's page. A method that chooses them may choose any."""
        listed, left_out = (_listed(cls, *group) for group in (("fields", "fieldsets"), ("exclude",)))
        is_open = not listed or defines(cls, "get_fieldsets") or defines(cls, "get_fields")
        return [
            name
            for name, field in model.all_fields().items()
            if (is_open or name in listed) and name not in left_out and NOT_EDITABLE not in field.traits
        ]

    def edited(self, cls: ClassInfo | None, model: Model) -> list[str]:
        """The fields of the form that the admin makes."""
        if cls and all(forbids(cls, PERMISSIONS[each]) for each in ("INSERT", "UPDATE")):
            return []
        fixed = _listed(cls, "readonly_fields")
        return [name for name in self._shown(cls, model) if name not in fixed]

    def edit_links(self, frame: Frame, model: Model, cls: ClassInfo | None, may: str = _LINKS) -> None:
        """The form that the admin makes has a field for each many-to-many field, unless its options say otherwise."""
        shown, edited = self._shown(cls, model), self.edited(cls, model)
        for name, field in model.all_fields().items():
            relation = self._orm.relations.get(model, name) if field.kind == "many" and not field.through else None
            if relation is None or relation.through is None:
                continue
            if name in shown:
                for operation in ("SELECT", "INSERT") if name in edited else ("SELECT",):
                    self._orm.touch(frame, [relation.through], operation, "admin", may=may)
            else:
                doubt_tables(frame, [relation.through], f"the admin's form for {model.name} may have the field {name}")


def _listed(cls: ClassInfo | None, *listing: str) -> list[str]:
    return [name for option in listing for name in strings(cls.member(option) if cls else None)]


def inlines_of(cls: ClassInfo) -> list[ClassInfo]:
    """Those of an admin class, at any depth: django-polymorphic and django-nested-admin put inlines in inlines."""
    found = [cls]
    for holder in found:
        listed = (each for option in ("inlines", "child_inlines") for each in leaves(holder.member(option)))
        found += [each.info for each in listed if type(each) is Class and each.info not in found]
    return found[1:]


def forbids(cls: ClassInfo, permission: str) -> bool:
    """Whether a permission method is just `return False`."""
    if permission == "has_delete_permission" and is_false(cls.member("can_delete")):
        return True
    method = cls.member(permission)
    body = method.function.node.body if type(method) is Func else []
    result = body[0].value if len(body) == 1 and type(body[0]) is nodes.Return else None
    return type(result) is nodes.Literal and result.value is False
