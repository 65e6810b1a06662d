"""Which names a body reads and binds."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class NameUsage:
    reads: set[str] = field(default_factory=set)
    bound: set[str] = field(default_factory=set)
    declared_global: set[str] = field(default_factory=set)
    declared_nonlocal: set[str] = field(default_factory=set)
    stores: set[tuple[str, str]] = field(default_factory=set)
    """`(name, attribute)` of each assignment to `name.attribute`."""
    yields: bool = False

    def free(self) -> set[str]:
        return (self.reads - self.bound) | self.declared_global | self.declared_nonlocal

    def fields_of(self, receiver: str) -> list[str]:
        return sorted(attribute for name, attribute in self.stores if name == receiver)

    def absorb(self, inner: "NameUsage", names: set[str]) -> None:
        """Count what a nested body does with `names` as done here."""
        self.reads |= names
        self.stores.update(store for store in inner.stores if store[0] in names)
