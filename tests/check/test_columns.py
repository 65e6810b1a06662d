import json

import pytest

from tests.check.scenes import SQL, Scene, code, runs
from tests.helpers import dfg

FIRST, NEXT = "migrations/001.sql", "migrations/002.sql"
CREATE = "CREATE TABLE seats (id int PRIMARY KEY, label text);\nCREATE TABLE shelves (id int, label text);\n"
DROP = {NEXT: "ALTER TABLE seats DROP COLUMN label;"}
RENAME = {NEXT: "ALTER TABLE seats RENAME COLUMN label TO title;"}
READER = runs("SELECT id FROM seats WHERE label = 'A'")
UNMANAGED = """from django.db import models
class Seat(models.Model):
    label = models.TextField()
    class Meta:
        db_table = "seats"
        managed = False
"""


def scene_with(folder, files, **others):
    return Scene(folder, {FIRST: CREATE, "ids.py": runs("SELECT id FROM seats"), **files}, **others)


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (DROP, f"{NEXT}:1"),
        (RENAME, f"{NEXT}:1"),
        ({NEXT: "ALTER TABLE seats CHANGE label title text;"}, f"{NEXT}:1"),
        ({FIRST: CREATE.replace(", label text", "", 1)}, f"{FIRST}:1"),
        ({NEXT: "CREATE TABLE new (id int);\nDROP TABLE seats;\nALTER TABLE new RENAME TO seats;"}, f"{NEXT}:2"),
        ({NEXT: "CREATE OR REPLACE TABLE seats (id int);"}, f"{NEXT}:1"),
        ({NEXT: "CREATE OR REPLACE TRANSIENT TABLE seats AS SELECT id FROM seats;"}, f"{NEXT}:1"),
    ],
)
def test_a_column_that_another_repository_uses_must_stay(tmp_path, files, place):
    scene = scene_with(tmp_path, {}, reports={"daily.py": READER})
    assert scene.check(files).errors == [f"column-dropped db:seats#label {place} -> reports:daily.py:4"]


def test_a_column_goes_in_two_steps(tmp_path):
    scene = scene_with(tmp_path, {"a.py": READER, "b.py": runs("SELECT label FROM shelves")})
    verdict = scene.check(DROP | {"a.py": runs("SELECT id FROM seats")})
    assert verdict.quiet
    assert [each["resource"] for each in verdict.json["cleared"]] == ["db:seats#label"]


def test_a_column_may_be_dropped_and_added_again(tmp_path):
    script = "ALTER TABLE seats ADD wide int; UPDATE seats SET wide = label;" + DROP[NEXT]
    verdict = scene_with(tmp_path, {"a.py": READER}).check({NEXT: script + "ALTER TABLE seats RENAME wide TO label;"})
    assert verdict.quiet
    assert not verdict.json["cleared"]


@pytest.mark.parametrize("rest", ["(id int, label text, row int)", "AS SELECT * FROM seats", "CLONE shelves"])
def test_a_table_may_be_replaced_by_one_with_the_same_columns(tmp_path, rest):
    assert scene_with(tmp_path, {"a.py": READER}).check({NEXT: f"CREATE OR REPLACE TABLE seats {rest};"}).quiet


def test_an_old_drop_is_no_finding(tmp_path):
    assert scene_with(tmp_path, {"a.py": READER, **DROP}).check({"b.py": runs("SELECT 1 FROM shelves")}).quiet


def test_a_dropped_table_is_one_finding(tmp_path):
    verdict = scene_with(tmp_path, {"a.py": READER}).check({NEXT: "DROP TABLE seats;"})
    assert [each.split()[0] for each in verdict.errors] == ["table-dropped"]


def test_another_repositorys_own_table_keeps_nothing(tmp_path):
    assert scene_with(tmp_path, {}, blog={FIRST: CREATE, "a.py": READER}).check(DROP).quiet


def test_a_model_that_maps_the_column_is_named(tmp_path):
    result = scene_with(tmp_path, {}, desk={"desk/__init__.py": "", "desk/models.py": UNMANAGED}).run(DROP)
    assert "error[column-dropped]: db:seats#label is dropped, but a model still maps it" in result.stdout
    assert "breaks: desk:desk/models.py:3  mapped by Seat.label" in result.stdout


