"""The tables that say, by dotted name, how a function of the standard library is evaluated."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.values import Arguments, Value

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

Builtin = Callable[["Run", Arguments], Value | None]


def entries(names: str, builtin: Builtin) -> dict[str, Builtin]:
    """The same evaluation for each of the names, which are separated by spaces."""
    return dict.fromkeys(names.split(), builtin)
