"""Statements other than queries: DDL, TRUNCATE, and bulk transfers to and from files and buckets."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from analyzer.flows.schema.changes import Kind
from analyzer.sql.effects import Effects
from analyzer.sql.splitter import split
from analyzer.sql.tokens.query import read_query
from analyzer.sql.tokens.terms import (
    GROUP,
    MARKER,
    NAME,
    STRING,
    Term,
    at,
    find,
    keywords,
    listed,
    read_terms,
    skip,
    texts,
)

_KINDS: dict[str, Kind] = {
    "TABLE": "table",
    "VIEW": "view",
    "TRIGGER": "trigger",
    "RULE": "trigger",
    **dict.fromkeys(("FUNCTION", "PROCEDURE", "PROC", "PACKAGE", "MACRO", "EVENT", "TASK", "PIPE"), "routine"),
}
_OTHER_OBJECTS = keywords(
    """INDEX SCHEMA DATABASE SEQUENCE TYPE DOMAIN EXTENSION ROLE USER POLICY PUBLICATION SUBSCRIPTION SERVER STAGE
    STREAM SYNONYM STATISTICS TABLESPACE AGGREGATE OPERATOR CAST COLUMN CONSTRAINT PARTITION DEFAULT ON AS"""
)
_BEFORE_NAME = keywords("IF NOT EXISTS ONLY")
_TEMPORARY = keywords("TEMP TEMPORARY VOLATILE")
_STARTS_QUERY = keywords("SELECT WITH VALUES TABLE FROM EXECUTE") | {MARKER}


class Header(Struct):
    """What a CREATE, ALTER or DROP is about. `rest` is the index after the name."""

    kind: Kind
    name: Term
    rest: int
    temporary: bool


def read_header(terms: Sequence[Term], start: int = 0) -> Header | None:
    """The header of the DDL at `start`, unless it is about something else than a table, view, trigger or routine."""
    temporary = terms[start].word == "CACHE"
    for index in range(start + 1, min(start + 24, len(terms))):
        word, following = terms[index].word, at(terms, index + 1).word
        if word in _KINDS and (word, following) not in (("TABLE", "FUNCTION"), ("EVENT", "TRIGGER")):
            name = skip(terms, index + 1 + (word == "PACKAGE" and following == "BODY"), _BEFORE_NAME)
            if at(terms, name).word == MARKER and at(terms, name + 1).word == NAME:
                name += 1
            return Header(_KINDS[word], terms[name], name + 1, temporary) if at(terms, name).parts else None
        if word == GROUP and terms[index - 1].word != "CURRENT_USER":
            break
        if (word in _OTHER_OBJECTS or word == ",") and (word, following) != ("CONSTRAINT", "TRIGGER"):
            break
        temporary = temporary or word in _TEMPORARY
    return None


def _defining_query(terms: Sequence[Term], start: int) -> Sequence[Term]:
    """The query after AS, which MySQL lets a CREATE TABLE leave out."""
    for index in range(start, len(terms)):
        term = terms[index]
        first = term
        while first.word == GROUP:
            first = at(first.inner, 0)
        after_as = terms[index - 1].word == "AS"
        if first.word == "SELECT" or (after_as and first.word in _STARTS_QUERY):
            return terms[index:]
    return ()


def _create(terms: Sequence[Term], effects: Effects) -> None:
    header = read_header(terms)
    if not header:
        return
    if header.temporary:
        # Its query still sees the table of the same name.
        read_query(_defining_query(terms, header.rest), effects)
        effects.make_temporary(header.name.parts)
        return
    effects.temporary.discard(header.name.parts)
    effects.define("create", header.name.parts, header.kind)
    if header.kind in ("table", "view"):
        _fill(terms, header, effects)


def _fill(terms: Sequence[Term], header: Header, effects: Effects) -> None:
    query = _defining_query(terms, header.rest)
    clone = skip(terms, header.rest, keywords("DEEP SHALLOW"))
    if at(terms, clone).word in ("CLONE", "COPY") and at(terms, clone + 1).word != "GRANTS":
        effects.read(at(terms, clone + 1).name)
    elif not query:
        return
    effects.write(header.name.name, "CREATE")
    to = find(terms, "TO", start=header.rest)
    if header.kind == "view" and to < len(terms) - len(query):
        # A ClickHouse materialized view feeds another table.
        effects.write(at(terms, to + 1).name, "INSERT")
    read_query(query, effects)
    if header.kind == "view":
        # A recursive view that reads itself is no user of itself.
        effects.forget_read(header.name.parts)


def _drop(terms: Sequence[Term], effects: Effects) -> None:
    if header := read_header(terms):
        for item in listed(terms[header.rest - 1 :]):
            effects.define("drop", at(item, 0).parts, header.kind)


def _alter(terms: Sequence[Term], effects: Effects) -> None:
    header = read_header(terms)
    if not header:
        return
    rest = terms[header.rest :]
    if at(rest, 0).word == "ON" and at(rest, 1).word == "CLUSTER":
        rest = rest[3:]
    action = at(rest, 0).word
    if action in ("UPDATE", "DELETE", "TRUNCATE"):
        effects.write(header.name.name, action)
        read_query([term for term in rest if term.word == GROUP], effects)
    elif action == "SET" and at(rest, 1).word == "SCHEMA":
        effects.rename(header.name.parts, at(rest, 2).parts + header.name.parts[-1:], header.kind)
    elif action == "APPEND":
        effects.write(header.name.name, "INSERT")
        effects.read(at(rest, 2).name)
    elif header.kind == "view" and _defining_query(terms, header.rest):
        _create(terms, effects)
    else:
        _rename_within_schema(header, rest[find(rest, "RENAME") + 1 :], effects)


def _rename_within_schema(header: Header, rest: Sequence[Term], effects: Effects) -> None:
    # `RENAME a TO b` renames a column.
    if at(rest, 0).word in ("TO", "AS") or len(rest) == 1:
        effects.rename_in_schema(header.name.parts, at(rest, len(rest) > 1).parts, header.kind)


def _rename(terms: Sequence[Term], effects: Effects) -> None:
    for item in listed(terms[skip(terms, 1, keywords("TABLE TABLES")) :]):
        if at(item, 1).word == "TO":
            effects.rename(item[0].parts, at(item, 2).parts, "table")


def _sp_rename(terms: Sequence[Term], effects: Effects) -> None:
    texts = [term.text.lower().replace("[", "").replace("]", "") for term in terms if term.word == STRING]
    if len(texts) >= 2 and texts[2:] in ([], ["object"]):
        old = tuple(texts[0].split("."))
        effects.rename(old, (*old[:-1], texts[1]), "table")


def _truncate(terms: Sequence[Term], effects: Effects) -> None:
    for item in listed(terms[1:]) if at(terms, 1).word not in ("DATABASE", "ALL", "TABLES") else ():
        effects.write(at(item, skip(item, 0, _BEFORE_NAME | {"TABLE"})).name, "TRUNCATE")


def _refresh(terms: Sequence[Term], effects: Effects) -> None:
    if at(terms, 1).word == "MATERIALIZED":
        name = skip(terms, 3, keywords("CONCURRENTLY"))
        name += (
            at(terms, name).word == MARKER
            and bool(at(terms, name + 1).parts)
            and not terms[name + 1].word.startswith("WITH")
        )
        effects.write(at(terms, name).name, "REFRESH")


def _copy(terms: Sequence[Term], effects: Effects) -> None:
    start = skip(terms, 1, keywords("INTO BINARY"))
    subject = at(terms, start)
    direction = find(terms, "FROM", "TO", start=start)
    other = terms[direction + 1 : direction + 2]
    if at(terms, direction).word == "TO":
        _export(terms[start : start + 1], other, "COPY", effects)
    elif (subject.word, at(terms, start + 1).word) == ("FILES", "INTO"):
        effects.transfer(texts(other), "COPY", writes=False)
    elif subject.word == STRING or "".join(subject.parts).startswith("@"):
        _export(other, [subject], "COPY", effects)
    elif direction < len(terms) or at(terms, start + 1).word in (MARKER, GROUP):
        effects.write(subject.name, "COPY")
        effects.transfer(texts(other), "COPY", writes=False)
        read_query([term for term in other if term.word == GROUP], effects)


def _export(source: Sequence[Term], destination: Sequence[Term], operation: str, effects: Effects) -> None:
    if at(source, 0).word == GROUP:
        read_query(source, effects)
    else:
        effects.read(at(source, 0).name)
    effects.transfer(texts(destination), operation, writes=True)


def _unload(terms: Sequence[Term], effects: Effects) -> None:
    source = at(terms, 1)
    # Redshift takes the query as a string; Athena does not.
    if (query := at(source.inner, 0)).word == STRING:
        chunks = split(query.text.replace("\\'", "'"), effects.dialect)
        source = Term(GROUP, inner=[term for chunk in chunks for term in read_terms(chunk)])
    _export([source], terms[3:4], "UNLOAD", effects)


def _export_data(terms: Sequence[Term], effects: Effects) -> None:
    query = _defining_query(terms, 1)
    effects.transfer(texts(terms[: len(terms) - len(query)]), "EXPORT", writes=True)
    read_query(query, effects)


def _load(terms: Sequence[Term], effects: Effects) -> None:
    into = find(terms, "INTO", "OVERWRITE")
    name = skip(terms, into, keywords("INTO OVERWRITE TEMP TABLE"))
    if any(term.word == "TEMP" for term in terms[into:name]):
        effects.make_temporary(at(terms, name).parts)
    effects.write(at(terms, name).name, "LOAD")
    effects.transfer(texts(terms), "LOAD", writes=False)


def _bulk_insert(terms: Sequence[Term], effects: Effects) -> None:
    effects.write(at(terms, 2).name, "LOAD")
    effects.transfer(texts(terms[3:5]), "LOAD", writes=False)


COMMANDS: dict[str, Callable[[Sequence[Term], Effects], None]] = {
    "ALTER": _alter,
    "BULK": _bulk_insert,
    "CACHE": _create,
    "COPY": _copy,
    "CREATE": _create,
    "DROP": _drop,
    "EXPORT": _export_data,
    "LOAD": _load,
    "REFRESH": _refresh,
    "RENAME": _rename,
    "SP_RENAME": _sp_rename,
    "TRUNCATE": _truncate,
    "UNLOAD": _unload,
}
"""How to read a statement, by its first word."""
