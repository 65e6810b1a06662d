"""Everything that a scan learns: flows, the schema and the call graph."""

from msgspec import Struct

from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph
from analyzer.flows.leads import Lead
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.packages import PackageSign
from analyzer.flows.schema import SchemaChange

NO_ANALYSIS = "the analysis of its repository "
"""Starts the reason of each file in a repository whose analysis failed. In a TSV, that is the only mark."""


class Repository(Struct, frozen=True):
    name: str
    remote: str = ""
    """Without credentials."""
    commit: str = ""
    engines: tuple[str, ...] = ()
    """The database servers that it talks to, such as `MySQL`."""
    database: str = ""
    """Its `database` in dfg.toml."""
    searched: bool = False
    """Whether its files were searched for the names of resources, so that the lack of a mention means something."""
    columns: bool = False
    """Whether its columns and their uses were looked for."""
    routed: bool = False
    """Whether Django's database routers choose the server of its models."""
    creates_models: bool = False
    """Whether its code creates the tables of its models, as `create_all()` does."""


class Unread(Struct, frozen=True, order=True):
    """A file whose flows are missing from the scan."""

    repo: str
    path: str
    reason: str
    line: int = 0
    transient: bool = False
    """Whether time, memory or a killed worker was the cause, so that another run might read the file."""
    analysis_failure: str = ""
    """Set when the file is missing because the analysis of its whole repository did not finish: how that ended."""

    @classmethod
    def unanalysed(cls, repo: str, path: str, failure: str) -> "Unread":
        """`failure` goes on from "the analysis", as in "ran out of memory"."""
        return cls(repo, path, f"{NO_ANALYSIS}{failure}", analysis_failure=failure)

    @property
    def location(self) -> Location:
        return Location(self.repo, self.path, self.line)

    @property
    def file(self) -> CodeNode:
        return CodeNode.of(self.repo, self.path)

    def as_object(self) -> dict[str, object]:
        """Its form in JSON outputs."""
        return {"repo": self.repo, "path": self.path, "reason": self.reason, "line": self.line}


class LimitReached(Struct, frozen=True, order=True):
    """A place where a limit stopped the analysis, so that a flow may be missing or lack part of its name."""

    repo: str
    path: str
    line: int
    function: str
    """As a flow's `function`."""
    limit: str
    """The name of a constant in `analyzer.limits`, and of its row in `docs/limits.md`."""

    @property
    def location(self) -> Location:
        return Location(self.repo, self.path, self.line)

    def diagnostic(self) -> Diagnostic:
        return Diagnostic(
            "limit-reached",
            "warning",
            self.location,
            f"the analysis of `{self.function}` reached the limit {self.limit}",
            ("flows that pass through this line may be missing, or lack part of their name",),
            f"read this code yourself, or look at a runtime log; docs/limits.md explains {self.limit}",
        )


class ScanResult(Struct, frozen=True):
    """The result of a scan."""

    repositories: list[Repository]
    flows: list[Flow]
    unread: list[Unread]
    schema: list[SchemaChange]
    graph: CallGraph
    """Empty unless asked for."""
    unscanned_packages: dict[str, int] = {}
    """Imported packages that no repository holds and no rule knows, with the number of calls into each."""
    notes: list[Diagnostic] = []
    """What the summary should point out, such as a table that two repositories define."""
    files_read: int = 0
    files_skipped: int = 0
    leads: list[Lead] = []
    limits_reached: list[LimitReached] = []
    columns: list[Flow] = []
    """The flows of columns. Empty unless asked for."""
    package_signs: list[PackageSign] = []
    """The lines that suggest that an unscanned package hides flows."""
