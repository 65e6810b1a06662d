"""What DDL, migrations and models say of the schema, from the sources through a stored scan to the replay."""

import pytest
from click.testing import CliRunner

from analyzer.cli.main import dfg
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import read_flows
from analyzer.sql.changes import schema_changes
from analyzer.sql.reader import read_sql
from analyzer.sql.script import read_script


def replayed(*scripts, origin="migration", named=()):
    changes = [
        change
        for number, script in enumerate(scripts)
        for change in schema_changes(read_script(script.encode()), Location("shop", f"{number}.sql"), origin)
    ]
    return replay_schema(changes, map(Resource, named))


def links(schema):
    found = [each for group in schema.dependencies.values() for each in group]
    return {f"{each.dependent.name} {each.kind} {each.target.name} {each.on_delete}".strip() for each in found}


def names(resources):
    return " ".join(sorted(each.name for each in resources))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("CREATE TABLE a (x int NOT NULL REFERENCES b (id) ON DELETE CASCADE, y int)", ["a foreign-key b cascade"]),
        (
            "CREATE TABLE s.a (x int, CONSTRAINT k FOREIGN KEY (x) REFERENCES public.b MATCH SIMPLE"
            " ON UPDATE CASCADE ON DELETE SET NULL NOT VALID)",
            ["s.a foreign-key b set null"],
        ),
        ("CREATE TABLE a (x int REFERENCES b ON UPDATE CASCADE, parent int REFERENCES a)", ["a foreign-key b"]),
        ("CREATE TABLE `a` (x int, FOREIGN KEY i (x) REFERENCES `b` (id)) ENGINE=InnoDB", ["a foreign-key b"]),
        ("ALTER TABLE ONLY a ADD y int, ADD COLUMN x int REFERENCES b", ["a foreign-key b"]),
        (
            "ALTER TABLE [dbo].[A] WITH CHECK ADD CONSTRAINT [k] FOREIGN KEY([x]) REFERENCES [dbo].[B] ([id])",
            ["a foreign-key b"],
        ),
        ("ALTER TABLE a ADD (CONSTRAINT k FOREIGN KEY (x) REFERENCES b (id))", ["a foreign-key b"]),
        (
            "DO $$ BEGIN IF true THEN ALTER TABLE a ADD FOREIGN KEY (x) REFERENCES b; END IF; END $$",
            ["a foreign-key b"],
        ),
        ("CREATE TEMP TABLE a (x int REFERENCES b); GRANT REFERENCES ON b TO r; CREATE TABLE c (LIKE b)", []),
        ("CREATE VIEW v AS WITH c AS (SELECT * FROM a) SELECT * FROM c, b", ["v view a", "v view b"]),
        ("CREATE TABLE a PARTITION OF p FOR VALUES IN (1)", ["a partition p", "p partition a"]),
        ("ALTER TABLE p ATTACH PARTITION a DEFAULT", ["a partition p", "p partition a"]),
        ("CREATE TABLE a () INHERITS (p)", ["a inheritance p", "p inheritance a"]),
        ("CREATE TRIGGER t AFTER INSERT ON a BEGIN INSERT INTO log VALUES (1); END", ["a trigger log"]),
        ("CREATE RULE r AS ON UPDATE TO a DO ALSO INSERT INTO log VALUES (1)", ["a trigger log"]),
        (
            "CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN DELETE FROM log; END $$ LANGUAGE plpgsql;\n"
            "CREATE TRIGGER t AFTER INSERT ON a FOR EACH ROW EXECUTE PROCEDURE public.f()",
            ["a trigger log"],
        ),
        (
            "CREATE FUNCTION f() RETURNS int AS 'SELECT max(n) FROM counters' LANGUAGE sql;\n"
            "CREATE TABLE a (n int DEFAULT f(), at timestamp DEFAULT now())",
            ["a default counters", "f routine counters"],
        ),
    ],
)
def test_dependencies(sql, expected):
    assert links(replayed(sql)) == set(expected)


KEYS = "CREATE TABLE a (x int REFERENCES b, y int, CONSTRAINT k FOREIGN KEY (y) REFERENCES c)"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("ALTER TABLE a DROP CONSTRAINT IF EXISTS k", "a>b"),
        ("ALTER TABLE a DROP FOREIGN KEY k", "a>b"),
        ("ALTER TABLE a DROP CONSTRAINT a_x_fkey", "a>c"),
        ("ALTER TABLE a DROP COLUMN x", "a>c"),
        ("ALTER TABLE a DROP CONSTRAINT other, DROP z, DROP PRIMARY KEY; ALTER TABLE b DROP x", "a>b a>c"),
        ("ALTER TABLE a DROP CONSTRAINT k, ADD CONSTRAINT k FOREIGN KEY (y) REFERENCES d", "a>b a>d"),
        ("DROP TABLE a", ""),
        ("DROP TABLE b CASCADE", "a>c"),
        ("ALTER TABLE a RENAME TO n; ALTER TABLE b SET SCHEMA s", "n>c n>s.b"),
        ("CREATE TABLE n (z int REFERENCES d); DROP TABLE b; ALTER TABLE n RENAME TO b", "a>b a>c b>d"),
    ],
)
def test_foreign_keys_follow_later_migrations(later, expected):
    assert links(replayed(KEYS, later)) == {each.replace(">", " foreign-key ") for each in expected.split()}


