"""Masks the secrets and addresses in names that code spells out."""

import re
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256

from analyzer.masking.words import letters_in_words, oddness

RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
"""Splits `getHTTPStatus2` into `get`, `HTTP`, `Status` and `2`."""

_EMAIL = re.compile(r"(?<![\w.%+'*-])[\w.%+'*-]+(?:@|%40)(?!\dx\.)(?:[\w-]+\.)+[A-Za-z]{2,}")
_SURELY_SECRET = re.compile(
    r"""
      eyJ[\w-]{8,}(?:\.[\w-]*)*                                                 # JSON web token
    | [0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}                # UUID
    | \+?(?<![A-Za-z\d])\d{9,}(?![A-Za-z\d])                                    # a phone's or an account's number
    | (?i:(?<=token=)|(?<=secret=)|(?<=password=)|(?<=apikey=)|(?<=api_key=))[^/:&;,]+
    """,
    re.VERBOSE,
)
_HEX_TOKEN = re.compile(
    r"(?<![a-z\d])(?:[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}|(?:0x)?[\da-f]{16,})(?![a-z\d])", re.IGNORECASE
)
_SETTING = re.compile(r"(\$\{[^}]*\})")
_CHUNK = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+-]*={0,2}")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_LONG_PIECE = re.compile(r"[A-Za-z0-9]{16,}")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_DIGITS_INSIDE = re.compile(r"(?<=[A-Za-z])\d+(?=[A-Za-z])")
_YEAR = re.compile(r"20[0-4]\d")
_LEADING_WORDS = re.compile(r"(?:[a-z]{3,}[-_])*")
_STARS = re.compile(r"\*(?:[-_.@]?\*)+")

# URLs that are their own password, whatever its shape. Each pattern ends where the secret starts.
_WEBHOOK = re.compile(
    r"""(?:
      hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers|actions|commands|app)/
    | (?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/
    | [^/]+\.webhook\.office\.com/\w+/ | outlook\.office(?:365)?\.com/webhook/
    | hooks\.zapier\.com/hooks/\w+/ | hook\.(?:\w+\.)?(?:make|integromat)\.com/
    | maker\.ifttt\.com/trigger/.*/key/
    | open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/(?:v\d/)?hook/
    | webexapis\.com/v1/webhooks/incoming/ | hooks\.chime\.aws/incomingwebhooks/
    | events\.(?:eu\.)?pagerduty\.com/integration/ | alert\.victorops\.com/integrations/.*/alert/
    | (?:hc-ping\.com|nosnch\.in|ntfy\.sh|webhook\.site|api\.day\.app)/ | cronitor\.link/(?:p/)?+
    | (?:uptime\.betterstack|betteruptime)\.com/api/v1/heartbeat/ | heartbeat\.uptimerobot\.com/
    | api\.netlify\.com/build_hooks/ | api\.vercel\.com/v1/integrations/deploy/
    | [^/]+\.sumologic\.com/receiver/v1/\w+/ | [^/]+\.loggly\.com/(?:inputs|bulk)/
    | script\.google\.com/macros/s/ | [^/]+\.infura\.io/v3/ | [^/]+\.alchemy\.com/v2/
    )""",
    re.VERBOSE,
)
_WEBHOOK_ACTIONS = frozenset(
    {"", "slack", "github", "messages", "enqueue", "start", "run", "complete", "fail", "log", "exec", "json"}
)
_TELEGRAM = re.compile(r"(?<=/bot)(?:\d+|\*)(?::|%3A)[\w-]+|(?<=^api\.telegram\.org/bot)[\w:-]+")
_SECRET_HOST = re.compile(r"^[\w-]+(?=\.(?:[mx]\.pipedream\.net|requestcatcher\.com|(?:free\.)?beeceptor\.com)\b)")
_BEFORE_A_SECRET = re.compile(r"(?:hooks?|tokens?|keys?|secrets?|invites?|ping)[/:]$", re.IGNORECASE)


@lru_cache(maxsize=1 << 14)
def mask_url(name: str) -> str:
    """`hooks.slack.com/services/T1/B2/x3` gives `hooks.slack.com/services/*/*/*`."""
    name = _TELEGRAM.sub("*", name)
    if webhook := _WEBHOOK.match(name):
        rest = name[webhook.end() :].split("/")
        name = webhook[0] + "/".join(each if each in _WEBHOOK_ACTIONS or "${" in each else "*" for each in rest)
    host, slash, path = name.partition("/")
    return _SECRET_HOST.sub("*", mask_hex_tokens(host)) + slash + mask_secrets(path)


