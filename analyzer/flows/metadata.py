"""The `key: value, key: value` text of a row's last column and of the `#` lines."""

import re

from analyzer.flows.flow import Metadata

# Inside a value, a comma's space is written as a no-break space: it reads the same, and splits nothing.
_SEPARATOR, _INNER_COMMA = ", ", ",\u00a0"
_KEY = re.compile(r"[A-Za-z][\w -]{0,39}")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]")


def one_line(text: str) -> str:
    """Tabs, line breaks and other control characters become spaces."""
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def format_metadata(metadata: Metadata) -> str:
    parts = (f"{key}: {value}" if key else value for key, value in metadata)
    return _SEPARATOR.join(one_line(part).replace(_SEPARATOR, _INNER_COMMA) for part in parts)


def parse_pair(part: str) -> tuple[str, str]:
    part = part.strip().replace(_INNER_COMMA, _SEPARATOR)
    key, colon, value = part.partition(": ")
    return (key, value.lstrip()) if colon and _KEY.fullmatch(key) else ("", part)


class MetadataParser(dict[str, tuple[str, str]]):
    """Remembers each pair, since most of a file's pairs repeat."""

    def __missing__(self, part: str) -> tuple[str, str]:
        pair = self[part] = parse_pair(part)
        return pair

    def __call__(self, text: str) -> Metadata:
        return tuple([self[part] for part in text.split(_SEPARATOR) if part])
