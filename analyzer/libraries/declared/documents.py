"""Template functions for document stores: which collection a class, a path or a query means."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import Piece, as_hole, concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Const,
    Func,
    Handle,
    Map,
    Member,
    Seq,
    Unknown,
    Value,
    class_behind,
    depending,
    derived,
    literal,
    options,
    sequence,
    union,
)
from analyzer.libraries.declared.names import spread
from analyzer.libraries.declared.template_scope import TemplateScope
from analyzer.libraries.orm.core.reading import given, is_true
from analyzer.syntax.reading import decorator_words, words_in

_INDEX = r"""(?:"[^"]+"|`[^`]+`|[\w*${}][\w*${}.:+-]*)"""
_SOURCES = re.compile(
    rf"(?:\b(?:from|join)\s+|^\s*ts\s+|\b(?:source|index)\s*=\s*)({_INDEX}(?:\s*,\s*{_INDEX})*)", re.IGNORECASE
)
_NO_SOURCE = re.compile(
    r"""'[^']*'|\bextract\s*\([^()]*\)|\|\s*(?:where|eval)\b[^|]*|\bwhere\b(?:(?!\bselect\b)[^|])*""", re.IGNORECASE
)


def snake_case(name: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", name).strip("_").lower()


def mongoengine_collection(scope: TemplateScope, document: Value) -> Value | None:
    """A document is stored in the collection of its most distant ancestor that is not abstract."""

    def option(cls: ClassInfo, name: str) -> Value | None:
        meta = cls.members.get("meta")
        return meta.get(name) if type(meta) is Map else None

    def collection(cls: ClassInfo) -> Value | None:
        stored = [each for each in cls.mro if each.foreign_bases and not is_true(option(each, "abstract"))]
        if not stored or stored[0] is not cls:
            return None
        named = next(filter(None, (option(each, "collection") for each in stored[-1].mro)), None)
        if type(named) is Func:
            return scope.frame.call(named, Arguments((Class(stored[-1]),)))
        return named or Const(snake_case(stored[-1].name))

    return _of_class(document, collection)


def is_queryset_manager(cls: ClassInfo, name: str) -> bool:
    """Whether a MongoEngine document's own attribute starts a query, as `objects` does."""
    member = cls.member(name)
    if type(member) is Func:
        return "queryset_manager" in decorator_words(member.function.node)
    return type(member) is Unknown and member.origin.endswith(".QuerySetManager")


def beanie_collection(scope: TemplateScope, document: Value) -> Value | None:
    """A document is stored in the collection of its root, or of its union, if it has one."""

    def option(cls: ClassInfo, name: str) -> Value | None:
        # Early versions have the name in a class called `Collection`.
        settings = cls.member("Settings") or cls.member("Collection")
        return given(settings.info.member(name)) if type(settings) is Class else None

    def collection(cls: ClassInfo) -> Value:
        home = next((each for each in reversed(cls.mro) if is_true(option(each, "is_root"))), cls)
        if type(union_doc := option(home, "union_doc")) is Class:
            home = union_doc.info
        return option(home, "name") or Const(home.name)

    return _of_class(document, collection)


def linked_collections(scope: TemplateScope, document: Value) -> Value | None:
    """The collections of the documents that a Beanie document has a `Link` or a `BackLink` to."""
    cls = class_behind(document)
    found = []
    for owner in cls.mro if cls else ():
        for words in (list(words_in(each)) for each in owner.annotations.values()):
            names = words if "Link" in words or "BackLink" in words else []
            found += [beanie_collection(scope, each) for name in names if (each := _class_named(scope, owner, name))]
    return sequence(filter(None, found), exact=False) if found else None


def _class_named(scope: TemplateScope, near: ClassInfo, name: str) -> Class | None:
    found = scope.world.lookup(near.module, name)
    return found if type(found) is Class else None


def decorating(scope: TemplateScope, document: Value) -> Value | None:
    """The library's object whose method decorates a class or its base, as `index` in `@index.document`."""
    cls = class_behind(document)
    decorators = (each for owner in (cls.mro if cls else ()) for each in owner.decorators)
    return next((each.receiver for each in decorators if type(each) is Member and type(each.receiver) is Handle), None)


def without_database(scope: TemplateScope, namespaces: Value) -> Value:
    """The collection of each `database.collection`."""
    names = ((each, literal(each)) for each in spread(namespaces))
    return sequence([Const(name.partition(".")[2]) if name else each for each, name in names], exact=False)


def _of_class(document: Value, collection: Callable[[ClassInfo], Value | None]) -> Value | None:
    """In a base class's own method, the callers say which subclass it is."""
    cls = class_behind(document)
    if cls is None:
        return None
    own = collection(cls) or union(filter(None, map(collection, cls.descendants())))
    return depending(own, document.deps, "name") if cls.subclasses else own


def nested(scope: TemplateScope, value: Value, key: Value) -> Value | None:
    """The entries under a key, at any depth of lists and dictionaries."""
    scope.frame.needs_text(value)

    def entries(holder: Value) -> Iterator[Value]:
        for option in options(holder):
            for each in option.items if type(option) is Seq else ():
                yield from entries(each)
            for name, each in option.entries if type(option) is Map else ():
                if name == key:
                    yield each
                yield from entries(each)

    found = list(entries(value))
    return union(found) if found else None


def collection_id(scope: TemplateScope, segments: Value) -> Value:
    """The last collection on a Firestore path, where collections and documents alternate."""
    if type(segments) is not Seq or not segments.exact or not segments.items:
        return as_hole(segments.items[0] if type(segments) is Seq and segments.items else segments)
    found = []
    for spelling in spellings(concat(piece for each in segments.items for piece in (each, "/"))):
        parts: list[list[Piece]] = [[]]
        for piece in spelling:
            first, *others = piece.split("/") if isinstance(piece, str) else [piece]
            parts[-1].append(first)
            parts += [[each] for each in others]
        filled = [each for each in parts if any(piece != "" for piece in each)]
        found += [concat(each) for each in filled[::2][-1:]]
    return union(found)


def queried_indices(scope: TemplateScope, query: Value) -> Value:
    """The indices that a query in ES|QL, SQL or PPL reads."""
    if type(query) is Handle:
        return query
    scope.frame.needs_text(query)
    found: list[Value] = []
    for spelling in spellings(query, settings=True):
        listed = _SOURCES.findall(_NO_SOURCE.sub(" ", pattern(spelling)))
        names = (name.strip(' \t\n"`').rpartition(":")[2] for each in listed for name in each.split(","))
        # Where the callers supply the name, the flow waits for them.
        unknown = derived(query)
        found += [unknown if name == "*" and query.deps else Const(name) for name in names] or [unknown]
    return sequence(found, exact=False)
