"""The last writer and the last consumer."""

import pytest

from tests.check.scenes import CELERY, READER, REDIS, S3, SQL, WRITER, Scene, code, runs

BROKEN = "reports:daily.py:4"


@pytest.fixture
def orders(tmp_path):
    return Scene(tmp_path, {"orders.py": WRITER}, reports={"daily.py": READER})


def test_removing_the_last_writer_names_the_line_and_every_reader(tmp_path):
    scene = Scene(
        tmp_path,
        {"orders.py": WRITER, "list.py": READER},
        reports={"daily.py": READER, "b.sql": "SELECT 1 FROM orders"},
    )
    verdict = scene.check({"orders.py": code(SQL, "def save():\n    pass")})
    assert verdict.errors == [f"last-writer db:orders orders.py:4 -> reports:b.sql:1 {BROKEN} shop:list.py:4"]
    assert verdict.flows == ["-db:orders shop:orders.py:4"]


@pytest.mark.parametrize(
    "files",
    [
        {"orders.py": None},
        {"orders.py": runs("INSERT INTO purchases VALUES (1)", "save")},
        {"orders.py": runs("DELETE FROM orders", "save")},
        {"orders.py": None, "migrations/002_seed.sql": "INSERT INTO orders VALUES (1)"},
        {
            "orders.py": None,
            "tests/test_orders.py": code(SQL, 'import pytest\ndb.execute("insert into orders values (2)")'),
        },
    ],
    ids=["file deleted", "table changed", "only a delete left", "only a migration left", "only a test left"],
)
def test_ways_to_lose_a_writer(orders, files):
    assert orders.check(files).errors == [f"last-writer db:orders orders.py:4 -> {BROKEN}"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"orders.py": "# One\n# Two\n" + WRITER},
        {"orders.py": WRITER.replace("\n", "\r\n").encode()},
        {"orders.py": None, "sales/store.py": WRITER},
        {"orders.py": WRITER.replace("save", "place")},
        {"orders.py": None, "new.py": "\n" + runs("INSERT INTO orders (id) VALUES (2)", "other")},
        {"dfg.toml": 'database = "sales"\nskip = ["orders.py"]'},
    ],
    ids=["nothing", "moved lines", "line ends", "moved file", "renamed function", "all at once", "configuration"],
)
def test_moves_and_renames_change_nothing(orders, files):
    verdict = orders.check(files)
    assert verdict.quiet
    assert verdict.flows == []


def test_another_writer_is_enough(tmp_path):
    scene = Scene(tmp_path, {"a.py": WRITER}, reports={"daily.py": READER}, till={"b.py": WRITER})
    assert scene.check({"a.py": None}).quiet


def test_the_reader_may_go_with_its_writer(tmp_path):
    assert Scene(tmp_path, {"a.py": WRITER, "b.py": READER}).check({"a.py": None, "b.py": None}).quiet


def test_the_writer_may_outlive_its_reader(tmp_path):
    assert Scene(tmp_path, {"a.py": WRITER, "b.py": READER}).check({"b.py": None}).quiet


def test_an_old_problem_passes(tmp_path):
    scene = Scene(tmp_path, {"a.py": READER, "b.py": runs("INSERT INTO carts VALUES (1)")})
    assert scene.check({"a.py": "\n" + READER, "b.py": None}).quiet


def test_a_migration_is_no_reader_but_its_view_is(tmp_path):
    copy, view = "INSERT INTO old SELECT * FROM orders", "CREATE VIEW recent AS SELECT * FROM orders"
    assert Scene(tmp_path / "a", {"a.py": WRITER, "migrations/001.sql": copy}).check({"a.py": None}).quiet
    verdict = Scene(tmp_path / "b", {"a.py": WRITER, "migrations/001.sql": view}).check({"a.py": None})
    assert verdict.errors == ["last-writer db:orders a.py:4 -> shop:migrations/001.sql:1"]


