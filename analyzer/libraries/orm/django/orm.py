"""The shared ORM core with Django's models and relations, and the flows that only Django makes."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import structs

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import External, Instance, Map, Seq, Value
from analyzer.evaluate.library import Frame, World
from analyzer.flows.ends import CASCADE
from analyzer.libraries.orm.core import query as core
from analyzer.libraries.orm.core.emit import Stage
from analyzer.libraries.orm.core.fresh_rows import FreshRows
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.orm import Orm, Q
from analyzer.libraries.orm.core.reading import first_string, line_of, meta_option, strings
from analyzer.libraries.orm.core.write_only import WriteOnlyLines
from analyzer.libraries.orm.django.add_ons import AddOns
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.fields import AUTO, SLUG, TAGS
from analyzer.libraries.orm.django.fresh_rows import fetches
from analyzer.libraries.orm.django.packages import SOFT_DELETING
from analyzer.libraries.orm.django.project import Project, in_migration
from analyzer.libraries.orm.django.query import Query
from analyzer.libraries.orm.django.relations import Relations
from analyzer.libraries.orm.django.revisions import Revisions

_WRITES = ("update", "delete", "create", "bulk_create", "bulk_update")
_READ_NO_ROWS = frozenset({*_WRITES, *(f"a{name}" for name in _WRITES), "_raw_delete", "none"})
COUNTS = frozenset({"count", "exists"})
_DROP_ORDERING = ("order_by", "get", "aggregate", "latest", "earliest", "get_or_create", "values", "values_list")
"""After these, `Meta.ordering` does not apply, or the query is most often a subquery."""
HISTORY_OF_CHANGES = "history of each change"


class DjangoOrm(Orm):
    catalog: Catalog
    relations: Relations

    def __init__(self, world: World) -> None:
        self.project = Project(world)
        super().__init__(Relations(Catalog(self.project)), _READ_NO_ROWS)
        self.add_ons = AddOns(self, self.relations)
        self.revisions = Revisions(self.catalog, self.relations)
        self._fresh = FreshRows(fetches)
        self._only_counted = WriteOnlyLines(COUNTS | {f"a{name}" for name in COUNTS})
        self._unsorted = WriteOnlyLines(
            _READ_NO_ROWS | {prefix + name for name in (*COUNTS, *_DROP_ORDERING) for prefix in ("", "a")}
        )
        self.administered: dict[ClassInfo, set[Model]] = defaultdict(set)
        """For each admin class and each of its bases, the models that are registered with it."""
        self._done: dict[tuple[Function, Model], dict[str, None]] = defaultdict(dict)
        """The operations that each method certainly carries out on a model."""

    def touch(
        self,
        frame: Frame,
        models: Iterable[Model],
        operation: str,
        rule: str,
        deps: int = 0,
        may: str = "",
        stage: Stage = "runs",
    ) -> None:
        touched = [each for each in models if each is not self.catalog.plain_user]
        super().touch(frame, touched, operation, rule, deps, may, stage)
        if not may and frame.function and frame.function.owner:
            for model in touched:
                self._done[frame.function, model][operation] = None

    def build(self, frame: Frame, before: core.Query, after: Q, rule: str = "queryset") -> Q:
        """The rows may be loaded out of sight, which joins the tables of `Meta.ordering`."""
        joined = self.relations.default_joins(after.model) if frame.function else []
        is_sorted = joined and isinstance(after, Query) and not (after.reordered or after.empty or after.plain_values)
        if is_sorted and not in_migration(frame.module) and not self._unsorted.holds(frame):
            others = [each for each in joined if each not in after.tables]
            self.touch(frame, others, "SELECT", rule, may="default ordering", stage="builds")
        return super().build(frame, before, after, rule)

    def load(self, frame: Frame, query: Query, rule: str = "queryset", may: str = "", ordered: bool = True) -> None:
        """Records running a query for its rows, and not for a count or as a subquery."""
        self.run(frame, query, rule, may)
        if query.empty:
            return
        if ordered and not query.reordered and not in_migration(frame.module):
            self.touch(frame, self.relations.default_joins(query.model), "SELECT", rule, may=may)
        if not query.plain_values:
            self.touch_variants(frame, query.model, "SELECT", rule)

    def saved(self, frame: Frame, model: Model, rule: str) -> None:
        """Records what other packages' base classes and fields do when an instance is saved."""
        self.keep_history(frame, model, rule)
        self.add_ons.method(frame, model, "save")
        ordered = [each for each in model.with_parents if "_order" in each.fields]
        self.touch(frame, ordered, "SELECT", rule, may="keeps the rows in order")
        slugged = [each for each in model.with_parents if any(SLUG in v.traits for v in each.fields.values())]
        self.touch(frame, slugged, "SELECT", rule, may="finds a free slug")

    def keep_history(self, frame: Frame, model: Model, rule: str) -> None:
        """Records what django-simple-history and django-reversion do when an instance is saved or deleted."""
        self.touch(frame, self.catalog.histories(model), "INSERT", rule, may=HISTORY_OF_CHANGES)
        self.touch(
            frame, dict.fromkeys(self.revisions.read_to_copy(frame, model)), "SELECT", rule, may=HISTORY_OF_CHANGES
        )

    def add_tags(self, frame: Frame, relation: Relation, rule: str, may: str = "") -> None:
        """django-taggit looks each name up, and makes a tag for one that is new."""
        field = relation.owner.fields.get(relation.name)
        if field and TAGS in field.traits:
            self.touch(frame, relation.models, "SELECT", rule, may=may)
            self.touch(frame, relation.target.with_parents, "INSERT", rule, may=may or "a new tag")

    def delete(self, frame: Frame, model: Model, rule: str, deps: int = 0) -> None:
        """Some packages' models only mark their rows as deleted, unless they are told otherwise."""
        stated = model.cls.member("_safedelete_policy") if model.cls else None
        policy = stated.name.rpartition(".")[2] if type(stated) is External else ""
        if SOFT_DELETING.isdisjoint(self.add_ons.bases(model)) or policy == "HARD_DELETE":
            super().delete(frame, model, rule, deps)
        else:
            self.touch(frame, [] if policy == "NO_DELETE" else model.with_parents, "UPDATE", rule, deps)
            self.touch(frame, model.with_parents, "DELETE", rule, deps, may="a hard delete")

    def open_revision(self, frame: Frame, rule: str) -> None:
        self.revisions.note_opened(frame)
        self.touch(frame, self.revisions.tables, "INSERT", rule, may=HISTORY_OF_CHANGES)

    def is_only_counted(self, frame: Frame) -> bool:
        """Whether the query that the line in hand builds is only ever counted."""
        return self._only_counted.holds(frame)

    def touch_variants(self, frame: Frame, model: Model, operation: str, rule: str) -> None:
        """Records an operation on the tables of a polymorphic model's children, of which its row may be one."""
        self.touch(frame, self.catalog.variants(model), operation, rule, may="depends on the subclass")

    def row(self, model: Model, deps: int = 0, loaded: Iterable[str] = (), new: bool = False) -> Value:
        found = super().row(model, deps, loaded, new)
        may_be_child = type(found) is Instance and not new and self.catalog.variants(model)
        return structs.replace(found, arguments=None) if may_be_child else found

    def lazy_load(self, frame: Frame, relation: Relation, rule: str, first_only: bool = False) -> None:
        field = relation.owner.fields.get(relation.name)
        is_required = relation.key_in == "target" or (field and not field.null and field.kind != "generic key")
        if is_required and relation.loading == "lazy" and self._fresh.is_first_read(frame, relation.name):
            self.touch(frame, relation.models, "SELECT", rule)
        else:
            super().lazy_load(frame, relation, rule, first_only)
        if relation.key_in == "target" and any(AUTO in each.traits for each in relation.target.fields.values()):
            self.touch(frame, relation.target.with_parents, "INSERT", rule, may="the first time")
        if relation.loading == "lazy":
            self.touch_variants(frame, relation.target, "SELECT", rule)

    def cascade(self, frame: Frame, model: Model, rule: str) -> None:
        super().cascade(frame, model, rule)
        if any(each.on_delete in ("DELETE", "SELECT") and each.target is model for each in self.relations.of(model)):
            self.touch(frame, model.with_parents, "SELECT", rule, may=CASCADE)

    def repeat(self, frame: Frame, method: Function, query: Query, reads: bool) -> None:
        """Records at a call of a custom manager method what that method does to the query that it is called on."""
        model = query.model
        if not model.abstract and {"UPDATE", "DELETE"} & self._done.get((method, model.concrete), {}).keys():
            self.touch(frame, [each for each in query.tables if each in query.joins], "SELECT", "manager")
        for table in () if model.abstract or method is frame.function else model.with_parents:
            for operation in list(self._done.get((method, table), ())):
                if reads or operation != "SELECT":
                    joined = query.tables if operation == "SELECT" and table is model.concrete else []
                    self.touch(frame, joined or [table], operation, "manager")

    def declare_lookups(self, cls: ClassInfo, model: Model, options: Iterable[str], rule: str) -> None:
        """Records the joins of the lookups that a class lists under some names, as in `search_fields`."""
        for option in options:
            value = cls.members.get(option)
            paths = (
                [*strings(value), *(first_string(key) for key, _ in value.entries)]
                if type(value) is Map
                else strings(value)
            )
            joined = [each for path in paths for each in self.relations.joined(model, path.lstrip("^=@$"))]
            if joined:
                frame = self.world.frame(cls.module, line_of(cls, option))
                self.touch(frame, dict.fromkeys(joined), "SELECT", rule, may=option.replace("_", " "))

    def validate(self, frame: Frame, model: Model, names: list[str], rule: str, partly: bool = False) -> None:
        """Records the reads of validating some fields: the rows that they point to, and a search for duplicates.

        Those for required keys and unique fields are certain, unless the input may hold only some of the fields.
        """
        fields = model.all_fields()
        related = [found for name in names if (found := self.relations.get(model, name))]
        tables = [each.target.concrete for each in related if not each.target.abstract and each.loading != "none"]
        unique = any(
            (spec.unique or (spec.primary_key and not spec.parent_link)) and (not names or name in names)
            for name, spec in fields.items()
        )
        required = [
            name for name in names if (each := fields.get(name)) and each.kind in ("key", "one") and not each.null
        ]
        certain = [each.target.concrete for each in related if each.name in required] + [model.concrete] * unique
        if unique or _has_joint_check(model, names):
            tables.append(model.concrete)
        for table in dict.fromkeys(tables):
            self.touch(frame, [table], "SELECT", rule, may="" if table in certain and not partly else "validation")


def _has_joint_check(model: Model, names: list[str]) -> bool:
    """Whether a rule over several fields is checked. Django skips one with a field that is not being validated."""
    if model.cls is None:
        return False
    together = meta_option(model.cls, "unique_together")
    is_nested = type(together) is Seq and all(type(each) is Seq for each in together.items)
    groups = together.items if type(together) is Seq and is_nested else [together] if together else []
    is_checked = any(not names or set(strings(group)) <= set(names) for group in groups)
    return is_checked or meta_option(model.cls, "constraints") is not None
