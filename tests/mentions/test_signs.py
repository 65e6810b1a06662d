"""Uses of a table that do not spell its name where code would."""

import pytest

from tests.check.scenes import REDIS, SQL, code, runs
from tests.queries.test_hidden_ends import BUSY, proven, unused
from tests.queries.test_unproven import doubts

SCHEMA = {"migrations/001.sql": "CREATE TABLE visits (id int UNIQUE);"}
WRITER, READER = ({"a.py": runs(each)} for each in ("INSERT INTO visits VALUES (1)", "SELECT id FROM visits"))


def inserts(handler):
    body = f"""
    def note():
        try:
            db.execute("INSERT INTO visits VALUES (1)")
        except sqlite3.IntegrityError:
            {handler}
    """
    return {"a.py": code(SQL, body)}


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        (inserts("return False"), ("escape", "shop:a.py:6")),
        (inserts("raise"), None),
        (WRITER | {"roles.sql": "GRANT SELECT ON carts, public.visits TO analyst;"}, ("mention", "shop:roles.sql:1")),
        (WRITER | {"roles.sql": "GRANT SELECT, INSERT ON visits TO app;"}, None),
        (READER | {"data/01_visits.csv": "id\n1\n"}, ("mention", "shop:data/01_visits.csv:1")),
        (READER | {"deploy/visits.yaml": "replicas: 2\n"}, None),
    ],
)
def test_a_sign_of_the_missing_end_leaves_the_claim_unproven(tmp_path, files, doubt):
    found = unused(tmp_path, SCHEMA | files)
    assert doubts(found["unproven"], "db:visits") == ([doubt] if doubt else [])
    assert proven(found, "written_never_read") + proven(found, "read_never_written") == ["db:visits"] * (not doubt)


def test_a_loop_over_an_applications_models_may_register_each(tmp_path):
    model = "from django.db import models\nclass Note(models.Model): ...\n"
    admin = """
    from django.apps import apps
    from django.contrib import admin
    for model in apps.get_app_config("blog").get_models():
        admin.site.register(model)
    """
    files = {"manage.py": BUSY, "blog/models.py": model, "blog/admin.py": admin, "wiki/models.py": model}
    found = unused(tmp_path, SCHEMA | files)
    assert proven(found, "never_touched") == ["db:visits", "db:wiki_note"]


@pytest.mark.parametrize(
    ("source", "use", "claim"),
    [
        ('ask("SELECT name FROM sqlite_master")', "if table in BIG_TABLES:", "never_touched"),
        ('ask("SELECT name FROM sqlite_master")', "for table in BIG_TABLES:", "unproven"),
        ('ask("SHOW TABLES")', "if BIG_TABLES.get(table):", "never_touched"),
        ("ask()", "if table in BIG_TABLES:", "unproven"),
    ],
)
def test_a_list_that_only_sorts_the_tables_of_the_catalog_uses_none(tmp_path, source, use, claim):
    loop = f"def copy(ask):\n    for table in {source}:\n        {use}\n            ask(table)"
    tool = f'BIG_TABLES = ["carts", "visits"]\n{loop}'
    assert proven(unused(tmp_path, SCHEMA | {"port.py": tool}), claim) == ["db:visits"]


STORE = """
    from django.db import models
    from simple_history.models import HistoricalRecords
    class Tag(models.Model): ...
    class Cart(models.Model):
        history = HistoricalRecords()
        tags = models.ManyToManyField(Tag)
    class Note(models.Model):
        cart = models.ForeignKey(Cart, models.DO_NOTHING, related_name="notes")
    def run():
        Note.objects.create(cart=Cart.objects.create())
        return list(Cart.objects.filter(tags__isnull=False))
"""
MIGRATION = """
    from django.db import migrations
    class Migration(migrations.Migration):
        operations = [migrations.CreateModel("Cart", []), migrations.CreateModel("HistoricalCart", [])]
"""


