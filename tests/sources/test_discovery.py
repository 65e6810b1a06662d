import pytest

from tests.helpers import dfg, git, git_repository, reading, scan, write_files


def test_a_checkout_is_one_repository_whatever_it_holds(tmp_path):
    shop = git_repository(tmp_path / "shop", {"api/a.py": reading("a"), "jobs/setup.py": reading("b")})
    assert scan(shop).edges == {"db:a -> shop:api/a.py", "db:b -> shop:jobs/setup.py"}


def test_checkouts_are_found_at_any_depth_and_a_stray_script_changes_nothing(tmp_path):
    git_repository(tmp_path / "shop", {"a.py": reading("a")})
    git_repository(tmp_path / "team/deep/billing", {"b.py": reading("b")})
    git_repository(tmp_path / "env/src/installed", {"c.py": reading("c")})
    write_files(tmp_path, {"clone_all.py": reading("stray"), "env/pyvenv.cfg": ""})
    result = scan(tmp_path)
    assert result.edges == {"db:a -> shop:a.py", "db:b -> billing:b.py"}
    assert "2 repositories: billing, shop" in result.stderr


def test_a_project_beside_checkouts_is_not_left_out_in_silence(tmp_path):
    git_repository(tmp_path / "shop", {"a.py": reading("a"), "pyproject.toml": ""})
    write_files(tmp_path, {"unzipped/pyproject.toml": "", "unzipped/b.py": reading("b"), "tools/c.py": reading("c")})
    result = scan(tmp_path)
    assert (result.tables, result.stderr.count("is left out")) == ({"a"}, 1)
    assert "unzipped is left out" in result.stderr
    both = scan(tmp_path, tmp_path / "unzipped")
    assert (both.tables, both.stderr.count("is left out")) == ({"a", "b"}, 0)


@pytest.mark.parametrize("marker", ["pyproject.toml", "requirements.txt", "docker-compose.yml", "run.py", "schema.SQL"])
def test_a_folder_with_a_project_file_or_sources_is_one_repository(tmp_path, marker):
    shop = write_files(tmp_path / "shop", {marker: "", "api/a.py": reading("a")})
    assert scan(shop).edges == {"db:a -> shop:api/a.py"}


def test_otherwise_each_folder_is_one_even_inside_a_checkout(tmp_path):
    files = {"system/shop/a.py": reading("a"), "system/billing/b.py": reading("b"), "system/README.md": ""}
    git_repository(tmp_path, files, remote="https://example.com/all.git")
    for options in ([], ["--ref", "HEAD"]):
        result = scan(tmp_path / "system", *options)
        assert result.edges == {"db:a -> shop:a.py", "db:b -> billing:b.py"}
        assert "example.com" not in result.stdout


def test_a_folder_that_the_checkout_around_it_ignores_is_scanned_when_named(tmp_path):
    git_repository(tmp_path, {".gitignore": "scratch/\n", "scratch/a.py": reading("a")})
    assert scan(tmp_path / "scratch").tables == {"a"}


def test_a_folder_of_links_gathers_repositories(tmp_path):
    git_repository(tmp_path / "elsewhere/shop", {"a.py": reading("a")})
    (tmp_path / "repos").mkdir()
    (tmp_path / "repos/shop").symlink_to(tmp_path / "elsewhere/shop")
    assert scan(tmp_path / "repos").edges == {"db:a -> shop:a.py"}


def test_named_files_are_the_only_ones_reported_on(tmp_path):
    shop = git_repository(tmp_path / "shop", {f"jobs/{name}.py": reading(name) for name in "abc"})
    assert scan(shop / "jobs/a.py", shop / "jobs/b.py").edges == {"db:a -> shop:jobs/a.py", "db:b -> shop:jobs/b.py"}


def test_the_current_folder_gives_its_name_and_counts_once(tmp_path, monkeypatch):
    shop = write_files(tmp_path / "shop", {"a.py": reading("a")})
    monkeypatch.chdir(shop)
    assert scan(".", shop).edges == {"db:a -> shop:a.py"}
    assert scan(".", "--name", "store").edges == {"db:a -> store:a.py"}


def test_two_repositories_of_one_name_are_refused_until_one_is_renamed(tmp_path):
    git_repository(tmp_path / "x/api", {"a.py": reading("a")})
    git_repository(tmp_path / "y/api", {"a.py": reading("a")})
    result = dfg("scan", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "two repositories are called `api`" in result.stderr
    assert dfg("scan", tmp_path, "--name", "one").exit_code == 2
    write_files(tmp_path, {"y/api/dfg.toml": 'name = "other"'})
    assert scan(tmp_path).edges == {"db:a -> api:a.py", "db:a -> other:a.py"}


def test_a_git_url_is_cloned_at_any_ref(tmp_path):
    shop = git_repository(tmp_path / "shop", {"a.py": reading("old")})
    git(shop, "tag", "v1")
    write_files(shop, {"a.py": reading("new")})
    git(shop, "commit", "-am", "Rename")
    write_files(shop, {"a.py": reading("uncommitted")})
    assert scan(shop.as_uri()).edges == {"db:new -> shop:a.py"}
    assert scan(shop.as_uri() + "/.git", "--ref", "v1").edges == {"db:old -> shop:a.py"}


def test_what_is_not_there_is_an_error(tmp_path):
    for typed, complaint in [(tmp_path / "gone", "no such folder"), ((tmp_path / "gone").as_uri(), "cannot clone")]:
        result = dfg("scan", typed)
        assert result.exit_code == 2
        assert complaint in result.stderr


def test_an_empty_folder_says_so(tmp_path):
    assert "found no Python or SQL file" in scan(tmp_path).stderr
