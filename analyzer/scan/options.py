"""What a scan may be told."""

from dataclasses import dataclass, field

from analyzer.config import Config


@dataclass(frozen=True)
class ScanOptions:
    config: Config = field(default_factory=Config)
    """The system's `dfg.toml`. Each repository's own is read by the scan."""
    dialect: str = ""
    rules: tuple[str, ...] = ()
    """Absolute paths of rule files or folders."""
    python: str = ""
    """The absolute path of a Python environment."""
    include_tests: bool = False
    jobs: int = 0
    """0 is every core."""
    scheduler: str = ""
    """The address of the Dask scheduler whose workers analyse the repositories."""
    cache: bool = True
    with_columns: bool = False
    with_graph: bool = False
    owns_process: bool = False
    """Whether workers may be forked from this process, as in our commands. If not, a subprocess forks them."""
