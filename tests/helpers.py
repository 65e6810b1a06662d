"""Build repositories from a dict of files, and run the commands on them."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from analyzer.cli.main import dfg as dfg_group

DFG = [sys.executable, "-P", "-c", "from analyzer.cli.main import dfg; dfg()"]


def write_files(root, files):
    """Text is dedented and loses its first line break, bytes are written as they are, and None deletes."""
    root = Path(root)
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        data = textwrap.dedent(content).removeprefix("\n").encode() if isinstance(content, str) else content
        path.write_bytes(data)
    return root


def reading(table):
    """A Python file that reads one table."""
    return f'import sqlite3\n\nsqlite3.connect("app.db").execute("SELECT id FROM {table}")\n'


def git(root, *arguments, author="Test"):
    """Runs git, untouched by the machine's configuration, and returns what it printed."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    options = [f"user.name={author}", "user.email=test@example.com", "protocol.file.allow=always"]
    command = ["git", *(part for option in options for part in ("-c", option)), *map(str, arguments)]
    return subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True, text=True).stdout.strip()


def commit(root, files=None, message="Change", author="Test"):
    """Writes the files, commits everything and returns the commit's id."""
    write_files(root, files or {})
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "--message", message, author=author)
    return git(root, "rev-parse", "HEAD")


def git_repository(root, files, remote=""):
    """A checkout with one commit on `main`."""
    root = write_files(root, files)
    git(root, "init", "--initial-branch=main")
    if remote:
        git(root, "remote", "add", "origin", remote)
    commit(root, message="Start")
    return root


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        """The TSV rows of stdout, as lists of fields."""
        return [line.split("\t") for line in self.stdout.splitlines() if line and not line.startswith("#")]

    @property
    def tables(self):
        """The names of the tables in the rows."""
        return {end.removeprefix("db:") for row in self.rows for end in (row[0], row[2]) if end.startswith("db:")}

    @property
    def edges(self):
        """Each row as `source -> target`."""
        return {f"{row[0]} -> {row[2]}" for row in self.rows}


def dfg(*arguments, stdin=None, env=None):
    """Runs `dfg ARGUMENTS` in this process. An exception that would be a traceback fails the test."""
    result = CliRunner().invoke(dfg_group, list(map(str, arguments)), input=stdin, env=env, catch_exceptions=False)
    return Result(result.exit_code, result.stdout, result.stderr)


def dfg_process(*arguments, stdin=None, env=None, cwd=None):
    """Runs `dfg ARGUMENTS` as a process of its own."""
    done = subprocess.run(
        [*DFG, *map(str, arguments)],
        input=stdin,
        env=os.environ | (env or {}),
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def scan(*arguments, **options):
    """Runs a `dfg scan` that must succeed."""
    result = dfg("scan", *arguments, **options)
    assert result.exit_code == 0, result.stderr
    return result
