"""Which places a scan gives as leads. Every repository has the tables in SCHEMA."""

import json
import re

import pytest

from tests.helpers import commit, dfg, git_repository, scan, write_files

TABLES = ["events", "daily_sales", "invoices", "order_line", "categories", "sales.refunds"]
SCHEMA = {"migrations/001.sql": "".join(f"CREATE TABLE {name} (id int);\n" for name in TABLES), "requirements.txt": ""}
CURSOR = 'import sqlite3\ncur = sqlite3.connect("app.db").cursor()\n'


def leads_of(result):
    lines = [line.removeprefix("# dfg-lead ") for line in result.stdout.splitlines() if line.startswith("# dfg-lead ")]
    leads = [dict(re.findall(r"(?:^|, )(\w+): ([^,]*)", line)) for line in lines]
    return [lead for lead in leads if lead["kind"] not in ("escape", "hint")]


def places(result):
    return {f"{lead['resource']} {lead['path']}:{lead['line']}" for lead in leads_of(result)}


def found(tmp_path, files):
    return places(scan(write_files(tmp_path / "shop", SCHEMA | files)))


def test_a_name_counts_where_it_stands_as_a_table(tmp_path):
    uses = {
        "Report.java": ("events", 'class R { String q = "SELECT id " +\n "FROM orders o, events e"; }'),
        "a.rb": ("events", "q = <<~SQL\n  select count(*) from events where id > #{last}\nSQL"),
        "b.rb": ("daily_sales", "x = 1\nDB[:daily_sales].all"),
        "a.go": ("events", "package a\nvar q = `UPDATE events SET seen = true`"),
        "a.ts": ("events", "// all of them\nconst rows = await knex('events').select();"),
        "b.js": ("events", "let n;\ndb.events.find({});"),
        "a.cs": ("sales.refunds", 'var q =\n "SELECT * FROM [sales].[Refunds]";'),
        "b.go": ("invoices", 'package a\nfunc (Bill) TableName() string { return "invoices" }'),
        "a.php": ("events", "<?php\nDB::table('events')->get();"),
        "backup": ("events", "#!/bin/sh\npg_dump -t events shop"),
        "sync.yml": ("events", "tables:\n  - events"),
        "job.yaml": ("daily_sales", "steps:\n  source: daily_sales"),
        "panel.json": ("daily_sales", '{\n"rawSql": "SELECT 1\\nFROM\\ndaily_sales"}'),
        "a.py": ("daily_sales", 'def run(copy):\n    for each in ("daily_sales", "x"): copy(each)'),
        "b.py": ("events", 'def run(lake):\n    return lake.read(table="events")'),
        "load_test.sh": ("events", "set -e\npsql -c 'TRUNCATE events'"),
        "split_test.py": ("events", 'def run(ask):\n    return ask("SELECT id FROM events")'),
        "Row.java": ("events", '@Entity\n@Table(name = "events") class Row {}'),
        "a.r": ("events", 'library(dplyr)\nrows <- tbl(con, "events")'),
        "a.ex": ("events", 'defmodule A do\n  schema "events" do'),
        "cdc.json": ("events", '{\n"table.include.list": "public.orders,public.events"}'),
        "dump.sh": ("events", "set -e\nmysqldump shop events > out.sql"),
        "c.js": ("events", 'let q;\nq = "select * from " + schema + ".events"'),
        "c.py": ("events", 'import lakeside\nSOURCE = "events"\nlakeside.Lake().pull(SOURCE)'),
        "d.py": ("events", 'from lakeside import Lake\ndef run(lake: Lake): lake.pull(name="events")'),
        "utf16.ps1": ("events", '$a = "é"\r\nInvoke-Sqlcmd "SELECT * FROM events"'.encode("utf-16")),
    }
    files = {path: text for path, (_, text) in uses.items()}
    assert found(tmp_path, files) == {f"db:{table} {path}:2" for path, (table, _) in uses.items()}


