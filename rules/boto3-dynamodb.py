import os

import boto3
from pynamodb.models import Model

client = boto3.client("dynamodb")
service = boto3.resource("dynamodb")
orders = service.Table("Orders")


def by_table(key, cart):
    # flow: GET dynamodb:Orders
    orders.get_item(Key=key)
    # flow: QUERY dynamodb:Orders
    orders.query(IndexName="by-day")
    # flow: SCAN dynamodb:${TABLE_NAME}
    boto3.Session().resource("dynamodb").Table(os.environ["TABLE_NAME"]).scan()
    # flow: UPDATE dynamodb:Orders
    orders.update_item(Key=key)
    with orders.batch_writer() as batch:
        # flow: DELETE dynamodb:Orders
        batch.delete_item(Key=key)
    # flow: PUT dynamodb:Drafts
    service.create_table(TableName="Drafts").put_item(Item=key)
    # flow: GET dynamodb:Orders
    # flow: GET dynamodb:Users
    service.batch_get_item(RequestItems={orders.name: {}, "Users": {}})
    # no flow: the method's name alone proves nothing
    cart.put_item(key)


def by_client(key):
    # flow: GET dynamodb:Users
    client.get_item(TableName="arn:aws:dynamodb:eu-west-1:1:table/Users", Key=key)
    # flow: QUERY dynamodb:Users
    orders.meta.client.query(TableName="Users")
    # flow: SCAN dynamodb:Users
    boto3.Session().client("dynamodb").scan(TableName="Users")
    # flow: PUT dynamodb:Users
    client.put_item(TableName="Users", Item=key)
    # flow: UPDATE dynamodb:Users
    client.update_item(TableName="Users", Key=key)
    # flow: DELETE dynamodb:Users
    client.delete_item(TableName="Users", Key=key)
    # flow: QUERY dynamodb:Users
    client.get_paginator("query").paginate(TableName="Users")
    # flow: SCAN dynamodb:Users
    client.get_paginator("scan").paginate(TableName="Users")
    # flow: WRITE dynamodb:Users
    client.batch_write_item(RequestItems={"Users": []})
    # flow: GET dynamodb:Users
    client.transact_get_items(TransactItems=[{"Get": {"TableName": "Users", "Key": key}}])
    steps = [{"ConditionCheck": {"TableName": "Stock"}}, {"Put": {"TableName": "Orders"}}]
    steps.append({"Update": {"TableName": "Users"}})
    # flow: GET dynamodb:Stock
    # flow: WRITE dynamodb:Orders
    # flow: WRITE dynamodb:Users
    client.transact_write_items(TransactItems=steps)
    # flow: SELECT dynamodb:Orders
    client.execute_statement(Statement='SELECT * FROM "Orders" WHERE id = ?')


class Thread(Model):
    class Meta:
        table_name = "Threads"


def by_model():
    # flow: GET dynamodb:Threads
    thread = Thread.get("a")
    # flow: SAVE dynamodb:Threads
    thread.save()
    with Thread.batch_write() as batch:
        # flow: SCAN dynamodb:Threads
        for old in Thread.scan():
            # flow: DELETE dynamodb:Threads
            batch.delete(old)
