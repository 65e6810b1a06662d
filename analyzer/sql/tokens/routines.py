"""Finds the body of a routine or trigger, and follows its blocks."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from analyzer.sql.dialects import Dialect
from analyzer.sql.tokens.commands import Header, read_header
from analyzer.sql.tokens.terms import GROUP, STRING, Term, at, find, keywords, skip
from analyzer.sql.tokens.words import INERT

Extent = Literal["statement", "block", "batch"]
"""Where a routine's body ends. `statement`: at the first semicolon outside a block. `block`: the same, once the
declarations before its BEGIN are over. `batch`: at GO or `/`."""

_OPENS_NO_BLOCK = keywords("TRAN TRANSACTION WORK DISTRIBUTED DEFERRED IMMEDIATE EXCLUSIVE ISOLATION READ , FROM = AS")
_CLOSES_NO_BLOCK = keywords("IF LOOP WHILE REPEAT FOR")
_STARTS_BODY = keywords("BEGIN SELECT INSERT UPDATE DELETE REPLACE MERGE WITH RETURN DECLARE CALL SET IF COPY TRUNCATE")
_ALTERED_IN_A_BATCH = keywords("PROC PROCEDURE FUNCTION TRIGGER")
_BEFORE_EVENT = keywords("AFTER BEFORE OF OR FOR ON ,")
_BEFORE_OTHER_AS = keywords("EXECUTE EXEC NEW OLD ROW")


class Body(Struct):
    """What follows a routine's header in its chunk: `terms` to be read as statements, or a `quoted` text."""

    terms: Sequence[Term] = ()
    quoted: Term | None = None
    extent: Extent = "statement"


def next_routine(terms: Sequence[Term], start: int) -> tuple[int, Header | None]:
    """Where the next routine or trigger is defined, or the length of `terms`."""
    for index in range(start, len(terms)) if at(terms, 0).word not in INERT else ():
        word = terms[index].word
        alters = word == "ALTER" and (index == 0 or at(terms, index + 1).word in _ALTERED_IN_A_BATCH)
        if (word == "CREATE" or alters) and (header := read_header(terms, index)):
            redefines = word == "CREATE" or find(terms, "AS", start=index) < len(terms)
            if header.kind in ("routine", "trigger") and redefines:
                return index, header
    return len(terms), None


def find_body(terms: Sequence[Term], header: Header, dialect: Dialect) -> Body:
    """The body in `terms`, which hold one routine from its CREATE on."""
    conditions: list[Term] = []
    for index in range(header.rest, len(terms)):
        term, before = terms[index], terms[index - 1].word
        if before == "AS" and (quoted := at(terms, skip(terms, index, keywords("E R")))).word == STRING:
            return Body(quoted=quoted)
        if before in ("AS", "IS") and _ends_header(terms, index - 1):
            return Body(terms[index:], extent=_extent(terms[: header.rest], term, dialect))
        if term.word in _STARTS_BODY and before not in _BEFORE_EVENT and _starts_body(terms, index):
            return Body([*conditions, *terms[index:]], extent="block" if term.word == "DECLARE" else "statement")
        if term.word == GROUP and before in ("DO", "INSTEAD", "ALSO"):
            return Body(term.inner)
        if term.word == GROUP and terms[index - 1].word in ("WHEN", "EXISTS", "NOT"):
            conditions.append(term)
    return Body(conditions)


def transition_tables(terms: Sequence[Term]) -> list[Term]:
    """The names that a trigger gives to its changed rows, as in `REFERENCING NEW TABLE AS added`."""
    return [
        at(terms, skip(terms, index + 1, keywords("AS")))
        for index in range(find(terms, "REFERENCING") + 1, find(terms, "EXECUTE", "BEGIN"))
        if terms[index].word == "TABLE"
    ]


def is_sql_language(terms: Sequence[Term]) -> bool:
    """Whether the quoted body of a routine or DO block is SQL."""
    language = at(terms, find(terms, "LANGUAGE") + 1)
    return (language.text or language.word).upper() in ("", "SQL", "PLPGSQL")


def depth_after(statement: Sequence[Term], depth: int, last: Term) -> int:
    """How many blocks are open after a statement. A BEGIN that is its chunk's `last` term starts a transaction."""
    for index, term in enumerate(statement):
        if term.word == "BEGIN":
            is_block = at(statement, index + 1).word not in _OPENS_NO_BLOCK and at(statement, index - 1).word != ","
            depth += is_block and term is not last
        elif term.word == "CASE":
            depth += at(statement, index - 1).word != "END"
        elif term.word == "END" and at(statement, index + 1).word not in _CLOSES_NO_BLOCK:
            depth = max(depth - 1, 0)
    return depth


def _ends_header(terms: Sequence[Term], index: int) -> bool:
    """Whether the body follows this AS or IS. Not so in `EXECUTE AS OWNER`, `@n AS int` or a rule's `AS ON INSERT`."""
    before = terms[index - 1].word
    names_rows = before == "TABLE" and at(terms, index - 2).word in ("NEW", "OLD")
    if before in _BEFORE_OTHER_AS or before.startswith("@") or names_rows:
        return False
    return at(terms, index + 1).word not in ("ON", "NULL", "NOT", "DISTINCT", "TRUE", "FALSE")


def _starts_body(terms: Sequence[Term], index: int) -> bool:
    """Whether a statement's verb stands at `index`, rather than an option or the event that fires a trigger."""
    if terms[index].word in ("SET", "WITH", "RETURN"):
        end = find(terms, "AS", "IS", "BEGIN", start=index)
        return end == len(terms) or at(terms, end + 1).word in ("NULL", "NOT")
    return at(terms, index + 1).word not in ("ON", "OF", "OR", "AS", ",")


def _extent(header: Sequence[Term], first: Term, dialect: Dialect) -> Extent:
    if dialect.name in ("tsql", "oracle") or find(header, "PACKAGE") < len(header):
        return "batch"
    is_single = first.word in (GROUP, "BEGIN", "RETURN") or find(header, "TASK", "PIPE", "MACRO", "TABLE") < len(header)
    return "statement" if is_single else "block"
