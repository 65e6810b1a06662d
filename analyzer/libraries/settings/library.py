"""The libraries that know where settings come from."""

from analyzer.evaluate.library import Library
from analyzer.libraries.settings.catalog import SettingCatalog
from analyzer.libraries.settings.classes import ConfigurationClasses
from analyzer.libraries.settings.declared_options import DeclaredOptions
from analyzer.libraries.settings.django_settings import DjangoSettings
from analyzer.libraries.settings.dynaconf_settings import Dynaconf
from analyzer.libraries.settings.environment import Environment
from analyzer.libraries.settings.files import ConfigurationFiles
from analyzer.libraries.settings.flask_config import FlaskConfig
from analyzer.libraries.settings.modules import ConfigurationModules
from analyzer.libraries.settings.options import CommandOptions


def libraries(catalog: SettingCatalog) -> list[Library]:
    return [
        Environment(catalog),
        FlaskConfig(catalog),
        DjangoSettings(catalog),
        ConfigurationClasses(catalog),
        ConfigurationModules(catalog),
        ConfigurationFiles(catalog),
        Dynaconf(catalog),
        CommandOptions(catalog),
        DeclaredOptions(catalog),
    ]
