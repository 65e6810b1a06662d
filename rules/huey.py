from huey import RedisHuey, crontab
from huey.contrib.djhuey import db_periodic_task, db_task

huey = RedisHuey("shop")


# flow: RUN reads task:example.resize
@huey.task(retries=2)
def resize(path):
    return path


# flow: RUN reads task:example.mail
@db_task(name="mail")
def send_email(address):
    return address


# flow: RUN reads task:example.clean_up
# flow: SCHEDULE writes task:example.clean_up
@huey.periodic_task(crontab(hour="3"))
def clean_up():
    # flow: SEND task:example.resize
    resize("a.png")
    # no flow: runs in this process
    resize.call_local("a.png")


# flow: RUN reads task:example.remind
# flow: SCHEDULE writes task:example.remind
@db_periodic_task(crontab(hour="9"))
def remind():
    # flow: SEND task:example.mail
    send_email.schedule(("a@example.com",), delay=60)
    # flow: SEND task:example.resize
    resize.map(["a.png", "b.png"])
