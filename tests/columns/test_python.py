"""Columns in SQL that Python puts together."""

from analyzer.flows.tsv import parse_flows
from tests.columns.helpers import described, uses
from tests.helpers import scan, write_files

HELPERS = """
    import sqlite3

    db = sqlite3.connect("app.db")

    def select(table, columns, where=None, order=""):
        sql = "SELECT %s FROM %s" % (", ".join(columns), table)
        if where:
            sql += " WHERE " + " AND ".join(f"{key} = ?" for key in where)
        return db.execute(f"{sql} ORDER BY {order}" if order else sql)

    def insert(table, row):
        keys, values = zip(*row.items())
        db.execute(f"INSERT INTO {table} ({', '.join(keys)}) VALUES ({', '.join('?' for _ in keys)})", values)

    def update(table, key, **changes):
        assignments = [f"{name} = ?" for name, value in changes.items()]
        db.execute(f"UPDATE {table} SET {', '.join(assignments)} WHERE id = {key}")

    def retried(function, *arguments):
        return function(*arguments)
    """
SCHEMA = "CREATE TABLE users (id int, email text, name text, team text, age int);"


def found(folder, code):
    """The uses in `app.py`, whose second line is the first of `code`."""
    app = "from store import *\n" + "\n".join(line.removeprefix(" " * 8) for line in code.splitlines()[1:])
    files = {"store.py": HELPERS, "schema.sql": SCHEMA, "app.py": app}
    return {each.replace(" app.py", "").replace("users#", "") for each in uses(folder, files)}


def test_the_arguments_of_a_helper_name_its_columns(tmp_path):
    code = """
        def work(email, team):
            select("users", ["name"], {"email": email})
            insert("users", {"name": "age", "team": team})
            update("users", 1, age=3)
            retried(select, "users", ("id",), None, "lower(team) DESC")
        """
    assert found(tmp_path, code) == {
        *("read name:3", "read email:3", "write name:4", "write team:4"),
        *("write age:5", "read id:5", "read id:6", "read team:6"),
    }


def test_each_column_is_listed_where_its_name_is_written(tmp_path):
    code = """
        def by_team(columns):
            return select("users", columns, {"team": 1})
        def emails():
            return by_team(["email"])
        def older(clause):
            db.execute(f"SELECT name FROM users WHERE {clause}")
        def adults():
            older("age > 17")
        """
    assert found(tmp_path, code) == {"read team:3", "read email:5", "read name:7", "read age:9"}


def test_a_helper_may_merge_optional_arguments(tmp_path):
    code = """
        def save(key, extra=None):
            row = dict(key)
            row.update(extra or {})
            insert("users", row)
        def work():
            save({"id": 1}, {"age": 2})
            save({"email": ""})
        """
    assert found(tmp_path, code) == {"write id:7", "write age:7", "write email:8"}


def test_optional_names_all_count(tmp_path):
    code = """
        def search(name, age):
            where = {}
            if name:
                where["name"] = name
            if age:
                where["age"] = age
            select("users", ["id"], where)
        """
    assert found(tmp_path, code) == {"read id:8", "read name:8", "read age:8"}


def test_names_that_are_not_known_are_said_to_be(tmp_path):
    code = """
        def work():
            select("users", ["id", input()])
            db.execute(f"SELECT name FROM users WHERE age = {input()} LIMIT {input()}")
            db.execute(f"SELECT name FROM users WHERE age = 1 {input()}")
        """
    expected = {"read id:3", "read ?:3", "read name:4", "read age:4", "read name:5", "read age:5", "read ?:5"}
    assert found(tmp_path, code) == expected


def test_an_object_may_hold_the_names(tmp_path):
    code = """
        class Finder:
            def __init__(self, columns):
                self.columns = columns
            def run(self):
                db.execute(f"SELECT {', '.join(self.columns)} FROM users")
        def work():
            Finder(["age"]).run()
        """
    assert {each.partition(":")[0] for each in found(tmp_path, code)} == {"read age"}


def test_a_call_that_takes_only_a_table_has_columns_that_cannot_be_told(tmp_path):
    assert found(tmp_path, '\nimport pandas\npandas.read_sql_table("users", db)') == {"read ?:3"}


def test_the_schema_may_lie_in_another_repository_under_an_alias(tmp_path):
    files = {
        "dfg.toml": '[aliases]\n"db:people" = "db:users"\n',
        "owner/requirements.txt": "",
        "owner/schema.sql": SCHEMA + "CREATE TABLE teams (code text);",
        "reader/requirements.txt": "",
        "reader/report.py": 'import sqlite3\nsqlite3.connect("").execute("SELECT age, code FROM people, teams")\n',
    }
    system = write_files(tmp_path / "system", files)
    plain, with_columns = parse_flows(scan(system).stdout), parse_flows(scan("--columns", system).stdout)
    assert set(map(described, with_columns.columns)) == {"read users#age", "read teams#code"}
    assert with_columns.flows == plain.flows
    assert not plain.columns
