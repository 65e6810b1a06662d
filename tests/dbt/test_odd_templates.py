"""Templates far from what anybody writes still end, and give the flows that they can."""

from tests.dbt.test_projects import flows, scanned


def test_a_reference_to_a_reference_does_not_grow(tmp_path):
    result = scanned(tmp_path, {"models/a.sql": "select * from {{ " + "ref(" * 200 + "'b'" + ")" * 200 + " }}"})
    assert "core.a" in result.tables
    assert max(map(len, result.tables)) < 600


def test_a_long_loop_is_run_to_its_end(tmp_path):
    model = "{% for a in range(200) %}{% for b in range(200) %}{% set c = a + b %}{% endfor %}{% endfor %} table hay"
    assert flows(tmp_path, {"models/a.sql": model}) == {"a.sql > core.a", "a.sql < hay"}
