import pytest

from analyzer.program.documents import parse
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


CHART = {
    "store.py": STORE,
    "chart/Chart.yaml": "name: shop",
    "chart/values.yaml": "stage: dev",
    "chart/templates/job.yaml": """
        kind: Pod
        metadata: {name: shop}
        spec:
          containers:
            - env:
                - name: BUCKET
                  value: {{ printf "%s-%s" .Chart.Name .Values.stage | quote }}
        """,
}


@pytest.mark.parametrize(
    ("path", "text", "bucket", "is_reported"),
    [
        ("chart/values.yaml", "stage: 🐄", "shop-🐄", False),
        ("chart/values-prod.yaml", "# nothing yet\n", "shop-dev", False),
        ("chart/values-prod.yaml", "stage: [prod", "shop-dev", True),
        ("chart/Chart.yaml", "name: shop\nnull: 1", "shop-dev", False),
        ("chart/Chart.yaml", "name: [shop", "*-dev", True),
    ],
)
def test_a_charts_files(tmp_path, path, text, bucket, is_reported):
    result = scan(write_files(tmp_path / "shop", CHART | {path: text}))
    assert [row[2] for row in result.rows] == [f"s3:{bucket}"]
    assert (f"could not read shop:{path}: not valid YAML" in result.stderr) == is_reported


def test_half_a_surrogate_pair_becomes_a_space(tmp_path):
    compose = b'services: {web: {build: ., environment: {BUCKET: "a\\ud800b"}}}'
    write_files(tmp_path / "shop", {"compose.yaml": compose, "store.py": STORE})
    for _ in ("cold", "cached"):
        assert [row[2] for row in scan(tmp_path / "shop").rows] == ["s3:a b"]


def test_an_indented_line_under_a_key_with_no_value_gives_no_settings():
    assert parse("[storage]\nbucket\n  files\n", "ini") == []
