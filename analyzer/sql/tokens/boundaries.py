"""Finds where statements start inside a chunk.

Semicolons don't separate them all: T-SQL needs none, and procedural code puts a statement straight after THEN, LOOP
or BEGIN.
"""

from collections.abc import Iterator, Sequence

from analyzer.sql.tokens.commands import read_header
from analyzer.sql.tokens.terms import GROUP, MARKER, STRING, Term, at, keywords, skip
from analyzer.sql.tokens.words import CHANGES, INERT, NO_ALIAS, SET_OPERATORS, starts_change, starts_ctes

_BEFORE_STATEMENT = keywords("BEGIN THEN ELSE LOOP DO AS") | {""}
_AWAIT_QUERY = keywords("WITH INSERT REPLACE UPSERT")
_SECOND_WORDS = {
    "BULK": ("INSERT",),
    "EXPORT": ("DATA",),
    "LOAD": ("DATA", "XML"),
    "REFRESH": ("MATERIALIZED",),
    "RENAME": ("TABLE", "TABLES"),
    "TRUNCATE": ("TABLE",),
}
_CANDIDATES = CHANGES | keywords(
    """SELECT WITH VALUES CREATE ALTER DROP COPY UNLOAD PERFORM EXEC EXECUTE FETCH
    GRANT REVOKE DENY SET DECLARE IF WHILE RETURN"""
).union(_SECOND_WORDS)


def statements_in(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    """The runs of `terms` that are one statement each, or procedural words between statements."""
    start, verb, awaits = 0, "", False
    for index, term in enumerate(terms):
        word = term.word
        if index == start:
            verb, awaits = word, word in _AWAIT_QUERY or word in ("FROM", MARKER)
            continue
        if word == GROUP and verb != "WITH" and terms[index - 1].word not in ("AS", "MATERIALIZED", MARKER):
            awaits = awaits and at(term.inner, 0).word != "SELECT"
        if word not in _CANDIDATES:
            continue
        if _continues(terms, index, verb, awaits):
            awaits = word in _AWAIT_QUERY
            verb = word if word in CHANGES and verb in ("WITH", MARKER) else verb
        elif _starts(terms, index, verb):
            yield terms[start:index]
            start, verb, awaits = index, word, word in _AWAIT_QUERY
    yield terms[start:]


def _continues(terms: Sequence[Term], index: int, verb: str, awaits: bool) -> bool:
    word, before = terms[index].word, terms[index - 1].word
    if word in CHANGES:
        if verb == "MERGE":
            return before == "THEN"
        return (verb in ("FROM", "BULK") or (awaits and verb in ("WITH", MARKER))) and starts_change(terms, index)
    if word in ("SELECT", "WITH", "VALUES"):
        joined = before in SET_OPERATORS or before in ("ALL", "DISTINCT", "NAME", ">", MARKER)
        defines = verb in ("CREATE", "ALTER", "EXPORT", "CACHE") and before == "AS"
        opens = word != "WITH" or starts_ctes(terms, index)
        return opens and (awaits or joined or defines or (verb == "INSERT" and _is_insert_all(terms, index)))
    return False


def _is_insert_all(terms: Sequence[Term], index: int) -> bool:
    return terms[index].word == "SELECT" and at(terms, 1).word in ("ALL", "FIRST")


def _starts(terms: Sequence[Term], index: int, verb: str) -> bool:
    """Whether a new statement starts at `index`, after one that began with `verb`."""
    word, before, following = terms[index].word, terms[index - 1].word, at(terms, index + 1)
    if before in (",", "GRANT", "REVOKE", "DENY") or (verb in INERT and not _starts_line(terms, index)):
        return False
    if word in CHANGES:
        return starts_change(terms, index) and (verb != "ALTER" or at(terms, index + 2).word != "=")
    if word == "SELECT":
        is_apart = verb not in ("CREATE", "CACHE") or _is_complete(terms, index)
        return is_apart and following.word not in ("ON", "TO", "USING")
    if word == "WITH":
        return starts_ctes(terms, index)
    if word in ("CREATE", "ALTER", "DROP"):
        # `ALTER TABLE t DROP event` drops a column.
        is_action = verb == "ALTER" and word != "CREATE" and following.word not in ("TABLE", "VIEW", "PROCEDURE")
        # `ALTER PUBLICATION p DROP TABLE t` leaves the table.
        is_action |= verb == "ALTER" and at(terms, 1).word in ("PUBLICATION", "EXTENSION") and index == 3
        is_namespace = before in _BEFORE_STATEMENT and following.word in ("SCHEMA", "DATABASE", "SEQUENCE")
        return before != "OR" and not is_action and (is_namespace or read_header(terms, index) is not None)
    if word in ("GRANT", "REVOKE", "DENY"):
        return _starts_line(terms, index) and following.word not in (",", "FROM", "AS", "=")
    if word in ("TRUNCATE", "COPY", "UNLOAD", "PERFORM") and before in _BEFORE_STATEMENT:
        # After THEN, these may also be a CASE's function or column.
        is_operand = following.word in ("END", "ELSE", "WHEN", "FROM", ",", "")
        return not is_operand and (following.word != GROUP or word != "TRUNCATE")
    return following.word in _SECOND_WORDS.get(word, ()) or _starts_procedural(terms, index, verb)


def _starts_procedural(terms: Sequence[Term], index: int, verb: str) -> bool:
    word, before, following = terms[index].word, terms[index - 1].word, at(terms, index + 1)
    if word == "FETCH":
        return any(term.word in ("FROM", "INTO") for term in terms[index : index + 4])
    if word in ("SET", "DECLARE"):
        return following.word.startswith("@") and (verb != "UPDATE" or word == "DECLARE")
    if word in ("EXEC", "EXECUTE"):
        is_name = bool(following.parts) and following.word not in NO_ALIAS | {"FUNCTION", "PROCEDURE"}
        return before != "SELECT" and (is_name or following.word in (GROUP, STRING))
    if word not in ("IF", "WHILE", "RETURN"):
        return False
    # A condition differs from the function IF() and from DDL's `IF EXISTS name`.
    condition = skip(terms, index + 1, keywords("NOT EXISTS"))
    if following.word == GROUP:
        return at(following.inner, 0).word == "SELECT" or verb in ("DROP", "TRUNCATE")
    if condition > index + 1:
        return at(terms, condition).word == GROUP
    return word != "RETURN" and before != "END" and _starts_line(terms, index)


def _starts_line(terms: Sequence[Term], index: int) -> bool:
    return terms[index].line > terms[index - 1].line


def _is_complete(terms: Sequence[Term], index: int) -> bool:
    """Whether the CREATE before a SELECT is over. MySQL's `CREATE TABLE t SELECT` has no AS; T-SQL, no semicolon."""
    for back in range(index - 1, -1, -1):
        if terms[back].word in ("SELECT", "INDEX"):
            return True
        if terms[back].word == "CREATE":
            break
    return terms[index - 1].word == GROUP and _starts_line(terms, index)
