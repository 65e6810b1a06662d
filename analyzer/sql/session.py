"""Reads statements in order, remembering what earlier ones set up: routines, blocks, temporary tables, variables."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from analyzer.sql.boundaries import statements_in
from analyzer.sql.commands import COMMANDS, Header, read_header
from analyzer.sql.dialects import Dialect, find_dialect
from analyzer.sql.effects import Effects
from analyzer.sql.model import Statement
from analyzer.sql.names import object_name
from analyzer.sql.query import read_query
from analyzer.sql.splitter import UNKNOWN, Chunk, split
from analyzer.sql.terms import GROUP, STRING, Term, at, find, keywords, read_terms, skip, unknown_name

MAX_QUOTING = 8
"""SQL inside strings inside strings is followed this deep, and then gives `db:?`."""

_INERT = keywords("GRANT REVOKE DENY SHOW DESCRIBE DESC COMMENT VACUUM ANALYZE PRAGMA LOCK FETCH MOVE USE")
_OPENS_NO_BLOCK = keywords("TRAN TRANSACTION WORK DISTRIBUTED DEFERRED IMMEDIATE EXCLUSIVE ISOLATION READ") | {""}
_CLOSES_NO_BLOCK = keywords("IF LOOP WHILE REPEAT FOR")
_STARTS_BODY = keywords("BEGIN SELECT INSERT UPDATE DELETE REPLACE MERGE WITH RETURN DECLARE CALL SET IF COPY TRUNCATE")
_EVENTS_FOLLOW = keywords("AFTER BEFORE OF OR FOR ON ,")


class _Routine(Struct):
    """The routine being defined. In T-SQL and PL/SQL, one that is not a single block lasts until its batch ends."""

    name: str
    until_batch_ends: bool
    pseudo_tables: frozenset[str]


class Session:
    """Reads one text. `statements` grows as it goes."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.statements: list[Statement] = []
        self.temporary: set[str] = set()
        self.variables: dict[tuple[str, ...], str] = {}
        self.routine: _Routine | None = None
        self.blocks = 0
        self.quoting = 0

    def read(self, chunks: Iterable[Chunk]) -> list[Statement]:
        for chunk in chunks:
            if chunk.code.strip():
                self.read_chunk(read_terms(chunk))
            if chunk.ends_batch:
                self.blocks = 0
            if self.routine and not self.blocks and (chunk.ends_batch or not self.routine.until_batch_ends):
                self.leave_routine()
        return self.statements

    def leave_routine(self) -> None:
        self.temporary -= self.routine.pseudo_tables if self.routine else set()
        self.routine = None

    def read_chunk(self, terms: Sequence[Term]) -> None:
        while terms:
            start, header = _next_routine(terms)
            for statement in statements_in(terms[:start]):
                self.count_blocks(statement, terms)
                self.read_statement(statement)
            terms = self.enter_routine(terms[start:], header) if header else ()

    def count_blocks(self, statement: Sequence[Term], terms: Sequence[Term]) -> None:
        for index, term in enumerate(statement):
            if term.word == "BEGIN":
                following = at(statement, index + 1).word
                is_column = following in (",", "FROM", "=", "AS") or at(statement, index - 1).word == ","
                opens = term is not terms[-1] if not following else following not in _OPENS_NO_BLOCK
                self.blocks += opens and not is_column
            elif term.word == "CASE":
                self.blocks += at(statement, index - 1).word != "END"
            elif term.word == "END" and at(statement, index + 1).word not in _CLOSES_NO_BLOCK:
                self.blocks = max(self.blocks - 1, 0)

    def enter_routine(self, terms: Sequence[Term], header: Header) -> Sequence[Term]:
        """Records a routine or trigger, and returns the part of its body that is in `terms` and not yet read."""
        self.leave_routine()
        rest = terms[header.rest :]
        effects = self.effects()
        effects.define("create", header.name, header.kind)
        self.record(terms[0].line, effects)
        pseudo_tables = frozenset({"inserted", "deleted"} - self.temporary if header.kind == "trigger" else ())
        self.temporary |= pseudo_tables
        self.routine = _Routine(object_name(header.name.parts), False, pseudo_tables)
        self.blocks = 0
        for index, term in enumerate(rest):
            before = at(rest, index - 1).word
            if before == "AS" and (term.word == STRING or (at(rest, index + 1).word == STRING and term.word == "E")):
                self.read_body(rest, rest[find(rest, STRING, start=index)])
                break
            if before in ("AS", "IS") and at(rest, index - 2).word not in ("EXECUTE", "EXEC", "TABLE", "NEW", "OLD"):
                if not at(rest, index - 2).word.startswith("@") and _is_header_end(rest, index):
                    self.routine.until_batch_ends = term.word not in (GROUP, "BEGIN") and _spans_batch(terms, header)
                    return rest[index:]
            elif term.word in _STARTS_BODY and before not in _EVENTS_FOLLOW and _starts_body(rest, index):
                return rest[index:]
            elif term.word == GROUP and before in ("DO", "INSTEAD", "ALSO"):
                return term.inner
        return ()

    def read_body(self, terms: Sequence[Term], body: Term) -> None:
        language = at(terms, find(terms, "LANGUAGE") + 1)
        if (language.text or language.word).upper() in ("", "SQL", "PLPGSQL"):
            self.read_quoted(body.text, body.line)

    def read_quoted(self, text: str, line: int) -> None:
        """Reads SQL held in a string: a routine's body, or dynamic SQL."""
        if self.quoting >= MAX_QUOTING:
            self.record_unknown(line)
            return
        inner = Session(self.dialect)
        inner.statements, inner.temporary, inner.quoting = self.statements, self.temporary, self.quoting + 1
        inner.routine = _Routine(self.routine.name if self.routine else "", True, frozenset())
        inner.read(split(text, self.dialect, line))

    def effects(self) -> Effects:
        return Effects(self.dialect, self.temporary, procedural=bool(self.routine or self.blocks))

    def record(self, line: int, effects: Effects, within: str = "") -> None:
        if effects.accesses or effects.definitions:
            within = within or (self.routine.name if self.routine else "")
            statement = Statement(line, tuple(effects.accesses), tuple(effects.definitions), within)
            if not self.statements or self.statements[-1] != statement:
                self.statements.append(statement)

    def record_unknown(self, line: int) -> None:
        effects = self.effects()
        effects.read(unknown_name(line))
        self.record(line, effects)

    def read_statement(self, terms: Sequence[Term]) -> None:
        first = at(terms, 0)
        verb = first.word
        if verb in _INERT or not terms:
            return
        self.follow_dynamic_sql(terms)
        called = at(terms, verb in ("EXEC", "EXECUTE")).parts
        if called[-1:] == ("sp_rename",):
            verb = "SP_RENAME"
        effects = self.effects()
        COMMANDS.get(verb, read_query)(_unquoted_unload(terms, self.dialect), effects)
        views = [definition.resource for definition in effects.definitions if definition.kind == "view"]
        self.record(first.line, effects, views[0].removeprefix("db:") if views and effects.accesses else "")

    def follow_dynamic_sql(self, terms: Sequence[Term]) -> None:
        verb = terms[0].word
        if verb == "DO" and (body := at(terms, find(terms, STRING))).text:
            self.read_body(terms, body)
        elif verb in ("EXEC", "EXECUTE"):
            self.execute(terms)
        elif verb == "PREPARE" and at(terms, 2).word == "FROM":
            self.run(terms[3:], terms[0].line)
        elif verb in ("SET", "DECLARE") or self.routine or self.blocks:
            self.assign(terms)

    def execute(self, terms: Sequence[Term]) -> None:
        first = at(terms, 1)
        if first.word == "IMMEDIATE" or first.parts[-1:] == ("sp_executesql",):
            self.run(terms[2:], terms[0].line)
        elif first.word in (STRING, GROUP, "FORMAT", "E") or first.parts in self.variables:
            self.run(terms[1:], terms[0].line)
        elif self.quoting and self.dialect is not find_dialect("tsql"):
            self.record_unknown(terms[0].line)

    def run(self, expression: Sequence[Term], line: int) -> None:
        text = self.text_of(expression)
        if text.replace(UNKNOWN, "").strip():
            self.read_quoted(text.replace("\n", " ") if "--" not in text else text, line)
        else:
            self.record_unknown(line)

    def assign(self, terms: Sequence[Term]) -> None:
        """Remembers `name := 'text'`, `SET @name = 'text'` and `DECLARE name type = 'text'`."""
        equals = find(terms, "=", "DEFAULT")
        if equals == len(terms) or terms[0].word in ("SELECT", "UPDATE", "DELETE", "INSERT", "MERGE", "WITH"):
            return
        while (later := find(terms, "=", start=equals + 1)) < len(terms) and terms[later - 1].word == ":":
            equals = later
        start = max((i + 1 for i in range(equals) if terms[i].word in _BEFORE_VARIABLE), default=0)
        name = terms[start].parts
        text = self.text_of(terms[equals + 1 :])
        if terms[equals - 1].word == "+":
            text = self.variables.get(name, UNKNOWN) + text
        if name and len(text) < _MAX_VARIABLE:
            self.variables[name] = text

    def text_of(self, expression: Sequence[Term], depth: int = 0) -> str:
        """The text that a concatenation or `format` call computes, with UNKNOWN for the parts that vary."""
        pieces = []
        index = 0
        while index < len(expression) and depth < MAX_QUOTING:
            index += expression[index].word in ("N", "E", "Q") and at(expression, index + 1).word == STRING
            term, following = expression[index], at(expression, index + 1)
            is_call = bool(term.parts) and following.word == GROUP
            if term.word == STRING:
                pieces.append(term.text)
            elif term.word == GROUP or (is_call and term.word in ("FORMAT", "CONCAT")):
                inner = (following if is_call else term).inner
                joined = [Term("+") if item.word == "," else item for item in inner] if term.word == "CONCAT" else inner
                pieces.append(self.text_of(joined, depth + 1))
            else:
                pieces.append(self.variables.get(term.parts, UNKNOWN))
            operator = index + 1 + is_call
            index = skip(expression, operator, keywords("| +"))
            if index == operator:
                break
        return "".join(pieces)


