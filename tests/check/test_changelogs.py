"""Liquibase changelogs that are not SQL."""

import json

import pytest
import yaml

from tests.check.scenes import READER, Scene, runs

FILES = {
    "db/changelog/001.sql": "CREATE TABLE seats (id int, label text);\nCREATE TABLE stools (id int);",
    "a.py": runs("SELECT id, label FROM seats"),
}
XML = "db/changes.xml"


def xml(*changes):
    sets = "".join(f'<changeSet id="{at}" author="a">\n{each}</changeSet>\n' for at, each in enumerate(changes))
    return {XML: f'<databaseChangeLog xmlns="urn:changelog">\n{sets}</databaseChangeLog>'}


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ('<dropTable tableName="seats"/>', "table-dropped db:seats"),
        ('<dropTable schemaName="public" tableName="SEATS"/>', "table-dropped db:seats"),
        ('<renameTable oldTableName="seats" newTableName="chairs"/>', "table-dropped db:seats"),
        ("<sql><comment>old</comment>DROP TABLE seats</sql>", "table-dropped db:seats"),
        ('<dropColumn tableName="seats" columnName="label"/>', "column-dropped db:seats#label"),
        ('<dropColumn tableName="seats"><column name="label"/></dropColumn>', "column-dropped db:seats#label"),
        ('<renameColumn tableName="seats" oldColumnName="label" newColumnName="a"/>', "column-dropped db:seats#label"),
    ],
)
def test_xml(tmp_path, change, finding):
    assert Scene(tmp_path, FILES).check(xml(change)).errors == [f"{finding} {XML}:3 -> shop:a.py:4"]


@pytest.mark.parametrize(("path", "dump"), [("db/changes.yaml", yaml.safe_dump), ("db/changes.json", json.dumps)])
def test_yaml_and_json(tmp_path, path, dump):
    change = {"dropColumn": {"tableName": "seats", "columns": [{"column": {"name": "label"}}]}}
    text = dump({"databaseChangeLog": [{"changeSet": {"id": 1, "changes": [change]}}]})
    errors = Scene(tmp_path, FILES).check({path: text}).errors
    assert [each.split()[:2] for each in errors] == [["column-dropped", "db:seats#label"]]


def test_what_breaks_nothing(tmp_path):
    old = '<dropTable tableName="seats"/><createTable tableName="seats"><column name="id"/></createTable>'
    scene = Scene(tmp_path, FILES | xml(old))
    assert scene.check(xml(old, '<rollback><dropTable tableName="seats"/></rollback>')).quiet
    cleared = scene.check(xml(old, '<dropTable tableName="stools"/>'))
    assert cleared.quiet
    assert "db:stools" in json.dumps(cleared.json["cleared"])


@pytest.mark.parametrize("change", ["<dropTable", "<dropTable/>", '<dropTable tableName="${old}"/>'])
def test_what_cannot_be_read(tmp_path, change):
    assert Scene(tmp_path, FILES).check(xml(change)).only_warns("unreadable")


OTHER_LANGUAGES = {
    "db/migrate/20260101_tidy.rb": "def up\n  drop_table :{0}\nend\ndef down\n  drop_table :{1}\nend",
    "migrations/002_tidy.js": "exports.up = (k) =>\n k.schema.dropTableIfExists('{0}');\n// k.schema.dropTable('{1}')",
    "migrations/002-Tidy.ts": 'async up(q) {{\n q.query(`DROP TABLE "{0}"`) }}\nasync down(q) {{ q.dropTable("{1}") }}',
    "database/migrations/2026_tidy.php": "<?php function up() {{\n Schema::rename('{0}', 'sales'); }}",
    "Migrations/2026_Tidy.cs": 'void Up(MigrationBuilder b) {{\n b.DropTable(\n name: "{0}"); }}',
    "priv/repo/migrations/2026_tidy.exs": "def change do\n  drop table(:{0})\nend",
}


@pytest.mark.parametrize("path", OTHER_LANGUAGES)
def test_a_migration_in_another_language(tmp_path, path):
    scene = Scene(tmp_path, {"README": ""}, reports={"a.py": READER})
    verdict = scene.check({path: OTHER_LANGUAGES[path].format("orders", "drafts")})
    assert verdict.errors == [f"table-dropped db:orders {path}:2 -> reports:a.py:4"]
    assert scene.check({path: OTHER_LANGUAGES[path].format("drafts", "orders")}).quiet
