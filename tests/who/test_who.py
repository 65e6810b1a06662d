import json
import re
import shlex
from pathlib import Path

import pytest

from analyzer import api
from tests.helpers import dfg, git_repository

ROOT = Path(__file__).parent.parent.parent

SHOP = {
    "schema.sql": "CREATE TABLE users (id int, email text);\nCREATE TABLE idle (id int);",
    "migrations/002.sql": "UPDATE users SET email = lower(email);",
    "names.py": 'import os\nPREFIX = "audit"\nBUCKET = os.environ["BUCKET"]\n',
    "docker-compose.yml": "services:\n  web:\n    build: .\n    environment:\n      BUCKET: lake\n",
    "store.py": "import sqlite3\ndef run(sql):\n    sqlite3.connect('a').execute(sql)\n",
    "models.py": """
        import sqlalchemy as sa, sqlalchemy.orm
        class Member(sa.orm.declarative_base()):
            __tablename__ = "users"
            id = sa.Column(sa.Integer, primary_key=True)
            address = sa.Column("email", sa.Text)
        """,
    "web.py": """
        import boto3, celery, flask, redis
        from names import BUCKET, PREFIX
        from store import run
        app = flask.Flask("shop")
        @app.get("/users/<key>")
        def show(key):
            redis.Redis().get(f"cart:{key}")
            return address()
        @app.post("/users/<key>")
        def save(key):
            run(f"INSERT INTO {PREFIX}_log_{input()} VALUES ('hunter2')")
            boto3.client("s3").put_object(Bucket=BUCKET, Key="raw/a")
            boto3.client("s3").put_object(Bucket=BUCKET, Key="clean/a")
        def address():
            return run("SELECT email FROM users")
        @celery.shared_task
        def remind():
            address()
        """,
}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    git_repository(folder / "shop", SHOP)
    job = "import sqlite3\nsqlite3.connect('a').execute('INSERT INTO users (id) VALUES (1)')\n"
    git_repository(folder / "crm", {"job.py": job, "dump.rb": 'db.exec("SELECT id FROM users")'})
    return folder


@pytest.fixture(scope="module")
def scanned(system):
    return api.scan(system, columns=True, options=api.Options(jobs=1))


def ask(name, *more):
    result = dfg("who", name, *more, "--format", "json", "-j1")
    assert result.exit_code == 0, result.stderr
    (answer,) = json.loads(result.stdout)["resources"]
    return answer


def test_it_lists_the_users_with_their_entries_and_then_the_doubts(system):
    answer = ask("users", system)
    assert [each["place"] for each in answer["writers"]] == ["crm:job.py:2"]
    (reader,) = answer["readers"]
    assert (reader["place"], reader["function"]) == ("shop:web.py:15", "address")
    assert {each["what"] for each in reader["entries"]} == {"route GET /users/*", "task web.remind"}
    assert [each["place"] for each in answer["migrations"]] == ["shop:migrations/002.sql:1"]
    assert "crm:dump.rb:1" in [each["place"] for each in answer["blind_spots"]]


def test_a_view_that_is_listed_as_a_reader_is_no_doubt_too(tmp_path):
    schema = "CREATE TABLE users (id int);\nCREATE VIEW active AS SELECT id FROM users;"
    git_repository(tmp_path / "shop", {"schema.sql": schema, "report.sql": "SELECT id FROM active;"})
    answer = ask("db:users", tmp_path / "shop")
    assert [each["place"] for each in answer["readers"]] == ["shop:schema.sql:2"]
    assert answer["blind_spots"] == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, ["db:users"]) for name in ("db:users", "Users", "public.users", "Member", " DB:public.Users ")),
        *((name, ["db:users#email"]) for name in ("users#email", "users.email", "email", "Member.address")),
        *((name, ["http:shop/users/*"]) for name in ("/users/7", "/users/{id}", "https://a.example/users/7?x=1")),
        *((name, ["task:web.remind"]) for name in ("remind", "task:remind")),
        ("users#*", ["db:users#email", "db:users#id"]),
        ("i*e", ["db:idle"]),
        ("cart:42", ["redis:cart:*"]),
        ("lake", ["s3:lake"]),
    ],
)
def test_a_name_may_be_typed_in_many_ways(scanned, name, meant):
    assert [each.resource for each in api.who(name, scanned).answers] == meant


