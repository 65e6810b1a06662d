"""What the analysis of one repository yields, before repositories are linked. Safe to cache and share."""

from msgspec import Struct

from analyzer.flows.bindings import Binding
from analyzer.flows.columns import ColumnUse, LooseAttribute
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.packages import PackageSign
from analyzer.flows.scan_result import LimitReached, Unread
from analyzer.flows.schema import SchemaChange


class Findings(Struct, frozen=True):
    repo: str
    flows: list[Flow] = []
    """Where a setting has several values, the name is the one nearest production and `also` lists the rest."""
    uncalled: list[tuple[str, Flow]] = []
    """Flows of each helper that nothing here calls, by symbol id. They are dropped if another repository calls it."""
    borrowed: list[str] = []
    """Ids of other repositories' functions that this one calls."""
    foreign_entries: dict[str, list[Entry]] = {}
    """The entries of this repository that lead to each borrowed function."""
    routine_calls: list[Flow] = []
    """The places where SQL calls a name that may be a stored routine of any repository."""
    bindings: list[Binding] = []
    """Those of its deployment files. They hold for the readers in every repository."""
    schema: list[SchemaChange] = []
    unread: list[Unread] = []
    unscanned_packages: dict[str, int] = {}
    matched_entries: list[str] = []
    """The labels of the entries in `dfg.toml` that matched something in the code."""
    package_signs: list[PackageSign] = []
    packages_read: list[str] = []
    """The installed packages that were read as source."""
    engines: tuple[str, ...] = ()
    routed: bool = False
    creates_models: bool = False
    leads: list[Lead] = []
    limits_reached: list[LimitReached] = []
    columns: list[ColumnUse] = []
    loose_attributes: list[LooseAttribute] = []
