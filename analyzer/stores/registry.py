"""The libraries that the interpreter consults, in order."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

from analyzer.evaluate.library import Library, World

_PACKAGES = ("settings", "django", "sqlalchemy", "http", "declared")


def libraries(world: World) -> list[Library]:
    found: list[Library] = []
    for name in _PACKAGES:
        try:
            if find_spec(f"analyzer.stores.{name}.library"):
                make: Callable[[World], list[Library]] = import_module(f"analyzer.stores.{name}.library").libraries
                found += make(world)
        except Exception as error:
            print(f"stores.{name} does not load: {error!r}", file=__import__("sys").stderr)
    return found
