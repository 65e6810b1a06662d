"""What breaks, what can go and what stays."""

CELERY = "from celery import Celery\napp = Celery()\n"


def sql(*statements):
    return "def run():\n" + "".join(f'    db.execute("{statement}")\n' for statement in statements)


def test_each_resource_of_a_feature_gets_one_verdict(shop):
    report = shop.report("shop:shop/reviews")
    assert report.names("breaks") == {"db:reviews", "db:ratings", "s3:feeds"}
    assert report.others("breaks", "db:reviews") == {"stats:nightly.py:4"}
    assert report.names("removable") == {"db:drafts"}
    assert report.entry("removable", "db:drafts")["defined"] == ["shop:migrations/001.sql:1"]
    assert report.names("still_used") == {"db:users", "db:clicks"}
    assert report.others("still_used", "db:users") == {"shop:shop/dao.py:3"}
    assert report.places("unread_writers") == {"shop:shop/dao.py:11"}
    assert report.names("routes") == {"http:shop/reviews"}


def test_code_that_stays_names_only_the_entries_that_stay(shop):
    (keeper,) = shop.report("shop:shop/reviews").entry("still_used", "db:users")["others"]
    assert keeper["entries"] == [{"what": "route GET /account", "place": "shop:shop/web.py:7"}]


def test_the_chain_explains_what_is_downstream(shop):
    chain = shop.report("shop:shop/reviews").entry("breaks", "s3:feeds")["chain"]
    assert [(step["what"], step["place"]) for step in chain] == [
        ("save_review writes db:reviews, and goes", "shop:shop/dao.py:9"),
        ("load reads db:reviews", "stats:nightly.py:4"),
        ("rate calls load", "stats:nightly.py:9"),
        ("rate calls store", "stats:nightly.py:9"),
        ("store writes db:ratings", "stats:nightly.py:6"),
        ("export reads db:ratings", "stats:export.py:3"),
        ("export writes s3:feeds", "stats:export.py:3"),
    ]


def test_a_healthy_writer_ends_the_chain(shop):
    shop.add("backfill", {"job.py": sql("INSERT INTO ratings VALUES (2)")})
    assert shop.report("shop:shop/reviews").names("breaks") == {"db:reviews"}


def test_a_resource_as_the_target_lists_its_users_and_their_entries(shop):
    report = shop.report("db:Reviews")
    target = report.entry("target_resources", "db:reviews")
    uses = {use["place"]: [each["what"] for each in use["entries"]] for use in target["writers"] + target["readers"]}
    assert uses == {"shop:shop/dao.py:9": ["route POST /reviews"], "stats:nightly.py:4": ["command rate"]}
    assert report.others("breaks", "db:reviews") == set(uses)
    assert not report["removable"]


def test_a_table_that_only_migrations_touch_can_go(system):
    system.add("a", {"migrations/001.sql": "CREATE TABLE old (id int);\nUPDATE old SET id = 1;"})
    assert system.report("db:old").names("removable") == {"db:old"}


def test_tasks_lose_their_consumer_and_their_sender(system):
    scan = '@app.task(name="scan")\ndef scan():\n    app.send_task("done")\n'
    system.add("worker", {"tasks.py": CELERY + scan + '@app.task(name="idle")\ndef idle(): pass'})
    done = '@app.task(name="done")\ndef done():\n    db.execute("INSERT INTO results VALUES (1)")\n'
    system.add("api", {"tasks.py": CELERY + done + 'def upload():\n    app.send_task("scan")'})
    report = system.report("worker")
    assert report.names("breaks") == {"task:scan", "task:done", "db:results"}
    assert report.others("breaks", "task:scan") == {"api:tasks.py:8"}
    assert report.names("unproven") == {"task:idle"}


def test_a_handler_takes_its_subscription_with_it(system):
    main = """
        import pika, handlers
        def main():
            channel = pika.BlockingConnection().channel()
            channel.basic_consume(queue="mail", on_message_callback=handlers.mail)
            channel.basic_consume(queue="sms", on_message_callback=handlers.sms)
        def send():
            channel = pika.BlockingConnection().channel()
            channel.basic_publish(exchange="", routing_key="mail", body=b"")
            channel.basic_publish(exchange="", routing_key="sms", body=b"")
        """
    system.add("a", {"main.py": main, "handlers.py": "def mail(*given): pass\ndef sms(*given): pass"})
    assert system.report("a:handlers.py::sms").names("breaks") == {"amqp:sms"}


def test_only_callers_of_the_method_that_goes_break(system):
    routes = """
        from flask import Flask
        app = Flask(__name__)
        @app.get("/invoices/<id>")
        def show(id): pass
        @app.delete("/invoices/<id>")
        def cancel(id): pass
        """
    calls = """
        def run(id):
            requests.get(f"http://billing/invoices/{id}")
            requests.delete(f"http://billing/invoices/{id}")
            requests.post("https://api.example.com/charges")
        """
    system.add("billing", {"web.py": routes})
    system.add("shop", {"client.py": calls})
    assert system.report("billing:web.py::cancel").others("breaks", "http:billing/invoices/*") == {"shop:client.py:4"}
    report = system.report("shop")
    assert report.names("still_used") == {"http:billing/invoices/*"}
    assert report.names("no_longer_called") == {"http:api.example.com/charges"}
    assert not report["removable"]


def test_deleting_is_not_writing(system):
    feature = sql("INSERT INTO fed VALUES (1)", "DELETE FROM pruned", "INSERT INTO changed VALUES (1)")
    rest = sql("SELECT * FROM fed, pruned, changed", "DELETE FROM fed", "UPDATE changed SET a = 1")
    system.add("a", {"feature.py": feature, "rest.py": rest})
    report = system.report("a:feature.py")
    assert report.names("breaks") == {"db:fed", "db:changed"}
    assert not report.entry("breaks", "db:fed")["doubt"]
    assert "adds none" in report.entry("breaks", "db:changed")["doubt"]


