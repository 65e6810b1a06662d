"""Reads statements in order, remembering what earlier ones set up: routines, blocks, temporary tables, variables.

Each statement goes to sqlglot's parser first, and to the token reader if that gives no reliable tree.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.columns import triggers_of
from analyzer.sql.calls import routines_called
from analyzer.sql.ddl.columns import renamed_by_procedure, table_columns
from analyzer.sql.ddl.dependencies import table_dependencies, trigger_dependency, trigger_function, trigger_table
from analyzer.sql.ddl.keys import keys_of
from analyzer.sql.ddl.namespaces import (
    database_used_by,
    drops_dependents,
    renamed_routine,
    schemas_and_sequences,
    search_path_set_by,
)
from analyzer.sql.ddl.other_users import other_users
from analyzer.sql.ddl.types import changed_types
from analyzer.sql.dialects import Dialect
from analyzer.sql.effects import Effects
from analyzer.sql.model import Definition, Statement, TableAccess
from analyzer.sql.names import Name, node_of, object_name
from analyzer.sql.parsed.statements import read_parsed
from analyzer.sql.splitter import UNKNOWN, Chunk, split
from analyzer.sql.tokens.boundaries import statements_in
from analyzer.sql.tokens.columns import read_columns, trigger_columns
from analyzer.sql.tokens.commands import COMMANDS, Header, read_header
from analyzer.sql.tokens.dynamic import Variables
from analyzer.sql.tokens.query import read_query
from analyzer.sql.tokens.routines import (
    Extent,
    depth_after,
    find_body,
    is_sql_language,
    next_routine,
    transition_tables,
)
from analyzer.sql.tokens.terms import STRING, Term, at, find, read_terms, unknown_name
from analyzer.sql.tokens.words import INERT

_QUERY = re.compile(r"[\s(]*+(?:select|with|insert|update|delete|merge|table|from)\b", re.I)
_SETS_A_PARAMETER = re.compile(r"select\s+(?:pg_catalog\.)?set_config\b", re.I)
_RETURNS_ROWS = re.compile(r"\breturning\b|\boutput\s+(?:deleted|inserted)\.", re.I)
_NAMES_ROUTINES = frozenset({"CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE"})
_ROWS_OF_A_TRIGGER = frozenset({("inserted",), ("deleted",)})


class Session:
    """Reads one text, or the SQL in one of `outer`'s strings."""

    def __init__(self, dialect: Dialect, outer: "Session | None" = None, *, with_columns: bool = False) -> None:
        self.with_columns: bool = outer.with_columns if outer else with_columns
        self.dialect = dialect
        self.outer = outer
        self.quoting: int = outer.quoting + 1 if outer else 0
        self.temporary: set[Name] = outer.temporary if outer else set()
        # A routine's names are looked up when it runs, whatever the path was when it was created.
        self.search_path: Name = outer.search_path if outer and not outer.routine else ()
        self.created_in_path: dict[str, str] = outer.created_in_path if outer else {}
        self.statements: list[Statement] = []
        self.variables = Variables()
        self.transition_nodes: set[str | None] = set()
        self.last_insert: tuple[str, Statement] = ("", Statement(0))
        self.routine: str = ""
        self.row_table: str = outer.row_table if outer else ""
        """The node of the table whose row `NEW` and `OLD` are."""
        self.extent: Extent = "statement"
        self.blocks = 0
        self.chunk = Chunk(0, "", [], False)

    def read(self, chunks: Iterable[Chunk]) -> list[Statement]:
        for chunk in chunks:
            self.read_chunk(chunk)
            if chunk.ends_batch or (not self.blocks and self.extent == "statement"):
                self.leave_routine()
        return self.without_transition_tables() if self.transition_nodes else self.statements

    def without_transition_tables(self) -> list[Statement]:
        """The statements without reads of transition tables, such as `added` in `REFERENCING NEW TABLE AS added`.

        This is done at the end, because the function that reads one is defined before the trigger that names it.
        """
        kept = [each.without(self.transition_nodes) if each.within else each for each in self.statements]
        return [statement for statement in kept if statement.does_more_than_call or statement.calls]

    def read_chunk(self, chunk: Chunk) -> None:
        code = chunk.code.lstrip()
        if not code:
            return
        line = chunk.line + chunk.code.count("\n", 0, len(chunk.code) - len(code))
        # Without their rows of constants, a dump's INSERTs into one table are all the same text. It is read once.
        if code == self.last_insert[0]:
            self.statements.append(replace(self.last_insert[1], line=line, definitions=(), within=self.within()))
            return
        count = len(self.statements)
        self.chunk = replace(chunk, line=line, code=code[: limits.SQL_STATEMENT_LENGTH])
        # A chunk of procedural code or T-SQL may hold several statements. The token reader separates them first.
        is_one_query = _QUERY.match(code) and not self.is_procedural() and self.dialect.name != "tsql"
        if is_one_query and not _SETS_A_PARAMETER.match(code) and (effects := self.parsed(code)):
            self.record(line, effects, calls=routines_called(self.chunk.code))
        else:
            self.read_terms(read_terms(self.chunk))
        if len(code) > limits.SQL_STATEMENT_LENGTH:
            self.record_unknown(line)
        is_insert = code[:6].upper() == "INSERT" and not chunk.literals and len(self.statements) == count + 1
        self.last_insert = (code, self.statements[-1]) if is_insert else ("", Statement(0))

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
        self.read_rows(terms)
        for statement in statements_in(terms) if terms else ():
            self.blocks = depth_after(statement, self.blocks, terms[-1])
            if self.blocks and self.extent == "block":
                self.extent = "statement"
            if statement[0].word not in INERT or at(statement, 1).word == ":":
                self.follow_dynamic_sql(statement)
                self.read_statement(statement)

    def read_rows(self, terms: Sequence[Term]) -> None:
        if self.with_columns and self.row_table:
            found = trigger_columns(terms, self.row_table)
            self.statements += [Statement(line, within=self.within(), columns=(each,)) for line, each in found]

    def read_statement(self, terms: Sequence[Term]) -> None:
        verb = terms[0].word
        if at(terms, verb in ("EXEC", "EXECUTE")).parts[-1:] == ("sp_rename",):
            verb = "SP_RENAME"
        code = self.chunk.code[terms[0].start : terms[-1].end]
        effects = self.parsed(code) if _QUERY.match(code) or _is_about_a_table(terms) else None
        if effects is None:
            effects = self.effects()
            COMMANDS.get(verb, read_query)(terms, effects)
            if self.with_columns:
                read_columns(terms, effects)
                effects.definitions += renamed_by_procedure(terms, effects) if verb == "SP_RENAME" else ()
        views = [definition.resource for definition in effects.definitions if definition.kind == "view"]
        view = views[0].removeprefix("db:") if views and effects.accesses else ""
        only_names = verb in _NAMES_ROUTINES and not effects.accesses
        self.record(terms[0].line, self.with_ddl(terms, effects), view, () if only_names else routines_called(code))

    def with_ddl(self, terms: Sequence[Term], found: Effects) -> Effects:
        """`found`, and what the statement says of dependencies, schemas and sequences."""
        effects = self.effects()
        effects.accesses, effects.definitions = found.accesses, list(found.definitions)
        effects.columns, effects.may_update = found.columns, found.may_update
        verb = terms[0].word
        if (path := search_path_set_by(terms)) is not None:
            self.search_path, self.created_in_path = path, {}
        if not self.within() and (schemas := path if path is not None else (database_used_by(terms),)) != ("",):
            effects.definitions += [Definition("use", f"db:{schema}", "schema") for schema in schemas or ("public",)]
        if verb not in ("CREATE", "ALTER", "DROP"):
            return effects
        header = read_header(terms)
        if header is None:
            effects.definitions += schemas_and_sequences(terms, effects)
            effects.definitions += other_users(terms, effects)
            effects.definitions += changed_types(terms) if self.with_columns else ()
        elif verb == "DROP":
            cascade = drops_dependents(terms) and self.dialect.name != "mysql"
            table = trigger_table(terms, header, effects) if header.kind == "trigger" else ""
            effects.definitions = [replace(each, cascade=cascade, target=table) for each in effects.definitions]
        elif (verb, header.kind) == ("ALTER", "routine"):
            effects.definitions += renamed_routine(terms, header.name.parts, effects)
        elif header.kind == "table":
            effects.definitions += table_dependencies(terms, header, effects)
        if self.with_columns and header and header.kind in ("table", "view") and verb != "DROP":
            effects.definitions += table_columns(terms, header, effects)
        if self.with_columns:
            effects.definitions += keys_of(terms, header, effects)
        return effects

    def parsed(self, code: str) -> Effects | None:
        """What sqlglot's tree of a statement says. The result is shared, and must not be changed."""
        effects = read_parsed(code, self.chunk.literals, self.effects())
        if effects and effects.temporary != self.temporary:
            self.temporary.clear()
            self.temporary.update(effects.temporary)
        return effects

    def read_routine(self, terms: Sequence[Term], header: Header) -> None:
        self.leave_routine()
        effects = self.effects()
        effects.define("create", header.name.parts, header.kind)
        if header.kind == "trigger" and effects.definitions:
            trigger = replace(effects.definitions[0], target=trigger_table(terms, header, effects))
            effects.definitions = [trigger]
            if trigger.target and (function := trigger_function(terms, effects)):
                effects.definitions.append(replace(trigger_dependency(trigger), routine=function))
        self.record(terms[0].line, effects)
        name = header.name.parts
        self.routine = object_name(name if header.kind == "trigger" else effects.qualified(name, creates=True))
        body = find_body(terms, header, self.dialect)
        if header.kind != "trigger":
            self.row_table = triggers_of(self.routine)
        else:
            self.row_table = trigger_table(terms, header, effects)
            self.read_rows(terms[: len(terms) - len(body.terms)])
            self.transition_nodes.update(node_of(name.parts) for name in transition_tables(terms) if name.parts)
            self.temporary |= _ROWS_OF_A_TRIGGER
        self.extent = body.extent
        if body.quoted and is_sql_language(terms):
            self.statements += self.quoted(body.quoted.text, body.quoted.line)
        self.read_statements(body.terms)

    def leave_routine(self) -> None:
        if self.routine:
            self.temporary -= _ROWS_OF_A_TRIGGER
            self.row_table = ""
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
        search_path = () if self.routine else self.search_path
        return Effects(self.dialect, self.temporary, self.is_procedural(), search_path, self.with_columns)

    def record(self, line: int, effects: Effects, view: str = "", calls: tuple[str, ...] = ()) -> None:
        if effects.accesses or effects.definitions or effects.columns or calls:
            accesses, definitions = tuple(effects.accesses), tuple(effects.definitions)
            if len(effects.search_path) > 1:
                accesses = self.in_search_path(effects.search_path[0], accesses, definitions)
            columns = tuple(effects.columns) if self.with_columns else None
            within, returned = view or self.within(), self.returned(accesses)
            self.statements.append(
                Statement(line, accesses, definitions, within, columns, calls, effects.may_update, returned)
            )

    def returned(self, accesses: tuple[TableAccess, ...]) -> tuple[str, ...]:
        """The tables whose rows a change hands back."""
        changed = tuple(each.resource for each in accesses if each.writes and each.operation != "CREATE")
        return changed if changed and _returns_rows(self.chunk.code) else ()

    def in_search_path(
        self, first: str, accesses: tuple[TableAccess, ...], definitions: tuple[Definition, ...]
    ) -> tuple[TableAccess, ...]:
        """With several schemas on the path, a bare name is known to be in the first if this text created it there."""
        prefix, created = f"db:{first}.", self.created_in_path
        for each in definitions:
            if each.action == "create" and each.resource.startswith(prefix):
                created[f"db:{each.resource.removeprefix(prefix)}"] = each.resource
        return tuple(replace(each, resource=created.get(each.resource, each.resource)) for each in accesses)

    def record_unknown(self, line: int) -> None:
        effects = self.effects()
        effects.read(unknown_name(line).name)
        self.record(line, effects)


@lru_cache(maxsize=1)
def _returns_rows(code: str) -> bool:
    """Remembered, since a chunk with no semicolons may hold thousands of statements."""
    return bool(_RETURNS_ROWS.search(code))


def _is_about_a_table(terms: Sequence[Term]) -> bool:
    """Whether it is DDL of a table or view, a TRUNCATE or a COPY. Indexes, grants and the like are not parsed."""
    if terms[0].word in ("CREATE", "ALTER", "DROP"):
        header = read_header(terms)
        return header is not None and header.kind in ("table", "view")
    return terms[0].word in ("TRUNCATE", "COPY")


def _only_explains(terms: Sequence[Term]) -> bool:
    """EXPLAIN runs its statement only with ANALYZE."""
    options = (at(terms, 1), *at(terms, 1).inner)
    return terms[0].word == "EXPLAIN" and find(options, "ANALYZE", "ANALYSE") == len(options)
