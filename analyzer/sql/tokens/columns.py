"""The columns of a statement that has no reliable tree. Any word may be one, and the schema decides."""

from collections.abc import Iterator, Sequence

from analyzer.flows.columns import WITHOUT_COLUMNS
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.sql.effects import Effects
from analyzer.sql.model import ColumnAccess
from analyzer.sql.splitter import UNKNOWN
from analyzer.sql.tokens.terms import GROUP, MARKER, NAME, Term, at, find, keywords, listed, skip

_RESERVED = keywords(
    """ALL AND ANY AS ASC BETWEEN BY CASE CONFLICT CREATE CROSS DEFAULT DELETE DESC DISTINCT DO DUPLICATE ELSE END
    EXCEPT EXISTS FALSE FOR FROM FULL GROUP HAVING IGNORE ILIKE IN INNER INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE
    LIMIT MATCHED MERGE NOT NOTHING NULL OFFSET ON ONLY OR ORDER OUTER OVER RECURSIVE REPLACE RETURNING RIGHT SELECT SET
    TABLE THEN TRUE UNION UPDATE USING VALUES VIEW WHEN WHERE WITH"""
)
_BEFORE_TABLE = keywords("FROM JOIN INTO UPDATE TABLE USING ONLY COPY VIEW EXISTS REPLACE IGNORE INSERT MERGE ,")
_BEFORE_VALUE = keywords("= < > LIKE ILIKE IN IS LIMIT OFFSET VALUES BETWEEN ANY ALL INTERVAL")
_BEFORE_STAR = keywords("SELECT DISTINCT ALL RETURNING , . 0 ?")
_AFTER_STAR = keywords("FROM INTO , EXCEPT EXCLUDE REPLACE ?") | {""}
_FILL = ("INSERT", "REPLACE", "UPSERT", "COPY")
_AFTER_ASSIGNMENTS = ("WHERE", "FROM", "RETURNING", "OUTPUT", "WHEN", "ORDER", "LIMIT", "SET", "UPDATE")


def read_columns(terms: Sequence[Term], effects: Effects) -> None:
    """Adds the columns of the tables that `effects` already has."""
    if any(access.resource.startswith("db:") for access in effects.accesses):
        _Reader(terms, effects).read(terms)


