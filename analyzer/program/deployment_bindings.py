"""What Terraform and CloudFormation bind queues to: the topics, buckets and buses whose messages a queue gets."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from analyzer.flows.bindings import Binding
from analyzer.flows.resource import Resource
from analyzer.program.deployment_services import Generated, Variable
from analyzer.program.documents import rows, table, word
from analyzer.program.terraform.modules import Instance, Name

IN_TERRAFORM = (
    "aws_sns_topic_subscription|aws_s3_bucket_notification|aws_cloudwatch_event_target"
    "|google_pubsub_subscription|google_storage_notification|rabbitmq_binding"
)
_ARN = re.compile(r"arn:[^:]*:(\w+):[^:]*:[^:]*:(?:[\w-]+/)?([^/:]+)")
_RECEIVERS = ("sqs", "sns", "kinesis")


def in_terraform(instances: Iterable[Instance]) -> Iterator[Binding]:
    for each in instances:
        if each.block.kind == "resource" and re.fullmatch(IN_TERRAFORM, each.kind):
            key = word(each.argument("routing_key")) if each.kind == "rabbitmq_binding" else ""
            yield from _bindings(_terraform_pairs(each), "" if key == "#" else key)


def _terraform_pairs(block: Instance) -> Iterator[tuple[str, str]]:
    def named(kind: str, argument: str) -> str:
        return _resource(kind, word(block.argument(argument)))

    def receiver(value: object) -> str:
        kinds = re.split(r"[\W_]", value.kind) if isinstance(value, Name) else []
        return _receiver(word(value), kinds)

    match block.kind:
        case "aws_sns_topic_subscription" if block.argument("protocol") == "sqs":
            yield named("sqs", "endpoint"), named("sns", "topic_arn")
        case "aws_s3_bucket_notification":
            for kind, inner in block.inner():
                yield receiver(inner.argument(f"{kind}_arn")), named("s3", "bucket")
        case "aws_cloudwatch_event_target":
            yield receiver(block.argument("arn")), named("eventbridge", "event_bus_name") or "eventbridge:default"
        case "google_pubsub_subscription":
            yield named("pubsub", "name"), named("pubsub", "topic")
        case "google_storage_notification":
            yield named("pubsub", "topic"), named("gcs", "bucket")
        case "rabbitmq_binding":
            yield named("amqp", "destination"), named("amqp", "source")


def in_cloudformation(resources: Mapping[str, object], value: Callable[[object], Variable]) -> Iterator[Binding]:
    """`value` works out a property of the template."""

    def text(node: object) -> str:
        found = value(node)
        return f"${{{found.key}}}" if isinstance(found, Generated) else word(found)

    def receiver(node: object) -> str:
        argument = next(iter(table(node).values()), "")
        key = word((rows(argument) or [argument])[0]).partition(".")[0]
        return _receiver(text(node), word(table(resources, key).get("Type")).lower().split("::"))

    pairs: list[tuple[str, str]] = []
    for key, resource in resources.items():
        kind, given = table(resource).get("Type"), table(resource, "Properties")
        if kind in ("AWS::SNS::Subscription", "AWS::SNS::Topic"):
            topic = _resource("sns", text(given.get("TopicArn", {"Ref": key})))
            subscriptions = [given, *map(table, rows(given.get("Subscription")))]
            queues = (text(each.get("Endpoint")) for each in subscriptions if each.get("Protocol") == "sqs")
            pairs += [(_resource("sqs", queue), topic) for queue in queues]
        elif kind == "AWS::S3::Bucket":
            for name in ("Queue", "Topic"):
                listed = rows(table(given, "NotificationConfiguration").get(f"{name}Configurations"))
                pairs += [(receiver(table(each).get(name)), _resource("s3", text({"Ref": key}))) for each in listed]
        elif kind == "AWS::Events::Rule" and "EventPattern" in given:
            bus = _resource("eventbridge", text(given.get("EventBusName", "default")))
            pairs += [(receiver(table(each).get("Arn")), bus) for each in rows(given.get("Targets"))]
    return _bindings(pairs, "")


def _bindings(pairs: Iterable[tuple[str, str]], key: str) -> Iterator[Binding]:
    return (Binding(Resource(queue), Resource(source), key) for queue, source in pairs if queue and source)


def _receiver(name: str, words: Iterable[str]) -> str:
    """A queue, topic or stream, whose kind its ARN or the words of its type tell."""
    arn = _ARN.match(name)
    kind = next((each for each in ([arn[1]] if arn else words) if each in _RECEIVERS), "")
    return _resource(kind, name) if kind else ""


def _resource(kind: str, name: str) -> str:
    arn = _ARN.match(name)
    short = arn[2] if arn else name.rpartition("/")[2] if kind == "pubsub" else name
    return f"{kind}:{short}" if any(map(str.isalnum, short)) else ""
