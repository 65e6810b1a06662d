"""Relationships: what they lead to, through which table, and how they load and cascade."""

from __future__ import annotations

import re
from dataclasses import replace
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
from analyzer.libraries.orm.core import relations as core
from analyzer.libraries.orm.core.model import Loading, Model, Relation, place_of
from analyzer.libraries.orm.sqlalchemy.handles import COLUMN, MENTIONED, RELATIONSHIP, in_role, of_kind
from analyzer.libraries.orm.sqlalchemy.models import Catalog, MappedClass, mapped_ancestry
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_KeyIn = Literal["owner", "target", "link"]

_REVERSE: dict[_KeyIn, _KeyIn] = {"owner": "target", "target": "owner", "link": "link"}
_COLLECTIONS = frozenset({"list", "set", "dict", "sequence", "mutablesequence", "writeonlymapped", "dynamicmapped"})
_LOADING_BY_ANNOTATION: dict[str, Loading] = {"WriteOnlyMapped": "write only", "DynamicMapped": "query"}
_LOADING: dict[str, Loading] = {
    "select": "lazy",
    "dynamic": "query",
    "write_only": "write only",
    **dict.fromkeys(("raise", "raise_on_sql"), "raise"),
    **dict.fromkeys(("joined", "selectin", "subquery", "immediate"), "eager"),
}
_DOTTED_NAME = re.compile(r"[\w.]+")
_WORD = re.compile(r"\w+")
_TABLE_OF_COLUMN = re.compile(r"\b(?!__table__)(\w+)\.c\.")
_NO_TARGET = "cannot tell which model the relationship leads to"


class Relations(core.Relations):
    catalog: Catalog

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._world = catalog.world
        self._own_names: dict[Model, list[str]] = {}
        self._resolved: dict[tuple[Model, str], Relation] = {}
        """Those whose target is known, and so cannot change when more models are defined."""

    def forget(self) -> None:
        """Has the relationships worked out again, since a module may have added one to a finished class."""
        self._own_names.clear()
        self._indexed = -1

    def behind(self, handle: Handle) -> Relation | None:
        """The relationship that a handle was made from."""
        model = self.catalog.model_of(handle.get("model"))
        return self.get(model, literal(handle.get("key")) or "") if model else None

    def _names(self, model: Model) -> list[str]:
        if model not in self._own_names:
            names = self.catalog.attribute_names(model) if isinstance(model, MappedClass) else []
            declared = [name for name in names if self._declaration(model, name)]
            self._own_names[model] = [name for name in declared if self.catalog.declaring(model, name) is model]
        return self._own_names[model]

    def _declaration(self, model: Model, name: str) -> tuple[ClassInfo, Handle] | None:
        found = self.catalog.attribute(model.cls, name) if model.cls else None
        return found if found and found[1].kind == RELATIONSHIP else None

    def _declare(self, model: Model, name: str) -> Relation | None:
        if (model, name) in self._resolved:
            return self._resolved[model, name]
        found = self._declaration(model, name)
        if found is None or not isinstance(model, MappedClass):
            return None
        relation = self._resolve(model, found[0], name, found[1])
        if relation.target.cls:
            self._resolved[model, name] = relation
        return relation

    def _reverse_of(self, relation: Relation) -> Relation | None:
        found = self._declaration(relation.owner, relation.name)
        backref = found[1].get("backref") if found else None
        declared = of_kind(backref, RELATIONSHIP) or Handle(RELATIONSHIP)
        name = literal(declared.get("argument") or backref)
        if not name or relation.target.cls is None:
            return None
        key_in = "owner" if declared.get("remote_side") else _REVERSE[relation.key_in]
        many = key_in != "owner" and declared.get("uselist") != FALSE
        back = replace(relation, owner=relation.target, name=name, target=relation.owner, key_in=key_in, many=many)
        return self._with_options(back, declared)

    def _resolve(self, owner: MappedClass, holder: ClassInfo, name: str, declared: Handle) -> Relation:
        annotation = list(words_in(holder.annotations.get(name) or _returned_type(holder, name)))
        target = self._target(holder, self._called(holder, declared.get("argument")), annotation)
        links = list(map(self.catalog.of_table, self._secondary(holder, declared.get("secondary"))))
        many = any(word.lower() in _COLLECTIONS for word in annotation) if annotation else None
        if not many and "RelationshipProperty" in annotation:
            # Unlike `Mapped[Book]`, this names only the target.
            many = None
        key_in: _KeyIn = "link" if links else "target" if many else self._key_in(owner, target, declared)
        if (uselist := declared.get("uselist")) in (TRUE, FALSE):
            many = uselist == TRUE
        relation = Relation(
            owner,
            name,
            target or self.catalog.unknown(_NO_TARGET),
            key_in,
            key_in != "owner" if many is None else many,
            links[0] if links else None,
            joined=tuple(links[1:]),
            place=place_of(holder, name),
        )
        loading = next(filter(None, map(_LOADING_BY_ANNOTATION.get, annotation)), None)
        return self._with_options(relation, declared, loading)

    def _with_options(self, relation: Relation, declared: Handle, loading: Loading | None = None) -> Relation:
        found = _with_options(relation, declared, loading)
        if found.on_delete or not found.clears_link or found.key_in != "target" or found.loading == "none":
            return found
        # Children that outlive their parent have their key emptied. If it cannot be NULL, the delete fails instead.
        return replace(found, on_delete="UPDATE") if self.catalog.has_optional_key(found.target, found.owner) else found

    def partner(self, relation: Relation) -> Relation | None:
        """The other side of a relationship, which its `backref` or `back_populates` names."""
        back = self.get(relation.target, name) if (name := self._backref_of(relation)) else None
        towards = (
            each for each in self.of(relation.target) if each.target is relation.owner and each.key_in == "target"
        )
        return back or next((each for each in towards if self._backref_of(each) == relation.name), None)

    def _backref_of(self, relation: Relation) -> str | None:
        found = self._declaration(relation.owner, relation.name)
        named = found and (found[1].get("back_populates") or found[1].get("backref"))
        return literal(named.get("argument") if type(named) is Handle else named)

    def loaded_to_delete(self, model: Model) -> list[Relation]:
        """The relationships that are loaded to delete a row, and to delete the rows that this cascades to."""
        found, deleted = [], [model]
        for current in deleted:
            for relation in self.of(current):
                cascades = relation.on_delete == "DELETE"
                if relation.clears_link and relation.loading != "none" and (cascades or relation.key_in != "owner"):
                    found.append(relation)
                if cascades and relation.target not in deleted:
                    deleted.append(relation.target)
        return found

    def _called(self, holder: ClassInfo, given: Value | None) -> Value | None:
        if type(given) is not Func:
            return given
        return self._world.frame(holder.module, holder.node.line).call(given, NO_ARGUMENTS)

    def _target(self, holder: ClassInfo, given: Value | None, annotation: list[str]) -> MappedClass | None:
        if model := self.catalog.model_of(given):
            return model
        if named := literal(given):
            return self._named(holder, named)
        imported = (self.catalog.model_of(self._world.lookup(holder.module, word)) for word in annotation)
        named_only = (self._named(holder, word) for word in annotation)
        return next(filter(None, imported), None) or next(filter(None, named_only), None)

    def _named(self, holder: ClassInfo, dotted: str) -> MappedClass | None:
        """The model that a string names. Among several, the one in the module that it gives, or else the nearest."""
        module, _, name = dotted.rpartition(".")
        models = [model for model in self.catalog.called(name) if model.name == name]

        def closeness(model: MappedClass) -> tuple[bool, int]:
            path = model.cls.module.name.split(".")
            shared = sum(ours == theirs for ours, theirs in zip(holder.module.name.split("."), path, strict=False))
            return bool(module) and model.cls.module.name.endswith(module), shared

        return max(models, key=closeness, default=None)

    def _secondary(self, holder: ClassInfo, declared: Value | None) -> list[Value]:
        """The link table, or the tables of the join that stands in its place."""
        given = self._called(holder, declared)
        if given is None or given == NONE:
            return []
        if model := self.catalog.model_of(given):
            return [model.table]
        if type(given) is Const and _DOTTED_NAME.fullmatch(str(given.value)):
            return [given]
        named = in_role(given, MENTIONED) if type(given) is Handle else self._tables_in(holder, literal(given) or "")
        return named or [Unknown("cannot tell which table the relationship goes through")]

    def _tables_in(self, holder: ClassInfo, source: str) -> list[Value]:
        """The tables of a string such as `"join(Book, book_tags, Book.id == book_tags.c.book_id)"`."""
        models = (self._named(holder, word) for word in _WORD.findall(source))
        tables = [*(model.table for model in models if model), *map(Const, _TABLE_OF_COLUMN.findall(source))]
        return list(dict.fromkeys(tables))

    def _key_in(self, owner: MappedClass, target: MappedClass | None, declared: Handle) -> _KeyIn:
        if declared.get("remote_side") or target is None:
            return "owner"
        if keys := declared.get("foreign_keys"):
            key = keys.items[0] if type(keys) is Seq and keys.items else keys
            if of_kind(key, COLUMN) and target is not owner:
                return "owner"
            if (text := literal(key)) and target is not owner:
                return "target" if re.search(rf"\b{target.cls.name}\.", text) else "owner"
        if not self._refers(target, owner):
            return "owner"
        return "owner" if target is not owner and self._refers(owner, target) else "target"

    def _refers(self, child: MappedClass, parent: MappedClass) -> bool:
        names = {(literal(each.bare_table) or "").lower() for each in mapped_ancestry(parent)}
        return not names.isdisjoint(self.catalog.referenced_tables(child))


