"""Turns the ids in keys and paths into `*`. Needs only the standard library, so the tracer can use it too."""

import re
from functools import lru_cache

from analyzer import limits

_WHOLE_IDS = re.compile(
    r"""
      (?<![^\s:/|=,;{}\[\]()<>"])[^\s:/|=,;{}\[\]()<>"@]+(?:@|%40)[\w.-]+       # e-mail address
    | eyJ[\w-]+(?:\.[\w-]*)*                                                    # JSON web token
    | [0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}                # UUID
    | (?<!\d)\d{4}-\d\d-\d\d[T\ ]\d\d(?::\d\d){1,2}(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?
    | (?<![^:/])(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}(?![^:/])                     # IPv6 address
    | (?<![^:/])[23f][0-9a-f]{3}(?::[0-9a-f]{1,4})*::[0-9a-f]{1,4}(?::[0-9a-f]{1,4})*(?![^:/])
    | (?<![^:])(?=[^:]*[A-Z])[A-Za-z0-9+/]{14,}={1,2}(?![^:])                   # padded base64
    """,
    re.VERBOSE,
)
_FREE_TEXT = re.compile(r"\?.*|(?<![^:])(?:[a-z][a-z0-9+]*://|[\[(\"']|\{[\"']).*", re.DOTALL)
_ASSIGNED = re.compile(r"=[^:/|,&{}]*")
_SEGMENT = re.compile(r"[^:/|{}=,#&]+")
_NAME_CHARACTERS = re.compile(r"[A-Za-z0-9_.*$-]+")
_PIECE = re.compile(r"[A-Za-z0-9]+")
_CODE = re.compile(r"[A-Z]+[-_]?\d[A-Z\d_-]*")
_WORD_WITH_DIGITS = re.compile(
    r"v\d{1,2}(?:(?:alpha|beta)\d?)?|s3|ec2|[23]d|2fa|3ds|oauth[12]|auth0|saml2|utf8|md5|sha(?:1|256|512)|base64|ipv[46]"
    r"|i18n|l10n|a11y|k8s|[bpe]2[bcpe]|mp[34]|m3u8|woff2|bz2|h26[45]|x509|p(?:50|9[059])|top\d{1,3}|\d{1,2}[smhdw]",
    re.IGNORECASE,
)
_NUMBERED_WORD = re.compile(r"([a-z]*[g-z][a-z]*)(?<=[a-z]{3})\d+")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_WORDS = re.compile(r"(?:[A-Z]{0,5}[a-z]{2,})*[A-Z]{0,5}|[A-Z]+")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{7}", re.IGNORECASE)
_LEADING_WORDS = re.compile(r"(?:[a-z]{3,}[-_.])*")
_STARS = re.compile(r"\*(?:[-_.]?\*)+")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
_VERSION = re.compile(r"v\d{1,2}(?:\.\d{1,2})*")
_ROUTE_PARAMETER = re.compile(r"\(\?P<[^/]*\)|<[^<>]*>|\{[^{}]*\}|(?<=/):\w+")


@lru_cache(maxsize=4096)
def mask_key(key: str) -> str:
    """`user:1850:cart` gives `user:*:cart`."""
    key = _WHOLE_IDS.sub("*", _FREE_TEXT.sub("*", _shortened(key)))
    return _STARS.sub(
        "*", _SEGMENT.sub(lambda match: _mask_segment(match[0], match.start() == 0), _ASSIGNED.sub("=*", key))
    )


@lru_cache(maxsize=4096)
def mask_path(path: str) -> str:
    """`/v1/orders/17/items?page=2` gives `/v1/orders/*/items`. A segment that holds an id keeps only its extension."""
    path = _shortened(re.split(r"[?#;&]", path, maxsplit=1)[0])
    return "/".join(map(_mask_path_segment, path.split("/")))


def mask_route(route: str) -> str:
    """A framework's route template (`/orders/<int:id>`, `/orders/{id}`, `/orders/:id`) as a path."""
    return mask_path("/" + _ROUTE_PARAMETER.sub("*", route).strip("^$").lstrip("/"))


def mask_name(name: str) -> str:
    """An application, user or queue name. Only unmistakable ids go, so `worker-2` stays."""
    return re.sub(r"[0-9a-f]{16,}|\d{5,}", "*", _WHOLE_IDS.sub("*", _shortened(name)))


def _shortened(text: str) -> str:
    return text if len(text) <= limits.LOG_NAME_LENGTH else text[: limits.LOG_NAME_LENGTH] + "%"


def _mask_path_segment(segment: str) -> str:
    if _VERSION.fullmatch(segment):
        return segment
    masked = mask_key(segment)
    if "*" not in masked:
        return masked
    extension = _EXTENSION.search(masked)
    return "*" + (extension[0] if extension else "")


def _mask_segment(segment: str, is_first: bool) -> str:
    if _WORD_WITH_DIGITS.fullmatch(segment):
        return segment
    if not is_first and _NUMBERED_WORD.fullmatch(segment):
        return "*"
    if not _NAME_CHARACTERS.fullmatch(segment) or _CODE.fullmatch(segment):
        return _after_leading_words(segment, is_first)
    # A random token may itself hold `-` and `_`, so what follows its start is not trusted to be a word.
    if any(_is_random(piece) for piece in _PIECE.findall(segment)):
        extension = _EXTENSION.search(segment)
        return _after_leading_words(segment, is_first) + (extension[0] if extension else "")
    return _PIECE.sub(lambda match: _mask_piece(match[0]), segment)


def _after_leading_words(segment: str, is_first: bool) -> str:
    words = _LEADING_WORDS.match(segment)
    kept = words[0] if words else ""
    # A few letters are more likely the id's own start (`cus_`) than a name, unless the key has nothing else.
    is_name = (is_first or len(kept) > 6) and not any(map(_is_random, _PIECE.findall(kept)))
    return kept + "*" if is_name else "*"


def _is_random(piece: str) -> bool:
    if piece.isalpha():
        shapeless = len(piece) >= 6 and not _WORDS.fullmatch(piece)
        return shapeless or len(piece) > 40 or bool(_UNPRONOUNCEABLE.search(piece))
    return not (_HEX.fullmatch(piece) or _WORD_WITH_DIGITS.fullmatch(piece) or _NUMBERED_WORD.fullmatch(piece))


def _mask_piece(piece: str) -> str:
    if piece.isalpha():
        return "*" if len(piece) >= 8 and _HEX.fullmatch(piece) else piece
    if _WORD_WITH_DIGITS.fullmatch(piece):
        return piece
    numbered = _NUMBERED_WORD.fullmatch(piece)
    return numbered[1] + "*" if numbered and len(piece) < 20 else "*"
