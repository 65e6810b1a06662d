"""The scan of a project of our own against what Django does with it on SQLite."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import scan

HERE = Path(__file__).parent
QUERIES = re.findall(r"^(?:async )?def ([a-z]\w+)", (HERE / "project/queries.py").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shutil.copytree(HERE / "project", tmp_path_factory.mktemp("django") / "project")


@pytest.fixture(scope="module")
def observed(project):
    """Also leaves the migrations that Django writes for the models in the project."""
    done = subprocess.run(
        [sys.executable, "-B", HERE / "run_project.py", *QUERIES],
        cwd=project,
        env=os.environ | {"DJANGO_SETTINGS_MODULE": "settings"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def rows(project):
    return scan(project).rows


@pytest.mark.parametrize("function", QUERIES)
def test_a_function_touches_the_tables_that_django_does(function, observed, rows):
    certain, possible = set(), set()
    for source, _, target, _, metadata in rows:
        if re.search(rf"function: {function}(,|$)", metadata):
            access = f"read {source}" if source.startswith("db:") else f"write {target}"
            (possible if "may: " in metadata else certain).add(access)
    assert certain | possible == set(observed["touched"][function])
