"""Cuts a text at its semicolons and client commands, in one pass.

Whatever could hide a semicolon is settled here: comments become blanks, string literals are lifted out, and
placeholders become one word. Line breaks stay, so what is left has the lines of the original and always tokenizes.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from analyzer.sql.dialects import Dialect

UNKNOWN = "__dfg__"
"""Stands for a placeholder, client variable or template expression."""


class Chunk(Struct):
    """The text up to a terminator. In `code`, `'3'` stands for `literals[3]`."""

    line: int
    code: str
    literals: list[str]
    ends_batch: bool


_PLAIN_STRING = re.compile(r"'[^']*+(?:''[^']*+)*+'")
_ESCAPED_STRING = re.compile(r"'[^'\\]*+(?:(?:''|\\.)[^'\\]*+)*+'", re.S)
_PLAIN_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
_ESCAPED_QUOTED = re.compile(r'"[^"\\]*+(?:(?:""|\\.)[^"\\]*+)*+"', re.S)
_AFTER_STRING = re.compile(r"[\s,);|]|\Z")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_END_OF_DATA = re.compile(r"\n(?:(?P<end>\\\.[ \t]*$)|\\?copy [^\t\n]* from stdin\b)", re.M | re.I)
_COPIES_INLINE = re.compile(r"\s*+copy\s[^;]*\sfrom\s+stdin\b", re.I)
_STARTS_STATEMENT = re.compile(r"\s*+(?:[a-z]+[ \n;]|[\\;]|--|/\*)", re.I)
_CONSTANT = r"""[-+.,:\d\s]++|'(?:[^'\\]++|''|\\[^']|\\'(?![,) ]))*+'|(?!select|table|from)\w++"""
_ROW = rf"\s*+\((?:{_CONSTANT}|\((?:{_CONSTANT}|\([\d, ]*+\))*+\))*+\)"
_CONSTANT_ROWS = re.compile(rf"{_ROW}(?:\s*+,{_ROW})*+", re.I)
_OPERAND = re.compile(r"\s*(?:[\d(%$?:']|\w+\.\w|\w+\s*(?:[,)=]|AS\b|FROM\b))")
_META_COMMAND = re.compile(r"[a-z!.]|G\b|COPY\b")
_SETS_VARIABLE = re.compile(r"""(?:set|:setvar)\s+(?P<name>\w+)(?:\s+['"]?(?P<value>[a-z_][\w.]*)['"]?\s*$)?""", re.I)
_EXPECTS_TABLE = re.compile(r"(?:\b(?:from|join|into|table|update|exists|on|using|insert|delete)|,)\s*\Z", re.I)
_SUBSCRIPT = re.compile(r"(?<=[\w)\]])\[[\w.+ ]+\]")
_CLAUSE = "select|from|where|join|left|inner|set|values|insert|update|delete|union|limit"
# A hole that touches a keyword, as in `LIMIT%s`, is no part of it.
_GLUED_MARKER = re.compile(
    rf"(?<![\w.])({_CLAUSE})(?=__dfg\d*__)|(__dfg\d*__)(?=(?:{_CLAUSE}|order\s+by|group\s+by)\s)", re.I
)
_CLIENT_LINE = r"""
    (?P<batch>(?:go(?:[ \t]+\d+)?[ \t]*;?|/)[ \t]*(?:--.*)?$)
  | (?P<delimiter>delimiter[ \t]+(?P<new_delimiter>[^\s'"]+)[ \t]*;?[ \t]*$)
  | (?P<client>(?:prompt|rem|remark|spool|source)[ \t]|@@?[\w./]+\.sql\b|:(?:setvar|r|connect|on)[ \t]|\.[a-z]+\b|!)
"""
_SPECIAL = r"""
    (?P<end>;) | (?P<string>') | (?P<quoted>") | (?P<backticks>`[^`\n]*+`) | (?P<comment>--.*|//.*)
  | (?P<versioned>/\*M?!\d*) | (?P<block>/\*) | (?P<stray>\*/|[`\x00-\x08\x0e-\x1f\ufeff])
  | (?P<hash>\#) | (?P<backslash>\\)
  | (?P<brackets>\[(?![^\]\n]{0,128}\bselect\s)[^\]\['"\n]{1,128}\])
  | (?P<dollars>\$(?<![\w$]\$)(?:[a-z_]\w*)?\$|\$(?<=\b(?:as|do)\$)\w*\$)
  | (?P<placeholder>%%|%(?:\([\w.-]*\)|\d\$)?[sdil](?![a-z])|\?\d*|\$\(\w+\)|\$(?<!\w\$)\d+|&(?<!&&)&?[a-z_]\w*\.?
      |[$]?\{\{[^{}]{0,400}\}\}|[$]?\{[\w.:!\[\] -]{0,200}\}|:(?<![\w:\])"]:)(?:\w+|"\w+"|'\w+'))
  | (?P<rows>(?:\bvalues|\),)(?=\s*+\(\s*+(?:[-\d']|n'|null\b)))
"""


