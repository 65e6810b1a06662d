"""Turns a cell into plain Python, line for line. SQL becomes a call of `run_cell_magic`, as it does in IPython."""

import re
import shlex
import textwrap
from collections.abc import Iterator
from keyword import iskeyword

from analyzer.syntax.notebooks.cells import Cell

RUN = "__run__"
"""Starts the name of the module that a `%run` imports. The path follows in hexadecimal."""

_CELL_MAGIC = re.compile(r"\s*(%%?)([\w-]+)(.*)")
_SQL = frozenset({"sql", "sparksql", "bigquery", "bqsql", "read_sql", "athena", "hive", "dql"})
_PYTHON = frozenset({"python", "py", "pyspark", "spark", "local", "time", "timeit", "capture", "prun", "python3"})
_SHELL = frozenset({"sh", "bash"})
_OTHER_LANGUAGES = frozenset({"md", "md-sandbox", "scala", "r", "fs", "skip"})
_ESCAPE = re.compile(r"(\s*(?:[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?)(?:%([A-Za-z_]\w*)(?=\s|$)|!(?!=))(.*)")
_HELP = re.compile(r"\s*(?:\?{1,2}[\w.]+|[\w.]+\?{1,2})\s*")
_BARE_MAGIC = re.compile(r"(?:pip|conda|cd|ls|cat) +[\w./~-]")
_PRINT = re.compile(r"""(\s*print) +(["'\w].*)""")
_TOKEN = re.compile(r"""#.*|\"\"\"|'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[][(){}]""")
_VARIABLE = re.compile(
    r"\{\{\s*([A-Za-z_]\w*)\s*\}\}|(?<!\$)\{([A-Za-z_]\w*)\}|(?<![$\w])\$([A-Za-z_]\w*)(?![\w$])|\$\{([\w.]+)\}|\{\{.*?\}\}"
)
_SQL_OPTIONS = re.compile(r"\s*(?:\S+://\S*|\w+\s*<<|--?[a-z][\w-]*(?: +(?!select\b|with\b)[\w.]+)?)", re.IGNORECASE)
_STARTS_SQL = re.compile(r"\s*(?:select|with|insert|update|delete|create|drop|merge|alter|call|from)\b", re.IGNORECASE)
_DESTINATION = re.compile(r"--destination_table[ =]+([\w.:$-]+)")
_IDENTIFIER = re.compile(
    r"""\bidentifier\(((?:\s*(?::\w+|'[^'|]*'|"[^"|]*")\s*(?:\|\|(?!\s*\)))?)+)\)""", re.IGNORECASE
)
_SURELY_SQL = re.compile(
    r"(?:\s++|--.*+)*+(?:select\s+[\w*]|with\s+\w+\s+as\s*\(\s*(?:select\b|--)|(?:insert|merge)\s+(?:into|overwrite)\s"
    r"|delete\s+from\s|update\s+\w\S*\s+set\s|(?:create|drop|alter)\s+(?:\w+\s+){0,3}(?:table|view)\s)",
    re.IGNORECASE,
)
_HOLDS_TOGETHER = re.compile(r"\$\$|\bbegin\b|\btemp(?:orary)?\b", re.IGNORECASE)


def as_python(cell: Cell) -> list[str]:
    """No lines for prose, or for code in a language that is not read."""
    lines, language = list(cell.lines), cell.language
    at = next((at for at, line in enumerate(lines) if line.strip()), 0)
    magic = _CELL_MAGIC.fullmatch(lines[at]) if language else None
    if magic:
        signs, name, rest = magic.groups()
        name = "sql" if name == "spark" and re.search(r"-c +sql", rest) else name
        # Databricks spells a cell's language with one sign. In Jupyter, that is a magic for one line.
        is_python_below = name == "sql" and signs == "%" and bool(rest.strip()) and _is_python(lines[at + 1 :])
        if name in _SQL and not is_python_below:
            lines[at], language = _statement_in(rest), "sql"
            if destination := _DESTINATION.search(rest):
                lines[at] = f"INSERT INTO `{destination[1].replace(':', '.')}` {lines[at]}"
        elif signs == "%%" or name in ("python", "py", *_SHELL, *_OTHER_LANGUAGES):
            lines[at], language = rest if name in _SHELL else "", "python" if name in _PYTHON else name
        elif name == "run" and not rest.strip():
            lines = [*lines[:at], f"%run {' '.join(lines[at + 1 :])}"]
    # Databricks runs a notebook in its default language, which an export may not record.
    if language == "sql" or (language == "python" and _SURELY_SQL.match("\n".join(lines))):
        return list(_sql_calls(lines))
    if language in _SHELL:
        return [*[""] * at, _shell_call("\n".join(lines), expands=False)]
    return list(_without_escapes(textwrap.dedent("\n".join(lines)).split("\n"))) if language == "python" else []


