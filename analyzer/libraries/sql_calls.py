"""Flows of an SQL statement that Python code hands to a driver."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.columns import COLUMNS, column_sets, names_in
from analyzer.evaluate.domain.text import Spelling, concat, spellings
from analyzer.evaluate.domain.values import Const, Param, Setting, Value, depending
from analyzer.evaluate.library import Access, Detail, Frame, World, doubts
from analyzer.flows.columns import WITHOUT_COLUMNS
from analyzer.flows.location import Location
from analyzer.flows.resource import ROUTINE, UNKNOWN_COLUMN
from analyzer.libraries.write_results import touch_returned
from analyzer.sql import model
from analyzer.sql.changes import schema_changes
from analyzer.sql.names import node_of, object_name
from analyzer.sql.reader import looks_like_sql, read_sql

_QUOTES = re.compile(r'["`\[\]]')
# What stands in a comparison, a limit or a string is data, unless the string names a file.
_VALUE = re.compile(
    r"(?:[=<>]|\b(?:limit|offset|by)\s)\s*__dfg\d+__|(?<!from )(?<!to )(?<!csv\()(?<!parquet\()'[^'\s]*'", re.IGNORECASE
)
# Much quicker to search for than the whole.
_CTE_END = re.compile(r"as\s*(?:\(|not\s|materialized)")
_CTE = re.compile(r"(?:\bwith|\brecursive|,)\s+(\w+)\s*(?:\([^()]*\)\s*)?\bas\s*(?:(?:not\s+)?materialized\s*)?\(")
_OTHER_TABLE = re.compile(r"\(\s*select\s|\bjoin\s", re.IGNORECASE)
_QUESTION_MARK = re.compile(r"\?(?![\w|&])")
_SETTING = re.compile(r"(\$\{[^{}]*\})")

_read = lru_cache(maxsize=8192)(read_sql)
_is_sql = lru_cache(maxsize=8192)(looks_like_sql)


def touch_sql(
    frame: Frame,
    statement: Value,
    rule: str,
    *,
    certain: bool = True,
    dialect: str = "",
    world: World | None = None,
    sequence: int | None = None,
    kind: str = "db",
) -> bool:
    """Records what a statement reads and writes, and returns whether it was taken for SQL.

    Without `certain`, nothing says that the callee runs SQL, so only text that is unmistakably SQL counts.
    With `world`, DDL changes the schema; `sequence` makes it a migration's, and orders it.
    Another `kind` is a store that only borrows SQL's syntax; its names keep their case.
    """
    texts = _texts(statement, certain, frame.with_columns)
    for hole, takes_word in texts.open_holes:
        (frame.needs_text if takes_word else frame.needs_phrase)(hole)
    ctes = texts.optional_ctes
    for text, holes, narrowed_by in texts.distinct:
        # Wrappers that convert between placeholder styles would have each statement read twice.
        statements = _read(
            _QUESTION_MARK.sub("%s", text), dialect or frame.module.tree.config.dialect, frame.with_columns
        )
        for each in statements:
            for access in [one for one in each.accesses if one.writes or one.resource not in ctes]:
                respelled = access if kind == "db" else _in_store(kind, access, text)
                touched = _access(respelled, each.within, holes, narrowed_by, rule)
                frame.touch(touched)
                touch_returned(frame, touched, text)
            for table in each.may_update if kind == "db" else ():
                update = _access(model.TableAccess(table, True, "UPDATE"), each.within, holes, narrowed_by, rule)
                frame.touch(replace(update, details=(*update.details, *doubts(model.MAY_UPDATE, ""))))
            for name in each.calls if kind == "db" else ():
                within: tuple[tuple[Detail, Value], ...] = (("view", Const(each.within)),)
                frame.touch(Access(ROUTINE, _filled(name, holes), "CALL", False, rule, within, table_name))
            if each.columns and kind == "db":
                for columns in _column_accesses(each.without(ctes) if ctes else each, holes, narrowed_by, rule):
                    frame.touch(columns)
        if any(each.definitions for each in statements):
            frame.depends_on_caller()
            if any(map(_waits_for_a_column, statements)):
                frame.needs_text(statement)
            if world is not None:
                _change_schema(world, frame, statements, holes, sequence)
        if not any(each.does_more_than_call for each in statements) and model.HOLE.match(text.lstrip()):
            frame.touch(Access(kind, holes[0], "SQL", False, rule, respell=_unnamed))
    return bool(texts.distinct)


class _Texts(NamedTuple):
    distinct: list[tuple[str, list[Value], Param | None]]
    """Those that are SQL and may differ in their flows, each with its holes and the parameter that may rule it out."""
    open_holes: set[tuple[Value, bool]]
    """The holes that callers may fill with SQL, each with whether a single word is enough."""
    optional_ctes: set[str]


@lru_cache(maxsize=256)
def _texts(statement: Value, certain: bool, with_columns: bool) -> _Texts:
    """Kept, since a query builder's statement has up to thousands of texts, and is run in many places."""
    marked = [(*_marked(spelling), narrowed_by) for spelling, narrowed_by in _statements(statement)]
    distinct, open_holes, seen = [], set(), set[object]()
    skips_repeats = len(marked) > limits.SQL_TEXTS and not with_columns
    for text, holes, narrowed_by in marked:
        for hole in _open_holes(text, holes):
            # A single word may be the verb, or the name of a file that the statement is read from.
            is_whole = type(hole) is Param and hole.exact and len(text.split()) == 1
            open_holes.add((hole, bool(model.HOLE.match(text.lstrip())) and not is_whole))
        phrases = _phrases(text, holes, narrowed_by) if skips_repeats else set()
        if phrases and phrases <= seen:
            continue
        if certain or _is_sql(text):
            seen |= phrases
            distinct.append((text, holes, narrowed_by))
    return _Texts(distinct, open_holes, _optional_ctes([text for text, _, _ in marked]))


