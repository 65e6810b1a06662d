import django_rq
from flask_rq2 import RQ
from rq import Queue
from rq.decorators import job

extension = RQ()


# flow: RUN reads task:example.resize
def resize(path):
    return path


# flow: RUN reads task:example.send_email, queue: mail
@job("mail")
def send_email(address):
    return address


# flow: RUN reads task:example.clean_up
@extension.job
def clean_up():
    pass


def enqueue(app, playlist):
    # flow: SEND task:example.resize
    Queue().enqueue(resize, "a.png")
    # flow: SEND task:billing.jobs.charge, queue: high
    extension.get_queue("high").enqueue_in(60, "billing.jobs.charge")
    # flow: SEND task:example.send_email
    django_rq.enqueue(send_email, "a@example.com")
    # flow: SEND task:example.send_email, queue: mail
    send_email.delay("a@example.com")
    # flow: SEND task:example.clean_up, queue: default
    clean_up.queue()
    # flow: SEND task:example.clean_up
    app.queue.enqueue(clean_up)
    # no flow: runs in this process
    send_email("a@example.com")
    # no flow: the method's name alone proves nothing
    playlist.enqueue("a song")
