"""What the rules about summaries may ask of the interpreter."""

from typing import Protocol

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Bound, Func, Unknown
from analyzer.evaluate.summaries.summary import Outcome, Summary


class Caller(Protocol):
    """The run in which a call is made."""

    def summary_of(self, func: Func) -> Summary | None:
        """None while that summary is itself being made."""

    def specialise(self, func: Func, summary: Summary, bound: Bound) -> Outcome | Unknown:
        """Evaluates a function with these arguments. The `Unknown` says why that was refused."""

    def is_claimed(self, cls: ClassInfo) -> bool:
        """Whether a library takes the class for its own, as an ORM does its models."""