def _returned_type(holder: ClassInfo, name: str) -> nodes.Expr | None:
    member = holder.members.get(name)
    return member.function.node.returns if type(member) is Func else None


def _with_options(relation: Relation, declared: Handle, loading: Loading | None = None) -> Relation:
    """The relation with the loading and cascades that the arguments of `relationship` or `backref` ask for."""

    def has(option: str) -> bool:
        return declared.get(option) not in (None, NONE, FALSE)

    lazy = declared.get("lazy")
    strategy = "joined" if lazy == FALSE else "noload" if lazy == NONE else literal(lazy) or "select"
    cascades = {word.strip() for word in (literal(declared.get("cascade")) or "").split(",")}
    if has("cascade_delete"):
        cascades |= {"delete", "delete-orphan"}
    # With `passive_deletes`, SQLAlchemy leaves the related rows to the database.
    acts_on_delete = not has("viewonly") and not has("passive_deletes")
    return replace(
        relation,
        loading=loading or _LOADING.get(strategy, "none"),
        on_delete="DELETE" if acts_on_delete and cascades & {"all", "delete"} else "",
        clears_link=acts_on_delete,
        deletes_orphans="delete-orphan" in cascades,
        read_only=has("viewonly"),
    )


def related_row(relation: Relation) -> Value:
    return Instance(relation.target.cls) if relation.target.cls else Unknown(_NO_TARGET)


def relation_fields(model: MappedClass, name: str) -> list[tuple[str, Value]]:
    """The fields by which a handle remembers a relationship, for `Relations.behind`."""
    return [("model", Class(model.cls)), ("key", Const(name))]
