"""The libraries that the interpreter consults, in order."""

from analyzer.evaluate.library import Library, World
from analyzer.libraries import sql_guesses, utilities
from analyzer.libraries.declared import library as declared
from analyzer.libraries.dependencies import Dependencies
from analyzer.libraries.escapes import library as escapes
from analyzer.libraries.http import library as http
from analyzer.libraries.messaging.configured import ConfiguredConsumers
from analyzer.libraries.messaging.nameko import Nameko
from analyzer.libraries.messaging.wrappers import Wrappers
from analyzer.libraries.orm.core.columns.library import OrmColumns
from analyzer.libraries.orm.django.library import Django
from analyzer.libraries.orm.peewee.library import Peewee
from analyzer.libraries.orm.sqlalchemy.library import SQLAlchemy
from analyzer.libraries.orm.tortoise.library import Tortoise
from analyzer.libraries.package_signs import PackageSigns
from analyzer.libraries.pipelines import library as pipelines
from analyzer.libraries.settings import library as settings
from analyzer.libraries.settings.catalog import SettingCatalog
from analyzer.libraries.settings.supplied import SuppliedSettings
from analyzer.libraries.settings.unknown_readers import UnknownReaders
from analyzer.libraries.web import library as web

# Every ORM is always consulted, since models may come from another repository.
_ORMS = (Django, SQLAlchemy, Peewee, Tortoise)


def libraries(world: World) -> list[Library]:
    orms = [make(world) for make in _ORMS]
    catalog = SettingCatalog(world)
    rules = declared.libraries(world)
    described = [
        *settings.libraries(catalog),
        *(each for library in orms for each in (library, *library.add_ons())),
        *web.libraries(world, [library.orm for library in orms]),
        *http.libraries(world),
        *pipelines.libraries(catalog, rules[0]),
        *rules,
        *sql_guesses.libraries(world),
        *escapes.libraries(world, [library.orm for library in orms]),
        *utilities.libraries(world),
        SuppliedSettings(catalog),
        UnknownReaders(catalog),
        Nameko(world),
        Wrappers(world),
        ConfiguredConsumers(world),
        PackageSigns(world, [library.orm.catalog for library in orms]),
    ]
    # It finishes last, when the others have rendered their templates.
    columns = [OrmColumns(world, [library.column_dialect() for library in orms])] if world.with_columns else []
    return [*described, Dependencies(world, described), *columns]
