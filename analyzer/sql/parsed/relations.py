"""Finds the tables in the tree of a query or data change, and what it does to each.

sqlglot makes a `Table` node of anything in a table's place. This module leaves out those that are CTEs, aliases, paths
into a column or functions. Each `Relation` keeps its node, so a column that sqlglot's scopes trace to a node can be
given its table.
"""

from sqlglot import exp

from analyzer.sql.dialects import Dialect
from analyzer.sql.names import Name, is_marker
from analyzer.sql.parsed.nodes import Unreliable, ancestry, from_items, is_function, joined, table_name
from analyzer.sql.targets import FromItem, mark_changed

_CHANGES: dict[type[exp.Expr], str] = {exp.Update: "UPDATE", exp.Delete: "DELETE", exp.Merge: "MERGE"}
_HOLD_SOURCES: tuple[type, ...] = (exp.From, exp.Join, exp.Subquery, exp.Pivot, exp.MultitableInserts, *_CHANGES)
# sqlglot takes any word for an alias, so it reads `SELECT 1 DELETE FROM a`, which has no semicolon, as one query.
_VERBS = frozenset({"DELETE", "INSERT", "UPDATE", "MERGE", "TRUNCATE", "EXEC", "EXECUTE", "FETCH", "BEGIN"})
# These take a table's name as an argument. `orders (NOLOCK)` looks like a call, too.
_NAME_TABLES = frozenset({"IDENTIFIER", "TABLE", "STREAM", "CHANGETABLE"})


class Relation(FromItem, kw_only=True):
    """One place where a statement names a table. `operation` is empty for a read, and INTO for `SELECT ... INTO`."""

    node: exp.Expr


