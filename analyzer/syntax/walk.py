"""The state of the one walk over a file."""

from analyzer import limits
from analyzer.syntax import nodes
from analyzer.syntax.cursor import Cursor
from analyzer.syntax.nesting import too_deep
from analyzer.syntax.scopes import NameUsage


class Walk:
    __slots__ = ("cursor", "depth", "imports", "scope", "take")

    def __init__(self, text: str, line: int = 1) -> None:
        self.cursor = Cursor(text, line)
        self.take = self.cursor.take
        self.scope = NameUsage()
        self.imports: list[nodes.Import] = []
        self.depth = 0

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > limits.PYTHON_NESTING:
            raise too_deep(self.cursor.line())

    def word(self, word: str) -> str:
        self.take(word)
        return word

    def bind(self, name: str) -> str:
        self.take(name)
        self.scope.bound.add(name)
        return name
