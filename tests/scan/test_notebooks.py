"""Jupyter and Databricks notebooks."""

import json

import pytest

from tests.helpers import dfg, scan, write_files

CONNECT = "import pandas as pd\n"


def notebook(*sources, language="python", **dump):
    cells = [
        {"cell_type": "markdown", "source": [each[3:]]}
        if each.startswith("md:")
        else {
            "cell_type": "code",
            "outputs": [{"output_type": "stream", "text": ['pd.read_sql("SELECT * FROM printed", db)']}],
            "source": each.splitlines(keepends=True),
        }
        for each in sources
    ]
    document = {"cells": cells, "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}
    return json.dumps(document, **{"indent": 1, **dump}).encode()


def scanned(tmp_path, files):
    return scan(write_files(tmp_path / "lab", {"requirements.txt": "", **files}))


def test_a_flow_is_on_its_line_of_the_file_and_names_its_cell(tmp_path):
    content = notebook("md:SELECT * FROM prose", CONNECT, '# é\nx = 1\npd.read_sql("SELECT * FROM samples", db)')
    [row] = scanned(tmp_path, {"a.ipynb": content}).rows
    line = next(at for at, text in enumerate(content.decode().split("\n"), 1) if "samples" in text)
    assert row[:2] == ["db:samples", f"a.ipynb:{line} (SELECT)"]
    assert "cell: 3" in "\t".join(row)


@pytest.mark.parametrize(
    "saved",
    [
        lambda cells: notebook(*cells, indent=None),
        lambda cells: notebook(*cells).replace(b'"stream"', b"NaN"),
        lambda cells: notebook(*cells).replace(b"\n", b"\r\n"),
        lambda cells: b"\xef\xbb\xbf" + notebook(*cells, ensure_ascii=False),
        lambda cells: notebook(*cells).decode().encode("utf-16"),
        lambda cells: json.dumps({"cells": [{"cell_type": "code", "source": each} for each in cells]}).encode(),
        lambda cells: json.dumps(
            {"worksheets": [{"cells": [{"cell_type": "code", "input": [c]} for c in cells]}]}
        ).encode(),
    ],
)
def test_each_way_of_saving_gives_the_same_tables(tmp_path, saved):
    cells = [CONNECT, "", 'table = "wells"  # é\npd.read_sql(f"SELECT * FROM {table}", db)']
    assert scanned(tmp_path, {"a.ipynb": saved(cells)}).tables == {"wells"}


@pytest.mark.parametrize(
    ("cell", "tables"),
    [
        ("%%sql postgresql://host/db\n-- first\nSELECT * FROM a;\nDELETE FROM b", {"a", "b"}),
        ("%%sql found <<\nSELECT * FROM {{name}} JOIN $name USING (id) WHERE x = :x", {"named"}),
        ("%%bigquery frame --project p\nSELECT * FROM `set.a`", {"set.a"}),
        ("rows = %sql SELECT * \\\n  FROM a\nprint(rows)", {"a"}),
        ("%sql SELECT * FROM a\npd.read_sql('SELECT * FROM b', db)", {"a", "b"}),
        ("%%time\nif name:\n    !ls\n    pd.read_sql('SELECT * FROM a', db)\npd.read_sql?", {"a"}),
        ("pd.read_sql('SELECT * FROM %s'\n  %name, db)", {"named"}),
        ("print 'old'\nprint pd.read_sql('SELECT * FROM a', db)", {"a"}),
        ("!psql -c 'DELETE FROM {name}'", {"named"}),
        ("%%bash\npsql -c 'DELETE FROM a'", {"a"}),
        ("%%writefile x.py\npd.read_sql('SELECT * FROM a', db)", set()),
    ],
)
def test_magics(tmp_path, cell, tables):
    result = scanned(tmp_path, {"a.ipynb": notebook(f"{CONNECT}name = 'named'", cell)})
    assert result.tables == tables
    assert "dfg-unread" not in result.stdout


def test_a_broken_cell_is_reported_and_costs_only_itself(tmp_path):
    result = scanned(tmp_path, {"a.ipynb": notebook(CONNECT, "def (", 'pd.read_sql("SELECT * FROM a", db)')})
    assert result.tables == {"a"}
    assert "invalid syntax in cell 2" in result.stderr


def test_broken_json_is_reported(tmp_path):
    assert "not valid notebook JSON" in scanned(tmp_path, {"a.ipynb": notebook(CONNECT)[:-9]}).stderr


def test_other_kernels_and_checkpoints(tmp_path):
    files = {
        "query.ipynb": notebook("SELECT * FROM a", language="sql"),
        "plot.ipynb": notebook("x <- library(DBI)", language="R"),
        ".ipynb_checkpoints/old.ipynb": notebook("%%sql\nSELECT * FROM stale"),
    }
    result = scanned(tmp_path, files)
    assert result.tables == {"a"}
    assert "dfg-unread" not in result.stdout


def test_databricks_cells_widgets_and_run(tmp_path):
    files = {
        "shared/table names.ipynb": notebook("SOURCE = 'lab.runs'"),
        "jobs/daily.py": """
            # Databricks notebook source
            # MAGIC %run "../shared/table names"

            # COMMAND ----------

            dbutils.widgets.text("schema", "mart")
            spark.table(SOURCE).createOrReplaceTempView("today")

            # COMMAND ----------

            # DBTITLE 1,Publish
            # MAGIC %sql INSERT INTO ${schema}.days
            # MAGIC SELECT * FROM today

            # COMMAND ----------

            # MAGIC %md select a day from prose
            """,
        "jobs/report.sql": """
            -- Databricks notebook source
            DELETE FROM lab.drafts

            -- COMMAND ----------

            SELECT * FROM lab.notes
            """,
    }
    result = scanned(tmp_path, files)
    assert {row[1] for row in result.rows} == {
        "jobs/daily.py:7 (SELECT)",
        "jobs/daily.py:12 (INSERT)",
        "jobs/report.sql:2 (DELETE)",
        "jobs/report.sql:6 (SELECT)",
    }
    assert result.tables == {"lab.runs", "mart.days", "lab.drafts", "lab.notes"}


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"flows/copy.yml": "steps:\n  - kind: copy\n    source_table: assays\n"}, "flows/copy.yml:3"),
        ({"flows/copy.yml": "tasks:\n  one:\n    sql: |\n      SELECT *\n      FROM assays\n"}, "flows/copy.yml:5"),
        (
            {"dags/a.py": "from airflow.acme import ShipOperator\n\nShipOperator(task_id='a', table='assays')\n"},
            "dags/a.py:3",
        ),
    ],
)
def test_a_pipeline_that_is_not_understood_leaves_its_tables_unproven(tmp_path, files, place):
    writer = 'import sqlite3\n\nsqlite3.connect("a").execute("INSERT INTO assays VALUES (1)")\n'
    root = write_files(tmp_path / "lab", {"load.py": writer, **files})
    report = dfg("unused", root).stdout
    assert "unproven" in report.lower()
    assert place in report


