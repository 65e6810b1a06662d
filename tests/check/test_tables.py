import pytest

from tests.check.scenes import READER, SQL, WRITER, Scene, code, runs

CREATE = "CREATE TABLE orders (id int);\n"
DROP = "DROP TABLE orders;\n"
NEXT = "migrations/002_next.sql"
USERS = "reports:daily.py:4 shop:orders.py:4"


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, {"migrations/001_start.sql": CREATE, "orders.py": WRITER}, reports={"daily.py": READER})


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        (NEXT, "-- Tidy\n" + DROP, 2),
        (NEXT, "ALTER TABLE orders RENAME TO purchases;", 1),
        (NEXT, DROP + CREATE + "DROP TABLE IF EXISTS public.Orders CASCADE;", 3),
        ("scripts/cleanup.sql", DROP, 1),
        ("migrations/001_start.sql", CREATE + DROP, 2),
        ("migrations/001_start.sql", CREATE.replace("orders", "purchases"), 1),
        ("migrations/002.drop.py", f"from yoyo import step\nsteps = [step({DROP!r}, {CREATE!r})]", 2),
        ("tidy.py", runs("DROP TABLE orders"), 4),
    ],
)
def test_a_table_that_is_used_must_stay(scene, path, text, line):
    assert scene.check({path: text}).errors == [f"table-dropped db:orders {path}:{line} -> {USERS}"]


@pytest.mark.parametrize(
    "files",
    [
        {NEXT: DROP + CREATE},
        {NEXT: DROP, "migrations/003_again.sql": CREATE},
        {
            NEXT: "CREATE TABLE new (id int); INSERT INTO new SELECT * FROM orders;\n"
            + DROP
            + "ALTER TABLE new RENAME TO orders;"
        },
        {NEXT: "ALTER TABLE orders RENAME TO purchases;\nCREATE VIEW orders AS SELECT * FROM purchases;"},
        {NEXT: "DROP TABLE carts; ALTER TABLE orders DROP COLUMN note; DROP INDEX orders;"},
        {"migrations/001_start.sql": None, "migrations/001_squashed.sql": "DROP TABLE IF EXISTS orders;\n" + CREATE},
        {"migrations/001_start.down.sql": DROP},
        {
            "reset.py": code(
                SQL,
                'db.execute("CREATE TABLE orders (a int)")\ndef end():\n    db.execute("DROP TABLE orders")',
            )
        },
    ],
    ids=["recreated", "recreated later", "swapped", "view left", "others", "squashed", "undo script", "reset script"],
)
def test_it_is_still_there(scene, files):
    assert scene.check(files).quiet


@pytest.mark.parametrize(
    "files",
    [
        {NEXT: "-- +goose Up\nCREATE TABLE carts (a int);\n-- +goose Down\nDROP TABLE carts;"},
        {"migrations/V2__carts.sql": "CREATE TABLE carts (a int);", "migrations/Z/U2__carts.sql": "DROP TABLE carts;"},
        {"migrations/2_carts.sql": "CREATE TABLE carts (a int);", "migrations/2_carts_down.sql": "DROP TABLE carts;"},
    ],
)
def test_what_undoes_a_new_table_drops_nothing(scene, files):
    assert scene.check(files | {"carts.py": runs("SELECT 1 FROM carts")}).quiet


def test_one_finding_when_the_writer_goes_too(scene):
    assert scene.check({NEXT: DROP, "orders.py": None}).errors == [
        f"table-dropped db:orders {NEXT}:1 -> reports:daily.py:4"
    ]


def test_its_users_may_go_in_the_same_change(tmp_path):
    seed = "INSERT INTO orders VALUES (1);"
    scene = Scene(tmp_path, {"migrations/001.sql": CREATE + seed, "a.py": WRITER, "b.py": READER})
    assert scene.check({NEXT: DROP, "a.py": None, "b.py": None}).quiet


def test_a_rename_that_its_users_follow(tmp_path):
    files = {"a.py": WRITER, "b.py": READER}
    scene = Scene(tmp_path, {"migrations/001.sql": CREATE} | files)
    renamed = {path: text.replace("orders", "sales") for path, text in files.items()}
    assert scene.check(renamed | {NEXT: "ALTER TABLE orders RENAME TO sales"}).quiet


def test_an_old_drop_passes_even_if_its_file_moves(tmp_path):
    scene = Scene(tmp_path, {"migrations/001.sql": CREATE, NEXT: DROP, "a.py": READER})
    assert scene.check({NEXT: None, "migrations/002_drop.sql": "\n" + DROP}).quiet


