"""What a name can mean at one place in a query: the items of its FROM list, then those of the queries around it.

sqlglot's own scopes cover only SELECT, and need the schema, which is not known until repositories are linked.
"""

from dataclasses import dataclass, field

from analyzer.sql.names import Name


@dataclass(slots=True)
class Outputs:
    """The columns of an item of a FROM list, or of a query's result."""

    names: list[str] = field(default_factory=list)
    """Those that the statement itself names. A use of one is no use of a table."""
    tables: list[str] = field(default_factory=list)
    """The nodes of the tables whose columns it has too: a table's own, or those that a `*` passes on."""
    is_open: bool = False
    """Whether it may have others, as the result of a function does."""

    def include(self, other: "Outputs") -> None:
        self.names += other.names
        self.tables += other.tables
        self.is_open |= other.is_open


@dataclass(slots=True)
class Source:
    """An item of a FROM list. `name` is its alias if it has one."""

    name: Name
    outputs: Outputs
    is_table: bool = False

    def is_called(self, qualifier: Name) -> bool:
        shared = min(len(qualifier), len(self.name))
        is_whole = self.is_table or len(qualifier) == 1
        return shared > 0 and is_whole and self.name[-shared:] == qualifier[-shared:]


@dataclass(slots=True)
class Scope:
    outer: "Scope | None" = None
    sources: list[Source] = field(default_factory=list)
    ctes: dict[str, Outputs] = field(default_factory=dict)
    aliases: set[str] = field(default_factory=set)
    """The names that the select list has given so far."""
    joined_on: set[str] = field(default_factory=set)
    """The columns in USING lists."""

    def outwards(self) -> list["Scope"]:
        return [self, *(self.outer.outwards() if self.outer else ())]

    def cte(self, name: str) -> Outputs | None:
        return next((scope.ctes[name] for scope in self.outwards() if name in scope.ctes), None)

    def source(self, qualifier: Name) -> Source | None:
        """A whole name wins over the end of one, as in `FROM a.orders, b.orders`."""
        for scope in self.outwards():
            if fitting := [each for each in scope.sources if each.is_called(qualifier)]:
                return next((each for each in fitting if each.name == qualifier), fitting[0])
        return None


def outputs_of(sources: list[Source]) -> Outputs:
    """The columns of several items together."""
    together = Outputs()
    for source in sources:
        together.include(source.outputs)
    return together
