"""The time, session and caller in a PostgreSQL `log_line_prefix`, which is worked out unless it is given."""

import re
from collections.abc import Callable
from functools import lru_cache

from analyzer.logs.caller import app_of

_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{3})? (?:[A-Z][A-Za-z]{1,4}|[+-]\d{2,4})"
_EPOCH = r"\b\d{10}\.\d{3}\b"
_SESSION_ID = r"[0-9a-f]{8}\.[0-9a-f]{1,8}"
_STAMP = re.compile(rf"{_TIME}|{_EPOCH}")
_FRACTION = re.compile(r"\.\d{3}")

_SESSIONS = tuple(
    re.compile(pattern)
    for pattern in (
        r"\b(?:pid|proc|process)[=: ]\"?(\d+)",
        rf"\b({_SESSION_ID})\b",
        r"\[(\d{2,})(?:-\d+)?\]",
        r"(?:^|[\s,|:<\[(])([1-9]\d+)(?=[\s,|:>\])]|$)",
    )
)
_VALUE = r"[=:](?:\"(?=[^\"]*\"))?(\[unknown\]|(?<=\")[^\"]*|[^\s,;|\[\]<>()]*)"
_APP = re.compile(r"\b(?:app|appname|application|application_name|a)" + _VALUE)
_USER = re.compile(r"\b(?:user|usr|username|user_name|role|u)" + _VALUE)
_USER_AT_DATABASE = re.compile(r"(?<![\w.@-])([\w.@-]+)@[\w-]+(?:/([\w.-]+))?")
_OTHER_FIELDS = re.compile(
    r"\[unknown\]|\[local\]|\w+=\S*|\w+ = \S+|[\w.:-]+\(\d+\)"
    r"|\b(?:client backend|idle in transaction|idle|postgres(?=\[))"
)
_WORD = re.compile(r"(?<![\w.-])(?![0-9A-Z]+\b)[A-Za-z_][\w.-]*")

_ESCAPES = {
    "a": "(?P<app>.*?)",
    "u": "(?P<user>.*?)",
    "p": r"(?P<pid>\d+)",
    "c": f"(?P<session>{_SESSION_ID})",
    "m": f"(?P<time>{_TIME})",
    "t": f"(?P<time>{_TIME})",
    "n": f"(?P<time>{_EPOCH})",
    "s": _TIME,
    "e": r"\w{5}",
    "%": "%",
    **dict.fromkeys("lxQP", r"-?\d*"),
    **dict.fromkeys("dhrvL", r"\S*?"),
}

Prefix = tuple[str, str, str, str]
"""The time, the session, the application and the user; each may be empty."""


def prefix_reader(log_line_prefix: str) -> Callable[[str], Prefix]:
    if not log_line_prefix:
        return _work_out
    pattern = _compile(log_line_prefix)

    def read(prefix: str) -> Prefix:
        match = pattern.fullmatch(prefix)
        if not match:
            return _work_out(prefix)
        time, session, pid, app, user = map(match.groupdict("").get, ("time", "session", "pid", "app", "user"))
        return _FRACTION.sub("", time or ""), session or pid or "", app_of(app or ""), app_of(user or "")

    return read


def _compile(log_line_prefix: str) -> re.Pattern[str]:
    pieces: list[str] = []
    for padding, escape, literal in re.findall(r"%(-?\d*)(.)|([^%]+)", log_line_prefix):
        piece = re.escape(literal) if literal else "" if escape == "q" else _ESCAPES.get(escape, ".*?")
        if piece.startswith("(?P<") and any(piece.partition(">")[0] in earlier for earlier in pieces):
            piece = "(?:" + piece.partition(">")[2]
        pieces.append(f" *{piece} *" if padding else piece)
    return re.compile("".join(pieces) + " *")


def _work_out(prefix: str) -> Prefix:
    stamp = _STAMP.search(prefix)
    if not stamp:
        return "", *_identify(prefix)
    time = stamp[0]
    time = time[:19] + time[23:] if time[19:20] == "." else time
    return time, *_identify(f"{prefix[: stamp.start()]} {prefix[stamp.end() :]}")


@lru_cache(maxsize=4096)
def _identify(fields: str) -> tuple[str, str, str]:
    fields = _STAMP.sub(" ", fields)
    session = next((match[1] for pattern in _SESSIONS if (match := pattern.search(fields))), "")
    return session, *_names(re.sub(rf"\b{_SESSION_ID}\b|(?<![\w.])(?<![A-Za-z]-)\d+\b", "0", fields))


@lru_cache(maxsize=4096)
def _names(fields: str) -> tuple[str, str]:
    app, user = _APP.search(fields), _USER.search(fields)
    if app or user:
        return app_of(app[1] if app else ""), app_of(user[1] if user else "")
    if pair := _USER_AT_DATABASE.search(fields):
        return app_of(pair[2] or ""), app_of(pair[1])
    # Nothing labels the fields: the first name is usually the application or the user.
    word = _WORD.search(_OTHER_FIELDS.sub(" ", fields))
    return "", app_of(word[0] if word else "")
