"""Scan, ingest and diff: a flow that a log lacks is dead only if that log would have shown it."""

import json
from datetime import date, timedelta

import pytest

from tests.helpers import dfg, scan, write_files
from tests.logs.samples import MANY_WORDS, access_line, monitor_lines

DAO = """
    import psycopg
    db = psycopg.connect()
    def books(): db.execute("SELECT * FROM books")
    def fines(): db.execute("SELECT * FROM fines")
    def lend(): db.execute("INSERT INTO loans VALUES (1)")
    def hold(): db.execute("INSERT INTO holds VALUES (1)")
"""
READ, WRITE = "statement: SELECT * FROM books", "statement: INSERT INTO loans VALUES (1)"


def postgres(*messages, days=40):
    """The same messages every day. One may start with its own user and severity."""
    lines = [each if ":  " in each[:30] else f"desk@library LOG:  {each}" for each in messages]
    dates = (date(2026, 1, 1) + timedelta(days=day) for day in range(days))
    return "".join(f"{day} 10:00:00.000 UTC [41] {line}\n" for day in dates for line in lines)


def dead(folder, files, *logs):
    static = scan(write_files(folder / "library", files), "--no-cache").stdout
    (folder / "static.tsv").write_text(static)
    paths = [folder / f"{at}.log" for at in range(len(logs))]
    for path, log in zip(paths, logs, strict=True):
        path.write_text(log)
    # Through a history, which must keep all that the verdicts rest on.
    history = dfg("aggregate", "-", stdin=dfg("ingest", *paths).stdout).stdout
    flows = json.loads(dfg("diff", folder / "static.tsv", "-", "--format", "json", stdin=history).stdout)["flows"]
    return {flow["resource"] for flow in flows if flow["verdict"] == "dead"}


def timed(milliseconds, *messages):
    return [f"duration: {milliseconds:.3f} ms  {each}" for each in messages]


BOTH = {"db:fines", "db:holds"}
POSTGRES = {
    "everything": ([READ, WRITE], BOTH),
    "every duration": ([*timed(0.02, "statement: BEGIN"), *timed(7, READ, WRITE, "statement: COMMIT")], BOTH),
    "everything, and the durations of slow ones": ([READ, "duration: 900.000 ms", WRITE], BOTH),
    "a harmless reload": (['parameter "log_statement_sample_rate" changed to "1"', READ, WRITE], BOTH),
    "a threshold": (timed(1.2, READ, WRITE), set()),
    "changes, and slow reads": ([WRITE, *timed(300, READ)], {"db:holds"}),
    "a threshold for one role only": ([*timed(300, READ, WRITE), f"psql@library LOG:  {READ}"], set()),
    "DDL": (["statement: CREATE TEMP TABLE t AS SELECT * FROM books", "statement: SELECT * INTO u FROM books"], set()),
    "DDL with changes in it": (["statement: ALTER TABLE loans ADD x int; INSERT INTO loans VALUES (1)"], set()),
    "sampled transactions": (['parameter "log_transaction_sample_rate" changed to "0.1"', READ, WRITE], set()),
    "logging reset": (['parameter "log_statement" removed from configuration file, reset to default', READ], set()),
    "a threshold set in SQL": (["statement: ALTER ROLE desk SET log_min_duration_statement TO '1s'", READ], set()),
    "a sample, by its unpaired transactions": (
        timed(0.1, "statement: COMMIT", READ, "statement: BEGIN", "statement: COMMIT", WRITE),
        set(),
    ),
    "durations with no text": (["duration: 0.200 ms", *timed(0.3, READ)], set()),
    "a failing statement": (
        [
            READ,
            WRITE,
            "desk@library ERROR:  deadlock detected",
            "desk@library STATEMENT:  INSERT INTO holds VALUES (1)",
        ],
        {"db:fines"},
    ),
    "a logged statement that then fails": (
        [READ, WRITE, "statement: SELECT * FROM fines", "desk@library ERROR:  permission denied"],
        {"db:holds"},
    ),
    "a statement whose text was on the next line": ([READ, WRITE, "statement: "], set()),
    "a statement that breaks off": ([READ, WRITE, "statement: WITH due AS ("], set()),
    "a select list alone": ([READ, WRITE, "statement: SELECT fines.id AS fines_id "], set()),
    "a ping among whole statements": ([READ + "\n\tWHERE id = 1", WRITE, "statement: "], BOTH),
    "queries of no table": ([READ, WRITE, "statement: SELECT current_user", "statement: SELECT now(), 1"], BOTH),
    "a select list cut off": ([READ + "\n\tWHERE id = 1", WRITE, "statement: SELECT f.id,\n\tf.amou"], set()),
    "a subquery cut off": ([WRITE, READ + "\n\tWHERE id IN (SELECT book FR"], set()),
    "a mark of cutting": ([WRITE, READ + " b JOIN fi..."], set()),
    "values cut off": ([READ, WRITE + ", (2), ('abc"], BOTH),
    "whole statements with odd ends": ([READ + ' AS "b(" ORDER BY b.set', WRITE[:-10] + "DEFAULT VALUES"], BOTH),
    "an error about another table": ([READ, WRITE, "desk@library ERROR:  permission denied for table fines"], set()),
    "an error with no statement": ([READ, WRITE, 'desk@library ERROR:  syntax error at or near ")"'], set()),
    "an error of the statement before it": (
        [READ, WRITE, "statement: SELECT * FROM fines", 'desk@library ERROR:  relation "fines" does not exist'],
        {"db:holds"},
    ),
    "an error of the server's own": ([*timed(0.1, READ, WRITE), "@ ERROR:  canceling autovacuum task"], BOTH),
    "a skipped line": ([READ, WRITE + "\nFROM fines"], set()),
}


