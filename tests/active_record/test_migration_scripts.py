"""The tables that peewee's and Tortoise's migrations leave, and the flows that they give."""

import re

from tests.columns.helpers import names, schema_of
from tests.helpers import dfg, scan, write_files


def existing(tmp_path, files):
    listed = dfg("unused", write_files(tmp_path / "shop", {"app.py": "", **files})).stdout
    return set(re.findall(r"db:[\w.]*\w", listed))


PEEWEE_MIGRATE = {
    "migrations/9_start.py": """
        import peewee as pw
        def migrate(migrator, database, fake=False):
            @migrator.create_model
            class Cart(pw.Model):
                class Meta:
                    table_name = "carts"
            @migrator.create_model
            class Draft(pw.Model):
                text = pw.TextField()
            migrator.sql("CREATE TABLE raw (id int)")
        def rollback(migrator, database, fake=False):
            undo(migrator)
        def undo(migrator):
            migrator.remove_model("raw")
    """,
    "migrations/10_tidy.py": """
        def migrate(migrator, database, fake=False):
            migrator.rename_table("carts", "baskets")
            migrator.remove_model("draft")
            migrator.orm["raw"].update(id=1).execute()
    """,
}


def test_peewee_migrate_scripts_apply_in_the_order_of_their_numbers(tmp_path):
    assert existing(tmp_path, PEEWEE_MIGRATE) == {"db:baskets", "db:raw"}


def test_data_changes_are_flows_of_a_migration(tmp_path):
    rows = scan(write_files(tmp_path / "shop", {"app.py": "", **PEEWEE_MIGRATE})).rows
    assert [(row[2], "migration: yes" in row[4]) for row in rows if "UPDATE" in row[1]] == [("db:raw", True)]


def test_playhouse_scripts(tmp_path):
    files = {
        "migrations/0001.py": """
            from peewee import *
            def up(migrator, db):
                class Old(Model):
                    name = TextField()
                class Spare(Model):
                    name = TextField()
                db.create_tables([Old, Spare])
            def down(migrator, db):
                migrator.migrate(migrator.drop_table("old"))
        """,
        "migrations/0002.py": """
            from playhouse.migrate import *
            migrator = SqliteMigrator(SqliteDatabase("app.db"))
            migrate(migrator.rename_table("old", "new"), migrator.drop_table("spare"))
        """,
    }
    assert existing(tmp_path, files) == {"db:new"}


def test_dropping_tables_outside_migrations_changes_no_schema(tmp_path):
    app = "import peewee\nclass Job(peewee.Model):\n    pass\ndef reset():\n    Job.drop_table()\n"
    assert existing(tmp_path, {"app.py": app}) == {"db:job"}


def aerich(upgrade, downgrade):
    return (
        "from tortoise import BaseDBAsyncClient\n"
        f"async def upgrade(db: BaseDBAsyncClient) -> str:\n    return {upgrade!r}\n"
        f"async def downgrade(db: BaseDBAsyncClient) -> str:\n    return {downgrade!r}\n"
    )


def test_aerich(tmp_path):
    files = {
        "migrations/models/2_init.py": aerich('CREATE TABLE "a" (id int); CREATE TABLE b (id int);', "DROP TABLE b"),
        "migrations/models/10_update.py": aerich(
            'DROP TABLE "a"; ALTER TABLE b RENAME TO c;', "CREATE TABLE a (x int)"
        ),
    }
    assert existing(tmp_path, files) == {"db:c"}


def operations(*listed):
    return (
        "from tortoise import fields, migrations\nfrom tortoise.migrations import operations as ops\n"
        f"class Migration(migrations.Migration):\n    operations = [{', '.join(listed)}]\n"
    )


def test_tortoises_own_operations(tmp_path):
    files = {
        "shop/migrations/0001_initial.py": operations(
            "ops.CreateModel(name='Tag', fields=[], options={'table': 'tags'})",
            "ops.CreateModel('Post', [('tags', fields.ManyToManyField('shop.Tag'))])",
            "ops.CreateModel('Draft', [])",
        ),
        "shop/migrations/0002_more.py": operations(
            "ops.AddField('Post', 'pins', fields.ManyToManyField('shop.Tag', through='pins'))",
            "ops.RemoveField(model_name='Post', name='tags')",
            "ops.RenameModel('Post', 'Article')",
            "ops.RenameModel('Tag', 'Label')",
            "ops.DeleteModel('Draft')",
            "ops.RunSQL('CREATE TABLE raw (id int)', 'DROP TABLE raw')",
        ),
    }
    assert existing(tmp_path, files) == {"db:tags", "db:article", "db:pins", "db:raw"}


def test_peewees_scripts_change_columns(tmp_path):
    files = {
        "migrations/1.py": """
            import peewee as pw
            def migrate(migrator, database):
                @migrator.create_model
                class Cart(pw.Model):
                    note = pw.TextField(column_name="remark")
                    owner = pw.ForeignKeyField(model=migrator.orm["user"])
                    size = pw.IntegerField()
        """,
        "migrations/2.py": """
            import peewee as pw
            def migrate(migrator, database):
                migrator.add_fields("cart", shop=pw.ForeignKeyField(model=migrator.orm["shop"]))
                migrator.remove_fields("cart", "note")
                migrator.rename_field("cart", "owner", "buyer")
            def rollback(migrator, database):
                migrator.remove_fields("cart", "shop")
        """,
        "migrations/3.py": """
            def up(migrator, db):
                migrator.migrate(
                    migrator.add_column("cart", "total", None),
                    migrator.drop_column("cart", "size"),
                    migrator.rename_column("cart", "total", "amount"),
                )
        """,
    }
    assert names(schema_of(tmp_path, files), "cart") == {"id", "buyer_id", "shop_id", "amount"}


def test_tortoises_operations_change_columns(tmp_path):
    created = (
        "('id', fields.IntField()), ('note', fields.TextField(source_field='remark')), ('size', fields.IntField())"
    )
    files = {
        "migrations/1.py": operations(f"ops.CreateModel('Cart', [{created}])"),
        "migrations/2.py": operations("ops.AddField('Cart', 'owner', fields.ForeignKeyField('shop.User'))"),
        "migrations/3.py": operations("ops.RemoveField('Cart', 'note')", "ops.RenameField('Cart', 'owner', 'buyer')"),
        "migrations/4.py": operations("ops.AlterField('Cart', 'size', fields.IntField(source_field='amount'))"),
    }
    assert names(schema_of(tmp_path, files), "cart") == {"id", "buyer_id", "amount"}
