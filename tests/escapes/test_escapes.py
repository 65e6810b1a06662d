"""What goes into code that was not followed leaves a lead where it left, and ordinary code leaves none."""

import pytest

from analyzer import api
from tests.helpers import dfg, write_files

SHOP = {
    "requirements.txt": "",
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models

        class Tag(models.Model):
            label = models.TextField()

        class Order(models.Model):
            total = models.IntegerField()
            tags = models.ManyToManyField(Tag)

        class Note(models.Model):
            order = models.ForeignKey(Order, models.CASCADE, related_name="notes")
        """,
}
ORDERS = "from shop.models import Note, Order\nimport vendor\n"


def escapes(folder, files):
    """Each lead of a library as `resource access`."""
    leads = api.scan(write_files(folder / "app", files)).leads
    return {f"{lead.resource} {lead.access}" for lead in leads if lead.kind == "escape"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("vendor.export(Order)", {"db:shop_order any"}),
        ("vendor.Exporter(models=[Order, Note])", {"db:shop_order any", "db:shop_note any"}),
        ("def run(tool):\n    tool.export(Order.objects)", {"db:shop_order any"}),
        ("def run(tool):\n    tool.keep(Order(total=1))", {"db:shop_order write"}),
        ("def run():\n    vendor.show(Order.objects.get().notes)", {"db:shop_note any"}),
        ("class Export(vendor.Job):\n    model = Order", {"db:shop_order any"}),
        ("class Export(vendor.Job[Order]):\n    pass", {"db:shop_order any"}),
        ("class Export(vendor.Job):\n    pass\nExport(Note)", {"db:shop_note any"}),
        ("class Export(vendor.Job):\n    def __init__(self):\n        super().__init__(Note)", {"db:shop_note any"}),
        (
            "class Table(vendor.Table):\n    class Meta:\n        model = Order\n        fields = ['total', 'notes']",
            {"db:shop_order any", "db:shop_note any"},
        ),
        (
            "class Table(vendor.Table):\n    class Meta:\n        model = Order",
            {"db:shop_order any", "db:shop_tag any", "db:shop_order_tags any"},
        ),
        ("class OrderOut(vendor.Schema):\n    notes = vendor.Nested('Line')", {"db:shop_note read"}),
        ("class Out(vendor.Schema):\n    total: int\n    notes: list", {"db:shop_note read"}),
        (
            "class Out(vendor.Schema):\n    lines = vendor.List(attribute='notes')\n"
            "def show():\n    return Out().dump(Order.objects.get())",
            {"db:shop_note read"},
        ),
        ("class OrderForm(vendor.Form):\n    tags = vendor.Choices()", {"db:shop_tag any", "db:shop_order_tags any"}),
        (
            "from django.db import models\nclass Role(vendor.BaseRole):\n    name = models.TextField()\n"
            "class Post(vendor.Stamped):\n    name = models.TextField()",
            {"db:shop_role any"},
        ),
        ("T = 'refunds'\nvendor.later(f'INSERT INTO {T} SELECT id FROM sales')", {"db:refunds write", "db:sales read"}),
        ("class Report(vendor.Job):\n    text = 'SELECT id FROM sales WHERE id > 1'", {"db:sales read"}),
        ("def run(x, log):\n    isinstance(x, Order)\n    log.info('%s', Order)", set()),
        ("vendor.changed.send(sender=Order)", set()),
        ("def run(log):\n    log.debug('SELECT id FROM sales WHERE id > 1')", set()),
        ("def run():\n    vendor.show(Order.objects.get())", set()),
        ("class Mail(vendor.Schema):\n    to: str\n    subject: str\n    notes: str", set()),
        ("from django.db import models\nclass Line(models.Model):\n    order = vendor.Link(Order)", set()),
    ],
)
def test_models_and_sql(tmp_path, code, expected):
    assert escapes(tmp_path, SHOP | {"shop/use.py": ORDERS + code}) == expected


def test_a_table_that_a_package_keeps_beside_a_model(tmp_path):
    models = "from django.db import models\nimport vendor\nclass Plan(models.Model):\n    past = vendor.Track()\n"
    tables = "CREATE TABLE shop_plan_history (id int); CREATE TABLE shop_plan_old (id int);"
    assert escapes(tmp_path, {"shop/models.py": models, "schema.sql": tables}) == {"db:shop_plan_history any"}


CLIENTS = """
import boto3, celery, pymongo, redis, vendor
store = redis.Redis()
store.zadd("scores:daily", {})
bucket = boto3.resource("s3").Bucket("exports")
@celery.shared_task(name="tidy")
def tidy(): pass
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("vendor.mirror(bucket)", {"s3:exports any"}),
        ("pymongo.MongoClient().shop.orders.compact()", {"mongo:orders any"}),
        ("vendor.Leaderboard(store, 'scores', 'blue')", {"redis:scores:daily any"}),
        ("store.zrotate('scores:daily')", {"redis:scores:daily any"}),
        ("def run():\n    tidy()", {"task:tidy write"}),
        ("vendor.after_commit(tidy.delay)", {"task:tidy write"}),
        ("vendor.Limiter(store)\nbucket.wait_until_exists()\ntidy.retry()", set()),
    ],
)
def test_clients(tmp_path, code, expected):
    assert escapes(tmp_path, {"use.py": CLIENTS + code}) == expected


def test_an_unknown_method_of_a_users_handle_is_a_gap(tmp_path):
    rules = """
        [handles]
        bus = { call = "acme.Bus()" }
        [flows]
        emit = { on = "bus", call = "emit(topic)", writes = "kafka:{topic}" }
        """
    files = {"acme.toml": rules, "app/use.py": "import acme\nacme.Bus().replay()\nacme.Bus().close()\n"}
    root = write_files(tmp_path, files)
    listed = dfg("gaps", root / "app", "--rules", root / "acme.toml").stdout
    assert "kafka:? at app:use.py:2: no rule describes the method `replay`" in listed
    assert "use.py:3" not in listed


def test_a_rule_hides_only_its_own_subpackage_from_the_gaps(tmp_path):
    code = "from google.cloud import spanner, storage\nspanner.Client()\nstorage.Retry()\n"
    [package] = api.gaps(write_files(tmp_path, {"use.py": code})).unscanned_packages
    assert (package.name, package.calls) == ("google.cloud.spanner", 1)


def test_a_model_escapes_into_an_installed_package_too(tmp_path):
    package = """
        import sqlite3
        KNOWN = {}
        def export(model):
            KNOWN[model.__name__] = model
        class Job:
            pass
        """
    files = {
        ".venv/pyvenv.cfg": "",
        ".venv/lib/python3.12/site-packages/vendor.py": package,
        "shop/use.py": ORDERS + "vendor.export(Order)\nclass Export(vendor.Job):\n    model = Note\n",
    }
    assert escapes(tmp_path, SHOP | files) == {"db:shop_order any", "db:shop_note any"}
