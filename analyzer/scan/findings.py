"""What the analysis of one repository yields, before repositories are linked. Safe to cache and share."""

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.scan_result import SchemaChange, Unread


class Findings(Struct, frozen=True):
    repo: str
    flows: list[Flow] = []
    """Where a setting has several values, the name is the one nearest production and `also` lists the rest."""
    uncalled: list[tuple[str, Flow]] = []
    """Flows of helpers that nothing here calls, by symbol id. They stand unless another repository names them."""
    borrowed: list[str] = []
    """Ids of other repositories' functions that this one calls."""
    foreign_entries: dict[str, list[str]] = {}
    """The entries of this repository that lead to each borrowed function."""
    schema: list[SchemaChange] = []
    unread: list[Unread] = []
    unscanned_packages: dict[str, int] = {}
    engine: str = ""
