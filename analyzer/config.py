"""What a `dfg.toml` may hold. An unknown key is an error."""

from msgspec import Struct


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    """Who may touch a resource. Each entry is `repo` or `repo:glob`; a list that is left out allows everyone."""

    resource: str
    writers: list[str] | None = None
    readers: list[str] | None = None
    reason: str = ""


class Accepted(Struct, frozen=True, forbid_unknown_fields=True):
    """A break that `dfg check` lets through."""

    resource: str
    reason: str
    finding: str = ""


class Component(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of the system for `dfg docs`. With no paths, it is the repository of the same name."""

    paths: list[str] = []
    purpose: str = ""


class StatedFlows(Struct, frozen=True, forbid_unknown_fields=True):
    """What a function reads and writes. It is written `path::name`, or `name` if only one has that name."""

    function: str
    reads: list[str] = []
    writes: list[str] = []
    operation: str = ""


class RepositoryConfig(Struct, frozen=True, forbid_unknown_fields=True):
    """What the code of one repository cannot tell."""

    name: str = ""
    dialect: str = ""
    database: str = ""
    python: str = ""
    """The Python environment whose packages are read."""
    dbt_target: str = ""
    dbt_schema: str = ""
    """The target's schema, where the repository has no profile that says it."""
    dbt_manifest: str = ""
    skip: list[str] = []
    rules: list[str] = []
    settings: dict[str, str] = {}
    flows: list[StatedFlows] = []
    """Flows that the scan does not find."""
    names: list[StatedFlows] = []
    """Names for flows that the scan lists as `?`."""


class Config(RepositoryConfig, frozen=True, forbid_unknown_fields=True):
    """One file: for the whole system, or in a repository for itself."""

    repos: dict[str, RepositoryConfig] = {}
    aliases: dict[str, str] = {}
    hosts: dict[str, str] = {}
    policy: list[Policy] = []
    accept: list[Accepted] = []
    components: dict[str, Component] = {}
    purposes: dict[str, str] = {}
