"""Replaces the values of variables such as `PASSWORD`, so that a URL or key built from one does not show it."""

import re
from functools import lru_cache

from analyzer.evaluate.domain.values import Const, Setting, Value

_SECRET = re.compile(
    r"(?:^|[_.-])(secret|password|passwd|pass|pwd|passphrase|token|credentials?|salt|signature|apikey"
    r"|(?:api|secret|access|private|auth|signing|encryption|license|app|client|master)[_.-]?key(?:[_.-]?id)?)$",
    re.IGNORECASE,
)


def is_secret(name: str) -> bool:
    return bool(_secret_word(name))


def masked(name: str, value: Value) -> Value:
    """The value that a variable is taken to have. `RESET_TOKEN = "reset-token"` is a name, and stays."""
    word = _secret_word(name)
    if not word or type(value) is not Const or not isinstance(value.value, str):
        return value
    words = re.split(r"[\W_]+", value.value.lower())
    is_name = all(each.isalpha() or not each for each in words) and any(each.startswith(word) for each in words)
    return value if is_name or not value.value else Setting(name)


@lru_cache(maxsize=8192)
def _secret_word(name: str) -> str:
    found = _SECRET.search(name)
    return found[1].lower().rpartition("_")[2] if found else ""
