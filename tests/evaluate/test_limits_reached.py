"""A limit that costs something says so, and one that costs nothing stays silent."""

import pytest

from analyzer import api, limits
from tests.helpers import dfg, git, scan, write_files

START = "import glob, sqlite3, boto3\ndb = sqlite3.connect('shop.db')\n"


def lines(template, count):
    return "".join(template.format(n=n, next=n + 1) for n in range(count))


def passed_name(count):
    """The first caller takes the flow over, and each further one adds nothing."""
    count += 1
    relays = lines("def relay{n}(table):\n    relay{next}(table.lower())\n", count)
    return f"{relays}def relay{count}(table):\n    db.execute('DELETE FROM ' + table)\ndef job():\n    relay0('a')\n"


def passed_object(count):
    relays = lines("def relay{n}(store):\n    relay{next}(store)\n", count - 1)
    store = "class Store:\n    def purge(self, table):\n        print(table)\n"
    return f"{store}{relays}def relay{count - 1}(store):\n    store.purge('a')\ndef job():\n    relay0(Store())\n"


def overriders(count):
    method = "    def purge(self, table):\n        db.execute('DELETE FROM ' + table)\n"
    subclasses = lines("class Store{n}(Base):\n" + method, count)
    base = "class Base:\n    def purge(self, table):\n        pass\n"
    return f"{base}{subclasses}def job(store: Base):\n    store.purge('a')\n"


def implementations(count):
    classes = lines("class Store{n}:\n    def purge(self, table):\n        db.execute('DELETE FROM ' + table)\n", count)
    protocol = "from typing import Protocol\nclass Base(Protocol):\n    def purge(self, table): ...\n"
    return f"{protocol}{classes}def made() -> Base:\n    return input()\ndef job():\n    made().purge('a')\n"


def setters(count):
    methods = lines("    def use{n}(self):\n        self.table = 't{n}'\n", count)
    return f"class Store:\n{methods}    def purge(self):\n        db.execute('DELETE FROM ' + self.table)\n"


def pieces(count):
    names = [f"t{n}" for n in range(count)]
    return f"def job():\n    boto3.client('s3').put_object(Bucket='-'.join({names}), Key='k')\n"


def objects(count):
    store = "class Store:\n    def __init__(self, table):\n        self.table = table\n"
    purge = "    def purge(self):\n        db.execute('DELETE FROM ' + self.table)\n"
    return store + purge + lines("store{n} = Store('t{n}')\n", count)


def import_time_calls(count):
    body = "    print()\n" * limits.IMPORT_TIME_SHORT_LINES
    chain = lines("def name{n}():\n" + body + "    return name{next}()\n", count - 1)
    last = f"def name{count - 1}():\n{body}    return 'a'\n"
    return f"{chain}{last}TABLE = name0()\ndef job():\n    db.execute('DELETE FROM ' + TABLE)\n"


PROGRAMS = {
    "CALLS_WITHOUT_NAME": passed_name,
    "CALL_DEPTH": passed_object,
    "OVERRIDES": overriders,
    "PROTOCOL_IMPLEMENTATIONS": implementations,
    "ASSIGNMENTS": setters,
    "STRING_PIECES": pieces,
    "TRIED_OBJECTS": objects,
    "IMPORT_TIME_CALL_DEPTH": import_time_calls,
}


def repository(folder, source):
    write_files(folder, {"jobs.py": (START + source).encode()})
    git(folder, "init")
    return folder


@pytest.mark.parametrize("limit", PROGRAMS)
def test_a_limit_is_reported_only_past_it(limit, tmp_path):
    size = getattr(limits, limit)
    within = repository(tmp_path / "within", PROGRAMS[limit](size))
    past = repository(tmp_path / "past", PROGRAMS[limit](size + 1))
    result = scan(within, past, "--jobs", 1, "-o", tmp_path / "static.tsv", env={"DFG_DEBUG": "1"})
    assert "the analysis reached a limit in 1 place" in result.stderr
    report = api.gaps(tmp_path / "static.tsv")
    assert [(each.repo, each.path, each.limit) for each in report.limits_reached] == [("past", "jobs.py", limit)]
    assert all(flow.repo == "past" and limit in flow.details.reason for flow in report.unnamed)


def test_gaps_shows_the_place_and_the_unnamed_flow_names_its_limit(tmp_path):
    shown = dfg("gaps", repository(tmp_path / "app", setters(limits.ASSIGNMENTS + 1))).stdout
    line = 2 * limits.ASSIGNMENTS + 7
    assert f"the analysis of `Store.purge` reached the limit ASSIGNMENTS\n  --> app:jobs.py:{line}\n" in shown
    assert f"note: it is assigned in too many places (limit ASSIGNMENTS = {limits.ASSIGNMENTS})" in shown