@pytest.mark.parametrize(("messages", "expected"), POSTGRES.values(), ids=POSTGRES)
def test_postgres(tmp_path, messages, expected):
    assert dead(tmp_path, {"dao.py": DAO}, postgres(*messages)) == expected


def test_sampling_goes_on_after_rotation(tmp_path):
    first = postgres('parameter "log_min_duration_sample" changed to "0"', *timed(0.1, READ), days=1)
    assert not dead(tmp_path, {"dao.py": DAO}, first, postgres(*timed(0.1, READ)))


@pytest.mark.parametrize(("statement", "expected"), [("SET NAMES utf8", {"db:fines"}), ("SET sql_log_off = ON", set())])
def test_mysql_turned_off(tmp_path, statement, expected):
    log = "".join(f"2026-03-01T10:00:00.123456Z\t    8 Query\t{sql}\n" for sql in ("SELECT * FROM books", statement))
    assert dead(tmp_path, {"dao.py": DAO.replace("psycopg", "pymysql")}, log) == expected


@pytest.mark.parametrize(("calls", "expected"), [((9, 50, 7, 1, 3), {"db:fines"}), ((50, 9, 7, 3, 2), set())])
def test_the_top_of_pg_stat_statements(tmp_path, calls, expected):
    export = "query,calls\n" + "".join(f"SELECT c{count} FROM books,{count}\n" for count in calls)
    assert dead(tmp_path, {"dao.py": DAO}, export) == expected


def test_another_engine(tmp_path):
    places = 'import sqlite3\ndef near(): sqlite3.connect("geo.db").execute("SELECT * FROM places")\n'
    assert dead(tmp_path, {"dao.py": DAO, "geo.py": places}, postgres(READ)) == {"db:fines"}


def test_a_repository_on_another_engine_with_a_table_of_the_same_name(tmp_path):
    assert not dead(tmp_path, {"dao.py": DAO.replace("psycopg", "pymysql")}, postgres(READ))


def test_a_query_that_is_built_in_one_place_and_run_in_another(tmp_path):
    files = {
        "desk/__init__.py": "",
        "desk/models.py": """
            from django.db import models
            class Loan(models.Model): pass
            class Fine(models.Model): pass
            def overdue(): return Loan.objects.filter(id=1)
            def fines(): return Fine.objects.filter(id=1)
        """,
    }
    log = postgres("statement: SELECT * FROM desk_loan /*file='desk/views.py%3A9'*/")
    assert dead(tmp_path, files, log) == {"db:desk_fine"}


def routes(*paths):
    views = "".join(f'@app.get("{path}")\ndef view{at}(): pass\n' for at, path in enumerate(paths))
    return {"web.py": "from flask import Flask\napp = Flask(__name__)\n" + views}


