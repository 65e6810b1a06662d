from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def relay(socket):
    producer = KafkaProducer()
    # flow: CONSUME kafka:orders
    # flow: CONSUME kafka:refunds
    for message in KafkaConsumer("orders", "refunds", group_id="billing"):
        # flow: SEND kafka:invoices
        producer.send("invoices", message.value)
    # flow: CONSUME kafka:replays
    KafkaConsumer().assign([TopicPartition("replays", 0)])
    # no flow: the method's name alone proves nothing
    socket.send("invoices")


async def relay_async():
    # flow: CONSUME kafka:audit-*
    AIOKafkaConsumer().subscribe(pattern="^audit-.+$")
    # flow: SEND kafka:alerts
    await AIOKafkaProducer().send_and_wait("alerts", b"")
