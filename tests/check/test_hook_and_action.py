"""The hook, run by git and pre-commit, and the GitHub Action's script, run by bash."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.check.scenes import EMPTIED, READER, WRITER, Scene
from tests.helpers import DFG, commit, git, git_repository, write_files

PROJECT = Path(__file__).parents[2]
ZEROS = "0" * 40


@pytest.fixture
def hooked(tmp_path, monkeypatch):
    """Makes a repository with the hook installed. Its `main` is on its remote, unless `pushed` is false."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))

    def make(*args, files=None, stage="pre-push", pushed=True):
        [hook] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
        hook |= {"language": "system", "entry": shlex.join([*DFG, *hook["entry"].split()[1:], "--jobs=1"])}
        config = yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook | ({"args": [*args]} if args else {})]}]})
        git(tmp_path, "init", "--bare", "remote.git")
        files = {"a.py": WRITER, "b.py": READER, ".pre-commit-config.yaml": config, **(files or {})}
        shop = git_repository(tmp_path / "shop", files, remote=str(tmp_path / "remote.git"))
        if pushed:
            git(shop, "push", "origin", "main")
        subprocess.run([sys.executable, "-m", "pre_commit", "install", "-t", stage], cwd=shop, check=True)
        return shop

    return make


def refusal(root, *arguments):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        git(root, *arguments)
    return failure.value.stdout + failure.value.stderr


def test_the_hook_checks_what_is_about_to_be_committed(hooked):
    shop = write_files(hooked(stage="pre-commit"), EMPTIED)
    assert "breaks: shop:b.py:4" in refusal(shop, "commit", "--all", "--message", "Stop writing")


@pytest.mark.parametrize(("branch", "args"), [("main", []), ("new", []), ("main", ["--base", "HEAD"])])
def test_the_hook_checks_every_commit_of_a_push(hooked, branch, args):
    shop = hooked(*args)
    commit(shop, EMPTIED)
    commit(shop, {"notes.txt": "Later"})
    assert "breaks: shop:b.py:4" in refusal(shop, "push", "origin", f"main:{branch}")


def test_the_hook_checks_the_pushed_branch_and_not_the_working_tree(hooked):
    shop = hooked()
    git(shop, "switch", "--create", "harmless")
    harmless = commit(shop, {"notes.txt": "Later"})
    git(shop, "switch", "--create", "breaking", "main")
    commit(shop, EMPTIED)
    git(shop, "push", "origin", "harmless")
    assert git(shop, "rev-parse", "origin/harmless") == harmless
    git(shop, "switch", "main")
    assert "breaks: shop:b.py:4" in refusal(shop, "push", "origin", "breaking")


def test_on_the_first_push_every_flow_is_new(hooked):
    shop = hooked(files={"dfg.toml": '[[policy]]\nresource = "db:orders"\nwriters = []'}, pushed=False)
    write_files(shop, {"untracked.py": WRITER})
    printed = refusal(shop, "push", "origin", "main")
    assert "error[policy]" in printed
    assert "untracked.py" not in printed


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, {"a.py": WRITER}, reports={"daily.py": READER})
    scene.clone("workspace")
    return scene


def run_action(scene, inputs, event=None, branch="feature"):
    """The last step, with its expressions filled in as GitHub does."""
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    steps = action["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    temp = write_files(scene.folder / "temp", {"dfg-scan/bin/dfg": f'#!/bin/sh\nexec {shlex.join(DFG)} "$@"\n'})
    (temp / "dfg-scan/bin/dfg").chmod(0o755)
    event = {"repository.default_branch": "main", **(event or {})}
    context = {f"github.event.{key}": value for key, value in event.items()}

    def filled(text):
        if not text.startswith("${{"):
            return text
        return next(filter(None, (context.get(name.strip()) for name in text[3:-2].split("||"))), "")

    context |= {f"inputs.{key}": inputs.get(key, filled(each["default"])) for key, each in action["inputs"].items()}
    environment = {key: filled(value) for key, value in steps[-1]["env"].items() if key != "DFG_CACHE_DIR"}
    environment |= {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(temp / "summary.md")}
    environment |= {"GITHUB_REF": f"refs/heads/{branch}"}
    command = ["bash", "-eo", "pipefail", "-c", steps[-1]["run"]]
    return subprocess.run(command, cwd=scene.shop, env=os.environ | environment, capture_output=True, text=True)


def test_the_action_passes_its_inputs_as_text(scene):
    odd = scene.stored().rename(scene.folder / "night $(touch ran) ly.tsv")
    write_files(scene.shop, EMPTIED)
    done = run_action(scene, {"base": "main", "with": f"{odd}\n\n", "sarif": str(scene.folder / "out.sarif")})
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=a.py,line=4")
    assert "reports:daily.py:4" in (scene.folder / "temp/summary.md").read_text()
    assert "db:orders" in (scene.folder / "out.sarif").read_text()
    assert not (scene.shop / "ran").exists()


@pytest.mark.parametrize("event", [{"before": ZEROS}, {"before": "1" * 40, "forced": "true"}], ids=["new", "forced"])
def test_the_action_compares_a_new_or_rewritten_branch_with_the_default_one(scene, event):
    commit(scene.shop, EMPTIED)
    commit(scene.shop, {"notes.txt": "Later"})
    done = run_action(scene, {"with": str(scene.system)}, event)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=a.py,line=4")


def test_the_action_compares_an_ordinary_push_with_the_commit_before_it(scene):
    before = commit(scene.shop, EMPTIED)
    commit(scene.shop, {"notes.txt": "Later"})
    assert run_action(scene, {"with": str(scene.system)}, {"before": before, "forced": "false"}).returncode == 0


def test_the_action_does_not_compare_a_rewritten_default_branch_with_itself(scene):
    done = run_action(scene, {}, {"before": "1" * 40, "forced": "true"}, branch="main")
    assert (done.returncode, "unknown ref" in done.stderr) == (2, True)


def test_a_base_of_zeros_is_explained(scene):
    result = scene.run(base=ZEROS)
    assert (result.exit_code, "zeros mean that the branch is new" in result.stderr) == (2, True)
