import json

import pytest

from tests.check.scenes import runs
from tests.helpers import dfg, write_files

CREATE = "CREATE TABLE users (id int, fax text, seen date);\nCREATE TABLE faxes (number text);\n"


def claims(folder, sql="", **files):
    code = {"read.py": runs("SELECT id FROM users"), "write.py": runs("INSERT INTO users (id, seen) VALUES (1, 2)")}
    write_files(folder / "shop", {"migrations/001.sql": CREATE + sql, **code, **files})
    report = json.loads(dfg("unused", folder / "shop", "--columns", "--format", "json", "-j1").stdout)
    lists = ("never_touched", "written_never_read", "unproven")
    return {each["resource"].partition(":")[2]: key for key in lists for each in report[key] if "#" in each["resource"]}


def test_columns_that_nothing_reads_are_listed_only_on_request(tmp_path):
    assert claims(tmp_path) == {"users#fax": "never_touched", "users#seen": "written_never_read"}
    assert "#" not in dfg("unused", tmp_path / "shop").stdout


@pytest.mark.parametrize(
    ("sql", "claim"),
    [
        ("CREATE INDEX ON users (lower(fax));", "unproven"),
        ("CREATE UNIQUE INDEX one ON users (id) WHERE fax IS NULL;", "unproven"),
        ("ALTER TABLE users ADD CONSTRAINT one PRIMARY KEY (id, fax);", "unproven"),
        ("ALTER TABLE users ADD FOREIGN KEY (fax) REFERENCES faxes;", "unproven"),
        ("ALTER TABLE users ADD KEY by_fax (fax(10));", "unproven"),
        (
            "ALTER TABLE users DROP fax; ALTER TABLE users ADD a int UNIQUE; ALTER TABLE users RENAME a TO fax;",
            "unproven",
        ),
        ("CREATE INDEX by_fax ON users (fax);\nDROP INDEX IF EXISTS by_fax;", "never_touched"),
        ("ALTER TABLE users ADD UNIQUE (fax);\nALTER TABLE users DROP CONSTRAINT users_fax_key;", "never_touched"),
        ("CREATE VIEW numbers AS SELECT fax FROM users;", None),
        ("CREATE TRIGGER t AFTER INSERT ON users BEGIN INSERT INTO faxes VALUES (NEW.fax); END;", None),
    ],
)
def test_the_schema_may_need_a_column(tmp_path, sql, claim):
    assert claims(tmp_path, sql).get("users#fax") == claim


def test_whole_rows_keep_every_column(tmp_path):
    assert claims(tmp_path / "a", **{"dump.py": runs("SELECT * FROM users")}) == {}
    found = claims(tmp_path / "b", **{"dump.rb": 'puts db.exec("SELECT * FROM users")'})
    assert found == {"users#fax": "unproven", "users#seen": "unproven"}
