"""Finds the tables of a query or data change by walking its terms.

No grammar has to accept the statement: a table is whatever stands where only a table can, so holes, placeholders and
unknown syntax hide no table. Each pair of parentheses is a `_Block`, walked after the one around it.
"""

from collections import deque
from collections.abc import Callable, Sequence

from analyzer import limits
from analyzer.sql.effects import Effects
from analyzer.sql.targets import FromItem, mark_changed
from analyzer.sql.tokens.terms import (
    GROUP,
    MARKER,
    NAME,
    STRING,
    Term,
    at,
    find,
    keywords,
    listed,
    skip,
    texts,
    unknown_name,
)
from analyzer.sql.tokens.words import (
    CHANGES,
    ENDS_FROM,
    NO_ALIAS,
    NO_TABLE,
    SET_OPERATORS,
    cte_body,
    starts_change,
    starts_ctes,
)

_STARTS_QUERY = keywords("SELECT WITH VALUES FROM TABLE PIVOT UNPIVOT") | CHANGES
_MODIFIERS = keywords("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE")
_BEFORE_TARGET = _MODIFIERS | keywords("INTO OVERWRITE TABLE ONLY")
_TIME_TRAVEL = keywords("SYSTEM_TIME VERSION TIMESTAMP")
_AFTER_NTH_VALUE = keywords("OVER IGNORE RESPECT")
_NO_TABLE_TARGETS = {("DIRECTORY", STRING), ("LOCAL", "DIRECTORY"), *(("FUNCTION", f) for f in ("S3", "GCS", "FILE"))}
_BEFORE_QUERY = keywords("BY NAME POSITION") | {GROUP}
_HINTED = keywords("NOLOCK READPAST UPDLOCK ROWLOCK HOLDLOCK TABLOCK TABLOCKX READUNCOMMITTED")


def read_query(terms: Sequence[Term], effects: Effects) -> None:
    """Adds to `effects` every table that `terms` read or change."""
    blocks: list[_Block] = []
    waiting = deque[_Block]()
    waiting.append(_Block(terms, effects, waiting, None))
    while waiting:
        blocks.append(waiting.popleft())
        blocks[-1].walk()
    for block in blocks:
        if block.change and block.sources:
            mark_changed(block.sources, block.targets, block.change, effects.dialect)
    for block in blocks:
        for source in block.sources:
            if source.body is None and source.operation:
                effects.write(source.name, source.operation)
            elif source.body is None:
                effects.read(source.name)


