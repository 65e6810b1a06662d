import re

import pulsar

client = pulsar.Client("pulsar://broker")
orders = client.create_producer("persistent://public/default/orders")


def relay(mailer):
    # flow: SEND pulsar:orders
    orders.send(b"closed")
    # flow: CONSUME pulsar:refunds
    # flow: CONSUME pulsar:returns
    client.subscribe(["refunds", "returns"], "billing")
    # flow: CONSUME pulsar:audit-*
    client.subscribe(re.compile("persistent://public/default/audit-.*"), "billing")
    # flow: CONSUME pulsar:orders
    client.create_reader("orders", pulsar.MessageId.earliest)
    # no flow: the method's name alone proves nothing
    mailer.send(b"closed")
