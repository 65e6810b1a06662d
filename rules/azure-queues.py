import azure.functions as func
from azure.eventhub import EventHubConsumerClient, EventHubProducerClient
from azure.storage.queue import QueueClient, QueueServiceClient

app = func.FunctionApp()


def queues(account, connection, mailer):
    # flow: SEND azurequeue:jobs
    QueueServiceClient(account).get_queue_client("jobs").send_message("resize")
    # flow: RECEIVE azurequeue:jobs
    QueueClient.from_connection_string(connection, "jobs").receive_messages()
    # flow: RECEIVE azurequeue:late
    QueueClient.from_queue_url("https://shop.queue.core.windows.net/late").peek_messages()
    # no flow: the method's name alone proves nothing
    mailer.send_message("resize")


def hubs(connection, on_event):
    producer = EventHubProducerClient.from_connection_string(connection, eventhub_name="clicks")
    # flow: SEND eventhub:clicks
    producer.send_batch(producer.create_batch())
    # flow: RECEIVE eventhub:clicks
    EventHubConsumerClient("shop", "clicks", "$Default", None).receive(on_event)


# flow: TRIGGER reads servicebus:orders
@app.service_bus_queue_trigger(arg_name="order", queue_name="orders", connection="BUS")
# flow: SEND azurequeue:jobs
@app.queue_output(arg_name="job", queue_name="jobs", connection="STORE")
def on_order(order, job): ...


# flow: TRIGGER reads azurequeue:jobs
@app.queue_trigger(arg_name="job", queue_name="jobs", connection="STORE")
# flow: PUT blob:thumbnails
@app.blob_output(arg_name="image", path="thumbnails/latest.png", connection="STORE")
def on_job(job, image): ...


# flow: TRIGGER reads blob:uploads
@app.blob_trigger(arg_name="image", path="uploads/{name}", connection="STORE")
# flow: SEND eventhub:clicks
@app.event_hub_output(arg_name="click", event_hub_name="clicks", connection="HUB")
def on_upload(image, click): ...


# flow: TRIGGER reads eventhub:clicks
@app.event_hub_message_trigger(arg_name="click", event_hub_name="clicks", connection="HUB")
# flow: SEND servicebus:alerts
@app.service_bus_topic_output(arg_name="alert", topic_name="alerts", connection="BUS")
def on_click(click, alert): ...