def _is_python(lines: list[str]) -> bool:
    """Whether what follows `%sql SELECT ...` is not more of the statement."""
    first = next((line for line in lines if line.strip()), "")
    return bool(re.match(r"[%!#]|(?:import|print|for|if|def)\b|[\w.]+(?:\s*=[^=]|\(|$)|from \S+ import ", first))


def _statement_in(line: str) -> str:
    """What follows the connection, variable and options on a magic's own line."""
    while found := _SQL_OPTIONS.match(line):
        line = line[found.end() :]
    return line if _STARTS_SQL.match(line) else ""


def _sql_calls(lines: list[str]) -> Iterator[str]:
    """A call on the first line of each statement, or of the cell if its statements depend on each other."""
    is_one = any(map(_HOLDS_TOGETHER.search, lines))
    held: list[str] = []
    for at, line in enumerate(lines, 1):
        code = line.partition("--")[0].strip()
        if not held and not code:
            yield ""
            continue
        held.append(line)
        text = "\n".join(held)
        if at == len(lines) or (code.endswith(";") and not is_one and text.count("/*") == text.count("*/")):
            yield _sql_call(text)
            yield from [""] * (len(held) - 1)
            held = []


def _sql_call(statement: str) -> str:
    return f"get_ipython().run_cell_magic('sql', '', {_expanded(_IDENTIFIER.sub(_spelled_out, statement))})"


def _spelled_out(identifier: re.Match[str]) -> str:
    """Databricks' `IDENTIFIER(:schema || '.orders')` is `${schema}.orders`."""
    parts = (each.strip() for each in identifier[1].split("||"))
    return "".join(f"${{{each[1:]}}}" if each.startswith(":") else each[1:-1] for each in parts)


def _shell_call(command: str, *, expands: bool) -> str:
    return f"get_ipython().system({_expanded(command) if expands else repr(command)})"


def _expanded(text: str) -> str:
    """An expression for the text, with Python's variables and Databricks' widgets in their places."""
    parts, start = [], 0
    for found in _VARIABLE.finditer(text):
        name = found[1] or found[2] or found[3]
        value = (
            f"dbutils.widgets.get({found[4]!r})" if found[4] else name if name and not iskeyword(name) else "input()"
        )
        parts += [repr(text[start : found.start()]), f'f"{{{value}}}"']
        start = found.end()
    return " ".join([*parts, repr(text[start:])])


def _without_escapes(lines: list[str]) -> Iterator[str]:
    """A line that starts with `%` or `!` is IPython's, unless it goes on with a string or a bracket."""
    depth, quotes, joined = 0, "", 0
    for at, line in enumerate(lines):
        if joined:
            joined -= 1
            yield ""
            continue
        starts_statement = not depth and not quotes and not (at and lines[at - 1].endswith("\\"))
        if starts_statement and _ESCAPE.fullmatch(line):
            while line.endswith("\\") and at + joined + 1 < len(lines):
                joined += 1
                line = f"{line[:-1]} {lines[at + joined]}"
        python = _as_statement(line) if starts_statement else line
        depth, quotes = _after(python, depth, quotes)
        yield python


def _as_statement(line: str) -> str:
    if _HELP.fullmatch(line) or _BARE_MAGIC.match(line):
        return ""
    if (printed := _PRINT.fullmatch(line)) and not line.endswith("\\"):
        # Many notebooks are as old as Python 2. What they print is kept, for the calls in it.
        return f"{printed[1]}, {printed[2]}"
    escape = _ESCAPE.fullmatch(line)
    if not escape:
        return line
    before, name, rest = escape.groups()
    if name is None:
        return before + _shell_call(rest, expands=True)
    if name in _SQL and (statement := _statement_in(rest) or "".join(re.findall(r"^\s*(?:\$\w+|\{+\w+\}+)\s*$", rest))):
        return before + _sql_call(statement)
    if name == "run" and not before and (path := _path_in(rest)):
        return f"from .{RUN}{path.encode(errors='replace').hex()} import *"
    return before + (rest.strip() if name == "time" and rest.strip() else "input()")


def _path_in(arguments: str) -> str:
    try:
        path = next((word for word in shlex.split(arguments) if not word.startswith("-")), "")
    except ValueError:
        return ""
    return path if not path or "/" in path else f"./{path}"


def _after(line: str, depth: int, quotes: str) -> tuple[int, str]:
    """How many brackets, and which long string, are open after a line."""
    at = 0
    while True:
        if quotes:
            at = line.find(quotes, at)
            if at < 0:
                return depth, quotes
            at, quotes = at + len(quotes), ""
        token = _TOKEN.search(line, at)
        if not token:
            return depth, ""
        at = token.end()
        if token[0] in ('"""', "'''"):
            quotes = token[0]
        elif len(token[0]) == 1:
            depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
