"""Runs a Markdown page of cases. Each `##` section is one scan of the files in its code blocks.

A block is named by the line in backticks above it: `app/jobs.py`, or `billing:app/jobs.py` for another repository.
A `# flow: OPERATION kind:name, key: value` comment speaks for the code line under it, and any other flow fails.
Where the operation does not tell the direction, the comment does: `# flow: COPY reads s3:inbox`.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from analyzer.rules.directions import implied_direction
from tests.helpers import git, scan, write_files

BLOCK = re.compile(r"(?:^`(?P<name>[^`\n]+)`:?\n+)?^```\w*\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
EXPECTED = re.compile(
    r"\s*(?:#|--) flow: (?P<operation>\S+) (?:(?P<direction>reads|writes) )?"
    r"(?P<resource>\S+?)(?P<details>(?:, \w+: .*)?)"
)
# Words that a user's rule may mean either way, but that the scanner itself uses in one.
OWN_WORDS = {
    **dict.fromkeys(["RUN", "TRIGGER", "SQL"], ("reads",)),
    **dict.fromkeys(["SCHEDULE", "CREATE", "REFRESH"], ("writes",)),
    "ANY": ("reads", "writes"),
}


@dataclass
class Case:
    title: str
    files: dict


def cases_in(page):
    for section in re.split(r"^## ", Path(page).read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        files = {}
        for block in BLOCK.finditer(section):
            repo, _, path = (block["name"] or "main.py").rpartition(":")
            files[repo or "app", path] = block["text"]
        if files:
            yield Case(section.partition("\n")[0], files)


def directions(comment):
    if direction := comment["direction"] or implied_direction(comment["operation"], comment["resource"]):
        return (direction,)
    assert comment["operation"] in OWN_WORDS, f"{comment[0].strip()}: write `reads` or `writes` after the operation"
    return OWN_WORDS[comment["operation"]]


def expectations(files):
    for (repo, path), text in files.items():
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if found := EXPECTED.fullmatch(line):
                below = next(at for at in range(index, len(lines)) if not re.match(r"\s*(#|--|$)", lines[at]))
                pieces = re.split(r", (\w+): ", found["details"])
                row = (f"{repo}:{path}", f"{path}:{below + 1} ({found['operation']})", found["resource"])
                for direction in directions(found):
                    yield (*row, direction), dict(zip(pieces[1::2], pieces[2::2], strict=True))


def check(files, folder):
    for (repo, path), text in files.items():
        write_files(folder / repo, {path: text.encode()})
    for repo in {repo for repo, _ in files}:
        git(folder / repo, "init")
    result = scan(*sorted({folder / repo for repo, _ in files}), "--jobs", 1, "--strict", env={"DFG_DEBUG": "1"})
    found = {}
    for source, label, target, _, *metadata in result.rows:
        writes = source.endswith(":" + label.rpartition(":")[0])
        row = (source, label, target) if writes else (target, label, source)
        details = f", {''.join(metadata)}, "
        # A route's comment gives the direction of a call to it, and its own flow points the other way.
        direction = "writes" if writes != (", serves: yes, " in details) else "reads"
        found.setdefault((*row, direction), []).append(details)
    expected = list(expectations(files))
    wanted = {row for row, _ in expected}
    assert found.keys() == wanted, (
        f"missing {sorted(wanted - found.keys())}, unexpected {sorted(found.keys() - wanted)}"
    )
    for row, details in expected:
        for key, value in details.items():
            assert any(f", {key}: {value}" in metadata for metadata in found[row]), f"{row}: {found[row]}"
