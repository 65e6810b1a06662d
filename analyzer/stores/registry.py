"""The libraries that the interpreter consults, in order."""

from analyzer.evaluate.library import Library, World
from analyzer.stores import sql_guesses
from analyzer.stores.declared import library as declared
from analyzer.stores.django import library as django
from analyzer.stores.http import library as http
from analyzer.stores.settings import library as settings
from analyzer.stores.sqlalchemy import library as sqlalchemy


def libraries(world: World) -> list[Library]:
    packages = (settings, django, sqlalchemy, http, declared, sql_guesses)
    return [each for package in packages for each in package.libraries(world)]
