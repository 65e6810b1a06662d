"""The template functions for data frames and warehouses: options, qualified names and temporary views."""

from __future__ import annotations

import re

from analyzer.evaluate.domain.text import Piece, Spelling, concat, spellings
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Class,
    Const,
    External,
    Func,
    Map,
    ModuleRef,
    Seq,
    Setting,
    Text,
    Unknown,
    Value,
    derived,
    each_option,
    literal,
    mapping,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.libraries.declared.names import HIDDEN, spread
from analyzer.libraries.declared.template_scope import TemplateScope
from analyzer.libraries.sql_calls import tables_in
from analyzer.syntax import nodes

_TEMPORARY = re.compile(
    r"\b(?:create\s+(?:or\s+replace\s+)?temp(?:orary)?\s+(?:view|table)\s+(?:if\s+not\s+exists\s+)?"
    r"|cache\s+(?:lazy\s+)?table\s+(?=\w+\s+as\b))[`\"]?(\w+)",
    re.IGNORECASE,
)
_PARTITION = re.compile(r"\$\d*$")
_SOURCE = re.compile(r"(?<!delete )\b(from|join)(\s+)([a-z_]\w*)\b(?![.(])", re.IGNORECASE)


def pair(scope: TemplateScope, key: Value, value: Value) -> Value:
    """A dictionary with one entry."""
    return mapping([(key, value)])


def merged(scope: TemplateScope, newer: Value, older: Value) -> Value:
    """The entries of two dictionaries, the newer first."""
    maps = (each for given in (newer, older) for each in possibilities(given) if type(each) is Map)
    return mapping(dict.fromkeys(entry for each in maps for entry in each.entries))


def option(scope: TemplateScope, names: Value, newer: Value, older: Value = NONE) -> Value | None:
    """The entry under any of some names, in any letter case."""
    wanted = (literal(names) or "").lower().split()
    for given in (newer, older):
        found = [each for one in possibilities(given) if (each := _entry(scope, one, wanted))]
        if found:
            return union(found)
    return None


def _entry(scope: TemplateScope, given: Value, wanted: list[str]) -> Value | None:
    entries = given.entries if type(given) is Map else ((given, given),)
    for key, value in entries:
        if (literal(key) or "").lower() in wanted and value != NONE:
            return _set_elsewhere(value)
    hidden = [key for key, _ in entries if key.deps]
    for key in hidden:
        scope.frame.needs_text(key)
    return derived(*hidden) if hidden else None


def _set_elsewhere(value: Value) -> Value:
    """A setting whose only value here is empty gets its real one from outside."""
    is_blank = type(value) is Setting and all(each in (NONE, EMPTY) for each in value.options)
    return Setting(value.name, (), value.scope) if type(value) is Setting and is_blank else value


def split(scope: TemplateScope, text: Value) -> Value:
    """The items of a text that commas separate."""
    scope.frame.needs_text(text)

    def items(one: Value) -> Value:
        found: list[list[Piece]] = []
        for spelling in spellings(one):
            found.append([])
            for piece in spelling:
                parts = piece.split(",") if isinstance(piece, str) else []
                found[-1].append(parts[0].strip() if parts else piece)
                found += [[each.strip()] for each in parts[1:]]
        return sequence([concat(each) for each in found if any(each)], exact=False)

    return sequence([each_option(each, items) for each in spread(text)], exact=False)


def qualified(scope: TemplateScope, name: Value, schema: Value, database: Value = NONE) -> Value:
    """A table's name after its schema and database, where those are given and the name does not have them."""

    def whole(one: Value) -> Value:
        if type(one) is Seq and one.exact:
            return concat([piece for each in one.items for piece in (".", each)][1:])
        texts = [piece for each in spellings(one, settings=True) for piece in each if isinstance(piece, str)]
        parts = [_without_partition(one)]
        for prefix in (schema, database)[max((text.count(".") for text in texts), default=0) :]:
            # An argument that `**` may hide is no reason to doubt the schema.
            given = [_set_elsewhere(each) for each in options(prefix) if each not in (NONE, EMPTY, HIDDEN)]
            if not given:
                break
            parts.insert(0, union(given))
        joined = concat([piece for each in parts for piece in (".", each)][1:])
        return union(concat(map(_with_dots, each)) for each in spellings(joined))

    return union(whole(each) for each in options(name) if each != NONE)


