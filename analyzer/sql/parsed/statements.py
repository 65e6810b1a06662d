"""What a parsed statement reads, writes and defines."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from sqlglot import exp

from analyzer import limits
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.flows.schema.changes import Kind
from analyzer.sql.dialects import Dialect
from analyzer.sql.effects import Effects, column_definition
from analyzer.sql.model import Definition
from analyzer.sql.names import Name
from analyzer.sql.parsed.columns import ColumnReader
from analyzer.sql.parsed.nodes import Unreliable, table_name
from analyzer.sql.parsed.parser import parse
from analyzer.sql.parsed.relations import Relations
from analyzer.sql.parsed.scopes import Outputs

_KINDS: dict[str, Kind] = {"TABLE": "table", "VIEW": "view"}
_SHAPES_KEPT = 4096
_LONGEST_KEPT = 4096


def read_parsed(code: str, literals: Sequence[str], context: Effects) -> Effects | None:
    """The effects of one statement in the state that `context` holds, or None if its tree does not tell.

    Statements that differ only in spacing, comments, strings or placeholders are parsed once, and share the result.
    """
    if len(code) > limits.SQL_PARSER_LENGTH:
        return None
    shape = " ".join(code.split())
    urls = tuple((f"'{at}'", text) for at, text in enumerate(literals) if "://" in text)
    read = _read_shape if len(shape) <= _LONGEST_KEPT else _read_shape.__wrapped__
    return read(
        shape,
        urls,
        context.dialect,
        frozenset(context.temporary),
        context.procedural,
        context.search_path,
        context.with_columns,
    )


@lru_cache(maxsize=_SHAPES_KEPT)
def _read_shape(
    shape: str,
    urls: tuple[tuple[str, str], ...],
    dialect: Dialect,
    temporary: frozenset[Name],
    procedural: bool,
    search_path: Name,
    with_columns: bool,
) -> Effects | None:
    tree = parse(shape, dialect)
    if tree is None:
        return None
    reader = _Reader(Effects(dialect, set(temporary), procedural, search_path, with_columns), dict(urls))
    try:
        _BY_TYPE.get(type(tree), _Reader.query)(reader, tree)
    except (Unreliable, RecursionError, AttributeError, KeyError):
        # For some broken statements sqlglot gives a tree that lacks a part, such as an INSERT's table.
        return None
    return reader.effects


class _Reader:
    """Adds what a tree does to `effects`. `urls` has the strings that may name a bucket, by their text in the tree."""

    def __init__(self, effects: Effects, urls: dict[str, str]) -> None:
        self.effects = effects
        self.urls = urls

    def query(self, tree: exp.Expr) -> Outputs:
        """Returns the columns of its result, if columns are wanted."""
        if not isinstance(tree, exp.Query | exp.DML | exp.MultitableInserts):
            raise Unreliable
        relations = Relations(tree, self.effects.dialect)
        for table in relations.tables:
            if not table.operation:
                self.effects.read(table.name)
            elif table.operation != "INTO":
                self.effects.write(table.name, table.operation)
        self.effects.may_update += tuple(filter(None, (self.effects.node(each.parts) for each in relations.may_change)))
        outputs = ColumnReader(relations, self.effects).statement(tree) if self.effects.with_columns else Outputs()
        for table in relations.tables:
            if table.operation == "INTO" and (into := table.node.parent):
                self.effects.select_into(table.parts, temporary=bool(into.args.get("temporary")))
                self.define_columns(table.parts, outputs)
        for call in relations.functions:
            self.effects.transfer(self.urls_in(call), "SELECT", writes=False)
        return outputs

    def define_columns(self, name: Name, outputs: Outputs) -> None:
        """Gives the table that the statement has just created the columns of a query."""
        effects, node = self.effects, self.effects.node(name, creates=True)
        if node is None or not any(each.resource == node for each in effects.definitions):
            return
        for column in (*outputs.names, *[UNKNOWN_COLUMN] * outputs.is_open):
            effects.definitions.append(column_definition("create", node, column))
            effects.write_column([node], column, "CREATE")
        for source in outputs.tables:
            effects.definitions.append(Definition("create", f"{node}#{ALL_COLUMNS}", "column", target=source))
            effects.write_column([node], ALL_COLUMNS, "CREATE")

    def urls_in(self, node: exp.Expr) -> Iterator[str]:
        for each in node.walk(prune=lambda inner: isinstance(inner, exp.Query)) if self.urls else ():
            if isinstance(each, exp.Literal) and each.name in self.urls:
                yield self.urls[each.name]

    def create(self, tree: exp.Expr) -> None:
        effects, kind, name = self.effects, _kind(tree), table_name(tree.this)
        query, clone = tree.args.get("expression"), tree.args.get("clone")
        properties = {type(each): each for each in (tree.args.get("properties") or exp.Properties()).expressions}
        if exp.TemporaryProperty in properties or exp.VolatileProperty in properties:
            # Its query still sees the table of the same name.
            if query:
                self.query(query)
            effects.make_temporary(name)
            return
        effects.temporary.discard(name)
        effects.define("create", name, kind)
        if clone:
            effects.write(name, "CREATE")
            effects.read(table_name(clone.this))
            if effects.with_columns and (source := effects.node(table_name(clone.this))):
                effects.read_column([[source]], ALL_COLUMNS)
                self.define_columns(name, Outputs([], [source]))
        elif query:
            self.fill(name, kind, query, _listed(tree.this))
        if fed := properties.get(exp.ToTableProperty):
            # A ClickHouse materialized view feeds another table.
            effects.write(table_name(fed.this), "INSERT")
            self.touch_columns(table_name(fed.this), [UNKNOWN_COLUMN], "INSERT")

    def fill(self, name: Name, kind: Kind, query: exp.Expr, listed: Sequence[str] = ()) -> None:
        self.effects.write(name, "CREATE")
        outputs = self.query(query)
        if self.effects.with_columns:
            self.define_columns(name, Outputs(list(listed)) if listed else outputs)
        if kind == "view":
            # A recursive view that reads itself is no user of itself.
            self.effects.forget_read(name)

    def alter(self, tree: exp.Expr) -> None:
        kind, name = _kind(tree), table_name(tree.this)
        if any(isinstance(each, exp.ToTableProperty) for each in tree.args.get("options") or ()):
            # Some versions of sqlglot take `RENAME column TO other` for the table's own new name.
            raise Unreliable
        for action in tree.args["actions"]:
            if isinstance(action, exp.AlterRename):
                self.effects.rename_in_schema(name, table_name(action.this), kind)
            elif isinstance(action, exp.Query):
                self.effects.define("create", name, kind)
                self.fill(name, kind, action)
            elif isinstance(action, exp.Command | exp.DML | exp.AlterSet):
                raise Unreliable

    def drop(self, tree: exp.Expr) -> None:
        for table in tree.args["tables"]:
            self.effects.define("drop", table_name(table), _kind(tree))

    def truncate(self, tree: exp.Expr) -> None:
        for table in () if tree.args.get("is_database") else tree.expressions:
            self.effects.write(table_name(table), "TRUNCATE")

    def copy(self, tree: exp.Expr) -> None:
        """`COPY table FROM file` and `COPY table TO file`. The token reader takes other forms, such as stages."""
        files, loads = tree.args.get("files") or [], tree.args.get("kind")
        if len(files) != 1 or not (files[0].is_string or files[0].name.upper() in ("STDIN", "STDOUT")):
            raise Unreliable
        if loads:
            if table_name(tree.this)[0].startswith("@"):
                raise Unreliable
            self.effects.write(table_name(tree.this), "COPY")
            self.touch_columns(table_name(tree.this), _listed(tree.this) or [ALL_COLUMNS], "COPY")
        elif isinstance(tree.this, exp.Subquery):
            self.query(tree.this)
        else:
            self.effects.read(table_name(tree.this))
            self.touch_columns(table_name(tree.this), _listed(tree.this) or [ALL_COLUMNS], "SELECT")
        self.effects.transfer(self.urls_in(files[0]), "COPY", writes=not loads)

    def touch_columns(self, table: Name, names: Sequence[str], operation: str) -> None:
        node = self.effects.node(table) if self.effects.with_columns else None
        if node is None:
            return
        for name in names:
            if operation == "SELECT":
                self.effects.read_column([[node]], name)
            else:
                self.effects.write_column([node], name, operation)


def _listed(table: exp.Expr) -> list[str]:
    """The columns in parentheses after a table's name."""
    items = table.expressions if isinstance(table, exp.Schema) else []
    return [each.name.lower() for each in items if isinstance(each, exp.Identifier | exp.ColumnDef | exp.Column)]


def _kind(tree: exp.Expr) -> Kind:
    if (kind := _KINDS.get(str(tree.args.get("kind")).upper())) is None:
        raise Unreliable
    return kind


_BY_TYPE: dict[type[exp.Expr], Callable[[_Reader, exp.Expr], None]] = {
    exp.Alter: _Reader.alter,
    exp.Copy: _Reader.copy,
    exp.Create: _Reader.create,
    exp.Drop: _Reader.drop,
    exp.TruncateTable: _Reader.truncate,
}