def test_comments_prose_tests_and_history_are_no_leads(tmp_path):
    query = "SELECT id FROM daily_sales"
    files = {
        "a.py": f'"""{query}"""\nX = "a"\n"""{query}"""\ndef f():\n    """\n    {query}\n    """\n    # {query}\n',
        "b.py": f'def f(run):\n    run("""SELECT 1\n    -- {query}\n    """)\n',
        "a.js": f"// {query}\n/*\n * {query}\n */",
        "a.rb": f"# {query}\n=begin\n{query}\n=end",
        "a.lua": f"-- {query}",
        "a.sh": f"true # {query}",
        "b.sql": f"COMMENT ON TABLE events IS 'Replaces {query}';",
        "b.yml": f"job:\n  description: >\n    Replaces\n    {query}",
        "a.ini": f"; {query}",
        "a.xml": f"<!--\n{query} -->",
        "a.html": f"{{# {query} #}}{{% comment %}}{query}{{% endcomment %}}",
        "a.yml": "description: daily_sales\nnote: we once had daily_sales here",
        **dict.fromkeys(["README.md", "CHANGES", "docs/a.html", "poetry.lock", "db/schema.rb"], query),
        **dict.fromkeys(["tests/a.rb", "spec/a_spec.rb", "db/migrate/2020_a.rb", "vendor/a/b.go"], f'x("{query}")'),
        "a_test.go": f'func TestA(t *testing.T) {{ x("{query}") }}',
        "test_a.py": f'def test_a(run):\n    run("{query}")',
        "dfg.toml": 'skip = ["old/"]',
        "old/a.rb": f'x("{query}")',
    }
    assert found(tmp_path, files) == set()


def test_a_word_that_does_not_stand_as_a_table_is_no_lead(tmp_path):
    files = {
        "a.py": """
            from events import bus
            from dataclasses import dataclass
            from pydantic import BaseModel

            @dataclass
            class Event: ...
            class Invoice(BaseModel): ...
            class Category(Exception): ...

            def show(body, log):
                daily_sales = body["daily_sales"] or body.get("events")
                log.info("could not delete from daily_sales")
                return {"events": body.events, "daily_sales": daily_sales}
            """,
        "a.js": "import x from 'events';\nconst events = require('events'); emit('events', data.daily_sales);",
        "b.js": "store.dispatch('events');",
        "b.py": 'import chatter\nlog = chatter.get_logger("events")\nclass Meta:\n    exclude = ["id", "daily_sales"]',
        "a.html": '<p>Select a day from events, or update events.</p><a class="events">{{ daily_sales }}</a>',
        "a.yml": "on:\n  events: [push]\nname: events",
        "Dockerfile": "COPY events events/",
        "a.rb": 'run("WITH events AS (SELECT 1) SELECT * FROM events JOIN other.refunds")',
    }
    assert found(tmp_path, files) == set()


def test_an_invented_orm_is_found_by_its_names(tmp_path):
    files = {
        "base.py": "import quill\nclass Base(quill.Record): ...",
        "models.py": """
            from base import Base
            class Invoice(Base): ...
            class OrderLine(Base): ...
            class Category(Base): ...
            class Takings(Base):
                class Meta:
                    table_name = "daily_sales"
            def variant_of(model): ...
            Refund = variant_of(Invoice)
            """,
        "views.py": "from models import Invoice\ndef show() -> Invoice:\n    return Invoice.everything()",
        "event.rb": "class Event < ApplicationRecord\nend",
    }
    assert found(tmp_path, files) == {
        "db:invoices models.py:2",
        "db:order_line models.py:3",
        "db:categories models.py:4",
        "db:daily_sales models.py:5",
        "db:invoices models.py:9",
        "db:sales.refunds models.py:9",
        "db:invoices views.py:3",
        "db:events event.rb:1",
    }


def test_an_invented_orm_may_have_a_link_table(tmp_path):
    files = {
        "migrations/002.sql": "CREATE TABLE invoice_category (id int);",
        "models.py": """
            import quill
            class Category(quill.Record): ...
            class Invoice(quill.Record):
                labels = quill.ManyToMany(Category)
            """,
    }
    assert "db:invoice_category models.py:3" in found(tmp_path, files)


def test_an_invented_client_is_found_even_beside_a_known_one(tmp_path):
    files = {
        "clients.py": "import lakeside\nlake = lakeside.attach()",
        "job.py": CURSOR
        + 'from clients import lake\ndef run():\n    cur.execute("DELETE FROM events")\n    lake.grab("events")',
    }
    assert found(tmp_path, files) == {"db:events job.py:6"}