@pytest.mark.parametrize("status", [101, 302, 401, 404, 500])
def test_a_route_that_never_answers_200(tmp_path, status):
    log = access_line("GET /books") + access_line("GET /go/7", status)
    assert dead(tmp_path, routes("/books", "/go/<code>", "/old"), log) == {"http:library/old"}


def test_a_masked_path(tmp_path):
    files = routes("/books", "/opac", "/feeds/marcxml/new", "/feeds/print/new", "/report-<year>", "/old")
    log = "".join(access_line(f"GET {path}") for path in ("/books", "/opac", "/feeds/marcxml/new", "/report-2026"))
    assert dead(tmp_path, files, log) == {"http:library/feeds/print/new", "http:library/old"}


@pytest.mark.parametrize(("tags", "expected"), [(["7"], {"http:library/tags/export"}), (MANY_WORDS, set())])
def test_a_word_among_too_many(tmp_path, tags, expected):
    log = "".join(access_line(f"GET /tags/{tag}") for tag in tags)
    assert dead(tmp_path, routes("/tags/<tag>", "/tags/export"), log) == expected


def test_what_a_redis_log_cannot_show(tmp_path):
    program = """
        import redis
        from django.core.cache import cache
        store = redis.Redis()
        def books(): store.get("books")
        def masked(): store.get("opac")
        def masked_in_part(member): store.get(f"marcxml:{member}:new")
        def listen(): store.pubsub().subscribe("returns")
        def menu(): cache.get("menu")
        def old(): store.get("fines")
    """
    log = monitor_lines(["GET", "books"], ["GET", "opac"], ["GET", "marcxml:7:new"])
    assert dead(tmp_path, {"keys.py": program}, log) == {"redis:fines"}


FINES = 'db.execute("SELECT * FROM fines")'
BEAT = f"""
@app.task(name="fines")
def fines(): {FINES}
app.conf.beat_schedule = {{"fines": {{"task": "fines", "schedule": %s}}}}
"""
SCHEDULER = "from apscheduler.schedulers.background import BackgroundScheduler\njobs = BackgroundScheduler()\n"
STARTS = {
    "a route": (f'@web.get("/fines")\ndef fines(): {FINES}', 1),
    "a task that a route sends": (f'@app.task\ndef fines(): {FINES}\n@web.get("/")\ndef home(): fines.delay()', 1),
    "a task that nothing sends": (f"@app.task\ndef fines(): {FINES}", 35),
    "a command": (f"@click.command()\ndef fines(): {FINES}", 35),
    "a script": (f'def fines(): {FINES}\nif __name__ == "__main__": fines()', 35),
    "a script with no guard": (f"def fines(): {FINES}\nfines()", 35),
    "a script with no function": (FINES, 35),
    "an unknown scheduler": (f"import clock\n@clock.often\ndef fines(): {FINES}", 35),
    "a schedule that cannot be read": (BEAT % "click.when()", 35),
    "hourly": (BEAT % "60 * 60", 2),
    "an interval": (BEAT % "timedelta(days=10)", 11),
    "weekly": (BEAT % 'crontab(0, 7, "mon")', 8),
    "quarterly": (BEAT % 'crontab(minute=0, hour=0, day_of_month=1, month_of_year="*/3")', 93),
    "the first Monday of a quarter": (BEAT % 'crontab(0, 0, "mon", "1-7", "1,4,7,10")', 99),
    "a schedule beside a route": (BEAT % "timedelta(weeks=1)" + '@web.get("/")\ndef home(): fines()', 8),
    "a job that is added": (f'{SCHEDULER}def fines(): {FINES}\njobs.add_job(fines, "cron", month=1)', 367),
    "a job with a trigger": (f"{SCHEDULER}def fines(): {FINES}\njobs.add_job(fines, IntervalTrigger(days=40))", 41),
    "a decorator's calendar": (f'import jobs\n@jobs.scheduled_job("cron", month=1)\ndef fines(): {FINES}', 367),
}
PREAMBLE = """
import click, flask, psycopg
from datetime import timedelta
from celery import Celery
from celery.schedules import crontab
app, web, db = Celery(), flask.Flask(__name__), psycopg.connect()
def books(): db.execute("SELECT * FROM books")
"""


