"""One row of the flow TSV."""

import re
from collections.abc import Mapping

from msgspec import Struct

_LABEL = re.compile(r"(?P<caller>.*?)(?::(?P<line>\d{1,9}))? \((?P<operation>[^()]+)\)")

Metadata = tuple[tuple[str, str], ...]
"""Key and value pairs, in order. Free text has the empty key."""


class Flow(Struct, frozen=True, order=True, array_like=True):
    """Data moving between a piece of code and a resource."""

    code: str
    label: str
    resource: str
    writes: bool
    weight: float = 1.0
    metadata: Metadata = ()
    oriented: bool = True
    """False when the row does not say which end is code; `code` is then simply its source."""

    @property
    def source(self) -> str:
        return self.code if self.writes else self.resource

    @property
    def target(self) -> str:
        return self.resource if self.writes else self.code

    @property
    def kind(self) -> str:
        return self.resource.partition(":")[0]

    @property
    def repo(self) -> str:
        return self.code.partition(":")[0]

    @property
    def path(self) -> str:
        return self.code.partition(":")[2]

    @property
    def line(self) -> int:
        """0 when the row names none."""
        match = _LABEL.fullmatch(self.label)
        return int(match["line"] or 0) if match else 0

    @property
    def operation(self) -> str:
        match = _LABEL.fullmatch(self.label)
        return match["operation"] if match else self.label

    @property
    def caller(self) -> str:
        """The path or name in the label, without its line; empty when the label is only an operation."""
        match = _LABEL.fullmatch(self.label)
        return match["caller"] if match else ""

    @property
    def place(self) -> str:
        """`repo:path:line`"""
        return f"{self.code}:{self.line}" if self.line else self.code

    @property
    def ran_once(self) -> bool:
        """From a migration, and not part of a live view, trigger or routine."""
        return self.get("migration") == "yes" and not self.get("view")

    def get(self, key: str) -> str:
        """A metadata value, or the empty string."""
        for name, value in self.metadata:
            if name == key:
                return value
        return ""

    def get_all(self, key: str) -> list[str]:
        """The items of a metadata value that is a list, such as `also` or `entry`."""
        value = self.get(key)
        return value.split(LIST_SEPARATOR) if value else []


LIST_SEPARATOR = " | "


def static_flow(
    repo: str, path: str, line: int, operation: str, resource: str, writes: bool, metadata: Mapping[str, str]
) -> Flow:
    """A row of a scan. Empty metadata values are left out."""
    pairs = tuple((key, value) for key, value in metadata.items() if value)
    return Flow(f"{repo}:{path}", f"{path}:{line} ({operation})", resource, writes, 1.0, pairs)
