"""The models that ship with Django, REST Framework and some widely used applications."""

import re
from dataclasses import dataclass, field
from functools import cache

from analyzer.evaluate.domain.values import Const
from analyzer.libraries.orm.core.model import Field, OnDelete

USER_SETTING = "AUTH_USER_MODEL"
DEFAULT_USER = "auth.User"
POLYMORPHIC = "polymorphic.models.PolymorphicModel"
PAGE = "wagtailcore.Page"
PARENTS = frozenset({PAGE, "wagtailcore.Task"})
"""The concrete models that applications inherit from."""

_LABELS = {
    "wagtail": "wagtailcore",
    "wagtail.images": "wagtailimages",
    "wagtail.documents": "wagtaildocs",
    "wagtail.search": "wagtailsearch",
    "wagtail.contrib.search_promotions": "wagtailsearchpromotions",
    "wagtail.contrib.forms": "wagtailforms",
    "wagtail.contrib.redirects": "wagtailredirects",
}


@dataclass(frozen=True)
class Shipped:
    """The user model lists all its fields, and so does an abstract base unless `partial`. Others list relations."""

    package: str
    name: str
    fields: dict[str, Field] = field(default_factory=dict)
    db_table: str = ""
    abstract: bool = False
    partial: bool = False
    parent: str = ""
    """The label of the concrete model that it inherits from."""

    @property
    def app(self) -> str:
        return _LABELS.get(self.package) or self.package.rpartition(".")[2]

    @property
    def dotted(self) -> str:
        return f"{self.package}.models.{self.name}"

    @property
    def table(self) -> str:
        return self.db_table or f"{self.app}_{self.name.lower()}"


def _key(target: str, on_delete: OnDelete = "DELETE", related_name: str = "") -> Field:
    return Field("key", Const(target), on_delete, related_name, null=on_delete == "UPDATE")


def _many(target: str) -> Field:
    return Field("many", Const(target))