def test_what_does_not_name_the_column_warns(tmp_path):
    assert scene_with(tmp_path / "a", {"a.py": runs("SELECT * FROM seats")}).check(DROP).only_warns("column-dropped")
    untold = code(SQL, 'def run():\n    db.execute(f"SELECT {input()} FROM seats")')
    assert scene_with(tmp_path / "b", {"a.py": untold}).check(DROP).only_warns("unproven")


def test_an_insert_by_position_breaks_on_a_drop_but_not_on_a_rename(tmp_path):
    scene = scene_with(tmp_path, {"a.py": runs("INSERT INTO seats VALUES (1, 'A')")})
    assert scene.check(DROP).errors == [f"column-dropped db:seats#label {NEXT}:1 -> shop:a.py:4"]
    assert scene.check(RENAME).quiet


def test_a_view_breaks_on_a_drop_and_may_follow_a_rename(tmp_path):
    scene = scene_with(tmp_path, {FIRST: CREATE + "CREATE VIEW labels AS SELECT label FROM seats;"})
    assert scene.check(DROP).errors == [f"column-dropped db:seats#label {NEXT}:1 -> shop:{FIRST}:3"]
    assert scene.check(RENAME).only_warns("column-dropped")


def test_a_foreign_key_to_the_column_leaves_a_drop_unproven_and_its_own_index_does_not(tmp_path):
    indexed = CREATE + "CREATE UNIQUE INDEX by_label ON seats (label);\n"
    assert scene_with(tmp_path / "a", {FIRST: indexed}).check(DROP).quiet
    scene = scene_with(tmp_path / "b", {FIRST: indexed + "CREATE TABLE tickets (seat text REFERENCES seats (label));"})
    assert scene.check(DROP).errors == [f"unproven db:seats#label {NEXT}:1 ->"]
    assert scene.check(RENAME).quiet


def test_a_stored_scan_shows_the_users_or_says_what_it_lacks(tmp_path):
    scene = scene_with(tmp_path, {}, reports={"daily.py": READER})
    plain, whole = scene.stored(), tmp_path / "columns.tsv"
    assert dfg("scan", scene.system, "--columns", "-o", whole).exit_code == 0
    assert scene.check(DROP, rest=whole).errors == [f"column-dropped db:seats#label {NEXT}:1 -> reports:daily.py:4"]
    verdict = scene.check(DROP, rest=plain)
    assert verdict.only_warns("unproven")
    assert "lacks the columns of reports" in verdict.json["notes"][0]


def test_a_drop_is_in_sarif_and_can_be_accepted(tmp_path):
    scene = scene_with(tmp_path, {"a.py": READER})
    (result,) = json.loads(scene.run(DROP, "--format", "sarif").stdout)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("column-dropped", "error")
    accept = '[[accept]]\nresource = "db:seats#label"\nfinding = "column-dropped"\nreason = "Dead code."\n'
    verdict = scene.check({"dfg.toml": accept})
    assert (verdict.errors, len(verdict.accepted)) == ([], 1)


@pytest.mark.parametrize(
    ("statement", "errors"), [("SELECT label FROM seats", 1), ("SELECT * FROM seats", 1), ("SELECT id FROM seats", 0)]
)
def test_a_policy_may_name_a_column(tmp_path, statement, errors):
    policy = '[[policy]]\nresource = "db:seats#label"\nreaders = ["billing"]\n'
    verdict = scene_with(tmp_path, {"dfg.toml": policy, "old.py": READER}).check({"new.py": runs(statement)})
    assert verdict.errors == ["policy db:seats#label new.py:4 -> shop:new.py:4"] * errors
    assert not verdict.warnings


def test_a_join_still_means_the_column_that_a_declared_schema_loses(tmp_path):
    joined = runs("SELECT label FROM seats JOIN halls USING (id)")
    scene = scene_with(tmp_path, {"a.py": joined, "halls.sql": "CREATE TABLE halls (id int);"})
    verdict = scene.check({FIRST: CREATE.replace(", label text", "", 1)})
    assert verdict.errors == [f"column-dropped db:seats#label {FIRST}:1 -> shop:a.py:4"]


