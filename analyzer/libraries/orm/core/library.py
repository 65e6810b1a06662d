"""The base of each ORM's `Library`."""

from abc import ABC, abstractmethod

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Handle
from analyzer.evaluate.library import Library, World
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import modern_name
from analyzer.libraries.orm.core.schema import report_tables

DRIVER_CONNECTION = Handle("rule.db_connection")
"""A DB-API connection, whose methods the rule files describe."""


class OrmLibrary(Library, ABC):
    def __init__(self, orm: Orm) -> None:
        super().__init__(orm.world)
        self.orm = orm

    def add_ons(self) -> list[Library]:
        """The libraries for other packages that build on this ORM, such as an admin site."""
        return []

    @abstractmethod
    def column_dialect(self) -> Dialect: ...

    def claims(self, cls: ClassInfo) -> bool:
        return self.orm.catalog.register(cls)

    def finish(self) -> None:
        self.orm.touch_eager_loads()
        report_tables(self.orm.catalog)


def if_imported(world: World, *candidates: tuple[Library, set[str]]) -> list[Library]:
    """The libraries of which the repository imports at least one of the packages listed."""
    trees = filter(None, (module.node for module in world.modules()))
    modules = {each.module for tree in trees for each in tree.imports}
    imported = {name.partition(".")[0] for each in modules for name in (each, modern_name(each))}
    return [library for library, packages in candidates if packages & imported]
