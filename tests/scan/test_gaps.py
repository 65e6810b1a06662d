from tests.helpers import dfg, reading, scan, write_files

FILES = {
    "named.py": reading("orders"),
    "broken.py": "x = 1\ndef (\n",
    "export.py": """
        import boto3
        import tenancy

        def export():
            boto3.client("s3").put_object(Bucket=tenancy.lookup(), Key="a.csv", SSECustomerKey="hunter2")
    """,
}


def test_the_summary_counts_files_and_flows(tmp_path):
    lines = scan(write_files(tmp_path / "shop", {**FILES, "test_a.py": ""})).stderr.splitlines()
    assert lines[:3] == [
        "1 repository: shop",
        "2 files read, 1 skipped, 1 could not be read",
        "2 flows (db 1, s3 1), 1 unnamed (`dfg gaps` says why)",
    ]


def test_gaps_gives_place_reason_and_remedy(tmp_path):
    result = dfg("gaps", write_files(tmp_path / "shop", FILES))
    unnamed, packages, unread, total = result.stdout.split("\n\n")
    title, place, reason, remedy = unnamed.splitlines()
    assert result.exit_code == 0
    assert title == "warning[unknown-name]: cannot tell which bucket this code writes"
    assert place == "  --> shop:export.py:5 (PUT in `export`)"
    assert reason.startswith("note: ") and "tenancy" in reason
    assert remedy.startswith("help: ") and remedy.endswith("listed as `s3:?`")
    assert "  tenancy (1 call)" in packages
    assert "--> shop:broken.py:2" in unread
    assert total == "1 of 2 flows unnamed, 0 HTTP calls unlinked, 1 file not read\n"
    assert "hunter2" not in result.stdout


def test_gaps_reads_a_stored_scan(tmp_path):
    shop = write_files(tmp_path / "shop", FILES)
    scan(shop, "-o", tmp_path / "static.tsv")
    stored = dfg("gaps", tmp_path / "static.tsv", "--strict")
    assert stored.exit_code == 1
    direct = dfg("gaps", shop).stdout.split("\n\n")
    assert stored.stdout.split("\n\n") == [part for part in direct if "unscanned-package" not in part]
    assert dfg("gaps", shop, tmp_path / "static.tsv").exit_code == 2


def test_gaps_lists_a_call_that_reaches_no_route():
    rows = (
        "http:${API}/health\ta.py:3 (GET)\tshop:a.py\t1\tvia: client.py:9, reason: the path is too plain to tell\n"
        "http:billing/invoices\ta.py:4 (GET)\tshop:a.py\t1\n"
    )
    assert dfg("gaps", "-", stdin=rows).stdout.splitlines()[:4] == [
        "warning[unlinked-call]: cannot tell which route serves `http:${API}/health`",
        "  --> shop:a.py:3 (GET)",
        "note: it reaches the library at shop:client.py:9",
        "note: the path is too plain to tell",
    ]
