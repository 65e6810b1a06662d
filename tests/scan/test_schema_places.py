from tests.helpers import dfg, write_files


def test_a_table_made_through_a_wrapper_is_defined_where_the_statement_is_written(tmp_path):
    files = {
        "db.py": 'import sqlite3\n\n\ndef run(sql):\n    sqlite3.connect("app.db").execute(sql)\n',
        "install.py": 'from db import run\n\n\ndef install():\n    run("CREATE TABLE drafts (id int)")\n',
    }
    result = dfg("unused", write_files(tmp_path / "app", files))
    assert "defined at app:install.py:5" in result.stdout
