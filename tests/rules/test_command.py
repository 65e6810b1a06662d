"""`dfg rules` on a user's files, and scans that use them."""

import re
from pathlib import Path

import pytest

from tests.helpers import dfg, scan, write_files

MANUAL = Path(__file__).parents[2] / "docs" / "rules.md"
RULES, EXAMPLE = re.findall(r"```(?:toml|python)\n(.*?)```", MANUAL.read_text(), re.DOTALL)[:2]


def run_test(folder, rules=RULES, example=EXAMPLE):
    return dfg("rules", write_files(folder, {"acme.toml": rules, "acme.py": example}))


def test_the_manuals_example_passes(tmp_path):
    result = run_test(tmp_path)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "1 passed, 0 failed")


def test_files_saved_on_windows_pass(tmp_path):
    saved = [text.replace("\n", "\r\n").encode("utf-8-sig") for text in (RULES, EXAMPLE)]
    assert run_test(tmp_path, *saved).exit_code == 0


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("kafka:orders", "kafka:refunds", "acme.py:11: missing flow: SEND kafka:refunds"),
        ("key: daily/*.csv", "key: weekly/*.csv", "acme.py:9: missing flow: GET s3:invoices, key: weekly/*.csv"),
        ("# flow: SEND kafka:orders", "", "acme.py:12: flow with no comment: SEND kafka:orders"),
        ('self.emit("closed")', "pass", "no example reaches rule `acme.emit`"),
    ],
)
def test_a_wrong_example_fails(tmp_path, before, after, problem):
    result = run_test(tmp_path, example=EXAMPLE.replace(before, after))
    assert result.exit_code == 1
    assert problem in result.stdout


def run_one_call(folder, effects, *comments):
    """Tests one rule against one call that has these comments."""
    rules = f'[flows]\nmine = {{ call = "acme.move(a, b)", {effects} }}'
    lines = ["import acme", *(f"# flow: {comment}" for comment in comments), 'acme.move("orders", "copies")']
    return run_test(folder, rules, "\n".join(lines))


@pytest.mark.parametrize(
    ("action", "right", "wrong"),
    [
        ("SEND", "writes", "reads"),
        ("consume", "reads", "writes"),
        ("FROBNICATE reads", "reads", "writes"),
        ("FROBNICATE  Writes", "writes", "reads"),
        ("SEND reads", "reads", "writes"),
    ],
)
def test_a_reversed_rule_fails(tmp_path, action, right, wrong):
    def run(direction):
        effects = f'op = "{action.split()[0]}", {direction} = "pulsar:{{a}}"'
        return run_one_call(tmp_path / direction, effects, f"{action} pulsar:orders")

    passed, failed = run(right), run(wrong)
    assert (passed.exit_code, passed.stderr, failed.exit_code) == (0, "", 1)
    assert f"acme.py:2: wrong direction: {action} pulsar:orders, but the rule {wrong} it" in failed.stdout
    assert "no comment" not in failed.stdout


@pytest.mark.parametrize(
    ("effects", "comments"),
    [
        ('op = "FROBNICATE", reads = "x:{a}"', ["FROBNICATE x:orders"]),
        ('op = "RUN", writes = "task:{a}"', ["RUN task:orders"]),
        ('op = "POST", reads = "es:{a}"', ["POST es:orders"]),
        ('op = "UPDATE", reads = "db:{a}", writes = "db:{a}"', ["UPDATE db:orders"]),
        ('op = "SEND", reads = "s3:{a}", writes = "kafka:{b}"', ["SEND s3:orders", "SEND kafka:copies"]),
    ],
)
def test_a_comment_that_cannot_tell_the_direction_passes_with_a_warning(tmp_path, effects, comments):
    result = run_one_call(tmp_path, effects, *comments)
    assert result.exit_code == 0
    assert f"acme.py:2: direction not checked: {comments[0]}; write `reads` or `writes`" in result.stderr


def test_a_stated_direction_does_not_speak_for_the_other(tmp_path):
    result = run_one_call(tmp_path, 'reads = "db:{a}", writes = "db:{a}"', "MOVE reads db:orders")
    assert result.exit_code == 1
    assert "acme.py:3: flow with no comment: MOVE writes db:orders" in result.stdout


def test_a_rule_file_needs_an_example(tmp_path):
    result = dfg("rules", write_files(tmp_path, {"acme.toml": RULES}))
    assert result.exit_code == 1
    assert "write acme.py beside it" in result.stdout


