"""What the rules about summaries may ask of the interpreter."""

from typing import Protocol

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Bound, Func, Unknown
from analyzer.evaluate.summaries.summary import Outcome, Summary


class Caller(Protocol):
    """The run in which a call is made."""

    @property
    def is_at_import(self) -> bool:
        """Whether it is the body of a module or class, a decorator, or a call that one of those leads to."""

    def summary_of(self, func: Func) -> Summary | None:
        """None while that summary is itself being made."""

    def specialise(self, func: Func, summary: Summary, bound: Bound) -> Outcome | Unknown:
        """Evaluates a function with these arguments. The `Unknown` says why that was refused."""

    def is_claimed(self, cls: ClassInfo) -> bool:
        """Whether a library takes the class for its own, as an ORM does its models."""
