"""A system of real git repositories, and `dfg check` on one of them."""

import json
import textwrap

from tests.helpers import dfg, git, git_repository, write_files

SQL = 'import sqlite3\ndb = sqlite3.connect("app.db")\n'
S3 = 'import os, boto3\ns3 = boto3.client("s3")\n'
CELERY = 'import celery\napp = celery.Celery("jobs")\n'
REDIS = "import redis\nr = redis.Redis()\n"
FLASK = "import flask\napp = flask.Flask(__name__)\n"


def code(start, body):
    """A file whose body starts on line 3."""
    return start + textwrap.dedent(body).removeprefix("\n") + "\n"


def runs(statement, function="run"):
    """A file with one SQL statement, on line 4."""
    return code(SQL, f'def {function}():\n    db.execute("{statement}")')


WRITER = runs("INSERT INTO orders VALUES (1)", "save")
READER = runs("SELECT id FROM orders", "report")
EMPTIED = {"a.py": WRITER.replace('db.execute("INSERT INTO orders VALUES (1)")', "pass")}


class Scene:
    """`shop` is the repository that changes."""

    def __init__(self, folder, shop, **others):
        self.folder = folder
        self.system = folder / "system"
        for name, files in {"shop": shop, **others}.items():
            git_repository(self.system / name, files, remote=f"https://git.example.com/acme/{name}.git")
        self.shop = self.system / "shop"

    def stored(self):
        path = self.folder / "nightly.tsv"
        assert dfg("scan", self.system, "-o", path).exit_code == 0
        return path

    def clone(self, name, remote="git@git.example.com:Acme/shop"):
        """Makes a checkout outside the system the one to change."""
        git(self.folder, "clone", self.shop, name)
        self.shop = self.folder / name
        git(self.shop, "remote", "set-url", "origin", remote)

    def run(self, files=None, *options, rest=None, base="main"):
        write_files(self.shop, files or {})
        return dfg("check", self.shop, "--base", base, "--with", rest or self.system, "--jobs", 1, *options)

    def check(self, files=None, *options, **keywords):
        return Verdict(self.run(files, "--format", "json", *options, **keywords))


class Verdict:
    """Each finding as `kind resource changed-line -> broken places`."""

    def __init__(self, result):
        assert result.exit_code in (0, 1), result.stderr
        self.json = json.loads(result.stdout)
        self.errors, self.warnings, self.accepted = (
            list(map(_brief, self.json[level])) for level in ("findings", "warnings", "accepted")
        )
        self.flows = [
            f"{sign}{flow['resource']} {flow['place']}"
            for sign, key in (("+", "added"), ("-", "removed"))
            for flow in self.json[key]
        ]
        self.quiet = not self.errors and not self.warnings
        assert result.exit_code == bool(self.errors)

    def only_warns(self, kind):
        return not self.errors and [warning.split()[0] for warning in self.warnings] == [kind]


def _brief(finding):
    changed = finding["changed"]
    broken = " ".join(flow["place"] for flow in finding["breaks"])
    return f"{finding['kind']} {finding['resource']} {changed['path']}:{changed['line']} -> {broken}".strip()