@pytest.mark.parametrize(("program", "days"), STARTS.values(), ids=STARTS)
def test_the_log_must_span_the_period(tmp_path, program, days):
    files = {"jobs_and_views.py": PREAMBLE + program}
    assert dead(tmp_path, files, postgres(READ, days=days)) == {"db:fines"}
    assert days == 1 or not dead(tmp_path, files, postgres(READ, days=days - 1))


@pytest.mark.parametrize(("missing", "expected"), [(4, {"db:fines"}), (5, set())])
def test_a_gap_inside_one_log(tmp_path, missing, expected):
    lines = postgres(READ, days=50).splitlines(keepends=True)
    assert dead(tmp_path, {"job.py": PREAMBLE + FINES}, "".join(lines[:20] + lines[20 + missing :])) == expected


def test_days_with_a_gap_between_them_do_not_add_up(tmp_path):
    month = postgres(READ, days=25)
    assert not dead(tmp_path, {"job.py": PREAMBLE + FINES}, month, month.replace("2026-01", "2026-03"))


@pytest.mark.parametrize(
    "starter", [{"pyproject.toml": '[project.scripts]\nf = "dao:fines"'}, {"settings.py": 'JOBS = ["dao.fines"]'}]
)
def test_a_function_that_packaging_or_a_setting_starts(tmp_path, starter):
    assert not dead(tmp_path, {"dao.py": DAO} | starter, postgres(READ, days=34))


@pytest.mark.parametrize(
    ("schedule", "command", "days"),
    [
        ("0 0 1 * *", '[python, -c, "from jobs.close import run; run()"]', 35),
        ("{{ .Values.when }}", '[python, -c, "import jobs.close; jobs.close.run()"]', 35),
        ("0 0 1 */3 *", "[python, -m, jobs.main]", 93),
        ("@yearly", '["python", "manage.py", "settle"]', 367),
    ],
)
def test_what_a_kubernetes_cron_job_starts(tmp_path, schedule, command, days):
    files = {
        "dao.py": PREAMBLE,
        "jobs/close.py": f"from dao import db\ndef run(): {FINES}",
        "deploy/close.yaml": f'kind: CronJob\nspec:\n  schedule: "{schedule}"\n  command: {command}',
    }
    if "-m" in command:
        files["jobs/main.py"] = "from jobs.close import run\nrun()"
    if "settle" in command:
        files["jobs/management/commands/settle.py"] = """
            from django.core.management.base import BaseCommand
            from jobs.close import run
            class Command(BaseCommand):
                def handle(self): run()
        """
    assert dead(tmp_path, files, postgres(READ, days=days)) == {"db:fines"}
    assert not dead(tmp_path, files, postgres(READ, days=days - 1))


def test_a_lazy_query_of_peewee(tmp_path):
    models = "import peewee\nclass Loan(peewee.Model): pass\ndef overdue(): return Loan.select()\n"
    log = postgres("statement: SELECT * FROM loan /*file='views.py%3A9'*/")
    assert not dead(tmp_path, {"models.py": models}, log)


def test_what_a_called_routine_does(tmp_path):
    routine = "CREATE PROCEDURE waive() LANGUAGE sql AS $$ DELETE FROM fees $$;"
    files = {"dao.py": DAO + '    def waive(): db.execute("CALL waive()")', "waive.sql": routine}
    assert dead(tmp_path, files, postgres(READ, WRITE, "statement: CALL waive()")) == BOTH


@pytest.mark.parametrize(("routers", "expected"), [('["desk.Router"]', set()), ("[]", {"db:desk_fine"})])
def test_a_router_may_send_a_model_to_another_server(tmp_path, routers, expected):
    server = {"ENGINE": "django.db.backends.postgresql"}
    files = {
        "settings.py": f"DATABASES = { {'default': server, 'money': server} }\nDATABASE_ROUTERS = {routers}",
        "desk/__init__.py": "",
        "desk/models.py": """
            from django.db import models
            class Loan(models.Model): pass
            class Fine(models.Model): pass
            def loans(): return list(Loan.objects.all())
            def fines(): return list(Fine.objects.all())
        """,
    }
    assert dead(tmp_path, files, postgres("statement: SELECT * FROM desk_loan")) == expected


