"""Tells keywords from names. Few words are reserved in every dialect, so what stands around a word decides."""

from collections.abc import Sequence

from analyzer import limits
from analyzer.sql.tokens.terms import GROUP, MARKER, Term, at, keywords, skip

INERT = keywords("GRANT REVOKE DENY SHOW DESCRIBE DESC COMMENT VACUUM ANALYZE PRAGMA LOCK")
"""Verbs of statements that may name tables, and neither read nor write their rows."""

CHANGES = keywords("INSERT UPDATE DELETE MERGE REPLACE UPSERT")
SET_OPERATORS = keywords("UNION INTERSECT EXCEPT MINUS")

NO_TABLE = SET_OPERATORS | keywords("SELECT FROM WHERE SET VALUES ON JOIN AS WITH USING INTO AND OR NOT NULL LIMIT")
"""Words that never name a table."""

ENDS_FROM = SET_OPERATORS | keywords(
    """SELECT WHERE PREWHERE GROUP ORDER HAVING WINDOW QUALIFY LIMIT OFFSET FETCH FOR SET RETURNING OUTPUT OPTION
    CONNECT DISTRIBUTE CLUSTER SORT SETTINGS VIEW DUPLICATE CONFLICT INSERT LOOP BEGIN DECLARE EXEC EXECUTE PRINT
    RAISERROR THROW RETURN DO |"""
)
"""Words after which a comma no longer separates tables."""

NO_ALIAS = (
    NO_TABLE
    | ENDS_FROM
    | keywords(
        """INNER LEFT RIGHT FULL CROSS OUTER NATURAL STRAIGHT_JOIN LATERAL ARRAY ASOF ANTI SEMI GLOBAL ANY USE FORCE
        IGNORE TABLESAMPLE SAMPLE FINAL PIVOT UNPIVOT START WHEN THEN ELSE END IF WHILE"""
    )
)

_BEFORE_NO_CHANGE = keywords("FOR KEY OF AFTER BEFORE OR GRANT REVOKE DENY , SELECT BY WHERE AND =")
_AFTER_NO_CHANGE = keywords("SET WHERE ON OF AS TO CASCADE RESTRICT NO JOIN UNION VALUES CURRENT_TIMESTAMP NOW WHEN")
# In the middle of a statement, UPDATE is a verb only if SET follows soon, and MERGE only if USING does.
_NEEDS = {"UPDATE": ("SET", MARKER), "MERGE": ("USING", MARKER)}


def starts_change(terms: Sequence[Term], index: int) -> bool:
    """Whether the INSERT, UPDATE, DELETE, MERGE, REPLACE or UPSERT at `index` is a statement's verb."""
    word, before, following = terms[index].word, at(terms, index - 1).word, at(terms, index + 1)
    if before in _BEFORE_NO_CHANGE or following.word in _AFTER_NO_CHANGE:
        return False
    if following.word == "OR":
        return at(terms, index + 2).word in ("REPLACE", "IGNORE", "ABORT", "FAIL", "ROLLBACK", "UPDATE")
    if following.word == GROUP:
        return word in ("UPDATE", "DELETE") and at(terms, index + 2).word != "," and len(following.inner) > 2
    if following.word == "STATISTICS":
        return at(terms, index + 2).word in ("SET", "AS", "WHERE")
    if following.word == "FROM":
        return word == "DELETE"
    if word in ("REPLACE", "UPSERT"):
        return bool(following.parts) and (following.word == "INTO" or not before)
    if (before, word, following.word) == ("COMMIT", "DELETE", "ROWS"):
        return False
    if (
        before
        and word in _NEEDS
        and not any(term.word in _NEEDS[word] for term in terms[index : index + limits.SQL_LOOKAHEAD])
    ):
        return False
    if before == "ON":
        # T-SQL's `SET NOCOUNT ON` needs no semicolon; any other ON belongs to a key or a rule.
        return any(at(terms, index - back).word == "SET" for back in (3, 4)) and at(terms, index - 2).word != "NULL"
    return bool(following.parts) or "://" in following.text


def cte_body(terms: Sequence[Term], index: int) -> int:
    """The index of the body in `name [(columns)] AS [[NOT] MATERIALIZED] (body)`, or 0 if something else is there."""
    if not at(terms, index).parts or terms[index].word in NO_TABLE:
        return 0
    index += 2 if at(terms, index + 1).word == GROUP else 1
    if at(terms, index).word == "USING":
        index += 3
    if at(terms, index).word != "AS":
        return 0
    body = skip(terms, index + 1, keywords(f"NOT MATERIALIZED {MARKER}"))
    return body if at(terms, body).word == GROUP else 0


def starts_ctes(terms: Sequence[Term], index: int) -> bool:
    """Whether the WITH at `index` opens a list of CTEs, rather than hints or options."""
    following = at(terms, index + 1).word
    if index == 0 or following == "RECURSIVE" or cte_body(terms, index + 1):
        return True
    return following == MARKER and bool(cte_body(terms, skip(terms, index + 1, frozenset({MARKER, ","}))))
