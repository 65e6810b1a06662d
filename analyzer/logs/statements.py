"""What logged SQL touches. Literals are cut out first, so each shape is read once and no value can leak."""

import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from msgspec.structs import replace

from analyzer.logs.caller import NOWHERE, Place, place_in_comments
from analyzer.logs.columns import logged_columns
from analyzer.logs.postgres_gaps import is_unfinished
from analyzer.logs.recent import Recent
from analyzer.sql.model import ColumnAccess
from analyzer.sql.reader import read_sql

_MAX_CACHED = 4096
_STANDARD_STRING = r"'(?:[^']++|'')*+'?"
_ESCAPED_STRING = r"'(?:[^'\\]++|\\.?|'')*+'?"
_NUMBER = r"\d[\w.]*+"
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"


def _lexer(code: str, comment: str, literal: str, slash: str = r"/(?!\*)") -> re.Pattern[str]:
    """Matches a run of code and the comment or literal that ends it. The third group is a dollar quote's tag."""
    plain = rf"""[^'"`\d/$\#-]++|(?<=[\w$])\d++|{slash}|`[^`]*+`?"""
    return re.compile(rf"((?:{plain}|{code})*+)(?:({comment})|{literal}|{_NUMBER}|\Z)", re.DOTALL)


_POSTGRES = _lexer(
    code=r""""[^"]*+"?|-(?!-)|\#|(?<=\w)\$|\$(?!(?:[^\W\d]\w*+)?\$)""",
    comment=rf"/\*(?:[^/*]++|{_BLOCK_COMMENT}|/|\*(?!/))*+(?:\*/)?|--[^\n]*+",
    literal=rf"(?<=\W[eE]){_ESCAPED_STRING}|{_STANDARD_STRING}|(\$\w*+\$).*?(?:\3|\Z)",
)
_MYSQL = _lexer(
    code=r"""-(?!-\s)|\$|(?i:(?<=from )|(?<=join )|(?<=into )|(?<=update )|(?<="\.))"\w++\""""
    # What starts with digits and is no number is a name.
    r"|(?!(?:0[xX][\da-fA-F]+|0b[01]+|\d+[eE][+-]?\d+)\b)\d++(?=[A-Za-z_$])",
    comment=rf"{_BLOCK_COMMENT}|--[^\n]*+|\#[^\n]*+",
    literal=_ESCAPED_STRING + "|" + _ESCAPED_STRING.replace("'", '"') + "()",
)
_SNOWFLAKE = _lexer(
    code=r""""[^"]*+"?|-(?!-)|\#|\$(?!\$)""",
    comment=rf"{_BLOCK_COMMENT}|(?:--|//)[^\n]*+",
    literal=rf"{_ESCAPED_STRING}|(\$\$).*?(?:\3|\Z)",
    slash=r"/(?![*/])",
)
_BIGQUERY = _lexer(
    # The name of a project may hold hyphens and digits, and need not be quoted.
    code=r"-(?!-)|\$|(?<=\w-)\d++(?=[\w-]*+\.[A-Za-z_])",
    comment=rf"{_BLOCK_COMMENT}|(?:--|\#)[^\n]*+",
    literal="|".join(rf"{quote * 3}(?:\\.|.)*?(?:{quote * 3}|\Z)" for quote in "'\"")
    + "|"
    + _ESCAPED_STRING
    + "|"
    + _ESCAPED_STRING.replace("'", '"')
    + "()",
)
_LEXERS = {"mysql": _MYSQL, "snowflake": _SNOWFLAKE, "bigquery": _BIGQUERY}
_LOOKS_LIKE_MYSQL = re.compile(r"""\A[^']*`|\\'(?![\s,);]|\Z)""")
_REPEATS = re.compile(r"(?:''|0|\$\d+|\?|%s)(?:\s*,\s*(?:''|0|\$\d+|\?|%s))+")
_ROW = r"\((?:[^()]++|\([^()]*+\))*+\)"
_MORE_ROWS = re.compile(rf"(\bVALUES\s*{_ROW})(?:\s*,\s*(?![^)]*?\bSELECT\b){_ROW})+", re.IGNORECASE)
_SQL_PIECE = re.compile(r"""(?:[^;"`]++|"[^"]*+"?|`[^`]*+`?)++""")
_PREPARE = re.compile(r'PREPARE\s+("[^"]+"|\w+)\s*(?:\(.*?\)\s*)?AS\b(.*)', re.IGNORECASE | re.DOTALL)
_EXECUTE = re.compile(r'EXECUTE\s+(?!IMMEDIATE\b)("[^"]+"|`[^`]+`|\w+)', re.IGNORECASE)
_USE = re.compile(r"USE\s*`?([^`\s]+)`?", re.IGNORECASE)
_HANDLER = re.compile(r"HANDLER\s+([\w$.`]+)\s+(?:READ\b|OPEN\s+(?:AS\s+)?`?(\w+))", re.IGNORECASE)
_TEMPORARY = re.compile(
    r"""CREATE\s+(?:OR\s+REPLACE\s+)?(?:(?:GLOBAL|LOCAL)\s+)?TEMP(?:ORARY)?\s+TABLE\s+"""
    r"""(?:IF\s+NOT\s+EXISTS\s+)?((?:["`]?\w+["`]?\.){0,2}["`]?\w+)""",
    re.IGNORECASE,
)
_ROUTINE = re.compile(
    r"(?:CREATE|ALTER)\s+(?:OR\s+REPLACE\s+)?(?:DEFINER\s*=\s*\S+\s+)?(?:CONSTRAINT\s+|AGGREGATE\s+)?"
    r"(?:FUNCTION|PROCEDURE|TRIGGER|EVENT|RULE)\b",
    re.IGNORECASE,
)
_DDL = re.compile(
    r"(?:EXPLAIN\b.{0,80}?\b)?(?:CREATE|ALTER|DROP|REFRESH|COMMENT|GRANT|REVOKE|REINDEX|CLUSTER|RENAME|IMPORT)\b"
    r"|(?:SELECT|WITH)\b.*?(?<!INSERT)(?<!MERGE)\sINTO\s+(?!@)",
    re.IGNORECASE | re.DOTALL,
)
_LOGGED_AGAIN = ("PREPARE", "EXECUTE")
"""MySQL logs the text of `PREPARE ... FROM` and `EXECUTE IMMEDIATE` as an entry of its own when it runs."""
_OF_SEQUENCES = re.compile(r"\b(?:last_value|is_called|log_cnt)\b", re.IGNORECASE)
_QUERY = re.compile(r"(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE)\b", re.IGNORECASE)
_ONLY_VALUES = re.compile(r"INSERT\b(?!.*\bSELECT\b).*?\bVALUES\b", re.IGNORECASE)
_QUOTED_NAME = re.compile(r"\"[^\"]*\"|`[^`]*`")
_CUT_MARK = re.compile(r"(?:\.\.\.|…|\[truncated[^]]*\])\Z", re.IGNORECASE)
_BLOCK = re.compile(r"\s*DO\s+(?:LANGUAGE\s+\w+\s+)?(\$\w*\$)(.*?)\1", re.IGNORECASE | re.DOTALL)


