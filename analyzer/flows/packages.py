"""Signs that an unscanned package hides flows."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.location import Location

SignKind = Literal["sql", "url", "name", "client", "model", "base"]


class PackageSign(Struct, frozen=True, order=True):
    """A line that hands a package something that may name a resource, or that inherits from one of its classes."""

    package: str
    kind: SignKind
    location: Location
