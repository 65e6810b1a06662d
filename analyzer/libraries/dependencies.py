"""Says which installed packages are not read as source, and which imports make another package worth reading."""

from collections.abc import Sequence

from analyzer.evaluate.library import Library, World

# Extensions that the libraries recognise by the names of their classes. Read as source, they would lose those names.
_EXTENSIONS = """
    allauth django_filters django_otp django_scopes django_tables2 guardian modelcluster mptt polymorphic
    aiohttp_jinja2 bootstrap_modal_forms channels extra_views formtools playhouse simple_history
    django_celery_beat django_celery_results oauth2_provider
    rest_framework_simplejwt taggit treebeard vanilla flask_login pyramid ormar sqlalchemy_utils
    flask_httpauth reversion
"""
# General tools. What they send, such as traces or downloads of their own, is not the application's data.
_TOOLS = """
    anyio asgiref attr attrs babel bleach bs4 cattrs certifi configargparse cryptography dateutil eventlet gevent humps
    importlib_metadata importlib_resources inflection jsonschema jwt lxml markdown markupsafe marshmallow msgspec
    oauthlib orjson packaging PIL pkg_resources pydantic pydantic_core pytz retry rich setuptools pip six tenacity toml
    tornado tqdm trio twisted typing_extensions ujson wrapt wtforms yaml zope
    matplotlib numpy scipy sklearn tensorflow torch transformers IPython sphinx
    gunicorn uvicorn hypercorn whitenoise corsheaders debug_toolbar drf_spectacular drf_yasg
    ddtrace datadog elasticapm loguru newrelic opentelemetry prometheus_client raven rollbar bugsnag sentry_sdk statsd
    structlog flask_debugtoolbar flask_wtf docutils mistune pygments reportlab weasyprint xhtml2pdf
    kubernetes factory faker freezegun hypothesis locust mock moto pytest _pytest responses
"""
# Known packages whose import does not suggest that a module reads or writes data.
_FRAMEWORKS = """
    builtins click rich_click asyncclick typer jinja2 werkzeug venusian dependency_injector dotenv
    django rest_framework flask quart fastapi starlette sanic bottle falcon litestar
    rest_framework_nested rest_framework_extensions yarl furl urlobject uritemplate url_normalize
    pandas polars dask google
"""
_NOT_READ = frozenset((_EXTENSIONS + _TOOLS).split())
_NO_SIGN = frozenset((_FRAMEWORKS + _TOOLS).split())
_SIGNS = tuple(
    f"{module}."
    for module in (
        *("django.db", "django.core.cache", "django.core.files.storage"),
        *("google.cloud", "http.client", "urllib.request", "tornado.httpclient"),
    )
)


class Dependencies(Library):
    def __init__(self, world: World, others: Sequence[Library]) -> None:
        super().__init__(world)
        self._others = others

    def knows(self, package: str) -> bool:
        return package in _NOT_READ

    def moves_data(self, imported: str) -> bool:
        package = imported.partition(".")[0]
        if f"{imported}.".startswith(_SIGNS):
            return True
        return package not in _NO_SIGN and any(library.knows(package) for library in (self, *self._others))
