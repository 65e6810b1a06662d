import json
import textwrap

import pytest

from tests.helpers import dfg, git_repository

PRELUDE = 'import sqlite3, boto3, redis, requests; db = sqlite3.connect("app.db"); s3 = boto3.client("s3"); '
PRELUDE += "cache = redis.Redis()\n"


class System:
    """Git repositories side by side. A Python file starts with one line that makes `db`, `s3` and `cache`."""

    def __init__(self, root):
        self.root = root

    def add(self, name, files):
        def content(path, text):
            is_code = path.endswith(".py") and text and isinstance(text, str)
            return PRELUDE + textwrap.dedent(text).removeprefix("\n") + "\n" if is_code else text

        return git_repository(self.root / name, {path: content(path, text) for path, text in files.items()})

    def run(self, *arguments):
        return dfg("impact", self.root, "-j1", "--remove", *arguments)

    def text(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def report(self, *arguments):
        return Report(json.loads(self.text(*arguments, "--format", "json")))


class Report(dict):
    def names(self, part):
        return {each.get("resource") or each["name"] for each in self[part]}

    def places(self, part):
        return {each["place"] for each in self[part]}

    def entry(self, part, name):
        (found,) = (each for each in self[part] if name in (each.get("resource"), each.get("name")))
        return found

    def others(self, part, name):
        return {use["place"] for use in self.entry(part, name)["others"]}


@pytest.fixture
def system(tmp_path):
    return System(tmp_path / "system")


@pytest.fixture
def shop(system):
    """Reviews are a feature of the shop, with their SQL in the shared `dao`."""
    system.add(
        "shop",
        {
            "shop/__init__.py": "",
            "shop/reviews/__init__.py": "",
            "shop/reviews/views.py": """
                from flask import Blueprint
                from shop import dao
                pages = Blueprint("reviews", __name__)
                @pages.post("/reviews")
                def post_review():
                    dao.user()
                    dao.clicks()
                    dao.save_draft()
                    dao.save_review()
                """,
            "shop/dao.py": """
                def user():
                    return db.execute("SELECT * FROM users")
                def clicks():
                    return db.execute("SELECT * FROM clicks")
                def save_draft():
                    db.execute("INSERT INTO drafts SELECT * FROM drafts")
                def save_review():
                    db.execute("INSERT INTO reviews VALUES (1)")
                def click():
                    db.execute("INSERT INTO clicks VALUES (1)")
                """,
            "shop/web.py": """
                from flask import Flask
                from shop import dao
                from shop.reviews.views import pages
                app = Flask(__name__)
                app.register_blueprint(pages)
                @app.get("/account")
                def account():
                    dao.click()
                    return dao.user()
                """,
            "migrations/001.sql": "CREATE TABLE drafts (id int);\nINSERT INTO drafts VALUES (1);\n",
        },
    )
    system.add(
        "stats",
        {
            "nightly.py": """
                import click
                def load():
                    return db.execute("SELECT * FROM reviews")
                def store(rows):
                    db.execute("INSERT INTO ratings VALUES (1)")
                @click.command()
                def rate():
                    store(load())
                """,
            "export.py": """
                def export():
                    s3.put_object(Bucket="feeds", Key="a", Body=db.execute("SELECT * FROM ratings"))
                """,
        },
    )
    return system
