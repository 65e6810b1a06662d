"""Names and FROM lists, as sqlglot's nodes hold them."""

from collections.abc import Iterator

from sqlglot import exp

from analyzer.sql.names import Name


class Unreliable(Exception):
    """The tree is not one whose tables we can be sure of, so the token reader takes the statement."""


def table_name(node: exp.Expr | None) -> Name:
    """The name of a table, with or without a list of columns."""
    table = node.this if isinstance(node, exp.Schema) else node
    if not isinstance(table, exp.Table) or table.this is None:
        raise Unreliable
    outer = [table.args.get(key) for key in ("catalog", "db")]
    if outer[0] and not outer[1]:
        # T-SQL's `shop..orders`.
        outer[1] = exp.to_identifier("dbo")
    return tuple(part for each in (*outer, table.this) if each for part in _parts(each))


def _parts(node: object) -> Name:
    if isinstance(node, exp.Dot):
        return _parts(node.this) + _parts(node.expression)
    # A string in a table's place may be a file, a URL or, in SQLite, a name.
    if not isinstance(node, exp.Identifier) or node.name.startswith("'"):
        raise Unreliable
    # sqlglot takes the `#` off T-SQL's temporary tables, and joins BigQuery's `INFORMATION_SCHEMA.JOBS` into one part.
    name = "#" * bool(node.args.get("temporary") or node.args.get("global_")) + node.name.lower()
    return tuple(name.split(".")) if name.startswith("information_schema.") else (name,)


def is_function(table: exp.Table) -> bool:
    """Whether it is a call, as in `FROM generate_series(1, 3)`."""
    return isinstance(table.this, exp.Func)


def from_items(node: exp.Expr) -> Iterator[exp.Expr]:
    """The tables, subqueries and functions that a query or change lists, in order. Joins are flattened."""
    while isinstance(node, exp.SetOperation | exp.Subquery | exp.CTE):
        node = node.this
    if isinstance(node, exp.Table):
        yield from joined(node)
        return
    for key in ("this", "from_", "joins", "using"):
        value = node.args.get(key)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, exp.Expr):
                yield from joined(item)


def joined(item: exp.Expr) -> Iterator[exp.Expr]:
    """An item of a FROM list and those joined to it, also in parentheses: `(a JOIN b) JOIN c` gives three."""
    if isinstance(item, exp.From | exp.Join) or (isinstance(item, exp.Subquery) and _holds_tables(item)):
        yield from joined(item.this)
    else:
        yield item
    for join in item.args.get("joins") or ():
        yield from joined(join)


def _holds_tables(subquery: exp.Subquery) -> bool:
    inner = subquery.this
    return isinstance(inner, exp.Table) or bool(
        isinstance(inner, exp.Subquery) and (inner.args.get("joins") or _holds_tables(inner))
    )


def ancestry(node: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Each ancestor, from the parent up, with its child that leads to `node`."""
    while node.parent is not None:
        yield node.parent, node
        node = node.parent
