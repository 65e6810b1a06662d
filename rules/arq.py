from arq import Worker, create_pool, cron, func


# flow: RUN reads task:resize
async def resize(ctx, path):
    # flow: SEND task:send-email
    await ctx["redis"].enqueue_job("send-email")


# flow: RUN reads task:send-email
async def send_email(ctx):
    pass


# flow: RUN reads task:cron:clean_up
async def clean_up(ctx):
    pass


# flow: RUN reads task:charge
async def charge(ctx):
    pass


class WorkerSettings:
    functions = (resize, func(send_email, name="send-email"))
    # flow: SCHEDULE writes task:cron:clean_up
    cron_jobs = (cron(clean_up, hour=3),)
    redis_settings = None


class Calculator:
    # no flow: nothing says that these are jobs
    functions = (min, max)


async def main():
    pool = await create_pool()
    # flow: SEND task:resize, queue: images
    await pool.enqueue_job("resize", "a.png", _queue_name="images")
    await Worker([charge]).async_run()
