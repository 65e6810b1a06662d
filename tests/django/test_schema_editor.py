"""Tables that a migration's Python code creates or drops."""

import pytest

from tests.helpers import dfg, write_files

FIRST = """
from django.db import migrations, models

class Migration(migrations.Migration):
    operations = [migrations.CreateModel("Draft", [("id", models.AutoField(primary_key=True))])]
"""
SECOND = """
from django.db import migrations

def drop(apps, schema_editor):
    schema_editor.delete_model(apps.get_model("shop", "Draft"))

class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [migrations.RunPython({})]
"""


@pytest.mark.parametrize(("functions", "remains"), [("drop", False), ("migrations.RunPython.noop, drop", True)])
def test_a_table_is_dropped_only_by_the_function_that_runs_forwards(tmp_path, functions, remains):
    files = {"0001_initial.py": FIRST, "0002_drop.py": SECOND.format(functions)}
    write_files(tmp_path, {f"shop/migrations/{name}": text for name, text in files.items()})
    assert ("db:shop_draft" in dfg("unused", "--format", "json", tmp_path).stdout) == remains
