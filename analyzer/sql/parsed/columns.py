"""Finds the columns that a query or data change names, each with the tables that could hold it."""

import re
from collections.abc import Iterable, Sequence

from sqlglot import exp

from analyzer.flows.columns import Match
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.sql.effects import Effects
from analyzer.sql.names import is_marker
from analyzer.sql.parsed.nodes import from_items, joined
from analyzer.sql.parsed.relations import Relations
from analyzer.sql.parsed.scopes import Outputs, Scope, Source, outputs_of
from analyzer.sql.splitter import UNKNOWN

_STATEMENTS = (exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge)
_READ_APART = frozenset({"with_", "from_", "joins", "laterals", "expressions", "into", "locks", "hint"})
_AFTER_SELECT_LIST = frozenset({"group", "having", "qualify", "order", "distinct", "cluster", "distribute", "sort"})
_BUILT_IN = re.compile(
    r"_?rowid_?|oid|ctid|[xc]m(?:in|ax)|tableoid|rownum|sysdate|systimestamp|default|(?:current|session)_(?:user|role"
    r"|schema|catalog|date|time|timestamp)|local(?:time|timestamp)|_partition(?:time|date)|_table_suffix|nextval|currval"
)
_TIME_UNIT = re.compile(r"(?:(?:micro|milli)?second|minute|hour|day|week|month|quarter|year|dd|mm|yy|yyyy|hh|mi|ss)s?")
_TAKES_ROWS = re.compile(r"(?:row_?)?to_?json(?:b|_?string)?|(?:jsonb?|jsonarray|array)_?agg|hstore", re.IGNORECASE)
_PASS_A_VALUE_ON = (exp.Paren, exp.Cast, exp.Tuple, exp.Any, exp.All, exp.Array, exp.Neg, exp.Add, exp.Sub, exp.Mul)
_HOLD_VALUES = (exp.Values, exp.Limit, exp.Offset, exp.Fetch, exp.Interval)


