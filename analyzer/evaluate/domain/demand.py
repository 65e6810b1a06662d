"""Which arguments are worth evaluating a function again for."""

from dataclasses import dataclass


@dataclass(slots=True)
class Demand:
    """Each field is a set of parameter bits."""

    text: int = 0
    """Anything known about these may name a resource."""
    phrases: int = 0
    """These matter only if they are more than one word, as a clause of a statement is."""
    names: int = 0
    """These stand in a name just as they are, so text can be put in their place without evaluating anything."""
    objects: int = 0
    """Methods are called on these, and their type is unknown."""
    records: int = 0
    """Attributes are read from these: it matters only for a library's models."""
    callbacks: int = 0
    """These are called."""
    functions: int = 0
    """A library wants to know which function these are."""
    guards: int = 0
    """Constants for these may rule out some of the flows."""
    carried: int = 0
    """These are no reason to evaluate again, but matter when another is."""

    @property
    def any(self) -> int:
        return self.text | self.phrases | self.names | self.objects | self.records | self.callbacks | self.functions

    def include(self, other: "Demand", mask: int = -1) -> None:
        self.text |= other.text & mask
        self.phrases |= other.phrases & mask
        self.objects |= other.objects & mask
        self.records |= other.records & mask
        self.callbacks |= other.callbacks & mask
        self.functions |= other.functions & mask
        self.carried |= other.carried & mask

    def inherit(self, callee: "Demand", bit: int, deps: int, objects: int) -> None:
        """What a callee needs of one parameter is needed of those that its argument depends on, or holds objects of."""
        if callee.text & bit:
            self.text |= deps
        if callee.phrases & bit:
            self.phrases |= deps
        if callee.objects & bit:
            self.objects |= objects
        if callee.records & bit:
            self.records |= objects
        if callee.callbacks & bit:
            self.callbacks |= objects
        if callee.functions & bit:
            self.functions |= objects
        if (callee.any | callee.carried) & bit:
            self.carried |= deps
