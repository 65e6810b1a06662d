"""Parameter demand: what a function would have to know of each argument to find more flows."""

from msgspec import Struct

from analyzer.evaluate.domain.parameters import ALL_PARAMETERS, NO_PARAMETERS, ParamSet


class Demand(Struct, gc=False):
    """For each way in which a function uses its parameters, those that it uses so."""

    text: ParamSet = NO_PARAMETERS
    """Anything known about these may name a resource."""
    phrases: ParamSet = NO_PARAMETERS
    """These matter only if they are more than one word, as a clause of a statement is."""
    names: ParamSet = NO_PARAMETERS
    """These stand in a name just as they are, so text can be put in their place without evaluating anything."""
    columns: ParamSet = NO_PARAMETERS
    """These hold the names of columns, which are likewise taken from them without evaluating anything."""
    objects: ParamSet = NO_PARAMETERS
    """Methods are called on these, and their type is unknown."""
    records: ParamSet = NO_PARAMETERS
    """Attributes are read from these: it matters only for a library's models."""
    callbacks: ParamSet = NO_PARAMETERS
    """These are called."""
    functions: ParamSet = NO_PARAMETERS
    """A library wants to know which function these are."""
    registered: ParamSet = NO_PARAMETERS
    """These are put in a registry, which matters only while modules are imported."""
    guards: ParamSet = NO_PARAMETERS
    """Constants for these may rule out some of the flows."""
    carried: ParamSet = NO_PARAMETERS
    """These alone do not justify evaluating again, but must be passed when another does."""

    @property
    def any(self) -> ParamSet:
        texts = self.text | self.phrases | self.names | self.columns
        return texts | self.objects | self.records | self.callbacks | self.functions

    def include(self, other: "Demand", mask: ParamSet = ALL_PARAMETERS) -> None:
        self.text |= other.text & mask
        self.phrases |= other.phrases & mask
        self.objects |= other.objects & mask
        self.records |= other.records & mask
        self.callbacks |= other.callbacks & mask
        self.functions |= other.functions & mask
        self.registered |= other.registered & mask
        self.carried |= other.carried & mask

    def inherit(self, callee: "Demand", parameter: ParamSet, deps: ParamSet, objects: ParamSet) -> None:
        """Passes a callee's demand on one parameter to the caller's parameters that the argument comes from."""
        if callee.text & parameter:
            self.text |= deps
        if callee.phrases & parameter:
            self.phrases |= deps
        if callee.objects & parameter:
            self.objects |= objects
        if callee.records & parameter:
            self.records |= objects
        if callee.callbacks & parameter:
            self.callbacks |= objects
        if callee.functions & parameter:
            self.functions |= objects
        if callee.registered & parameter:
            self.registered |= objects
        if (callee.any | callee.carried) & parameter:
            self.carried |= deps