class LoggedAccess(NamedTuple):
    resource: str
    writes: bool
    operation: str
    column: ColumnAccess | None = None
    """If set, the access is to this column, and `resource` is the first table that could hold it."""
    spelled: str = ""
    """The table as the statement names it, if the session makes that another name."""


class Shape(NamedTuple):
    """What the statements of one log record do."""

    accesses: tuple[LoggedAccess, ...] = ()
    prepares: tuple[tuple[str, tuple[LoggedAccess, ...]], ...] = ()
    executes: tuple[str, ...] = ()
    """The names of prepared statements."""
    temporaries: tuple[str, ...] = ()
    defines: bool = False
    """Whether one of them is DDL, which a server may log when it logs nothing else."""
    database: str = ""
    """The one that MySQL's `USE` makes the session's own."""
    handlers: tuple[tuple[str, tuple[LoggedAccess, ...]], ...] = ()
    """The name in each `HANDLER ... READ`, and what it reads unless the session has opened a table under that name."""
    is_cut: bool = False
    """Whether the last statement breaks off, so that it may have named more tables."""


NOTHING = Shape()
"""The shape of every record that touches no table and changes nothing in its session, such as `BEGIN`."""


_shapes: Recent[tuple[object, ...], Shape] = Recent(5000)
_parsed: Recent[bytes, tuple[LoggedAccess, ...]] = Recent()


def read_statement(sql: str, dialect: str, columns: bool = False) -> tuple[Shape, Place]:
    """`dialect` is empty if the log does not say. With `columns`, it finds those too."""
    if len(sql) <= _MAX_CACHED:
        return _read_short(sql, dialect, columns)
    stripped, comment = _strip(sql, _lexer_for(sql, dialect))
    return _read_shape(stripped, dialect, columns), place_in_comments(comment[:_MAX_CACHED])


def first_words(sql: str) -> list[str]:
    """Of each statement in PostgreSQL's text, in capitals."""
    pieces = _SQL_PIECE.findall(_strip(sql, _POSTGRES)[0] if ";" in sql else sql[:100])
    return [word.upper() for piece in pieces for word in piece.split(maxsplit=1)[:1]]


def renamed(accesses: tuple[LoggedAccess, ...], rename: Callable[[str], str]) -> tuple[LoggedAccess, ...]:
    """With each table under the name that `rename` gives it. An empty name leaves the access out."""
    found = []
    for each in accesses:
        name, column = rename(each.resource), each.column
        if column:
            column = replace(column, scopes=tuple(tuple(map(rename, scope)) for scope in column.scopes))
        spelled = each.resource if name != each.resource else ""
        if name:
            found.append(LoggedAccess(name, each.writes, each.operation, column, spelled))
    return tuple(found)


@lru_cache(maxsize=4096)
def without_database(accesses: tuple[LoggedAccess, ...], database: str) -> tuple[LoggedAccess, ...]:
    """In MySQL, `shop.orders` in a session on `shop` is the table that other statements call `orders`."""
    own = f"db:{database}."
    return renamed(accesses, lambda name: f"db:{name[len(own) :]}" if name.startswith(own) else name)


