"""The libraries that the interpreter consults, in order."""

from analyzer.evaluate.library import Library, World
from analyzer.libraries import sql_guesses
from analyzer.libraries.declared import library as declared
from analyzer.libraries.http import library as http
from analyzer.libraries.orm.django import library as django
from analyzer.libraries.orm.sqlalchemy import library as sqlalchemy
from analyzer.libraries.settings import library as settings


def libraries(world: World) -> list[Library]:
    packages = (settings, django, sqlalchemy, http, declared, sql_guesses)
    return [each for package in packages for each in package.libraries(world)]
