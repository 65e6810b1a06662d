"""What a parsed statement reads, writes and defines."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from sqlglot import exp

from analyzer import limits
from analyzer.flows.schema.changes import Kind
from analyzer.sql.dialects import Dialect
from analyzer.sql.effects import Effects
from analyzer.sql.names import Name
from analyzer.sql.parsed.nodes import Unreliable, table_name
from analyzer.sql.parsed.parser import parse
from analyzer.sql.parsed.relations import Relations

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
    return read(shape, urls, context.dialect, frozenset(context.temporary), context.procedural, context.search_path)


@lru_cache(maxsize=_SHAPES_KEPT)
def _read_shape(
    shape: str,
    urls: tuple[tuple[str, str], ...],
    dialect: Dialect,
    temporary: frozenset[Name],
    procedural: bool,
    search_path: Name,
) -> Effects | None:
    tree = parse(shape, dialect)
    if tree is None:
        return None
    reader = _Reader(Effects(dialect, set(temporary), procedural, search_path), dict(urls))
    try:
        _BY_TYPE.get(type(tree), _Reader.query)(reader, tree)
    except (Unreliable, RecursionError):
        return None
    return reader.effects


class _Reader:
    """Adds what a tree does to `effects`. `urls` has the strings that may name a bucket, by their text in the tree."""

    def __init__(self, effects: Effects, urls: dict[str, str]) -> None:
        self.effects = effects
        self.urls = urls

    def query(self, tree: exp.Expr) -> None:
        if not isinstance(tree, exp.Query | exp.DML | exp.MultitableInserts):
            raise Unreliable
        relations = Relations(tree, self.effects.dialect)
        for table in relations.tables:
            if not table.operation:
                self.effects.read(table.name)
            elif table.operation != "INTO":
                self.effects.write(table.name, table.operation)
        for table in relations.tables:
            if table.operation == "INTO" and (into := table.node.parent):
                self.effects.select_into(table.parts, temporary=bool(into.args.get("temporary")))
        for call in relations.functions:
            self.effects.transfer(self.urls_in(call), "SELECT", writes=False)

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
        elif query:
            self.fill(name, kind, query)
        if fed := properties.get(exp.ToTableProperty):
            # A ClickHouse materialized view feeds another table.
            effects.write(table_name(fed.this), "INSERT")

    def fill(self, name: Name, kind: Kind, query: exp.Expr) -> None:
        self.effects.write(name, "CREATE")
        self.query(query)
        if kind == "view":
            # A recursive view that reads itself is no user of itself.
            self.effects.forget_read(name)

    def alter(self, tree: exp.Expr) -> None:
        kind, name = _kind(tree), table_name(tree.this)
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
        elif isinstance(tree.this, exp.Subquery):
            self.query(tree.this)
        else:
            self.effects.read(table_name(tree.this))
        self.effects.transfer(self.urls_in(files[0]), "COPY", writes=not loads)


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