class _Block:
    def __init__(
        self, terms: Sequence[Term], effects: Effects, waiting: deque["_Block"], parent: "_Block | None"
    ) -> None:
        self.terms = terms
        self.effects = effects
        self.waiting = waiting
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.ctes: dict[str, _Block] = parent.ctes if parent else {}
        self.own_name = ""
        self.sources: list[FromItem] = []
        self.aliases: set[str] = set()
        # The block whose FROM list gets the tables found here. In `FROM (a JOIN b)`, that is the outer one.
        self.owner = self
        self.verb = ""
        self.change = ""
        self.targets: set[tuple[str, ...]] = set()
        self.awaits_from = False
        self.in_from = False
        # Whether INTO names a table that is written, as in Oracle's INSERT ALL and after T-SQL's OUTPUT.
        self.into_writes = False

    def walk(self) -> None:
        if self.depth > limits.SQL_NESTING:
            self.effects.read(unknown_name(0).name)
            return
        terms = self.terms
        index = self.source(0) if self.owner is not self else 0
        while index < len(terms):
            word = terms[index].word
            if word in ENDS_FROM and (word != "FOR" or at(terms, index + 1).word not in _TIME_TRAVEL):
                self.in_from = False
            step = _STEPS.get(word)
            index = step(self, index) if step else index + 1

    def nest(self, group: Term) -> "_Block":
        block = _Block(group.inner, self.effects, self.waiting, self)
        self.waiting.append(block)
        return block

    def on_group(self, index: int) -> int:
        group = self.terms[index]
        if at(self.terms, index - 1).word == "TRIM" and at(group.inner, 0).word == "FROM":
            self.nest(Term(GROUP, inner=group.inner[1:]))
        elif len(group.inner) > 1 or at(group.inner, 0).word == GROUP:
            self.nest(group)
        return index + 1

    def on_with(self, index: int) -> int:
        if not starts_ctes(self.terms, index):
            return index + 1
        recursive = at(self.terms, index + 1).word == "RECURSIVE"
        return self.common_tables(index + 1 + recursive, recursive)

    def common_tables(self, index: int, recursive: bool) -> int:
        terms = self.terms
        bodies = []
        while True:
            # A hole, or ClickHouse's `WITH 1 AS x`, may stand between the definitions.
            body = cte_body(terms, index)
            if body:
                name = terms[index].parts[0]
                block = self.nest(terms[body])
                block.own_name = name
                bodies.append(block)
                self.ctes = self.ctes | {name: block}
                index = body
            elif index >= len(terms) or terms[index].word in _STARTS_QUERY:
                break
            elif terms[index].word == GROUP:
                self.on_group(index)
            index += 1
        for block in bodies if recursive else ():
            block.ctes = self.ctes
        return index

    def on_marker(self, index: int) -> int:
        """A hole may stand for the words before a table: WITH, a verb, a select list or JOIN."""
        terms = self.terms
        following = at(terms, index + 1)
        if not self.verb and not self.sources:
            if following.word == "INTO":
                return self.insert_into(index + 1, "INSERT")
            if following.word == "," or cte_body(terms, index + 1):
                return self.common_tables(index + 1, recursive=True)
            self.awaits_from = self.awaits_from or self.parent is None
        elif self.in_from and following.parts and following.word not in NO_ALIAS | {MARKER}:
            after = skip(terms, index + 2, keywords("AS"))
            if at(terms, index - 1).word != MARKER and {at(terms, after).word, at(terms, after + 1).word} & {"ON"}:
                return self.source(index + 1)
        return index + 1

    def on_select(self, index: int) -> int:
        self.verb, self.awaits_from = "SELECT", True
        return index + 1

    def on_set_operator(self, index: int) -> int:
        if self.own_name and self.effects.dialect.implicit_recursion:
            self.ctes = self.ctes | {self.own_name: self}
        return index + 1

    def on_from(self, index: int) -> int:
        terms = self.terms
        before = at(terms, index - 1).word
        if before == ":" or (before == "DISTINCT" and at(terms, index - 2).word in ("IS", "NOT")):
            return index + 1
        if at(terms, index + 1).word in ("FIRST", "LAST") and at(terms, index + 2).word in _AFTER_NTH_VALUE:
            return index + 1
        # Hive and DuckDB may put FROM first.
        leads = index == 0 or (not self.verb and before == GROUP and bool(self.ctes))
        operator = at(terms, index - 2).word if before in ("ALL", "DISTINCT") else before
        if not (self.awaits_from or leads or operator in SET_OPERATORS):
            return index + 1
        self.awaits_from = False
        return self.source(index + 1)

    def on_join(self, index: int) -> int:
        if at(self.terms, index - 1).word == "ARRAY":
            self.in_from = False
            return index + 1
        # `join(a, b)` is also a function, and STRAIGHT_JOIN an option of SELECT.
        is_call = at(self.terms, index + 1).word == GROUP and (self.awaits_from or not self.owner.sources)
        if self.in_from or (self.terms[index].word == "JOIN" and not is_call and (self.verb or self.parent is None)):
            return self.source(index + 1)
        return index + 1

    def on_index_hint(self, index: int) -> int:
        if self.in_from and at(self.terms, index + 1).word in ("INDEX", "KEY"):
            return find(self.terms, GROUP, start=index)
        return index + 1

    def on_comma(self, index: int) -> int:
        return self.source(index + 1) if self.in_from else index + 1

    def on_using(self, index: int) -> int:
        after_join = at(self.terms, index + 1).word == GROUP and self.in_from
        if self.verb in ("MERGE", "DELETE") and not after_join:
            self.awaits_from = False
            return self.source(index + 1)
        # ClickHouse lists a join's columns without parentheses.
        self.in_from = after_join
        return index + 1

    def on_table(self, index: int) -> int:
        """`TABLE orders` is a whole query, and an argument of some table functions."""
        before = at(self.terms, index - 1).word
        is_query = before in SET_OPERATORS or before in ("", "ALL", GROUP, ">") or self.verb == "INSERT"
        is_query = is_query or (before == "," and not self.verb)
        if is_query and (self.terms[index].word == "TABLE" or not before) and at(self.terms, index + 1).parts:
            index = self.source(index + 1)
            self.in_from = False
            return index
        return index + 1

    def source(self, index: int) -> int:
        """Reads one item of a FROM list, and returns the index after it."""
        terms = self.terms
        self.in_from = True
        while at(terms, index).word in ("ONLY", "LATERAL") and self.names_something(index + 1):
            index += 1
        if (at(terms, index).word, at(terms, index + 1).word) == ("ROWS", "FROM"):
            return index + 2
        if (at(terms, index).word, at(terms, index + 1).word) == ("STREAM", NAME):
            index += 1
        term = at(terms, index)
        if term.word == GROUP:
            return self.parenthesized(index)
        if term.word == STRING:
            return self.add(term, index + 1, None)
        if not term.parts or term.word in NO_TABLE or term.word == "UNPIVOT":
            return index
        following = at(terms, index + 1)
        if following.word == GROUP and at(following.inner, 0).word not in _HINTED:
            return self.table_function(index)
        if term.word in ("FINAL", "OLD", "NEW") and following.word == "TABLE":
            # Db2's FINAL TABLE (INSERT ...).
            return index + 2
        if following.word == "*" and term.word == NAME:
            term = Term(NAME, term.line, (*term.parts[:-1], term.parts[-1] + "*"))
        return self.add(term, index + 1, self.ctes.get(term.parts[0]) if len(term.parts) == 1 else None)

    def names_something(self, index: int) -> bool:
        term = at(self.terms, index)
        return term.word == GROUP or (bool(term.parts) and term.word not in NO_ALIAS)

    def parenthesized(self, index: int) -> int:
        block = self.nest(self.terms[index])
        first = at(block.terms, 0).word
        if first not in _STARTS_QUERY and (first != MARKER or (len(block.terms) > 1 and find(block.terms, "JOIN") < 4)):
            block.owner = self.owner
            return index + 1
        return self.add(self.terms[index], index + 1, block)

    def table_function(self, index: int) -> int:
        function, arguments = self.terms[index], self.terms[index + 1]
        first = at(arguments.inner, 0)
        if function.word in ("IDENTIFIER", "TABLE", "STREAM") and len(arguments.inner) == 1:
            return self.add(first if function.word == "STREAM" else _identifier(first), index + 2, None)
        if function.word == "CHANGETABLE":
            self.effects.read(at(arguments.inner, 1).name)
        self.effects.transfer(texts([arguments]), "SELECT", writes=False)
        self.on_group(index + 1)
        self.owner.aliases.add(self.alias(index + 2)[0])
        return index + 2

    def alias(self, index: int) -> tuple[str, int]:
        if at(self.terms, index).word == "PARTITION" and at(self.terms, index + 1).word == GROUP:
            index += 2
        explicit = at(self.terms, index).word == "AS"
        term = at(self.terms, index + explicit)
        if len(term.parts) == 1 and (explicit or (term.word not in NO_ALIAS and term.word != MARKER)):
            return term.parts[0], index + explicit + 1
        return "", index

    def add(self, name: Term, index: int, body: "_Block | None") -> int:
        alias, index = self.alias(index)
        if not (len(name.parts) > 1 and self.is_column_path(name, index)):
            self.owner.sources.append(FromItem(name.name, alias, body.sources if body else None))
        # `FROM sales.orders sales, sales.items` names a schema twice.
        if name.parts[:-1] != (alias,):
            self.owner.aliases.add(alias)
        if not alias and (body or self.effects.dialect.column_paths):
            self.owner.aliases.update(name.parts[-1:] if name.parts[:-1] != name.parts[-1:] else ())
        return index

    def is_column_path(self, name: Term, after: int) -> bool:
        paths = self.effects.dialect.column_paths
        if paths is False or (paths is None and at(self.terms, after).word in ("ON", "USING")):
            return False
        block: _Block | None = self
        while block and name.parts[0] not in block.aliases:
            block = block.parent
        return block is not None

    def on_change(self, index: int) -> int:
        if (self.verb == "MERGE" and at(self.terms, index - 1).word == "THEN") or not starts_change(self.terms, index):
            return index + 1
        word = self.terms[index].word
        if word == "UPDATE":
            return self.update(index + 1)
        if word == "DELETE":
            return self.delete(index + 1)
        return self.merge(index + 1) if word == "MERGE" else self.insert_into(index + 1, word)

    def after_top(self, index: int) -> int:
        if at(self.terms, index).word == "TOP" and at(self.terms, index + 1).word in (GROUP, "0"):
            return skip(self.terms, index + 2, keywords("PERCENT"))
        # SQLite's `OR REPLACE`.
        return skip(self.terms, index + 2 if at(self.terms, index).word == "OR" else index, _MODIFIERS)

    def insert_into(self, index: int, operation: str) -> int:
        terms = self.terms
        index = self.after_top(index)
        if at(terms, index).word == MARKER and at(terms, index + 1).word == "INTO":
            index += 1
        self.verb = "INSERT"
        index = skip(terms, index, _BEFORE_TARGET)
        target, following = at(terms, index), at(terms, index + 1)
        if target.word in ("ALL", "FIRST") and following.word in ("INTO", "WHEN"):
            self.into_writes = True
        elif (target.word, following.word) in _NO_TABLE_TARGETS:
            self.effects.transfer(texts(terms[index + 1 : index + 3]), operation, writes=True)
        elif target.word == "IDENTIFIER" and following.word == GROUP:
            self.effects.write(_identifier(at(following.inner, 0)).name, operation)
        elif target.word in NO_TABLE:
            return index
        else:
            self.effects.write(target.name, operation)
            # DuckDB's query may start with FROM.
            query = skip(terms, index + 1, _BEFORE_QUERY)
            self.awaits_from = at(terms, query).word == "FROM" and at(terms, query + 1).word != "INFILE"
        return index + 1

    def on_output(self, index: int) -> int:
        self.into_writes = self.terms[index].word == "OUTPUT" and self.verb != ""
        return index + 1

    def on_into(self, index: int) -> int:
        terms = self.terms
        self.in_from = False
        if self.verb == "SELECT":
            return self.select_into(index + 1)
        if self.into_writes:
            self.effects.write(at(terms, index + 1).name, "INSERT")
        return index + 1

    def select_into(self, index: int) -> int:
        terms, effects = self.terms, self.effects
        if at(terms, index).word in ("OUTFILE", "DUMPFILE"):
            effects.transfer(texts(terms[index : index + 3]), "UNLOAD", writes=True)
            return index
        start, index = index, skip(terms, index, keywords("TEMP TEMPORARY UNLOGGED TABLE"))
        name = at(terms, index)
        if name.word in NO_TABLE or at(terms, index + 1).word == ",":
            return index
        effects.select_into(name.parts, temporary=at(terms, start).word in ("TEMP", "TEMPORARY"))
        return index + 1

    def update(self, index: int) -> int:
        self.verb = self.change = "UPDATE"
        return self.target_source(self.after_top(index))

    def target_source(self, index: int) -> int:
        """Reads the table that a change names first. Parentheses after it hold columns or hints, never arguments."""
        index = skip(self.terms, index, keywords("ONLY"))
        term = at(self.terms, index)
        if term.parts and term.word not in NO_TABLE and term.word not in ("IDENTIFIER", "OPENQUERY", "OPENROWSET"):
            self.in_from = True
            return self.add(term, index + 1, self.changed_cte(term))
        return self.source(index)

    def changed_cte(self, name: Term) -> "_Block | None":
        """In T-SQL and MySQL a change may name a CTE first; elsewhere that is the table of the same name."""
        dialect = self.effects.dialect.name
        body = self.ctes.get(name.parts[0]) if len(name.parts) == 1 and dialect in ("tsql", "mysql", "") else None
        if body is None or dialect:
            return body
        is_also_a_table = sum(term.parts == name.parts for term in (*self.terms, *body.terms)) > 2
        return None if is_also_a_table else body

    def on_set(self, index: int) -> int:
        if self.verb == "UPDATE" and not self.targets:
            self.awaits_from = True
            end = find(self.terms, "WHERE", "FROM", "ORDER", "LIMIT", "RETURNING", "OUTPUT", start=index)
            columns = [at(assignment, 0) for assignment in listed(self.terms[index + 1 : end])]
            joined = len(self.sources) > 1 or not self.sources
            self.targets = {column.parts[:-1] if joined else () for column in columns}
        return index + 1

    def delete(self, index: int) -> int:
        terms = self.terms
        self.verb = self.change = "DELETE"
        index = self.after_top(index)
        start = index + (at(terms, index).word == "FROM")
        end = start
        while at(terms, end).word in (",", ".", "*") or (at(terms, end).parts and at(terms, end).word not in NO_ALIAS):
            end += 1
        names = [at(item, 0) for item in listed(terms[start:end])]
        follows = at(terms, end).word
        if (start == index and follows == "FROM") or (len(names) > 1 and follows == "USING"):
            self.targets = {name.parts for name in names}
            return self.source(end + 1)
        self.awaits_from = True
        index = self.target_source(start)
        self.in_from = False
        return index

    def merge(self, index: int) -> int:
        self.verb = self.change = "MERGE"
        index = self.after_top(index)
        into = find(self.terms[index : index + 4], "INTO")
        index = self.target_source(index + into + 1 if at(self.terms, index + into).word == "INTO" else index)
        self.in_from = False
        return index


