"""Two repositories that each create `users` have two tables."""

import json

import pytest

from tests.check.scenes import Scene, runs
from tests.helpers import dfg, write_files

CREATE = {"migrations/001.sql": "CREATE TABLE users (id int);"}
READ, WRITE = runs("SELECT id FROM users"), runs("INSERT INTO users VALUES (1)")


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, CREATE | {"add.py": WRITE}, wiki=CREATE | {"show.py": READ})


def answers(scene):
    """What `unused`, `impact`, `docs` and a diagram say: each is true if it joins the two repositories."""
    unused = json.loads(dfg("unused", scene.system, "--format", "json").stdout)
    impact = json.loads(dfg("impact", scene.system, "--remove", "shop:add.py", "--format", "json").stdout)
    stored = scene.stored()
    return [
        not unused["written_never_read"] and not unused["read_never_written"],
        impact["verdict"] == "breaks",
        "| **wiki** | **shop** |" in dfg("docs", stored).stdout,
        dfg("render", stored, "--format", "dot").stdout.count('label="db:') == 1,
    ]


def test_no_report_joins_them(scene):
    assert answers(scene) == [False] * 4
    assert scene.check({"add.py": None}).quiet
    assert "wiki has its own table of this name" in scene.run({"migrations/002.sql": "DROP TABLE users;"}).stdout


def test_one_database_joins_them(scene):
    write_files(scene.system, {"dfg.toml": 'database = "main_db"'})
    assert answers(scene) == [True] * 4
    assert scene.check({"add.py": None}).errors == ["last-writer db:main_db.users add.py:4 -> wiki:show.py:4"]


def test_the_other_tables_writer_supplies_nobody(tmp_path):
    scene = Scene(tmp_path, CREATE | {"add.py": WRITE, "show.py": READ}, wiki=CREATE | {"add.py": WRITE})
    assert scene.check({"add.py": None}).errors == ["last-writer db:users add.py:4 -> shop:show.py:4"]


def test_a_third_repository_may_mean_either(tmp_path):
    scene = Scene(tmp_path, CREATE, wiki=CREATE, stats={"show.py": READ})
    verdict = scene.check({"migrations/002.sql": "DROP TABLE users;"})
    assert verdict.errors == ["table-dropped db:users migrations/002.sql:1 -> stats:show.py:4"]


def test_programs_that_both_create_it_if_it_is_missing_share_it(tmp_path):
    create = {"start.py": runs("CREATE TABLE IF NOT EXISTS users (id int)")}
    assert answers(Scene(tmp_path, create | {"add.py": WRITE}, wiki=create | {"show.py": READ})) == [True] * 4


def test_a_view_can_focus_on_the_plain_name(scene):
    picture = dfg("render", scene.stored(), "--format", "dot", "--focus", "db:users").stdout
    assert "db:users (shop)" in picture and "db:users (wiki)" in picture


def service(tables, start="Base.metadata.create_all(engine)", uses=("add", "show")):
    models = "".join(
        f"class {name.title()}(Base):\n    __tablename__ = {name!r}\n    id = Column(Integer, primary_key=True)\n"
        for name in tables.split()
    )
    bodies = {"add": "session.add(Users())", "show": "session.query(Users).all()"}
    head = "from sqlalchemy import Column, Integer, create_engine, orm\nBase = orm.declarative_base()\n"
    connect = f"engine = create_engine(input())\nsession = orm.Session(engine)\n{start}\n"
    return {"app.py": head + models + connect + "".join(f"def {use}():\n    {bodies[use]}\n" for use in uses)}


@pytest.mark.parametrize(
    ("wiki", "is_joined"),
    [
        (service("users pages"), False),
        (service("users pages", start="# Base.metadata.create_all(engine)"), True),
        (service("users pages", uses=["show"]), True),
        (service("users posts"), True),
    ],
)
def test_models_that_each_repository_creates_fills_and_reads(tmp_path, wiki, is_joined):
    stored = Scene(tmp_path, service("users posts"), wiki=wiki).stored()
    assert ("| **wiki** | **shop** |" in dfg("docs", stored).stdout) == is_joined
