"""The kinds of resource, and all that depends on the kind alone. A rule file or another tool may use other kinds."""

from zlib import crc32

from msgspec import Struct

PLAIN_COLOUR = "#64748b"
"""For code, and for a node that has no kind."""


class Kind(Struct, frozen=True):
    product: str
    singular: str
    plural: str
    colour: str
    noun: str = "topic"
    """What a message calls one where the kind is not shown: "cannot tell which Redis key"."""
    carries_messages: bool = False
    """A writer sends and a reader consumes, so each needs the other."""
    is_bucket: bool = False
    names_hold_ids: bool = False
    """A variable part of a name usually picks a record, as in `session:*`, and not another resource."""
    distinct_writes: frozenset[str] = frozenset()
    """Operations that code and logs spell alike, so that a logged one is none of the others."""
    server: str = ""
    """The prefix that data-flow-graph's files give this kind, if it differs."""


_ROWS = frozenset({"INSERT", "UPDATE", "DELETE", "TRUNCATE"})
_OBJECTS = frozenset({"PUT", "DELETE"})

KINDS = {
    "db": Kind("SQL database", "table", "tables", "#3b78d8", "table", distinct_writes=_ROWS),
    "task": Kind("Task queue", "task", "tasks", "#8e5bd9", "task", carries_messages=True),
    "redis": Kind("Redis", "key", "keys", "#d9534f", "Redis key", names_hold_ids=True),
    "s3": Kind("S3", "bucket", "buckets", "#2f9e5b", "bucket", is_bucket=True, distinct_writes=_OBJECTS),
    "gcs": Kind("Cloud Storage", "bucket", "buckets", "#6a9a1f", "bucket", is_bucket=True, distinct_writes=_OBJECTS),
    "memcached": Kind("Memcached", "key", "keys", "#3d9c94", "Memcached key", names_hold_ids=True),
    "blob": Kind(
        "Azure Blob Storage",
        "container",
        "containers",
        "#2b8fd6",
        "container",
        is_bucket=True,
        distinct_writes=_OBJECTS,
    ),
    "firestore": Kind("Firestore", "collection", "collections", "#c98a12", "Firestore collection"),
    "es": Kind("Elasticsearch", "index", "indexes", "#b8930a", "index", server="elasticsearch"),
    "mongo": Kind("MongoDB", "collection", "collections", "#4f9a7d", "collection", server="mongodb"),
    "dynamodb": Kind("DynamoDB", "table", "tables", "#5f68d6", "DynamoDB table"),
    "http": Kind("HTTP", "endpoint", "endpoints", "#1598ab", "endpoint", names_hold_ids=True),
    "grpc": Kind("gRPC", "method", "methods", "#2a8f8a", "gRPC method", carries_messages=True),
    "kafka": Kind("Kafka", "topic", "topics", "#dd7a1b", carries_messages=True),
    "pulsar": Kind("Pulsar", "topic", "topics", "#c257b8", carries_messages=True),
    "sqs": Kind("SQS", "queue", "queues", "#d6528b", "queue", carries_messages=True),
    "sns": Kind("SNS", "topic", "topics", "#b5654a", carries_messages=True),
    "kinesis": Kind("Kinesis", "stream", "streams", "#a56cc1", "stream", carries_messages=True),
    "pubsub": Kind("Pub/Sub", "topic", "topics", "#4a90b8", carries_messages=True),
    "nats": Kind("NATS", "subject", "subjects", "#7d9440", carries_messages=True),
    "servicebus": Kind("Service Bus", "queue", "queues", "#5a7fb5", "queue or topic", carries_messages=True),
    "mqtt": Kind("MQTT", "topic", "topics", "#8a5fa8", carries_messages=True),
    "stomp": Kind("STOMP", "destination", "destinations", "#b8623f", "queue or topic", carries_messages=True),
    "azurequeue": Kind("Azure Queue Storage", "queue", "queues", "#4f8fc9", "queue", carries_messages=True),
    "eventhub": Kind("Event Hubs", "hub", "hubs", "#3f9fb0", "event hub", carries_messages=True),
    "aws": Kind("Other AWS services", "resource", "resources", "#b07d2b", "AWS resource"),
    "eventbridge": Kind("EventBridge", "bus", "buses", "#c44f6f", "event bus", carries_messages=True),
    "amqp": Kind("AMQP", "queue", "queues", "#e0643a", "exchange or queue", carries_messages=True),
}
KIND_OF_SERVER = {kind.server: prefix for prefix, kind in KINDS.items() if kind.server}
SERVERS = frozenset({"mysql", "mariadb", "postgres", "postgresql", "sqlite", "sphinx", *KIND_OF_SERVER})
"""Prefixes by which data-flow-graph's files name a resource after its server."""


def kind_called(prefix: str) -> Kind:
    """The kind with this prefix. One that is not in the table gets plain words, and always the same colour."""
    if prefix in KINDS:
        return KINDS[prefix]
    colour = list(KINDS.values())[crc32(prefix.encode()) % len(KINDS)].colour if prefix else PLAIN_COLOUR
    return Kind(prefix or "Other", "resource", "resources", colour)
