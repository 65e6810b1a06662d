"""What a repository's imports and source text show of its use of SQLAlchemy, before any of it is evaluated."""

import re
from functools import cached_property

from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.reading import modern_name
from analyzer.libraries.orm.sqlalchemy.classes import PACKAGES

_IMPERATIVE_CALL = re.compile(rb"\b(?:map_imperatively|mapper)\(\s*(?:class_\s*=\s*)?(?:\w+\.)*(\w+)\s*,")


class Usage:
    def __init__(self, world: World) -> None:
        self._world = world

    @cached_property
    def importers(self) -> list[str]:
        """The paths of the files that import it."""
        return [
            module.path
            for module in self._world.modules()
            if module.node and any(modern_name(each.module).startswith(PACKAGES) for each in module.node.imports)
        ]

    @cached_property
    def imperatively_mapped(self) -> set[str]:
        """The class names in calls of `map_imperatively` and `mapper`.

        A class is registered when it is defined, which is before the call that maps it is evaluated.
        """
        sources = [self._world.tree.read(path) or b"" for path in self.importers]
        return {name.decode() for text in sources if b"map" in text for name in _IMPERATIVE_CALL.findall(text)}

    @cached_property
    def has_db_columns(self) -> bool:
        return any(b"db.Column(" in (self._world.tree.read(module.path) or b"") for module in self._world.modules())
