import re

from tests.helpers import dfg, scan, write_files
from tests.views.samples import AWKWARD, SYSTEM, awkward_rows, read, render, write


def messages(tsv, *options):
    text = render(tsv, "sequence", *options)
    names = dict(re.findall(r"(?:actor|participant) (\w+) as (.*)", text))
    found = re.findall(r"(\w+) -+[>)]+ (\w+): (.*)", text)
    return [f"{names[sender]} > {names[receiver]}: {said}" for sender, receiver, said in found]


def test_without_a_focus_it_takes_the_longest_chain(mermaid):
    short = read("admin:a.py:1", "POST", "http:admin/a", function="a", serves="yes")
    short += write("admin:a.py:2", "SEND", "kafka:paid", function="a")
    assert messages(short + SYSTEM) == [
        "Caller > shop: POST http:shop/orders",
        "shop > SQL database: INSERT db:orders",
        "shop > Task queue: SEND task:charge",
        "Task queue > billing: RUN task:charge",
        "SQL database > billing: SELECT db:orders",
        "billing > S3: PUT s3:invoices",
        "billing > Kafka: SEND kafka:paid",
        "Kafka > mail: CONSUME kafka:paid",
        "S3 > mail: GET s3:invoices",
    ]
    page = mermaid(render(SYSTEM, "sequence"))
    assert (page.locator(".messageText").count(), page.locator(".messageLine1").count()) == (9, 1)


def test_focus_and_depth():
    assert messages(SYSTEM, "--focus", "task:charge")[0] == "Task queue > billing: RUN task:charge"
    assert messages(SYSTEM, "--focus", "s3:invoices")[0] == "Task queue > billing: RUN task:charge"
    assert messages(SYSTEM, "--depth", "1")[-1] == "Kafka > mail: CONSUME kafka:paid"


def test_steps_in_helpers_come_where_they_are_called(tmp_path):
    code = """
        import sqlite3
        from celery import shared_task

        def last():
            sqlite3.connect("x").execute("DELETE FROM third")

        def first():
            sqlite3.connect("x").execute("SELECT * FROM first")

        @shared_task(name="job")
        def job():
            first()
            sqlite3.connect("x").execute("INSERT INTO second VALUES (1)")
            last()
    """
    tsv = scan(write_files(tmp_path / "shop", {"jobs.py": code})).stdout
    assert [each.rpartition(":")[2] for each in messages(tsv)] == ["job", "first", "second", "third"]


def test_a_call_goes_to_the_route_of_its_method_in_its_service():
    tsv = "".join(
        [
            read("web:a.py:1", "RUN", "task:go", function="go"),
            read("web:a.py:2", "GET", "http:api/items", function="go"),
            write("api:v.py:1", "GET", "http:api/items", function="index", serves="yes"),
            read("api:dao.py:9", "SELECT", "db:items", function="find", entry="route GET /items"),
            read("api:v.py:5", "POST", "http:api/items", function="add", serves="yes"),
            write("api:v.py:6", "INSERT", "db:items", function="add"),
            write("other:v.py:1", "GET", "http:other/items", function="index", serves="yes"),
            read("other:dao.py:9", "SELECT", "db:others", function="find", entry="route GET /items"),
        ]
    )
    assert messages(tsv)[1:] == ["web > api: GET http:api/items", "SQL database > api: SELECT db:items"]


def test_a_retry_ends_and_an_unknown_name_leads_nowhere():
    tsv = read("a:t.py:1", "RUN", "task:t", function="t") + write("a:t.py:2", "SEND", "task:t", function="t")
    tsv += write("a:t.py:3", "SEND", "kafka:?", function="t") + read("b:c.py:1", "CONSUME", "kafka:?", function="c")
    assert messages(tsv, "--focus", "task:t")[1:] == [
        "a > Task queue: SEND task:t",
        "Task queue > a: RUN task:t",
        "a > Kafka: SEND kafka:?",
    ]


def test_names_stay_text(mermaid):
    page = mermaid(render(awkward_rows(), "sequence", "--focus", "kafka:start", "--by", "file"))
    assert set(page.locator(".messageText").all_text_contents()) >= {f"SEND kafka:{name}" for name in AWKWARD}
    assert set(page.locator("text.actor").all_text_contents()) >= {f"shop:{name}.py" for name in AWKWARD}


def test_a_long_story_is_folded(mermaid):
    tsv = SYSTEM + "".join(
        write(f"billing:tasks.py:{10 + at}", ("INSERT", "UPDATE")[at % 2], f"db:t{at}", function="charge")
        for at in range(900)
    )
    text = mermaid(render(tsv, "sequence")).text_content("svg")
    assert "--focus" in text and "CONSUME kafka:paid" in text and "db:t1" not in text


def test_a_chain_that_is_cut_says_so():
    tsv = "".join(
        read(f"a:t{at}.py:1", "RUN", f"task:t{at}") + write(f"a:t{at}.py:2", "SEND", f"task:t{at + 1}")
        for at in range(1500)
    )
    assert "--focus" in render(tsv, "sequence")


def test_with_nothing_to_follow_it_says_so(mermaid):
    result = dfg("render", "-", "--format", "sequence", stdin=read("a:b.py:1", "SELECT", "db:t"))
    assert result.exit_code == 0 and "No route, task or message" in result.stderr
    assert "SELECT db:t" in mermaid(result.stdout).text_content("svg")
