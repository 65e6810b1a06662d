"""Turns URLs and route patterns into the names of endpoints."""

import re
from collections.abc import Iterator

VERBS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
ANY_VERB = "ANY"
READING = frozenset({"GET", "HEAD"})

_SETTING = r"\$\{[^}]*\}"
_SCHEME = re.compile(rf"^(?:[a-zA-Z+*]|{_SETTING})*://")
_BASE_BEFORE_URL = re.compile(rf"^(?:[^?#&=]+(?=https?://)|({_SETTING})/*(?=\1/))")
"""A client puts its base URL before a relative path only, but the scan may not tell which paths are relative."""
_CREDENTIALS = re.compile(r"^[^/?]*@")
_BASE_THEN_PATH = re.compile(rf"^(\*|{_SETTING})(?=[\w*])")
_STARTS_WITH_HOST = re.compile(r"[*$]|localhost\b|[\w-]+[.:][\w.:-]+/")
_RELATIVE = re.compile(r"[A-Za-z_][\w-]*/\S*")
_HOST = re.compile(rf"(?:[\w.*-]|{_SETTING}|\[[\da-fA-F:]+\])+(?::(?:[\d*]|{_SETTING})+)?")
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?:.*[A-Za-z\d]{20}.*|[\da-fA-F-]{32,})")
_PLACEHOLDER = re.compile(r"<[^<>]*>|(?<!\$)\{(?:[^{}]|\{[^{}]*\})*\}")
_GROUP = re.compile(r"\((?:\\.|\[[^\]]*\]|[^()\\\[])*\)[?*+]?")
_VARIABLE_TEXT = re.compile(r"(?:\[[^\]]*\]|\\[dwSs])(?:[*+?]|\{[\d,]*\})?\??|(?<!\\)\.[*+]\??")
_LOOKAROUND = ("(?=", "(?!", "(?<=", "(?<!")
_BRACKETS = re.compile(r"\\.|\[[^\]]*\]|\(|\)\??")
_HOLE = "\0"


def endpoint(url: str) -> tuple[str, str]:
    """`https://me:secret@Host:443/a?b` as `host/a`. A URL with no host is under `*`."""
    url = _BASE_BEFORE_URL.sub("", url)
    has_scheme = _SCHEME.match(url)
    rest = re.split(r"[?#]|&\w+=", _CREDENTIALS.sub("", url[has_scheme.end() :] if has_scheme else url.strip()))[0]
    if rest.startswith("/"):
        rest = f"*{rest}"
    elif not has_scheme and _RELATIVE.fullmatch(rest) and not _STARTS_WITH_HOST.match(rest):
        rest = f"*/{rest}"
    elif not has_scheme and not _STARTS_WITH_HOST.match(rest):
        return "", ""
    host, slash, path = _BASE_THEN_PATH.sub(r"\1/", rest).partition("/")
    if not _HOST.fullmatch(host):
        return "", ""
    host = re.sub(r":(?:80|443|\*)$", "", host if "$" in host else host.lower())
    segments = ["*" if _TOKEN.fullmatch(each) and "$" not in each else each for each in path.split("/")]
    name = host + _tidy(slash + "/".join(segments))
    return (name if any(map(str.isalnum, name)) else ""), ""


def route_path(written: str) -> str:
    """`/users/<int:id>` and `users/{id}` as `/users/*`."""
    return _tidy(f"/{written}")


def _tidy(path: str) -> str:
    return re.sub(r"([/*])\1+", r"\1", _PLACEHOLDER.sub("*", path))


def _group_text(group: re.Match[str]) -> str:
    return "" if group[0].endswith("?") or group[0].startswith(_LOOKAROUND) else _HOLE


def from_regex(written: str) -> str:
    """A path for a regular expression: each group or class of characters is `*`, and what is optional is left out."""
    text = written.removeprefix("^").removesuffix("$").removesuffix(r"\Z")
    while (simpler := _GROUP.sub(_group_text, text)) != text:
        text = simpler
    text = _VARIABLE_TEXT.sub(_HOLE, text).replace("/?", "/")
    return re.sub(r"\\(.)", r"\1", text).replace(_HOLE, "*")


def regex_paths(written: str) -> list[str]:
    """As `from_regex`, and also with more and more of its optional segments: `^bays(?:/(\\d+))?` has two paths."""
    paths = [from_regex(written)]
    while found := next(_optional_segments(written), None):
        start, content, end = found
        written = written[:start] + content + written[end:]
        paths.append(from_regex(written))
    return list(dict.fromkeys(paths))


def _optional_segments(written: str) -> Iterator[tuple[int, str, int]]:
    """The start, content and end of each outermost optional group that begins or ends with a slash."""
    depth = start = 0
    for token in _BRACKETS.finditer(written):
        if token[0] == "(":
            start, depth = start if depth else token.start(), depth + 1
        elif token[0].startswith(")") and (depth := depth - 1) == 0 and token[0] == ")?":
            content = written[start + 1 : token.start()].removeprefix("?:")
            if not content.startswith("?") and "|" not in from_regex(content) and "/" in content[:1] + content[-1:]:
                yield start, content, token.end()