def test_losing_only_a_delete_takes_no_writer(tmp_path):
    scene = Scene(tmp_path, {"a.py": runs("DELETE FROM orders"), "b.py": READER})
    assert scene.check({"a.py": None}).quiet


@pytest.mark.parametrize(
    "files",
    [
        {"orders.py": code(SQL, 'def save():\n    db.execute(f"INSERT INTO {input()} VALUES (1)")')},
        {"orders.py": code(SQL, "def save():\n    db.execute(input())")},
        {"orders.py": code(SQL, 'def save(table):\n    db.execute(f"INSERT INTO {table} VALUES (1)")')},
        {"orders.py": None, "any.py": code(SQL, 'def put():\n    db.execute(f"INSERT INTO {input()} VALUES (1)")')},
    ],
    ids=["name", "whole statement", "parameter", "in another file"],
)
def test_a_flow_that_turns_unknown_is_a_warning_and_no_removal(orders, files):
    verdict = orders.check(files)
    assert verdict.only_warns("last-writer")
    assert verdict.flows == []


def test_it_is_a_warning_with_no_reader_too(tmp_path):
    verdict = Scene(tmp_path, {"a.py": WRITER}).check({"a.py": code(SQL, "def save():\n    db.execute(input())")})
    assert verdict.warnings == ["unnamed db:orders a.py:4 ->"]


def test_an_old_unknown_flow_excuses_nothing(tmp_path):
    vague = code(SQL, 'def put():\n    db.execute(f"INSERT INTO {input()} VALUES (1)")')
    scene = Scene(tmp_path, {"a.py": WRITER, "any.py": vague, "b.py": READER})
    assert scene.check({"a.py": None, "any.py": "\n" + vague}).errors == ["last-writer db:orders a.py:4 -> shop:b.py:4"]


def puts(bucket):
    return code(S3, f'def save():\n    s3.put_object(Bucket={bucket}, Key="k")')


def gets(bucket):
    return code(S3, f'def load():\n    s3.get_object(Bucket={bucket}, Key="k")')


STORE = code(S3, 'def store(bucket):\n    s3.put_object(Bucket=bucket, Key="k")')


def test_a_helper_left_without_callers_excuses_nothing(tmp_path):
    caller = 'from files import store\n\ndef save():\n    store("invoices")\n'
    scene = Scene(tmp_path, {"files.py": STORE, "a.py": caller}, reports={"daily.py": gets('"invoices"')})
    assert scene.check({"a.py": None}).errors == [f"last-writer s3:invoices a.py:4 -> {BROKEN}"]


def test_nor_does_one_that_slides_onto_its_callers_line(tmp_path):
    helper = 'def store(bucket): s3.put_object(Bucket=bucket, Key="k")'
    shop = {"a.py": code(S3, f'def save(): store("invoices")\n{helper}')}
    scene = Scene(tmp_path, shop, reports={"daily.py": gets('"invoices"')})
    assert scene.check({"a.py": code(S3, helper)}).errors == [f"last-writer s3:invoices a.py:3 -> {BROKEN}"]


def test_a_call_that_the_scan_can_no_longer_follow_is_a_warning(tmp_path):
    writer = code(REDIS, 'def save():\n    r.set("banner", 1)')
    scene = Scene(tmp_path, {"a.py": writer, "b.py": code(REDIS, 'r.get("banner")')})
    moved = writer.replace(REDIS, "import acme\nr = acme.connect()\n")
    assert scene.check({"a.py": moved}).only_warns("last-writer")


def test_a_changed_default_bucket_is_found_where_the_default_stands(tmp_path):
    config = 'import os\n\nDEBUG = False\nBUCKET = os.getenv("BUCKET", "invoices")\n'
    shop = {"config.py": config, "a.py": "import config\n" + puts("config.BUCKET")}
    scene = Scene(tmp_path, shop, reports={"daily.py": gets('os.getenv("BUCKET", "invoices")')})
    edited = "# Settings\n" + config.replace("invoices", "bills")
    assert scene.check({"config.py": edited}).errors == [f"last-writer s3:invoices config.py:5 -> {BROKEN}"]
    assert scene.check({"config.py": config.replace(', "invoices"', "")}).only_warns("last-writer")
    assert scene.check({"config.py": config.replace('"BUCKET"', '"INVOICE_BUCKET"')}).quiet


