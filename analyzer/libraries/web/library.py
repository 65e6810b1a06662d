"""Chooses the web frameworks' libraries that a repository needs."""

from collections.abc import Sequence

from analyzer.evaluate.library import Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.library import if_imported
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.web.current_user import CurrentUser
from analyzer.libraries.web.fastapi import FastApiDependencies
from analyzer.libraries.web.flask_login import FlaskLogin
from analyzer.libraries.web.pyramid import Pyramid


def libraries(world: World, catalogs: Sequence[Catalog[Model]]) -> list[Library]:
    return if_imported(
        world,
        (FastApiDependencies(world), {"fastapi"}),
        (FlaskLogin(world, catalogs), {"flask_login"}),
        (Pyramid(world), {"pyramid"}),
        (CurrentUser(world, catalogs), {"pyramid", "flask", "flask_jwt_extended", "flask_security"}),
    )
