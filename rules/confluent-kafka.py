from confluent_kafka import Consumer, Producer, TopicPartition

producer = Producer({})
consumer = Consumer({"group.id": "billing"})


def relay(newsletter):
    # flow: CONSUME kafka:orders
    # flow: CONSUME kafka:audit.*
    consumer.subscribe(["orders", r"^audit\..*"])
    # flow: CONSUME kafka:refunds
    consumer.assign([TopicPartition("refunds", 0)])
    # flow: SEND kafka:invoices
    producer.produce("invoices", consumer.poll().value())
    # no flow: the method's name alone proves nothing
    newsletter.subscribe(["orders"])