def test_tables_of_an_invented_orm_and_an_invented_client_are_unproven(tmp_path):
    files = {
        "models.py": "import quill\nclass Invoice(quill.Record): ...",
        "job.py": 'import lakeside\ndef run():\n    return lakeside.attach().grab("events")',
    }
    report = json.loads(dfg("unused", write_files(tmp_path / "shop", SCHEMA | files), "--format", "json").stdout)
    assert {each["resource"] for each in report["unproven"]} == {"db:invoices", "db:events"}
    assert "db:daily_sales" in {each["resource"] for each in report["outside"]}


def test_a_flow_explains_its_constant_but_not_the_other_uses_of_it(tmp_path):
    files = {
        "queries.py": 'TOTAL = """\n    SELECT id FROM daily_sales\n"""',
        "known.py": CURSOR + "from queries import TOTAL\ndef show():\n    cur.execute(TOTAL)",
        "other.py": "import queries\ndef send(post):\n    post(queries.TOTAL)",
    }
    assert found(tmp_path, files) == {"db:daily_sales other.py:3"}


def test_a_known_model_counts_where_it_is_used_and_not_where_it_is_declared(tmp_path):
    files = {
        "store/__init__.py": "",
        "store/models.py": """
            from django.db import models
            class Note(models.Model):
                OPEN = 1
                order = models.ForeignKey("Order", related_name="notes", on_delete=models.CASCADE)
            class Order(models.Model):
                last = models.ForeignKey(Note, related_name="+", on_delete=models.CASCADE)
            """,
        "store/uses.py": """
            from .models import Note
            __all__ = ["Note"]
            def describe(note: Note, others: list[Note]) -> Note | None:
                return isinstance(note, Note) and Note.OPEN
            EXPORTED = [Note]
            """,
        "store/music.py": "class Note: ...\nSCALE = [Note]",
        "store/templates/order.html": "<p>See.notes</p>\n{% for note in order.notes.all %}{% endfor %}",
    }
    assert found(tmp_path, files) == {"db:store_note store/uses.py:5", "db:store_note store/templates/order.html:2"}


def test_a_relation_counts_where_the_scan_cannot_tell_whose_it_is(tmp_path):
    files = {
        "models.py": """
            import quill
            class Category(quill.Record): ...
            class Invoice(quill.Record):
                labels = quill.ManyToMany(Category)
            """,
        "uses.py": """
            def search(rows): return rows.filter(owner__category__name="a")
            def by_key(rows): return rows.filter(category__in=[1])
            def show(row): return [each.name for each in row.labels]
            def change(row): row.labels.add(1)
            def rename(chart): chart.labels = []
            """,
    }
    assert {each for each in found(tmp_path, files) if "uses" in each} == {
        f"db:categories uses.py:{n}" for n in (1, 3, 4)
    }


def test_keys_topics_and_buckets(tmp_path):
    files = {
        "a.py": """
            import boto3, redis
            from kafka import KafkaProducer
            def run(user):
                redis.Redis().set(f"cart:{user}", 1)
                KafkaProducer().send("orders", b"")
                boto3.client("s3").put_object(Bucket="receipts", Key="a")
            """,
        "a.js": "r.get('cart:' + id);\nconsumer.subscribe({ topic: 'orders' });",
        "b.js": "show('orders', 'receipts', 'cart: empty');",
        "a.sh": "aws s3 sync s3://receipts/2026 .",
    }
    assert found(tmp_path, files) == {"redis:cart:* a.js:1", "kafka:orders a.js:2", "s3:receipts a.sh:1"}


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_notebook_is_searched_without_its_outputs(tmp_path, encoding, newline):
    cells = [
        {"cell_type": "markdown", "source": ["SELECT * FROM invoices"]},
        {
            "cell_type": "code",
            "outputs": [{"text": ["SELECT * FROM events"]}],
            "source": ["%%scala\n", 'spark.sql("SELECT * FROM daily_sales")'],
        },
    ]
    text = json.dumps({"cells": cells}, indent=1)
    line = text[: text.index("daily_sales")].count("\n") + 1
    saved = text.replace("\n", newline).encode(encoding)
    assert found(tmp_path, {"a.ipynb": saved}) == {f"db:daily_sales a.ipynb:{line}"}


def test_the_other_languages_of_a_databricks_source_are_searched(tmp_path):
    cells = ["# MAGIC %md\n# MAGIC SELECT * FROM invoices", '# MAGIC %scala\n# MAGIC sql("SELECT * FROM daily_sales")']
    source = "# Databricks notebook source\n" + "\n\n# COMMAND ----------\n\n".join(cells)
    assert found(tmp_path, {"a.py": source}) == {"db:daily_sales a.py:8"}


