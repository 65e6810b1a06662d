from django.tasks import task
from django_q.tasks import async_task


# flow: RUN reads task:example.send_email, queue: mail
@task(queue_name="mail")
def send_email(address):
    return address


# flow: RUN reads task:example.resize
def resize(path):
    return path


def enqueue(playlist):
    # flow: SEND task:example.send_email, queue: urgent
    send_email.using(queue_name="urgent").enqueue("a@example.com")
    # flow: SEND task:example.resize
    async_task(resize, "a.png")
    # no flow: runs in this process
    send_email.call("a@example.com")
    # no flow: the method's name alone proves nothing
    playlist.enqueue("song.mp3")