def touch_routine(frame: Frame, name: str, rule: str) -> None:
    """Records a call of a function that may be a stored routine. The functions that SQL has itself are none."""
    for each in _read(f"SELECT {name}(1)", "") if name.replace(".", "_").isidentifier() else ():
        for called in each.calls:
            frame.touch(Access(ROUTINE, Const(called), "CALL", False, rule, (("view", Const("")),), table_name))


@lru_cache(maxsize=1 << 14)
def tables_in(statement: Value, dialect: str) -> list[tuple[str, bool]]:
    """The tables that a text names in full, if it is unmistakably SQL, each with whether it is written."""
    texts = [text for spelling in spellings(statement) if _is_sql(text := _marked(spelling)[0])]
    accesses = (
        each for text in texts for one in _read(_QUESTION_MARK.sub("%s", text), dialect) for each in one.accesses
    )
    return [
        (each.resource.removeprefix("db:"), each.writes)
        for each in accesses
        if each.resource.startswith("db:") and each.resource != "db:?" and not model.HOLE.search(each.resource)
    ]


def _open_holes(text: str, holes: list[Value]) -> list[Value]:
    """Those that a caller may fill with the statement itself, a join, a subquery or a bucket's URL."""
    if not any(hole.deps for hole in holes):
        return []
    if model.HOLE.match(text.lstrip()):
        return holes
    return [holes[int(index)] for index in model.HOLE.findall(_VALUE.sub("", text)) if int(index) < len(holes)]


def _phrases(text: str, holes: list[Value], narrowed_by: Param | None) -> set[object]:
    """Each three words in a row, with the verb. A text with no new ones is taken to have no new flows."""
    words: list[object] = [*text.replace("(", "( ").split()]
    for at, word in enumerate(words) if holes else ():
        if marks := model.HOLE.findall(str(word)):
            words[at] = model.HOLE.sub("", str(word)), *(holes[int(each)] for each in marks if int(each) < len(holes))
    return {*zip(repeat((words[0], narrowed_by)), words, words[1:], [*words[2:], ""])} if words else set()


def _optional_ctes(texts: list[str]) -> set[str]:
    """Nodes of the CTEs that come and go with their uses. Mixing the branches would make tables of them."""
    may_have = len(texts) > 1 and any(_CTE_END.search(text.lower()) for text in texts)
    defined = [set(_CTE.findall(text.lower())) for text in texts] if may_have else []
    return {
        f"db:{name}"
        for name in set[str]().union(*defined)
        if not all(re.search(rf"(?:from|join|,)\s+{name}\b", text, re.IGNORECASE) for text in texts)
        and not any(f"db:{name}" in _nodes(text) for text, own in zip(texts, defined, strict=True) if name in own)
    }


def _nodes(text: str) -> set[str]:
    return {access.resource for statement in _read(text, "") for access in statement.accesses}


def _statements(statement: Value) -> list[tuple[Spelling, Param | None]]:
    """The texts that it may be, each with the parameter through which callers may rule it out."""
    found: list[tuple[Spelling, Param | None]] = []
    for spelling in spellings(statement):
        whole = spelling[0] if len(spelling) == 1 else None
        if type(whole) is Param and whole.fallback is not None:
            found += [(each, whole) for each in spellings(whole.fallback)]
        elif type(whole) is Setting:
            found += [(each, None) for each in spellings(whole, settings=True)]
        else:
            found += [(each, None) for each in (spelling, *_with_picked_clauses(spelling))]
    return found


def _with_picked_clauses(spelling: Spelling) -> Iterator[Spelling]:
    """The text with each join or subquery that a parameter may pick for it, as in `WHERE {FILTERS[name]}`."""
    for at, piece in enumerate(spelling):
        if type(piece) is Param and piece.fallback is not None:
            for clause in spellings(piece.fallback):
                if any(isinstance(part, str) and _OTHER_TABLE.search(part) for part in clause):
                    yield *spelling[:at], *clause, *spelling[at + 1 :]


