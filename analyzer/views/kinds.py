"""How a diff's verdicts and a report's findings are drawn."""

from msgspec import Struct


class Verdict(Struct, frozen=True):
    """A verdict as drawn: the mark keeps it from resting on colour alone."""

    mark: str
    colour: str


VERDICTS = {
    "dead": Verdict("✕", "#dc3d43"),
    "undocumented": Verdict("!", "#c77700"),
    "no-evidence": Verdict("○", "#8b93a1"),
    "confirmed": Verdict("✓", "#2b9a56"),
}
STATUSES = {
    "breaks": Verdict("✕", "#dc3d43"),
    "downstream": Verdict("↳", "#dc3d43"),
    "unproven": Verdict("?", "#c77700"),
    "unused": Verdict("∅", "#2b9a56"),
    "can go": Verdict("✓", "#2b9a56"),
    "stays": Verdict("●", "#8b93a1"),
}
"""Of findings, the gravest first."""