def mask_hex_tokens(name: str, mask: str | Callable[[re.Match[str]], str] = "*") -> str:
    """Without UUIDs and runs of 16 or more hex digits. It is for hosts and topics, whose other odd words are fixed."""
    parts = _SETTING.split(name)
    parts[::2] = (_HEX_TOKEN.sub(mask, part) for part in parts[::2])
    return "".join(parts)


def _digest(secret: re.Match[str]) -> str:
    """Too short to find the secret from, even by trying all."""
    return "*" if "*" in secret[0] else "~" + sha256(secret[0].encode(errors="replace")).hexdigest()[:4]


@lru_cache(maxsize=1 << 12)
def mask_topic(name: str, mask: Callable[[re.Match[str]], str] = _digest) -> str:
    """The name of a topic or queue, with a short digest for each address and long token.

    The code means one topic. A `*` would join it to every other that has the same words round it.
    """
    parts = _SETTING.split(mask_hex_tokens(_EMAIL.sub(mask, name), mask))
    parts[::2] = (
        _LONG_PIECE.sub(lambda piece: mask(piece) if _is_token(piece[0], False) else piece[0], part)
        for part in parts[::2]
    )
    return "".join(parts)


@lru_cache(maxsize=1 << 14)
def mask_secrets(text: str) -> str:
    """A key or a path without its e-mail addresses and tokens. A `${SETTING}` stays."""
    parts = _SETTING.split(mask_addresses(text))
    parts[::2] = (_CHUNK.sub(_mask_chunk, _SURELY_SECRET.sub("*", part)) for part in parts[::2])
    masked = "".join(parts)
    return text if masked == text else _STARS.sub("*", masked)


def mask_addresses(text: str) -> str:
    return _EMAIL.sub("*", text) if "@" in text or "%40" in text else text


def _mask_chunk(match: re.Match[str]) -> str:
    """A token may itself hold `-` and `_`, so only the plain words before it stay."""
    chunk = match[0]
    if len(chunk) < 8:
        return chunk
    suspect = bool(_BEFORE_A_SECRET.search(match.string, max(match.start() - 10, 0), match.start()))
    token = next((piece for piece in _PIECE.finditer(chunk) if _is_token(piece[0], suspect)), None)
    if token is None:
        return "*" if _is_jumbled(chunk, suspect) else chunk
    words = _LEADING_WORDS.match(chunk, 0, token.start())
    return (words[0] if words else "") + "*"


def _is_token(piece: str, suspect: bool) -> bool:
    """`suspect` says that it stands where a secret would, so that less is needed."""
    if len(piece) < 8 or piece.isdigit():
        return False
    if _HEX.fullmatch(piece) and (len(piece) >= 10 or _DIGITS_INSIDE.search(piece)):
        return True
    runs = RUNS.findall(piece)
    if suspect and (len(piece) >= 12 or len(runs) >= 2):
        return _is_mostly_noise(runs)
    # Letters that can be said are a word of some language. A few that cannot may be an abbreviation.
    looks_random = oddness(piece) > (3.3 if len(piece) >= 16 else 3.85 if len(piece) >= 10 else 4.3)
    if len(runs) > 1:
        is_mixed = len(runs) >= 4 or (len(piece) >= 10 and (len(runs) == 3 or runs[0].isdigit()))
        looks_random |= len(piece) >= 16 or is_mixed
    return looks_random and _is_mostly_noise(runs)


def _is_jumbled(chunk: str, suspect: bool) -> bool:
    """Whether it is a token only when taken whole, as one is that `-` and `_` cut into short pieces."""
    inner_digits = len(_DIGITS_INSIDE.findall(chunk))
    if chunk.islower() or chunk.isupper():
        return len(chunk) >= 16 and inner_digits >= 3
    runs = RUNS.findall(chunk)
    if len(chunk) < 16:
        return len(chunk) >= 10 and len(runs) > len(_PIECE.findall(chunk)) + 2 and _is_mostly_noise(runs)
    return inner_digits >= (1 if suspect else 2) or (
        len(runs) > 2 * len(_PIECE.findall(chunk)) and _is_mostly_noise(runs)
    )


def _is_mostly_noise(runs: list[str]) -> bool:
    # A date or a version among words is no noise.
    counted = [run for run in runs if not run.isdigit()] if len(runs) <= 3 else runs
    years = sum(len(run) for run in counted if _YEAR.fullmatch(run))
    in_words = years + sum(letters_in_words(run.lower()) for run in counted if not run.isdigit())
    return 2 * in_words < sum(map(len, counted))
