"""The commands of docs/tutorial.md, run in one shell, print what the page shows."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import DFG

ROOT = Path(__file__).parent.parent
SEPARATOR = "--- next step ---\n"


def steps():
    """Each block as its commands and their output. A `console` block has one command, and an `sh` block is silent."""
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    for language, text in re.findall(r"^```(sh|console)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        yield (text, "") if language == "sh" else text.removeprefix("$ ").split("\n", 1)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    clone = tmp_path_factory.mktemp("tutorial") / "clone"
    shutil.copytree(ROOT / "fixtures", clone / "fixtures", ignore=shutil.ignore_patterns("__pycache__"))
    script = f'dfg() {{ {shlex.join(DFG)} "$@"; }}\n'
    script += f"\nprintf %s {shlex.quote(SEPARATOR)}\n".join(commands for commands, _ in steps())
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "FORCE_COLOR"))}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(
        ["sh", "-c", script],
        cwd=clone,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=600,
    )
    return done.stdout.split(SEPARATOR)


def test_each_command_prints_what_the_tutorial_shows(outputs):
    """`...` stands for any text. The page puts it where a commit's id or the age of a log would be."""
    for (commands, shown), printed in zip(steps(), outputs, strict=True):
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"$ {commands}\n{printed}"


def test_the_readme_quotes_the_tutorials_failing_check(outputs):
    quoted = re.findall(r"^> ?(.*)$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    (comment,) = [printed for printed in outputs if printed.startswith("# Data flow check failed")]
    assert quoted
    assert "\n".join(quoted) in comment
