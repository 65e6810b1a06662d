"""Relationships: what they lead to, through which table, and how they load and cascade."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    FALSE,
    NO_ARGUMENTS,
    NONE,
    TRUE,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Seq,
    Unknown,
    Value,
    literal,
)
from analyzer.libraries.orm.sqlalchemy.handles import COLUMN, MENTIONED, RELATIONSHIP, of_kind
from analyzer.libraries.orm.sqlalchemy.models import Catalog, Model, words_in
from analyzer.syntax import nodes

Direction = Literal["to one", "to many", "through"]
"""Where the foreign key is: in the owner's table, in the target's, or in a table between them."""

_REVERSE: dict[Direction, Direction] = {"to one": "to many", "to many": "to one", "through": "through"}
_COLLECTIONS = frozenset({"list", "set", "dict", "sequence", "mutablesequence", "writeonlymapped", "dynamicmapped"})
_LOADING_BY_ANNOTATION = {"WriteOnlyMapped": "write_only", "DynamicMapped": "dynamic"}
_EAGER = frozenset({"joined", "selectin", "subquery", "immediate"})
_DOTTED_NAME = re.compile(r"[\w.]+")
_NO_TARGET = Unknown("cannot tell which model the relationship leads to")


@dataclass(frozen=True, eq=False)
class Relation:
    owner: Model
    target: Model | None
    secondary: Value | None
    direction: Direction
    many: bool
    loading: str
    declared: Handle
    holder: ClassInfo
    name: str
    """Of the attribute of `holder` that declares it, or its backref."""

    @property
    def target_tables(self) -> list[Value]:
        return self.target.tables if self.target else [_NO_TARGET]

    @property
    def tables(self) -> list[Value]:
        """Those that following it reads."""
        return [*self.target_tables, self.secondary] if self.secondary else self.target_tables

    @property
    def row(self) -> Value:
        return Instance(self.target.cls) if self.target else _NO_TARGET

    @property
    def is_eager(self) -> bool:
        return self.loading in _EAGER

    def has(self, option: str) -> bool:
        return self.declared.get(option) not in (None, NONE, FALSE)

    def cascades(self, action: Literal["delete", "delete-orphan"]) -> bool:
        listed = {word.strip() for word in (literal(self.declared.get("cascade")) or "").split(",")}
        return self.has("cascade_delete") or action in listed or (action == "delete" and "all" in listed)


class Relations:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._world = catalog.world
        self._indexed = 0
        self._by_name: dict[str, list[ClassInfo]] = {}
        self._backrefs: dict[Model, dict[str, Relation]] = {}
        self._resolved: dict[tuple[Model, str], Relation] = {}
        self._awaiting_target: list[tuple[Model, str]] = []
        self._all: dict[Model, list[Relation]] = {}

    def get(self, model: Model, name: str) -> Relation | None:
        self._index()
        found = self._declared(model, name)
        if found is None:
            return next(filter(None, (self._backrefs.get(each, {}).get(name) for each in model.ancestry())), None)
        return found

    def behind(self, handle: Handle) -> Relation | None:
        """The relationship that a handle was made from."""
        model = self._catalog.model_of(handle.get("model"))
        return self.get(model, literal(handle.get("key")) or "") if model else None

    def all(self, model: Model) -> list[Relation]:
        self._index()
        if model not in self._all:
            declared = [self._declared(model, name) for name in self._catalog.attribute_names(model)]
            backrefs = [relation for each in model.ancestry() for relation in self._backrefs.get(each, {}).values()]
            self._all[model] = [*filter(None, declared), *backrefs]
        return self._all[model]

    def _index(self) -> None:
        classes = self._catalog.classes
        if len(classes) == self._indexed:
            return
        self._catalog.settle()
        new, self._indexed = classes[self._indexed :], len(classes)
        self._all.clear()
        for cls in new:
            self._by_name.setdefault(cls.name, []).append(cls)
        waiting, self._awaiting_target = self._awaiting_target, []
        models = filter(None, map(self._catalog.model, new))
        for model, name in waiting + [(each, name) for each in models for name in self._catalog.attribute_names(each)]:
            relation = self._declared(model, name)
            if relation and relation.target:
                self._add_backref(relation, relation.target)
            elif relation:
                self._awaiting_target.append((model, name))

    def _add_backref(self, relation: Relation, target: Model) -> None:
        given = relation.declared.get("backref")
        declared = of_kind(given, RELATIONSHIP) or Handle(RELATIONSHIP)
        if name := literal(declared.get("argument") or given):
            direction = _REVERSE[relation.direction]
            if declared.get("remote_side"):
                direction = "to one"
            many = direction != "to one" and declared.get("uselist") != FALSE
            reverse = replace(relation, owner=target, target=relation.owner, declared=declared)
            reverse = replace(reverse, direction=direction, many=many, loading=_loading(declared))
            self._backrefs.setdefault(target, {}).setdefault(name, reverse)

    def _declared(self, model: Model, name: str) -> Relation | None:
        if (model, name) in self._resolved:
            return self._resolved[model, name]
        found = self._catalog.attribute(model.cls, name)
        if found is None or found[1].kind != RELATIONSHIP:
            return None
        # The topmost model that has the attribute owns it, even when a mixin declares it.
        owner = next((each for each in reversed(model.ancestry()) if found[0] in each.cls.mro), model)
        relation = self._resolve(owner, found[0], name, found[1])
        if relation.target:
            self._resolved[model, name] = relation
        return relation

    def _resolve(self, owner: Model, holder: ClassInfo, name: str, declared: Handle) -> Relation:
        annotation = list(words_in(holder.annotations.get(name) or _returned_type(holder, name)))
        target = self._target(holder, self._called(holder, declared.get("argument")), annotation)
        secondary = self._secondary(self._called(holder, declared.get("secondary")))
        many = any(word.lower() in _COLLECTIONS for word in annotation) if annotation else None
        direction: Direction = (
            "through" if secondary else "to many" if many else self._direction(owner, target, declared)
        )
        if (uselist := declared.get("uselist")) in (TRUE, FALSE):
            many = uselist == TRUE
        loading = next(filter(None, map(_LOADING_BY_ANNOTATION.get, annotation)), _loading(declared))
        many = direction != "to one" if many is None else many
        return Relation(owner, target, secondary, direction, many, loading, declared, holder, name)

    def _called(self, holder: ClassInfo, given: Value | None) -> Value | None:
        if type(given) is not Func:
            return given
        return self._world.frame(holder.module, holder.node.line).call(given, NO_ARGUMENTS)

    def _target(self, holder: ClassInfo, given: Value | None, annotation: list[str]) -> Model | None:
        if model := self._catalog.model_of(given):
            return model
        if named := literal(given):
            return self._named(holder, named)
        imported = (self._catalog.model_of(self._world.lookup(holder.module, word)) for word in annotation)
        named_only = (self._named(holder, word) for word in annotation)
        return next(filter(None, imported), None) or next(filter(None, named_only), None)

    def _named(self, holder: ClassInfo, dotted: str) -> Model | None:
        """A class in the registry. Of several with the name, that in the module given, else the nearest."""
        module, _, name = dotted.rpartition(".")
        models = list(filter(None, map(self._catalog.model, self._by_name.get(name, ()))))

        def closeness(model: Model) -> tuple[bool, int]:
            path = model.cls.module.name.split(".")
            shared = sum(ours == theirs for ours, theirs in zip(holder.module.name.split("."), path, strict=False))
            return bool(module) and model.cls.module.name.endswith(module), shared

        return max(models, key=closeness, default=None)

    def _secondary(self, given: Value | None) -> Value | None:
        if given is None or given == NONE:
            return None
        if model := self._catalog.model_of(given):
            return model.table
        if type(given) is Const and _DOTTED_NAME.fullmatch(str(given.value)):
            return given
        named = given.get(MENTIONED) if type(given) is Handle else None
        return named or Unknown("cannot tell which table the relationship goes through")

    def _direction(self, owner: Model, target: Model | None, declared: Handle) -> Direction:
        if declared.get("remote_side") or target is None:
            return "to one"
        if keys := declared.get("foreign_keys"):
            key = keys.items[0] if type(keys) is Seq and keys.items else keys
            if of_kind(key, COLUMN) and target is not owner:
                return "to one"
            if (text := literal(key)) and target is not owner:
                return "to many" if re.search(rf"\b{target.cls.name}\.", text) else "to one"
        if not self._refers(target, owner):
            return "to one"
        return "to one" if target is not owner and self._refers(owner, target) else "to many"

    def _refers(self, child: Model, parent: Model) -> bool:
        names = {Const((literal(each.name) or "").lower()) for each in parent.ancestry()}
        return not names.isdisjoint(self._catalog.referenced_tables(child))


def _returned_type(holder: ClassInfo, name: str) -> nodes.Expr | None:
    member = holder.members.get(name)
    return member.function.node.returns if type(member) is Func else None


def _loading(declared: Handle) -> str:
    lazy = declared.get("lazy")
    return "joined" if lazy == FALSE else "noload" if lazy == NONE else literal(lazy) or "select"


def relation_fields(model: Model, name: str) -> list[tuple[str, Value]]:
    """How a handle remembers a relationship."""
    return [("model", Class(model.cls)), ("key", Const(name))]
