"""Finding the base, and the repository itself among the rest."""

import pytest

from tests.check.scenes import CELERY, READER, WRITER, Scene, Verdict, code
from tests.helpers import commit, dfg, git, git_repository, write_files

BREAK = ["last-writer db:orders a.py:4 -> reports:daily.py:4"]


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, {"a.py": WRITER}, reports={"daily.py": READER})


def test_the_base_is_where_the_branches_parted(scene):
    git(scene.shop, "switch", "-c", "work")
    commit(scene.shop, {"notes.py": ""})
    git(scene.shop, "switch", "main")
    commit(scene.shop, {"later.py": READER})
    git(scene.shop, "switch", "work")
    assert scene.check().flows == []
    git(scene.shop, "merge", "--no-commit", "main")
    assert scene.check().flows == []
    commit(scene.shop, {"a.py": None})
    assert scene.check().errors == [f"{BREAK[0]} shop:later.py:4"]


def test_staged_and_untracked_files_count_and_ignored_ones_do_not(scene):
    git(scene.shop, "rm", "a.py")
    assert scene.check({".gitignore": "local.py", "local.py": WRITER}).errors == BREAK
    assert scene.check({"untracked.py": WRITER}).quiet


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("folder", "remote", "options"),
    [
        ("workspace", "git@git.example.com:Acme/shop", []),
        ("reports", "https://ci:secret@git.example.com:443/acme/shop.git/", []),
        ("shop", "https://git.example.com/fork/shop.git", []),
        ("workspace", "https://git.example.com/acme/reports.git", ["--name", "shop"]),
    ],
)
def test_a_stale_copy_hides_nothing(scene, stored, folder, remote, options):
    rest = scene.stored() if stored else None
    scene.clone(folder, remote)
    verdict = scene.check({"a.py": None}, *options, rest=rest)
    assert verdict.errors == BREAK
    assert verdict.json["repository"] == "shop"


def test_a_clone_of_the_systems_own_folder(scene):
    scene.clone("workspace", str(scene.shop))
    assert scene.check({"a.py": None}).errors == BREAK


def test_with_no_remote_its_commit_tells(scene):
    stored = scene.stored()
    scene.clone("workspace")
    git(scene.shop, "remote", "remove", "origin")
    assert scene.check({"a.py": None}, rest=stored).errors == BREAK


def test_the_systems_section_for_its_folder_applies(scene):
    write_files(scene.system, {"dfg.toml": '[repos.shop]\nname = "store"\nskip = ["a.py"]'})
    scene.clone("workspace")
    verdict = scene.check({"a.py": None})
    assert (verdict.json["repository"], verdict.flows) == ("store", [])


def test_a_folder_takes_the_place_of_its_stored_rows(scene):
    stored = scene.stored()
    commit(scene.system / "reports", {"daily.py": None})
    assert scene.check({"a.py": None}, rest=stored).errors == BREAK
    assert scene.check({}, "--with", scene.system / "reports", rest=stored).quiet


def test_a_flow_through_a_library_that_is_only_stored_is_a_warning(tmp_path):
    library = {"kit/__init__.py": code(CELERY, "def send(name):\n    app.send_task(name)\n\nhandles = app.task")}
    task = 'from kit import handles\n\n@handles(name="resize")\ndef work():\n    pass\n'
    scene = Scene(tmp_path, {"a.py": task}, kit=library, web={"b.py": 'import kit\nkit.send("resize")'})
    stored = scene.stored()
    assert scene.check({"a.py": task.replace("resize", "shrink")}, rest=stored).only_warns("last-consumer")
    assert scene.check({}, "--with", scene.system / "kit", rest=stored).errors


def test_a_service_in_a_subfolder(tmp_path, monkeypatch):
    root = git_repository(tmp_path / "all", {"services/shop/a.py": WRITER, "services/reports/daily.py": READER})
    write_files(root, {"services/shop/a.py": "x = 1\n"})
    monkeypatch.chdir(root / "services")
    options = ("check", "shop", "--base", "main", "--format")
    assert Verdict(dfg(*options, "json", "--with", ".")).errors == [
        "last-writer db:orders a.py:1 -> reports:daily.py:4"
    ]
    assert "file=services/shop/a.py,line=1" in dfg(*options, "github", "--with", ".").stdout
    whole = ["last-writer db:orders services/shop/a.py:1 -> all:services/reports/daily.py:4"]
    assert Verdict(dfg(*options, "json", "--with", root)).errors == whole
    assert Verdict(dfg("check", "--base", "main", "--format", "json")).errors == whole


def test_a_worktree(scene):
    git(scene.shop, "worktree", "add", scene.folder / "work")
    scene.shop = scene.folder / "work"
    assert scene.check({"a.py": None}).errors == BREAK


def refusal(result):
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


def test_an_unknown_ref(scene):
    assert "git fetch" in refusal(scene.run(base="mian"))
    assert "unknown ref" in refusal(scene.run(base="--output=x"))
    git(scene.shop, "update-ref", "refs/remotes/origin/release", "HEAD")
    assert "`origin/release`" in refusal(scene.run(base="release"))


def test_a_shallow_clone(scene):
    git(scene.shop, "switch", "-c", "work")
    commit(scene.shop, {"a.py": None})
    git(scene.folder, "clone", "--depth=1", scene.shop.as_uri(), "ci")
    scene.shop = scene.folder / "ci"
    assert "fetch-depth: 0" in refusal(scene.run(base="origin/main"))
    git(scene.shop, "fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert "git fetch --unshallow" in refusal(scene.run(base="origin/main"))
    git(scene.shop, "fetch", "--unshallow")
    assert scene.check(base="origin/main").errors == BREAK


def test_before_the_first_commit(tmp_path):
    root = write_files(tmp_path / "shop", {"a.py": WRITER})
    assert "not in a git checkout" in refusal(dfg("check", root, "--base", "HEAD"))
    git(root, "init")
    assert "no commit yet" in refusal(dfg("check", root, "--base", "main"))
    assert Verdict(dfg("check", root, "--base", "HEAD", "--format", "json")).flows == ["+db:orders shop:a.py:4"]


def test_a_system_that_is_none_is_refused(scene):
    write_files(scene.folder, {"empty.tsv": "", "log.tsv": "app:shop\tINSERT\tdb:orders\t1\tcount: 3\n"})
    assert "holds no scan" in refusal(scene.run(rest=scene.folder / "empty.tsv"))
    assert "--runtime" in refusal(scene.run(rest=scene.folder / "log.tsv"))
    assert "no such folder" in refusal(scene.run(rest=scene.folder / "missing"))


def test_nothing_is_touched_and_nothing_of_the_repository_runs(scene):
    commit(scene.shop, {".gitattributes": "*.py filter=spy diff=spy\n"})
    write_files(scene.shop, {"b.py": READER})
    git(scene.shop, "add", "b.py")
    spy = write_files(scene.folder, {"spy": f"#!/bin/sh\ntouch {scene.folder}/ran\ncat\n"}) / "spy"
    spy.chmod(0o755)
    for key in ("core.fsmonitor", "filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "diff.external"):
        git(scene.shop, "config", key, spy)
    write_files(scene.shop, {"a.py": "x = 1\n"})

    def files():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in scene.shop.rglob("*")}

    untouched = files()
    assert scene.check().errors
    assert files() == untouched
    assert not (scene.folder / "ran").exists()
