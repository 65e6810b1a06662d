import re
from pathlib import Path

from analyzer import limits
from analyzer.scan.versions import lowering_version

ROOT = Path(__file__).parent.parent


def test_the_manual_gives_every_limit_with_its_figure():
    """A row is `| what | 1,000 units | ... | `NAME` |`. A limit that the code counts in bytes may be given in MB."""
    documented = {}
    for line in (ROOT / "docs/limits.md").read_text().splitlines():
        if row := re.fullmatch(r"\|[^|]+\| ([\d,]+)( MB)?[^|]*\|(?:.*\|)? `([A-Z_]+)` \|", line):
            figure, in_megabytes, name = row.groups()
            unit = limits.MEGABYTE if in_megabytes and name.endswith("_BYTES") else 1
            assert name not in documented
            documented[name] = int(figure.replace(",", "")) * unit
    assert documented == {name: value for name, value in vars(limits).items() if name.isupper() and name != "MEGABYTE"}


def test_parsed_files_are_not_reused_after_a_limit_of_the_parser_changes(monkeypatch):
    code = "".join(path.read_text() for path in (ROOT / "analyzer/syntax").glob("*.py"))
    names = set(re.findall(r"\blimits\.([A-Z_]+)\b", code))
    assert names
    for name in names:
        before = lowering_version.__wrapped__()
        monkeypatch.setattr(limits, name, getattr(limits, name) + 1)
        assert lowering_version.__wrapped__() != before, name
