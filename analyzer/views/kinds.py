"""How a diff's verdicts are drawn."""

from msgspec import Struct


class Verdict(Struct, frozen=True):
    """A diff's verdict as drawn: the mark keeps it from resting on colour alone."""

    mark: str
    colour: str


VERDICTS = {
    "dead": Verdict("✕", "#dc3d43"),
    "undocumented": Verdict("!", "#c77700"),
    "no-evidence": Verdict("○", "#8b93a1"),
    "confirmed": Verdict("✓", "#2b9a56"),
}