def _marked(spelling: Spelling) -> tuple[str, list[Value]]:
    holes = list(dict.fromkeys(piece for piece in spelling if not isinstance(piece, str)))
    markers = {hole: model.hole(index) for index, hole in enumerate(holes)}
    return "".join(piece if isinstance(piece, str) else markers[piece] for piece in spelling), holes


def _filled(name: str, holes: list[Value]) -> Value:
    pieces = model.HOLE.split(name)
    return concat(holes[int(each)] if at % 2 and int(each) < len(holes) else each for at, each in enumerate(pieces))


def _in_store(kind: str, access: model.TableAccess, text: str) -> model.TableAccess:
    name = access.resource.partition(":")[2].partition(".")[0]
    written = re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE)
    return model.TableAccess(f"{kind}:{written[0] if written else name}", access.writes, access.operation)


def _access(access: model.TableAccess, within: str, holes: list[Value], narrowed_by: Param | None, rule: str) -> Access:
    kind, _, marked_name = access.resource.partition(":")
    name = _filled(marked_name, holes)
    if narrowed_by is not None:
        name = depending(name, narrowed_by.deps, narrowed_by.name)
    texts: dict[Detail, str] = {"key": access.key, "view": within}
    details = tuple((key, _filled(text, holes)) for key, text in texts.items() if text)
    settled = kind != "db" or (type(name) is Const and name.value != "?")
    return Access(kind, name, access.operation, access.writes, rule, details, None if settled else _name_in_statement)


def _column_accesses(
    statement: model.Statement, holes: list[Value], narrowed_by: Param | None, rule: str
) -> Iterator[Access]:
    """One access for all the names that have the same tables, and one for each hole that waits for callers."""
    groups: dict[model.ColumnAccess, list[Value]] = defaultdict(list)
    for column in statement.columns or ():
        name, match = _filled(column.name, holes), column.match
        if type(name) is Const:
            groups[replace(column, name="")].append(name)
        elif match != "alias":
            groups[replace(column, name="", match="word" if match == "word" else "supplied")] += names_in(name)
    details: tuple[tuple[Detail, Value], ...] = (
        (("view", _filled(statement.within, holes)),) if statement.within else ()
    )
    for group, names in groups.items():
        scopes = [[_filled(table.removeprefix("db:"), holes) for table in scope] for scope in group.scopes]
        if narrowed_by is not None:
            scopes[0][0] = depending(scopes[0][0], narrowed_by.deps, narrowed_by.name)
        for name in column_sets(scopes, names):
            yield Access(COLUMNS, name, group.operation, group.writes, rule, details, table_name, match=group.match)


def untold_columns(access: Access) -> Iterator[Access]:
    """The columns of a call that takes a table's name and no SQL, such as `frame.to_sql("orders")`."""
    if access.kind == "db" and access.operation not in WITHOUT_COLUMNS:
        for name in column_sets([[access.name]], [Const(UNKNOWN_COLUMN)]):
            yield replace(access, kind=COLUMNS, name=name)


def table_name(printed: str) -> tuple[str, str]:
    """A name that did not come through the SQL reader, as that would spell it."""
    pieces = _SETTING.split(printed)
    plain = "".join(piece if at % 2 else _QUOTES.sub("", piece).lower() for at, piece in enumerate(pieces))
    name = object_name(tuple(plain.split(".")))
    return name if name.rpartition(".")[2].strip("*?_") else "", ""


def _name_in_statement(printed: str) -> tuple[str, str]:
    """Rejects a list of tables or a catalog's table, so that the statement is read again with it."""
    name, key = table_name(printed)
    return name if "," not in name and node_of(tuple(name.replace("${", "").split("."))) else "", key


def _unnamed(printed: str) -> tuple[str, str]:
    return "", ""


def _waits_for_a_column(statement: model.Statement) -> bool:
    """Whether it adds, drops or renames a column of which a caller may tell the name or the table."""
    names = (each.resource + each.renamed_to for each in statement.definitions if each.kind == "column")
    return any(map(model.HOLE.search, names))


def _with_unknown_columns(statement: model.Statement, holes: list[Value]) -> model.Statement:
    """A table that gets a column whose name no caller can tell has columns that are not known."""

    def told(definition: model.Definition) -> model.Definition:
        table, _, column = definition.resource.rpartition("#")
        if definition.kind == "column" and model.HOLE.search(column) and not _filled(column, holes).deps:
            return model.Definition("create", f"{table}#{UNKNOWN_COLUMN}", "column")
        return definition

    return replace(statement, definitions=tuple(map(told, statement.definitions)))


def _change_schema(
    world: World, frame: Frame, statements: list[model.Statement], holes: list[Value], sequence: int | None
) -> None:
    outermost = frame.outermost
    place = Location(world.tree.name, outermost.module.path, outermost.line)
    statements = [_with_unknown_columns(each, holes) for each in statements]
    for change in schema_changes(statements, place, "ddl" if sequence is None else "migration", sequence or 0):
        world.add_schema_change(outermost.module, change, frame.inner_lines)
