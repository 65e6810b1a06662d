"""Runs a template a few times, so that each unknown condition is taken both ways at least once."""

import re
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from analyzer import limits
from analyzer.templates.abstract.values import TooComplex, Unknown

T = TypeVar("T")

_TAG = re.compile(r"\{%[-+]?\s*[a-z][^%;]{0,2000}%\}|\{\#(?<![\w'\"]\{\#)[^#]{0,2000}\#\}")


class Choices:
    """The decisions of the current run, and the branches that no run has taken yet."""

    def __init__(self) -> None:
        self._steps = 0
        self._decided: dict[str, bool] = {}
        self._taken: set[tuple[Hashable, bool]] = set()
        self._untaken: dict[tuple[Hashable, bool], dict[str, bool]] = {}
        """Each with the decisions that lead to it."""

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > limits.TEMPLATE_RUN_STEPS:
            raise TooComplex

    def decide(self, condition: Unknown, site: Hashable) -> bool:
        key, is_negated = condition.key.removeprefix("!"), condition.key.startswith("!")
        branch = site, key
        if key not in self._decided:
            self._decided[key] = ((branch, True) not in self._taken) != is_negated
        outcome = self._decided[key] != is_negated
        self._taken.add((branch, outcome))
        self._untaken.pop((branch, outcome), None)
        if (branch, not outcome) not in self._taken and (branch, not outcome) not in self._untaken:
            self.spend(len(self._decided) // 20)
            self._untaken[branch, not outcome] = self._decided | {key: not self._decided[key]}
        return outcome

    def start_next(self) -> bool:
        """Prepares a run that heads for a branch not yet taken, if there is one."""
        if not self._untaken:
            return False
        branch = next(iter(self._untaken))
        self._decided = self._untaken.pop(branch)
        self._taken.add(branch)
        return True


class Explored(NamedTuple, Generic[T]):
    results: list[T]
    is_complete: bool
    """False if a limit left some branches, or the whole template, unread."""


def explore(run: Callable[[Choices], T]) -> Explored[T]:
    """The first run takes the `if` side of each unknown condition."""
    choices, results = Choices(), []
    try:
        for _ in range(limits.TEMPLATE_VARIANTS):
            results.append(run(choices))
            if not choices.start_next():
                return Explored(results, True)
    except (TooComplex, RecursionError):
        pass
    return Explored(results, False)


def without_tags(text: str) -> str:
    """All branches one after the other, on their lines, for a text that cannot be explored. `{{ }}` stays."""
    return _TAG.sub(lambda tag: "\n" * tag[0].count("\n") or " ", text)
