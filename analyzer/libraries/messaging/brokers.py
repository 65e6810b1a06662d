"""Which message broker some source talks to, told from its imports."""

import re
from collections.abc import Iterable

from analyzer.program.tree import Tree

_KINDS = {
    **dict.fromkeys(("pika", "aio_pika", "aiormq", "kombu", "amqp"), "amqp"),
    **dict.fromkeys(("kafka", "confluent_kafka", "aiokafka"), "kafka"),
    "nats": "nats",
    "pulsar": "pulsar",
}
_IMPORT = re.compile(rf"^[ \t]*(?:from|import) +({'|'.join(_KINDS)})\b".encode(), re.MULTILINE)
_CLOUD_CLIENTS = {
    "sqs": re.compile(rb"""(?:client|resource)\(\s*(?:service_name=)?["']sqs["']"""),
    "sns": re.compile(rb"""(?:client|resource)\(\s*(?:service_name=)?["']sns["']"""),
    "pubsub": re.compile(rb"google\.cloud(?:\.| import )pubsub"),
}
_BROKER_NAME = re.compile("kafka|amqp|rabbit|pulsar|(?<![a-z])(?:sqs|sns|nats)")


def only_broker(sources: Iterable[bytes]) -> str:
    """The kind of resource, if the sources import clients of exactly one broker."""
    held = list(sources)
    kinds = {_KINDS[name.decode()] for source in held for name in _IMPORT.findall(source)}
    kinds = kinds or {kind for kind, client in _CLOUD_CLIENTS.items() if any(map(client.search, held))}
    return kinds.pop() if len(kinds) == 1 else ""


def named_broker(dotted: str) -> str:
    """The kind of resource that a dotted name mentions, as `acme_kafka.Producer` does."""
    found = _BROKER_NAME.search(dotted.lower())
    return "" if found is None else "amqp" if found[0] == "rabbit" else found[0]


def sources_under(tree: Tree, folder: str) -> list[bytes]:
    """The Python files of a folder, less its tests."""
    paths = (path for path in tree.paths if path.startswith(folder) and path.endswith(".py"))
    return [tree.read(path) or b"" for path in paths if "tests" not in path.split("/")]
