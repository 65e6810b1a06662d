import os

import aioboto3
import boto3
from boto3.s3.transfer import S3Transfer

client = boto3.client("s3")
service = boto3.resource("s3")


def store(bucket, key):
    # no flow: the caller knows the bucket
    client.put_object(Bucket=bucket, Key=key, Body=b"")


def by_client(day):
    # flow: PUT s3:invoices, key: daily/*.csv
    store("invoices", f"daily/{day}.csv")
    location = {"Bucket": os.environ["ARCHIVE"], "Key": day}
    # flow: GET s3:${ARCHIVE}
    client.get_object(**location)
    # flow: HEAD s3:?
    client.head_object(Bucket=input(), Key="note.txt")
    # flow: HEAD s3:invoices
    client.get_waiter("object_exists").wait(Bucket="invoices", Key=day)
    # flow: LIST s3:invoices, key: daily/*
    client.list_objects_v2(Bucket="invoices", Prefix="daily/")
    # flow: LIST s3:invoices
    client.get_paginator("list_objects_v2").paginate(Bucket="invoices")
    # flow: PUT s3:exports, key: day.zip
    client.upload_file("out.zip", "exports", "day.zip")
    # flow: GET s3:exports
    client.download_file("exports", "day.zip", "in.zip")
    # flow: DELETE s3:exports
    client.delete_objects(Bucket="exports", Delete={})
    # flow: COPY reads s3:inbox
    # flow: COPY writes s3:archive
    client.copy_object(CopySource=f"inbox/{day}", Bucket="archive", Key=day)
    # flow: PUT s3:exports
    S3Transfer(client).upload_file("out.zip", "exports", "day.zip")
    # flow: GET s3:exports
    S3Transfer(client).download_file("exports", "day.zip", "in.zip")
    # no flow: moves no data
    client.head_bucket(Bucket="exports")


def presigned(key):
    # flow: GET s3:photos
    client.generate_presigned_url("get_object", Params={"Bucket": "photos", "Key": key})
    # flow: PUT s3:photos
    client.generate_presigned_url(ClientMethod="put_object", Params={"Bucket": "photos", "Key": key})
    # flow: DELETE s3:photos
    client.generate_presigned_url("delete_object", {"Bucket": "photos", "Key": key})
    # flow: PUT s3:photos
    client.generate_presigned_post("photos", key)


def by_resource(key):
    bucket = boto3.Session().resource("s3").Bucket("letters")
    # flow: PUT s3:letters
    bucket.put_object(Key=key, Body=b"")
    # flow: PUT s3:letters
    bucket.upload_file("a.pdf", key)
    # flow: GET s3:letters
    bucket.download_file(key, "a.pdf")
    # flow: COPY reads s3:drafts
    # flow: COPY writes s3:letters
    bucket.copy({"Bucket": "drafts", "Key": key}, key)
    # flow: DELETE s3:letters
    bucket.delete_objects(Delete={})
    # flow: LIST s3:letters, key: old/*
    old = bucket.objects.filter(Prefix="old/").limit(10)
    for summary in old:
        # flow: DELETE s3:letters, key: old/*
        summary.delete()
    # flow: GET s3:letters
    bucket.meta.client.get_object(Bucket=bucket.name, Key=key)
    # flow: PUT s3:scratch
    service.create_bucket(Bucket="scratch").Object(key).put(Body=b"")


def by_object():
    letter = service.Object("letters", "a.pdf")
    # flow: GET s3:letters, key: a.pdf
    letter.get()
    # flow: HEAD s3:letters
    print(letter.metadata)
    # flow: COPY reads s3:letters, key: a.pdf
    # flow: COPY writes s3:letters, key: b.pdf
    letter.Bucket().Object("b.pdf").copy_from(CopySource={"Bucket": letter.bucket_name, "Key": letter.key})


async def asynchronous(unknown, shelf):
    async with aioboto3.Session().client("s3") as s3:
        # flow: PUT s3:uploads
        await s3.upload_fileobj(b"", "uploads", "a")
    # flow: PUT s3:uploads
    unknown.put_object(Bucket="uploads", Key="a")
    # no flow: the method's name alone proves nothing
    shelf.put_object("uploads")


def notifications():
    queues = {"QueueConfigurations": [{"QueueArn": "arn:aws:sqs:eu-west-1:1:scans"}]}
    boto3.client("s3").put_bucket_notification_configuration(Bucket="uploads", NotificationConfiguration=queues)
    topics = {"TopicConfigurations": [{"TopicArn": "arn:aws:sns:eu-west-1:1:filed"}]}
    boto3.resource("s3").BucketNotification("letters").put(NotificationConfiguration=topics)
    boto3.resource("s3").Bucket("forms").Notification().put(NotificationConfiguration=topics)
    boto3.client("sns").subscribe(TopicArn="filed", Protocol="sqs", Endpoint="arn:aws:sqs:eu-west-1:1:scans")
    # flow: RECEIVE sqs:scans
    # flow: RECEIVE sns:filed
    # flow: RECEIVE s3:uploads, queue: scans
    # flow: RECEIVE s3:letters
    # flow: RECEIVE s3:forms
    boto3.client("sqs").receive_message(QueueUrl="https://sqs.eu-west-1.amazonaws.com/1/scans")
    # flow: COPY writes s3:uploads
    boto3.client("s3").rename_object(Bucket="uploads", Key="b", RenameSource="a")
