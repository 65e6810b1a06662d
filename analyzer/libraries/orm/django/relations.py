"""The names that Django gives to reverse relations, and the questions that only Django asks about relations."""

from collections.abc import Iterator

from analyzer.libraries.orm.core.fields import FieldRelations
from analyzer.libraries.orm.core.model import Field, Model, Relation
from analyzer.libraries.orm.django.catalog import Catalog


class Relations(FieldRelations):
    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._column_names: set[str] = set()
        self._models_seen = 0

    def _reverse_names(self, owner: Model, field: Field) -> tuple[str, str]:
        own = owner.name.lower()
        related, query = (
            text.replace("%(class)s", own).replace("%(model_name)s", own).replace("%(app_label)s", owner.app.lower())
            for text in (field.related_name, field.related_query_name)
        )
        if field.kind == "generic many" or related.endswith("+"):
            return "", query
        return related or (own if field.kind == "one" else f"{own}_set"), query or related or own

    def _is_read_before_delete(self, model: Model) -> bool:
        """Django selects the rows that other rows may point to, so that it can go on from them."""
        return any(relation.key_in != "owner" for relation in self.of(model))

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
