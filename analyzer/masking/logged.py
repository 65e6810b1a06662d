"""Masks all that may vary in the keys and paths of a log: ids, tokens, people's names and free text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from analyzer import limits
from analyzer.masking.scanned import RUNS, mask_hex_tokens, mask_url
from analyzer.masking.words import is_routine_word, is_word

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
_NUMBERED_WORD = re.compile(r"([a-z]{3,})\d+")
_ID = re.compile(r"(?=.*\d)(?:[0-9a-f]+|[0-9A-F]+)")
_STARS = re.compile(r"\*(?:[-_.]?\*)+")
_EXTENSION = re.compile(r"\.([a-z][a-z0-9]{1,4})$")
_VERSION = re.compile(r"v\d{1,2}(?:\.\d{1,2})*")
_ROUTE_PARAMETER = re.compile(r"\(\?P<[^/]*\)|<[^<>]*>|\{[^{}]*\}|(?<=/):\w+")
_BEFORE_A_PERSON = re.compile(
    r"(?:u|(?:user|username|member|profile|author|account|customer|patient|employee|student|person|player|login"
    r"|session|token|invite|password)s?|people)",
    re.IGNORECASE,
)
_SHORT_PREFIX = 6


class Masker:
    """`scanned` are the keys and paths that a scan names. Their words are known to be fixed, however odd."""

    def __init__(self, scanned: Iterable[str] = ()) -> None:
        self.known = frozenset(piece for name in scanned for piece in _PIECE.findall(name) if not piece.isdigit())
        self.key = lru_cache(maxsize=4096)(self._key)
        self._path_segment = lru_cache(maxsize=4096)(self._mask_path_segment)
        self.url = lru_cache(maxsize=4096)(self._url)

    def _key(self, key: str, previous: str = "") -> str:
        """`user:1850:cart` gives `user:*:cart`."""

        def mask(match: re.Match[str]) -> str:
            nonlocal previous
            personal, previous = bool(_BEFORE_A_PERSON.fullmatch(previous)), match[0]
            return self._segment(match[0], is_first=match.start() == 0, personal=personal)

        key = _ASSIGNED.sub("=*", _WHOLE_IDS.sub("*", _FREE_TEXT.sub("*", _shortened(key))))
        return _STARS.sub("*", _SEGMENT.sub(mask, key))

    def _url(self, host: str, path: str) -> str:
        """`/v1/orders/17/items?page=2` gives `/v1/orders/*/items`, after the host."""
        segments = (_shortened(re.split(r"[?#;&]", path, maxsplit=1)[0]) or "/").split("/")
        return mask_url(host + "/".join(map(self._path_segment, segments, ["", *segments])))

    def _mask_path_segment(self, segment: str, previous: str) -> str:
        """One that holds an id keeps only its extension."""
        if _VERSION.fullmatch(segment):
            return segment
        masked = self._key(segment, previous)
        return "*" + self._extension(masked) if "*" in masked else masked

    def _segment(self, segment: str, *, is_first: bool, personal: bool) -> str:
        """`personal` says that it stands where a user's name or a secret would, as after `users/`."""
        if _WORD_WITH_DIGITS.fullmatch(segment) or segment in self.known:
            return segment
        if not is_first and _NUMBERED_WORD.fullmatch(segment):
            return "*"
        odd = not _NAME_CHARACTERS.fullmatch(segment) or bool(_CODE.fullmatch(segment))
        masked, end = "", 0
        for piece in _PIECE.finditer(segment):
            between, end = segment[end : piece.start()], piece.end()
            kept = self._piece(piece[0], personal)
            if odd and not (piece[0].islower() and segment[end : end + 1] in ("-", "_", ".") and not between[1:]):
                kept = None
            if kept is None or between.strip("_.*$-"):
                # The rest of a token or of a person's name may look like words. So may its first few letters (`cus_`).
                start = masked + between if _NAME_CHARACTERS.fullmatch(between) else masked
                is_name = (is_first or len(start) > _SHORT_PREFIX) and not personal and start.islower()
                return (start if is_name else "") + "*" + self._extension(segment)
            masked += between + kept
        return masked + ("*" if odd else segment[end:])

    def _piece(self, piece: str, personal: bool) -> str | None:
        """What stays of a run of letters and digits: itself, or `*` for a plain id. None if it may be anything."""
        if piece in self.known or _WORD_WITH_DIGITS.fullmatch(piece):
            return piece
        if _ID.fullmatch(piece):
            return "*"
        numbered = _NUMBERED_WORD.fullmatch(piece)
        letters = numbered[1] if numbered else piece
        words = [word.lower() for word in RUNS.findall(letters)]
        # Short runs of random letters are often words by chance.
        shaped = letters.isalpha() and (len(words) == 1 or (min(map(len, words)) > 1 and len(letters) > 3 * len(words)))
        if shaped and all(map(is_routine_word if personal else is_word, words)):
            return letters + "*" * bool(numbered)
        return None

    def _extension(self, segment: str) -> str:
        found = _EXTENSION.search(segment)
        return found[0] if found and self._piece(found[1], personal=True) == found[1] else ""


def route_as_path(route: str) -> str:
    """A framework's route template (`/orders/<int:id>`, `/orders/{id}`, `/orders/:id`) as a path."""
    return "/" + _ROUTE_PARAMETER.sub("*", route).strip("^$").lstrip("/")


def mask_name(name: str) -> str:
    """An application, user or queue name. Only unmistakable ids go, so `worker-2` stays."""
    return re.sub(r"[0-9a-f]{16,}|\d{5,}", "*", mask_hex_tokens(_WHOLE_IDS.sub("*", _shortened(name))))


def _shortened(text: str) -> str:
    return text if len(text) <= limits.LOG_NAME_LENGTH else text[: limits.LOG_NAME_LENGTH] + "%"