def _pattern(delimiter: str, script: bool) -> re.Pattern[str]:
    """Finds the next thing that needs attention. The leading look-ahead lets the engine pass over the rest quickly."""
    starts = (
        r""";'"`\-/*\#\\\[$%?&{:)v\x00-\x08\x0e-\x1f\ufeff""" + (r"\n" if script else "") + re.escape(delimiter[:1])
    )
    custom = f"(?P<custom>{re.escape(delimiter)})|" if delimiter else ""
    client = rf"|(?P<line>\n[ \t]*+(?={_CLIENT_LINE}))" if script else ""
    return re.compile(f"(?=[{starts}])(?:{custom}{_SPECIAL}{client})", re.I | re.X | re.M)


_IN_STRING = _pattern("", script=False)
_IN_SCRIPT = _pattern("", script=True)


def split(text: str, dialect: Dialect, line: int = 1, *, script: bool = False) -> Iterator[Chunk]:
    """The chunks of a text that starts on `line`. Only a script holds client commands and COPY data."""
    return _Splitter("\n" + text, dialect, line - 1, script).chunks()


class _Splitter:
    def __init__(self, text: str, dialect: Dialect, line: int, script: bool) -> None:
        self.text = text
        self.dialect = dialect
        self.line = line
        self.script = script
        self.pattern = _IN_SCRIPT if script else _IN_STRING
        self.position = 0
        self.pieces: list[str] = []
        self.literals: list[str] = []
        self.ready: list[Chunk] = []
        self.in_versioned_comment = False
        self.missing: set[str] = set()
        self.variables: dict[str, str] = {}

    def chunks(self) -> Iterator[Chunk]:
        while found := self.pattern.search(self.text, self.position):
            self.pieces.append(self.text[self.position : found.start()])
            self.position = found.end()
            _HANDLERS[found.lastgroup or ""](self, found)
            if self.ready:
                yield from self.ready
                self.ready.clear()
        self.pieces.append(self.text[self.position :])
        self.cut(ends_batch=True)
        yield from self.ready

    def cut(self, *, ends_batch: bool) -> str:
        code = "".join(self.pieces)
        if "__dfg" in code:
            code = _GLUED_MARKER.sub(r"\g<0> ", code)
        self.ready.append(Chunk(self.line, code, self.literals, ends_batch))
        self.line += code.count("\n")
        self.pieces, self.literals = [], []
        return code

    def blank(self, start: int, end: int) -> None:
        self.pieces.append("\n" * self.text.count("\n", start, end) or " ")
        self.position = end

    def lift(self, value: str, start: int, end: int) -> None:
        self.pieces.append(f" '{len(self.literals)}'")
        self.literals.append(value)
        self.blank(start, end)

    def find(self, closer: str, start: int) -> int:
        """Where `closer` next stands, or -1. A failed search is not repeated, which keeps the pass linear."""
        at = -1 if closer in self.missing else self.text.find(closer, start)
        if at < 0:
            self.missing.add(closer)
        return at

    def line_end(self) -> int:
        at = self.text.find("\n", self.position)
        return len(self.text) if at < 0 else at

    def between_statements(self) -> bool:
        return not any(piece.strip() for piece in reversed(self.pieces))

    def keep(self, found: re.Match[str]) -> None:
        self.pieces.append(found.group())

    def end(self, _: re.Match[str]) -> None:
        self.skip_data_of(self.cut(ends_batch=False))

    def custom(self, _: re.Match[str]) -> None:
        self.cut(ends_batch=True)

    def skip_data_of(self, code: str) -> None:
        if not _COPIES_INLINE.match(code):
            return
        edge = _END_OF_DATA.search(self.text, self.position)
        is_closed = edge is not None and edge["end"] is not None
        # If the data is piped in from another file, the next statement follows at once and nothing is skipped.
        if is_closed or not _STARTS_STATEMENT.match(self.text, self.position):
            end = len(self.text) if edge is None else edge.end() if is_closed else edge.start()
            self.line += self.text.count("\n", self.position, end)
            self.position = end

    def string(self, found: re.Match[str]) -> None:
        start = found.start()
        prefix = self.text[max(start - 3, 0) : start].lower()
        if re.search(r"\bn?q\Z", prefix) and self.oracle_string(start):
            return
        if self.triple_quoted(start, "'''"):
            return
        escapes = self.dialect.backslash_escapes
        if re.search(r"\b[er]\Z", prefix):
            escapes = prefix[-1] == "e"
        if literal := self.literal(start, _PLAIN_STRING, _ESCAPED_STRING, escapes):
            value = literal.group()[1:-1].replace("''", "'")
            self.lift(value.replace("\\'", "'") if literal.re is _ESCAPED_STRING else value, start, literal.end())

    def quoted(self, found: re.Match[str]) -> None:
        start = found.start()
        if self.triple_quoted(start, '"""'):
            return
        if literal := self.literal(start, _PLAIN_QUOTED, _ESCAPED_QUOTED, self.dialect.backslash_escapes):
            self.name_or_string(literal.group()[1:-1], start, literal.end())

    def name_or_string(self, value: str, start: int, end: int) -> None:
        if "\n" in value or '\\"' in value or "://" in value:
            self.lift(value, start, end)
        else:
            quote = self.text[start]
            self.pieces.append(quote + _QUOTED_PLACEHOLDER.sub(UNKNOWN, value) + quote)
            self.position = end

    def backticks(self, found: re.Match[str]) -> None:
        self.name_or_string(found.group()[1:-1], *found.span())

    def literal(
        self, start: int, plain: re.Pattern[str], escaped: re.Pattern[str], escapes: bool | None
    ) -> re.Match[str] | None:
        """The quoted text at `start`. If `\\'` may or may not be an escape, takes the end that a delimiter follows."""
        standard = plain.match(self.text, start)
        if not standard or escapes is False or "\\" + self.text[start] not in standard.group():
            return standard
        with_escapes = None if escaped.pattern in self.missing else escaped.match(self.text, start)
        if not with_escapes:
            self.missing.add(escaped.pattern)
            return standard
        if escapes or not _AFTER_STRING.match(self.text, standard.end()):
            return with_escapes
        lone_backslash = standard.end() - start == 3
        return with_escapes if _AFTER_STRING.match(self.text, with_escapes.end()) and not lone_backslash else standard

    def oracle_string(self, start: int) -> bool:
        opener = self.text[start + 1 : start + 2]
        end = self.find({"[": "]", "(": ")", "{": "}", "<": ">"}.get(opener, opener) + "'", start + 2)
        if end >= 0:
            self.lift(self.text[start + 2 : end], start, end + 2)
        return end >= 0

    def triple_quoted(self, start: int, quotes: str) -> bool:
        if not self.text.startswith(quotes, start):
            return False
        opens_block = self.text.startswith("\n", start + 3) or quotes == '"""'
        if self.dialect.name != "bigquery" and (self.dialect.name or not opens_block):
            return False
        end = self.find(quotes, start + 3)
        if end >= 0:
            self.lift(self.text[start + 3 : end], start, end + 3)
        return end >= 0

    def dollars(self, found: re.Match[str]) -> None:
        end = self.find(found.group(), found.end())
        if end >= 0:
            self.lift(self.text[found.end() : end], found.start(), end + len(found.group()))

    def brackets(self, found: re.Match[str]) -> None:
        """Brackets quote a name, as in T-SQL, unless they hold the subscript of an array: `tags[1]`."""
        start = found.start()
        if _SUBSCRIPT.match(self.text, start) and not _EXPECTS_TABLE.search(self.text, max(start - 80, 0), start):
            self.keep(found)
        else:
            self.pieces.append(f'"{_QUOTED_PLACEHOLDER.sub(self.value_of, found.group()[1:-1])}"')

    def placeholder(self, found: re.Match[str]) -> None:
        self.pieces.append("%" if found.group() == "%%" else self.value_of(found) + "\n" * found.group().count("\n"))

    def value_of(self, placeholder: re.Match[str]) -> str:
        return self.variables.get(placeholder.group().strip(':"$()'), UNKNOWN)

    def note_variable(self, command: str) -> None:
        """Follows psql's `\\set` and sqlcmd's `:setvar`, for values that may be names."""
        if found := _SETS_VARIABLE.match(command):
            self.variables[found["name"]] = found["value"] or UNKNOWN

    def comment(self, found: re.Match[str]) -> None:
        divides = found.group()[0] == "/" and self.dialect.name != "snowflake" and not self.starts_line(found.start())
        if divides:
            self.position = found.start() + 2
        self.pieces.append(" ")

    def starts_line(self, position: int) -> bool:
        return self.text[max(position - 80, 0) : position].rstrip(" \t").endswith(("\n", ";"))

    def hash(self, found: re.Match[str]) -> None:
        is_comment = self.dialect.hash_comments
        if is_comment is None:
            start = found.start()
            spaced = self.text[start : start + 80].lstrip("#")[:1] in " \t\n"
            if self.starts_line(start):
                is_comment = spaced or not _EXPECTS_TABLE.search(self.text, max(start - 80, 0), start)
            else:
                is_comment = spaced and not _OPERAND.match(self.text, start + 1) and self.find("\n", start) >= 0
        if is_comment:
            self.blank(self.position, self.line_end())
        else:
            self.keep(found)

    def block(self, found: re.Match[str]) -> None:
        close = self.find("*/", found.end())
        end = len(self.text) if close < 0 else close + 2
        if self.dialect.nested_comments is not False and "/*" in self.text[found.end() : end - 1]:
            end = self.nested_end(found.end()) or end
        self.blank(found.start(), end)

    def nested_end(self, start: int) -> int | None:
        depth = 1
        for edge in () if "nesting" in self.missing else _COMMENT_EDGE.finditer(self.text, start):
            depth += 1 if edge.group() == "/*" else -1
            if not depth:
                return edge.end()
        self.missing.add("nesting")
        return None

    def versioned(self, _: re.Match[str]) -> None:
        """MySQL runs what stands in `/*!50001 ... */`, and its dumps keep views and triggers there."""
        self.in_versioned_comment = True
        self.pieces.append(" ")

    def stray(self, found: re.Match[str]) -> None:
        """Control characters, and byte order marks where files were joined, count as spaces."""
        if found.group() == "*/":
            # Outside a comment, the slash may open one: `SELECT */* all */ FROM t`.
            self.position -= not self.in_versioned_comment
            self.in_versioned_comment = False
        self.pieces.append(" ")

    def rows(self, found: re.Match[str]) -> None:
        """Passes over a dump's rows of constants, which name no table and would cost most of the time."""
        self.keep(found)
        if rows := _CONSTANT_ROWS.match(self.text, self.position):
            self.pieces.append("()")
            self.blank(*rows.span())

    def backslash(self, _: re.Match[str]) -> None:
        """A psql meta-command ends the statement before it and takes the rest of its line."""
        if not _META_COMMAND.match(self.text, self.position):
            self.pieces.append(" ")
            return
        end = self.line_end()
        command = self.text[self.position : end]
        self.cut(ends_batch=False)
        self.note_variable(command)
        self.position = end if command[:1] != "G" else self.position + 1
        if command[:4].lower() == "copy":
            self.ready.extend(split(command.replace("\\", "/"), self.dialect, self.line))
            self.skip_data_of(command)

    def client_line(self, found: re.Match[str]) -> None:
        self.keep(found)
        if not found["batch"] and not self.between_statements():
            return
        self.cut(ends_batch=bool(found["batch"]))
        if delimiter := found["new_delimiter"]:
            self.pattern = _IN_SCRIPT if delimiter == ";" else _pattern(delimiter, script=True)
        self.note_variable(self.text[self.position : self.line_end()])
        self.position = self.line_end()


_QUOTED_PLACEHOLDER = re.compile(r"%(?:\(\w*\))?[sdI]|\$?\{\{[^{}]*\}\}|\$?\{[^{}]*\}|\$\(\w+\)")

_HANDLERS = {
    "backslash": _Splitter.backslash,
    "backticks": _Splitter.backticks,
    "block": _Splitter.block,
    "brackets": _Splitter.brackets,
    "comment": _Splitter.comment,
    "custom": _Splitter.custom,
    "dollars": _Splitter.dollars,
    "end": _Splitter.end,
    "hash": _Splitter.hash,
    "line": _Splitter.client_line,
    "placeholder": _Splitter.placeholder,
    "quoted": _Splitter.quoted,
    "rows": _Splitter.rows,
    "stray": _Splitter.stray,
    "string": _Splitter.string,
    "versioned": _Splitter.versioned,
}