_BEFORE_VARIABLE = keywords("SET DECLARE BEGIN THEN ELSE LOOP LET")
_MAX_VARIABLE = 100_000


def _next_routine(terms: Sequence[Term]) -> tuple[int, Header | None]:
    """Where the next routine or trigger is defined, or the length of `terms`."""
    if terms[0].word not in _INERT:
        for index, term in enumerate(terms):
            if term.word in ("CREATE", "ALTER") and (header := read_header(terms, index)):
                redefines = term.word == "CREATE" or find(terms, "AS", start=index) < len(terms)
                if header.kind in ("routine", "trigger") and redefines:
                    return index, header
    return len(terms), None


def _is_header_end(terms: Sequence[Term], index: int) -> bool:
    """Not so in a rule's `AS ON INSERT`, nor in `REFERENCING NEW ROW AS n`."""
    return terms[index].word != "ON" and at(terms, index - 2).word != "ROW"


def _starts_body(terms: Sequence[Term], index: int) -> bool:
    """Whether a statement's verb stands at `index`, rather than an option or the event that fires a trigger."""
    word, following = terms[index].word, at(terms, index + 1).word
    if word in ("SET", "WITH", "RETURN"):
        return find(terms, "AS", "IS", "BEGIN", start=index) == len(terms)
    return following not in ("ON", "OF", "OR", "AS", ",")


def _spans_batch(terms: Sequence[Term], header: Header) -> bool:
    words = {term.word for term in terms[: header.rest]}
    return words.isdisjoint(("TASK", "PIPE", "MACRO", "TABLE"))


def _unquoted_unload(terms: Sequence[Term], dialect: Dialect) -> Sequence[Term]:
    """Redshift's UNLOAD takes its query as a string; Athena's does not."""
    query = at(at(terms, 1).inner, 0)
    if terms[0].word != "UNLOAD" or query.word != STRING:
        return terms
    inner = [term for chunk in split(query.text, dialect) for term in read_terms(chunk)]
    return [terms[0], Term(GROUP, inner=inner), *terms[2:]]
