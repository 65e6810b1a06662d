"""What Django's own middleware reads and writes for any request. The flows are on the lines that switch it on."""

from collections.abc import Iterator

from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.django.contrib import USER_SETTING
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.packages import KNOX, Does

_SESSION = "sessions.Session"
_SESSIONS = "django.contrib.sessions.middleware.SessionMiddleware"
_LISTED = {
    _SESSIONS: (Does(_SESSION, _SESSION, _SESSION, _SESSION, may="a request that uses its session"),),
    "django.contrib.auth.middleware.AuthenticationMiddleware": (
        Does(USER_SETTING, may="a request that uses its user"),
    ),
    "django.contrib.sites.middleware.CurrentSiteMiddleware": (Does("sites.Site", may="unless cached"),),
    "django.contrib.flatpages.middleware.FlatpageFallbackMiddleware": (
        Does("flatpages.FlatPage flatpages.FlatPage.sites", may="a request that no view answers"),
    ),
    "django.contrib.redirects.middleware.RedirectFallbackMiddleware": (
        Does("redirects.Redirect", may="a request that no view answers"),
    ),
    "wagtail.contrib.redirects.middleware.RedirectMiddleware": (
        Does("wagtailredirects.Redirect", may="a request that no view answers"),
    ),
    "rest_framework.authentication.TokenAuthentication": (
        Does(f"authtoken.Token {USER_SETTING}", may="a request with a token"),
    ),
    KNOX: (Does(f"knox.AuthToken {USER_SETTING}", deletes="knox.AuthToken", may="a request with a token"),),
}


def declare_middleware(orm: DjangoOrm) -> None:
    engines = strings(orm.project.setting("SESSION_ENGINE")) or ["db"]
    for name, steps in _LISTED.items():
        if name != _SESSIONS or any(each.endswith("db") for each in engines):
            for frame in listing(orm, name):
                orm.add_ons.carry_out(frame, steps, rule="middleware")


def listing(orm: DjangoOrm, dotted: str) -> Iterator[Frame]:
    """A frame at the first line of each settings module that lists a dotted name."""
    for module, names in orm.project.listed_names.items():
        if dotted in names:
            yield orm.world.frame(module, names[dotted])
