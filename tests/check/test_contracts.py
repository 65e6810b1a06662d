import pytest

from tests.check.scenes import CELERY, S3, Scene, code

PIKA = "import pika\nchannel = pika.BlockingConnection().channel()\n"
BOUND_TO_ORDERS = 'channel.queue_bind("billing", "events", "order.*")\nchannel.basic_consume("billing", print)'


def task(parameters, options="", decorator=""):
    return code(CELERY, f'@app.task(name="jobs.revoke"{options})\n{decorator}def revoke({parameters}):\n    pass')


def sender(call):
    return f"from jobs import app, revoke\ndef leave(x):\n    {call}\n"


@pytest.mark.parametrize(
    ("call", "parameters", "reason"),
    [
        ("revoke.delay(x)", "user, why", "`why` is not passed"),
        ("revoke.delay(user=x)", "account", "it has no parameter `user`"),
        ("revoke.apply_async((x,), countdown=1)", "*, user", "at most 0 by position"),
        ("revoke.apply_async(kwargs={'user': x})", "user, *, why", "`why` is not passed"),
        ("revoke.s(user=x)", "account", "it has no parameter `user`"),
        ("app.send_task('jobs.revoke', [x])", "", "at most 0 by position"),
        ("revoke.delay(x)", "account, why=None", None),
        ("revoke.delay(user=x)", "**options", None),
        ("revoke.delay(*x)", "user, why", "`why` is not passed"),
        ("revoke.apply_async(kwargs=x)", "user, why", "`why` is not passed"),
        ("revoke.apply_async(**x)", "user, why", "`why` is not passed"),
        ("revoke.s(x).delay()", "user, why", "`why` is not passed"),
        ("app.signature('jobs.revoke', (x,))", "user, *, why", "`why` is not passed"),
        ("x | revoke.s()", "user, why", "`why` is not passed"),
        ("x | revoke.s()", "account, why=None", None),
        ("revoke.delay(*x)", "*users", None),
    ],
)
def test_a_task_must_take_what_its_senders_pass(tmp_path, call, parameters, reason):
    verdict = Scene(tmp_path, {"jobs.py": task("user"), "web.py": sender(call)}).check({"jobs.py": task(parameters)})
    assert verdict.errors == ["task-arguments task:jobs.revoke jobs.py:3 -> shop:web.py:3"] * bool(reason)
    assert not verdict.warnings
    assert not reason or reason in verdict.json["findings"][0]["message"]


def test_uncounted_arguments_may_change_with_the_task(tmp_path):
    scene = Scene(tmp_path, {"jobs.py": task("user"), "web.py": sender("step = revoke.s(x)\n    step.delay()")})
    supplied = sender("step = revoke.s(x)\n    step.delay(1)")
    assert scene.check({"jobs.py": task("result, user"), "web.py": supplied}).only_warns("task-arguments")
    assert scene.check({"web.py": sender("x | revoke.s(x)")}).quiet


def test_a_bound_task_is_not_sent_itself(tmp_path):
    scene = Scene(tmp_path, {"jobs.py": task("user"), "web.py": sender("revoke.delay(x)")})
    assert scene.check({"jobs.py": task("me, user", ", bind=True")}).quiet


def test_a_sender_may_be_what_changes_and_an_old_mismatch_passes(tmp_path):
    scene = Scene(tmp_path, {"jobs.py": task("user"), "old.py": sender("revoke.delay()")})
    verdict = scene.check({"web.py": sender("revoke.delay(x, why=1)")})
    assert verdict.errors == ["task-arguments task:jobs.revoke web.py:3 -> shop:web.py:3"]


def test_a_new_decorator_may_supply_the_argument(tmp_path):
    scene = Scene(tmp_path, {"jobs.py": task("user"), "web.py": sender("revoke.delay(x)")})
    changed = task("session, user", decorator="@vendor.with_session\n").replace(
        "import celery", "import celery, vendor"
    )
    assert scene.check({"jobs.py": changed}).only_warns("task-arguments")


def test_a_stored_scan_knows_what_its_senders_pass(tmp_path):
    scene = Scene(
        tmp_path, {"jobs.py": task("user")}, portal={"a.py": code(CELERY, 'app.send_task("jobs.revoke", [1])')}
    )
    verdict = scene.check({"jobs.py": task("user, why")}, rest=scene.stored())
    assert verdict.errors == ["task-arguments task:jobs.revoke jobs.py:3 -> portal:a.py:3"]


