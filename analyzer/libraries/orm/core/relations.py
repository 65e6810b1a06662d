"""The relations of one ORM's models in both directions, and the paths, eager loads and cascades along them."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model, Relation


@dataclass
class _Reverse:
    """The relations that a model gets from declarations on other models."""

    every: list[Relation] = field(default_factory=list)
    by_name: dict[str, Relation] = field(default_factory=dict)
    by_query_name: dict[str, Relation] = field(default_factory=dict)


class Relations(ABC):
    """An ORM says what each model declares. The reverse relations are indexed again when a model is added."""

    def __init__(self, catalog: Catalog[Model]) -> None:
        self.catalog = catalog
        self._indexed = -1
        self._forward: dict[tuple[Model, str], Relation | None] = {}
        self._found: dict[tuple[Model, str, bool], Relation | None] = {}
        self._all: dict[Model, list[Relation]] = {}
        self._reverse: dict[Model, _Reverse] = {}
        self._by_name: dict[str, list[Relation]] = {}
        self._cascades: dict[Model, list[tuple[Model, str]]] = {}

    @abstractmethod
    def _names(self, model: Model) -> list[str]:
        """The relations that the model itself declares, without its parents'."""

    @abstractmethod
    def _declare(self, model: Model, name: str) -> Relation | None:
        """The relation that one of the model's own attributes is, if it is one."""

    @abstractmethod
    def _reverse_of(self, relation: Relation) -> Relation | None:
        """The relation that a declared one adds to its target."""

    def _is_read_before_delete(self, model: Model) -> bool:
        """Whether the ORM selects a model's rows before a cascade deletes them."""
        return False

    def get(self, model: Model, name: str) -> Relation | None:
        """The relation behind an attribute of a row."""
        return self._find(model, name, True)

    def step(self, model: Model, name: str) -> Relation | None:
        """The relation behind one part of a lookup path."""
        return self._find(model, name, False)

    def _find(self, model: Model, name: str, is_attribute: bool) -> Relation | None:
        key = model, name, is_attribute
        if self._indexed == len(self.catalog.classes) and key in self._found:
            return self._found[key]
        found = self._declared(model, name)
        for each in () if found else self._towards(model):
            found = found or (each.by_name if is_attribute else each.by_query_name).get(name)
        self._found[key] = found
        return found

    def of(self, model: Model) -> list[Relation]:
        """All relations of a model: its own, its parents' and the reverse ones, named or not."""
        if self._indexed == len(self.catalog.classes) and model in self._all:
            return self._all[model]
        names = dict.fromkeys(name for each in model.ancestry for name in self._names(each))
        declared = [found for name in names if (found := self._declared(model, name))]
        every = [*declared, *(found for each in self._towards(model) for found in each.every)]
        # Until every module has run, one may still assign a relation to the class.
        if self.catalog.world.modules_done:
            self._all[model] = every
        return every

    def named(self, name: str) -> list[Relation]:
        """The relations that any model has under an attribute name."""
        self._refresh()
        return self._by_name.get(name, [])

    def walk(self, model: Model, path: Iterable[str], *, attributes: bool) -> Iterator[Relation]:
        """The relations along a path of attribute names or of lookup names, up to the first part that is none."""
        for name in path:
            relation = self.get(model, name) if attributes else self.step(model, name)
            if relation is None:
                return
            yield relation
            model = relation.target

    def eager(self, models: Iterable[Model]) -> Iterator[Relation]:
        """The relations that load together with rows of these models, and with the rows that those load in turn."""
        loaded = list(models)
        for model in loaded:
            for relation in self.of(model):
                if relation.loading == "eager":
                    yield relation
                    if relation.target not in loaded:
                        loaded.append(relation.target)

    def cascade(self, model: Model) -> list[tuple[Model, str]]:
        """The other tables that deleting a row may touch, each with the operation."""
        self._refresh()
        if model not in self._cascades:
            own = model.with_parents
            found = dict.fromkeys(self._cascade_from(model))
            self._cascades[model] = [each for each in found if each[0] not in own and not each[0].abstract]
        return self._cascades[model]

    def _cascade_from(self, model: Model) -> Iterator[tuple[Model, str]]:
        deleted = [model]
        for current in deleted:
            for relation in self.of(current):
                if relation.through and relation.clears_link:
                    yield relation.through.concrete, "DELETE"
                other = relation.target
                if relation.on_delete == "DELETE":
                    yield from ((each, "DELETE") for each in other.with_parents)
                    if self._is_read_before_delete(other):
                        yield other.concrete, "SELECT"
                    if other not in deleted:
                        deleted.append(other)
                elif relation.on_delete:
                    yield other.concrete, relation.on_delete

    def key_holder(self, relation: Relation) -> Model:
        """Of the target's table and its parents', the one whose foreign key points to the owner."""
        candidates = relation.target.with_parents
        for model in candidates if len(candidates) > 1 else ():
            keys = [each for each in self.catalog.table_columns(model) if not each.primary_key]
            if any(each.references in relation.owner.tables for each in keys):
                return model
        return candidates[0]

    def _declared(self, model: Model, name: str) -> Relation | None:
        self._refresh()
        owner = self.catalog.declaring(model, name)
        return self._own(owner, name) if owner else None

    def _own(self, owner: Model, name: str) -> Relation | None:
        if (owner, name) not in self._forward:
            self._forward[owner, name] = self._declare(owner, name)
        return self._forward[owner, name]

    def _towards(self, model: Model) -> list[_Reverse]:
        self._refresh()
        return [self._reverse[each] for each in model.ancestry if each in self._reverse]

    def _refresh(self) -> None:
        # Working out a relation may run a module that defines more models.
        while self._indexed != len(self.catalog.classes):
            self._indexed = len(self.catalog.classes)
            self._forward.clear()
            self._found.clear()
            self._all.clear()
            models = self.catalog.installed()
            declared = [found for model in models for name in self._names(model) if (found := self._own(model, name))]
            self._index(declared, [found for each in declared if (found := self._reverse_of(each))])

    def _index(self, declared: list[Relation], reverse: list[Relation]) -> None:
        by_owner: dict[Model, _Reverse] = defaultdict(_Reverse)
        for relation in reverse:
            gained = by_owner[relation.owner]
            gained.every.append(relation)
            if relation.name:
                gained.by_name.setdefault(relation.name, relation)
            if relation.query_name:
                gained.by_query_name.setdefault(relation.query_name, relation)
        self._reverse, self._by_name, self._cascades, self._found, self._all = dict(by_owner), {}, {}, {}, {}
        for relation in (*declared, *reverse):
            self._by_name.setdefault(relation.name, []).append(relation)
