import aio_pika
from aio_pika.pool import Pool


async def open_channel():
    connection = await aio_pika.connect_robust("amqp://broker")
    return await connection.channel()


async def publish(message, blog):
    async with Pool(open_channel).acquire() as channel:
        shop = await channel.declare_exchange("shop")
        # flow: PUBLISH amqp:shop
        await shop.publish(message, "order.paid")
        emails = await channel.declare_queue("emails")
        # flow: PUBLISH amqp:emails
        await channel.default_exchange.publish(message, routing_key=emails.name)
    # no flow: the method's name alone proves nothing
    await blog.publish(message, "emails")


async def consume(channel: aio_pika.abc.AbstractChannel):
    queue = await channel.declare_queue("invoices")
    await queue.bind(await channel.get_exchange("shop"), "order.*")
    # flow: CONSUME amqp:invoices
    # flow: CONSUME amqp:shop
    await queue.consume(print)


async def share_work(channel):
    master = aio_pika.patterns.Master(channel)
    # flow: CONSUME amqp:resize
    await master.create_worker("resize", print)
    # flow: PUBLISH amqp:resize
    await master.create_task("resize", kwargs={"width": 80})
    rpc = await aio_pika.patterns.RPC.create(channel)
    # flow: PUBLISH amqp:quote
    await rpc.proxy.quote(weight=2)
