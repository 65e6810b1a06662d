"""Redis, AWS, Celery and HTTP, against real servers and moto."""

import pytest

from tests.servers import redis_server
from tests.trace.aws import aws_server
from tests.trace.tracing import check


@pytest.fixture(scope="module")
def redis():
    with redis_server() as port:
        yield {"REDIS_URL": f"redis://127.0.0.1:{port}"}


@pytest.mark.parametrize("library", ["redis", "valkey"])
def test_redis(tmp_path, redis, library):
    program = """
        import asyncio, os, redis, redis.asyncio

        client = redis.Redis.from_url(os.environ["REDIS_URL"])
        client.set("user:1850:cart", "hunter2")  # traced: SET redis:user:*:cart
        client.mget([b"stock", "session:hunter2@example.com"])  # traced: MGET redis:stock, MGET redis:session:*
        with client.pipeline() as pipeline:
            pipeline.watch("visits")
            pipeline.get("visits")  # traced: GET redis:visits
            pipeline.multi()
            pipeline.incr("visits")  # traced: INCRBY redis:visits
            pipeline.execute()
        client.pubsub().subscribe("news")  # traced: SUBSCRIBE redis:news
        peek = client.register_script("return redis.call('GET', KEYS[1])")
        peek(keys=["limit"], args=["hunter2"])  # traced: EVAL redis:limit

        async def main():
            async with redis.asyncio.Redis.from_url(os.environ["REDIS_URL"]) as client:
                await client.hset("prices", "tea", "hunter2")  # traced: HSET redis:prices
                await client.pipeline().llen("jobs").execute()  # traced: LLEN redis:jobs

        asyncio.run(main())
    """
    if library == "valkey":
        program = program.replace("redis, redis.asyncio", "valkey as redis, valkey.asyncio").replace(
            ".Redis.", ".Valkey."
        )
    flows = check(tmp_path, program, redis)
    assert [flow.writes for flow in flows if flow.resource == "redis:limit"] == [False]


def test_aws(tmp_path):
    program = """
        import boto3

        s3, sqs = boto3.client("s3"), boto3.client("sqs")
        for bucket in ("invoices", "archive"):
            s3.create_bucket(Bucket=bucket)
        boto3.resource("s3").Bucket("invoices").upload_file(__file__, "hunter2")  # traced: PUT s3:invoices
        source = "invoices/hunter2"
        s3.copy_object(Bucket="archive", Key="a", CopySource=source)  # traced: COPY s3:archive, GET s3:invoices
        list(s3.get_paginator("list_objects_v2").paginate(Bucket="archive"))  # traced: LIST s3:archive
        s3.generate_presigned_url("get_object", {"Bucket": "archive", "Key": "a"})  # traced: GET s3:archive
        url = sqs.create_queue(QueueName="mail")["QueueUrl"]
        sqs.send_message(QueueUrl=url, MessageBody="hunter2")  # traced: SEND sqs:mail
        carts = boto3.resource("dynamodb").create_table(
            TableName="carts",
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        with carts.batch_writer() as batch:
            batch.put_item(Item={"id": "hunter2"})  # traced: PUT dynamodb:carts
        boto3.client("dynamodb").execute_statement(Statement="SELECT * FROM carts")  # traced: QUERY dynamodb:carts
        shipped = {"Source": "depot", "DetailType": "Shipped", "Detail": "{}"}
        boto3.client("events").put_events(Entries=[shipped])  # traced: PUBLISH eventbridge:default
        athena = boto3.client("athena")
        athena.start_query_execution(QueryString="SELECT 'hunter2' FROM web.clicks")  # traced: SELECT db:web.clicks
    """
    with aws_server() as settings:
        check(tmp_path, program, settings)


def test_celery(tmp_path, redis):
    program = """
        import os
        from celery import Celery
        from celery.contrib.testing.worker import start_worker

        app = Celery(broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])

        @app.task(name="mail.send", bind=True, autoretry_for=[OSError])  # traced: RUN task:mail.send
        def send(self, text):
            return text

        @app.task(name="mail.check")  # traced: RUN task:mail.check
        def check():
            pass

        app.send_task("billing.charge", ["hunter2"], queue="money")  # traced: SEND task:billing.charge
        with start_worker(app, perform_ping_check=False, shutdown_timeout=60):
            result = send.delay("hunter2")  # traced: SEND task:mail.send
            assert result.get() == "hunter2"
        app.conf.task_always_eager = True
        check.delay()  # traced: SEND task:mail.check
    """
    flows = check(tmp_path, program, redis)
    assert [flow.details.queues for flow in flows if flow.resource == "task:billing.charge"] == [("money",)]


def test_http(tmp_path):
    program = """
        import asyncio, http.server, threading, httpx, requests

        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(self):
                self.send_response(302 if self.path == "/old" else 404)
                self.send_header("Location", "/new")
                self.end_headers()

            do_GET = do_POST = do_DELETE = answer
            log_message = lambda *_: None

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://ada:hunter2@127.0.0.1:{server.server_port}"
        requests.post(f"{base}/orders/17/pay?card=hunter2")  # traced: POST http:127.0.0.1/orders/*/pay
        requests.Session().get(f"{base}/old")  # traced: GET http:127.0.0.1/old
        httpx.get(f"{base}/stock", params={"key": "hunter2"})  # traced: GET http:127.0.0.1/stock

        async def main():
            async with httpx.AsyncClient(base_url=base) as client:
                await asyncio.gather(client.delete("/carts/5"))  # traced: DELETE http:127.0.0.1/carts/*

        asyncio.run(main())
    """
    check(tmp_path, program, {"NO_PROXY": "127.0.0.1"})
