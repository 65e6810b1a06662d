import shutil

import pytest

from analyzer.sources.git import without_credentials
from tests.helpers import commit, dfg, git, git_repository, reading, scan, write_files


def contents(root):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in root.rglob("*") if path.is_file()}


def test_a_ref_is_read_without_touching_anything(tmp_path):
    shop = git_repository(tmp_path / "shop", {"a.py": reading("first")})
    first = git(shop, "rev-parse", "HEAD")
    commit(shop, {"a.py": reading("second")})
    write_files(shop, {"a.py": reading("edited")})
    before = contents(shop)
    result = scan(shop, "--ref", "HEAD~1")
    assert result.tables == {"first"}
    assert first in result.stdout
    assert scan(shop).tables == {"edited"}
    assert contents(shop) == before


@pytest.mark.parametrize("ref", ["nowhere", "--all"])
def test_an_unknown_ref_is_an_error(tmp_path, ref):
    result = dfg("scan", git_repository(tmp_path, {"a.py": ""}), f"--ref={ref}")
    assert result.exit_code == 2
    assert f"no commit `{ref}`" in result.stderr


def test_a_repository_with_no_commit_or_a_broken_one_is_read(tmp_path):
    git(write_files(tmp_path / "new", {"a.py": reading("a")}), "init")
    write_files(tmp_path / "moved", {"b.py": reading("b"), ".git": "gitdir: ../nowhere"})
    assert scan(tmp_path).edges == {"db:a -> new:a.py", "db:b -> moved:b.py"}


def test_worktrees_and_bare_repositories(tmp_path):
    shop = git_repository(tmp_path / "shop", {"a.py": reading("a")}, remote="git@example.com:org/shop.git")
    git(shop, "worktree", "add", tmp_path / "feature")
    git(tmp_path, "clone", "--bare", shop, "mirror.git")
    head = commit(tmp_path / "feature", {"b.py": reading("b")})
    result = scan(tmp_path / "feature")
    assert result.tables == {"a", "b"}
    assert head in result.stdout
    assert "git@example.com:org/shop.git" in result.stdout
    assert scan(tmp_path / "mirror.git").edges == {"db:a -> mirror:a.py"}


@pytest.mark.parametrize("options", [[], ["--ref", "HEAD"]])
def test_a_submodule_belongs_to_its_repository(tmp_path, options):
    library = git_repository(tmp_path / "library", {"store.py": reading("shared")})
    shop = git_repository(tmp_path / "shop", {"a.py": reading("a")})
    git(shop, "submodule", "add", library, "libs/common")
    commit(shop)
    assert scan(shop, *options).edges == {"db:a -> shop:a.py", "db:shared -> shop:libs/common/store.py"}
    git(shop, "submodule", "deinit", "--all")
    assert "shop:libs/common/ was not scanned: a submodule that is not checked out" in scan(shop, *options).stderr


def test_another_checkout_inside_one_is_named_but_not_scanned(tmp_path):
    shop = git_repository(tmp_path / "shop", {"a.py": reading("a")})
    git_repository(shop / "system/billing", {"b.py": reading("b")})
    result = scan(shop)
    assert result.tables == {"a"}
    assert "shop:system/billing/ was not scanned" in result.stderr


def test_a_checkout_with_nothing_but_checkouts_in_it_is_those(tmp_path):
    git_repository(tmp_path, {"README.md": "", ".gitignore": "/services/\n"})
    git_repository(tmp_path / "services/shop", {"a.py": reading("a")})
    assert scan(tmp_path).edges == {"db:a -> shop:a.py"}


@pytest.mark.parametrize("options", [[], ["--ref", "HEAD"]])
def test_nothing_that_a_repository_configures_is_run(tmp_path, options):
    marker = tmp_path / "ran"
    program = write_files(tmp_path, {"program": f"#!/bin/sh\ntouch {marker}\nexit 1\n"}) / "program"
    program.chmod(0o755)
    shop = git_repository(tmp_path / "shop", {"a.py": reading("a"), ".gitattributes": "* filter=x diff=x\n"})
    elsewhere = write_files(tmp_path / "elsewhere", {"a.py": reading("elsewhere")})
    for key in ["core.fsmonitor", "core.pager", "filter.x.clean", "filter.x.smudge", "diff.x.textconv"]:
        git(shop, "config", key, program)
    shutil.copy(program, shop / ".git/hooks/post-index-change")
    git(shop, "config", "core.worktree", elsewhere)
    assert scan(shop, *options).tables == {"a"}
    assert not marker.exists()
    git(shop, "ls-files", "--others")
    assert marker.exists()


def test_a_partial_clone_fetches_nothing(tmp_path):
    origin = git_repository(tmp_path / "origin", {"a.py": reading("old"), "b.py": reading("b")})
    commit(origin, {"a.py": reading("new")})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", origin.as_uri(), "shop")
    result = scan(tmp_path / "shop", "--ref", "HEAD~1")
    assert result.tables == {"b"}
    assert "shop:a.py: missing from this partial clone" in result.stderr


def test_a_checkout_of_another_user_is_read(tmp_path):
    git_repository(tmp_path, {"a.py": reading("a")})
    assert scan(tmp_path, "--ref", "main", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}).tables == {"a"}


def test_the_variables_of_a_running_hook_do_not_redirect_git(tmp_path):
    hooked = git_repository(tmp_path / "hooked", {"h.py": reading("hooked")})
    shop = git_repository(tmp_path / "shop", {"a.py": reading("a")})
    env = {"GIT_DIR": str(hooked / ".git"), "GIT_INDEX_FILE": str(hooked / ".git/index")}
    assert scan(shop, env=env).stdout == scan(shop).stdout


def test_the_remote_is_written_without_credentials(tmp_path):
    result = scan(git_repository(tmp_path, {"a.py": ""}, remote="https://bot:hunter2@example.com/org/shop.git"))
    assert "https://example.com/org/shop.git" in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("url", "clean"),
    [
        ("https://token@example.com/a.git", "https://example.com/a.git"),
        ("https://me:p@ss/word@example.com/a.git", "https://example.com/a.git"),
        ("https://example.com:8443/a.git?token=x", "https://example.com:8443/a.git"),
        ("ssh://git@example.com:22/a.git", "ssh://example.com:22/a.git"),
        ("me:secret@example.com:a.git", "example.com:a.git"),
        ("git@example.com:a.git", "git@example.com:a.git"),
    ],
)
def test_spellings_of_credentials(url, clean):
    assert without_credentials(url) == clean
