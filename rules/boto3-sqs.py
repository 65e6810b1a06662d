import os

import boto3

client = boto3.client("sqs")


def by_client(region, account):
    # flow: SEND sqs:orders
    client.send_message(QueueUrl=f"https://sqs.{region}.amazonaws.com/{account}/orders", MessageBody="1")
    url = client.get_queue_url(QueueName="refunds.fifo")["QueueUrl"]
    # flow: RECEIVE sqs:refunds.fifo
    client.receive_message(QueueUrl=url)
    # no flow: part of receiving
    client.delete_message(QueueUrl=url, ReceiptHandle="h")
    # flow: PURGE sqs:${QUEUE_URL}
    boto3.Session().client("sqs").purge_queue(QueueUrl=os.environ["QUEUE_URL"])


def by_resource():
    queue = boto3.resource("sqs").get_queue_by_name(QueueName="emails")
    # flow: SEND sqs:emails
    queue.send_messages(Entries=[])
    # flow: RECEIVE sqs:emails
    queue.meta.client.receive_message(QueueUrl=queue.url)
    # flow: PURGE sqs:texts
    boto3.Session().resource("sqs").Queue("https://sqs.eu-west-1.amazonaws.com/1/texts").purge()


def subscribed(aws):
    queue = aws.get_queue_by_name(QueueName="audit")
    sns = boto3.client("sns")
    sns.subscribe(TopicArn="arn:aws:sns:eu-west-1:1:logins", Protocol="sqs", Endpoint=queue.attributes["QueueArn"])
    url = aws.get_queue_url(QueueName="audit")["QueueUrl"]
    arn = client.get_queue_attributes(QueueUrl=url)["Attributes"]["QueueArn"]
    sns.subscribe(TopicArn="arn:aws:sns:eu-west-1:1:signups", Protocol="sqs", Endpoint=arn)
    # flow: RECEIVE sqs:audit
    # flow: RECEIVE sns:logins
    # flow: RECEIVE sns:signups
    queue.receive_messages()


def look_alike(bot):
    # no flow: the method's name alone proves nothing
    bot.send_message("orders", "hello")


def by_prefix():
    client = boto3.client("sqs")
    for url in client.list_queues(QueueNamePrefix="exports-")["QueueUrls"]:
        # flow: SEND sqs:exports-*
        client.send_message(QueueUrl=url, MessageBody="start")
