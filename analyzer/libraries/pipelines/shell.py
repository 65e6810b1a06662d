"""What a shell command does with data: the SQL given to `psql -c` and its kin, and copies between buckets."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from analyzer.evaluate.domain.text import as_hole, concat, spellings
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    External,
    Member,
    Seq,
    Text,
    Value,
    each_option,
    literal,
    options,
)
from analyzer.evaluate.library import Access, Frame, Library
from analyzer.libraries.declared.names import RESPELLINGS, resource_names
from analyzer.libraries.pipelines.files import text_of_file
from analyzer.libraries.pipelines.values import entries_of
from analyzer.libraries.sql_calls import touch_sql, untold_columns
from analyzer.rules.book import KIND_PREFIX
from analyzer.templates.abstract.values import GAP, MARKS, mark


class _Client(NamedTuple):
    dialect: str
    statement: str = ""
    """The options that take SQL."""
    script: str = ""
    """The options that take a file of SQL."""
    is_positional: bool = False
    """Whether SQL may also be given with no option."""


_CLIENTS = {
    "psql": _Client("postgres", "-c --command", "-f --file"),
    "cockroach": _Client("postgres", "-e --execute", "-f --file"),
    "vsql": _Client("", "-c", "-f"),
    **dict.fromkeys(("mysql", "mariadb"), _Client("mysql", "-e --execute")),
    "sqlite3": _Client("sqlite", "-cmd", is_positional=True),
    "duckdb": _Client("duckdb", "-c -s", "-f", is_positional=True),
    "bq": _Client("bigquery", is_positional=True),
    **dict.fromkeys(("snowsql", "snow"), _Client("snowflake", "-q --query", "-f --filename")),
    **dict.fromkeys(("clickhouse-client", "clickhouse"), _Client("clickhouse", "-q --query", "--queries-file")),
    **dict.fromkeys(("hive", "beeline", "spark-sql"), _Client("hive", "-e", "-f")),
    "impala-shell": _Client("hive", "-q --query", "-f --query_file"),
    **dict.fromkeys(("trino", "presto"), _Client("trino", "--execute", "-f --file")),
    "sqlcmd": _Client("tsql", "-Q -q", "-i"),
    "aws": _Client("athena", "--query-string --sql"),
}
_COPIERS = frozenset({"aws", "gsutil", "gcloud", "s3cmd", "s5cmd"})
_SHELLS = frozenset({"bash", "sh", "zsh", "ssh", "su"})
_PROGRAMS = frozenset({*_CLIENTS, *_COPIERS, *_SHELLS, "pg_dump"})
_PRINTS = frozenset({"echo", "printf", "cat"})
_STARTERS = frozenset(
    {f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen", "getoutput")}
    | {"os.system", "os.popen", "asyncio.create_subprocess_shell"}
)
_IPYTHON = f"{KIND_PREFIX}ipython_shell"
_SEPARATORS = ";&|()\n"
_HEREDOC = re.compile(r"""<<-?[ \t]*['"\\]?(\w+)['"]?([^\n]*)\n(.*?)\n[ \t]*\1\b""", re.DOTALL)
_VARIABLE = re.compile(r"\$\{[^{}]*\}|(?<![$\w])\$[A-Za-z_]\w*(?![\w$])")
_SUBSTITUTION = re.compile(r"\$\((.+)\)", re.DOTALL)
_COMMENT = re.compile(r"^[ \t]*#.*$", re.MULTILINE)


class Subprocesses(Library):
    subjects = (*_STARTERS, "shlex", ".system")

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in _STARTERS and (given := arguments.get(0, "args", "command")):
            run_command(frame, given, arguments.get(None, "env"))
        elif type(callee) is External and callee.name == "shlex.quote" and (given := arguments.get(0)):
            return each_option(given, _quoted)
        elif type(callee) is Member and callee.name == "system" and getattr(callee.receiver, "kind", "") == _IPYTHON:
            run_command(frame, arguments.get(0) or RUN_TIME)
        return None