def test_a_changed_default_on_the_reading_side(tmp_path):
    scene = Scene(tmp_path, {"a.py": gets('os.getenv("B", "invoices")')}, till={"b.py": puts('"invoices"')})
    verdict = scene.check({"a.py": gets('os.getenv("B", "bills")')})
    assert verdict.errors == ["repointed s3:bills a.py:4 -> shop:a.py:4 till:b.py:4"]


def test_settings_that_part_in_one_environment(tmp_path):
    def service(use, production, development):
        config = f'class Production:\n    BUCKET = "{production}"\nclass Development:\n    BUCKET = "{development}"\n'
        load = FLASK_CONFIG + use('app.config["BUCKET"]')
        return {"config.py": config, "a.py": load}

    scene = Scene(tmp_path, service(puts, "live", "dev"), reports=service(gets, "live", "dev"))
    assert scene.check(service(puts, "live2", "dev")).errors == ["last-writer s3:live config.py:2 -> reports:a.py:7"]
    assert scene.check(service(puts, "live", "dev2")).only_warns("last-writer")


FLASK_CONFIG = """import flask, config, os
app = flask.Flask(__name__)
app.config.from_object(config.Production if os.getenv("LIVE") else config.Development)
"""


def test_a_link_by_a_settings_name_alone_is_a_guess(tmp_path):
    bucket = 'os.environ["BUCKET"]'
    scene = Scene(tmp_path, {"a.py": puts(bucket)}, reports={"daily.py": gets(bucket)})
    assert scene.check({"a.py": None}).only_warns("last-writer")


def test_wildcards(tmp_path):
    monthly = code(SQL, 'def save():\n    db.execute(f"INSERT INTO events_{input()} VALUES (1)")')
    named = runs("INSERT INTO events_2030 VALUES (1)", "save")
    reports = {"daily.py": runs("SELECT 1 FROM events_2030")}
    assert Scene(tmp_path / "a", {"a.py": named}, reports=reports).check({"a.py": monthly}).quiet
    verdict = Scene(tmp_path / "b", {"a.py": monthly}, reports=reports).check({"a.py": None})
    assert verdict.errors == [f"last-writer db:events_* a.py:4 -> {BROKEN}"]


def test_a_longer_key_does_not_stand_in_for_a_shorter(tmp_path):
    def uses(call):
        return code(REDIS, f"def use(n):\n    r.{call}")

    shop = {"a.py": uses('set(f"user:{n}", 1)'), "b.py": uses('set(f"user:{n}:cart", 1)')}
    scene = Scene(tmp_path, shop, reports={"daily.py": uses('get(f"user:{n}")')})
    assert scene.check({"a.py": None}).errors == [f"last-writer redis:user:* a.py:4 -> {BROKEN}"]


TASK = code(CELERY, '@app.task(name="resize")\ndef resize():\n    pass')
SENDER = code(CELERY, 'def upload():\n    app.send_task("resize")')


def test_a_renamed_task(tmp_path):
    scene = Scene(tmp_path, {"tasks.py": TASK}, web={"up.py": SENDER})
    assert scene.check({"tasks.py": TASK.replace("def resize", "def shrink")}).quiet
    verdict = scene.check({"tasks.py": TASK.replace('"resize"', '"shrink"')})
    assert verdict.errors == ["last-consumer task:resize tasks.py:3 -> web:up.py:4"]
    assert verdict.warnings == []
    assert verdict.flows == ["+task:shrink shop:tasks.py:3", "-task:resize shop:tasks.py:3"]


def test_moving_a_task_that_is_named_by_its_module(tmp_path):
    task = TASK.replace('(name="resize")', "")
    scene = Scene(tmp_path, {"tasks.py": task}, web={"up.py": SENDER.replace("resize", "tasks.resize")})
    verdict = scene.check({"tasks.py": None, "images.py": task})
    assert verdict.errors == ["last-consumer task:tasks.resize images.py:3 -> web:up.py:4"]


