import os

import pytest

from analyzer.sources.source import Source
from tests.helpers import commit, git, git_repository, reading, scan, write_files


@pytest.fixture(params=["folder", "checkout", "commit"])
def scanned(request, tmp_path):
    """Scans the files in each of the ways that a repository can be read."""

    def run(files, *options, prepare=lambda root: None):
        root = write_files(tmp_path / "shop", {"setup.cfg": "", **files})
        prepare(root)
        if request.param != "folder":
            git_repository(root, {})
        return scan(root, *options, *(["--ref", "main"] if request.param == "commit" else []))

    return run


def test_gitignore_is_respected_at_every_level(scanned):
    files = {name: reading(name.replace("/", "_")[:-3]) for name in ["out/a.py", "p/gen_a.py", "p/gen_keep.py", "b.py"]}
    files |= {".gitignore": b"out/\r\ngen_*.py\r\n!\r\n", "p/.gitignore": "!gen_keep.py\n"}
    assert scanned(files).tables == {"b", "p_gen_keep"}


def test_virtualenvs_and_vendored_code_are_skipped(scanned):
    names = ["py/bin/a.py", "x/lib/site-packages/b.py", "node_modules/c.py", "vendor/d/e.py", "app/_vendor/f.py"]
    names += [".venv/g.py", "old/bin/activate_this.py", "old/lib/h.py"]
    result = scanned({"py/pyvenv.cfg": "", "env/a.py": reading("kept"), **dict.fromkeys(names, reading("theirs"))})
    assert result.tables == {"kept"}
    assert "skipped as vendored code: app/_vendor/, vendor/" in result.stderr


def test_code_about_vendors_is_not_vendored(scanned):
    files = {
        "vendor/models.py": reading("vendors"),
        "app/third_party/payments.py": reading("payments"),
        "app/main.py": "from app.third_party import payments",
    }
    assert scanned(files).tables == {"vendors", "payments"}


def test_links_stay_inside_the_repository(scanned, tmp_path):
    outside = write_files(tmp_path / "outside", {"secret.py": reading("outside")})

    def link(root):
        targets = {"file.py": outside / "secret.py", "up.py": "../outside/secret.py", "folder": outside}
        for name, target in (targets | {"loop": ".", "self.py": "self.py", "alias.py": "a.py"}).items():
            (root / name).symlink_to(target)

    result = scanned({"a.py": reading("a")}, prepare=link)
    assert result.edges == {"db:a -> shop:a.py"}
    assert "shop:up.py: a link out of the repository" in result.stderr


def test_odd_names_are_read_or_reported(scanned):
    sql = "SELECT id FROM {};"
    files = {
        "café x/résumé.py": reading("a"),
        "REPORT.SQL": sql.format("b"),
        "delta.sql.postgres": sql.format("c"),
        "model.sql.j2": sql.format("d"),
        "dump.sql.gz": sql.format("packed"),
        "tab\there.py": reading("tabbed"),
        os.fsdecode(b"latin\xe9.py"): reading("latin"),
    }
    result = scanned(files)
    assert result.tables == {"a", "b", "c", "d"}
    assert "db:a -> shop:café x/résumé.py" in result.edges
    assert result.stderr.count("its name holds") == 2


def test_a_script_with_no_extension_is_python_by_its_first_line(scanned):
    files = {"bin/nightly": "#!/usr/bin/env python3\n" + reading("a"), "bin/deploy": "#!/bin/sh\nif true; then :; fi"}
    result = scanned(files, "--strict", prepare=lambda root: [(root / name).chmod(0o755) for name in files])
    assert result.edges == {"db:a -> shop:bin/nightly"}


TESTS = ["tests/a.py", "app/test/b.py", "test_c.py", "app/d_test.py", "app/tests.py", "conftest.py", "unit_tests/e.py"]


def test_tests_are_skipped_unless_asked_for(tmp_path):
    write_files(tmp_path, {name: reading(f"t{number}") for number, name in enumerate(TESTS)})
    assert "0 files read, 7 skipped" in scan(tmp_path).stderr
    assert len(scan(tmp_path, "--include-tests").tables) == len(TESTS)


def test_product_that_is_only_named_like_a_test_is_scanned(tmp_path):
    names = ["testing/a.py", "contest.py", "latest/b.py", "lab_tests/c.py", "test_letters/d.py", "testimonials.py"]
    names += ["app/management/commands/test_email.py", "app/migrations/0002_add_test.py"]
    files = {name: reading(f"t{number}") for number, name in enumerate(names)}
    files["app/test_sends.py"] = reading("sends") + "@app.task\ndef send(): pass\n"
    files["models/test_results.sql"] = "SELECT id FROM results;"
    assert len(scan(write_files(tmp_path, files)).tables) == len(files)


def test_a_file_that_product_code_imports_is_no_test(scanned):
    files = {
        "main.py": "def run():\n    from app import test_letters\n",
        "app/__init__.py": "",
        "app/test_letters.py": "from .tests.seed import rows\n" + reading("letters"),
        "app/tests/__init__.py": reading("package"),
        "app/tests/seed.py": reading("seed"),
        "app/tests/test_real.py": "import app.tests.only_for_tests\n" + reading("real_test"),
        "app/tests/only_for_tests.py": reading("helper"),
    }
    result = scanned(files)
    assert result.tables == {"letters", "package", "seed"}
    assert "5 files read, 2 skipped" in result.stderr


def test_untracked_and_force_added_files_count_and_deleted_ones_do_not(tmp_path):
    git_repository(tmp_path, {".gitignore": "gen_*\n", "gone.py": reading("gone"), "gen_a.py": reading("forced")})
    git(tmp_path, "add", "--force", "gen_a.py")
    commit(tmp_path)
    write_files(tmp_path, {"gone.py": None, "new.py": reading("new"), "gen_b.py": reading("ignored")})
    os.mkfifo(tmp_path / "pipe.py")
    assert scan(tmp_path, "--strict").tables == {"forced", "new"}


def test_a_tracked_folder_that_became_a_link_is_not_followed(tmp_path):
    shop = git_repository(tmp_path / "shop", {"lib/a.py": reading("outside"), "b.py": reading("b")})
    (shop / "lib").rename(tmp_path / "lib")
    (shop / "lib").symlink_to(tmp_path / "lib")
    assert scan(shop).tables == {"b"}


def test_only_examples_of_env_files_can_be_read(tmp_path):
    real, examples = [".env", "api/.env.local", ".env.production", "prod.env"], [".env.example", "api/sample.env"]
    write_files(tmp_path / "shop", dict.fromkeys([*real, *examples, "../outside.txt"], "A=1"))
    (tmp_path / "shop/.env.sample").symlink_to(".env")
    source = Source(tmp_path / "shop")
    assert [name for name in [*real, *examples, ".env.sample", "../outside.txt"] if source.read(name)] == examples


def test_a_folder_of_installed_packages_is_vendored(scanned):
    copied = {f"lib/{name}/__init__.py": reading(name) for name in ("certifi", "idna", "urllib3", "plex")}
    assert scanned({**copied, "tools/lib/report.py": reading("reports")}).tables == {"reports"}
