"""Finds the keys and indexes that DDL adds and drops, with the columns that each needs."""

from collections.abc import Iterator, Sequence

from analyzer.flows.schema.changes import Relation
from analyzer.sql.effects import Effects
from analyzer.sql.model import Definition
from analyzer.sql.tokens.commands import Header
from analyzer.sql.tokens.terms import GROUP, Term, at, find, keywords, listed, skip

_BEFORE_INDEX = keywords("OR REPLACE UNIQUE CLUSTERED NONCLUSTERED FULLTEXT SPATIAL BITMAP")
_BEFORE_NAME = keywords("ADD ALTER MODIFY COLUMN CONCURRENTLY IF NOT EXISTS ONLY")
_RELATIONS: dict[str, Relation] = {
    "PRIMARY": "primary-key",
    "UNIQUE": "unique",
    "KEY": "index",
    "INDEX": "index",
    "FULLTEXT": "index",
    "SPATIAL": "index",
}


def keys_of(terms: Sequence[Term], header: Header | None, effects: Effects) -> Iterator[Definition]:
    """Those of a CREATE, ALTER or DROP. `header` is None unless it is about a table, view, trigger or routine."""
    if header is None:
        yield from _index(terms, effects)
        return
    verb, rest = terms[0].word, terms[header.rest :]
    if header.kind != "table" or header.temporary or verb == "DROP":
        return
    table = effects.node(header.name.parts, creates=verb == "CREATE")
    for item in listed(at(rest, 0).inner if verb == "CREATE" else rest) if table else ():
        if table and at(item, 0).word == "DROP":
            yield from _dropped(table, item)
        elif table and (verb == "CREATE" or at(item, 0).word in ("ADD", "MODIFY")):
            yield from _in_table(table, item[skip(item, 0, _BEFORE_NAME) :], effects)


def _index(terms: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    word = skip(terms, 1, _BEFORE_INDEX)
    if at(terms, word).word != "INDEX":
        return
    start, on = skip(terms, word + 1, _BEFORE_NAME), find(terms, "ON", start=word)
    target = skip(terms, on + 1, _BEFORE_NAME)
    if terms[0].word == "DROP":
        # The statement need not say whose index it is, so the index stands in for the table.
        for name in (name for item in listed(terms[start:on]) for name in at(item, 0).parts[-1:]):
            yield Definition("detach", f"db:{name}", "index", relation="index", name=name)
    elif terms[0].word == "CREATE" and (table := effects.node(at(terms, target).parts)):
        name = "".join(at(terms, start).parts[-1:]) if start < on else ""
        relation: Relation = "unique" if find(terms, "UNIQUE") < word else "index"
        columns = _words(terms[find(terms, GROUP, start=target) :])
        yield Definition("depend", table, "table", relation=relation, name=name, columns=columns)


def _in_table(table: str, item: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    """A constraint of the table, or the constraints in a column's definition."""
    name = ""
    if at(item, 0).word == "CONSTRAINT":
        name, item = "".join(at(item, 1).parts), item[2:]
    group = find(item, GROUP)
    columns = _words(item[group : group + 1])
    # `key varchar(20)` is a column.
    if at(item, 0).word in _RELATIONS and columns:
        given = [each.parts[0] for each in item[1:group] if each.parts and each.word not in _RELATIONS]
        name = name or "".join(given[:1])
        yield Definition("depend", table, "table", relation=_RELATIONS[item[0].word], name=name, columns=columns)
        return
    for index, term in enumerate(item[1:], 1):
        if term.word in ("PRIMARY", "UNIQUE"):
            yield Definition("depend", table, "table", relation=_RELATIONS[term.word], columns=item[0].parts[-1:])
        if term.word == "AS" and (computed_from := _words(at(item, index + 1).inner)):
            # A generated column needs them as an index on its expression would.
            yield Definition(
                "depend", table, "table", relation="index", name="".join(item[0].parts), columns=computed_from
            )
        referred = _words(at(item, index + 2).inner) if term.word == "REFERENCES" else ()
        if referred and (other := effects.node(at(item, index + 1).parts)):
            yield Definition("depend", other, "table", relation="reference", target=table, columns=referred)


def _dropped(table: str, item: Sequence[Term]) -> Iterator[Definition]:
    what = at(item, 1).word
    if what == "PRIMARY":
        yield Definition("detach", table, "table", relation="primary-key")
    elif what in ("CONSTRAINT", "INDEX", "KEY"):
        for name in at(item, skip(item, 2, _BEFORE_NAME)).parts[-1:]:
            yield Definition("detach", table, "table", relation="index", name=name)


def _words(terms: Sequence[Term]) -> tuple[str, ...]:
    """Every name, at any depth. Those that are no columns, such as `lower` or `desc`, match none later."""
    found = (word for term in terms for word in (_words(term.inner) if term.inner else term.parts[-1:]))
    return tuple(dict.fromkeys(found))
