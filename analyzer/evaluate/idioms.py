"""Names that a library gives to things that plain Python has too: properties, enums, threads and copies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from analyzer.evaluate.domain.definitions import Binding


@dataclass(frozen=True, slots=True)
class Runner:
    """A function or method that calls the function passed to it, with the arguments that follow."""

    position: int = 0
    """Of that function among the arguments."""
    adds_argument: bool = False
    """Whether it passes something of its own first, as a pool passes a connection."""


@dataclass(frozen=True, slots=True)
class Idioms:
    """All but `equivalents` go by the last part of a name, so they hold however it was imported or re-exported."""

    bindings: Mapping[str, Binding] = field(default_factory=dict)
    """Decorators that make a method a property or a class method."""
    accessors: frozenset[str] = frozenset()
    """Decorators that add to an existing property, as `@name.setter` does."""
    enum_suffixes: tuple[str, ...] = ()
    """How the names of base classes of enums end."""
    runners: Mapping[str, Runner] = field(default_factory=dict)
    starters: frozenset[str] = frozenset()
    """Calls that take a function with `args` and `kwargs`, as `Thread` does."""
    copiers: frozenset[str] = frozenset()
    """Methods that return a copy of their object."""
    equivalents: Mapping[str, str] = field(default_factory=dict)
    """Dotted names of functions, each with the function of the standard library that does the same."""
    mutators: frozenset[tuple[str, str]] = frozenset()
    """Each kind of handle with a method that changes it in place. The method's result is the handle afterwards."""


def combined(all_idioms: Iterable[Idioms]) -> Idioms:
    given = list(all_idioms)
    return Idioms(
        {name: binding for each in given for name, binding in each.bindings.items()},
        frozenset(name for each in given for name in each.accessors),
        tuple(suffix for each in given for suffix in each.enum_suffixes),
        {name: runner for each in given for name, runner in each.runners.items()},
        frozenset(name for each in given for name in each.starters),
        frozenset(name for each in given for name in each.copiers),
        {name: standard for each in given for name, standard in each.equivalents.items()},
        frozenset(pair for each in given for pair in each.mutators),
    )


STANDARD = Idioms(
    bindings={
        "staticmethod": "function",
        "classmethod": "classmethod",
        "classproperty": "classproperty",
        "getter": "property",
    },
    accessors=frozenset({"setter", "deleter"}),
    enum_suffixes=("Enum",),
    runners={
        **dict.fromkeys(("submit", "to_thread", "call_soon", "call_soon_threadsafe"), Runner()),
        **dict.fromkeys(("run_in_executor", "call_later", "call_at"), Runner(1)),
    },
    starters=frozenset({"Thread", "Process", "Timer", "apply"}),
    copiers=frozenset({"copy", "_replace"}),
)
