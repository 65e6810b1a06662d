"""The places where a limit stopped the interpreter short of something that may have been a flow."""

from collections.abc import Callable, Iterable, Iterator

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.effects import Site


class LimitLog:
    """A limit that cuts a name short needs no entry: its `Unknown` is found in the name of the flow."""

    def __init__(self) -> None:
        self._certain: dict[tuple[str, Site], None] = {}
        self._skipped: dict[tuple[str, Site], set[Function]] = {}

    def note(self, limit: str, site: Site) -> None:
        """`limit` is the name of a constant in `analyzer.limits`."""
        self._certain[limit, site] = None

    def note_skipped(self, limit: str, site: Site, functions: Iterable[Function]) -> None:
        """Functions that were not called. That costs something only if one has a flow for its callers to name."""
        self._skipped.setdefault((limit, site), set()).update(functions)

    def limit_that_skipped(self, function: Function) -> str:
        """Empty if no call of the function was skipped."""
        return next((limit for (limit, _), functions in self._skipped.items() if function in functions), "")

    def costly(self, waits_for_callers: Callable[[Function], bool]) -> Iterator[tuple[str, Site]]:
        yield from self._certain
        yield from (key for key, functions in self._skipped.items() if any(map(waits_for_callers, functions)))
