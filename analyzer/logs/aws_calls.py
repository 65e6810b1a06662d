"""The AWS calls that move data. Needs only the standard library, so the tracer can use it too."""

import re

_CALLS = {
    ("s3", "GET", False): "GetObject GetObjectAttributes SelectObjectContent GetObjectTorrent GetObjectTagging",
    ("s3", "HEAD", False): "HeadObject",
    ("s3", "LIST", False): "ListObjects ListObjectsV2 ListObjectVersions",
    (
        "s3",
        "PUT",
        True,
    ): "PutObject PutObjectTagging PostObject CreateMultipartUpload UploadPart CompleteMultipartUpload",
    ("s3", "COPY", True): "CopyObject UploadPartCopy RenameObject",
    ("s3", "DELETE", True): "DeleteObject DeleteObjects",
    ("sqs", "SEND", True): "SendMessage SendMessageBatch",
    ("sqs", "RECEIVE", False): "ReceiveMessage",
    ("sqs", "PURGE", True): "PurgeQueue",
    ("sns", "PUBLISH", True): "Publish PublishBatch",
    ("kinesis", "PUT", True): "PutRecord PutRecords",
    ("kinesis", "GET", False): "GetRecords GetShardIterator RegisterStreamConsumer SubscribeToShard",
    ("firehose", "PUT", True): "PutRecord PutRecordBatch",
    ("events", "PUBLISH", True): "PutEvents",
    ("dynamodb", "GET", False): "GetItem BatchGetItem TransactGetItems GetRecords",
    ("dynamodb", "QUERY", False): "Query",
    ("dynamodb", "SCAN", False): "Scan",
    ("dynamodb", "PUT", True): "PutItem",
    ("dynamodb", "UPDATE", True): "UpdateItem",
    ("dynamodb", "DELETE", True): "DeleteItem",
    ("dynamodb", "WRITE", True): "BatchWriteItem TransactWriteItems",
}
KINDS = {"firehose": "kinesis", "events": "eventbridge"}
"""The services whose resources have a kind of another name."""
_BY_NAME = {
    (service, name): (operation, writes)
    for (service, operation, writes), names in _CALLS.items()
    for name in names.split()
}


def data_call(service: str, name: str) -> tuple[str, bool] | None:
    """The operation of an API call and whether it writes; None for a call that moves no data."""
    return _BY_NAME.get((service, name))


def short_name(reference: str) -> str:
    """The bucket, queue, topic, stream or table that a name, URL or ARN stands for."""
    if not reference.startswith("arn:"):
        return reference.partition("?")[0].rstrip("/").rpartition("/")[2]
    resource = reference.split(":", 5)[-1]
    return re.split(r"[/:]", re.sub(r"^(?:table|stream|accesspoint|event-bus)/", "", resource))[0]


def copied_bucket(source: str) -> str:
    """The bucket of a copy's source, `bucket/key`."""
    source = source.replace("%2F", "/").lstrip("/")
    return short_name(source) if source.startswith("arn:") else source.partition("/")[0]