_COLUMN = Field("column")
_UNIQUE = Field("column", unique=True)
_PRIMARY = Field("column", primary_key=True)
_OWNED = {"user": _key(USER_SETTING)}
_TYPED = {"content_type": _key("contenttypes.ContentType")}
_PERMISSIONS = {
    "is_superuser": _COLUMN,
    "groups": Field("many", Const("auth.Group"), related_name="user_set", related_query_name="user"),
    "user_permissions": Field("many", Const("auth.Permission"), related_name="user_set", related_query_name="user"),
}
_LOGIN = {"password": _COLUMN, "last_login": _COLUMN}
_PERSON = dict.fromkeys(("email", "first_name", "last_name", "is_active", "is_staff", "date_joined"), _COLUMN)
_USER = {"username": _UNIQUE, **_PERSON, **_LOGIN, **_PERMISSIONS}
_SESSION = {"session_key": _PRIMARY, "session_data": _COLUMN, "expire_date": _COLUMN}
_SCHEDULES = {name: _key(f"{name.title()}Schedule") for name in ("interval", "crontab", "solar", "clocked")}
_OAUTH = {"user": _key(USER_SETTING, related_name="%(app_label)s_%(class)s")}
_GRANTED = {"permission": _key("auth.Permission"), **_TYPED}
_AUTH = "django.contrib.auth"
_JWT = "rest_framework_simplejwt.token_blacklist"
_BY = _key(USER_SETTING, "UPDATE", "+")
_REVISION = _key("wagtailcore.Revision", "UPDATE", "+")
_LOCALE = {"locale": _key("wagtailcore.Locale", "SELECT", "+")}
_REVISED = {"latest_revision": _REVISION, "revisions": Field("generic many", Const("wagtailcore.Revision"))}
_PAGE = {
    **_LOCALE,
    **_REVISED,
    "content_type": _key("contenttypes.ContentType", "UPDATE", "pages"),
    "owner": _key(USER_SETTING, "UPDATE", "owned_pages"),
    "alias_of": _key(PAGE, "UPDATE", "aliases"),
    "live_revision": _REVISION,
    "locked_by": _BY,
    **dict.fromkeys(("title", "draft_title", "slug", "live", "path", "depth", "url_path", "translation_key"), _COLUMN),
    **dict.fromkeys(("first_published_at", "last_published_at", "show_in_menus", "seo_title"), _COLUMN),
}
_MEDIA = {"collection": _key("wagtailcore.Collection", related_name="+"), "uploaded_by_user": _BY}
_LOGGED = {"user": _key(USER_SETTING, "", "+"), "revision": _key("wagtailcore.Revision", "", "+")}
_SEARCHES = ("wagtail.search", "wagtail.contrib.search_promotions")
"""The packages that count what visitors search for, before Wagtail 5 and since."""
_WAGTAIL_BASES = {
    ("wagtail", "TranslatableMixin"): _LOCALE,
    ("wagtail", "BootstrapTranslatableMixin"): _LOCALE,
    ("wagtail", "RevisionMixin"): _REVISED,
    ("wagtail", "DraftStateMixin"): {"live_revision": _REVISION},
    ("wagtail", "LockableMixin"): {"locked_by": _BY},
    ("wagtail", "Orderable"): {},
    ("wagtail.contrib.settings", "BaseGenericSetting"): {},
    **{
        ("wagtail.contrib.settings", name): {"site": Field("one", Const("wagtailcore.Site"), "DELETE")}
        for name in ("BaseSiteSetting", "BaseSetting")
    },
    ("wagtail.images", "AbstractImage"): _MEDIA,
    ("wagtail.documents", "AbstractDocument"): _MEDIA,
    ("wagtail.contrib.forms", "AbstractFormSubmission"): {"page": _key(PAGE)},
}
_WAGTAIL = (
    *(Shipped(*name, fields, abstract=True, partial=True) for name, fields in _WAGTAIL_BASES.items()),
    *(
        Shipped("wagtail.contrib.forms", name, abstract=True, partial=True, parent=PAGE)
        for name in ("AbstractForm", "AbstractEmailForm")
    ),
    Shipped("wagtail", "Page", _PAGE),
    Shipped("wagtail", "Site", {"root_page": _key(PAGE, related_name="sites_rooted_here")}),
    Shipped("wagtail", "Revision", {"user": _BY, "content_type": _key("contenttypes.ContentType", related_name="+")}),
    *(Shipped("wagtail", name) for name in ("Locale", "Collection", "Task", "Workflow", "ReferenceIndex")),
    Shipped("wagtail", "Comment", {"page": _key(PAGE, related_name="wagtail_admin_comments")}),
    Shipped("wagtail", "PageSubscription", {"page": _key(PAGE, related_name="subscribers")}),
    Shipped("wagtail", "WorkflowPage", {"page": Field("one", Const(PAGE), "DELETE")}),
    Shipped("wagtail", "WorkflowState", {"workflow": _key("wagtailcore.Workflow", related_name="workflow_states")}),
    Shipped(
        "wagtail",
        "TaskState",
        {
            name: _key(f"wagtailcore.{model}", related_name="task_states")
            for name, model in (("workflow_state", "WorkflowState"), ("revision", "Revision"), ("task", "Task"))
        },
    ),
    Shipped(
        "wagtail",
        "GroupCollectionPermission",
        {
            "collection": _key("wagtailcore.Collection", related_name="group_permissions"),
            "group": _key("auth.Group", related_name="collection_permissions"),
            "permission": _key("auth.Permission"),
        },
    ),
    Shipped("wagtail.search", "IndexEntry"),
    Shipped(
        "wagtail.contrib.search_promotions", "SearchPromotion", {"query": _key("Query", "DELETE", "editors_picks")}
    ),
    *(Shipped(package, "Query") for package in _SEARCHES),
    *(Shipped(package, "QueryDailyHits", {"query": _key("Query", related_name="daily_hits")}) for package in _SEARCHES),
    Shipped("wagtail", "PageLogEntry", {**_LOGGED, "page": _key(PAGE, "", "+")}),
    Shipped("wagtail", "ModelLogEntry", _LOGGED),
    Shipped(
        "wagtail",
        "PageViewRestriction",
        {"page": _key(PAGE, related_name="view_restrictions"), "groups": _many("auth.Group")},
    ),
    Shipped(
        "wagtail",
        "GroupPagePermission",
        {
            "page": _key(PAGE, related_name="group_permissions"),
            "group": _key("auth.Group", related_name="page_permissions"),
            "permission": _key("auth.Permission"),
        },
    ),
    Shipped("wagtail.images", "Image", _MEDIA),
    Shipped("wagtail.images", "Rendition", {"image": _key("Image", related_name="renditions")}),
    Shipped("wagtail.documents", "Document", _MEDIA),
    Shipped("wagtail.contrib.forms", "FormSubmission", {"page": _key(PAGE)}),
    Shipped(
        "wagtail.contrib.redirects",
        "Redirect",
        {"site": _key("wagtailcore.Site", related_name="redirects"), "redirect_page": _key(PAGE)},
    ),
)