def test_senders_can_go_before_their_task(tmp_path):
    scene = Scene(tmp_path, {"up.py": SENDER}, worker={"tasks.py": TASK})
    assert scene.check({"up.py": None}).only_warns("last-writer")


def test_a_task_renamed_by_its_senders_alone(tmp_path):
    scene = Scene(tmp_path, {"up.py": SENDER, "again.py": SENDER}, worker={"tasks.py": TASK})
    renamed = SENDER.replace("resize", "shrink")
    assert scene.check({"up.py": renamed}).only_warns("repointed")
    verdict = scene.check({"again.py": None})
    assert verdict.errors == ["repointed task:shrink up.py:4 -> shop:up.py:4 worker:tasks.py:3"]
    assert verdict.warnings == []


@pytest.mark.parametrize(
    ("start", "consume", "send", "name"),
    [
        (REDIS, 'r.blpop("mail")', 'r.rpush("mail", 1)', "redis:mail"),
        ("import kafka\n\n", 'list(kafka.KafkaConsumer("mail"))', 'kafka.KafkaProducer().send("mail")', "kafka:mail"),
    ],
)
def test_a_queue_needs_both_its_ends(tmp_path, start, consume, send, name):
    files = {"take.py": code(start, consume), "give.py": code(start, send)}
    scene = Scene(tmp_path, files)
    assert scene.check({"take.py": None}).errors == [f"last-consumer {name} take.py:3 -> shop:give.py:3"]
    assert scene.check(files | {"give.py": None}).errors == [f"last-writer {name} give.py:3 -> shop:take.py:3"]


def test_a_library_changes_the_flows_of_those_who_use_it(tmp_path):
    library = code(S3, 'def store(name):\n    s3.put_object(Bucket="acme-" + name, Key="k")')
    user = 'from shopkit.files import store\n\ndef save():\n    store("bills")\n'
    shop = {"shopkit/__init__.py": "", "shopkit/files.py": library, "pyproject.toml": ""}
    scene = Scene(tmp_path, shop, till={"a.py": user}, reports={"daily.py": gets('"acme-bills"')})
    verdict = scene.check({"shopkit/files.py": library.replace("acme-", "corp-")})
    assert verdict.errors == [f"last-writer s3:acme-bills shopkit/files.py:4 -> {BROKEN}"]
    assert verdict.flows == ["+s3:corp-bills till:a.py:4", "-s3:acme-bills till:a.py:4"]


@pytest.mark.parametrize(
    "files",
    [
        {"orders.py": "<<<<<<< HEAD\n" + WRITER + "=======\n>>>>>>> other\n"},
        {"orders.py": b"\x00\xff\xfe"},
        {"orders.py": "#" * 6_000_000},
        {"orders.py": None, "moved.py": WRITER + 'print "old"\n'},
    ],
    ids=["conflict", "binary", "too large", "moved and spoilt"],
)
def test_the_flows_of_an_unreadable_file_are_not_removed(orders, files):
    verdict = orders.check(files)
    assert verdict.errors == verdict.flows == []
    assert sum(warning.startswith("unreadable") for warning in verdict.warnings) == 1
    assert orders.run({}, "--strict").exit_code == 1


def test_nor_are_those_that_depend_on_it_and_other_breaks_still_count(tmp_path):
    caller = 'from files import store\n\ndef save():\n    store("invoices")\n'
    shop = {"files.py": STORE, "a.py": caller, "orders.py": WRITER}
    scene = Scene(tmp_path, shop, reports={"daily.py": READER, "b.py": gets('"invoices"')})
    verdict = scene.check({"files.py": STORE + "def (", "junk.py": b"\x00\xff", "orders.py": None})
    assert verdict.errors == [f"last-writer db:orders orders.py:4 -> {BROKEN}"]
    assert verdict.flows == ["-db:orders shop:orders.py:4"]