@pytest.mark.parametrize(("name", "line"), [("POST /users/7", 9), ("s3://lake/clean/", 13)])
def test_a_method_or_prefix_narrows_the_answer(scanned, name, line):
    (answer,) = api.who(name, scanned).answers
    assert [each.flow.line for each in (*answer.writers, *answer.readers)] == [line]


@pytest.mark.parametrize("name", ["usres", "db:usres"])
def test_an_unknown_name_gives_the_nearest(system, name):
    result = dfg("who", name, system)
    assert result.exit_code == 2
    assert "the nearest names are:\n  db:users\n" in result.stderr


def test_the_current_folder_is_the_default(system, monkeypatch):
    monkeypatch.chdir(system)
    assert dfg("who", "idle").stdout.startswith("db:idle: 0 writers, 0 readers\n  defined at shop:schema.sql:2\n")


def test_why_gives_the_calls_and_the_parts_of_the_name(system):
    why = ask("db:audit_log_*", system, "--why")["writers"][0]["why"]
    assert [(each["what"].partition(",")[0], each["place"]) for each in why["calls"]] == [
        ("route POST /users/*", "shop:web.py:9"),
        ("save names db:audit_log_*", "shop:web.py:11"),
        ("save calls run", "shop:web.py:11"),
        ("run: INSERT db:audit_log_*", "shop:store.py:3"),
    ]
    assert [tuple(each.values()) for each in why["name"]] == [
        ("audit", "written in PREFIX", "shop:names.py:2"),
        ("log", "written in the statement", "shop:web.py:11"),
        ("*", "known only at run time", ""),
    ]
    assert "hunter2" not in json.dumps(why)


def test_why_finds_the_value_of_a_setting(system):
    (part,) = ask("lake", system, "--why")["writers"][0]["why"]["name"]
    assert tuple(part.values()) == ("lake", "from the setting BUCKET", "shop:docker-compose.yml:5")


def test_a_stored_scan_has_the_same_users_and_says_what_it_lacks(system, tmp_path):
    stored = tmp_path / "scan.tsv"
    dfg("scan", system, "-o", stored)
    (reader,) = ask("users", stored, "--why")["readers"]
    assert {each["what"] for each in reader["entries"]} == {"route GET /users/*", "task web.remind"}
    assert reader["why"]["calls"][-1]["place"] == "shop:store.py:3"
    assert "holds no code" in dfg("who", "users", stored, "--why").stdout
    assert "dfg scan --columns" in dfg("who", "users#email", stored).stderr


def test_logs_add_the_traffic_and_outside_users():
    answer = ask("products", ROOT / "fixtures/repos", "--runtime", ROOT / "fixtures/runtime.tsv")
    assert answer["traffic"]["status"] == answer["readers"][0]["traffic"]["status"] == "live"
    assert "backoffice:restock.py:10" in [each["place"] for each in answer["unscanned"]]


def test_colour_changes_nothing_else_and_stays_out_of_pipes_and_files(system, tmp_path):
    forced = {"FORCE_COLOR": "1", "NO_COLOR": None}
    plain, coloured = (dfg("who", "users", system, env=env).stdout for env in ({"FORCE_COLOR": None}, forced))
    assert coloured != plain == re.sub(r"\x1b\[\d+m", "", coloured)
    dfg("who", "users", system, "-o", tmp_path / "out", env=forced)
    assert (tmp_path / "out").read_text() == plain == dfg("who", "users", system, env=forced | {"NO_COLOR": "1"}).stdout


def test_markdown_shows_names_as_code(system):
    assert dfg("who", "users", system, "--format", "markdown").stdout.startswith("## `db:users`: 1 writer, 1 reader\n")


def test_the_shell_completes_the_names_of_the_last_answer(system, monkeypatch):
    def completed(word):
        env = {"_DFG_COMPLETE": "bash_complete", "COMP_WORDS": f"dfg who {word}", "COMP_CWORD": "2"}
        return [line.removeprefix("plain,") for line in dfg(env=env).stdout.split()]

    monkeypatch.chdir(system)
    dfg("who", "idle")
    assert completed("us") == ["users"]
    assert completed("db:users#e") == ["db:users#email"]
    assert completed("cart") == []


def test_the_manuals_examples_are_what_the_command_prints(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```console\n\$ dfg (.*?)\n(.*?)```", (ROOT / "docs/who.md").read_text(), re.DOTALL)
    assert len(examples) == 2
    for command, shown in examples:
        assert dfg(*shlex.split(command)).stdout == shown
