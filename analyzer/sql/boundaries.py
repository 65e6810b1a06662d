"""Finds where statements start inside a chunk.

Semicolons don't separate them all: T-SQL needs none, and procedural code puts a statement straight after THEN, LOOP
or BEGIN.
"""

from collections.abc import Iterator, Sequence

from analyzer.sql.commands import read_header
from analyzer.sql.terms import GROUP, MARKER, STRING, Term, at, keywords, skip
from analyzer.sql.words import CHANGES, INERT, NO_ALIAS, SET_OPERATORS, starts_change, starts_ctes

_BEFORE_STATEMENT = keywords("BEGIN THEN ELSE LOOP DO AS") | {""}
_AWAIT_QUERY = keywords("WITH INSERT REPLACE UPSERT")
_EXISTS = keywords("NOT EXISTS")
_COMMANDS = {
    "BULK": "INSERT",
    "EXPORT": "DATA",
    "LOAD": "DATA XML",
    "REFRESH": "MATERIALIZED",
    "RENAME": "TABLE TABLES",
    "TRUNCATE": "TABLE",
}
_CANDIDATES = CHANGES | keywords(
    "SELECT WITH VALUES CREATE ALTER DROP COPY UNLOAD PERFORM EXEC EXECUTE FETCH GRANT REVOKE DENY SET DECLARE IF WHILE"
).union(_COMMANDS)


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
    word, before, following = terms[index].word, terms[index - 1].word, at(terms, index + 1)
    on_new_line = terms[index].line > terms[index - 1].line
    if before in (",", "GRANT", "REVOKE", "DENY") or (verb in INERT and not on_new_line):
        return False
    if word in CHANGES:
        return starts_change(terms, index) and (verb != "ALTER" or at(terms, index + 2).word != "=")
    if word == "SELECT":
        # MySQL's `CREATE TABLE t SELECT` has no AS; in T-SQL, that is two statements.
        is_apart = verb not in ("CREATE", "CACHE") or _is_complete(terms, index)
        return is_apart and following.word not in ("ON", "TO", "USING")
    if word == "WITH":
        return starts_ctes(terms, index)
    if word in ("CREATE", "ALTER", "DROP"):
        # `ALTER TABLE t DROP event` drops a column.
        is_action = verb == "ALTER" and word != "CREATE" and following.word not in ("TABLE", "VIEW", "PROCEDURE")
        return before != "OR" and not is_action and read_header(terms, index) is not None
    if word == "FETCH":
        return any(term.word in ("FROM", "INTO") for term in terms[index : index + 4])
    if word in ("IF", "WHILE"):
        # Unlike the function IF() and DDL's `IF EXISTS name`.
        condition = skip(terms, index + 1, _EXISTS)
        tests_rows = condition > index + 1 and at(terms, condition).word == GROUP
        return tests_rows or (on_new_line and following.word != GROUP and condition == index + 1 and before != "END")
    if word in ("SET", "DECLARE"):
        return following.word.startswith("@") and (verb != "UPDATE" or word == "DECLARE")
    if word in ("GRANT", "REVOKE", "DENY"):
        return on_new_line and following.word not in NO_ALIAS - {"SELECT", "INSERT", "EXECUTE"} | {","}
    if following.word in _COMMANDS.get(word, "").split():
        return True
    takes_argument = following.word in (GROUP, STRING) or (bool(following.parts) and following.word not in NO_ALIAS)
    if word in ("EXEC", "EXECUTE"):
        return takes_argument and following.word not in ("FUNCTION", "PROCEDURE") and before != "SELECT"
    if word == "PERFORM":
        return before in _BEFORE_STATEMENT
    return word in ("TRUNCATE", "COPY", "UNLOAD") and before in _BEFORE_STATEMENT and bool(following.parts)


def _is_complete(terms: Sequence[Term], index: int) -> bool:
    """Whether the CREATE before `index` has had its query, or is T-SQL's list of columns."""
    for back in range(index - 1, -1, -1):
        if terms[back].word in ("SELECT", "INDEX"):
            return True
        if terms[back].word == "CREATE":
            break
    return terms[index - 1].word == GROUP and terms[index].line > terms[index - 1].line
