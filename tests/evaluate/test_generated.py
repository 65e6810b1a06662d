"""Programs too long to write out in a page of cases."""

import pytest

from tests.helpers import scan, write_files

NUMBERS = range(80)
NUMBERED = {f"t{n}" for n in NUMBERS}


def function(*lines):
    return "def run(cur, wanted):\n" + "".join(f"    {line}\n" for line in lines)


PROGRAMS = {
    "600 terms": (
        function("cur.execute('SELECT id'" + "".join(f" + ', c{n}'" for n in range(600)) + " + ' FROM orders')"),
        {"orders"},
    ),
    "80 branches add joins": (
        function(
            "sql = 'SELECT * FROM orders'",
            *(f"if wanted.a{n}: sql += ' JOIN t{n} USING (id)'" for n in NUMBERS),
            "cur.execute(sql)",
        ),
        {"orders", *NUMBERED},
    ),
    "80 branches append joins": (
        function(
            "parts = ['SELECT * FROM orders']",
            *(f"if wanted.a{n}: parts.append('JOIN t{n} USING (id)')" for n in NUMBERS),
            "cur.execute(' '.join(parts))",
        ),
        {"orders", *NUMBERED},
    ),
    "80 branches pick a table": (
        function(
            "if wanted.default: table = 'orders'",
            *(f"elif wanted.a{n}: table = 't{n}'" for n in NUMBERS),
            "cur.execute(f'SELECT * FROM {table}')",
        ),
        {"orders", *NUMBERED},
    ),
    "300 tables in a loop": (
        function(f"for table in {[f't{n}' for n in range(300)]}: cur.execute(f'DELETE FROM {{table}}')"),
        {f"t{n}" for n in range(300)},
    ),
    "30 wrappers": (
        "def f0(cur, table): cur.execute(f'SELECT * FROM {table}')\n"
        + "".join(f"def f{n + 1}(cur, table): f{n}(cur, table)\n" for n in range(30))
        + function("f30(cur, 'orders')"),
        {"orders"},
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_table_is_named(name, tmp_path):
    source, tables = PROGRAMS[name]
    assert scan(write_files(tmp_path / "app", {"main.py": source}), "--strict").tables == tables
