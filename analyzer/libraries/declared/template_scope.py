"""What a template's function may ask of the place where its rule applies."""

from typing import Protocol

from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame, World
from analyzer.rules.book import RuleBook


class TemplateScope(Protocol):
    """`RuleContext` implements it."""

    book: RuleBook
    world: World
    frame: Frame

    def step(self, source: Value, key: str | int) -> Value | None:
        """An entry of a dictionary, an attribute of an object, or an item of a list; None if it is absent."""
