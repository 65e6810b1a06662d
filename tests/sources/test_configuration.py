import pytest

from analyzer.scan.options import ScanOptions
from analyzer.scan.run import effective_config
from analyzer.sources.discover import discover, system_config
from tests.helpers import commit, dfg, git_repository, reading, scan, write_files

RULE = """
    [handles]
    courier = { call = "courier.Client()" }

    [flows]
    "courier.post" = { on = "courier", call = "post(topic)", op = "SEND", writes = "%s:{topic}" }
"""
SENDER = 'import courier\n\ncourier.Client().post("orders")\n'


def test_the_system_names_and_skips_and_a_repository_does_so_for_itself(tmp_path):
    files = {f"{repo}/{name}.py": reading(f"{repo}_{name}") for repo in ("a", "b") for name in ("w", "x", "y", "z")}
    files["dfg.toml"] = 'skip = ["w.py", "b/z.py"]\n[repos.a]\nname = "alpha"\nskip = ["x.py"]\n[repos.typo]\n'
    files["b/dfg.toml"] = 'name = "beta"\nskip = ["y.py"]\n'
    result = scan(write_files(tmp_path, files))
    assert result.edges == {"db:a_y -> alpha:y.py", "db:a_z -> alpha:z.py", "db:b_x -> beta:x.py"}
    assert "[repos.typo] in dfg.toml matches no scanned repository" in result.stderr


def test_config_option_replaces_the_folders_file(tmp_path):
    write_files(tmp_path, {"repos/dfg.toml": 'skip = ["*"]', "repos/a/x.py": reading("x"), "other.toml": ""})
    assert scan(tmp_path / "repos", "--config", tmp_path / "other.toml").tables == {"x"}


def test_an_exclamation_mark_brings_back_what_is_skipped_by_default(tmp_path):
    files = {"dfg.toml": 'skip = ["!vendor/ours/"]', "vendor/ours/a.py": reading("a"), "vendor/b/b.py": reading("b")}
    assert scan(git_repository(tmp_path, files)).tables == {"a"}


def test_the_file_as_windows_saves_it(tmp_path):
    text = '\ufeffname = "café"\r\n\r\n[settings]\r\nSHARD = 3\r\n'
    assert scan(write_files(tmp_path, {"dfg.toml": text.encode(), "a.py": reading("a")})).edges == {"db:a -> café:a.py"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("skipp = []", "unknown key `skipp`; did you mean `skip`?"),
        ("[repos.shop]\ndialekt = 'x'", "unknown key `dialekt` under `repos`; did you mean `dialect`?"),
        ("[[policy]]\nresource = 'db:a'\nwho = []", "unknown key `who` under `policy`"),
        ("[aliases]\norders = 'db:sales'", "`orders` under `aliases` needs its kind"),
        pytest.param("name = " + "9" * 5000, "5000 digits", id="an endless number"),
        ("skip = 'docs'", "Expected `array`, got `str` - at `skip`"),
        ("# ours\nname = shop", "line 2"),
        ("name = 'café'".encode("cp1252"), "not UTF-8"),
        ("rules = ['../outside.toml']", "not a path inside this repository"),
        ("[repos.shop]\nrules = ['/outside.toml']", "not a path inside this repository"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, content, complaint):
    shop = write_files(tmp_path / "shop", {"dfg.toml": content, "a.py": "", "../outside.toml": ""})
    result = dfg("scan", shop)
    assert (result.exit_code, result.stdout) == (2, "")
    assert str(shop / "dfg.toml") in result.stderr
    assert complaint in result.stderr


def test_an_unknown_dialect_is_an_error(tmp_path):
    result = dfg("scan", write_files(tmp_path, {"a.py": ""}), "--dialect", "klingon")
    assert result.exit_code == 2
    assert "klingon" in result.stderr


def test_system_wide_keys_count_in_a_repositorys_own_file(tmp_path):
    files = {
        "dfg.toml": '[aliases]\n"db:a" = "db:system"\n[[policy]]\nresource = "db:one"\n',
        "shop/dfg.toml": 'skip = ["x"]\n[aliases]\n"db:a" = "db:own"\n"db:b" = "db:c"\n[[policy]]\nresource = "db:two"',
    }
    paths = [write_files(tmp_path, files)]
    config = effective_config(discover(paths), ScanOptions(config=system_config(paths)))
    assert config.aliases == {"db:a": "db:system", "db:b": "db:c"}
    assert {policy.resource for policy in config.policy} == {"db:one", "db:two"}
    assert config.skip == []


def test_a_repositorys_rules_are_read_from_the_state_that_is_scanned(tmp_path):
    files = {"dfg.toml": 'rules = ["flows"]', "flows/courier.toml": RULE % "kafka", "a.py": SENDER}
    shop = git_repository(tmp_path / "shop", files)
    commit(shop, {"flows/courier.toml": RULE % "nats"})
    assert scan(shop).edges == {"shop:a.py -> nats:orders"}
    assert scan(shop, "--ref", "HEAD~1").edges == {"shop:a.py -> kafka:orders"}


def test_rules_of_the_system_and_the_command_line_invalidate_the_cache(tmp_path):
    write_files(tmp_path, {"repos/shop/a.py": SENDER, "courier.toml": RULE % "kafka"})
    assert scan(tmp_path / "repos").edges == set()
    assert scan(tmp_path / "repos", "--rules", tmp_path / "courier.toml").edges == {"shop:a.py -> kafka:orders"}
    write_files(tmp_path, {"repos/dfg.toml": 'rules = ["../courier.toml"]', "courier.toml": RULE % "nats"})
    assert scan(tmp_path / "repos").edges == {"shop:a.py -> nats:orders"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_is_read_as_windows_editors_save_it(tmp_path, encoding):
    files = {"a.py": reading("a"), "dfg.toml": 'name = "café"\r\n'.encode(encoding)}
    assert scan(write_files(tmp_path / "shop", files)).edges == {"db:a -> café:a.py"}


def test_a_file_that_links_out_of_its_repository_is_not_passed_over_in_silence(tmp_path):
    write_files(tmp_path, {"shop/a.py": reading("a"), "shared.toml": 'name = "other"'})
    (tmp_path / "shop/dfg.toml").symlink_to("../shared.toml")
    shop = git_repository(tmp_path / "shop", {})
    assert "shop:dfg.toml was not scanned: a link out" in scan(shop).stderr


def test_a_dotted_setting_needs_no_quotes_and_a_host_of_no_repository_is_noted(tmp_path):
    files = {
        "shop/a.py": 'import json, redis\nredis.Redis().get(json.load(open("config.json"))["cache"]["key"])\n',
        "shop/config.json": '{"cache": {"key": "theirs"}}',
        "dfg.toml": '[settings]\ncache.key = "ours"\n[hosts]\n"shop.internal" = "shpo"\n',
    }
    result = scan(write_files(tmp_path, files))
    assert result.edges == {"redis:ours -> shop:a.py"}
    assert "gives shop.internal to shpo, which is no scanned repository" in result.stderr
