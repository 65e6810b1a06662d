"""Starts the system's own browsers, which can then reach nothing but loopback."""

from tests.servers import program

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


def chromium(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"), args=[*_QUIET, _LOOPBACK_ONLY])


def firefox(playwright):
    """The `moz-firefox` channel drives an unpatched Firefox, by WebDriver BiDi."""
    preferences = {"network.dns.disabled": True, "network.proxy.type": 0}
    path = program("firefox-esr")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences)
