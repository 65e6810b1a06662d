"""Something to tell the user, as a value that is worded for an output only when it is printed."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.location import Location

Severity = Literal["error", "warning", "note"]


class Diagnostic(Struct, frozen=True):
    code: str
    """What kind of thing was found, such as `not-scanned`. Logic tests this, and never the message."""
    severity: Severity
    location: Location | None
    message: str
    notes: tuple[str, ...] = ()
    """How far the analysis got."""
    help: str = ""
    """What the user can do next."""


NOT_SCANNED = "not-scanned"
"""The code for a folder or configuration file that the scan had to leave out."""
