from tests.helpers import scan, write_files

STORE = b"""
import os, boto3

def store():
    boto3.client("s3").put_object(Bucket=os.environ["BUCKET"], Key="k")
"""


def test_a_broken_deployment_file_is_reported_and_costs_no_flow(tmp_path):
    write_files(tmp_path / "shop", {"compose.yaml": b"services:\n  web: [unclosed\n", "store.py": STORE})
    result = scan(tmp_path / "shop")
    assert [row[2] for row in result.rows] == ["s3:${BUCKET}"]
    assert "could not read shop:compose.yaml" in result.stderr
