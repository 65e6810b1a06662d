import dramatiq


# flow: RUN reads task:resize
@dramatiq.actor
def resize(path):
    return path


# flow: RUN reads task:send-email, queue: mail
@dramatiq.actor(actor_name="send-email", queue_name="mail")
def send_email(address):
    return address


# flow: RUN reads task:BuildReport
class BuildReport(dramatiq.GenericActor):
    def perform(self):
        pass


def enqueue(socket):
    # flow: SEND task:resize
    resize.send("a.png")
    # flow: SEND task:send-email, queue: mail
    send_email.send_with_options(args=["a@example.com"], delay=1000)
    # flow: SEND task:BuildReport
    BuildReport.send()
    # flow: SEND task:resize, queue: images
    dramatiq.Message("images", resize.actor_name, (), {}, {})
    # no flow: runs in this process
    resize("a.png")
    # no flow: the method's name alone proves nothing
    socket.send("a.png")
    # flow: SEND task:resize
    # flow: SEND task:send-email
    resize.send_with_options(args=["a.png"], on_failure=send_email)
    # flow: SEND task:resize
    resize.message("a.png")
