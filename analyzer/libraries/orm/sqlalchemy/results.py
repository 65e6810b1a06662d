"""What running a statement gives, so that rows keep their types."""

from analyzer.evaluate.domain.values import Arguments, Const, Handle, Seq, Value, each_option, handle, many
from analyzer.libraries.orm.sqlalchemy.handles import RESULT, ROW, STORED
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word, walk, words_in

ONE_ROW = frozenset({"first", "one", "one_or_none", "fetchone", "get", "get_or_404", "first_or_404", "one_or_404"})
ALL_ROWS = frozenset({"all", "fetchall", "fetchmany"})
ONE_SCALAR = frozenset({"scalar", "scalar_one", "scalar_one_or_none"})
_SAME_ROWS = frozenset({"unique", "tuples", "yield_per", "freeze", "paginate", "prev", "next"})


def first_column(row: Value) -> Value:
    return each_option(row, lambda each: each.items[0] if type(each) is Seq and each.items else each)


def unwrapped(row: Value) -> Value:
    """The entity alone, if the row holds only one: `Query` and SQLModel's `exec` do not wrap it in a tuple."""
    return row.items[0] if type(row) is Seq and len(row.items) == 1 and row.items[0] != STORED else row


def result_of(row: Value) -> Handle:
    return handle(RESULT, {ROW: row})


def fetch(result: Handle, method: str, arguments: Arguments) -> Value:
    row = result.need(ROW)
    if method in ONE_ROW:
        return row
    if method in ALL_ROWS:
        return many(row)
    if method in ONE_SCALAR:
        return first_column(row)
    if method == "scalars" and arguments.get(0, "index") in (None, Const(0)):
        return result_of(first_column(row))
    if method == "partitions":
        return many(many(row))
    return result if method in _SAME_ROWS else STORED


def fetches(expression: nodes.Expr, several: bool) -> bool:
    """Whether an expression is a whole query, without loader options, that gives a row or several."""
    method = next(words_in(expression), "")
    if type(expression) is not nodes.Call or not (several or method in ONE_ROW | ONE_SCALAR):
        return False
    words = {last_word(each) for each in walk([expression])}
    is_by_key = method in ("get", "get_or_404") and len(expression.args) == 2 and not expression.keywords
    is_query = "select" in words or "query" in list(words_in(expression))[:-1]
    return "options" not in words and (is_query or (is_by_key and last_word(expression.args[0])[:1].isupper()))
