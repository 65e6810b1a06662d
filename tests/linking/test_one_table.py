"""The names that the linker takes for one table or bucket, and those that it keeps apart."""

import pytest

from tests.helpers import dfg, git_repository, scan, write_files

SHOP = {"shop/pyproject.toml": "", "shop/migrations/1.sql": "CREATE TABLE orders (id int);"}


def names(folder, files):
    """The resource of each flow, by its file."""
    found = {}
    for source, label, target, *_ in scan(write_files(folder, files), "--jobs", 1).rows:
        path = label.rpartition(":")[0]
        found.setdefault(path, set()).add(target if source.endswith(path) else source)
    return found


def test_a_table_without_its_database_joins_the_only_one_that_has_it(tmp_path):
    files = {"etl/a.sql": "INSERT INTO raw.sales.orders VALUES (1)", "bi/b.sql": "SELECT * FROM sales.orders"}
    [row] = [row for row in scan(write_files(tmp_path, files)).rows if row[0] == "etl:a.sql"]
    assert (row[2], row[4]) == ("db:sales.orders", "rule: sql.file, also: db:raw.sales.orders")


@pytest.mark.parametrize(
    "other",
    [
        "SELECT * FROM raw.sales.orders, old.sales.orders",
        "INSERT INTO raw.sales.orders SELECT * FROM sales.orders",
        "CREATE TABLE raw.sales.orders (id int)",
    ],
)
def test_two_databases_a_copy_or_two_definitions_keep_them_apart(tmp_path, other):
    files = {"etl/a.sql": other, "bi/b.sql": "CREATE TABLE sales.orders (id int); SELECT * FROM sales.orders"}
    found = names(tmp_path, files | {"etl/c.sql": "DELETE FROM raw.sales.orders"})
    assert (found["b.sql"], found["c.sql"]) == ({"db:sales.orders"}, {"db:raw.sales.orders"})


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("raw.shop.orders", "orders"),
        ("shop.public.orders", "orders"),
        ("raw_shop.orders", "orders"),
        ("raw.shop.carts", "raw.shop.carts"),
        ("raw.shopify.orders", "raw.shopify.orders"),
        ("shop_marts.orders", "shop_marts.orders"),
    ],
)
def test_a_schema_named_after_a_repository_holds_copies_of_its_tables(tmp_path, table, name):
    assert names(tmp_path, SHOP | {"bi/b.sql": f"SELECT * FROM {table}"})["b.sql"] == {f"db:{name}"}


def test_a_copy_that_scanned_code_fills_is_a_table_of_its_own(tmp_path):
    files = SHOP | {"bi/b.sql": "SELECT * FROM shop.orders", "etl/a.sql": "INSERT INTO raw.shop.orders VALUES (1)"}
    assert names(tmp_path, files)["b.sql"] == {"db:shop.orders"}


def test_an_alias_can_speak_for_a_whole_schema(tmp_path):
    files = {
        "dfg.toml": '[aliases]\n"db:lake.app.*" = "db:*"\n"db:lake.app.bills" = "db:invoices"\n"db:old.*" = "db:new.*"',
        "bi/b.sql": "SELECT * FROM lake.app.orders, lake.app.bills, lake.web.visits, old.a, old.b.c",
    }
    expected = {"db:orders", "db:invoices", "db:lake.web.visits", "db:new.a", "db:old.b.c"}
    assert names(tmp_path, files)["b.sql"] == expected


def test_removing_the_writer_of_the_long_name_breaks_the_reader_of_the_short(tmp_path):
    files = {"etl/a.sql": "INSERT INTO raw.sales.orders VALUES (1)", "bi/b.sql": "SELECT * FROM sales.orders"}
    write_files(tmp_path, files)
    git_repository(tmp_path / "etl", {})
    write_files(tmp_path, {"etl/a.sql": "SELECT 1"})
    result = dfg("check", tmp_path / "etl", "--base", "main", "--with", tmp_path / "bi")
    assert (result.exit_code, "bi:b.sql:1" in result.stdout) == (1, True), result.stdout


@pytest.mark.parametrize(
    ("buckets", "expected"),
    [
        (("lake-dev", "lake-prod", "lake-staging"), {"lake-prod"}),
        (("dev-lake", "lake"), {"lake"}),
        (("lake", "lake-staging"), {"lake", "lake-staging"}),
        (("lake-prod", "logs-dev"), {"lake-prod", "logs-dev"}),
    ],
)
def test_of_several_environments_on_one_line_production_is_the_name(tmp_path, buckets, expected):
    code = f"import boto3\nfor bucket in {buckets}:\n    boto3.client('s3').put_object(Bucket=bucket, Key='a')\n"
    rows = scan(write_files(tmp_path, {"job.py": code})).rows
    assert {row[2].removeprefix("s3:") for row in rows} == expected
    assert all(any(f"s3:{bucket}" in row[2] + row[4] for row in rows) for bucket in buckets)


def test_a_tables_own_name_tells_no_environment(tmp_path):
    tables = ("prod_dw.sales.orders", "dev_dw.sales.orders", "prod_dw.sales.dev_orders")
    code = f"import sqlite3\nfor each in {tables}:\n    sqlite3.connect('').execute(f'DELETE FROM {{each}}')\n"
    assert names(tmp_path, {"job.py": code})["job.py"] == {"db:prod_dw.sales.orders", "db:prod_dw.sales.dev_orders"}


def test_a_schema_with_an_open_part_is_a_developers_copy_of_the_plain_one(tmp_path):
    code = (
        "import os, sqlite3\n"
        "schema = f\"dw_{os.environ['WHO']}\" if input() else 'dw'\n"
        "sqlite3.connect('').execute(f'DELETE FROM {schema}.orders')\n"
    )
    [row] = scan(write_files(tmp_path, {"job.py": code})).rows
    assert row[2] == "db:dw.orders"
    assert "also: db:dw_${WHO}.orders" in row[4]
