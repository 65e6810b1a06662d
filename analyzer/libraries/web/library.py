"""Chooses the web frameworks' libraries that a repository needs."""

from collections.abc import Sequence

from analyzer.evaluate.library import Library, World
from analyzer.libraries.orm.core.library import if_imported
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.web.current_user import CurrentUser
from analyzer.libraries.web.fastapi import FastApiDependencies
from analyzer.libraries.web.flask_ext import OldExtensions
from analyzer.libraries.web.flask_login import FlaskLogin
from analyzer.libraries.web.graphql import Resolvers
from analyzer.libraries.web.injected import InjectedRows
from analyzer.libraries.web.marshalling import Marshalling
from analyzer.libraries.web.pyramid import Pyramid
from analyzer.libraries.web.request_state import RequestState
from analyzer.libraries.web.responses import Responses
from analyzer.libraries.web.serializers import Serializers
from analyzer.libraries.web.templates import JinjaTemplates
from analyzer.libraries.web.verified_user import VerifiedUser


def libraries(world: World, orms: Sequence[Orm]) -> list[Library]:
    catalogs = [orm.catalog for orm in orms]
    # Django's own package follows its views and templates.
    without_django = [orm for orm in orms if orm.catalog.orm != "django"]
    serializers = Serializers(world, without_django)
    marshalling = {"flask_restful", "flask_restx", "flask_restplus"}
    return if_imported(
        world,
        (OldExtensions(world), {"flask", "flaskext"}),
        (FastApiDependencies(world), {"fastapi"}),
        (FlaskLogin(world, catalogs), {"flask_login"}),
        (Pyramid(world), {"pyramid"}),
        (InjectedRows(world, without_django), {"flask", "quart", "sanic", "starlette"}),
        (serializers, {"pydantic", "sqlmodel", "marshmallow", "flask_marshmallow", "marshmallow_sqlalchemy"}),
        (Marshalling(world), marshalling),
        (
            Responses(world, serializers),
            {"fastapi", "flask_smorest", "flask_apispec", "apifairy", "apiflask", *marshalling},
        ),
        (Resolvers(world, catalogs), {"ariadne"}),
        (JinjaTemplates(world, without_django), {"flask", "quart", "fastapi", "starlette", "aiohttp_jinja2"}),
        (RequestState(world, catalogs), {"flask", "quart", "fastapi", "starlette", "sanic"}),
        (VerifiedUser(world, catalogs), {"flask_httpauth", "flask_jwt_extended"}),
        (CurrentUser(world, catalogs), {"pyramid", "flask", "flask_jwt_extended", "flask_security"}),
    )
