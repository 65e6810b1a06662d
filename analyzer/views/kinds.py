"""What each kind of resource is called, and its colour."""

from zlib import crc32

from msgspec import Struct


class Kind(Struct, frozen=True):
    product: str
    singular: str
    plural: str
    colour: str
    carries_messages: bool = False


KINDS = {
    "db": Kind("SQL database", "table", "tables", "#3b78d8"),
    "task": Kind("Task queue", "task", "tasks", "#8e5bd9", True),
    "redis": Kind("Redis", "key", "keys", "#d9534f"),
    "s3": Kind("S3", "bucket", "buckets", "#2f9e5b"),
    "gcs": Kind("Cloud Storage", "bucket", "buckets", "#6a9a1f"),
    "es": Kind("Elasticsearch", "index", "indexes", "#b8930a"),
    "mongo": Kind("MongoDB", "collection", "collections", "#4f9a7d"),
    "dynamodb": Kind("DynamoDB", "table", "tables", "#5f68d6"),
    "http": Kind("HTTP", "endpoint", "endpoints", "#1598ab"),
    "kafka": Kind("Kafka", "topic", "topics", "#dd7a1b", True),
    "pulsar": Kind("Pulsar", "topic", "topics", "#c257b8", True),
    "sqs": Kind("SQS", "queue", "queues", "#d6528b", True),
    "sns": Kind("SNS", "topic", "topics", "#b5654a", True),
    "kinesis": Kind("Kinesis", "stream", "streams", "#a56cc1", True),
    "pubsub": Kind("Pub/Sub", "topic", "topics", "#4a90b8", True),
    "nats": Kind("NATS", "subject", "subjects", "#7d9440", True),
    "amqp": Kind("AMQP", "queue", "queues", "#e0643a", True),
}
CODE_COLOUR = "#64748b"


class Verdict(Struct, frozen=True):
    """A diff's verdict as drawn: the mark keeps it from resting on colour alone."""

    mark: str
    colour: str


VERDICTS = {
    "dead": Verdict("✕", "#dc3d43"),
    "undocumented": Verdict("!", "#c77700"),
    "no-evidence": Verdict("○", "#8b93a1"),
    "confirmed": Verdict("✓", "#2b9a56"),
}


def kind_called(prefix: str) -> Kind:
    """A prefix that we do not know always gets the same colour."""
    if prefix in KINDS:
        return KINDS[prefix]
    colour = list(KINDS.values())[crc32(prefix.encode()) % len(KINDS)].colour if prefix else CODE_COLOUR
    return Kind(prefix or "Other", "resource", "resources", colour)
