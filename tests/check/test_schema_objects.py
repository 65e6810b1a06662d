"""Migrations that drop what lies between tables: views, routines, triggers, keys and policies."""

import pytest

from tests.check.scenes import READER, Scene, runs

START, NEXT = "migrations/001.sql", "migrations/002.sql"
ORDERS = "CREATE TABLE orders (id int);\n"
COUNT = "CREATE FUNCTION order_count() RETURNS int AS $$ SELECT count(*) FROM orders $$ LANGUAGE sql;\n"


def test_a_routine_that_is_still_called(tmp_path):
    scene = Scene(tmp_path, {START: ORDERS + COUNT}, reports={"daily.py": runs("SELECT order_count()")})
    verdict = scene.check({NEXT: "DROP FUNCTION order_count();"})
    assert verdict.errors == [f"table-dropped db:order_count {NEXT}:1 -> reports:daily.py:4"]
    assert scene.check({NEXT: "DROP FUNCTION order_count();\n" + COUNT}).quiet


def test_a_routine_that_goes_first_does_not_keep_its_table(tmp_path):
    assert Scene(tmp_path, {START: ORDERS + COUNT}).check({NEXT: "DROP FUNCTION order_count; DROP TABLE orders"}).quiet


def test_a_trigger_was_the_last_writer(tmp_path):
    start = """
        CREATE FUNCTION book() RETURNS trigger AS $$ BEGIN INSERT INTO orders VALUES (1); END $$ LANGUAGE plpgsql;
        CREATE TRIGGER booked AFTER INSERT ON carts FOR EACH ROW EXECUTE FUNCTION book();
    """
    scene = Scene(tmp_path, {START: start}, reports={"daily.py": READER})
    assert scene.check({NEXT: "DROP TRIGGER booked ON carts;"}).only_warns("last-writer")


def test_cascade_takes_another_repositorys_view(tmp_path):
    reports = {START: "CREATE VIEW totals AS SELECT id FROM orders;", "daily.py": runs("SELECT * FROM totals")}
    verdict = Scene(tmp_path, {START: ORDERS}, reports=reports).check({NEXT: "DROP TABLE orders CASCADE;\n" + ORDERS})
    assert [each.split()[:2] for each in verdict.errors] == [["table-dropped", "db:totals"]]


def test_a_foreign_key_is_dropped_by_mysqls_name_for_it(tmp_path):
    start = "CREATE TABLE shops (id int);\nCREATE TABLE orders (id int, a int, FOREIGN KEY (a) REFERENCES shops (id));"
    scene = Scene(tmp_path, {START: start, "a.py": READER})
    assert scene.check({NEXT: "DROP TABLE shops;"}).errors
    assert scene.check({NEXT: "ALTER TABLE orders DROP FOREIGN KEY orders_ibfk_1;\nDROP TABLE shops;"}).quiet


@pytest.mark.parametrize(
    ("user", "drop"),
    [
        ("CREATE POLICY own ON carts USING (id IN (SELECT id FROM orders))", "DROP POLICY own ON carts"),
        ("CREATE PUBLICATION feed FOR TABLE carts, ONLY orders", "DROP PUBLICATION IF EXISTS feed"),
        ("CREATE OR REPLACE STREAM news ON TABLE orders", "DROP STREAM news"),
        ("CREATE PUBLIC SYNONYM sales FOR orders", "DROP PUBLIC SYNONYM sales"),
    ],
)
def test_other_objects_keep_a_table(tmp_path, user, drop):
    scene = Scene(tmp_path, {START: f"{ORDERS}{user};"})
    assert scene.check({NEXT: "DROP TABLE orders;"}).errors == [f"unproven db:orders {NEXT}:1 ->"]
    assert scene.check({NEXT: f"{drop};\nDROP TABLE orders;"}).quiet


def test_a_bare_name_may_be_the_table_of_a_schema(tmp_path):
    shop = {START: ORDERS.replace("orders", "sales.orders"), "a.py": runs("SELECT id FROM sales.orders")}
    assert Scene(tmp_path, shop).check({NEXT: "DROP TABLE orders;"}).errors == [f"unproven db:orders {NEXT}:1 ->"]


