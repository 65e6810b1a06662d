"""The Django queries that give rows without any of their related rows."""

from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_FETCHING = frozenset({"get", "first", "last", "latest", "earliest"})
_SHORTCUTS = frozenset({"get_object_or_404"})
_PLAIN = _FETCHING | {"objects", "all", "filter", "exclude", "order_by", "distinct", "annotate", "select_for_update"}


def fetches(expression: nodes.Expr, several: bool) -> bool:
    return _is_plain_query(expression) and (several or next(words_in(expression), "") in _FETCHING | _SHORTCUTS)


def _is_plain_query(expression: nodes.Expr) -> bool:
    """Whether it is `Model.objects` with calls that load no related row, or a shortcut that is given a model."""
    *methods, start = list(words_in(expression)) or [""]
    if start in _SHORTCUTS and type(expression) is nodes.Call and not methods:
        return bool(expression.args) and next(words_in(expression.args[0]), "")[:1].isupper()
    chain = methods[: methods.index("objects") + 1] if "objects" in methods else []
    return bool(chain) and _PLAIN.issuperset(chain)