def test_only_the_latest_definition_of_a_view_uses_its_tables(tmp_path):
    view = "CREATE OR REPLACE VIEW recent AS SELECT * FROM orders;"
    scene = Scene(tmp_path, {"migrations/001.sql": CREATE + view})
    assert scene.check({NEXT: DROP}).errors == [f"table-dropped db:orders {NEXT}:1 -> shop:migrations/001.sql:2"]
    assert scene.check({NEXT: "DROP VIEW recent;\n" + DROP}).quiet
    assert scene.check({NEXT: view.replace("orders", "sales") + "\n" + DROP}).quiet


def test_a_view_that_is_replaced_adds_nothing_to_its_old_migration(tmp_path):
    view = "CREATE OR REPLACE VIEW recent AS SELECT * FROM orders WHERE id > 1;"
    verdict = Scene(tmp_path, {"migrations/001.sql": CREATE + view}).check({NEXT: view.replace("1", "2")})
    assert verdict.quiet and not any(flow.startswith("+") and "001" in flow for flow in verdict.flows)


def revision(name, parent, upgrade, downgrade="pass"):
    head = f"from alembic import op\nrevision = {name!r}\ndown_revision = {parent!r}\n"
    return {f"alembic/versions/{name}.py": f"{head}def upgrade():\n    {upgrade}\ndef downgrade():\n    {downgrade}\n"}


def test_alembic(tmp_path):
    make, drop = 'op.create_table("orders")', 'op.drop_table("orders")'
    scene = Scene(tmp_path, revision("ff", None, make, drop), reports={"daily.py": READER})
    for upgrade in (drop, 'op.rename_table("orders", "sales")', 'op.execute("DROP TABLE orders")'):
        verdict = scene.check(revision("bb", "ff", upgrade, make))
        assert verdict.errors == ["table-dropped db:orders alembic/versions/bb.py:5 -> reports:daily.py:4"]
    assert scene.check(revision("aa", "bb", make, drop)).quiet


def migration(name, after, operation):
    text = f"""
        from django.db import migrations, models
        class Migration(migrations.Migration):
            dependencies = {[("sales", after)] if after else []}
            operations = [
                migrations.{operation},
            ]
        """
    return {f"sales/migrations/{name}.py": text}


def test_django(tmp_path):
    shop = {"sales/__init__.py": "", "sales/models.py": "", "sales/migrations/__init__.py": ""}
    shop |= migration("0001_initial", "", 'CreateModel(name="Order", fields=[])')
    scene = Scene(tmp_path, shop, reports={"daily.py": runs("SELECT 1 FROM sales_order")})
    for operation in ('DeleteModel(name="Order")', 'RenameModel("Order", "Sale")', 'AlterModelTable("order", "o")'):
        verdict = scene.check(migration("0002_next", "0001_initial", operation))
        assert verdict.errors == ["table-dropped db:sales_order sales/migrations/0002_next.py:5 -> reports:daily.py:4"]
    in_state_only = 'SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Order")])'
    assert scene.check(migration("0002_next", "0001_initial", in_state_only)).quiet


@pytest.mark.parametrize(
    ("table", "path", "change"),
    [
        ("sales.orders", NEXT, "SELECT pg_catalog.set_config('search_path', 'sales', false);\nDROP TABLE orders;"),
        ("sales.orders", NEXT, "ALTER SCHEMA archive TRANSFER OBJECT::Sales.Orders;"),
        ("sales.orders", NEXT, "DROP SCHEMA `acme-1.sales` CASCADE;"),
        ("sales.orders", NEXT, "DROP USER sales CASCADE;"),
        ("orders", NEXT, "ALTER SCHEMA archive TRANSFER dbo.orders;"),
        ("raw.sales.orders", NEXT, "USE DATABASE raw;\nDROP SCHEMA sales;"),
        ("raw.sales.orders", NEXT, "ALTER SCHEMA sales RENAME TO trade;"),
        (
            "sales.orders",
            "migrations/versions/b.py",
            "from alembic import op\nfrom sqlalchemy.schema import DropSchema\nrevision = 'b'\ndown_revision = None\n"
            "def upgrade():\n    op.execute(DropSchema('sales', cascade=True))",
        ),
    ],
)
def test_a_table_goes_with_its_schema(tmp_path, table, path, change):
    shop = {"migrations/001_start.sql": CREATE.replace("orders", table)}
    verdict = Scene(tmp_path, shop, reports={"daily.py": READER.replace("orders", table)}).check({path: change})
    assert [each.split()[:2] for each in verdict.errors] == [["table-dropped", f"db:{table}"]]


def test_a_view_goes_with_a_function_that_it_calls(tmp_path):
    start = (
        "CREATE FUNCTION net(int) RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql;\nCREATE VIEW orders AS SELECT net(1) id;"
    )
    scene = Scene(tmp_path, {"migrations/001_start.sql": start}, reports={"daily.py": READER})
    assert scene.check({NEXT: "DROP FUNCTION net(int) CASCADE;"}).errors == [
        f"table-dropped db:orders {NEXT}:1 -> reports:daily.py:4"
    ]
