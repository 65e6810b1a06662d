import pytest

from tests.helpers import dfg


@pytest.fixture
def users(system):
    system.add(
        "shop",
        {
            "schema.sql": "CREATE TABLE users (id PRIMARY KEY, email, fax, points, badge UNIQUE);",
            "web.py": """
                import flask
                app = flask.Flask("shop")
                def address():
                    return db.execute("SELECT email FROM users WHERE id = 1")
                @app.get("/mail")
                def mail():
                    db.execute("INSERT INTO users (id, email) VALUES (1, 'a')")
                    return address()
                """,
            "loyalty.py": """
                def reward():
                    db.execute("UPDATE users SET points = points + 1, badge = 'gold' WHERE id = 1")
                """,
        },
    )
    return system


def test_a_column_lists_its_uses_with_their_routes(users):
    report = users.report("db:Users#Email")
    assert report["verdict"] == "breaks"
    target = report.entry("target_resources", "db:users#email")
    assert [(use["place"], use["entries"][0]["what"]) for use in target["readers"]] == [
        ("shop:web.py:5", "route GET /mail")
    ]
    assert [use["place"] for use in target["writers"]] == ["shop:web.py:8"]


def test_a_column_that_nothing_uses_can_go_unless_all_columns_are_taken(users):
    report = users.report("db:users#fax")
    assert (report["verdict"], report.names("removable")) == ("safe", {"db:users#fax"})
    users.add("stats", {"dump.py": 'db.execute("SELECT * FROM users")'})
    report = users.report("db:users#fax")
    assert (report["verdict"], report.others("breaks", "db:users#fax")) == ("unproven", {"stats:dump.py:2"})


def test_removed_code_frees_its_columns(users):
    report = users.report("shop:loyalty.py")
    assert report["verdict"] == "safe"
    assert report.names("removable_columns") == {"db:users#points"}
    assert report.names("unproven_columns") == {"db:users#badge"}
    assert "1 column: db:users#points" in users.text("shop:loyalty.py")


def test_an_unknown_column_gives_the_nearest(users):
    result = users.run("db:users#emial")
    assert result.exit_code == 2
    assert "names are:\n  db:users#email" in result.stderr


def test_a_stored_scan_needs_its_columns(users, tmp_path):
    dfg("scan", users.root, "-o", tmp_path / "plain.tsv")
    result = dfg("impact", tmp_path / "plain.tsv", "--remove", "db:users#email")
    assert result.exit_code == 2
    assert "dfg scan --columns" in result.stderr
