"""Finds the columns that DDL defines, adds, drops and renames. Like dependencies, they are read from its terms."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.sql.ddl.types import column_type
from analyzer.sql.effects import Effects, column_definition
from analyzer.sql.model import Definition
from analyzer.sql.tokens.commands import Header
from analyzer.sql.tokens.terms import GROUP, STRING, Term, at, find, keywords, listed, skip

_BEFORE_NAME = keywords("COLUMN COLUMNS IF NOT EXISTS")
_CONSTRAINTS = keywords("CONSTRAINT PRIMARY FOREIGN UNIQUE")
# These are names of columns too, so what follows decides.
_INDEXES = keywords("KEY INDEX FULLTEXT SPATIAL CHECK EXCLUDE PERIOD PROJECTION")
_OTHER_PARTS = keywords("PARTITION PARTITIONING SUBPARTITION SYSTEM ROW CLUSTERING SEARCH UNUSED STATISTICS DEFAULT")
_ACTIONS = keywords(
    """ADD DROP RENAME CHANGE ALTER MODIFY SET RESET ENABLE DISABLE OWNER VALIDATE ALGORITHM LOCK ENGINE CONVERT COMMENT
    AUTO_INCREMENT CHARACTER CHARSET COLLATE DEFAULT FORCE ORDER ROW_FORMAT REPLICA CLUSTER INHERIT NO ATTACH DETACH"""
)


def table_columns(terms: Sequence[Term], header: Header, effects: Effects) -> Iterator[Definition]:
    """What a CREATE or ALTER of a table or view says of columns. Those of a defining query come from its tree."""
    creates = terms[0].word == "CREATE"
    table = effects.node(header.name.parts, creates=creates)
    if table is None or header.temporary:
        return
    if creates and header.kind == "table" and at(terms, 2).word == "REPLACE":
        yield Definition("drop", f"{table}#{ALL_COLUMNS}", "column")
    rest = terms[header.rest :]
    if (at(rest, 0).word, at(rest, 1).word) == ("ON", "CLUSTER"):
        rest = rest[3:]
    yield from _created(table, rest, effects) if creates else _altered(table, rest)


def _created(table: str, rest: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    first, second = at(rest, 0), at(rest, 1)
    # SQLite's virtual tables list their columns among the arguments of a module.
    group = at(rest, 2) if first.word == "USING" else first
    if first.word in ("LIKE", "CLONE"):
        yield from _copy(table, second, effects)
    elif (first.word, second.word) == ("PARTITION", "OF"):
        yield from _copy(table, at(rest, 2), effects, follows=True)
    elif group.word == GROUP and at(group.inner, 0).word not in ("SELECT", "WITH", GROUP):
        for item in listed(group.inner):
            if at(item, 0).word == "LIKE":
                yield from _copy(table, at(item, 1), effects)
            elif at(item, 1).word != "=":
                yield from _added(table, item)
        # Hive's partition columns stand apart.
        for item in listed(at(rest, find(rest, "PARTITIONED") + 2).inner):
            yield from _added(table, item) if at(item, 1).word != GROUP else ()
    for parent in listed(at(rest, find(rest, "INHERITS") + 1).inner):
        yield from _copy(table, at(parent, 0), effects, follows=True)


def _copy(table: str, source: Term, effects: Effects, *, follows: bool = False) -> Iterator[Definition]:
    """With `follows`, the table also gets the columns that the source gains later."""
    if node := effects.node(source.parts):
        column = f"{table}#{ALL_COLUMNS}"
        yield Definition("create", column, "column", relation="inheritance" if follows else "", target=node)
    else:
        yield column_definition("create", table, UNKNOWN_COLUMN)


def _added(table: str, item: Sequence[Term]) -> Iterator[Definition]:
    if (name := _name(at(item, 0))) and not _is_constraint(item):
        column = column_definition("create", table, name)
        yield column
        yield from column_type(column.resource, at(item, 1))


def _is_constraint(item: Sequence[Term]) -> bool:
    """`KEY by_name (name)` is an index, and `key varchar(20)` a column."""
    first, second, third = (at(item, index) for index in range(3))
    if first.word not in _INDEXES:
        return first.word in _CONSTRAINTS
    lists_names = third.word == GROUP and at(third.inner, 0).word not in ("0", "MAX", STRING)
    return second.word in (GROUP, "KEY", "INDEX", "USING", "FOR") or third.word == "USING" or lists_names


def _altered(table: str, rest: Sequence[Term]) -> Iterator[Definition]:
    verb = ""
    for action in listed(rest):
        action = action[skip(action, 0, keywords("WITH NOCHECK CHECK *")) :] if not verb else action
        if at(action, 0).word in _ACTIONS:
            verb, action = action[0].word, action[1:]
        # Without a verb it goes on from the action before, as in T-SQL's `DROP COLUMN a, b`.
        start = skip(action, 0, _BEFORE_NAME)
        is_column = at(action, 0).word in ("COLUMN", "COLUMNS")
        first = at(action, start)
        if verb == "ADD" and (is_column or first.word not in _OTHER_PARTS):
            for item in listed(first.inner) if first.word == GROUP else [action[start:]]:
                yield from _added(table, item)
        elif verb == "DROP" and (is_column or not _drops_other(action[start:])):
            names = [at(item, 0) for item in listed(first.inner)] if first.word == GROUP else [first]
            drops = (column_definition("drop", table, name) for name in map(_name, names) if name)
            yield from (replace(each, cascade=at(action, start + 1).word == "CASCADE") for each in drops)
        elif verb == "ALTER" and _name(first):
            given = action[skip(action, start + 1, keywords("SET DATA")) :]
            if at(given, 0).word == "TYPE":
                column = column_definition("create", table, _name(first))
                yield from column_type(column.resource, at(given, 1), replaces=True)
        elif verb == "DROP":
            verb = "OTHER"
        elif verb == "CHANGE" and _name(at(action, start + 1)):
            yield from _renamed(table, first, action[start + 1])
        elif verb == "RENAME" and at(action, start + 1).word == "TO" and first.word not in ("TO", "AS"):
            yield from _renamed(table, first, at(action, start + 2))


def _drops_other(action: Sequence[Term]) -> bool:
    first = at(action, 0).word
    has_more = at(action, 1).word not in ("", "CASCADE", "RESTRICT")
    return first in _CONSTRAINTS or (has_more and (first in _INDEXES or first in _OTHER_PARTS))


def _renamed(table: str, old: Term, new: Term) -> Iterator[Definition]:
    if _name(old) and _name(new) and _name(old) != _name(new):
        yield column_definition("rename", table, _name(old), _name(new))


def _name(term: Term) -> str:
    """SQLite takes a string for a name. A dotted name is a field of a column."""
    if term.word == STRING:
        return term.text.lower() if term.text.isidentifier() else ""
    return term.parts[0] if len(term.parts) == 1 else ""


def renamed_by_procedure(terms: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    """T-SQL's `sp_rename 'orders.total', 'amount', 'COLUMN'`."""
    texts = [term.text.lower().replace("[", "").replace("]", "") for term in terms if term.word == STRING]
    if texts[2:] == ["column"]:
        *table, old = texts[0].split(".")
        if node := effects.node(tuple(table)):
            yield column_definition("rename", node, old, texts[1])