def test_skipped_overrides_without_flows_are_no_gap(tmp_path):
    harmless = overriders(limits.OVERRIDES + 1).replace("db.execute", "print")
    assert "limit" not in dfg("gaps", repository(tmp_path / "app", harmless)).stdout


def test_files_that_a_glob_leaves_out_give_an_unnamed_flow(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GLOB_MATCHES", 2)
    folder = repository(tmp_path / "app", "for path in glob.glob('q/*.txt'):\n    db.execute(open(path).read())\n")
    write_files(folder, {f"q/{n}.txt": f"DELETE FROM t{n}".encode() for n in range(3)})
    assert "reached the limit GLOB_MATCHES" in dfg("gaps", folder).stdout


def test_a_recursive_query_builder_stays_far_below_the_budget(tmp_path, monkeypatch):
    """Each level passes a new union of queries, and `&` on two unions has many pairs."""
    monkeypatch.setattr(limits, "STEPS_PER_FUNCTION", limits.STEPS_PER_FUNCTION // 10)
    models = lines("class Kind{n}(models.Model):\n    pass\n", 6)
    leaves = lines("    if rule.get('{n}'):\n        return found & Kind{n}.objects.filter(pk__in=base)\n", 6)
    source = f"""from django.db import models
{models}
def narrow(rule, base, found):
    found = every(rule['all'], base, found)
    found = some(rule['any'], base, found)
{leaves}    return found
def every(rules, base, found):
    for rule in rules:
        found &= narrow(rule, base, found)
    return found
def some(rules, base, found):
    for rule in rules:
        found |= narrow(rule, base, found)
    return found
def job(rule):
    return list(narrow(rule, Kind0.objects.all(), Kind1.objects.all()))
"""
    result = scan(repository(tmp_path / "app", source), env={"DFG_DEBUG": "1"})
    assert len({source for source, *_ in result.rows}) == 6
    assert "reached a limit" not in result.stderr


def test_a_string_that_is_wrapped_again_and_again_is_cut_short(tmp_path):
    """Each line doubles the ways through the string."""
    wraps = lines("    table = table + '_' if flags.a{n} else '_' + table\n", 4 * limits.STRING_DEPTH)
    source = f"def job(flags):\n    table = 't'\n{wraps}    db.execute('DELETE FROM ' + table.replace('t', 'u'))\n"
    assert "limit" in dfg("gaps", repository(tmp_path / "app", source)).stdout


def test_functions_that_all_call_each_other_are_cut_short_and_keep_their_flows(tmp_path):
    """Each passes on a new object, so that no two paths through them make the same calls."""
    calls = lines("    step{n}(Store(store, '{n}'))\n", 9)
    steps = lines("def step{n}(store):\n    store.purge('t{n}')\n" + calls, 9)
    store = "class Store:\n    def __init__(self, outer, label):\n        self.outer = outer\n"
    purge = "    def purge(self, table):\n        db.execute('DELETE FROM ' + table)\n"
    folder = repository(tmp_path / "app", f"{store}{purge}{steps}def job():\n    step0(Store(None, ''))\n")
    result = scan(folder, "-o", tmp_path / "static.tsv", env={"DFG_DEBUG": "1"})
    assert "reached a limit" in result.stderr
    assert "STEPS_IN_CYCLES" in {each.limit for each in api.gaps(tmp_path / "static.tsv").limits_reached}
    assert {row[2] for row in scan(folder).rows} >= {f"db:t{n}" for n in range(9)}


def test_a_call_that_retries_with_other_headers_is_followed_once(tmp_path):
    source = """import requests
def send(path, attempt, **options):
    answer = requests.get('https://stock.example' + path.lower(), **options)
    if answer.status_code == 401:
        options['headers'] = {'tried': [options.get('headers')]}
        return send(path, answer.attempt, **options)
    return answer
def job():
    return send('/Bays', 0, timeout=3)
"""
    result = scan(repository(tmp_path / "app", source), env={"DFG_DEBUG": "1"})
    assert [row[0] for row in result.rows] == ["http:stock.example/bays"]
    assert "reached a limit" not in result.stderr


def test_a_result_that_multiplies_with_each_call_is_cut_short(tmp_path):
    """As in a parser, each rule's result holds the next one's several times."""
    rules = lines(
        "def rule{n}():\n    return {{'left': rule{next}(), 'right': rule{next}(), 'rest': [rule{next}()]}}\n", 10
    )
    last = "def rule10():\n    return {'table': 'leaves'}\n"
    jobs = """def near():
    db.execute('DELETE FROM ' + rule9()['left']['table'])
def far():
    db.execute('DELETE FROM ' + rule0()"""
    folder = repository(tmp_path / "app", rules + last + jobs + "['left']" * 10 + "['table'])\n")
    assert {row[2] for row in scan(folder).rows} == {"db:leaves", "db:?"}
    assert "RETURNED_COLLECTIONS" in dfg("gaps", folder).stdout
