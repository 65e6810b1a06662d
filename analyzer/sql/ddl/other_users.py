"""Objects that use a table and hold no statement: policies, publications, streams and synonyms.

Each is recorded as a routine is, since its own users are not known either.
"""

from collections.abc import Iterator, Sequence

from analyzer.sql.effects import Effects
from analyzer.sql.model import Definition
from analyzer.sql.names import Name, object_name
from analyzer.sql.tokens.query import read_query
from analyzer.sql.tokens.terms import GROUP, Term, at, find, keywords, listed, skip

_BEFORE_OBJECT = keywords("OR REPLACE PUBLIC EDITIONABLE")
_BEFORE_NAME = keywords("IF NOT EXISTS")
_BEFORE_TABLE = keywords("TABLE ONLY")


def other_users(terms: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    """What a CREATE, ALTER or DROP does to them. `effects` only tells how names are looked up."""
    verb, index = terms[0].word, skip(terms, 1, _BEFORE_OBJECT)
    sort, rest = at(terms, index).word, terms[skip(terms, index + 1, _BEFORE_NAME) :]
    if sort not in ("POLICY", "PUBLICATION", "STREAM", "SYNONYM") or not at(rest, 0).parts:
        return
    user = f"db:{object_name(rest[0].parts)}"
    if verb == "DROP" or (verb == "ALTER" and (at(rest, 1).word, at(rest, 2).word) == ("SET", "TABLE")):
        yield Definition("drop", user, "routine")
    if verb != "DROP" and at(rest, 1).word != "DROP":
        tables = _read_by_policy(rest, effects) if sort == "POLICY" else map(effects.node, _listed_tables(sort, rest))
        for table in filter(None, tables):
            yield Definition("depend", user, "routine", relation="routine", target=table)


def _listed_tables(sort: str, rest: Sequence[Term]) -> list[Name]:
    start = find(rest, "FOR") + 1 if sort == "SYNONYM" else find(rest, "TABLE")
    return [at(item, skip(item, 0, _BEFORE_TABLE)).parts for item in listed(rest[start:])]


def _read_by_policy(rest: Sequence[Term], effects: Effects) -> list[str | None]:
    """Without the table that it guards, with which it goes."""
    inner = Effects(effects.dialect, set(effects.temporary), effects.procedural, effects.search_path)
    read_query([term for term in rest if term.word == GROUP], inner)
    own = effects.node(at(rest, find(rest, "ON") + 1).parts)
    return [each.resource for each in inner.accesses if each.resource != own]