STATES = "CREATE TYPE state AS ENUM ('new');\nCREATE TABLE orders (id int, step public.state[] NOT NULL);\n"


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ("DROP TYPE state CASCADE", "orders#step"),
        ("DROP DOMAIN IF EXISTS other, public.state CASCADE", "orders#step"),
        ("ALTER TYPE state RENAME TO old; DROP TYPE old CASCADE", "orders#step"),
        ("ALTER TABLE orders ALTER id SET DATA TYPE code; DROP TYPE code CASCADE", "orders#id"),
        ("DROP TYPE state", ""),
        ("DROP TYPE other CASCADE", ""),
        ("ALTER TABLE orders ALTER COLUMN step TYPE text; DROP TYPE state CASCADE", ""),
        ("ALTER TYPE state RENAME TO old; ALTER TABLE orders ALTER step TYPE state; DROP TYPE old CASCADE", ""),
    ],
)
def test_a_type_takes_its_columns_along(tmp_path, change, column):
    verdict = Scene(tmp_path, {START: STATES, "a.py": runs("SELECT id, step FROM orders")}).check({NEXT: change})
    assert verdict.errors == [f"column-dropped db:{column} {NEXT}:1 -> shop:a.py:4"] if column else verdict.quiet


def test_a_type_whose_columns_are_not_known(tmp_path):
    assert Scene(tmp_path, {"a.py": READER}).check({NEXT: "DROP TYPE state CASCADE;"}).only_warns("unproven")


def test_a_column_that_is_added_again_does_not_bring_its_views_back(tmp_path):
    views = "CREATE VIEW steps AS SELECT step FROM orders;\nCREATE VIEW tally AS SELECT count(*) FROM steps;\n"
    files = {START: STATES + views + "CREATE VIEW ids AS SELECT id FROM orders;"}
    scene = Scene(tmp_path, files | {"a.py": runs("SELECT * FROM tally"), "b.py": runs("SELECT * FROM ids")})
    for drop in ("ALTER TABLE orders DROP COLUMN step CASCADE;", "DROP TYPE state CASCADE;"):
        again = f"{drop}\nALTER TABLE orders ADD COLUMN step text;\n"
        errors = scene.check({NEXT: again}).errors
        assert f"table-dropped db:tally {NEXT}:1 -> shop:a.py:4" in errors
        assert not any("db:ids" in each for each in errors)
        assert scene.check({NEXT: again + views}).quiet
    assert Scene(tmp_path / "unused", files).check({NEXT: again}).quiet


@pytest.mark.parametrize(
    ("made", "dropped", "use"),
    [
        ("CREATE SEQUENCE numbers;", "DROP SEQUENCE numbers;", "SELECT nextval('public.numbers')"),
        ("CREATE FUNCTION numbers() RETURNS int AS 'SELECT 1';", "DROP FUNCTION numbers;", "SELECT numbers()"),
    ],
)
def test_a_sequence_or_routine_that_gives_no_flow(tmp_path, made, dropped, use):
    scene = Scene(tmp_path, {"migrations/001.sql": made, "a.py": runs(use)})
    assert scene.check({"migrations/002.sql": dropped}).errors == ["unproven db:numbers migrations/002.sql:1 ->"]
    assert scene.check({"a.py": f"numbers = 1  # {use}"}).quiet


def test_dropping_a_database_drops_what_was_made_after_its_use(tmp_path):
    made = "USE sales;\nCREATE TABLE orders (id int);\nUSE scratch;\nCREATE TABLE drafts (id int);"
    scene = Scene(tmp_path, {"migrations/001.sql": made, "a.py": runs("SELECT id FROM orders")})
    assert scene.check({"migrations/002.sql": "DROP DATABASE scratch;"}).quiet
    assert scene.check({"migrations/002.sql": "DROP DATABASE sales;"}).errors == [
        "table-dropped db:orders migrations/002.sql:1 -> shop:a.py:4"
    ]


ORDER = "from django.db import models\nclass Order(models.Model): pass\n"


def test_a_model_that_is_looked_up_by_name_goes_with_its_table(tmp_path):
    stats = 'from django.apps import apps\ndef count(): return apps.get_model("desk", "Order").objects.count()'
    scene = Scene(tmp_path, {"desk/__init__.py": "", "desk/models.py": ORDER, "desk/stats.py": stats})
    verdict = scene.check({"desk/models.py": "", "migrations/002.sql": "DROP TABLE desk_order;"})
    assert verdict.errors == ["table-dropped db:desk_order migrations/002.sql:1 -> shop:desk/stats.py:2"]


