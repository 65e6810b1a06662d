"""Something to tell the user, as a value that is worded for an output only when it is printed."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.location import Location

Severity = Literal["error", "warning", "note", "accepted"]


class Related(Struct, frozen=True):
    """Another place that a diagnostic is about."""

    role: str
    """Its part in the matter, in one word: `was`, `breaks`. Empty, with no place, for an item of a plain list."""
    place: str
    text: str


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
    label: str = ""
    """A few words about what stands at the location."""
    related: tuple[Related, ...] = ()


NOT_SCANNED = "not-scanned"
"""The code for a folder or configuration file that the scan had to leave out."""
