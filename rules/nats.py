import nats


async def relay(region, blog):
    client = await nats.connect("nats://broker")
    # flow: PUBLISH nats:orders.*.created
    await client.publish(f"orders.{region}.created", b"")
    # flow: SUBSCRIBE nats:orders.*
    await client.subscribe("orders.>", cb=print)
    # flow: SUBSCRIBE nats:refunds
    await client.jetstream().pull_subscribe("refunds", "billing")
    # no flow: the method's name alone proves nothing
    await blog.publish("orders")