def test_gaps_lists_the_bucket_of_a_custom_io_manager(tmp_path):
    assets = """
        import dagster as dg

        class Files(dg.ConfigurableIOManager):
            def handle_output(self, context, obj):
                obj.save_to(self.bucket)

        @dg.asset
        def report():
            return make()

        dg.Definitions(resources={"io_manager": Files(bucket="reports")})
        """
    assert "s3:reports at lab:assets.py:8" in dfg("gaps", write_files(tmp_path / "lab", {"assets.py": assets})).stdout


def test_a_destination_table_and_an_identifier_from_a_widget(tmp_path):
    cells = (
        "%%bigquery rows --destination_table lab.copies\nSELECT * FROM lab.samples",
        "dbutils.widgets.text('schema', 'lab')",
        "%sql\nDELETE FROM IDENTIFIER(:schema || '.dishes')",
    )
    rows = scanned(tmp_path, {"a.ipynb": notebook(*cells)}).rows
    assert {row[2] for row in rows if row[2].startswith("db:")} == {"db:lab.copies", "db:lab.dishes"}


def test_a_cell_of_plain_sql_is_read_whatever_the_kernel(tmp_path):
    cells = ("-- a count\nSELECT count(*) FROM samples", "create or replace table copies as select 1", "select = 1")
    rows = scanned(tmp_path, {"a.ipynb": notebook(*cells)}).rows
    assert {name for row in rows for name in (row[0], row[2]) if name.startswith("db:")} == {"db:samples", "db:copies"}


def test_a_notebook_that_is_run_sees_the_names_of_the_one_that_runs_it(tmp_path):
    files = {
        "main.ipynb": notebook("SCHEMA = 'lab'", "%run ./count"),
        "count.ipynb": notebook("spark.table(f'{SCHEMA}.samples')"),
    }
    assert [row[0] for row in scanned(tmp_path, files).rows] == ["db:lab.samples"]


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_a_minified_notebook_with_pasted_code(tmp_path, ensure_ascii):
    reads = [f'rows\xa0=\xa0pd.read_sql("SELECT * FROM\xa0{table}", db)' for table in ("samples", "trays")]
    rows = scanned(tmp_path, {"a.ipynb": notebook(CONNECT, *reads, indent=None, ensure_ascii=ensure_ascii)}).rows
    assert [(row[0], row[4].partition("cell: ")[2][0]) for row in rows] == [("db:samples", "2"), ("db:trays", "3")]
