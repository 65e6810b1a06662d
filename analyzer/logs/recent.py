"""The memory that readers keep of sessions, jobs and connections, which must not grow with the log."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Holds the values used most lately. `retire` sees each value that leaves."""

    def __init__(self, size: int = 20_000, retire: Callable[[V], None] | None = None) -> None:
        self._size = size
        self._retire = retire
        self._values: OrderedDict[K, V] = OrderedDict()

    def get(self, key: K) -> V | None:
        value = self._values.get(key)
        if value is not None:
            self._values.move_to_end(key)
        return value

    def put(self, key: K, value: V) -> V:
        self._values[key] = value
        if len(self._values) > self._size:
            self.drop(next(iter(self._values)))
        return value

    def drop(self, key: K) -> None:
        value = self._values.pop(key, None)
        if value is not None and self._retire:
            self._retire(value)

    def take(self, key: K) -> V | None:
        """Removes a value without retiring it."""
        return self._values.pop(key, None)

    def items(self) -> list[tuple[K, V]]:
        """The least recent first."""
        return list(self._values.items())

    def clear(self) -> None:
        for key in list(self._values):
            self.drop(key)
