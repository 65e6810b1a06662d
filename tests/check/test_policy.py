"""Policies, accepted breaks and the documented list."""

import pytest

from tests.check.scenes import FLASK, READER, SQL, WRITER, Scene, code, runs
from tests.helpers import commit, dfg, write_files

PAYS = runs("INSERT INTO payments VALUES (1)")


def policy(writers='["billing"]', resource="db:payments"):
    return {"dfg.toml": f'[[policy]]\nresource = "{resource}"\nwriters = {writers}\nreason = "One ledger."\n'}


def test_a_forbidden_writer_fails_wherever_the_policy_is_kept(tmp_path):
    for at, holder in enumerate(("", "billing", "shop")):
        scene = Scene(tmp_path / str(at), {"a.py": ""}, billing={"pay.py": PAYS})
        write_files(scene.system / holder, policy())
        verdict = scene.check({"new.py": PAYS, "look.py": runs("SELECT 1 FROM payments")})
        assert verdict.errors == ["policy db:payments new.py:4 -> shop:new.py:4"]
        assert "One ledger." in verdict.json["findings"][0]["message"]


def test_an_old_violation_passes_and_a_second_does_not(tmp_path):
    scene = Scene(tmp_path, {"old.py": PAYS})
    assert scene.check(policy()).quiet
    moved = runs("INSERT INTO payments VALUES (1)", "renamed")
    assert scene.check({"old.py": None, "moved.py": moved}).quiet
    second = moved.replace("def ", 'db.execute("INSERT INTO payments VALUES (2)")\ndef ')
    assert scene.check({"moved.py": second}).errors == ["policy db:payments moved.py:3 -> shop:moved.py:3"]


def test_paths_and_patterns(tmp_path):
    scene = Scene(tmp_path, policy('["shop:ledger/"]', "DB:Pay*"))
    assert scene.check({"ledger/deep/a.py": PAYS}).quiet
    assert scene.check({"ledgers.py": PAYS}).errors == ["policy db:payments ledgers.py:4 -> shop:ledgers.py:4"]


def test_readers(tmp_path):
    scene = Scene(tmp_path, {"dfg.toml": '[[policy]]\nresource = "db:orders"\nreaders = []'})
    assert scene.check({"a.py": WRITER, "b.py": READER}).errors == ["policy db:orders b.py:4 -> shop:b.py:4"]


def test_a_name_that_only_could_be_forbidden_is_a_warning(tmp_path):
    vague = code(SQL, 'db.execute(f"INSERT INTO {input()} VALUES (1)")')
    assert Scene(tmp_path, policy()).check({"a.py": vague}).only_warns("policy")


def test_mending_a_file_adds_no_violation(tmp_path):
    assert Scene(tmp_path, policy() | {"a.py": PAYS + "def ("}).check({"a.py": PAYS}).only_warns("policy")


def test_the_owner_is_known_by_its_remote_with_no_system_given(tmp_path):
    scene = Scene(tmp_path, policy('["shop"]'))
    scene.clone("workspace")
    write_files(scene.shop, {"a.py": PAYS})
    assert dfg("check", scene.shop, "--base", "main").exit_code == 0
    assert dfg("check", scene.shop, "--base", "main", "--name", "till").exit_code == 1


def test_an_accepted_break_passes_and_shows_its_reason(tmp_path):
    scene = Scene(tmp_path, {"a.py": WRITER}, reports={"daily.py": READER})
    accept = '[[accept]]\nresource = "db:orders"\nreason = "Frozen for the audit."\n'
    verdict = scene.check({"a.py": None, "dfg.toml": accept})
    assert verdict.quiet
    assert verdict.accepted == ["last-writer db:orders a.py:4 -> reports:daily.py:4"]
    assert "Frozen for the audit." in scene.run().stdout
    assert scene.check({"dfg.toml": accept + 'finding = "policy"'}).errors
    write_files(scene.system / "reports", {"dfg.toml": accept})
    assert scene.check({"dfg.toml": accept.replace("orders", "order")}).errors


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[accept]]\nresource = "db:orders"', "reason"),
        ('[[accept]]\nresource = "db:orders"\nreason = " "', "reason"),
        ('[[accept]]\nresource = "db:orders"\nreason = "x"\nfinding = "writer"', "last-writer"),
        ('[[policy]]\nresource = "payments"\nwriters = []', "db:payments"),
    ],
)
def test_entries_that_cannot_work_are_refused(tmp_path, text, said):
    result = Scene(tmp_path, {"a.py": ""}).run({"dfg.toml": text})
    assert result.exit_code == 2
    assert said in result.stderr


def test_a_change_can_mend_the_configuration(tmp_path):
    assert Scene(tmp_path, {"a.py": WRITER, "dfg.toml": "nonsense"}).check({"dfg.toml": ""}).quiet


def test_the_documented_list(tmp_path):
    route = code(FLASK, '@app.get("/orders")\ndef orders():\n    pass')
    scene = Scene(tmp_path, {"a.py": WRITER, "api.py": route}, reports={"daily.py": READER})
    listing = scene.shop / "flows.tsv"
    missing = scene.run({}, "--documented", listing)
    assert (missing.exit_code, "--update" in missing.stderr) == (2, True)
    assert scene.check({}, "--documented", listing, "--update").quiet
    written = listing.read_text()
    assert written.splitlines()[1:] == ["a.py\tINSERT\tdb:orders\t1", "api.py\tGET\thttp:/orders\t1"]
    commit(scene.shop)

    scene.clone("workspace")
    listing = scene.shop / "flows.tsv"
    write_files(scene.shop, {"a.py": "\n\n" + WRITER.replace("save", "keep")})
    assert dfg("check", scene.shop, "--documented", listing, "--update").exit_code == 0
    assert listing.read_text() == written
    assert scene.check({"a.py": None, "moved.py": WRITER}, "--documented", listing).quiet
    verdict = scene.check({"b.py": READER}, "--documented", listing)
    assert verdict.errors == ["undocumented db:orders b.py:4 -> shop:b.py:4"]
    assert scene.check({}, "--documented", listing, "--update").quiet
    assert scene.check({}, "--documented", listing).quiet


def test_an_update_keeps_the_entries_of_an_unreadable_file(tmp_path):
    scene = Scene(tmp_path, {"a.py": WRITER})
    listing = tmp_path / "flows.tsv"
    scene.run({}, "--documented", listing, "--update")
    commit(scene.shop, {"a.py": WRITER + "def ("})
    scene.run({}, "--documented", listing, "--update")
    assert "db:orders" in listing.read_text()


def test_an_entry_of_dfg_toml_that_matches_nothing_is_told_once(tmp_path):
    config = '[[flows]]\nfunction = "gone.py::load"\nreads = ["db:orders"]\n'
    result = Scene(tmp_path, {"a.py": WRITER, "dfg.toml": config}).run()
    assert result.stderr.count("matches nothing") == 1


def test_markdown_shows_how_to_accept_as_code(tmp_path):
    report = Scene(tmp_path, {"a.py": WRITER, "b.py": READER}).run({"a.py": None}, "--format", "markdown").stdout
    assert "add `[[accept]]` with `resource` and `reason` to dfg.toml" in report