def test_a_connection_of_which_the_log_has_nothing(tmp_path):
    models = """
        from django.db import connections, models
        class Loan(models.Model): pass
        class Fine(models.Model): pass
        class Hold(models.Model): pass
        def loans(): return list(Loan.objects.all())
        def fines(): return list(Fine.objects.all())
        def holds():
            rows = Hold.objects.using("archive")
            return list(rows)
        def fees():
            with connections["archive"].cursor() as cursor:
                cursor.execute("SELECT * FROM fees")
    """
    files = {"desk/__init__.py": "", "desk/models.py": models}
    loans, holds = "statement: SELECT * FROM desk_loan", "statement: SELECT * FROM desk_hold"
    assert dead(tmp_path, files, postgres(loans)) == {"db:desk_fine"}
    assert dead(tmp_path, files, postgres(loans, holds)) == {"db:desk_fine", "db:fees"}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("CREATE TABLE fines PARTITION OF books DEFAULT", set()),
        ("CREATE TABLE books (f int REFERENCES fines)", {"db:fines"}),
    ],
)
def test_a_use_through_the_schema(tmp_path, schema, expected):
    assert dead(tmp_path, {"dao.py": DAO, "schema.sql": schema}, postgres(READ)) == expected


def test_a_mention_counts_only_where_no_log_would_show_it(tmp_path):
    script = {"report.rb": 'db.exec("SELECT * FROM fines")'}
    assert dead(tmp_path / "a", {"dao.py": DAO} | script, postgres(READ)) == {"db:fines"}
    write_files(tmp_path / "b", {"library/dao.py": DAO, "stats/a.py": "", "stats/report.rb": script["report.rb"]})
    (tmp_path / "static.tsv").write_text(scan(tmp_path / "b/library", tmp_path / "b/stats").stdout)
    runtime = dfg("ingest", "-", stdin=postgres(READ)).stdout
    flows = json.loads(dfg("diff", tmp_path / "static.tsv", "-", "--format", "json", stdin=runtime).stdout)["flows"]
    fines = next(flow for flow in flows if flow["resource"] == "db:fines")
    assert fines["verdict"] == "no-evidence"
    assert "stats:report.rb:1" in fines["reason"]


ROUTED = """
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql"}, "b": {"ENGINE": "django.db.backends.sqlite3"}}
    DATABASE_ROUTERS = ["routers.ByApplication"]
"""
PLACES = "class Place(Model):\n    class Meta: {}\ndef near(): return list(Place.{})\n"


@pytest.mark.parametrize(
    "files",
    [
        {"geo.py": "from peewee import *\n" + PLACES.format("database = SqliteDatabase('geo.db')", "select()")},
        {
            "settings.py": ROUTED,
            "geo/models.py": "from django.db.models import Model\n" + PLACES.format("pass", "objects.all()"),
            "raw.py": "from django.db import connection\nconnection.cursor().execute('SELECT * FROM books')",
        },
    ],
    ids=["peewee", "a database router"],
)
def test_a_model_on_another_engine(tmp_path, files):
    assert dead(tmp_path, {"dao.py": DAO} | files, postgres(READ)) == {"db:fines"}


def test_a_route_behind_a_proxys_prefix(tmp_path):
    log = access_line("GET /books") + access_line("GET /api/loans/7")
    assert dead(tmp_path, routes("/books", "/loans/<id>", "/old"), log) == {"http:library/old"}


def test_a_shared_name_does_not_show_whose_database_was_logged(tmp_path):
    own = {"dao.py": DAO, "migrations/1.sql": "CREATE TABLE books (id int)"}
    static = scan(write_files(tmp_path / "north", own), write_files(tmp_path / "south", own)).stdout
    (tmp_path / "static.tsv").write_text(static)
    runtime = dfg("ingest", "-", stdin=postgres(READ).replace("desk@library ", "")).stdout
    report = json.loads(dfg("diff", tmp_path / "static.tsv", "-", "--format", "json", stdin=runtime).stdout)
    assert {flow["verdict"] for flow in report["flows"] if flow["resource"] == "db:fines"} == {"no-evidence"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("deploy/crontab", "# 0 3 * * * python close.py\n0\t3\t1\t*/3\t*\tcd /srv && python close.py\r\n"),
        (".github/workflows/close.yml", "on:\n  schedule:\n    - cron: '0 3 1 */3 *'\nrun: python close.py"),
        ("close.yaml", "kind:\xa0CronJob\n# schedule: 0 3 * * *\nschedule: >-\n  0 3 1 */3 *\nargs: [close.py]"),
    ],
)
def test_other_ways_to_write_a_cron_job(tmp_path, path, text):
    files = {"dao.py": PREAMBLE, "close.py": f"from dao import db\n{FINES}", path: text}
    assert not dead(tmp_path, files, postgres(READ, days=60))
    assert dead(tmp_path, files, postgres(READ, days=93)) == {"db:fines"}


