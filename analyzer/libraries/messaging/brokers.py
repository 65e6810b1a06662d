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


def only_broker(sources: Iterable[bytes]) -> str:
    """The kind of resource, if the sources import clients of exactly one broker."""
    kinds = {_KINDS[name.decode()] for source in sources for name in _IMPORT.findall(source)}
    return kinds.pop() if len(kinds) == 1 else ""


def sources_under(tree: Tree, folder: str) -> list[bytes]:
    """The Python files of a folder, less its tests."""
    paths = (path for path in tree.paths if path.startswith(folder) and path.endswith(".py"))
    return [tree.read(path) or b"" for path in paths if "tests" not in path.split("/")]
