import pika

channel = pika.BlockingConnection().channel()


def declare():
    # no flow: a binding moves nothing until someone consumes
    channel.queue_bind("invoices", "billing")
    channel.exchange_bind(destination="billing", source="shop")


def publish():
    # flow: PUBLISH amqp:shop, key: order.paid
    channel.basic_publish("shop", "order.paid", b"")
    # flow: PUBLISH amqp:emails
    channel.basic_publish(exchange="", routing_key="emails", body=b"")


def consume(iterator):
    # flow: CONSUME amqp:invoices
    # flow: CONSUME amqp:billing
    # flow: CONSUME amqp:shop
    channel.basic_consume("invoices", print)
    # flow: CONSUME amqp:emails
    channel.basic_get("emails")
    # no flow: the method's name alone proves nothing
    iterator.consume("emails")


def listen():
    queue = channel.queue_declare("", exclusive=True).method.queue
    channel.queue_bind(queue=queue, exchange="logs")
    # flow: CONSUME amqp:logs
    channel.consume(queue)


def follow_orders():
    for key in ("order.*.paid", "refund.#"):
        channel.queue_bind("ledger", "sales", routing_key=key)
    # flow: CONSUME amqp:ledger
    # flow: CONSUME amqp:sales, key: order.*.paid | refund.#
    channel.basic_consume("ledger", print)
    # flow: PURGE amqp:ledger
    channel.queue_purge("ledger")


def follow_errors():
    queue = channel.queue_declare("").method.queue
    channel.queue_bind(queue, "alerts", "#.error")
    # flow: CONSUME amqp:alerts, key: #.error
    channel.basic_consume(queue, print)