def test_a_statement_whose_first_line_is_whole_sql(tmp_path):
    files = {"dao.py": DAO.replace("FROM books", "FROM books\\nJOIN authors USING (id)")}
    assert dead(tmp_path, files, postgres(READ, WRITE)) == BOTH
    files["other.py"] = 'from dao import db\ndef shelf(): db.execute("SELECT * FROM books")'
    assert dead(tmp_path, files, postgres(READ, WRITE)) == {*BOTH, "db:authors"}


def test_a_script_that_only_reads_its_key(tmp_path):
    program = "import redis\nr = redis.Redis()\ndef a(sha): r.set('cart', r.evalsha(sha, 1, 'quota'))"
    commands = ['10.0.0.1:5] "EVALSHA" "abc" "1" "quota"', 'lua] "GET" "quota"', '10.0.0.1:5] "SET" "cart" "1"']
    assert not dead(tmp_path, {"a.py": program}, "".join(f"1772359200.1 [0 {each}\n" for each in commands))


def test_a_failed_statement_after_another_sessions_line(tmp_path):
    failure = "2026-01-01 10:00:00.000 UTC [42] desk@library STATEMENT:  INSERT INTO holds VALUES (1)\n"
    assert dead(tmp_path, {"dao.py": DAO}, postgres(READ, WRITE) + failure) == {"db:fines"}


def test_a_url_that_pandas_is_given(tmp_path):
    places = 'import pandas\ndef places(): pandas.read_sql("SELECT * FROM places", "sqlite:///places.db")'
    assert dead(tmp_path, {"dao.py": DAO, "places.py": places}, postgres(READ, WRITE)) == BOTH


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("db1 systemd-journald[300]: Suppressed 5120 messages from postgresql.service", set()),
        ("heroku[logplex]: Error L10 (output buffer overflow): 500 messages dropped", set()),
        ("db1 systemd-journald[300]: Journal started", BOTH),
    ],
)
def test_a_collector_that_drops_messages(tmp_path, line, expected):
    lines = [f"db1 postgres[41]: {each}" for each in postgres(READ, WRITE).splitlines()]
    log = "".join(f"2026-01-01T10:00:00+00:00 {each}\n" for each in (*lines, line))
    assert dead(tmp_path, {"dao.py": DAO}, log) == expected


def test_sampling_goes_on_in_logs_that_are_ingested_apart(tmp_path):
    (tmp_path / "static.tsv").write_text(scan(write_files(tmp_path / "library", {"dao.py": DAO})).stdout)
    first = postgres('parameter "log_statement_sample_rate" changed to "0.1"', READ, days=1)
    (tmp_path / "first.tsv").write_text(dfg("ingest", "-", stdin=first).stdout)
    later = dfg("ingest", "-", stdin=postgres(READ, WRITE)).stdout
    arguments = ("diff", tmp_path / "static.tsv", tmp_path / "first.tsv", "-", "--fail-on", "dead")
    assert dfg(*arguments, stdin=later).exit_code == 0
    assert dfg(*arguments, "--since", "2026-01-02", stdin=later).exit_code == 1


def test_two_engines_in_one_file(tmp_path):
    program = """
        import psycopg, sqlite3
        server = psycopg.connect()
        db = server.cursor()
        def books(): db.execute("SELECT * FROM books")
        def fines(): db.execute("SELECT * FROM fines")
        def holds(): psycopg.connect("").cursor().execute("SELECT * FROM holds")
        def places(): sqlite3.connect("places.db").execute("SELECT * FROM places")
        def shelves(either): either.execute("SELECT * FROM shelves")
    """
    assert dead(tmp_path, {"dao.py": program}, postgres(READ)) == BOTH
