"""Text helpers that several outputs share."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]")


def one_line(text: str) -> str:
    """Tabs, line breaks and other control characters become spaces."""
    return text if text.isprintable() else _CONTROL.sub(" ", text)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or f'{singular}s'}"