def _lexer_for(sql: str, dialect: str) -> re.Pattern[str]:
    return _MYSQL if not dialect and _LOOKS_LIKE_MYSQL.search(sql) else _LEXERS.get(dialect, _POSTGRES)


@lru_cache(maxsize=2048)
def _read_short(sql: str, dialect: str, columns: bool) -> tuple[Shape, Place]:
    lexer = _lexer_for(sql, dialect)
    code, comments, tags = zip(*lexer.findall(sql), strict=True)
    key = (dialect, columns, *code)
    shape = _shapes.get(key)
    if shape is None:
        shape = _read_shape(_strip(sql, lexer)[0], dialect, columns)
        if not any(tags):
            _shapes.put(key, shape)
    comment = "".join(comments)
    return shape, place_in_comments(comment) if comment else NOWHERE


def _strip(sql: str, lexer: re.Pattern[str]) -> tuple[str, str]:
    """The statement with empty literals and lists of one; and its comments."""
    comments = []

    def blank(match: re.Match[str]) -> str:
        code, cut = match[1], match.string[match.end(1) : match.end(1) + 1]
        if match[2]:
            comments.append(match[2])
            return code + " "
        return code + ("0" if cut.isdigit() else cut and "''")

    block = _BLOCK.match(sql)
    text = f"DO $$ {lexer.sub(blank, block[2])} $$" if block else lexer.sub(blank, sql)
    return _MORE_ROWS.sub(r"\1", _REPEATS.sub("0", text)), "".join(comments)


def _read_shape(sql: str, dialect: str, columns: bool) -> Shape:
    if sql.startswith("DO $$"):
        return Shape(_accesses(sql, dialect, columns))
    accesses: list[LoggedAccess] = []
    prepares, executes, temporaries = [], [], []
    handlers = []
    database = ""
    pieces = [piece.strip() for piece in _SQL_PIECE.findall(sql)]
    for piece in pieces:
        if _ROUTINE.match(piece):
            break
        if temporary := _TEMPORARY.match(piece):
            temporaries.append("db:" + re.sub('["`]', "", temporary[1]).lower().removeprefix("pg_temp."))
        if prepare := _PREPARE.match(piece):
            prepares.append((prepare[1].strip('"').lower(), _accesses(prepare[2], dialect, columns)))
        elif dialect == "mysql" and (use := _USE.fullmatch(piece)):
            database = use[1].lower()
        elif execute := _EXECUTE.match(piece):
            executes.append(execute[1].strip('"`').lower())
        elif handler := _HANDLER.match(piece):
            table = _accesses(f"SELECT * FROM {handler[1]}", dialect, columns)
            if handler[2]:
                # A handler with a name of its own stands for its table, as a prepared statement does.
                prepares.append((handler[2].lower(), table))
            else:
                handlers.append((handler[1].strip("`").lower(), table))
        elif not piece.upper().startswith(_LOGGED_AGAIN):
            accesses += _accesses(piece, dialect, columns)
    is_cut = bool(pieces) and _is_cut(" ".join(pieces[-1].split()))
    if not (accesses or prepares or executes or temporaries or database or handlers or is_cut):
        return NOTHING
    defines = any(map(_DDL.match, pieces))
    in_session = tuple(prepares), tuple(executes), tuple(temporaries)
    return Shape(tuple(accesses), *in_session, defines, database, tuple(handlers), is_cut)


def _is_cut(sql: str) -> bool:
    """Servers and collectors cut long statements. An INSERT that breaks off in its values has named its table."""
    if not _QUERY.match(sql) or _ONLY_VALUES.match(sql):
        return False
    code = _QUOTED_NAME.sub("x", sql)
    is_open = code.count("(") > code.count(")") or '"' in code or "`" in code
    return is_open or is_unfinished(code) or bool(_CUT_MARK.search(code[-40:]))


def _accesses(sql: str, dialect: str, columns: bool) -> tuple[LoggedAccess, ...]:
    key = blake2b(f"{dialect} {columns} {sql}".encode(errors="replace")).digest()
    known = _parsed.get(key)
    if known is not None:
        return known
    found: list[LoggedAccess] = []
    statements = read_sql(sql, dialect, columns)
    sequences = {each.resource for one in statements for each in one.accesses if _is_sequence(each.resource, sql)}
    statements = [each.without(sequences) for each in statements] if sequences else statements
    for statement in statements:
        each = {(one.resource, one.writes): one.operation for one in reversed(statement.accesses)}
        found += (LoggedAccess(resource, writes, operation) for (resource, writes), operation in each.items())
    for column in logged_columns(sql, dialect, statements) if columns else ():
        found.append(LoggedAccess(column.scopes[0][0], column.writes, column.operation, column))
    return _parsed.put(key, tuple(found))


def _is_sequence(name: str, sql: str) -> bool:
    """Dumps and monitors read a sequence as they would a table."""
    return name.endswith("_id_seq") or (name.endswith("_seq") and _OF_SEQUENCES.search(sql) is not None)
