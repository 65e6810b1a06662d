"""The columns that Django's and Alembic's migrations leave."""

from analyzer.flows.resource import Resource
from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import parse_flows
from tests.columns.helpers import names, schema_of
from tests.helpers import scan, write_files


def django(*steps):
    files = {"shop/models.py": "from django.db import models\n"}
    for number, operations in enumerate(steps, start=1):
        earlier = [("shop", f"000{number - 1}_step")] if number > 1 else []
        files[f"shop/migrations/000{number}_step.py"] = (
            "from django.db import migrations, models\n"
            "class Migration(migrations.Migration):\n"
            f"    dependencies = {earlier}\n"
            "    operations = [\n" + "".join(f"        migrations.{each},\n" for each in operations) + "    ]\n"
        )
    return files


CREATE = """CreateModel("Item", [
    ("id", models.AutoField(primary_key=True)), ("title", models.TextField()),
    ("code", models.TextField(db_column="SKU")), ("maker", models.ForeignKey("shop.Item", models.CASCADE)),
    ("tags", models.ManyToManyField("shop.Item", through="shop.Link"))])"""


def history(schema):
    changes = (each for each in schema.column_history if each.action != "create")
    return [" ".join(filter(None, (each.action, each.resource, each.renamed_to))) for each in changes]


def test_django_fields_come_go_and_change_their_names(tmp_path):
    changes = [
        'AddField("item", "price", models.IntegerField())',
        'RemoveField(model_name="item", name="title")',
        'RemoveField("item", "tags")',
        'RenameField("item", "maker", "brand")',
        'RenameField("item", "code", "number")',
        'AlterField("item", "price", models.IntegerField(db_column="cents"))',
        'AlterField("item", "id", models.BigAutoField(primary_key=True))',
        'RenameModel("Item", "Product")',
    ]
    schema = schema_of(tmp_path, django([CREATE], changes))
    assert names(schema, "shop_product") == {"id", "sku", "brand_id", "cents"}
    assert history(schema) == [
        "drop db:shop_item#title",
        "rename db:shop_item#maker_id db:shop_item#brand_id",
        "rename db:shop_item#price db:shop_item#cents",
    ]


def test_a_field_that_leaves_only_the_state_keeps_its_column_until_sql_drops_it(tmp_path):
    forget = 'SeparateDatabaseAndState(state_operations=[migrations.RemoveField("item", "title")])'
    assert "title" in names(schema_of(tmp_path / "1", django([CREATE], [forget])), "shop_item")
    drop = 'RunSQL("ALTER TABLE shop_item DROP title", "ALTER TABLE shop_item ADD title text")'
    assert history(schema_of(tmp_path / "2", django([CREATE], [forget], [drop]))) == ["drop db:shop_item#title"]


def test_a_sql_file_may_drop_a_column_that_django_made_and_still_maps(tmp_path):
    files = django([CREATE]) | {"migrations/1.sql": "ALTER TABLE shop_item DROP COLUMN title;"}
    files["shop/models.py"] += "class Item(models.Model):\n    title = models.TextField()\n"
    column = schema_of(tmp_path, files).column(Resource("db:shop_item#title"))
    assert (column.exists, [each.name for each in column.mapped]) == (False, ["Item.title"])


def alembic(*steps):
    """The files sort in the opposite order to the revisions."""
    files = {
        "helpers.py": "from alembic import op\ndef drop(table, *names):\n    for name in names:\n"
        "        op.drop_column(table, name)\n"
        "def drop_in_sql(table, name):\n    op.execute(f'ALTER TABLE {table} DROP {name}')\n"
    }
    for number, (upgrade, downgrade) in enumerate(steps):
        files[f"alembic/versions/{9 - number}.py"] = (
            "import sqlalchemy as sa\nfrom alembic import op\nfrom helpers import *\n"
            f"revision = 'r{number}'\ndown_revision = {f'r{number - 1}' if number else None!r}\n"
            f"def upgrade():\n    {upgrade.strip()}\ndef downgrade():\n    {downgrade}\n"
        )
    return files


TABLES = """
    op.create_table("teams", sa.Column("id", sa.Integer))
    op.create_table(
        "users", sa.Column("id", sa.Integer), sa.Column("Name", sa.Text), sa.Column("age", sa.Integer),
        sa.Column("team_id", sa.Integer), sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["team_id"], ["teams.id"], name=op.f("in_team"), ondelete="CASCADE"),
    )
"""


def test_alembic_operations_and_batches_change_columns(tmp_path):
    changes = """
    op.add_column("users", sa.Column("email", sa.Text))
    op.alter_column("users", "name", new_column_name="full_name")
    op.alter_column("users", "id", nullable=False)
    with op.batch_alter_table("users", schema=None) as batch:
        batch.drop_column("age")
        batch.add_column(sa.Column("born", sa.Date))
        batch.alter_column("email", new_column_name="address")
    """
    schema = schema_of(tmp_path, alembic((TABLES, "pass"), (changes, 'op.drop_column("users", "born")')))
    assert names(schema, "users") == {"id", "full_name", "team_id", "address", "born"}
    assert schema.lists_all_columns(Resource("db:users"))


def test_a_helper_changes_the_schema_for_each_revision_that_calls_it_going_forwards(tmp_path):
    drops = 'drop("users", "age"); drop_in_sql("users", "name")'
    schema = schema_of(tmp_path, alembic((TABLES, drops), (drops, "pass"), ("pass", f'{drops}; drop("users", "id")')))
    assert history(schema) == ["drop db:users#age", "drop db:users#name"]
    assert schema.column(Resource("db:users#age")).removed.path == "alembic/versions/8.py"


def test_alembic_operations_add_and_drop_foreign_keys_in_any_scan(tmp_path):
    def keys(folder, *upgrades):
        files = {"requirements.txt": "", **alembic(*((each, "pass") for each in (TABLES, *upgrades)))}
        schema = replay_schema(parse_flows(scan(write_files(tmp_path / folder, files)).stdout).schema)
        return {
            (each.dependent, each.target, each.on_delete) for found in schema.dependencies.values() for each in found
        }

    added = """
    op.add_column("teams", sa.Column("lead_id", sa.Integer, sa.ForeignKey("users.id")))
    with op.batch_alter_table("teams") as batch:
        batch.create_foreign_key("site", "sites", ["site_id"], ["id"])
    """
    assert keys("1", added) == {
        ("db:users", "db:teams", "cascade"),
        ("db:teams", "db:users", ""),
        ("db:teams", "db:sites", ""),
    }
    dropped = """
    op.drop_constraint("in_team", "users", type_="foreignkey")
    op.drop_constraint("fk_teams_lead_id_users", "teams")
    op.drop_column("teams", "site_id")
    """
    assert keys("2", added, dropped) == set()
