"""Each built-in rule file against the example beside it."""

import pytest

from analyzer.rules.location import builtin_folder
from tests.helpers import dfg


@pytest.mark.parametrize("rule_file", sorted(builtin_folder().glob("*.toml")), ids=lambda path: path.stem)
def test_example(rule_file):
    result = dfg("rules", rule_file)
    assert result.exit_code == 0, result.stdout + result.stderr
    assert "# no flow" in rule_file.with_suffix(".py").read_text()