def migration(operation, after=""):
    head = "from django.db import migrations, models\nclass Migration(migrations.Migration):\n"
    return f"{head}    dependencies = [{after}]\n    operations = [migrations.{operation}]\n"


@pytest.mark.parametrize(
    ("instead", "broken"),
    [("    pass\n", " shop:hall/views.py:3"), ("    @property\n    def label(self):\n        return 'A'\n", None)],
)
def test_a_use_that_outlives_its_field_breaks_unless_a_property_takes_the_name(tmp_path, instead, broken):
    model = "from django.db import models\nclass Seat(models.Model):\n"
    files = {
        "hall/__init__.py": "",
        "hall/models.py": model + "    label = models.TextField()\n",
        "hall/views.py": "from hall.models import Seat\ndef show():\n    return Seat.objects.get(pk=1).label\n",
        "hall/migrations/__init__.py": "",
        "hall/migrations/0001_initial.py": migration("CreateModel('Seat', [('label', models.TextField())])"),
    }
    path, removal = (
        "hall/migrations/0002_tidy.py",
        migration("RemoveField('seat', 'label')", "('hall', '0001_initial')"),
    )
    verdict = Scene(tmp_path, files).check({"hall/models.py": model + instead, path: removal})
    assert verdict.errors == [f"column-dropped db:hall_seat#label {path}:4 ->{broken}"] * bool(broken)
    assert not verdict.warnings


def test_a_leftover_field_is_not_taken_for_a_key_of_its_name(tmp_path):
    model = "from django.db import models\nclass Seat(models.Model):\n    pass\n"
    fields = "[('code', models.TextField()), ('code_id', models.TextField())]"
    files = {
        "hall/__init__.py": "",
        "hall/models.py": model + "    code = models.TextField()\n    code_id = models.TextField()\n",
        "hall/views.py": "from hall.models import Seat\ndef show():\n    return Seat.objects.get(code=1)\n",
        "hall/migrations/__init__.py": "",
        "hall/migrations/0001_initial.py": migration(f"CreateModel('Seat', {fields})"),
    }
    both = "RemoveField('seat', 'code'), migrations.RemoveField('seat', 'code_id')"
    change = {"hall/models.py": model, "hall/migrations/0002_tidy.py": migration(both, "('hall', '0001_initial')")}
    assert [each.split()[1] for each in Scene(tmp_path, files).check(change).errors] == ["db:hall_seat#code"]


def test_an_orm_cannot_reach_a_column_that_no_model_has_mapped(tmp_path):
    use = "from desk.models import Seat\ndef find(options):\n    return list(Seat.objects.filter(**options()))\n"
    without = UNMANAGED.replace("label", "title")
    files = {"desk/__init__.py": "", "desk/views.py": use}
    at_once = scene_with(tmp_path / "a", files | {"desk/models.py": UNMANAGED})
    assert at_once.check(DROP | {"desk/models.py": without}).only_warns("unproven")
    assert scene_with(tmp_path / "b", files | {"desk/models.py": without}).check(DROP).quiet


@pytest.mark.parametrize(("model", "errors"), [("Shelf", 0), ("Seat", 1)])
def test_a_list_of_fields_belongs_to_the_model_beside_it(tmp_path, model, errors):
    models = "import sqlalchemy as sa, sqlalchemy.orm\nBase = sa.orm.declarative_base()\n" + "".join(
        f"class {name}(Base):\n    __tablename__ = '{table}'\n    id = sa.Column(sa.Integer, primary_key=True)\n"
        for name, table in (("Seat", "hall_seats"), ("Shelf", "shelves"))
    )
    schema = (
        "import vendor, models\nclass Out(vendor.Schema):\n    count = vendor.Method('hall_seats')\n"
        f"    class Meta:\n        model = models.{model}\n        hidden = ('sold_at',)\n"
    )
    create = "CREATE TABLE hall_seats (id int, sold_at date);"
    scene = Scene(tmp_path, {FIRST: create, "models.py": models, "out.py": schema})
    assert len(scene.check({NEXT: "ALTER TABLE hall_seats DROP sold_at;"}).errors) == errors
