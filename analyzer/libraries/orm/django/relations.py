"""The names that Django gives to reverse relations, and the questions that only Django asks about relations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analyzer.evaluate.domain.values import Arguments, options
from analyzer.libraries.orm.core.fields import FieldRelations
from analyzer.libraries.orm.core.model import Field, Model, Relation
from analyzer.libraries.orm.core.reading import meta_option, strings
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.fields import PARENTAL, TAGS
from analyzer.libraries.orm.django.listeners import Listeners

_KEYS = ("id", "-id", "pk", "-pk")


def ordering(model: Model) -> list[str]:
    """A child with no `Meta.ordering` has its parent's."""
    holders = (each for each in model.ancestry if each.cls and meta_option(each.cls, "ordering"))
    if (holder := next(holders, None)) and holder.cls:
        return strings(meta_option(holder.cls, "ordering"))
    return ["content_type__app_label"] if model.key == "auth.Permission" else []


class Relations(FieldRelations):
    catalog: Catalog

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self.listeners = Listeners(catalog)
        self._column_names: set[str] = set()
        self._models_seen = 0
        self._shared: dict[tuple[Model, str, bool], Relation | None] = {}
        self._default_joins: dict[Model, list[Model]] = {}
        self._pointed_to: dict[tuple[Model, str], dict[Model, None]] = defaultdict(dict)
        self._prefetched: dict[tuple[Model, str], Relation] = {}

    def get(self, model: Model, name: str) -> Relation | None:
        found = super().get(model, name)
        return found or (self._of_members(model, name, True) if model.abstract and self.named(name) else None)

    def step(self, model: Model, name: str) -> Relation | None:
        return super().step(model, name) or (self._of_members(model, name, False) if model.abstract else None)

    def of(self, model: Model) -> list[Relation]:
        """A child lacks the links from its parent to that parent's children."""
        return [
            each
            for each in super().of(model)
            if each.owner is model.concrete or each.many or not self._leads_to_child(each)
        ]

    def _leads_to_child(self, relation: Relation) -> bool:
        return relation.key_in == "target" and relation.owner in relation.target.parents

    def parts(self, model: Model) -> list[Model]:
        """The models with a `ParentalKey` to one, whose rows are edited and stored with its own."""
        return [
            each.target
            for each in self.of(model)
            if each.key_in == "target" and not each.target.abstract
            if any(PARENTAL in field.traits for field in each.target.fields.values())
        ]

    def _of_members(self, model: Model, name: str, is_attribute: bool) -> Relation | None:
        """A relation that an abstract model lacks, but that the models which it stands for have."""
        key = model, name, is_attribute
        if key not in self._shared:
            ask = self.get if is_attribute else self.step
            found = [relation for each in self.catalog.members(model) if (relation := ask(each, name))]
            self._shared[key] = self._merged(model, found) if found else None
        return self._shared[key]

    def _merged(self, owner: Model, relations: list[Relation]) -> Relation:
        """Stands for any one of several relations. A cascade goes along those themselves."""
        alike = [each for each in relations if each.many == relations[0].many]
        links = [each.through for each in alike if each.through]
        target = self.catalog.one_of(each.target for each in alike)
        through = self.catalog.one_of(links) if links else None
        return replace(alike[0], owner=owner, target=target, through=through, on_delete="", clears_link=False)

    def _index(self, declared: list[Relation], reverse: list[Relation]) -> None:
        """A swappable model and its replacement may both be a key's target, or both add one name to a target."""
        self._shared, self._default_joins = {}, {}
        spread = [replace(each, owner=owner) for each in reverse for owner in each.owner.choices or [each.owner]]
        namesakes: dict[tuple[Model, str], list[Relation]] = defaultdict(list)
        for each in spread:
            namesakes[each.owner, each.name].append(each)
        merged = [self._merged(owner, same) for (owner, name), same in namesakes.items() if name and same[1:]]
        super()._index(declared, [*merged, *spread])

    def add_field(self, model: Model, name: str, field: Field) -> None:
        """Gives a model a field that its class body does not show."""
        model.fields[name] = field
        self._indexed = -1

    def _reverse_names(self, owner: Model, field: Field) -> tuple[str, str]:
        own = owner.name.lower()
        related, query = (
            text.replace("%(class)s", own).replace("%(model_name)s", own).replace("%(app_label)s", owner.app.lower())
            for text in (field.related_name, field.related_query_name)
        )
        if field.kind == "generic many" or related.endswith("+"):
            return "", query
        return related or (own if field.kind == "one" else f"{own}_set"), query or related or own

    def _declare(self, model: Model, name: str) -> Relation | None:
        relation = super()._declare(model, name)
        # A row's tags go with it, though the table of tagged items may have no foreign key to it.
        return replace(relation, clears_link=True) if relation and TAGS in model.fields[name].traits else relation

    def _is_read_before_delete(self, model: Model) -> bool:
        return self.is_loaded_to_delete(model)

    def is_loaded_to_delete(self, model: Model) -> bool:
        """Django selects the rows that it must go on from, to other rows or to a parent's, and those it must signal."""
        goes_on = any(each.key_in != "owner" and (each.on_delete or each.through) for each in self.of(model))
        return goes_on or bool(model.concrete.parents) or self.listeners.hear_deletion(model)

    def _cascade_from(self, model: Model) -> Iterator[tuple[Model, str]]:
        for other, operation in super()._cascade_from(model):
            yield other, operation
            if operation == "SELECT":
                yield from ((each, operation) for each in (*other.with_parents, *self.default_joins(other)))
            elif operation == "DELETE" and self.listeners.hear_deletion(other):
                yield from ((each, "SELECT") for each in (other, *self.default_joins(other)))
                yield from ((past, "INSERT") for past in self.catalog.histories(other))

    def having(self, choice: Model, lookups: Iterable[str]) -> Model:
        """Of a choice of models, those on which some lookups are valid. A name that none has is an annotation's."""
        fitting = list(choice.choices)
        for name in {lookup.partition("__")[0] for lookup in lookups} - {"id", "pk"}:
            known = [each for each in choice.choices if self.catalog.declaring(each, name) or self.step(each, name)]
            # A base that was not scanned may have the field, unless a model with that base declares it.
            shared = {base for each in known if each.cls for base in each.cls.external_bases}
            unclear = [v for v in fitting if v.partial and not (v.cls and shared.issuperset(v.cls.external_bases))]
            fitting = [each for each in fitting if each in known or each in unclear or not known]
        return self.catalog.one_of(fitting) if fitting else choice

    def default_joins(self, model: Model) -> list[Model]:
        """The tables that a model's `Meta.ordering` joins."""
        if model not in self._default_joins:
            joined = dict.fromkeys(self.sorted_by(model, ordering(model)))
            self._default_joins[model] = [each for each in joined if not each.abstract]
        return self._default_joins[model]

    def note_generic_keys(self, model: Model, given: Arguments) -> None:
        """Notes the rows that a new row's generic foreign keys are set to."""
        for name, value in given.keywords:
            if (holder := model.with_field(name)) and holder.fields[name].kind == "generic key":
                rows = filter(None, map(self.catalog.of_row, options(value)))
                self._pointed_to[holder, name] |= dict.fromkeys(each for each in rows if not each.abstract)

    def pointed_to(self, holder: Model, name: str) -> list[Model]:
        """The models that a generic foreign key is set to, and those with a `GenericRelation` back."""
        self.catalog.world.run_mentions(f"{name}=")
        back = (each.target for each in self.of(holder) if each.key_in == "owner" and each.many)
        return [each for each in dict.fromkeys(back) | self._pointed_to[holder, name] if not each.abstract]

    def note_prefetched(self, relation: Relation, attribute: str) -> None:
        """Notes that `Prefetch(..., to_attr=attribute)` puts a relation's rows there."""
        self._prefetched[relation.owner, attribute] = relation

    def prefetched_to(self, model: Model, attribute: str) -> Relation | None:
        self.catalog.world.run_mentions("to_attr=")
        return next((found for each in model.ancestry if (found := self._prefetched.get((each, attribute)))), None)

    def sorted_by(self, model: Model, paths: Iterable[str], seen: tuple[Model, ...] = ()) -> list[Model]:
        """The tables that an ordering joins. Ordering by a relation means by its model's own `Meta.ordering`."""
        found: list[Model] = []
        for path in paths:
            found += self.joined(model, path)
            parts = path.lstrip("-").split("__")
            steps = list(self.walk(model, parts, attributes=False))
            target = steps[-1].target if len(steps) == len(parts) else None
            if target and target not in seen and (inner := [each for each in ordering(target) if each not in _KEYS]):
                found += [target.concrete, *self.sorted_by(target, inner, (*seen, target))]
        return found

    def unambiguous(self, name: str) -> list[Relation]:
        """The relations that any model has under a name, or none if some model has a plain column of that name."""
        found = self.named(name)
        if found and self._models_seen != len(self.catalog.classes):
            self._models_seen = len(self.catalog.classes)
            fields = (each for model in self.catalog.scanned() for each in model.fields.items())
            self._column_names = {each for each, field in fields if field.kind == "column"}
        return [] if name in self._column_names else found

    def required_paths(self, model: Model, depth: int = 5) -> Iterator[str]:
        """The paths that `select_related()` follows when it is given no names."""
        for name, field in model.all_fields().items() if depth else ():
            is_required = field.kind in ("key", "one") and not field.null and not field.parent_link
            if is_required and (relation := self.step(model, name)):
                yield name
                yield from (f"{name}__{rest}" for rest in self.required_paths(relation.target, depth - 1))