def test_a_view_keeps_its_tables_until_it_can_go_itself(system):
    views = "CREATE VIEW kept AS SELECT * FROM t1;\nCREATE VIEW own AS SELECT * FROM t2;"
    feature = sql("INSERT INTO t1 VALUES (1)", "INSERT INTO t2 SELECT * FROM own")
    system.add("a", {"migrations/001.sql": views, "feature.py": feature, "rest.py": sql("SELECT * FROM kept")})
    report = system.report("a:feature.py")
    assert report.names("breaks") == {"db:t1", "db:kept"}
    assert report.names("removable") == {"db:own", "db:t2"}
    assert [[item["what"] for item in task["items"]] for task in report["checklist"][-2:]] == [["db:own"], ["db:t2"]]


def test_a_link_by_a_setting_alone_is_uncertain(system):
    bucket = 'Bucket=os.environ["BUCKET"], Key="k"'
    system.add("a", {"put.py": f"import os\ndef run():\n    s3.put_object({bucket})"})
    system.add("b", {"get.py": f"import os\ndef run():\n    s3.get_object({bucket})"})
    report = system.report("a")
    assert "guess" in report.entry("breaks", "s3:${BUCKET}")["doubt"]
    assert "may break" in report["answer"]


def test_the_strongest_doubts_come_first(system):
    rest = """
        def run(year):
            db.execute(f"SELECT * FROM {input()}")
            db.execute(f"SELECT * FROM events_{input()}")
            db.execute(f"SELECT * FROM logs_{input()}")
            db.execute("SELECT * FROM archive.notes")
            s3.get_object(Bucket=input(), Key="k")
        """
    feature = sql("INSERT INTO notes SELECT * FROM notes, events_old")
    system.add("a", {"feature.py": feature, "rest.py": rest, "bi/report.js": "//\nquery('select * from notes')"})
    report = system.report("a:feature.py")
    beside = [spot["place"] for spot in report.entry("unproven", "db:notes")["blind_spots"]]
    assert beside == ["a:bi/report.js:2", "a:rest.py:6", "a:rest.py:3"]
    assert report.places("blind_spots") == set(beside)
    assert "wildcard" in report.entry("still_used", "db:events_old")["doubt"]
    assert "look at a:bi/report.js:2" in system.text("a:feature.py")


def test_a_file_that_cannot_be_read_keeps_what_it_names(system):
    broken = '<<<<<<< ours\ndao.load()\ndb.execute("SELECT * FROM direct")\n'
    feature = "import dao\n" + sql("SELECT * FROM direct, free") + "    dao.load()"
    dao = 'def load():\n    db.execute("SELECT * FROM shared")'
    system.add("a", {"feature.py": feature, "dao.py": dao, "broken.py": broken})
    report = system.report("a:feature.py")
    assert report.names("still_used") == {"db:shared"}
    assert not report["removable_code"]
    assert report.entry("unproven", "db:direct")["blind_spots"][0]["place"] == "a:broken.py:4"
    assert report.names("removable") == {"db:free"}
    assert system.run("a:feature.py", "--strict").exit_code == 1
    assert "unread" in {spot["kind"] for spot in system.report("a:broken.py")["blind_spots"]}


def test_logs_show_traffic_and_unscanned_traffic_blocks_removal(shop, tmp_path):
    when = "first: 2026-03-01T00:00:00Z, last: 2026-03-09T10:00:00Z"
    log = tmp_path / "runtime.tsv"
    log.write_text(
        f"db:reviews\tnightly.py:4 (SELECT)\tstats:nightly.py\t1\tcount: 1200, {when}\n"
        f"db:drafts\tSELECT\tapp:metabase\t1\tcount: 7, {when}\n"
        f"db:clicks\tSELECT\tapp:metabase\t1\tcount: 7, {when}\n"
    )
    report = shop.report("shop:shop/reviews", "--runtime", log)
    seen = {"status": "live", "count": 1200, "last_seen": "2026-03-09T10:00:00Z"}
    assert report.entry("breaks", "db:reviews")["others"][0]["traffic"] == seen
    assert not report["removable"] and not report["unread_writers"]
    assert [use["place"] for use in report.entry("still_used", "db:drafts")["unscanned"]] == ["app:metabase"]
    assert "live, 1,200 times, last 2026-03-09 10:00 UTC" in shop.text("shop:shop/reviews", "--runtime", log)


def test_the_features_own_traffic_does_not_block_removal(shop, tmp_path):
    log = tmp_path / "runtime.tsv"
    log.write_text("shop:shop/dao.py\tshop/dao.py:7 (INSERT)\tdb:drafts\t1\tcount: 3\n")
    drafts = shop.report("shop:shop/reviews", "--runtime", log).entry("removable", "db:drafts")
    assert drafts["traffic"]["count"] == 3


def test_a_table_that_only_a_command_will_still_fill_is_pointed_out(shop):
    shop.add("tools", {"load.py": "import click\n@click.command()\n" + sql("INSERT INTO reviews VALUES (1)")})
    notes = shop.report("shop:shop/reviews").entry("still_used", "db:reviews")["notes"]
    assert notes == ["only command run will still insert into it"]


def test_a_materialised_view_needs_its_refresh(system):
    files = {
        "schema.sql": "CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM loans;",
        "refresh.py": 'db.execute("REFRESH MATERIALIZED VIEW totals")',
        "report.py": 'db.execute("SELECT * FROM totals")',
    }
    system.add("library", files)
    assert system.report("library:refresh.py").others("breaks", "db:totals") == {"library:report.py:2"}
