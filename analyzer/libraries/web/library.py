"""Chooses the web frameworks' libraries that a repository needs."""

from collections.abc import Sequence

from analyzer.evaluate.library import Library, World
from analyzer.libraries.orm.core.library import if_imported
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.web.current_user import CurrentUser
from analyzer.libraries.web.fastapi import FastApiDependencies
from analyzer.libraries.web.flask_login import FlaskLogin
from analyzer.libraries.web.graphql import Resolvers
from analyzer.libraries.web.injected import InjectedRows
from analyzer.libraries.web.pyramid import Pyramid
from analyzer.libraries.web.request_state import RequestState
from analyzer.libraries.web.serializers import Serializers
from analyzer.libraries.web.templates import JinjaTemplates


def libraries(world: World, orms: Sequence[Orm]) -> list[Library]:
    catalogs = [orm.catalog for orm in orms]
    # Django's own package follows its views and templates.
    without_django = [orm for orm in orms if orm.catalog.orm != "django"]
    return if_imported(
        world,
        (FastApiDependencies(world), {"fastapi"}),
        (FlaskLogin(world, catalogs), {"flask_login"}),
        (Pyramid(world), {"pyramid"}),
        (InjectedRows(world, without_django), {"flask", "quart", "sanic", "starlette"}),
        (Serializers(world, without_django), {"pydantic", "sqlmodel", "marshmallow", "flask_marshmallow"}),
        (Resolvers(world, catalogs), {"ariadne"}),
        (JinjaTemplates(world, without_django), {"flask", "quart", "fastapi", "starlette", "aiohttp_jinja2"}),
        (RequestState(world, catalogs), {"flask", "quart", "fastapi", "starlette", "sanic"}),
        (CurrentUser(world, catalogs), {"pyramid", "flask", "flask_jwt_extended", "flask_security"}),
    )
