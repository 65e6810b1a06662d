"""The columns that DDL and SQL migrations leave."""

import re

import pytest

from analyzer.flows.resource import Resource
from tests.columns.helpers import names, schema_of

# Each script works on a table of its own, called `t` here, which begins with the columns a, b and c.
CASES = {
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS d int DEFAULT 0, ADD e numeric(3, 1)": "a b c d e",
    "ALTER TABLE ONLY t DROP COLUMN IF EXISTS a CASCADE, DROP b": "c",
    "ALTER TABLE t DROP COLUMN a, b": "c",
    "ALTER TABLE t DROP (a, b)": "c",
    "ALTER TABLE t ADD (d int, e int)": "a b c d e",
    'ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME COLUMN b TO "Y"': "x y c",
    "ALTER TABLE `t` CHANGE `a` `x` int NOT NULL, CHANGE COLUMN b b bigint, MODIFY c text, ALGORITHM=COPY": "x b c",
    "EXEC sp_rename 'dbo.t.a', 'x', 'COLUMN'": "x b c",
    "ALTER TABLE t DROP a, ADD a text": "a b c",
    "ALTER TABLE t ADD CONSTRAINT k UNIQUE (a), ADD INDEX i (b), ADD PRIMARY KEY (c), ADD CHECK (a > 0)": "a b c",
    "ALTER TABLE t DROP CONSTRAINT a, DROP INDEX b, DROP PRIMARY KEY, DROP FOREIGN KEY c": "a b c",
    "ALTER TABLE t ALTER a DROP NOT NULL, ALTER COLUMN b DROP DEFAULT, RENAME CONSTRAINT c TO d": "a b c",
    "ALTER TABLE t ADD key varchar(9), ADD index int": "a b c key index",
    "DROP TABLE t; CREATE TABLE t (x int, key text, KEY k (x), CONSTRAINT p PRIMARY KEY (x))": "x key",
    "CREATE TABLE t_new (a int, d int); DROP TABLE t; ALTER TABLE t_new RENAME TO t": "a d",
    "ALTER TABLE t RENAME TO t_old; CREATE TABLE t (LIKE t_old INCLUDING ALL, d int); DROP TABLE t_old": "a b c d",
    "CREATE TABLE t_new AS SELECT *, a + 1 AS d FROM t; DROP TABLE t; ALTER TABLE t_new RENAME TO t": "a b c d",
    "DROP TABLE t; CREATE VIRTUAL TABLE t USING fts5(x, y, tokenize = 'porter')": "x y",
    "DO $$ BEGIN IF true THEN ALTER TABLE t DROP COLUMN a; END IF; END $$": "b c",
}


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    files = {}
    for number, script in enumerate(CASES):
        text = f"CREATE TABLE t (a int, b int, c int);\n{script};"
        files[f"migrations/{number}.sql"] = re.sub(r"\bt(?=\b|_)", f"t{number}", text)
    return schema_of(tmp_path_factory.mktemp("ddl"), files)


@pytest.mark.parametrize(("number", "script"), list(enumerate(CASES)))
def test_a_script_leaves_these_columns(schema, number, script):
    assert names(schema, f"t{number}") == set(CASES[script].split())
    assert schema.lists_all_columns(Resource(f"db:t{number}"))


def test_a_table_that_is_made_again_drops_the_columns_that_it_lacks(tmp_path):
    migration = """
        import sqlite3

        sqlite3.connect("app.db").executescript('''
            CREATE TABLE copy (a text);
            INSERT INTO copy SELECT a FROM t;
            DROP TABLE t;
            ALTER TABLE copy RENAME TO t;
        ''')
        """
    schema = schema_of(tmp_path, {"db/1.sql": "CREATE TABLE t (a int, b int);", "db/2.py": migration})
    assert names(schema, "t") == {"a"}
    assert [(each.resource, each.path) for each in schema.column_history if each.action == "drop"] == [
        ("db:t#b", "db/2.py")
    ]


def test_a_drop_counts_though_its_file_sorts_before_the_one_that_creates_the_table(tmp_path):
    files = {"alter.sql": "ALTER TABLE t DROP b;", "migrations/1.sql": "CREATE TABLE t (a int, b int);"}
    assert schema_of(tmp_path, files).column(Resource("db:t#b")).removed.path == "alter.sql"


def test_python_migrations_take_their_turn_among_sql_files(tmp_path):
    files = {
        "migrations/1.sql": "CREATE TABLE t (a int);",
        "migrations/2.sql": "DROP TABLE t; CREATE TABLE t (b int);",
        "migrations/3.py": "def run(cursor):\n    cursor.execute('ALTER TABLE t ADD c int')\n"
        "def down(cursor):\n    cursor.execute('ALTER TABLE t DROP c')\n",
    }
    assert names(schema_of(tmp_path, files), "t") == {"b", "c"}


def test_views_and_partitions_have_the_columns_of_tables_in_later_files(tmp_path):
    files = {
        "a.sql": "CREATE VIEW w AS SELECT * FROM v; CREATE VIEW v AS SELECT t.*, 1 AS n FROM t;",
        "b.sql": "CREATE TABLE t (a int); CREATE TABLE p PARTITION OF t DEFAULT; ALTER TABLE t ADD b int;",
        "c.sql": "CREATE VIEW u AS SELECT * FROM elsewhere;",
    }
    schema = schema_of(tmp_path, files)
    assert (names(schema, "w"), names(schema, "p")) == ({"a", "b", "n"}, {"a", "b"})
    assert not schema.lists_all_columns(Resource("db:u"))
