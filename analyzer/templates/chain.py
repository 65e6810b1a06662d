"""What one template file reads, includes and extends, in either syntax."""

from dataclasses import dataclass, field
from typing import NamedTuple

EACH = "[]"
"""The step from a collection to any of its items."""
CALL = "()"
"""The step from a method to its result. Only Jinja has it: Django calls a method without being told to."""

ITEM_FILTERS = frozenset({"first", "last", "random", "min", "max"})
"""The filters that give one item of a collection."""
KEEPING_FILTERS = frozenset(
    {"default", "d", "default_if_none", "slice", "dictsort", "dictsortreversed", "list", "sort", "reverse", "unique"}
    | {"select", "reject", "selectattr", "rejectattr"}
)
"""The filters that give their value, or some of its items."""


class Reference(NamedTuple):
    """A variable of the context, and the steps from it."""

    variable: str
    steps: tuple[str, ...] = ()

    def then(self, *steps: str) -> "Reference":
        return Reference(self.variable, (*self.steps, *steps))


Names = dict[str, Reference | None]
"""The names that a template binds itself. None stands for a value that does not come from the context."""


class Handover(NamedTuple):
    """A filter or tag that is given a value, and the position or name of that argument."""

    function: str
    argument: int | str


class Chain(NamedTuple):
    """`{% for line in order.lines.all %}{{ line.item }}` reads `order`, by the steps lines, all, EACH and item."""

    variable: str
    steps: tuple[str, ...]
    """Attribute names, keys, indices as digits, `EACH` and `CALL`."""
    path: str
    line: int
    given_to: Handover | None = None


@dataclass(frozen=True)
class Include:
    name: str
    names: Names
    """What the included template sees besides the context, or in its place if `only`."""
    only: bool
    macro: str = ""
    """For a call of a macro, its name. `names` are then the arguments, by keyword or position, and an empty `name`
    stands for the same file."""


Blocks = tuple[str, ...]
"""The blocks around a place, outermost first."""


@dataclass
class Outline:
    chains: list[tuple[Blocks, Chain]] = field(default_factory=list)
    includes: list[tuple[Blocks, Include]] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    """The templates that it may extend."""
    blocks: set[str] = field(default_factory=set)
    kept_blocks: set[str] = field(default_factory=set)
    """The blocks that also show their parent's content."""
    macros: "dict[str, tuple[list[str], Outline]]" = field(default_factory=dict)
    """Each macro's parameters, and what its body reads."""


def resolve(names: Names, variable: str) -> Reference | None:
    return names[variable] if variable in names else Reference(variable)