@pytest.mark.parametrize(
    ("path", "text", "table"),
    [
        ("store/columns.py", 'import grid\nCOUNT = grid.Column(accessor="notes__count")', "note"),
        ("pages/cart.mako", "% for note in cart.notes:\n% endfor", "note"),
        ("mail/receipt.txt.j2", "{% for note in cart.notes %}{% endfor %}", "note"),
        ("pages/cart.html", "{% for old in cart.history.all %}{% endfor %}", "historicalcart"),
        ("store/edit.py", "import grid\nfrom store.models import Cart\nEDITOR = grid.editor(Cart)", "cart_tags"),
    ],
)
def test_a_relation_may_be_followed_where_the_scan_does_not(tmp_path, path, text, table):
    files = {"manage.py": "", "store/models.py": STORE, "store/migrations/0001_initial.py": MIGRATION, path: text}
    assert f"db:store_{table}" in proven(unused(tmp_path, files), "unproven")
    assert f"db:store_{table}" not in proven(unused(tmp_path, files | {path: ""}), "unproven")


def test_a_model_may_exist_for_its_permissions(tmp_path):
    model = "class Rights(models.Model):\n    class Meta:\n        permissions = [('search', 'Can search')]"
    found = unused(tmp_path, {"manage.py": "", "store/models.py": code("from django.db import models\n\n", model)})
    assert doubts(found["unproven"], "db:store_rights") == [("escape", "shop:store/models.py:5")]


def test_a_model_that_the_scan_does_not_know_may_have_link_tables(tmp_path):
    files = {
        "manage.py": 'QUERY = "SELECT id FROM store_cart"',
        "store/migrations/0001_initial.py": MIGRATION.replace("HistoricalCart", "Cart_Teams"),
    }
    assert proven(unused(tmp_path, files), "unproven") == ["db:store_cart", "db:store_cart_teams"]


@pytest.mark.parametrize(
    "consumer",
    [{"serverless.yml": "events:\n  - kafka: orders\n"}, {"b.py": 'import bus\n@bus.on("orders")\ndef take(): ...\n'}],
)
def test_a_topic_may_be_consumed_by_its_plain_name(tmp_path, consumer):
    found = unused(tmp_path, {"a.py": 'import kafka\nkafka.KafkaProducer().send("orders", b"")\n'} | consumer)
    assert proven(found, "unproven") == ["kafka:orders"]


@pytest.mark.parametrize(
    ("base", "claim"),
    [
        ("guardian.models.GroupObjectPermissionBase", "unproven"),
        ("model_utils.models.TimeStampedModel", "never_touched"),
    ],
)
def test_a_package_may_query_the_models_that_inherit_from_its_own(tmp_path, base, claim):
    module, _, name = base.rpartition(".")
    model = (
        f"from django.db import models\nfrom {module} import {name}\nclass Grant({name}):\n    n = models.TextField()"
    )
    assert proven(unused(tmp_path, {"manage.py": "", "store/models.py": model}), claim) == ["db:store_grant"]


def test_a_helper_that_was_not_followed_may_build_the_key(tmp_path):
    body = 'def show(shop):\n    return r.get(f"shop{shop}_open_orders"), r.get(f"shop{shop}_late_orders")'
    files = {"a.py": code(REDIS, body), "b.py": 'def keep(save):\n    save(1, "open_orders")'}
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "redis:shop*_open_orders") == [("mention", "shop:b.py:2")]
    assert proven(found, "read_never_written") == ["redis:shop*_late_orders"]


def test_a_path_may_start_with_a_models_label(tmp_path):
    model = "from django.db import models\nclass Picture(models.Model): ...\n"
    files = {"manage.py": 'UPLOAD_TO = "store.Picture/bytes/name"', "store/models.py": model}
    assert doubts(unused(tmp_path, files)["unproven"], "db:store_picture") == [("mention", "shop:manage.py:1")]


def test_a_spare_table_may_be_renamed_by_sql_that_the_scan_did_not_follow(tmp_path):
    swap = 'def swap(run):\n    run("BEGIN; ALTER TABLE spare RENAME TO visits")'
    found = unused(tmp_path, SCHEMA | READER | {"b.py": runs("INSERT INTO spare VALUES (1)"), "c.py": swap})
    assert proven(found, "unproven") == ["db:spare", "db:visits"]
