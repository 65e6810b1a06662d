"""What the name of a node (one end of a row) says about it, and from that, which end of a row is code."""

import re
from functools import lru_cache

from analyzer.flows.kinds import KINDS, SERVERS

ANONYMOUS = "app:?"
"""The code node of a log that names no caller."""
ANY_FILE = "*"
"""`shop:*` is somewhere in a repository."""

# data-flow-graph marks the two hosts of a packet capture like this.
_HOSTS = frozenset({"src", "dst"})
# `Shop::load` has no prefix, but a Redis key may start with a colon, as those of Django's cache do.
_PREFIX = re.compile(r"(redis|[^:\\]+(?!::)):")
SOURCE_FILE = re.compile(r"\.(?:py|sql|php|pl|pm|rb|js|mjs|ts|go|java|kt|scala|cs|rs|ex|sh|ipynb)$", re.IGNORECASE)


def split_node(node: str) -> tuple[str, str]:
    """The prefix and the rest. `ImageBot` and `Shop::load` have no prefix."""
    match = _PREFIX.match(node)
    return (match[1], node[match.end() :]) if match else ("", node)


def is_source_file(name: str) -> bool:
    return SOURCE_FILE.search(name) is not None


@lru_cache(maxsize=1 << 16)
def owner_of(code: str) -> str:
    """Whose code this is: a repository's name, `app:<application>`, or `app:?` when the node does not say."""
    prefix, rest = split_node(code)
    if prefix == "app" and rest != ANY_FILE and not is_source_file(rest):
        return code
    return prefix or ANONYMOUS


def owner_name(owner: str) -> str:
    """The repository's or the application's own name: `billing` for `app:billing`."""
    return owner.removeprefix("app:")


def source_is_code(source: str, target: str, caller: str, has_line: bool) -> bool | None:
    """Which end of a row is code, given the path or name in its label; None when the row does not say."""
    if "." in caller:
        ending = ":" + caller
        in_source = source.endswith(ending)
        if in_source != target.endswith(ending) and (has_line or is_source_file(caller)):
            return in_source
    left, right = _likeness_to_code(source), _likeness_to_code(target)
    if left is None or right is None or left == right:
        return None
    return left > right if min(left, right) <= _UNFAMILIAR else None


_RESOURCE, _RESOURCE_OR_FILE, _UNFAMILIAR, _CODE = range(4)


@lru_cache(maxsize=1 << 16)
def _likeness_to_code(node: str) -> int | None:
    prefix, rest = split_node(node)
    if prefix in _HOSTS and not is_source_file(rest):
        return None
    if prefix.lower() in KINDS or prefix in SERVERS:
        # A repository may be called `db`; an endpoint may end in `.php`.
        return _RESOURCE_OR_FILE if rest == ANY_FILE or is_source_file(rest) else _RESOURCE
    return _CODE if prefix in ("", "app") or is_source_file(rest) else _UNFAMILIAR
