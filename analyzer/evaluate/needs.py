"""Which arguments are worth evaluating a function again for."""

from dataclasses import dataclass


@dataclass(slots=True)
class Needs:
    """Each field is a set of parameter bits."""

    text: int = 0
    """Anything known about these may name a resource."""
    objects: int = 0
    """Methods are called on these, and their type is unknown."""
    records: int = 0
    """Attributes are read from these: it matters only for a library's models."""
    callbacks: int = 0
    """These are called."""
    functions: int = 0
    """A library wants to know which function these are."""

    @property
    def any(self) -> int:
        return self.text | self.objects | self.records | self.callbacks | self.functions

    def include(self, other: "Needs", mask: int = -1) -> None:
        self.text |= other.text & mask
        self.objects |= other.objects & mask
        self.records |= other.records & mask
        self.callbacks |= other.callbacks & mask
        self.functions |= other.functions & mask

    def inherit(self, callee: "Needs", bit: int, deps: int) -> None:
        """What a callee needs of one parameter is needed of the argument's own parameters."""
        if callee.text & bit:
            self.text |= deps
        if callee.objects & bit:
            self.objects |= deps
        if callee.records & bit:
            self.records |= deps
        if callee.callbacks & bit:
            self.callbacks |= deps
        if callee.functions & bit:
            self.functions |= deps
