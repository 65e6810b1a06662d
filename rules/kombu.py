from celery import Celery
from kombu import Connection, Consumer, Exchange, Producer, Queue, binding
from kombu.mixins import ConsumerProducerMixin
from kombu.pools import connections, producers

connection = Connection("amqp://broker")
shop = Exchange("shop", type="topic")
invoices = Queue("invoices", shop, routing_key="order.paid")
audit = Queue("audit", bindings=[binding(Exchange("logins"))])


def publish(body, channel, blog):
    # flow: PUBLISH amqp:shop, key: order.paid
    connection.Producer().publish(body, exchange=invoices.exchange, routing_key=invoices.routing_key)
    producer = Producer(channel, shop)
    # flow: PUBLISH amqp:shop
    connection.ensure(producer, producer.publish)(body)
    with producers[connection].acquire() as pooled:
        # flow: PUBLISH amqp:audit
        pooled.publish(body, routing_key=audit.name)
    with Celery().producer_or_acquire() as borrowed:
        # flow: PUBLISH amqp:logins
        borrowed.publish(body, exchange="logins")
    # flow: PUBLISH amqp:shop
    shop(channel).publish(body)
    # flow: PUBLISH amqp:emails
    connections[connection].acquire().SimpleQueue("emails").put(body)
    # no flow: the method's name alone proves nothing
    blog.publish(body)


def consume(channel):
    # flow: CONSUME amqp:audit
    # flow: CONSUME amqp:logins
    consumer = Consumer(channel, [audit], callbacks=[print])
    # flow: CONSUME amqp:refunds
    consumer.add_queue(Queue("refunds"))
    # flow: CONSUME amqp:emails
    Celery().connection().SimpleQueue("emails").get()
    texts = Queue("texts")(channel)
    texts.bind_to("alerts")
    # flow: CONSUME amqp:texts
    # flow: CONSUME amqp:alerts
    texts.get()


class Worker(ConsumerProducerMixin):
    def get_consumers(self, make_consumer, channel):
        # flow: CONSUME amqp:invoices
        # flow: CONSUME amqp:shop
        return [make_consumer([invoices], callbacks=[self.on_order])]

    def on_order(self, body, message):
        # flow: PUBLISH amqp:receipts
        self.producer.publish(body, routing_key="receipts")


def publish_on_channel(message):
    with Connection().channel() as channel:
        # flow: PUBLISH amqp:audit
        channel.basic_publish(message, exchange="audit", routing_key="login")