def test_a_trigger_is_dropped_from_its_own_table_only():
    function = "CREATE FUNCTION f() RETURNS trigger AS 'DELETE FROM log' LANGUAGE sql;"
    triggers = "".join(f"CREATE TRIGGER t AFTER INSERT ON {table} EXECUTE FUNCTION f();" for table in "ab")
    assert links(replayed(function + triggers, "DROP TRIGGER t ON a")) == {"b trigger log"}


def test_a_trigger_calls_the_function_of_its_own_schema():
    functions = "".join(f"CREATE FUNCTION {s}.f() RETURNS trigger AS 'DELETE FROM {s}.log' LANGUAGE sql;" for s in "st")
    schema = replayed(functions, "CREATE TRIGGER t AFTER INSERT ON a EXECUTE FUNCTION s.f()")
    assert links(schema) == {"a trigger s.log", "t.f routine t.log"}


TABLES = """CREATE TABLE s.a (x int); CREATE TABLE b (x int REFERENCES s.a);
    CREATE VIEW v AS SELECT * FROM s.a; CREATE VIEW w AS SELECT * FROM v;
    CREATE TABLE p (x int); CREATE TABLE q PARTITION OF p DEFAULT"""


@pytest.mark.parametrize(
    ("later", "removed", "added"),
    [
        ("DROP TABLE s.a CASCADE", "s.a v w", ""),
        ("DROP TABLE s.a", "s.a", ""),
        ("DROP TABLE s.a CASCADE CONSTRAINTS", "s.a", ""),
        ("DROP VIEW v CASCADE; CREATE VIEW v AS SELECT 1", "w", ""),
        ("CREATE OR REPLACE VIEW w AS SELECT * FROM b; DROP VIEW v CASCADE", "v", ""),
        ("ALTER TABLE s.a RENAME TO c; DROP TABLE s.c CASCADE", "s.a s.c v w", ""),
        ("DROP TABLE p", "p q", ""),
        ("ALTER TABLE p DETACH PARTITION q; DROP TABLE p", "p", ""),
        ("DROP SCHEMA s CASCADE", "s.a s.only_read v w", ""),
        ("DROP DATABASE IF EXISTS s; CREATE DATABASE s", "s.a v w", ""),
        ("DROP SCHEMA public CASCADE", "b p q v w", ""),
        ("ALTER SCHEMA s RENAME TO t", "s.a s.only_read", "t.a t.only_read"),
        ("SET search_path TO s; DROP TABLE a; DROP TABLE public.b", "b s.a", ""),
        ('SET LOCAL search_path = "$user", t, s; DROP TABLE a; CREATE TABLE n ()', "s.a", "t.n"),
        ("SET search_path = 's, public'; ALTER TABLE a RENAME TO c; DROP TABLE b", "b s.a", "s.c"),
        ("SET search_path TO s; RESET search_path; DROP TABLE a", "a", ""),
        ("ALTER ROLE shop SET search_path = s; DROP TABLE a", "a", ""),
        ("USE s; DROP TABLE a; CREATE TABLE n (x int)", "s.a", "n"),
        ("USE SCHEMA s; CREATE TABLE n (x int)", "", "s.n"),
        ("CREATE SEQUENCE n; ALTER TABLE n RENAME TO m; ALTER TABLE b_x_seq RENAME TO b_y_seq", "", ""),
    ],
)
def test_what_a_statement_takes_along(later, removed, added):
    schema = replayed(TABLES, later, named=["db:s.only_read", "db:elsewhere"])
    assert (names(schema.removed), names(schema.defined.keys() - replayed(TABLES).defined.keys())) == (removed, added)


def test_an_implied_drop_stands_at_the_statement_and_names_it():
    drop = replayed(TABLES, "\nDROP SCHEMA s CASCADE").removed["db:w"]
    assert (drop.location, drop.cause) == (Location("shop", "1.sql", 2), "db:s")


