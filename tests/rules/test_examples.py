"""Each built-in rule file against the example beside it."""

import re

import pytest

from analyzer.rules.location import builtin_folder
from tests.helpers import dfg, write_files

RULE_FILES = sorted(builtin_folder().glob("*.toml"))
DIRECTION = re.compile(r"\b(?:reads|writes)(?= *=)")


@pytest.mark.parametrize("rule_file", RULE_FILES, ids=lambda path: path.stem)
def test_example(rule_file):
    result = dfg("rules", rule_file)
    assert result.exit_code == 0, result.stdout + result.stderr
    assert "direction not checked" not in result.stderr
    assert "# no flow" in rule_file.with_suffix(".py").read_text()


@pytest.mark.parametrize(
    "rule_file", [path for path in RULE_FILES if DIRECTION.search(path.read_text())], ids=lambda path: path.stem
)
def test_reads_and_writes_swapped_fail(rule_file, tmp_path):
    swapped = DIRECTION.sub(lambda key: "writes" if key[0] == "reads" else "reads", rule_file.read_text())
    example = rule_file.with_suffix(".py")
    result = dfg("rules", write_files(tmp_path, {rule_file.name: swapped.encode(), example.name: example.read_bytes()}))
    assert result.exit_code == 1, result.stderr
    assert "wrong direction" in result.stdout