class ColumnReader:
    """Adds the columns under a node to `effects`. `relations` has already told which names are tables."""

    def __init__(self, relations: Relations, effects: Effects) -> None:
        self._effects = effects
        self._tables = {id(each.node): each for each in relations.tables}

    def statement(self, node: exp.Expr, outer: Scope | None = None) -> Outputs:
        """Returns the columns of its result."""
        around = self._with_ctes(node, outer)
        if isinstance(node, exp.Select):
            return self._select(node, around)
        if isinstance(node, exp.SetOperation):
            return self._branches(node, around)
        if isinstance(node, exp.Subquery):
            return self.statement(node.this, around)
        if isinstance(node, exp.Insert):
            return self._insert(node, around)
        if isinstance(node, exp.Update | exp.Delete | exp.Merge):
            return self._change(node, around)
        if isinstance(node, exp.MultitableInserts):
            rows = Scope(around, [Source((), self.statement(node.args["source"], around))])
            self._read(node.expressions, rows)
        elif isinstance(node, exp.Table):
            return self._star(self._sources(joined(node), Scope(around)))
        else:
            self._read(list(node.iter_expressions()), Scope(around))
        return Outputs(is_open=True)

    def _with_ctes(self, node: exp.Expr, outer: Scope | None) -> Scope | None:
        if not (clause := node.args.get("with_")):
            return outer
        scope = Scope(outer)
        for cte in clause.expressions:
            name, first = cte.alias.lower(), cte.this
            while isinstance(first, exp.SetOperation | exp.Subquery):
                first = first.this
            listed = _alias_columns(cte)
            if first is not cte.this and scope.cte(name) is None:
                # A recursive one reads itself, with the columns of its first branch.
                scope.ctes[name] = Outputs(listed or [each.alias_or_name.lower() for each in first.expressions])
            outputs = self.statement(cte.this, scope)
            scope.ctes[name] = Outputs(listed) if listed else outputs
        return scope

    def _branches(self, node: exp.Expr, around: Scope | None) -> Outputs:
        """A union has the columns of its first branch. A long one is a deep tree, so this does not recurse."""
        while isinstance(node.this, exp.SetOperation) and not node.this.args.get("with_"):
            self.statement(node.expression, around)
            node = node.this
        self.statement(node.expression, around)
        return self.statement(node.this, around)

    def _select(self, node: exp.Select, around: Scope | None) -> Outputs:
        scope = Scope(around)
        clauses = [node.args.get("from_"), *(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]
        self._sources([item for clause in clauses if clause for item in joined(clause)], scope)
        outputs = self._select_list(node.expressions, scope)
        for key, value in node.args.items():
            if value and key not in _READ_APART:
                self._read(value, scope, "alias" if key in _AFTER_SELECT_LIST else "word")
        return outputs

    def _select_list(self, items: Sequence[exp.Expr], scope: Scope) -> Outputs:
        outputs = Outputs()
        for item in items:
            if isinstance(item, exp.Star):
                outputs.include(self._star(scope.sources))
                self._read(list(item.iter_expressions()), scope)
            elif isinstance(item, exp.Column) and item.is_star:
                source = scope.source(_parts(item)[:-1])
                outputs.include(self._star([source]) if source else Outputs(is_open=True))
            else:
                self._read(item, scope)
                name = (item.alias_or_name if isinstance(item, exp.Alias | exp.Column | exp.Cast) else "").lower()
                if isinstance(item, exp.Alias) and (is_marker((name,)) or is_marker((item.this.name.lower(),))):
                    # Without AS, two words may be a column and a hole for a keyword or for more columns.
                    self._unqualified(name, scope, "word" if is_marker((name,)) else "alias")
                outputs.names += [name] if name else []
                outputs.is_open |= "__dfg" in name
                scope.aliases.update([name] if isinstance(item, exp.Alias) else [])
        return outputs

    def _star(self, sources: list[Source]) -> Outputs:
        for source in sources:
            if source.is_table:
                self._effects.read_column([source.outputs.tables], ALL_COLUMNS)
        return outputs_of(sources)

    def _sources(self, items: Iterable[exp.Expr], scope: Scope) -> list[Source]:
        """Adds the items of a FROM list to a scope, and reads the conditions of its joins."""
        joins = []
        for item in items:
            scope.sources.append(self._source(item, scope))
            holder = item.parent
            while isinstance(holder, exp.Subquery) and item.arg_key == "this":
                item, holder = holder, holder.parent
            if isinstance(holder, exp.Join):
                joins.append((holder, len(scope.sources) - 1))
        for join, at in joins:
            self._join(join, scope.sources[:at], scope.sources[at : at + len(list(joined(join.this)))], scope)
        for source in scope.sources:
            if is_marker(source.name[-1:]) and source.name[-1] not in "".join(source.outputs.tables):
                # A hole in an alias's place may hold a clause.
                self._unqualified(source.name[-1], scope, "word")
        return scope.sources

    def _source(self, item: exp.Expr, scope: Scope) -> Source:
        alias, listed = item.alias.lower(), _alias_columns(item)
        relation = self._tables.get(id(item))
        name = (alias,) if alias else relation.parts if relation else (item.name.lower(),)
        if relation is not None:
            node = self._effects.node(relation.parts)
            if node and listed:
                # The list renames columns by position.
                self._effects.read_column([[node]], UNKNOWN_COLUMN)
            source = Source(name, Outputs(listed, [node] if node else [], is_open=not node), is_table=True)
        elif isinstance(item, exp.Table) and isinstance(item.this, exp.Identifier | exp.Dot):
            path = _parts(item)
            cte = scope.cte(path[0]) if len(path) == 1 else None
            if len(path) > 1:
                self._qualified(path, scope)
            source = Source(name, Outputs(listed) if listed else cte or Outputs(is_open=True))
        elif isinstance(item, exp.Subquery | exp.Lateral) and isinstance(item.this, _STATEMENTS):
            outputs = self.statement(item.this, scope if isinstance(item, exp.Lateral) else scope.outer)
            source = Source(name, Outputs(listed) if listed else outputs)
        else:
            self._read([value for key, value in item.args.items() if key not in ("alias", "joins")], scope)
            source = Source(name, Outputs(listed or [alias], is_open=not listed))
        if pivots := item.args.get("pivots"):
            self._read(pivots, Scope(None, [source]))
            return Source((pivots[-1].alias.lower(),), Outputs([], source.outputs.tables, is_open=True))
        return source

    def _join(self, join: exp.Join, left: list[Source], right: list[Source], scope: Scope) -> None:
        self._read([join.args.get("on"), join.args.get("match_condition")], scope)
        shared = [each.name.lower() for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            one, other = outputs_of(left), outputs_of(right)
            if one.tables and other.tables:
                self._effects.read_column([one.tables, other.tables], UNKNOWN_COLUMN, "shared")
            for names, tables in ((one.names, other.tables), (other.names, one.tables)):
                for name in names:
                    self._effects.read_column([tables], name, "word")
        for name in shared:
            self._unqualified(name, Scope(None, left))
            self._unqualified(name, Scope(None, right))
        scope.joined_on.update(shared)

    def _insert(self, node: exp.Insert, around: Scope | None) -> Outputs:
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        table = node.this.this if isinstance(node.this, exp.Schema) else node.this
        partition = table.args.get("partition") or node.args.get("partition")
        names = [each.name.lower() for each in listed] or _alias_columns(table)
        relation = self._tables.get(id(table))
        target = self._effects.node(relation.parts) if relation else None
        nodes = [target] if target else []
        name = (table.alias.lower(),) if table.alias else relation.parts if relation else ()
        scope = Scope(around, [Source(name, Outputs([], nodes, is_open=not target), is_table=True)])
        rows = self.statement(node.expression, around) if node.expression else Outputs()
        if node.args.get("by_name"):
            names = [*rows.names, *[UNKNOWN_COLUMN] * bool(rows.tables or rows.is_open)]
        if names and isinstance(partition, exp.Expr):
            names += [each.name.lower() for each in partition.find_all(exp.Column)]
        for each in names or ([] if node.args.get("default") else [ALL_COLUMNS]):
            self._effects.write_column(nodes, each, "INSERT")
        if conflict := node.args.get("conflict"):
            excluded = Source(("excluded",), Outputs(is_open=True))
            clause = Scope(Scope(around, [excluded]), scope.sources)
            self._read([conflict.args.get(key) for key in ("conflict_keys", "index_predicate", "where")], clause)
            self._assign(conflict.expressions, scope.sources, clause, "INSERT")
        return self._returning(node, scope, scope.sources)

    def _change(self, node: exp.Expr, around: Scope | None) -> Outputs:
        scope, items = Scope(around), list(from_items(node)) or node.args.get("tables") or []
        if len(items) > 1 and self._is_pointer(items[0], items[1:]):
            items = items[1:]
        sources = self._sources(items, scope)
        changed = [
            source
            for item, source in zip(items, sources, strict=True)
            if id(item) in self._tables and self._tables[id(item)].operation
        ]
        if isinstance(node, exp.Update) and node.this.args.get("joins"):
            # MySQL may set a column of any joined table without saying which.
            changed = [source for source in sources if source.is_table]
        elif not changed:
            # The change goes through a CTE or subquery.
            nodes = [self._effects.node(each.parts) for each in self._tables.values() if each.operation]
            changed = [Source((), Outputs([], [each for each in nodes if each]), is_table=True)]
        self._assign(node.expressions if isinstance(node, exp.Update) else [], changed, scope, "UPDATE")
        self._read([node.args.get(key) for key in ("on", "where", "order", "limit")], scope)
        if isinstance(node, exp.Merge):
            self._merge(node, changed, scope)
        return self._returning(node, scope, changed)

    def _is_pointer(self, first: exp.Expr, others: list[exp.Expr]) -> bool:
        """Whether it is like the first `o` of `UPDATE o SET ... FROM orders o`."""
        names = {name.lower() for each in others for name in (each.alias, each.name)}
        return id(first) not in self._tables and not first.alias and first.name.lower() in names

    def _merge(self, node: exp.Merge, changed: list[Source], scope: Scope) -> None:
        incoming = Scope(scope, [source for source in scope.sources if source not in changed])
        nodes = outputs_of(changed).tables
        for when in node.args["whens"].expressions:
            action = when.args.get("then")
            visible = incoming if isinstance(action, exp.Insert) else scope
            self._read(when.args.get("condition"), visible)
            if not isinstance(action, exp.Insert | exp.Update):
                continue
            self._read([action.args.get("expression"), action.args.get("where")], visible)
            assignments = action.expressions if isinstance(action.expressions, list) else []
            self._assign(assignments, changed, scope, "MERGE")
            listed = [each.name.lower() for each in action.this.expressions] if action.this else []
            if not listed and not any(isinstance(each, exp.EQ) for each in assignments):
                listed = [ALL_COLUMNS]
                self._star([] if action.args.get("expression") else incoming.sources)
            for name in listed:
                self._effects.write_column(nodes, name, "MERGE")

    def _assign(self, assignments: Sequence[exp.Expr], changed: list[Source], scope: Scope, operation: str) -> None:
        for assignment in assignments:
            left = assignment.this if isinstance(assignment, exp.EQ) else assignment
            self._read(assignment.args.get("expression"), scope)
            for target in left.expressions if isinstance(left, exp.Tuple) else [left]:
                if not (column := target.find(exp.Column)):
                    continue
                parts = _parts(column)
                source = scope.source(parts[:-1]) if len(parts) > 1 else None
                tables = outputs_of([source] if source and source.is_table else changed).tables
                # Without a table of that name, `address.city` is a field of the column `address`.
                self._effects.write_column(tables, parts[-1] if source else parts[0], operation)

    def _returning(self, node: exp.Expr, scope: Scope, changed: list[Source]) -> Outputs:
        if not (clause := node.args.get("returning")):
            return Outputs()
        rows = [Source((name,), outputs_of(changed), is_table=True) for name in ("inserted", "deleted", "old", "new")]
        return self._select_list(clause.expressions, Scope(Scope(scope.outer, rows), scope.sources))

    def _read(self, value: object, scope: Scope, if_alias: Match = "word") -> None:
        """Reads the columns in expressions. `if_alias` is the match of a name that the select list also gives."""
        waiting = [value]
        while waiting:
            node = waiting.pop()
            if isinstance(node, list):
                waiting += node
            elif isinstance(node, exp.Column):
                self._column(node, scope, if_alias)
            elif isinstance(node, _STATEMENTS):
                self.statement(node, scope)
            elif isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count):
                self._star(scope.sources)
            elif isinstance(node, exp.Expr) and not (isinstance(node, exp.Anonymous) and node.name.upper() == "VALUES"):
                # `VALUES(x)` is MySQL's `excluded.x`.
                waiting += node.iter_expressions()

    def _column(self, node: exp.Column, scope: Scope, if_alias: Match) -> None:
        parts = _parts(node)
        name, parent = parts[-1], node.parent
        if len(parts) > 1:
            self._qualified(parts, scope)
        elif name == UNKNOWN:
            if _is_a_gap(node):
                self._unqualified(name, scope)
        elif name.startswith(("@", "$", "#")) or (is_marker(parts) and _is_value(node)):
            return
        elif node.arg_key == "field" and scope.cte(name):
            # SQLite's `x IN name`.
            return
        elif name in scope.aliases:
            if not (isinstance(parent, exp.Ordered) and parent.parent and parent.parent.parent is node.parent_select):
                self._unqualified(name, scope, if_alias)
        elif (row := scope.source(parts)) and isinstance(parent, exp.Func) and _TAKES_ROWS.fullmatch(_called(parent)):
            self._star([row])
        elif _BUILT_IN.fullmatch(name):
            self._unqualified(name, scope, "alias")
        else:
            self._unqualified(name, scope, "word" if self._effects.procedural or _may_be_no_column(node) else "named")

    def _qualified(self, parts: tuple[str, ...], scope: Scope) -> None:
        """What follows a column's name is a field of it."""
        for end in range(len(parts) - 1, 0, -1):
            if source := scope.source(parts[:end]):
                if parts[end] == ALL_COLUMNS:
                    self._star([source])
                elif source.is_table and _BUILT_IN.fullmatch(parts[end]):
                    self._unqualified(parts[end], Scope(None, [source]), "alias")
                else:
                    self._unqualified(parts[end], Scope(None, [source]))
                return
        # The first part is a column with fields, or a table that a piece of SQL outside this one lists.
        if not is_marker(parts[:1]):
            self._unqualified(parts[0], scope, "alias")
        if any(is_marker(source.name) for each in scope.outwards() for source in each.sources) or is_marker(parts[:1]):
            self._unqualified(parts[-1], scope, "word")
        elif not self._effects.procedural and (node := self._effects.node(parts[:-1])):
            self._effects.read_column([[node]], parts[-1], "alias")

    def _unqualified(self, name: str, scope: Scope, match: Match = "named") -> None:
        scopes = []
        for each in scope.outwards():
            outputs = outputs_of(each.sources)
            if name in outputs.names or name in each.joined_on:
                # Only an inner table that has such a column could hide it.
                match = "alias" if match == "alias" else "word"
                break
            scopes.append(outputs.tables)
            is_own = each is scope or not each.sources or each.sources[0].name != ("excluded",)
            if outputs.is_open and is_own and match == "named":
                match = "word"
        self._effects.read_column(scopes, name, match)


def _parts(node: exp.Expr) -> tuple[str, ...]:
    parts = node.parts if isinstance(node, exp.Column | exp.Table) else [node]
    return tuple(part.name.lower() for part in parts)


def _alias_columns(item: exp.Expr) -> list[str]:
    return [name.lower() for name in item.alias_column_names]


def _called(call: exp.Func) -> str:
    return call.name if isinstance(call, exp.Anonymous) else call.key


def _is_value(node: exp.Expr) -> bool:
    """Whether it stands where data does: after a comparison, in a row of values or in a limit."""
    while isinstance(node.parent, _PASS_A_VALUE_ON):
        node = node.parent
    parent = node.parent
    return isinstance(parent, _HOLD_VALUES) or (isinstance(parent, exp.Predicate) and node.arg_key != "this")


def _is_a_gap(node: exp.Expr) -> bool:
    """Whether a placeholder is a whole condition, key or item of a result, as a template's is and a driver's is not."""
    parent = node.parent
    if isinstance(parent, exp.Select):
        return not isinstance(parent.parent, exp.Insert | exp.Exists)
    return isinstance(parent, exp.Where | exp.And | exp.Ordered | exp.Group)


def _may_be_no_column(node: exp.Column) -> bool:
    """MySQL and SQLite take `"open"` for a string, and `day` is a unit in `DATEDIFF(day, a, b)`."""
    if node.this.args.get("quoted"):
        return _is_value(node)
    is_of_dates = isinstance(node.parent, exp.Func) and re.search("date|time", _called(node.parent), re.IGNORECASE)
    return bool(is_of_dates and _TIME_UNIT.fullmatch(node.name.lower()))
