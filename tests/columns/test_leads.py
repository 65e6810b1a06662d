"""A column's name where the scan found no flow."""

from textwrap import dedent

from tests.columns.helpers import scanned

MODELS = """
from django.db import models

class Seat(models.Model):
    name = models.TextField()
    row_code = models.TextField()

    class Meta:
        db_table = "seats"

    @property
    def old_price(self):
        return 1
"""
SCHEMA = "CREATE TABLE seats (id int, name text, row_code text); CREATE TABLE halls (id int, name text);"
DROPS = """
CREATE TABLE seats (id int, name text, row_code text, old_price int, old_rank int);
ALTER TABLE seats DROP COLUMN old_price; ALTER TABLE seats DROP COLUMN old_rank;
"""


def leads(folder, files):
    scan = scanned(folder, {path: dedent(text).lstrip("\n") for path, text in files.items()})
    found = {
        f"{lead.resource[3:]} {lead.location.path}:{lead.location.line}" for lead in scan.leads if lead.resource.column
    }
    return found, scan


def test_an_object_of_unknown_type_gives_a_lead_and_no_flow(tmp_path):
    code = """
        class Label:
            def text(self):
                return self.row_code

        def rare(thing):
            return thing.row_code

        def plain(thing):
            return thing.name

        def with_its_model(old_seat):
            return old_seat.name

        def dropped(thing):
            return thing.old_rank, thing.old_price
    """
    found, scan = leads(tmp_path, {"shop/models.py": MODELS, "shop/show.py": code, "migrations/1.sql": DROPS})
    assert found == {"seats#row_code shop/show.py:6", "seats#name shop/show.py:12", "seats#old_rank shop/show.py:15"}
    assert not scan.columns


def test_a_template_that_no_known_view_renders(tmp_path):
    page = "{{ page.name }} {{ form.row_code }} x.row_code {# {{ x.row_code }} #}\n{{ seat.name }}\n{{ x.row_code }}"
    other = "{{ seats|map(attribute='name') }}"
    found, _ = leads(tmp_path, {"shop/models.py": MODELS, "templates/page.html": page, "a.j2": other})
    assert found == {"seats#name templates/page.html:2", "seats#row_code templates/page.html:3", "seats#name a.j2:1"}


def test_sql_in_other_languages(tmp_path):
    files = {
        "migrations/1.sql": SCHEMA,
        "a.rb": 'db.exec("SELECT h.name, s.row_code FROM seats s JOIN halls h USING (x)")\nid = 1 # name',
        "b.js": 'const rows = await db.query("SELECT * FROM seats")\nshow(rows[0].rowCode, page.name)',
        "c.js": "show(other.row_code)",
    }
    found, _ = leads(tmp_path, files)
    assert found == {"halls#name a.rb:1", "seats#row_code a.rb:1", "seats#? b.js:1", "seats#row_code b.js:2"}


def test_a_query_builder_of_another_language_names_a_plain_column(tmp_path):
    query = "<?php\nDB::table('seats')\n  ->where('name', 1)->get();\necho $form->get('id');"
    assert leads(tmp_path, {"schema.sql": SCHEMA, "list.php": query})[0] == {"seats#name list.php:3"}
