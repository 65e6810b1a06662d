"""The models that ship with Django and REST Framework."""

from dataclasses import dataclass, field

from analyzer.evaluate.values import Const
from analyzer.stores.django.fields import Field

USER_SETTING = "AUTH_USER_MODEL"
DEFAULT_USER = "auth.User"

_USER = Const(USER_SETTING)
_CONTENT_TYPE = Const("contenttypes.ContentType")
_SITE = Const("sites.Site")
_COLUMN = Field("column")
_UNIQUE = Field("column", unique=True)
_PRIMARY = Field("column", primary_key=True)


@dataclass(frozen=True)
class Shipped:
    package: str
    name: str
    table: str = ""
    """Empty for an abstract model."""
    fields: dict[str, Field] = field(default_factory=dict)

    @property
    def app(self) -> str:
        return self.package.rpartition(".")[2]


_PERMISSIONS = {
    "groups": Field("many", Const("auth.Group"), related_name="user_set", related_query_name="user"),
    "user_permissions": Field("many", Const("auth.Permission"), related_name="user_set", related_query_name="user"),
}
_LOGIN = {"password": _COLUMN, "last_login": _COLUMN}
_USER_FIELDS = {"username": _UNIQUE, "email": _COLUMN, **_LOGIN, **_PERMISSIONS}

SHIPPED = (
    Shipped("django.contrib.auth", "AbstractBaseUser", fields=_LOGIN),
    Shipped("django.contrib.auth", "PermissionsMixin", fields=_PERMISSIONS),
    Shipped("django.contrib.auth", "AbstractUser", fields=_USER_FIELDS),
    Shipped("django.contrib.auth", "User", "auth_user", _USER_FIELDS),
    Shipped(
        "django.contrib.auth",
        "Group",
        "auth_group",
        {"name": _UNIQUE, "permissions": Field("many", Const("auth.Permission"))},
    ),
    Shipped(
        "django.contrib.auth", "Permission", "auth_permission", {"content_type": Field("key", _CONTENT_TYPE, "CASCADE")}
    ),
    Shipped("django.contrib.contenttypes", "ContentType", "django_content_type"),
    Shipped("django.contrib.sessions", "AbstractBaseSession", fields={"session_key": _PRIMARY}),
    Shipped("django.contrib.sessions", "Session", "django_session", {"session_key": _PRIMARY}),
    Shipped("django.contrib.sites", "Site", "django_site", {"domain": _UNIQUE}),
    Shipped(
        "django.contrib.admin",
        "LogEntry",
        "django_admin_log",
        {"user": Field("key", _USER, "CASCADE"), "content_type": Field("key", _CONTENT_TYPE, "SET_NULL", null=True)},
    ),
    Shipped("django.contrib.flatpages", "FlatPage", "django_flatpage", {"sites": Field("many", _SITE)}),
    Shipped("django.contrib.redirects", "Redirect", "django_redirect", {"site": Field("key", _SITE, "CASCADE")}),
    Shipped(
        "rest_framework.authtoken",
        "Token",
        "authtoken_token",
        {"key": _PRIMARY, "user": Field("one", _USER, "CASCADE", "auth_token")},
    ),
)

BY_LABEL = {f"{each.app}.{each.name}".lower(): each for each in SHIPPED}
BY_IMPORT = {f"{each.package}.models.{each.name}": each for each in SHIPPED} | {
    "django.contrib.auth.base_user.AbstractBaseUser": BY_LABEL["auth.abstractbaseuser"],
    "django.contrib.sessions.base_session.AbstractBaseSession": BY_LABEL["sessions.abstractbasesession"],
    "rest_framework.authtoken.models.TokenProxy": BY_LABEL["authtoken.token"],
}
