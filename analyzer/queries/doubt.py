"""A doubt: a place that may use a resource, though the scan found no flow of that resource there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal

from msgspec import Struct

from analyzer.flows.location import Location

DoubtKind = Literal[
    "scan", "unread", "mention", "escape", "schema", "namesake", "wildcard", "unnamed", "unseen", "outside", "feature"
]

_LISTED_IN_JSON = 20


class Doubt(Struct, frozen=True):
    kind: DoubtKind
    location: Location | None
    resource: str
    """The name that stands there, which need not be that of the doubted resource."""
    reason: str
    operation: str = ""

    @property
    def place(self) -> str:
        return str(self.location or "")

    @property
    def file(self) -> str | None:
        return self.location.file if self.location else None

    def as_object(self) -> dict[str, object]:
        """Its form in JSON outputs, where it is called a blind spot."""
        return {name: getattr(self, name) for name in ("kind", "place", "resource", "operation", "reason")}


class DoubtList:
    """The doubts about one claim, strongest first. Claims share their parts, since one `db:?` may doubt thousands."""

    def __init__(
        self,
        naming: Sequence[Doubt] = (),
        unnamed: Iterable[Sequence[Doubt]] = (),
        remote: Iterable[Sequence[Doubt]] = (),
    ) -> None:
        self.naming = naming
        """The doubts that name the resource. The others only could be about it."""
        self.parts = list({id(part): part for part in (naming, *unnamed) if part}.values())
        self.remote = [part for part in remote if part]
        """Flows that could be any resource, with no sign of being this one. They leave a claim proven."""

    def __iter__(self) -> Iterator[Doubt]:
        return chain.from_iterable(self.parts)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def strongest(self, most: int) -> list[Doubt]:
        return list(islice(self, most))

    def to_show(self, most: int) -> list[Doubt]:
        """For people: beside a doubt that names the resource, one that only could be about it is noise."""
        return list(self.naming[:most]) or self.strongest(most)

    def without(self, unwanted: Callable[[Doubt], bool]) -> "DoubtList":
        """Leaves out some of the doubts that name the resource."""
        naming = [doubt for doubt in self.naming if not unwanted(doubt)]
        return DoubtList(naming, self.parts[bool(self.naming) :], self.remote)

    def with_remote(self) -> "DoubtList":
        return DoubtList(self.naming, [*self.parts[bool(self.naming) :], *self.remote])

    def as_fields(self) -> dict[str, object]:
        """The keys that a claim has in JSON outputs."""
        listed = [each.as_object() for each in self.strongest(_LISTED_IN_JSON)]
        return {"blind_spots": listed, "blind_spot_count": len(self)}


NO_DOUBTS = DoubtList()


def distinct(parts: Iterable[Sequence[Doubt]]) -> list[Doubt]:
    """Each doubt once. A part that many claims share is read only once."""
    return list(dict.fromkeys(chain.from_iterable({id(part): part for part in parts}.values())))
