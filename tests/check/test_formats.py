"""The reports."""

import pytest

from tests.check.scenes import CELERY, EMPTIED, READER, WRITER, Scene, code
from tests.helpers import write_files


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, {"a.py": WRITER}, reports={"daily.py": READER})


@pytest.mark.parametrize("form", ["text", "json", "markdown", "github", "sarif"])
def test_every_format_names_both_ends(scene, form):
    assert scene.run({}, "--format", form).exit_code == 0
    result = scene.run(EMPTIED, "--format", form)
    assert result.exit_code == 1
    for part in ("db:orders", "shop:a.py:4", "reports:daily.py:4"):
        assert part in result.stdout


def test_names_stay_text(tmp_path):
    name = "<img>[a](b)|@all`%0A::error::x\\x1b"
    task = code(CELERY, f'@app.task(name="{name}")\ndef work():\n    pass')
    scene = Scene(tmp_path, {"a,b::c.py": task}, web={"b.py": code(CELERY, f'app.send_task("{name}")')})
    assert "\x1b" not in scene.run({"a,b::c.py": None}).stdout
    annotations = scene.run({}, "--format", "github").stdout.splitlines()
    assert len(annotations) == 2
    assert annotations[0].startswith("::error file=a%2Cb%3A%3Ac.py,line=3,title=dfg check%3A last-consumer::task:<img>")
    assert "%250A" in annotations[0]
    heading = next(line for line in scene.run({}, "--format", "markdown").stdout.splitlines() if "###" in line)
    assert r"\<img\>\[a\](b)\|\@all\`" in heading
    assert r"\\[a\\](b)" in scene.run({}, "--format", "sarif").stdout


def test_the_traffic_at_stake(scene):
    log = (
        "db:orders\tdaily.py:4 (SELECT)\treports:daily.py\t1\tcount: 1200, last: 2030-01-02T03:04:05Z\n"
        "db:carts\tSELECT\tapp:metabase\t1\tcount: 7\n"
    )
    runtime = write_files(scene.folder, {"log.tsv": log}) / "log.tsv"
    verdict = scene.check(EMPTIED | {"migrations/002.sql": "DROP TABLE carts;"}, "--runtime", runtime)
    [error], [warning] = verdict.json["findings"], verdict.json["warnings"]
    assert error["traffic"]["count"] == error["breaks"][0]["traffic"]["count"] == 1200
    assert (warning["resource"], warning["logged"][0]["code"]) == ("db:carts", "app:metabase")
    assert "1,200 times in the logs, last on 2030-01-02" in scene.run({}, "--runtime", runtime).stdout