def test_an_unreadable_file_is_a_lead_only_for_the_names_that_it_holds(tmp_path):
    files = {"cron.py": 'def run(cur):\n    cur.execute("SELECT id FROM daily_sales")\n    print "done"'}
    [lead] = leads_of(scan(write_files(tmp_path / "shop", SCHEMA | files)))
    assert (lead["resource"], lead["kind"], lead["function"], lead["access"]) == (
        "db:daily_sales",
        "unread",
        "run",
        "read",
    )


def test_a_script_that_is_named_like_a_test_is_scanned(tmp_path):
    script = CURSOR + 'if __name__ == "__main__":\n    cur.execute("SELECT id FROM {}")\n'
    files = {"ab_test.py": script.format("arms"), "test_a.py": "def test_a(): ...\n" + script.format("fixtures")}
    assert scan(write_files(tmp_path / "shop", files)).tables == {"arms"}


def test_a_plain_word_is_nothing_in_a_repository_with_another_database(tmp_path):
    reader = {"a.rb": 'run("SELECT id FROM events")'}
    roots = [
        write_files(tmp_path / "shop", SCHEMA),
        write_files(tmp_path / "reports", reader),
        write_files(tmp_path / "wiki", reader | {"schema.sql": "CREATE TABLE pages (id int);"}),
    ]
    assert [lead["repo"] for lead in leads_of(scan(*roots))] == ["reports"]


def test_an_edit_in_any_language_is_seen_and_a_commit_is_searched_as_it_was(tmp_path):
    root = git_repository(tmp_path / "shop", SCHEMA | {"a.rb": 'run("SELECT id FROM events")'})
    assert places(scan(root)) == {"db:events a.rb:1"}
    commit(root, {"a.rb": 'run("SELECT id FROM invoices")'})
    assert places(scan(root)) == {"db:invoices a.rb:1"}
    assert places(scan(root, "--ref", "HEAD^")) == {"db:events a.rb:1"}


def test_no_text_of_a_file_reaches_the_output_or_the_cache(tmp_path):
    files = {"a.sh": "PGPASSWORD=hunter2 psql -c 'SELECT id FROM events'"}
    result = scan(write_files(tmp_path / "shop", SCHEMA | files), env={"DFG_CACHE_DIR": str(tmp_path / "cache")})
    cached = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert places(result) == {"db:events a.sh:1"}
    assert b"a.sh" in cached
    assert b"hunter2" not in cached + result.stdout.encode()


@pytest.mark.parametrize("extension", ["py", "js", "yml", "html", "ipynb", "sh"])
def test_broken_text_does_not_stop_the_search(tmp_path, extension):
    noise = b"\xff\xc3 (((\"events' {{ /* class Event(" * 200
    assert f"db:invoices a.{extension}:1" in found(tmp_path, {f"a.{extension}": b'x("DELETE FROM invoices")\n' + noise})


def test_a_compiled_module_does_not_make_the_rest_of_its_package_an_unknown_library(tmp_path):
    files = {
        "shop/__init__.py": "",
        "shop/types/__init__.py": "Json = dict\n",
        "shop/options.py": """
            from shop.native import connect
            from shop.types import Json

            def read(options: Json):
                return options.get("events")

            def load():
                engine = connect()
                return engine.get("invoices")
            """,
    }
    assert found(tmp_path, files) == {"db:invoices shop/options.py:9"}


def test_repositories_that_are_searched_side_by_side_give_the_same_leads(tmp_path):
    filler = {"requirements.txt": ""} | {f"lib/{n}.rb": f"x = {n}" for n in range(500)}
    shop = write_files(tmp_path / "shop", SCHEMA | filler | {"a.sh": "psql -c 'SELECT id FROM events'"})
    reports = write_files(tmp_path / "reports", filler | {"b.sh": "psql -c 'SELECT id FROM daily_sales'"})
    together = scan(shop, reports, "--jobs", 2, "--no-cache")
    assert places(together) == {"db:events a.sh:1", "db:daily_sales b.sh:1"}
    assert together.stdout == scan(shop, reports, "--jobs", 1, "--no-cache").stdout
