"""What a node's name says about it, and so which end of a row is code."""

import re
from functools import lru_cache

RESOURCE_KINDS = frozenset(
    {"db", "task", "redis", "s3", "gcs", "es", "mongo", "dynamodb", "http"}
    | {"kafka", "pulsar", "sqs", "sns", "kinesis", "pubsub", "nats", "amqp"}
)
ANONYMOUS = "app:?"
"""The code node of a log that names no caller."""
ANY_FILE = "*"
"""`shop:*` is somewhere in a repository."""

SERVERS = frozenset({"mysql", "mariadb", "postgres", "postgresql", "sqlite", "sphinx", "elasticsearch", "mongodb"})
# data-flow-graph marks the two hosts of a packet capture like this.
_HOSTS = frozenset({"src", "dst"})
# `Shop::load` has no prefix, but a Redis key may start with a colon, as those of Django's cache do.
_PREFIX = re.compile(r"(redis|[^:\\]+(?!::)):")
SOURCE_FILE = re.compile(r"\.(?:py|sql|php|pl|pm|rb|js|mjs|ts|go|java|kt|scala|cs|rs|ex|sh|ipynb)$", re.IGNORECASE)
_LINE = re.compile(r":\d+$")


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


def source_is_code(source: str, label: str, target: str) -> bool | None:
    """Which end of a row is code; None when the row does not say."""
    place = _LINE.sub("", label.rpartition(" (")[0])
    if "." in place:
        ending = ":" + place
        in_source = source.endswith(ending)
        if in_source != target.endswith(ending) and (is_source_file(place) or place + ":" in label):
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
    if prefix.lower() in RESOURCE_KINDS or prefix in SERVERS:
        # A repository may be called `db`; an endpoint may end in `.php`.
        return _RESOURCE_OR_FILE if rest == ANY_FILE or is_source_file(rest) else _RESOURCE
    return _CODE if prefix in ("", "app") or is_source_file(rest) else _UNFAMILIAR
