"""The reports tell the prefixes of one bucket apart."""

import json

import pytest

from tests.helpers import dfg, git_repository, write_files


def job(method, *keys):
    calls = "".join(f"    boto3.client('s3').{method}_object(Bucket='lake', Key=f'{key}')\n" for key in keys)
    return f"import boto3\n\ndef run(day):\n{calls}"


@pytest.fixture
def system(tmp_path):
    git_repository(tmp_path / "etl", {"a.py": job("put", "orders/{day}.csv"), "b.py": job("put", "clicks/{day}.csv")})
    git_repository(tmp_path / "bi", {"c.py": job("get", "orders/2024-{day}", "stock/{day}")})
    return tmp_path


def claims(folder):
    report = json.loads(dfg("unused", folder, "--format", "json").stdout)
    lists = ("never_touched", "written_never_read", "read_never_written", "unproven")
    return {each["resource"]: each["claim"] for name in lists for each in report[name]}


def test_unused_lists_the_prefixes_that_lack_a_reader_or_a_writer(system):
    assert claims(system) == {"s3:lake/clicks/": "written_never_read", "s3:lake/stock/": "read_never_written"}


def test_a_key_that_is_not_known_may_be_under_any_prefix(system):
    write_files(system, {"bi/d.py": job("get", "{day}")})
    assert claims(system) == {"s3:lake/stock/": "read_never_written"}


@pytest.mark.parametrize(
    ("change", "exit_code"),
    [
        ({"a.py": None}, 1),
        ({"a.py": job("put", "sales/{day}.csv")}, 1),
        ({"a.py": job("put", "orders/2{day}.csv")}, 0),
        ({"b.py": None}, 0),
    ],
)
def test_check_fails_when_a_prefix_loses_its_last_writer(system, change, exit_code):
    write_files(system / "etl", change)
    result = dfg("check", system / "etl", "--base", "main", "--with", system / "bi")
    assert result.exit_code == exit_code, result.stdout


def test_impact_names_the_reader_of_the_prefix(system):
    def breaks(path):
        return json.loads(dfg("impact", system, "--remove", system / "etl" / path, "--format", "json").stdout)["breaks"]

    assert [each["resource"] for each in breaks("a.py")] == ["s3:lake"]
    assert not breaks("b.py")
