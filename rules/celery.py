import venusian
from celery import Celery, Task, chain, shared_task, signature
from celery.schedules import crontab
from company.background import celery_app

app = Celery("shop")
app.conf.beat_schedule = {
    # flow: SCHEDULE writes task:send-email, queue: mail
    "digest": {"task": "send-email", "schedule": crontab(hour=7), "options": {"queue": "mail"}},
}


# flow: RUN reads task:send-email, queue: mail
@app.task(name="send-email", queue="mail", bind=True)
def send_email(self, address):
    # no flow: a retry is no sender
    self.retry()


# flow: RUN reads task:example.resize
@shared_task
def resize(path):
    return path


# flow: RUN reads task:example.on_another_app
@celery_app.task
def on_another_app():
    pass


# flow: RUN reads task:reports.build
class BuildReport(Task):
    name = "reports.build"

    def run(self):
        pass


build_report = app.register_task(BuildReport())


def audited(name):
    def decorate(function):
        # no flow: it belongs where the decorator is used
        return app.task(name=f"audit.{name}")(function)

    return decorate


# flow: RUN reads task:audit.login
@audited("login")
def record_login():
    pass


def send(address, animation, other_app, other_task):
    # flow: SEND task:send-email, queue: mail
    send_email.delay(address)
    # flow: SEND task:example.resize, queue: images
    resize.apply_async(["a.png"], queue="images")
    # flow: SEND task:billing.charge
    app.send_task("billing.charge")
    # flow: SEND task:example.resize
    # flow: SEND task:billing.refund
    chain(resize.s("a.png"), signature("billing.refund")).delay()
    # flow: SEND task:send-email
    app.signature(send_email.name).delay()
    # flow: SEND task:reports.build
    build_report.delay()
    # flow: SEND task:reports.build
    BuildReport().delay()
    # flow: SEND task:audit.login
    record_login.delay()
    # flow: SEND task:billing.charge
    app.tasks["billing.charge"].delay()
    # flow: SEND task:billing.charge
    other_app.send_task("billing.charge")
    # flow: SEND task:?
    other_task.apply_async(countdown=5)
    # flow: SCHEDULE writes task:example.resize
    app.add_periodic_task(60, resize)
    # no flow: these run in this process
    send_email(resize("a.png"))
    # no flow: the method's name alone proves nothing
    animation.delay(3)


# flow: RUN reads task:sweep
class Sweep(app.Task):
    name = "sweep"

    def run(self): ...


def task_found_later(**options):
    def attach(function):
        def register(scanner, name, found):
            scanner.registry["tasks"].task(**options)(found)

        venusian.attach(function, register)
        return function

    return attach


# flow: RUN reads task:tidy
@task_found_later(name="tidy")
def tidy(): ...


routed = Celery()
routed.conf.update(task_routes={"mail.*": "slow", "*": {"queue": "rest"}, "mail.reset": {"queue": "fast"}})


def route():
    # flow: SEND task:mail.digest, queue: slow
    routed.send_task("mail.digest")
    # flow: SEND task:mail.reset, queue: fast
    routed.send_task("mail.reset")
    # flow: SEND task:mail.digest, queue: urgent
    routed.send_task("mail.digest", queue="urgent")
