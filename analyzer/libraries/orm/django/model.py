"""A model, and a relation between two."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Value
from analyzer.libraries.orm.django.fields import Field


@dataclass(eq=False, slots=True, repr=False)
class Model:
    """Exists once and is compared by identity. A many-to-many table is a model too, as it is in Django."""

    key: str
    """Stands for it in handles."""
    app: str
    name: str
    table: Value
    cls: ClassInfo | None = None
    fields: dict[str, Field] = field(default_factory=dict)
    """Those of its own table, with the ones from abstract bases."""
    parents: list[Model] = field(default_factory=list)
    """The concrete models it inherits from, nearest first. Each row has a part in each of their tables."""
    proxied: Model | None = None
    abstract: bool = False
    """Also set on a stand-in for a model that cannot be told. Callers may say which model is meant."""
    managed: bool = True
    default_related_name: str = ""
    choices: tuple[Model, ...] = ()
    """For a stand-in for one of several models, those models."""
    guess: str = ""
    """For a stand-in, why it is taken for the model whose table it has."""

    @property
    def concrete(self) -> Model:
        return self.proxied or self

    @property
    def is_untold(self) -> bool:
        return self.key.startswith("?")

    @property
    def lineage(self) -> list[Model]:
        """The models whose tables hold a row of this one."""
        return [self.concrete, *self.concrete.parents]

    @property
    def primary_key(self) -> str:
        return next((name for each in self.lineage for name, spec in each.fields.items() if spec.primary_key), "id")

    def holder(self, name: str) -> Model | None:
        """The model in whose table a field is."""
        return next((each for each in self.lineage if name in each.fields), None)

    def all_fields(self) -> dict[str, Field]:
        return {name: spec for each in reversed(self.lineage) for name, spec in each.fields.items()}

    def __repr__(self) -> str:
        return f"<model {self.key}>"


@dataclass(frozen=True, slots=True)
class Relation:
    """One direction of a relation."""

    kind: Literal["key", "reverse one", "reverse many", "many", "generic"]
    """`key`: the row holds the other's key. `reverse`: the other rows hold this one's."""
    target: Model
    through: Model | None = None
    on_delete: str = ""

    @property
    def single(self) -> bool:
        return self.kind in ("key", "reverse one")
