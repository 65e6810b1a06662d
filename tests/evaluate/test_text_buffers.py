"""SQL that is written piece by piece to an `io.StringIO`."""

import pytest

from tests.helpers import scan, write_files

CASES = {
    "pieces": ("out.write('SELECT id ')\n    out.write('FROM orders')", {"orders"}),
    "a branch": (
        "out.write('SELECT id FROM orders')\n    if wanted: out.write(' JOIN items USING (id)')",
        {"orders", "items"},
    ),
    "a loop": (
        "out.write('SELECT id FROM orders WHERE true')\n    for each in wanted: out.write(f' AND {each} = 1')",
        {"orders"},
    ),
    "a space at the end": ("out.write('SELECT id FROM orders ')", {"orders"}),
    "filled elsewhere": ("wanted.render(out)", {"?"}),
    "finished elsewhere": ("out.write('SELECT id FROM ')\n    wanted.render(out)", {"?"}),
}


@pytest.mark.parametrize(("writes", "expected"), CASES.values(), ids=CASES)
def test_a_buffer_holds_what_was_written_to_it(tmp_path, writes, expected):
    source = (
        "import io, sqlite3\n"
        "def run(wanted):\n"
        "    out = io.StringIO()\n"
        f"    {writes}\n"
        "    sqlite3.connect('shop.db').execute(out.getvalue())\n"
    )
    assert scan(write_files(tmp_path / "app", {"report.py": source}), "--strict").tables == expected