def _without_partition(name: Value) -> Value:
    """BigQuery's `events$20240131` is one day of `events`."""
    pieces = list(name.parts) if type(name) is Text else [literal(name) or name]
    for at, piece in enumerate(pieces):
        if isinstance(piece, str) and (found := _PARTITION.search(piece)):
            return concat([*pieces[:at], piece[: found.start()]])
    return name


def _with_dots(piece: Piece) -> Piece:
    """BigQuery's `project:dataset.table` is `project.dataset.table`."""
    return piece.replace(":", ".") if isinstance(piece, str) else piece


def bigquery_table(scope: TemplateScope, reference: Value) -> Value:
    """The name in each of BigQuery's table references, such as `{"datasetId": "web", "tableId": "visits"}`."""

    def names(one: Value) -> list[Value]:
        if type(one) is Seq:
            return [name for item in one.items for name in names(item)]
        if type(one) is not Map or (table := one.get("tableId")) is None:
            return []
        return [qualified(scope, table, one.get("datasetId") or NONE)]

    return sequence([name for each in possibilities(reference) for name in names(each)], exact=False)


def in_bucket(scope: TemplateScope, key: Value, bucket: Value) -> Value:
    """The path of each key in a bucket. With no bucket, a key is a whole URL."""
    keys = spread(key)
    if bucket in (NONE, HIDDEN):
        return union(keys)
    return union(each if "://" in (literal(each) or "") else concat([bucket, "/", each]) for each in keys or [EMPTY])


def in_schema(scope: TemplateScope, statement: Value, schema: Value) -> Value:
    """SQL in which each table without a schema has the one that the call gives as its default."""
    scope.frame.needs_text(statement)
    known = [_set_elsewhere(each) for each in options(schema) if type(each) in (Const, Text, Setting)]
    known = [each for each in known if each not in (NONE, EMPTY)]
    bare = {name for name, _ in tables_in(statement, "athena") if "." not in name} if known else set()
    if not bare:
        return statement
    names = "|".join(map(re.escape, sorted(bare)))
    place = re.compile(
        rf"""(\b(?:from|join|into|update|table|using|exists)\s+)(?=["`]?(?:{names})\b(?!["`]?\.))""", re.I
    )

    def pieces(piece: Piece) -> list[Piece]:
        parts = place.split(piece) if isinstance(piece, str) else [piece]
        return [
            each for at, part in enumerate(parts) for each in ([part, '"', union(known), '".'] if at % 2 else [part])
        ]

    return union(concat(each for piece in spelling for each in pieces(piece)) for spelling in spellings(statement))


def json_keys(scope: TemplateScope, text: Value) -> Value:
    """The keys in the text of a JSON object that holds no other."""
    return sequence([Const(key) for key in re.findall(r'"([^"]+)"\s*:', literal(text) or "")], exact=False)


def temporary_names(scope: TemplateScope, statement: Value) -> Value:
    """The temporary views and tables that some SQL makes."""
    texts = (piece for each in spellings(statement) for piece in each if isinstance(piece, str))
    return sequence([Const(name) for text in texts for name in _TEMPORARY.findall(text)], exact=False)


def without_frames(scope: TemplateScope, statement: Value) -> Value:
    """SQL without the sources that are variables of the calling code, which DuckDB reads as if they were tables."""

    def source(found: re.Match[str]) -> str:
        value = scope.frame.evaluate(nodes.Name(found[3]))
        is_undefined = type(value) is Unknown and value.reason == f"`{found[3]}` is not defined"
        is_frame = not is_undefined and type(value) not in (Const, Text, Func, Class, External, ModuleRef)
        return f"{found[1]}{found[2]}(SELECT 1)" if is_frame else found[0]

    def cleaned(spelling: Spelling) -> Value:
        return concat(_SOURCE.sub(source, piece) if isinstance(piece, str) else piece for piece in spelling)

    return each_option(
        statement, lambda one: union(map(cleaned, spellings(one))) if type(one) in (Const, Text) else one
    )
