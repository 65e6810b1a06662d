"""Finds Kubernetes CronJobs and the code that they start. They are read as text, since a Helm template is no YAML."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.flows.entries import UNKNOWN_SCHEDULE
from analyzer.program.tree import Tree

_KIND = re.compile(r"""\bkind["']?:\s*["']?CronJob\b""")
_SCHEDULE = re.compile(r"""\bschedule["']?:\s*["']?(@\w+|(?:[\w*/,?-]+ +){4}[\w*/,?-]+)""")
_DOTTED = re.compile(r"(\w+)[.:](\w+)(?![\w.:])")
_IMPORT = re.compile(r"\bfrom\s+(?:\w+\.)*(\w+)\s+import\s+(\w+(?:\s*,\s*\w+)*)")
_SCRIPT = re.compile(r"""(\w+)\.py\b|(?<![\w-])-m["',\s-]+(?:\w+\.)*(\w+)""")
_COMMAND = re.compile(r"""(?:manage\.py|django-admin)["',\s-]+(\w+)""")


class CronJob(NamedTuple):
    schedule: str
    """Its cron line if that leaves months out. Otherwise unknown, as the job may run only a part of what it reaches."""
    functions: set[tuple[str, str]]
    """Each as the last part of its module's name, and its own name."""
    scripts: set[str]
    """The last parts of the names of the modules that it runs."""


def cron_jobs(tree: Tree) -> Iterator[CronJob]:
    for path in tree.paths:
        if path.endswith((".yaml", ".yml")) and b"CronJob" in (content := tree.read(path) or b""):
            documents = re.split(r"(?m)^---", content.decode(errors="replace"))
            yield from map(_job, filter(_KIND.search, documents))


def _job(text: str) -> CronJob:
    functions = set(_DOTTED.findall(text))
    functions.update((module, name.strip()) for module, names in _IMPORT.findall(text) for name in names.split(","))
    functions.update((command, "Command.handle") for command in _COMMAND.findall(text))
    scripts = {file or module for file, module in _SCRIPT.findall(text)} - {"manage"}
    written = _SCHEDULE.search(text)
    line = written[1].replace("?", "*") if written else ""
    fields = ("0 0 1 1 *" if line in ("@yearly", "@annually") else line).split()
    return CronJob(" ".join(fields) if fields[3:4] not in ([], ["*"]) else UNKNOWN_SCHEDULE, functions, scripts)
