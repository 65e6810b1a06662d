import json

import boto3

client = boto3.client("sns")


def announce(account, bus):
    # flow: PUBLISH sns:orders
    client.publish(TopicArn=f"arn:aws:sns:eu-west-1:{account}:orders", Message="1")
    arn = boto3.Session().client("sns").create_topic(Name="refunds")["TopicArn"]
    # flow: PUBLISH sns:refunds
    client.publish_batch(TopicArn=arn, PublishBatchRequestEntries=[])
    topic = boto3.resource("sns").Topic("arn:aws:sns:eu-west-1:1:alerts")
    # flow: PUBLISH sns:alerts
    topic.publish(Message="1")
    # flow: PUBLISH sns:alerts
    topic.meta.client.publish(TargetArn=topic.arn, Message="1")
    # flow: PUBLISH sns:?
    client.publish(**json.loads(input()))
    # no flow: a text message has no topic
    client.publish(PhoneNumber="+15550100", Message="1")
    # no flow: the method's name alone proves nothing
    bus.publish("orders")


def fan_out():
    queue = "arn:aws:sqs:eu-west-1:1:mailer"
    client.subscribe(TopicArn="arn:aws:sns:eu-west-1:1:orders", Protocol="sqs", Endpoint=queue)
    boto3.Session().resource("sns").create_topic(Name="refunds").subscribe(Protocol="sqs", Endpoint=queue)
    # flow: RECEIVE sqs:mailer
    # flow: RECEIVE sns:orders
    # flow: RECEIVE sns:refunds
    boto3.client("sqs").receive_message(QueueUrl="https://sqs.eu-west-1.amazonaws.com/1/mailer")
