"""Reads statements in order, remembering what earlier ones set up: routines, blocks, temporary tables, variables."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from analyzer import limits
from analyzer.sql.boundaries import statements_in
from analyzer.sql.commands import COMMANDS, Header
from analyzer.sql.dialects import Dialect
from analyzer.sql.dynamic import Variables
from analyzer.sql.effects import Effects
from analyzer.sql.model import Statement, TableAccess
from analyzer.sql.names import object_name
from analyzer.sql.query import read_query
from analyzer.sql.routines import Extent, depth_after, find_body, is_sql_language, next_routine, transition_tables
from analyzer.sql.splitter import UNKNOWN, Chunk, split
from analyzer.sql.terms import STRING, Term, at, find, read_terms, unknown_name
from analyzer.sql.words import INERT

_ROWS_OF_A_TRIGGER = frozenset({("inserted",), ("deleted",)})


class Session:
    """Reads one text, or the SQL in one of `outer`'s strings."""

    def __init__(self, dialect: Dialect, outer: "Session | None" = None) -> None:
        self.dialect = dialect
        self.outer = outer
        self.quoting: int = outer.quoting + 1 if outer else 0
        self.temporary: set[tuple[str, ...]] = outer.temporary if outer else set()
        self.statements: list[Statement] = []
        self.variables = Variables()
        self.transition_nodes: set[str | None] = set()
        self.last_insert: tuple[str, tuple[TableAccess, ...]] = ("", ())
        self.routine = ""
        self.extent: Extent = "statement"
        self.blocks = 0

    def read(self, chunks: Iterable[Chunk]) -> list[Statement]:
        for chunk in chunks:
            self.read_chunk(chunk)
            if chunk.ends_batch or (not self.blocks and self.extent == "statement"):
                self.leave_routine()
        return self.without_transition_tables() if self.transition_nodes else self.statements

    def without_transition_tables(self) -> list[Statement]:
        """A trigger's function comes before the trigger that names its rows, so they are taken out last."""
        kept = [
            replace(statement, accesses=tuple(a for a in statement.accesses if a.resource not in self.transition_nodes))
            if statement.within
            else statement
            for statement in self.statements
        ]
        return [statement for statement in kept if statement.accesses or statement.definitions]

    def read_chunk(self, chunk: Chunk) -> None:
        code = chunk.code.lstrip()
        if not code:
            return
        line = chunk.line + chunk.code.count("\n", 0, len(chunk.code) - len(code))
        # A dump repeats one INSERT, whose rows the splitter has taken out.
        if code == self.last_insert[0]:
            self.statements.append(Statement(line, self.last_insert[1], (), self.within()))
            return
        count = len(self.statements)
        self.read_terms(read_terms(replace(chunk, line=line, code=code[: limits.SQL_STATEMENT_LENGTH])))
        if len(code) > limits.SQL_STATEMENT_LENGTH:
            self.record_unknown(line)
        is_insert = code[:6].upper() == "INSERT" and not chunk.literals and len(self.statements) == count + 1
        self.last_insert = (code, self.statements[-1].accesses) if is_insert else ("", ())

    def read_terms(self, terms: Sequence[Term]) -> None:
        if not terms or _only_explains(terms):
            return
        start, header = next_routine(terms, 0)
        self.read_statements(terms[:start])
        while header:
            end, following = next_routine(terms, header.rest)
            self.read_routine(terms[start:end], replace(header, rest=header.rest - start))
            start, header = end, following

    def read_statements(self, terms: Sequence[Term]) -> None:
        for statement in statements_in(terms) if terms else ():
            self.blocks = depth_after(statement, self.blocks, terms[-1])
            if self.blocks and self.extent == "block":
                self.extent = "statement"
            if statement[0].word not in INERT or at(statement, 1).word == ":":
                self.follow_dynamic_sql(statement)
                self.read_statement(statement)

    def read_statement(self, terms: Sequence[Term]) -> None:
        verb = terms[0].word
        if at(terms, verb in ("EXEC", "EXECUTE")).parts[-1:] == ("sp_rename",):
            verb = "SP_RENAME"
        effects = self.effects()
        COMMANDS.get(verb, read_query)(terms, effects)
        views = [definition.resource for definition in effects.definitions if definition.kind == "view"]
        self.record(terms[0].line, effects, views[0].removeprefix("db:") if views and effects.accesses else "")

    def read_routine(self, terms: Sequence[Term], header: Header) -> None:
        self.leave_routine()
        effects = self.effects()
        effects.define("create", header.name, header.kind)
        self.record(terms[0].line, effects)
        self.routine = object_name(header.name.parts)
        if header.kind == "trigger":
            self.transition_nodes.update(effects.node(name) for name in transition_tables(terms))
            self.temporary |= _ROWS_OF_A_TRIGGER
        body = find_body(terms, header, self.dialect)
        self.extent = body.extent
        if body.quoted and is_sql_language(terms):
            self.statements += self.quoted(body.quoted.text, body.quoted.line)
        self.read_statements(body.terms)

    def leave_routine(self) -> None:
        if self.routine:
            self.temporary -= _ROWS_OF_A_TRIGGER
        self.routine, self.extent, self.blocks = "", "statement", 0

    def follow_dynamic_sql(self, terms: Sequence[Term]) -> None:
        verb, line = terms[0].word, terms[0].line
        if verb == "DO" and (body := at(terms, find(terms, STRING))).text and is_sql_language(terms):
            self.statements += self.quoted(body.text, body.line)
        elif verb in ("EXEC", "EXECUTE", "PREPARE"):
            text = self.variables.executed(terms, in_quoted_body=self.quoting > 0 and self.dialect.name != "tsql")
            if text and text.replace(UNKNOWN, "").strip():
                self.statements += [replace(statement, line=line) for statement in self.quoted(text, line)]
            elif text:
                self.record_unknown(line)
        elif verb in ("SET", "DECLARE") or self.is_procedural():
            self.variables.assign(terms)

    def quoted(self, text: str, line: int) -> list[Statement]:
        """The statements held in a string: a routine's body, or dynamic SQL."""
        if self.quoting >= limits.SQL_QUOTING:
            self.record_unknown(line)
            return []
        return Session(self.dialect, self).read(split(text, self.dialect, line))

    def within(self) -> str:
        return self.routine or (self.outer.within() if self.outer else "")

    def is_procedural(self) -> bool:
        return bool(self.routine or self.blocks or self.quoting)

    def effects(self) -> Effects:
        return Effects(self.dialect, self.temporary, self.is_procedural())

    def record(self, line: int, effects: Effects, view: str = "") -> None:
        if effects.accesses or effects.definitions:
            accesses, definitions = tuple(effects.accesses), tuple(effects.definitions)
            self.statements.append(Statement(line, accesses, definitions, view or self.within()))

    def record_unknown(self, line: int) -> None:
        effects = self.effects()
        effects.read(unknown_name(line))
        self.record(line, effects)


def _only_explains(terms: Sequence[Term]) -> bool:
    """EXPLAIN runs its statement only with ANALYZE."""
    options = (at(terms, 1), *at(terms, 1).inner)
    return terms[0].word == "EXPLAIN" and find(options, "ANALYZE", "ANALYSE") == len(options)