class _Reader:
    def __init__(self, terms: Sequence[Term], effects: Effects) -> None:
        self.effects = effects
        self.accesses = [access for access in effects.accesses if access.resource.startswith("db:")]
        self.tables = list(dict.fromkeys(access.resource for access in self.accesses))
        self.written = {each.resource: each.operation for each in self.accesses if each.writes}
        self.aliases: dict[str, str] = {}
        self.taken: set[int] = set()
        """The terms that are known to be no column that is read."""
        for level in _levels(terms):
            self.note_tables(level)

    def note_tables(self, terms: Sequence[Term]) -> None:
        for index, term in enumerate(terms):
            before = at(terms, index - 1).word
            node = self.effects.node(term.parts) if before in _BEFORE_TABLE and term.word not in _RESERVED else None
            if node is None or node not in self.tables or (before == "," and find(terms, "FROM", "UPDATE") > index):
                continue
            self.taken.add(id(term))
            self.aliases.setdefault(term.parts[-1], node)
            index = skip(terms, index + 1, keywords("AS"))
            alias = at(terms, index)
            if len(alias.parts) == 1 and alias.word not in _RESERVED and alias.word != MARKER:
                self.taken.add(id(alias))
                self.aliases[alias.parts[0]] = node
                index += 1
            if before not in ("FROM", "JOIN", "USING", ","):
                self.note_list(node, at(terms, index))

    def note_list(self, node: str, group: Term) -> None:
        """The `(a, b)` after the name of a table that is filled or copied."""
        if group.word != GROUP or at(group.inner, 0).word in ("SELECT", "WITH"):
            return
        for term in (item[0] for item in listed(group.inner) if item and item[0].parts):
            self.taken.add(id(term))
            if node in self.written:
                self.effects.write_column([node], term.parts[-1], self.written[node])
            else:
                self.effects.read_column([[node]], term.parts[-1])

    def read(self, terms: Sequence[Term]) -> None:
        for level in _levels(terms):
            self.assignments(level)
        self.words(terms, is_value=False)
        is_query = any(term.word in ("SELECT", "UPDATE", "DELETE") for level in _levels(terms) for term in level)
        told = {(node, each.writes) for each in self.effects.columns for node in each.scopes[0]}
        for access in (each for each in self.accesses if (each.resource, each.writes) not in told):
            if access.writes and access.operation not in WITHOUT_COLUMNS:
                name = ALL_COLUMNS if access.operation in _FILL else UNKNOWN_COLUMN
                self.effects.write_column([access.resource], name, access.operation)
        for access in self.accesses if not is_query else ():
            # As in `TABLE orders`, an export or a clone.
            if not access.writes and not any(each.match == "named" for each in self.effects.columns if not each.writes):
                self.effects.read_column([[access.resource]], ALL_COLUMNS)

    def assignments(self, terms: Sequence[Term]) -> None:
        for index, term in enumerate(terms if self.written else ()):
            if term.word != "SET" and (term.word, at(terms, index - 1).word) != ("UPDATE", "KEY"):
                continue
            for item in listed(terms[index + 1 : find(terms, *_AFTER_ASSIGNMENTS, start=index + 1)]):
                for target in at(item, 0).inner or item[:1]:
                    if target.parts:
                        self.taken.add(id(target))
                        node = self.aliases.get(target.parts[0]) if len(target.parts) > 1 else None
                        nodes = [node] if node in self.written else list(self.written)
                        self.effects.write_column(nodes, target.parts[-1], self.written[nodes[0]])

    def words(self, terms: Sequence[Term], *, is_value: bool) -> None:
        # The table that an INSERT fills has no part in its query.
        tables = [each.resource for each in self.accesses if not each.writes or each.operation not in _FILL]
        for index, term in enumerate(terms):
            before, following = at(terms, index - 1), at(terms, index + 1)
            if term.word in ("CONFLICT", "DUPLICATE", "RETURNING"):
                tables = list(self.written) or tables
            if term.word == GROUP:
                holds_values = (is_value or before.word in _BEFORE_VALUE) and at(term.inner, 0).word != "SELECT"
                if before.word == "CONFLICT":
                    for key in (each for each in term.inner if len(each.parts) == 1):
                        self.effects.read_column([tables], key.parts[0])
                elif before.word != "VALUES" or find(terms, "DUPLICATE") > index:
                    self.words(term.inner, is_value=holds_values)
            elif term.word == "*" and before.word in _BEFORE_STAR and following.word in _AFTER_STAR:
                own = self.aliases.get("".join(at(terms, index - 2).parts[-1:])) if before.word == "." else None
                self.effects.read_column([[own] if own else tables], ALL_COLUMNS)
            elif term.parts and id(term) not in self.taken and term.word not in _RESERVED and before.word != "AS":
                is_data = term.word == MARKER and (is_value or before.word in _BEFORE_VALUE or term.parts == (UNKNOWN,))
                if not is_data and following.word not in (GROUP, "."):
                    self.word(term, tables or self.tables)

    def word(self, term: Term, tables: list[str]) -> None:
        qualifier = term.parts[-2] if term.word == NAME and len(term.parts) > 1 else ""
        if node := self.aliases.get(qualifier):
            self.effects.read_column([[node]], term.parts[-1])
        elif qualifier not in ("excluded", "new", "old") and not term.parts[-1].startswith(("@", "$")):
            self.effects.read_column([tables], term.parts[-1], "word")


def _levels(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    """The statement's own terms, and those inside each pair of parentheses."""
    waiting = [terms]
    for level in waiting:
        yield level
        waiting += [term.inner for term in level if term.inner]


def trigger_columns(terms: Sequence[Term], table: str) -> Iterator[tuple[int, ColumnAccess]]:
    """The columns that a trigger's code names as `NEW.x` or `OLD.x`, each with its line."""
    for level in _levels(terms):
        for index, term in enumerate(level):
            if len(term.parts) < 2 or term.parts[0] not in ("new", "old"):
                continue
            before, following = at(level, index - 1).word, at(level, index + 1).word
            begins = before in ("SET", "BEGIN", "THEN", "ELSE") or (level is terms and not index)
            writes = term.parts[0] == "new" and (following == ":" or (following == "=" and begins))
            if "__dfg" not in term.parts[1]:
                yield term.line, ColumnAccess(((table,),), term.parts[1], writes, "UPDATE" if writes else "SELECT")
