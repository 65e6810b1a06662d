"""The libraries that know where settings come from."""

from analyzer.evaluate.library import Library, World
from analyzer.stores.settings.catalog import Catalog
from analyzer.stores.settings.classes import ConfigurationClasses
from analyzer.stores.settings.django_settings import DjangoSettings
from analyzer.stores.settings.dynaconf_settings import Dynaconf
from analyzer.stores.settings.environment import Environment
from analyzer.stores.settings.files import ConfigurationFiles
from analyzer.stores.settings.flask_config import FlaskConfig
from analyzer.stores.settings.modules import ConfigurationModules
from analyzer.stores.settings.options import CommandOptions


def libraries(world: World) -> list[Library]:
    catalog = Catalog(world)
    return [
        Environment(catalog),
        FlaskConfig(catalog),
        DjangoSettings(catalog),
        ConfigurationClasses(catalog),
        ConfigurationModules(catalog),
        ConfigurationFiles(catalog),
        Dynaconf(catalog),
        CommandOptions(catalog),
    ]