@pytest.mark.parametrize(
    ("example", "message"), [("# flow: orders\n", "acme.py:1: write `# flow:"), ("x = 1\ndef (:\n", "acme.py:2: ")]
)
def test_an_unreadable_example_is_bad_input(tmp_path, example, message):
    result = run_test(tmp_path, example=example)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{ call = "a.f(x)", write = "s3:{x}" }', "unknown key `write`; did you mean `writes`?"),
        ('{ call = "a.f(x)", writes = "s3:{y}" }', "`y` is no parameter"),
        ('{ call = "a.f(x)", writes = "{x}" }', "start it with a kind"),
        ('{ call = "a.f(x)", writes = "s3:{x" }', "unbalanced braces"),
        ('{ call = "a.f(x)", writes = "s3:{x * 2}" }', "cannot read `{x * 2}`"),
        ('{ call = "a.f(x)", writes = "s3:{eval(x)}" }', "unknown function `eval`"),
        ('{ call = "a.f(x)", writes = 3 }', "got `int` - at `writes`"),
        ('{ call = "a.f(x)", writes = "task:{x}", passes = { odd = "x" } }', "`odd` - at `passes`"),
        ('{ call = "a.f(x)" }', "it does nothing"),
        ('{ call = "a.f", writes = "s3:x" }', "is no signature"),
        ('{ call = "a.f(x y)", writes = "s3:x" }', "cannot read the parameters"),
        ('{ call = "put(x)", writes = "s3:{x}" }', "needs its package"),
        ('{ call = "put(x)", shape = true, writes = "s3:{x}" }', "a method's name alone proves nothing"),
        ('{ on = "nobody", call = "put(x)", writes = "s3:{x}" }', "`on` names `nobody`"),
        ('{ writes = "s3:x" }', "it never applies"),
    ],
)
def test_a_faulty_rule_is_named(tmp_path, row, message):
    result = run_test(tmp_path, f"[flows]\nmine = {row}\n")
    assert result.exit_code == 2
    assert "acme.toml: rule `mine`: " in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it holds no rules"),
        pytest.param("a = " + "9" * 5000, "5000 digits", id="an endless number"),
        ("[flow]\n", "unknown table `flow`; did you mean `flows`?"),
        ("[flows]\na = {\n", "line 2"),
        ('[flows]\nacme.put = { call = "a.f()", writes = "s3:x" }\n', 'needs quotes: "acme.put"'),
        ("[flows]\n".encode("utf-16"), "save it again as UTF-8"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, text, message):
    result = run_test(tmp_path, text)
    assert result.exit_code == 2
    assert "acme.toml: " in result.stderr
    assert message in result.stderr


def test_the_list_has_built_in_and_configured_rules(tmp_path):
    write_files(tmp_path, {"rules/acme.toml": RULES, "dfg.toml": 'rules = ["rules"]'})
    listed = dfg("rules", "--config", tmp_path / "dfg.toml").stdout
    assert re.search(r"boto3-s3.toml +s3.put +writes s3 +put_object", listed)
    assert re.search(r"acme.toml +acme.fetch +reads s3 +acme.files.fetch", listed)
    assert "s3.put" not in dfg("rules", "--list", tmp_path / "rules").stdout


def resources(folder, rules, code):
    """Of a scan of one file, in a repository whose own dfg.toml names the rules."""
    write_files(folder, {"dfg.toml": 'rules = ["rules"]', "rules/mine.toml": rules, "app.py": code})
    return sorted(row[0] if row[2].endswith(".py") else row[2] for row in scan(folder).rows)


def test_a_handle_with_a_built_in_name_has_its_methods(tmp_path):
    rules = '[handles]\ns3_client = { call = "acme.aws.s3()" }'
    code = 'import acme.aws\nacme.aws.s3().download_file("invoices", "a", "a")'
    assert resources(tmp_path, rules, code) == ["s3:invoices"]


def test_a_handle_with_a_built_in_name_leaves_the_real_one_alone(tmp_path):
    rules = """
        [handles]
        kafka_producer = { call = "acme.Producer(topic)" }
        [flows]
        send = { on = "kafka_producer", call = "send()", writes = "kafka:acme.{topic}" }
    """
    code = """
        import acme, kafka
        acme.Producer("orders").send("body")
        kafka.KafkaProducer().send("refunds")
    """
    assert resources(tmp_path, rules, code) == ["kafka:acme.orders", "kafka:refunds"]


def test_a_rule_replaces_its_built_in_namesake_on_a_receiver_of_unknown_type(tmp_path):
    rules = '[flows]\n"s3.put" = { call = "put_object(*, Bucket)", shape = ["Bucket"], writes = "gcs:{Bucket}" }'
    code = 'def save(client):\n    client.put_object(Bucket="invoices", Key="a")'
    assert resources(tmp_path, rules, code) == ["gcs:invoices"]


def test_a_dotted_method_applies_to_instances_and_subclasses(tmp_path):
    rules = '[flows]\nload = { call = "acme.Store.load(table)", reads = "db:{table}" }'
    code = """
        from acme import Store

        class Orders(Store):
            def all(self):
                return self.load("Orders")

            def load_old(self):
                return super().load("old_orders")

        Store().load("users")
    """
    assert resources(tmp_path, rules, code) == ["db:old_orders", "db:orders", "db:users"]


def test_a_faulty_rule_stops_a_scan(tmp_path):
    write_files(tmp_path, {"dfg.toml": 'rules = ["mine.toml"]', "mine.toml": "[flows]\na = {}", "app.py": ""})
    result = dfg("scan", tmp_path)
    assert result.exit_code == 2
    assert "mine.toml: rule `a`" in result.stderr


def test_an_example_that_crashes_the_parser_is_an_error(tmp_path):
    result = run_test(tmp_path, example="x = " + "not " * 20_000 + "y")
    assert result.exit_code == 2
    assert "acme.py" in result.stderr