@pytest.mark.parametrize(("routers", "errors"), [("[]", 1), ('["desk.Router"]', 0)])
def test_a_writer_on_another_connection_fills_another_table(tmp_path, routers, errors):
    kept = """from desk.models import Order
def show(): return list(Order.objects.all())
def archive(): Order.objects.using("archive").create()
"""
    files = {"desk/__init__.py": "", "desk/models.py": ORDER, "settings.py": f"DATABASE_ROUTERS = {routers}"}
    scene = Scene(tmp_path, files | {"desk/use.py": kept + "def place(): Order.objects.create()"})
    verdict = scene.check({"desk/use.py": kept})
    assert (len(verdict.errors), len(verdict.warnings)) == (errors, 1 - errors)


def test_a_materialised_view_needs_its_refresh(tmp_path):
    made = "CREATE TABLE sales (id int);\nCREATE MATERIALIZED VIEW orders AS SELECT id FROM sales;"
    scene = Scene(tmp_path, {START: made, "a.py": runs("REFRESH MATERIALIZED VIEW orders")}, reports={"a.py": READER})
    assert scene.check({"a.py": None}).errors == ["last-writer db:orders a.py:4 -> reports:a.py:4"]


@pytest.mark.parametrize(("other", "errors"), [("drafts", 1), ("orders", 0)])
def test_a_schema_from_a_setting(tmp_path, other, errors):
    reader = "import os\n" + runs("SELECT id FROM {os.environ['SCHEMA']}.orders").replace('execute("', 'execute(f"')
    made = f"CREATE TABLE sales.orders (id int);\nCREATE TABLE old.{other} (id int);"
    verdict = Scene(tmp_path, {START: made, "a.py": reader}).check({NEXT: "DROP TABLE sales.orders;"})
    assert (len(verdict.errors), len(verdict.warnings)) == (errors, 1 - errors)


@pytest.mark.parametrize("holder", ["EXTENSION", "PUBLICATION"])
def test_taking_a_table_out_of_its_holder_drops_nothing(tmp_path, holder):
    scene = Scene(tmp_path, {START: ORDERS, "a.py": READER})
    assert scene.check({NEXT: f"ALTER {holder} sales DROP TABLE orders;"}).quiet


def test_a_routine_that_is_renamed(tmp_path):
    scene = Scene(tmp_path, {START: ORDERS + COUNT, "a.py": runs("SELECT order_count()")})
    assert len(scene.check({NEXT: "ALTER FUNCTION order_count() RENAME TO tally;"}).errors) == 1
    assert scene.check({"a.py": runs("SELECT tally()")}).quiet


def test_a_repeatable_migration_runs_again_only_if_it_changed(tmp_path):
    view = "CREATE OR REPLACE VIEW orders AS SELECT id FROM sales"
    files = {"migration/V1__a.sql": "CREATE TABLE sales (id int);", "migration/R__orders.sql": view, "a.py": READER}
    scene = Scene(tmp_path, files)
    assert len(scene.check({"migration/V2__b.sql": "DROP VIEW orders;"}).errors) == 1
    assert scene.check({"migration/R__orders.sql": f"{view} WHERE id > 0"}).quiet


def test_a_schema_that_is_dropped_inside_a_block(tmp_path):
    scene = Scene(tmp_path, {START: "CREATE TABLE sales.orders (id int);", "a.py": runs("TABLE sales.orders")})
    block = "DO $$ BEGIN IF true THEN DROP SCHEMA sales CASCADE; END IF; END $$;"
    assert scene.check({NEXT: block}).errors == [f"table-dropped db:sales.orders {NEXT}:1 -> shop:a.py:4"]


def test_a_column_takes_its_view_from_the_views_readers(tmp_path):
    made = "CREATE TABLE sales (id int, paid bool);\nCREATE VIEW orders AS SELECT id FROM sales WHERE paid;"
    verdict = Scene(tmp_path, {START: made, "a.py": READER}).check({NEXT: "ALTER TABLE sales DROP paid CASCADE;"})
    assert f"table-dropped db:orders {NEXT}:1 -> shop:a.py:4" in verdict.errors