@pytest.mark.parametrize(
    "text",
    [
        "import rq\ndef job(user): pass\nrq.Queue().enqueue(job, 1, job_timeout=5)",
        "import rq\ndef job(user): pass\nrq.Queue().enqueue(job, kwargs={'user': 1})",
        "import dramatiq\n@dramatiq.actor\ndef job(user): pass\njob.send_with_options(args=(1,), delay=5)",
        "import huey\nq = huey.RedisHuey()\n@q.task()\ndef job(user): pass\njob(1, priority=5)",
        "from django.tasks import task\n@task(takes_context=True)\ndef job(context, user): pass\njob.enqueue(1)",
        "import arq\nasync def job(ctx, user): pass\nclass WorkerSettings:\n    functions = [job]\n"
        "async def send(pool: arq.ArqRedis):\n    await (await arq.create_pool()).enqueue_job('job', 1, _job_id='a')",
        CELERY + "@app.task(name='job')\ndef job(user): pass\n"
        "app.conf.beat_schedule = {'a': {'task': 'job', 'schedule': 5, 'args': (1,)}}",
    ],
)
def test_each_queue_has_its_way_to_pass_arguments(tmp_path, text):
    (finding,) = Scene(tmp_path, {"a.py": text}).check({"a.py": text.replace("user)", "user, why)")}).json["findings"]
    assert finding["message"].endswith("`why` is not passed")


def publisher(*keys):
    return code(
        PIKA, "def run(x):\n" + "\n".join(f'    channel.basic_publish("events", f"{key}", b"")' for key in keys)
    )


def consumer(*keys, queue="billing"):
    bindings = "".join(f'channel.queue_bind("{queue}", "events", "{key}")\n' for key in keys)
    return code(PIKA, f'channel.basic_consume("{queue}", print)\n{bindings}')


@pytest.mark.parametrize(
    ("bindings", "key", "errors", "warnings"),
    [
        (["order.*"], "sale.created", 1, 0),
        (["order.*", "user.*"], "sale.created", 1, 0),
        (["order.*"], "order.created.eu", 1, 0),
        (["order.#"], "order.created.eu", 0, 0),
        (["order.*"], "order.placed", 0, 0),
        (["order.created"], "order.{input()}", 0, 1),
        (["#"], "sale.created", 0, 0),
    ],
)
def test_a_binding_needs_a_publisher_of_its_key(tmp_path, bindings, key, errors, warnings):
    scene = Scene(tmp_path, {"a.py": publisher("order.created", "user.left")}, billing={"b.py": consumer(*bindings)})
    verdict = scene.check({"a.py": publisher(key, "user.left")})
    assert verdict.errors == ["last-writer amqp:events a.py:4 -> billing:b.py:3"] * errors
    assert len(verdict.warnings) == warnings


def test_a_published_key_needs_a_binding(tmp_path):
    scene = Scene(tmp_path, {"b.py": consumer("order.*", "user.*")}, web={"a.py": publisher("order.paid", "user.left")})
    (error,) = scene.check({"b.py": consumer("user.*")}).errors
    assert error.startswith("last-consumer amqp:events b.py:")
    assert error.endswith("-> web:a.py:4")


def test_both_ends_may_move_together_but_not_apart(tmp_path):
    scene = Scene(tmp_path, {"a.py": publisher("order.paid"), "b.py": consumer("order.*")})
    assert scene.check({"a.py": publisher("sale.paid"), "b.py": consumer("sale.*")}).quiet
    assert len(scene.check({"b.py": consumer("sales.*")}).errors) == 1


def test_a_reader_needs_a_writer_of_its_prefix(tmp_path):
    writer = code(S3, 's3.put_object(Bucket="exports", Key=f"daily/{input()}.csv", Body=b"")')
    reader = code(S3, 's3.get_object(Bucket="exports", Key=f"daily/{input()}.csv")')
    scene = Scene(tmp_path, {"a.py": writer}, reports={"b.py": reader})
    verdict = scene.check({"a.py": writer.replace("daily", "sales")})
    assert verdict.errors == ["last-writer s3:exports a.py:3 -> reports:b.py:3"]


def test_arguments_are_followed_through_a_helper_that_is_told_the_task(tmp_path):
    helper = "from jobs import app\ndef send(name, *args, **kwargs):\n    app.send_task(name, args, kwargs)\n"
    scene = Scene(tmp_path, {"jobs.py": task("user"), "web.py": helper + "def leave():\n    send('jobs.revoke', 1)\n"})
    assert scene.check({"jobs.py": task("user, why")}).errors == [
        "task-arguments task:jobs.revoke jobs.py:3 -> shop:web.py:5"
    ]


@pytest.mark.parametrize(
    ("start", "write", "read", "key"),
    [
        (
            S3,
            's3.put_object(Bucket="lake", Key=key)',
            's3.get_object(Bucket="lake", Key=f"daily/{input()}")',
            "daily/{n}",
        ),
        (PIKA, 'channel.basic_publish("events", key, b"")', BOUND_TO_ORDERS, "order.paid"),
    ],
    ids=["an object key", "a routing key"],
)
def test_a_key_that_callers_give_to_a_helper(tmp_path, start, write, read, key):
    caller = f'from out import send\ndef run(n):\n    send(f"{key}")\n'
    shop = {"out.py": code(start, f"def send(key):\n    {write}"), "a.py": caller, "b.py": caller}
    scene = Scene(tmp_path, shop, reports={"load.py": code(start, read)})
    moved = caller.replace('f"', 'f"v2-')
    assert scene.check({"a.py": moved}).quiet
    assert scene.check({"b.py": moved}).only_warns("last-writer")
