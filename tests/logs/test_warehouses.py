import csv
import io
import json

import pytest
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.serde import Serde

from analyzer.flows.tsv import parse_flows
from tests.helpers import dfg, reading, scan, write_files
from tests.logs.samples import SECRET, callers, counts, ingest, json_lines, run_event


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: 0 for row in rows for name in row}), delimiter=delimiter)
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()} for row in rows)
    return text.getvalue()


SHAPES = {
    "csv": as_csv,
    "spreadsheet": lambda rows: "\ufeffQuery history\n\n" + as_csv(rows, ";"),
    "array": lambda rows: json.dumps(rows, indent=2),
    "lines": lambda rows: json_lines(*rows),
    "newest first": lambda rows: json_lines(*reversed(rows)),
}


def snowflake_rows(*statements, status="SUCCESS"):
    return [
        {"QUERY_TEXT": sql, "DATABASE_NAME": "RAW", "SCHEMA_NAME": "SHOP", "SESSION_ID": 7, "USER_NAME": SECRET}
        | {"ROLE_NAME": "LOADER", "EXECUTION_STATUS": status, "TOTAL_ELAPSED_TIME": 120}
        | {"START_TIME": f"2026-03-01 23:00:00.{number:03} -0800"}
        for number, sql in enumerate(statements, 100 * (status != "SUCCESS"))
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_snowflake(shape):
    rows = snowflake_rows(
        "CREATE OR REPLACE TEMPORARY TABLE staged AS SELECT * FROM orders // FROM secret's",
        "INSERT INTO marts.daily SELECT * FROM staged WHERE note = 'it\\'s FROM secret'",
        "SELECT $$ FROM secret $$ FROM IDENTIFIER('other.shop.refunds')",
        "COPY INTO orders FROM 's3://landing/secret/' CREDENTIALS = (AWS_SECRET_KEY = 'secret')",
        "SELECT * FROM information_schema.tables",
        "BEGIN\n DELETE FROM logged_again; END",
    )
    result = ingest(SHAPES[shape](rows + snowflake_rows("DELETE FROM locked", status="FAIL")))
    assert counts(result) == {
        "read db:raw.shop.orders": 1,
        "write db:raw.marts.daily": 1,
        "read db:other.shop.refunds": 1,
        "write db:raw.shop.orders": 1,
        "read s3:landing": 1,
    }
    assert callers(result) == {"app:loader"}
    assert "1 failed, 0 skipped" in result.stderr
    assert "2026-03-02T07:00:00Z" in result.stdout
    assert [each.resource for each in parse_flows(result.stdout).attempts] == ["db:raw.shop.locked"]


@pytest.mark.parametrize("name", ["orders", "raw.shop.orders"])
def test_a_scan_is_confirmed_under_either_name(tmp_path, name):
    write_files(tmp_path, {"shop/a.py": reading(name)})
    log = ingest(as_csv(snowflake_rows("SELECT id FROM orders")))
    write_files(tmp_path, {"scan.tsv": scan(tmp_path / "shop").stdout, "log.tsv": log.stdout})
    report = json.loads(dfg("diff", tmp_path / "scan.tsv", tmp_path / "log.tsv", "--format", "json").stdout)
    assert [each["verdict"] for each in report["flows"]] == ["confirmed"]


def test_numbers_as_a_spreadsheet_saves_them():
    result = ingest("Query Text;Start Time;Total Elapsed Time\nDELETE FROM loans;46082.5;1.200\n")
    assert result.rows[0][4].startswith("count: 1, median time: 1200 ms")
    assert "1970" not in result.stdout
    assert "standard input:2: skipped 1: the time is not like" in result.stderr


def table(name):
    return dict(zip(("project_id", "dataset_id", "table_id"), name.split("."), strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_bigquery(shape):
    job = {"job_id": "j", "project_id": "acme-1", "user_email": "etl@acme-1.iam.gserviceaccount.com", "state": "DONE"}
    job |= {"creation_time": "2026-03-01 10:00:00.120000 UTC", "job_type": "QUERY", "statement_type": "SELECT"}
    rows = [
        {"query": 'SELECT """it\'s FROM secret""", "FROM secret" FROM shop.orders JOIN other-2.crm.people USING (id)'}
        | {"destination_table": table("acme-1._6f1.anon9")},
        {"query": "SELECT * FROM `acme-1.shop.orders`", "destination_table": table("acme-1.marts.daily")},
        {"query": "DELETE FROM carts WHERE true", "referenced_tables": [table("acme-1.shop.carts")]},
        {"query": "DELETE FROM shop.carts WHERE true; SELECT 1", "statement_type": "SCRIPT"},
        {"query": "DELETE FROM shop.locked WHERE true", "error_result": {"reason": "accessDenied", "message": SECRET}},
        {"job_type": "LOAD", "destination_table": table("acme-1.shop.clicks$20260301"), "user_email": SECRET},
        {"referenced_tables": [table("acme-1.shop.refunds")]},
    ]
    result = ingest(SHAPES[shape]([job | row for row in rows]))
    assert counts(result) == {
        "read db:acme-1.shop.orders": 2,
        "read db:other-2.crm.people": 1,
        "read db:acme-1.shop.refunds": 1,
        **{f"write db:acme-1.{name}": 1 for name in ("marts.daily", "shop.carts", "shop.clicks")},
    }
    assert callers(result) == {"app:etl", "app:?"}


def test_bigquery_loads_and_exports_name_their_buckets():
    table = {"projectId": "p", "datasetId": "d", "tableId": "a"}
    jobs = [
        {"load": {"sourceUris": ["gs://in/1.csv", "gs://in/2.csv"], "destinationTable": table}, "jobType": "LOAD"},
        {"extract": {"sourceTable": table, "destinationUris": ["gs://out/*.csv"]}, "jobType": "EXTRACT"},
        {"query": {"query": 'EXPORT DATA OPTIONS (format="CSV", uri="gs://far/*.csv") AS SELECT * FROM d.b'}},
    ]
    found = counts(ingest(json.dumps([{"configuration": each, "jobReference": {"projectId": "p"}} for each in jobs])))
    expected = ["read gcs:in", "write db:p.d.a", "read db:p.d.a", "write gcs:out", "read db:p.d.b", "write gcs:far"]
    assert found == dict.fromkeys(expected, 1)


def test_snowflake_copies_from_azure():
    rows = snowflake_rows("COPY INTO orders FROM 'azure://acme.blob.core.windows.net/drops/a.csv'")
    assert counts(ingest(json.dumps(rows))) == {"read blob:drops": 1, "write db:raw.shop.orders": 1}


def test_a_job_as_bq_prints_it():
    copy = {"sourceTables": [{"projectId": "p", "datasetId": "d", "tableId": "a"}]}
    copy["destinationTable"] = {"projectId": "p", "datasetId": "d", "tableId": "b"}
    job = {"configuration": {"copy": copy, "jobType": "COPY"}, "jobReference": {"projectId": "p"}}
    assert counts(ingest(json.dumps([job]))) == {"read db:p.d.a": 1, "write db:p.d.b": 1}


@pytest.mark.parametrize(
    "shape",
    [
        lambda found: json.dumps({"QueryExecutions": found, "UnprocessedQueryExecutionIds": []}, indent=4),
        lambda found: "\n".join(json.dumps({"QueryExecution": each}, indent=4) for each in found),
        lambda found: json.dumps({"UnprocessedQueryExecutionIds": [], "QueryExecutions": found}),
        json.dumps,
        as_csv,
    ],
)
def test_athena(shape):
    def execution(sql, state="SUCCEEDED"):
        context = {"QueryExecutionContext": {"Database": "shop", "Catalog": "awsdatacatalog"}, "WorkGroup": "reports"}
        status = {"State": state, "SubmissionDateTime": "2026-03-01T10:00:00.120000+01:00"}
        return {"QueryExecutionId": "a", "Query": sql, "Status": status} | context

    found = [
        execution(f"INSERT INTO marts.daily SELECT * FROM orders WHERE owner = '{SECRET}'"),
        execution("""UNLOAD (SELECT * FROM "AwsDataCatalog"."shop"."orders") TO 's3://out/a/' WITH (format = 'ORC')"""),
        execution("SELECT * FROM gone", "FAILED"),
    ]
    result = ingest(shape(found))
    assert counts(result) == {"read db:shop.orders": 2, "write db:marts.daily": 1, "write s3:out": 1}
    assert callers(result) == {"app:reports"}
    assert "2026-03-01T09:00:00Z" in result.stdout


@pytest.mark.parametrize(
    "shape", [lambda events: json_lines(*events), lambda events: json.dumps({"events": events[::-1]})]
)
def test_openlineage_counts_a_run_once(shape):
    inputs = [("postgres://db:5432", "shop.public.orders"), ("kafka://broker:9092", "clicks"), ("file", "/tmp/secret")]
    outputs = [("snowflake://acme", "RAW.SHOP.ORDERS"), ("s3a://lake", "secret/day=1")]
    events = [
        run_event("START", inputs),
        run_event("START", outputs=[("bigquery", "p.d.broken")], run="other"),
        run_event("COMPLETE", inputs[:1], outputs, time="2026-03-01T10:00:02Z"),
        run_event("FAIL", run="other"),
    ]
    result = ingest(shape(events))
    names = "read db:orders", "read kafka:clicks", "write db:raw.shop.orders", "write s3:lake"
    assert counts(result) == dict.fromkeys(names, 1)
    assert "nightly.load (READ)" in result.stdout
    assert "1 failed, 0 skipped" in result.stderr


def test_an_export_loads_with_the_openlineage_client(tmp_path):
    source = """
        import boto3, psycopg2

        def export(day, other):
            psycopg2.connect().cursor().execute("SELECT * FROM orders")
            boto3.client("s3").put_object(Bucket="lake", Key=f"daily/{day}.csv")
            boto3.client("s3").put_object(Bucket=input(), Key="a")
    """
    flows = scan(write_files(tmp_path / "shop", {"jobs.py": source})).stdout
    result = dfg("render", "-", "--format", "openlineage", stdin=flows)
    [event] = map(json.loads, result.stdout.splitlines())
    loaded = RunEvent(
        eventType=RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=Run(**event["run"]),
        job=Job(**event["job"]),
        inputs=[InputDataset(**each) for each in event["inputs"]],
        outputs=[OutputDataset(**each) for each in event["outputs"]],
    )
    assert Serde.to_dict(loaded).keys() == event.keys()
    assert loaded.schemaURL == event["schemaURL"]
    assert loaded.job == Job("shop", "jobs.py")
    assert (loaded.inputs, loaded.outputs) == (
        [InputDataset("postgres", "orders")],
        [OutputDataset("s3://lake", "daily")],
    )
    assert "left out 1 flow" in result.stderr
    assert "no evidence" in dfg("ingest", "-", stdin=result.stdout).stderr
    placed = dfg("render", "-", "--format", "openlineage", "--namespace", "db=postgres://db:5432", stdin=flows)
    assert json.loads(placed.stdout)["inputs"] == [{"namespace": "postgres://db:5432", "name": "orders"}]
