from faststream.kafka import KafkaBroker, KafkaRoute, KafkaRouter
from faststream.kafka import fastapi as kafka_api
from faststream.nats import NatsRoute
from faststream.nats import fastapi as nats_api
from faststream.rabbit import RabbitExchange, RabbitQueue, RabbitRoute
from faststream.rabbit import fastapi as rabbit_api
from faststream.redis import RedisRoute, StreamSub
from faststream.redis import fastapi as redis_api

kafka = KafkaBroker()
billing = KafkaRouter(prefix="billing.")
rabbit = rabbit_api.RabbitRouter(prefix="/api")
nats = nats_api.NatsRouter()
redis = redis_api.RedisRouter()
emails = RabbitQueue("emails")


# flow: CONSUME kafka:billing.orders
@billing.subscriber("orders")
# flow: SEND kafka:invoices
@kafka.publisher("invoices")
async def on_order(order):
    # flow: SEND kafka:audit
    await kafka_api.KafkaRouter().broker.publish(order, topic="audit")


# flow: CONSUME amqp:emails
# flow: CONSUME amqp:shop
@rabbit.subscriber(emails, RabbitExchange("shop"))
# flow: PUBLISH amqp:receipts
@rabbit.publisher("receipts")
async def on_email(email):
    # flow: PUBLISH amqp:emails
    await rabbit.broker.publish(email, emails.name)


# flow: SUBSCRIBE nats:logs.*
@nats.subscriber("logs.{level}")
async def on_log(line):
    # flow: PUBLISH nats:alerts
    await nats.publisher("alerts").publish(line)
    # flow: PUBLISH nats:pages
    await nats.broker.publish(line, "pages")


# flow: SUBSCRIBE redis:clicks
@redis.subscriber(stream=StreamSub("clicks", group="stats", consumer="1"))
# flow: PUBLISH redis:counts
@redis.publisher("counts")
async def on_click(click, blog):
    # flow: PUBLISH redis:recent
    await redis.broker.publish(click, list="recent")
    # no flow: the method's name alone proves nothing
    await blog.publish(click, "recent")


routes = [
    # flow: CONSUME kafka:refunds
    KafkaRoute(on_order, "refunds"),
    # flow: CONSUME amqp:texts
    RabbitRoute(on_email, "texts"),
    # flow: SUBSCRIBE nats:traces
    NatsRoute(on_log, "traces"),
    # flow: SUBSCRIBE redis:views
    RedisRoute(on_click, "views"),
]


async def next_return():
    returns = KafkaBroker().subscriber("returns")
    # flow: CONSUME kafka:returns
    return await returns.get_one()