def run_command(frame: Frame, command: Value, environment: Value | None = None) -> None:
    """Records the flows of a command line, or of a program with a list of arguments."""
    shell = _Shell(frame, entries_of(environment))
    for each in options(command):
        if type(each) is Seq:
            shell.run([shell.marked(item)[0] for item in each.items], [])
        else:
            for text in shell.marked(each):
                shell.run_script(text)
    if shell.found_program or not any(isinstance(piece, str) for each in spellings(command) for piece in each):
        (frame.needs_text if shell.found_program else frame.needs_phrase)(command)


def _quoted(word: Value) -> Value:
    text = literal(word)
    if text is not None:
        return Const(shlex.quote(text))
    parts = word.parts if type(word) is Text else (word,)
    return concat(["'", *(each.replace("'", "'\"'\"'") if isinstance(each, str) else each for each in parts), "'"])


class _Shell:
    """Splitting needs plain text, so each value that is not known stands in it as one character."""

    def __init__(self, frame: Frame, environment: Mapping[str, Value]) -> None:
        self._frame = frame
        self._marks: dict[Value, str] = {RUN_TIME: GAP}
        self._variables = {name: self.marked(concat([value]))[0] for name, value in environment.items()}
        self._files: set[str] = set()
        self.found_program = False

    def marked(self, value: Value) -> list[str]:
        return [
            "".join(v if isinstance(v, str) else self._marks.setdefault(v, mark(len(self._marks))) for v in spelling)
            for spelling in spellings(value) or [(as_hole(value),)]
        ]

    def _value(self, word: str) -> Value:
        values = {each: value for value, each in self._marks.items()}
        return concat(values.get(part, part) for part in MARKS.split(_VARIABLE.sub(GAP, word)))

    def run_script(self, text: str) -> None:
        if not any(program in text for program in (*_PROGRAMS, ".sh")):
            return
        piped: list[str] = []
        for words, separator in _commands(text):
            self._assign(words)
            for inner in (inner for word in words for inner in _SUBSTITUTION.findall(word)):
                self.run_script(inner)
            self.run([self._expanded(word) for word in words], piped)
            piped = words if separator.strip() == "|" else []

    def _assign(self, words: list[str]) -> None:
        """A variable that is set twice, as in the branches of an `if`, is not known."""
        for word in words[words[:1] in (["export"], ["local"], ["readonly"]) :]:
            name, equals, value = word.partition("=")
            if not equals or not name.isidentifier():
                break
            value = self._expanded(value)
            self._variables[name] = value if value and "$" not in value and name not in self._variables else GAP

    def _expanded(self, word: str) -> str:
        return _VARIABLE.sub(lambda found: self._variables.get(found[0].strip("${}"), found[0]), word)

    def run(self, words: list[str], piped: list[str]) -> None:
        """`piped` is the command whose output this one reads. `sudo`, `docker exec` and the like may come first."""
        names = [posixpath.basename(word) for word in words]
        found = [at for at, name in enumerate(names) if name in _PROGRAMS]
        for word in words[: 2 if names[:1] and names[0] in (*_SHELLS, "source", ".") else 1]:
            self._run_file(word)
        if not found or names[0] in _PRINTS:
            return
        self.found_program = True
        at = next((at for at in found if names[at] not in _SHELLS), found[0])
        program, rest = names[at], words[at + 1 :]
        if program in _SHELLS:
            for word in rest:
                self.run_script(word)
        if program in _CLIENTS:
            for statement in self._statements(_CLIENTS[program], rest, piped):
                touch_sql(self._frame, statement, "shell.sql", dialect=_CLIENTS[program].dialect)
        if program in _COPIERS:
            self._copy([word for word in rest if not word.startswith("-")])
        elif program == "bq":
            self._bigquery([word for word in rest if not word.startswith("-")], rest)
        elif program == "pg_dump":
            for table in _given(rest, "-t --table"):
                self._touch("db", table, "COPY", writes=False)

    def _run_file(self, name: str) -> None:
        """A script of the repository that a command starts. One that is kept elsewhere says nothing."""
        if name.endswith(".sh") and name not in self._files:
            self._files.add(name)
            for text in options(text_of_file(self._frame, Const(re.split(r"[^\w./-]", name)[-1].lstrip("/")))):
                self.run_script(literal(text) or "")

    def _statements(self, client: _Client, words: list[str], piped: list[str]) -> Iterator[Value]:
        texts = [*_given(words, f"{client.statement} <<<"), *_given(piped, "<<<")]
        if client.is_positional:
            texts += [word for word in words if len(word.split()) > 1 and not word.startswith(("-", "."))]
        if piped[:1] in (["echo"], ["printf"]):
            texts.append(" ".join(word for word in piped[1:] if not word.startswith("-")))
        # psql's `\copy` is COPY with the client's files.
        yield from (self._value(re.sub(r"(?i)\\(?=copy\b)", "", text)) for text in dict.fromkeys(texts))
        files = [*_given(words, f"{client.script} <"), *(piped[1:] if piped[:1] == ["cat"] else ())]
        yield from (text_of_file(self._frame, self._value(name)) for name in files if name.endswith((".sql", ".hql")))

    def _copy(self, words: list[str]) -> None:
        verb = next((word for word in words if word in ("cp", "mv", "sync", "rsync", "rm", "ls", "cat")), "")
        paths = words[words.index(verb) + 1 :] if verb else []
        if verb in ("rm", "ls", "cat"):
            operation = {"rm": "DELETE", "ls": "LIST", "cat": "GET"}[verb]
            for path in paths:
                self._touch("", path, operation, writes=verb == "rm")
            return
        # An option's value may follow the paths, so the destination is the second path or the last URL.
        last = max([1, *(at for at, path in enumerate(paths) if "://" in path)])
        for at, path in enumerate(paths[: last + 1]):
            self._touch("", path, "PUT" if at == last else "GET", writes=at == last)
            if verb == "mv" and at < last:
                self._touch("", path, "DELETE", writes=True)

    def _bigquery(self, words: list[str], everything: list[str]) -> None:
        verb = words[0] if words else ""
        tables = [word.replace(":", ".") for word in words[1:] if "." in word and "/" not in word]
        written = {"load": tables[:1], "cp": tables[1:2], "rm": tables[:1]}.get(verb, [])
        for table in (*written, *_given(everything, "--destination_table")):
            self._touch("db", table.replace(":", "."), "DROP" if verb == "rm" else "INSERT", writes=True)
        for table in tables[:1] if verb in ("extract", "cp") else ():
            self._touch("db", table, "SELECT", writes=False)
        for path in words if verb in ("load", "extract") else ():
            self._touch("", path, "GET" if verb == "load" else "PUT", writes=verb == "extract")

    def _touch(self, kind: str, word: str, operation: str, *, writes: bool) -> None:
        for name in resource_names(kind, self._value(word)):
            key = name.key or Const("")
            access = Access(
                name.kind, name.name, operation, writes, "shell.copy", (("key", key),), RESPELLINGS[name.kind]
            )
            for each in (access, *(untold_columns(access) if self._frame.with_columns else ())):
                self._frame.touch(each)


def _commands(script: str) -> Iterator[tuple[list[str], str]]:
    """The words of each simple command, and the separator after it. A here-document becomes a here-string."""
    text = _HEREDOC.sub(lambda found: f" <<< {shlex.quote(found[3])} {found[2]}", script.replace("\r\n", "\n"))
    lexer = shlex.shlex(_COMMENT.sub("", text).replace("\\\n", " "), posix=True, punctuation_chars=_SEPARATORS + "<>")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word.strip(_SEPARATORS):
                words.append(word)
            elif word:
                yield words, word
                words = []
    except ValueError:
        # A quote is never closed, so the last word is not known.
        words.append(GAP)
    yield words, ""


def _given(words: list[str], names: str) -> Iterator[str]:
    """The values of some options, given as `-c X`, `-cX`, `--command=X`, or last in a cluster such as `-Atc X`."""
    wanted = names.split()
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if equals and name in wanted:
            yield value
        elif following and (word in wanted or (re.fullmatch(r"-[AtqXBNsv]{1,4}\w", word) and f"-{word[-1]}" in wanted)):
            yield following
        elif word[:2] in wanted and len(word.split()) > 1:
            yield word[2:]