SHIPPED = (
    *_WAGTAIL,
    Shipped(_AUTH, "AbstractBaseUser", _LOGIN, abstract=True),
    Shipped(_AUTH, "PermissionsMixin", _PERMISSIONS, abstract=True),
    Shipped(_AUTH, "AbstractUser", _USER, abstract=True),
    Shipped(_AUTH, "User", _USER),
    Shipped(_AUTH, "Group", {"name": _UNIQUE, "permissions": _many("Permission")}),
    Shipped(_AUTH, "Permission", _TYPED),
    Shipped("django.contrib.contenttypes", "ContentType", db_table="django_content_type"),
    Shipped("django.contrib.sessions", "AbstractBaseSession", _SESSION, abstract=True),
    Shipped("django.contrib.sessions", "Session", _SESSION, "django_session"),
    Shipped("django.contrib.sites", "Site", {"domain": _UNIQUE}, "django_site"),
    Shipped(
        "django.contrib.admin",
        "LogEntry",
        {**_OWNED, "content_type": _key("contenttypes.ContentType", "UPDATE")},
        "django_admin_log",
    ),
    Shipped("django.contrib.flatpages", "FlatPage", {"sites": _many("sites.Site")}, "django_flatpage"),
    Shipped("django.contrib.redirects", "Redirect", {"site": _key("sites.Site")}, "django_redirect"),
    Shipped(
        "rest_framework.authtoken",
        "Token",
        {"key": _PRIMARY, "user": Field("one", Const(USER_SETTING), "DELETE", "auth_token")},
    ),
    Shipped(_JWT, "OutstandingToken", {"user": _key(USER_SETTING, "UPDATE")}),
    Shipped(_JWT, "BlacklistedToken", {"token": Field("one", Const("OutstandingToken"), "DELETE")}),
    Shipped("allauth.account", "EmailAddress", _OWNED),
    Shipped("allauth.account", "EmailConfirmation", {"email_address": _key("EmailAddress")}),
    Shipped("allauth.mfa", "Authenticator", _OWNED),
    Shipped("allauth.usersessions", "UserSession", _OWNED),
    Shipped("allauth.socialaccount", "SocialApp", {"sites": _many("sites.Site")}),
    Shipped("allauth.socialaccount", "SocialAccount", _OWNED),
    Shipped(
        "allauth.socialaccount", "SocialToken", {"app": _key("SocialApp", "UPDATE"), "account": _key("SocialAccount")}
    ),
    Shipped("django_celery_beat", "PeriodicTask", _SCHEDULES),
    *(Shipped("django_celery_beat", f"{name.title()}Schedule") for name in _SCHEDULES),
    *(Shipped("django_celery_results", name) for name in ("TaskResult", "GroupResult")),
    Shipped(
        "polymorphic",
        "PolymorphicModel",
        {"polymorphic_ctype": _key("contenttypes.ContentType", related_name="+")},
        abstract=True,
    ),
    Shipped("reversion", "Revision", {"user": _key(USER_SETTING, "UPDATE")}),
    Shipped("reversion", "Version", {"revision": _key("Revision"), **_TYPED}),
    Shipped("taggit", "Tag", {"name": _UNIQUE}),
    Shipped("taggit", "TaggedItem", {"tag": _key("Tag", related_name="taggit_taggeditem_items"), **_TYPED}),
    Shipped("oauth2_provider", "Application", _OAUTH),
    *(
        Shipped("oauth2_provider", name, {**_OAUTH, "application": _key("Application")})
        for name in ("Grant", "AccessToken", "RefreshToken", "IDToken")
    ),
    Shipped("guardian", "UserObjectPermission", {**_OWNED, **_GRANTED}),
    Shipped("guardian", "GroupObjectPermission", {"group": _key("auth.Group"), **_GRANTED}),
    *(Shipped("waffle", name) for name in ("Flag", "Switch", "Sample")),
    Shipped(
        "social_django",
        "UserSocialAuth",
        {"user": _key(USER_SETTING, related_name="social_auth")},
        "social_auth_usersocialauth",
    ),
    *(
        Shipped("social_django", name, db_table=f"social_auth_{name.lower()}")
        for name in ("Nonce", "Association", "Code", "Partial")
    ),
    Shipped("knox", "AuthToken", {"user": _key(USER_SETTING, related_name="auth_token_set")}),
    Shipped(
        "django_comments", "Comment", {"user": _key(USER_SETTING, "UPDATE", "comment_comments")}, "django_comments"
    ),
    Shipped(
        "django_comments",
        "CommentFlag",
        {"user": _key(USER_SETTING, related_name="comment_flags"), "comment": _key("Comment", related_name="flags")},
        "django_comment_flags",
    ),
    Shipped("dynamic_preferences", "GlobalPreferenceModel"),
    Shipped("auditlog", "LogEntry", {"actor": _key(USER_SETTING, "UPDATE", "+")}),
    *(Shipped("axes", name) for name in ("AccessAttempt", "AccessLog", "AccessFailureLog")),
    *(Shipped("django_q", name) for name in ("Schedule", "Task", "OrmQ")),
    Shipped("constance", "Constance"),
    Shipped("sequences", "Sequence"),
    Shipped("actstream", "Action"),
    Shipped("actstream", "Follow", {**_OWNED, **_TYPED}),
    Shipped("notifications", "Notification", {"recipient": _key(USER_SETTING, related_name="notifications")}),
    Shipped("post_office", "Email"),
    Shipped("sorl.thumbnail", "KVStore"),
    Shipped("easy_thumbnails", "Source"),
    Shipped("easy_thumbnails", "Thumbnail", {"source": _key("Source", related_name="thumbnails")}),
    Shipped("django_otp.plugins.otp_totp", "TOTPDevice", _OWNED),
    Shipped("django_otp.plugins.otp_static", "StaticDevice", _OWNED),
    Shipped("django_otp.plugins.otp_static", "StaticToken", {"device": _key("StaticDevice", related_name="token_set")}),
)

BY_LABEL = {f"{each.app}.{each.name}".lower(): each for each in SHIPPED}
_BY_IMPORT = {each.dotted: each for each in SHIPPED} | {
    "django.contrib.auth.base_user.AbstractBaseUser": BY_LABEL["auth.abstractbaseuser"],
    "django.contrib.sessions.base_session.AbstractBaseSession": BY_LABEL["sessions.abstractbasesession"],
    "rest_framework.authtoken.models.TokenProxy": BY_LABEL["authtoken.token"],
}
_WAGTAIL_SPELLINGS = re.compile(r"(?<=^wagtail)\.(?:wagtail)?core\b|(?<=^wagtail\.models)\.[a-z_0-9]+")


@cache
def imported(dotted: str) -> Shipped | None:
    """The model that an import gives. Wagtail's can also be imported from `wagtail.core` and from submodules."""
    return _BY_IMPORT.get(_WAGTAIL_SPELLINGS.sub("", dotted))