class Relations:
    """The `tables` under a node, in the order of the tree, and the table `functions`, which may name files."""

    def __init__(self, root: exp.Expr, dialect: Dialect) -> None:
        self.dialect = dialect
        self.functions: list[exp.Expr] = []
        self.may_change: list[FromItem] = []
        self._found: dict[int, Relation] = {}
        self._bodies: dict[int, list[FromItem]] = {}
        self._cte_names: set[str] = set()
        self._item_names: set[str] = set()
        nodes, changes = self._walk(root)
        for node in nodes:
            self._add(node)
        for change in changes:
            self._mark(change)
        self.tables = [each for each in self._found.values() if each.body is None]

    def _walk(self, root: exp.Expr) -> tuple[list[exp.Table], list[exp.Expr]]:
        tables, changes = [], []
        for node in root.dfs():
            kind = type(node)
            if kind is exp.Identifier:
                if node.arg_key == "alias" or type(node.parent) is exp.TableAlias:
                    _check_alias(node)
                    self._item_names.add(node.name.lower())
            elif isinstance(node, exp.Table):
                tables.append(node)
                self._item_names.add(node.name.lower())
            elif kind in _CHANGES and not isinstance(node.parent, exp.When):
                changes.append(node)
            elif kind is exp.CTE:
                self._cte_names.add(node.alias.lower())
            elif kind is exp.TableFromRows:
                self._add_function(node)
            elif kind in (exp.Command, exp.Directory) or (kind is exp.Returning and node.args.get("into")):
                raise Unreliable
        return tables, changes

    def _add(self, table: exp.Table) -> None:
        place = table.parent if isinstance(table.parent, exp.Schema) else table
        holder = place.parent
        if isinstance(holder, exp.Lock) or table.arg_key == "indexed":
            return
        if isinstance(holder, exp.Into) or (isinstance(holder, exp.Insert) and place.arg_key == "this"):
            operation = "INTO" if isinstance(holder, exp.Into) else "INSERT"
            self._found[id(table)] = Relation(table_name(table), table.alias.lower(), None, operation, node=table)
        elif not isinstance(holder, _HOLD_SOURCES):
            raise Unreliable
        elif is_function(table):
            self._add_function(table)
        else:
            self._add_source(table, table_name(table))

    def _add_function(self, item: exp.Expr) -> None:
        call = item.this
        if not isinstance(call, exp.Func) or isinstance(call, exp.DynamicIdentifier) or type(item.parent) in _CHANGES:
            raise Unreliable
        hinted = any(isinstance(each, exp.Column) and _is_lock_hint(each.name) for each in call.expressions)
        if isinstance(call, exp.Anonymous) and (hinted or call.name.upper() in _NAME_TABLES):
            raise Unreliable
        self.functions.append(call)

    def _add_source(self, table: exp.Table, name: Name) -> None:
        # A hole after a table may be a clause as well as an alias.
        alias = "" if is_marker((table.alias,)) else table.alias.lower()
        if name[:-1] == (alias,) and self.dialect.name == "bigquery":
            # After `sales.orders AS sales`, sqlglot takes the schema's other tables for columns.
            raise Unreliable
        is_whole_subquery = isinstance(table.parent, exp.Subquery) and not table.args.get("joins") and not alias
        if (is_whole_subquery and is_marker(name)) or (len(name) > 1 and self._is_column_path(table, name[0])):
            return
        cte = self._cte_named(table, name[0]) if len(name) == 1 else None
        self._found[id(table)] = Relation(name, alias, None if cte is None else [], node=table)

    def _cte_named(self, table: exp.Expr, name: str) -> exp.Expr | None:
        """The CTE that a name means at this place, if any."""
        after_union = False
        for parent, child in ancestry(table) if name in self._cte_names else ():
            visible: list[exp.Expr] = []
            if isinstance(parent, exp.With):
                sees_itself = after_union and self.dialect.implicit_recursion
                end = None if parent.args.get("recursive") else (child.index or 0) + sees_itself
                visible = parent.expressions[:end]
            elif (ctes := parent.args.get("with_")) and ctes is not child:
                visible = ctes.expressions
            for cte in reversed(visible):
                if cte.alias.lower() == name:
                    return cte if self._may_mean_cte(table, cte, name) else None
            after_union = after_union or (isinstance(parent, exp.SetOperation) and child.arg_key == "expression")
        return None

    def _may_mean_cte(self, table: exp.Expr, cte: exp.Expr, name: str) -> bool:
        """Only T-SQL and MySQL change a table through a CTE: elsewhere, `UPDATE x` means the table `x`."""
        change = table.parent
        if change is None or type(change) not in _CHANGES or table.arg_key not in ("this", "tables"):
            return True
        if self.dialect.name:
            return self.dialect.name in ("tsql", "mysql")
        others = (each for each in (*from_items(change), *from_items(cte)) if each is not table)
        return not any(isinstance(each, exp.Table) and each.name.lower() == name for each in others)

    def _is_column_path(self, table: exp.Table, first: str) -> bool:
        """Whether it is like the `b.items` of `FROM baskets b, b.items`."""
        paths, join = self.dialect.column_paths, table.parent
        has_condition = isinstance(join, exp.Join) and (join.args.get("on") or join.args.get("using"))
        if paths is False or first not in self._item_names or (paths is None and has_condition):
            return False
        for query, _ in ancestry(table):
            for item in from_items(query) if isinstance(query, (exp.Select, *_CHANGES)) else ():
                if item is table:
                    break
                if self._is_row_variable(item, first):
                    return True
        return False

    def _is_row_variable(self, item: exp.Expr, name: str) -> bool:
        # `FROM sales.orders sales, sales.items` names a schema twice.
        if item.alias_or_name.lower() != name or item.text("db").lower() == name:
            return False
        return bool(item.alias or self.dialect.column_paths or self._cte_named(item, name))

    def _mark(self, change: exp.Expr) -> None:
        if isinstance(change, exp.Update) and not change.expressions:
            # As in T-SQL's `UPDATE STATISTICS orders`.
            raise Unreliable
        items = list(from_items(change))
        targets: set[Name] = set()
        listed = list(joined(change.this)) if change.this else []
        if isinstance(change, exp.Update) and len(listed) > 1:
            targets = {_qualifier(assignment.this) for assignment in change.expressions}
        elif isinstance(change, exp.Delete):
            named = [table for each in change.args.get("tables") or () for table in joined(each)]
            if named and change.args.get("using"):
                raise Unreliable
            if not items:
                items, named = named, []
            elif len(listed) > 1 and change.args.get("using"):
                items, named = items[len(listed) :], listed
            targets = {table_name(table) for table in named}
            self._forget(named)
        sources = [self._source(item) for item in items]
        if not sources:
            raise Unreliable
        mark_changed(sources, targets, _CHANGES[type(change)], self.dialect)
        if isinstance(change, exp.Update) and () in targets:
            self.may_change += [each for each in sources[: len(listed)] if each.body is None and not each.operation]
        if len(sources) < len(items):
            self._forget(items[:1])

    def _forget(self, tables: list[exp.Expr]) -> None:
        for table in tables:
            self._found.pop(id(table), None)

    def _source(self, item: exp.Expr) -> FromItem:
        """An item of a change's FROM list, with the lists of its subqueries and CTEs, through which it may write."""
        relation = self._found.get(id(item))
        if relation is None:
            inner = from_items(item) if isinstance(item, exp.Subquery) else ()
            return FromItem((), item.alias.lower(), [self._source(each) for each in inner])
        if relation.body is not None and (cte := self._cte_named(item, relation.parts[0])):
            relation.body = self._body(cte)
        return relation

    def _body(self, cte: exp.Expr) -> list[FromItem]:
        if id(cte) not in self._bodies:
            body = self._bodies[id(cte)] = list[FromItem]()
            body += [self._source(each) for each in from_items(cte)]
        return self._bodies[id(cte)]


def _check_alias(alias: exp.Expr) -> None:
    if alias.name.upper() in _VERBS and not alias.args.get("quoted"):
        raise Unreliable


def _is_lock_hint(word: str) -> bool:
    return word.upper().endswith(("LOCK", "LOCKX", "READPAST", "READUNCOMMITTED"))


def _qualifier(column: object) -> Name:
    """The `shop.b` of `shop.b.x`."""
    return tuple(part.name.lower() for part in column.parts[:-1]) if isinstance(column, exp.Column) else ()
