from azure.servicebus import ServiceBusClient, aio
from azure.servicebus.management import ServiceBusAdministrationClient

client = ServiceBusClient.from_connection_string("...")
ServiceBusAdministrationClient.from_connection_string("...").create_subscription("sales", "all", forward_to="refunds")


def send(message):
    with client.get_queue_sender("pickings") as sender:
        # flow: SEND servicebus:pickings
        sender.send_messages(message)


def receive():
    with client.get_queue_receiver(queue_name="refunds") as receiver:
        # flow: RECEIVE servicebus:refunds
        # flow: RECEIVE servicebus:sales
        for message in receiver.receive_messages():
            # no flow: settling a message moves no data
            receiver.complete_message(message)


async def follow(credential):
    async with aio.ServiceBusClient("shop.servicebus.windows.net", credential) as bus:
        # flow: RECEIVE servicebus:sales, queue: ledger
        async for message in bus.get_subscription_receiver("sales", "ledger"):
            print(message)
