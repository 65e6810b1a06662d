"""The classes, functions and imports of Python text, found without a parser, so that unreadable files have them too."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, cached_property

from analyzer.mentions.document import Document, Span
from analyzer.mentions.languages import PYTHON

_HEADER = re.compile(r"\n([ \t]*+)(?:async +)?(def|class) +(\w+)")
_IMPORT = re.compile(r"\n[ \t]*+(?:from +([\w.]+) +)?import\b *(\([^()]*\)|(?:[^\n\\;]++|\\\n)*+)")
_IMPORTED = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_MADE = re.compile(r"\n[ \t]*+(?:self\.)?+(\w++) *+(?::[^=\n]*+)?= *+(?:await +)?+(?:self\.)?+(\w++)[\w.]*+\(")
_TYPED = re.compile(r"[(,]\s*+(\w++): *+(\w++)")
_ENTERED = re.compile(r"with +(\w+)[^\n]* as +(\w+)")
_LINE = re.compile(r"\n([ \t]*)[^\s)\]}]")


@dataclass(frozen=True, eq=False)
class Scope:
    """A class or a function, from its first decorator to its end. `header` is where its name ends."""

    name: str
    is_class: bool
    start: int
    header: int
    end: int
    outer: "Scope | None"

    @property
    def qualified_name(self) -> str:
        return f"{self.outer.qualified_name}.{self.name}" if self.outer else self.name

    @property
    def outermost(self) -> "Scope":
        return self.outer.outermost if self.outer else self


class Outline:
    """It is empty for other languages. As in the call graph, whatever a function defines belongs to that function."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @cached_property
    def _code(self) -> str:
        """One newline ahead, so that a match of a line's newline starts at that line's offset in the document."""
        return f"\n{self._document.code}" if self._document.language is PYTHON else ""

    @cached_property
    def scopes(self) -> list[Scope]:
        scopes: list[Scope] = []
        at = 0
        while found := _HEADER.search(self._code, at):
            indent, is_class = len(found[1]), found[2] == "class"
            ending = _line_within(indent).search(self._code, found.end())
            end = ending.start() if ending else len(self._code) - 1
            outer = _holder(scopes[-1] if scopes else None, found.start())
            scopes.append(
                Scope(found[3], is_class, self._decorated(found.start(), indent), found.end() - 1, end, outer)
            )
            at = found.end() if is_class else end
        return scopes

    def _decorated(self, start: int, indent: int) -> int:
        """Where the decorators above a definition begin."""
        at = start
        while at > 0 and self._code[self._code.rfind("\n", 0, at) : at].strip():
            at = self._code.rfind("\n", 0, at)
            line = _LINE.match(self._code, at)
            if line and len(line[1]) == indent and line[0].endswith("@"):
                start = at
            elif line and len(line[1]) <= indent:
                break
        return start

    def scope_at(self, at: int) -> Scope | None:
        index = bisect_right(self.scopes, at, key=lambda scope: scope.start)
        return _holder(self.scopes[index - 1] if index else None, at)

    def statement_at(self, at: int) -> Span:
        """The lines around a place that brackets hold together."""
        document, end = self._document, at
        while (bracket := document.bracket_around(at)) and document.language is PYTHON:
            at = bracket.at
        if at < end:
            end = document.end_of_brackets(at)
        last = document.code.find("\n", end)
        return Span(document.code.rfind("\n", 0, at) + 1, len(document.code) if last < 0 else last)

    @cached_property
    def _import_statements(self) -> list[re.Match[str]]:
        return list(_IMPORT.finditer(self._code))

    @cached_property
    def imports(self) -> dict[str, str]:
        """The dotted name that each imported name stands for. A relative one starts with a dot."""
        names = {}
        for statement in self._import_statements:
            for name, alias in _IMPORTED.findall(statement[2]):
                local = name.partition(".")[0]
                names[alias or local] = f"{statement[1]}.{name}" if statement[1] else name if alias else local
        return names

    @cached_property
    def makers(self) -> dict[str, str]:
        """For each variable or attribute that is given the result of a call, the name at which that call starts.

        A parameter has the name at which its type starts.
        """
        makers = {found[1]: found[2] for found in _TYPED.finditer(self._code)}
        makers |= {found[2]: found[1] for found in _ENTERED.finditer(self._code)}
        return makers | {found[1]: found[2] for found in _MADE.finditer(self._code) if found[1] != found[2]}

    def is_import(self, at: int) -> bool:
        if self._document.line_before(at).startswith(("from ", "import ")):
            return True
        index = bisect_right(self._import_statements, at, key=re.Match.start)
        return index > 0 and at < self._import_statements[index - 1].end() - 1


def _holder(scope: Scope | None, at: int) -> Scope | None:
    while scope and at >= scope.end:
        scope = scope.outer
    return scope


@cache
def _line_within(indent: int) -> re.Pattern[str]:
    """Matches a line that starts a statement and is indented by no more than this."""
    return re.compile(rf"\n[ \t]{{0,{indent}}}+[^\s)\]}}]")
