"""The tables that frameworks and other packages use in their own code, which a scan does not read."""

import re
from collections.abc import Iterable

from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema import Schema

OF_OTHER_LANGUAGES = (
    "phinxlog|doctrine_migration_versions|ar_internal_metadata|knex_migrations|_prisma_migrations|sequelizemeta"
    "|__efmigrationshistory"
)
"""The tables in which the frameworks of other languages than Python record their migrations."""
_IN_A_VENDORED_PACKAGE = re.compile(
    r"(?:^|/)(?:_?vendor(?:ed)?|(?:third|3rd)[_-]?party)/(?!models/)[^/]+/", re.IGNORECASE
)
_ALWAYS_THEIRS = re.compile(
    r"db:(?:\w+\.)?(?:alembic_version|django_migrations|south_migrationhistory|migrate_version|migratehistory|aerich"
    r"|schema_migrations|flyway_schema_history|databasechangelog(?:lock)?|goose_db_version|knex_migrations_lock"
    r"|_yoyo_\w+|yoyo_lock|spatial_ref_sys|apscheduler_jobs|beaker_cache"
    r"|celery_task(?:set)?meta|kombu_(?:message|queue)|flask_dance_oauth|casbin_rule|procrastinate_\w+"
    rf"|{OF_OTHER_LANGUAGES})"
)
"""A project's model of one of these only tells its migration tool to leave the table alone."""
_OF_DJANGO_PACKAGES = re.compile(
    r"db:(?:auth_(?:user|group|permission)|account_email|(?:django|djcelery|authtoken|socialaccount|social_auth|taggit"
    r"|oauth2_provider|guardian|reversion|waffle|wagtailcore)_)\w*"
)


def package_tables(schema: Schema, flows: Iterable[Flow]) -> dict[Resource, Location]:
    """Each with a place that defines or uses it."""
    defined, found = schema.defined, {}
    for name, changes in defined.items():
        # A project may hold the migrations of a package's application, through `MIGRATION_MODULES`.
        is_djangos = _OF_DJANGO_PACKAGES.fullmatch(name) and all(each.origin != "model" for each in changes)
        is_vendored = all(each.origin == "model" and _IN_A_VENDORED_PACKAGE.search(each.path) for each in changes)
        if is_djangos or is_vendored or _ALWAYS_THEIRS.fullmatch(name):
            found[name] = changes[0].location
        # A project's own user model inherits two links to Django's tables.
        if name.endswith("_user_permissions") and (user := name.removesuffix("_user_permissions")) in defined:
            links = (name, Resource(f"{user}_groups"))
            found |= {link: defined[link][0].location for link in links if link in defined}
    for flow in flows:
        name = flow.resource
        # SQLAlchemy-Continuum's own table, which the scan records at each model that has versions.
        if name == "db:transaction" and flow.details.rule == "sqlalchemy.model":
            found.setdefault(name, flow.location)
        if flow.kind == "db" and name not in defined and name not in found and name not in schema.removed:
            is_by_django = flow.details.rule.startswith("django.") and flow.by_orm
            if is_by_django or _ALWAYS_THEIRS.fullmatch(name) or _OF_DJANGO_PACKAGES.fullmatch(name):
                found[name] = flow.location
    return found
