"""The models of one ORM: which classes they are, and what stands in for a model that is not one known class."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Class, Const, Handle, Instance, Unknown, Value, handle, literal, union
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.model import Column, Model, Place, place_of

M_co = TypeVar("M_co", bound=Model, covariant=True)


def key_of(cls: ClassInfo) -> str:
    return f"{cls.module.symbol_id(cls.qualified_name)}:{cls.node.line}{cls.variant}"


class Catalog(ABC, Generic[M_co]):
    """A model is worked out when it is first needed, since it may refer to classes that are defined later."""

    def __init__(self, world: World, orm: str) -> None:
        self.world = world
        self.orm = orm
        """The prefix of the ORM's rules and handle kinds."""
        self.model_kind, self.row_kind = f"{orm}.model", f"{orm}.row"
        """The handles for a model that has no scanned class, and for a row of one."""
        self.classes: list[ClassInfo] = []
        """The registered classes, in order of definition. What depends on all models is cached by its length."""
        self._registered: set[ClassInfo] = set()
        self._by_name: dict[str, list[ClassInfo]] = {}
        self._by_key: dict[str, Model] = {}
        self._by_table: dict[Value, Model] = {}

    @property
    @abstractmethod
    def is_used(self) -> bool:
        """Whether this repository imports the ORM."""

    @abstractmethod
    def _belongs(self, cls: ClassInfo) -> bool:
        """Whether a newly defined class is a model, or a base or mixin that the ORM needs to see."""

    @abstractmethod
    def model(self, cls: ClassInfo) -> M_co | None:
        """The model that a class is."""

    @abstractmethod
    def declaring(self, model: Model, attribute: str) -> Model | None:
        """The model, this one or an ancestor, that maps an attribute."""

    @abstractmethod
    def columns(self, model: Model) -> list[Column]:
        """The columns that the model itself maps, with those from mixins and abstract bases but not its parents'."""

    def register(self, cls: ClassInfo) -> bool:
        """Takes in a newly defined class, and returns whether it is this ORM's."""
        if cls not in self._registered and self._belongs(cls):
            self.classes.append(cls)
            self._registered.add(cls)
            self._by_name.setdefault(cls.name.lower(), []).append(cls)
        return cls in self._registered

    def is_registered(self, cls: ClassInfo) -> bool:
        return cls in self._registered

    def scanned(self) -> list[M_co]:
        return [model for cls in list(self.classes) if (model := self.model(cls))]

    def installed(self) -> list[Model]:
        """The models that have rows when the application runs."""
        return [model for model in self.scanned() if not model.abstract]

    def called(self, name: str) -> list[M_co]:
        """The scanned models with a class name, in any letter case."""
        return [model for cls in self._by_name.get(name.lower(), ()) if (model := self.model(cls))]

    def definitions(self) -> Iterator[tuple[Model, Place]]:
        """Each model that says that its table exists, and where."""
        for model in self.scanned():
            if model.cls and model.defines_table:
                yield model, place_of(model.cls)

    def table_columns(self, model: Model) -> list[Column]:
        """All columns of a model's table: its own, and those that the subclasses stored in the same table add."""
        below = [self.model(cls) for cls in model.cls.descendants()] if model.cls else []
        sharing: list[Model] = [model, *(each for each in below if each and each.stored_in is model)]
        return [column for each in sharing for column in self.columns(each)]

    def model_of(self, value: Value | None) -> M_co | None:
        """The model of a scanned class, or of an instance of one."""
        if type(value) is Class:
            return self.model(value.info)
        return self.model(value.cls) if type(value) is Instance else None

    def of_value(self, value: Value | None) -> Model | None:
        """The model that a value is."""
        if type(value) is Class:
            return self.model(value.info)
        return self.by_key(value.get("model")) if type(value) is Handle and value.kind == self.model_kind else None

    def of_row(self, value: Value | None) -> Model | None:
        """The model that a value is an instance of."""
        if type(value) is Instance:
            return self.model(value.cls)
        return self.by_key(value.get("model")) if type(value) is Handle and value.kind == self.row_kind else None

    def as_value(self, model: Model, deps: int = 0) -> Value:
        return Class(model.cls, deps=deps) if model.cls else handle(self.model_kind, {"model": Const(model.key)}, deps)

    def by_key(self, key: Value | None) -> Model:
        return self._by_key.get(literal(key) or "") or self.unknown()

    def table(self, model: Model) -> Value:
        """The model's table. For an abstract model, the table of any model that inherits from it."""
        if not model.abstract or model.cls is None:
            return model.table
        tables = [each.table for each in map(self.model, model.cls.descendants()) if each and not each.abstract]
        return union(tables) if tables else model.table

    def stand_in(self, key: str, table: Value, abstract: bool = False) -> Model:
        """The model with this key, made on first use, that has a table and no class."""
        if key not in self._by_key:
            self._by_key[key] = Model(key, "", table, abstract=abstract)
        return self._by_key[key]

    def of_table(self, table: Value) -> Model:
        if table not in self._by_table:
            self._by_table[table] = self.stand_in(f"table {literal(table) or len(self._by_table)}", table)
        return self._by_table[table]

    def unknown(self, reason: str = "the model is not known here") -> Model:
        return self.stand_in(f"?{reason}", Unknown(reason), abstract=True)

    def one_of(self, models: Iterable[Model]) -> Model:
        held = list(dict.fromkeys(models))
        if len(held) <= 1:
            return held[0] if held else self.unknown()
        key = "|".join(sorted(model.key for model in held))
        choice = self.stand_in(key, union(self.table(model) for model in held), abstract=True)
        choice.choices = tuple(held)
        return choice

    def guessed(self, model: Model, why: str) -> Model:
        """A stand-in with a model's table. Its flows carry `guess:`, and a caller that knows better replaces it."""
        guess = self.stand_in(f"{model.key} {why}", model.table, abstract=True)
        guess.guess = why
        return guess