def _identifier(argument: Term) -> Term:
    """The table that `IDENTIFIER('orders')` names."""
    if argument.word != STRING:
        return unknown_name(argument.line)
    return Term(NAME, argument.line, tuple(argument.text.lower().replace('"', "").split(".")))


_STEPS: dict[str, Callable[[_Block, int], int]] = {
    GROUP: _Block.on_group,
    MARKER: _Block.on_marker,
    ",": _Block.on_comma,
    "FROM": _Block.on_from,
    "INTO": _Block.on_into,
    "SET": _Block.on_set,
    "USING": _Block.on_using,
    "WITH": _Block.on_with,
    **dict.fromkeys(("SELECT", "PERFORM"), _Block.on_select),
    **dict.fromkeys(("TABLE", "PIVOT", "UNPIVOT", "SUMMARIZE"), _Block.on_table),
    **dict.fromkeys(("JOIN", "STRAIGHT_JOIN", "APPLY"), _Block.on_join),
    **dict.fromkeys(("USE", "FORCE", "IGNORE"), _Block.on_index_hint),
    **dict.fromkeys(("OUTPUT", "RETURNING", "RETURN"), _Block.on_output),
    **dict.fromkeys(SET_OPERATORS, _Block.on_set_operator),
    **dict.fromkeys(CHANGES, _Block.on_change),
}
