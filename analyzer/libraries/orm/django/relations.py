"""Relations in both directions, and the tables that a lookup such as `order__customer__name` joins."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer.evaluate.domain.values import literal
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.fields import Field
from analyzer.libraries.orm.django.model import Model, Relation

# What may follow a relation in a lookup and still be answered by the key alone.
_ON_THE_KEY = frozenset({"pk", "exact", "in", "isnull", "gt", "gte", "lt", "lte"})


@dataclass
class _Reverse:
    """The relations that other models have to one."""

    accessors: dict[str, Relation] = field(default_factory=dict)
    query_names: dict[str, Relation] = field(default_factory=dict)
    every: list[Relation] = field(default_factory=list)


class Relations:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._indexed = -1
        self._reverse: dict[Model, _Reverse] = defaultdict(_Reverse)
        self._forward: dict[tuple[Model, str], Relation | None] = {}
        self._by_accessor: dict[str, list[Relation]] = {}
        self._columns: set[str] = set()

    def accessor(self, model: Model, name: str) -> Relation | None:
        """The relation behind an attribute of a row."""
        if holder := model.holder(name):
            return self.forward(holder, name)
        return next((found for each in self._towards(model) if (found := each.accessors.get(name))), None)

    def step(self, model: Model, name: str) -> Relation | None:
        """The relation behind a part of a lookup."""
        if holder := model.holder(name):
            return self.forward(holder, name)
        return next((found for each in self._towards(model) if (found := each.query_names.get(name))), None)

    def dependants(self, model: Model) -> list[Relation]:
        """The relations that deleting a row follows."""
        own = [found for each in model.lineage for name in each.fields if (found := self.forward(each, name))]
        return [*(each for each in own if not each.single), *(r for each in self._towards(model) for r in each.every)]

    def named(self, accessor: str) -> list[Relation]:
        """The relations that any model has under a name; none if a column has that name too."""
        self._refresh()
        return [] if accessor in self._columns else self._by_accessor.get(accessor, [])

    def is_accessor(self, name: str) -> bool:
        self._refresh()
        return name in self._by_accessor

    def forward(self, holder: Model, name: str) -> Relation | None:
        self._refresh()
        return self._declared(holder, name)

    def joined(self, model: Model, path: str) -> list[Model]:
        """The tables that a lookup joins. Django leaves out a last one of which it needs only the key."""
        found: list[Model] = []
        last: Relation | None = None
        for part in path.lstrip("-").split("__"):
            holder = model.holder(part)
            relation = self.step(model, part)
            if last and relation is None and (part == model.primary_key or (part in _ON_THE_KEY and not holder)):
                break
            if last and holder and holder is not model.concrete:
                found.append(holder)
            if relation is None:
                return found
            found += [each.concrete for each in (relation.through, relation.target) if each]
            model, last = relation.target, relation
        return found[:-1] if last and last.kind in ("key", "many") else found

    def walk(self, model: Model, path: str, *, accessors: bool) -> Iterator[Relation]:
        """The relations along a path that loads whole rows, as `select_related` and `prefetch_related` take."""
        for part in path.split("__"):
            relation = self.accessor(model, part) if accessors else self.step(model, part)
            if relation is None:
                return
            yield relation
            model = relation.target

    def required_paths(self, model: Model, depth: int = 5) -> Iterator[str]:
        """What `select_related()` follows when given no names."""
        for name, spec in model.all_fields().items() if depth else ():
            if spec.kind in ("key", "one") and not spec.null and (relation := self.step(model, name)):
                yield name
                yield from (f"{name}__{rest}" for rest in self.required_paths(relation.target, depth - 1))

    def _towards(self, model: Model) -> list[_Reverse]:
        self._refresh()
        return [self._reverse[each] for each in model.lineage if each in self._reverse]

    def _refresh(self) -> None:
        """Indexes the relations again if models have been defined since."""
        while self._indexed != len(self._catalog.classes):
            self._indexed = len(self._catalog.classes)
            self._forward.clear()
            declared = [
                (model, name, spec, relation)
                for model in self._catalog.installed()
                for name, spec in model.fields.items()
                if (relation := self._declared(model, name))
            ]
            self._reverse.clear()
            self._by_accessor.clear()
            for model, name, spec, relation in declared:
                self._index(model, name, spec, relation)
            for model in self._catalog.scanned():
                self._index_parents(model)
                self._columns.update(name for name, spec in model.fields.items() if spec.kind in ("column", "file"))

    def _declared(self, holder: Model, name: str) -> Relation | None:
        if (holder, name) not in self._forward:
            self._forward[holder, name] = self._relate(holder, name, holder.fields[name])
        return self._forward[holder, name]

    def _relate(self, holder: Model, name: str, spec: Field) -> Relation | None:
        if spec.kind in ("column", "file"):
            return None
        if spec.kind == "generic key":
            return Relation("key", self._catalog.untold("a generic foreign key may point to any model"))
        if spec.target is None:
            target = self._catalog.untold(f"the model that `{holder.name}.{name}` points to is not known")
        else:
            target = holder if literal(spec.target) == "self" else self._catalog.meant(spec.target, holder.app)
        if spec.kind == "many":
            return Relation("many", target, self._catalog.link_table(holder, name, spec))
        return (
            Relation("generic", target, on_delete="CASCADE") if spec.kind == "generic many" else Relation("key", target)
        )

    def _index(self, model: Model, name: str, spec: Field, relation: Relation) -> None:
        self._by_accessor.setdefault(name, []).append(relation)
        own = model.name.lower()
        related, query = (
            text.replace("%(class)s", own).replace("%(model_name)s", own).replace("%(app_label)s", model.app.lower())
            for text in (spec.related_name or model.default_related_name, spec.related_query_name)
        )
        reverse = self._reverse[relation.target.concrete]
        if relation.kind == "generic":
            reverse.query_names[query] = Relation("reverse many", model)
            return
        if relation.kind == "many":
            back = Relation("many", model, relation.through)
        else:
            back = Relation("reverse one" if spec.kind == "one" else "reverse many", model, on_delete=spec.on_delete)
        reverse.every.append(back)
        if query or not related.endswith("+"):
            reverse.query_names[query or related or own] = back
        if not related.endswith("+"):
            accessor = related or (own if back.single else f"{own}_set")
            reverse.accessors[accessor] = back
            self._by_accessor.setdefault(accessor, []).append(back)

    def _index_parents(self, model: Model) -> None:
        """Multi-table inheritance is a one-to-one field from the child."""
        if model.abstract or any(spec.parent_link for spec in model.fields.values()):
            return
        for parent in model.parents:
            if not any(parent in other.parents for other in model.parents):
                back = Relation("reverse one", model, on_delete="CASCADE")
                reverse = self._reverse[parent]
                reverse.every.append(back)
                reverse.accessors[model.name.lower()] = reverse.query_names[model.name.lower()] = back