@pytest.mark.parametrize(
    "reset", ["DROP TABLE IF EXISTS t CASCADE; CREATE TABLE t ()", "DROP SCHEMA s CASCADE; CREATE SCHEMA s"]
)
def test_a_script_that_starts_afresh_takes_nothing_from_other_files(reset):
    assert not replayed("CREATE VIEW s.v AS SELECT * FROM t", reset, origin="ddl").removed


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SET search_path = s, pg_catalog; SELECT * FROM a, public.b, pg_class", "b s.a"),
        ("SET search_path = s, public; CREATE TABLE a AS SELECT * FROM b; DELETE FROM a", "b s.a s.a"),
        ("SET search_path = s; CREATE FUNCTION f() RETURNS int AS 'SELECT 1 FROM a' LANGUAGE sql", "a"),
        ("SET search_path = %s; SELECT * FROM a", "a"),
        ("USE shop; SELECT * FROM a", "a"),
    ],
)
def test_flows_under_a_search_path(sql, expected):
    assert names(Resource(access.resource) for each in read_sql(sql) for access in each.accesses) == expected


@pytest.fixture
def stored(tmp_path):
    def scan(files):
        for path, text in (files | {"requirements.txt": ""}).items():
            (tmp_path / "shop" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "shop" / path).write_text(text)
        result = CliRunner().invoke(dfg, ["scan", str(tmp_path / "shop"), "--jobs", "1", "-o", str(tmp_path / "s.tsv")])
        assert result.exit_code == 0, result.output
        return read_flows(tmp_path / "s.tsv")

    return scan


def test_a_stored_scan_replays_as_the_sources_do(stored):
    scripts = [TABLES, "CREATE TABLE c (x int, y int, FOREIGN KEY (x, y) REFERENCES p, z int REFERENCES b)"]
    scripts.append("ALTER TABLE c DROP y; USE s; DROP TABLE a CASCADE")
    file = stored({f"migrations/{number}.sql": text for number, text in enumerate(scripts)})
    schema = replay_schema(file.schema)
    assert (links(schema), names(schema.removed)) == ({"c foreign-key b", "p partition q", "q partition p"}, "s.a v w")
    assert not [flow for flow in file.flows if flow.details.view]


def test_a_view_that_one_string_drops_and_the_next_creates_stays(stored):
    schema = replay_schema(stored({"app/migrations/0001.py": RUN_SEVERAL}).schema)
    assert (names(schema.defined), names(schema.removed)) == ("d", "c")


def test_sequences_are_no_tables(stored):
    reads = "SELECT last_value FROM tickets, orders_id_seq, dna_seq, orders"
    file = stored({"schema.sql": "CREATE SEQUENCE tickets; CREATE TABLE orders (id serial)", "report.sql": reads})
    assert names(flow.resource for flow in file.flows) == "dna_seq orders"
    assert names(replay_schema(file.schema).defined) == "orders"


ALEMBIC = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "1", None
def upgrade():
    op.execute("CREATE TABLE n (x int REFERENCES b); DROP TABLE a; ALTER TABLE n RENAME TO a")
def downgrade():
    op.execute("DROP TABLE b CASCADE")
"""
RUN_SQL = """
from django.db import migrations
class Migration(migrations.Migration):
    operations = [
        migrations.RunSQL("ALTER TABLE a ADD FOREIGN KEY (x) REFERENCES b", "ALTER TABLE a DROP COLUMN x"),
    ]
"""
RUN_SEVERAL = """
from django.db import migrations
class Migration(migrations.Migration):
    operations = [migrations.RunSQL(["DROP VIEW c; DROP VIEW d", "CREATE VIEW d AS SELECT * FROM b"])]
"""
DJANGO = """
from django.db import models
class B(models.Model):
    class Meta:
        db_table = "b"
class Base(models.Model):
    x = models.ForeignKey(B, on_delete=models.PROTECT)
    class Meta:
        abstract = True
class A(Base):
    class Meta:
        db_table = "a"
"""
SQLALCHEMY = """
import sqlalchemy as sa
from sqlalchemy.orm import declarative_base
class A(declarative_base()):
    __tablename__ = "a"
    x = sa.Column(sa.Integer, sa.ForeignKey("b.id"), primary_key=True)
"""


@pytest.mark.parametrize(
    ("path", "source", "line"),
    [
        ("versions/1.py", ALEMBIC, 6),
        ("app/migrations/0001.py", RUN_SQL, 5),
        ("app/models.py", DJANGO, 7),
        ("models.py", SQLALCHEMY, 6),
    ],
    ids=["alembic", "run-sql", "django", "sqlalchemy"],
)
def test_foreign_keys_from_python(stored, path, source, line):
    (key,) = replay_schema(stored({path: source}).schema).dependents(Resource("db:b"))
    assert (key.dependent, key.kind, key.location) == ("db:a", "foreign-key", Location("shop", path, line))
