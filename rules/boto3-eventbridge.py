import boto3

events = boto3.client("events")


def announce():
    bus = "arn:aws:events:eu-west-1:1:event-bus/depot"
    # flow: PUBLISH eventbridge:depot, key: Shipped
    events.put_events(Entries=[{"EventBusName": bus, "DetailType": "Shipped"}])
    # flow: PUBLISH eventbridge:default
    boto3.Session().client("events").put_events(Entries=[{"Source": "depot"}])


def follow():
    # no flow: a rule moves no data
    events.put_rule(Name="shipped", EventBusName="depot")
    events.put_targets(Rule="shipped", EventBusName="depot", Targets=[{"Arn": "arn:aws:sqs:eu-west-1:1:labels"}])
    events.put_targets(Rule="all", Targets=[{"Arn": "arn:aws:sns:eu-west-1:1:news"}])
    # flow: RECEIVE sqs:labels
    # flow: RECEIVE eventbridge:depot
    boto3.client("sqs").receive_message(QueueUrl="labels")
