"""Finds crontabs, Kubernetes CronJobs and scheduled workflows, and the code that they start.

They are read as text, since a Helm template is no YAML.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.flows.entries import UNKNOWN_SCHEDULE
from analyzer.program.documents import decoded
from analyzer.program.tree import Tree

_CRON = r"@\w+|[\d*][\w*/,?-]*(?:[ \t]+[\w*/,?-]+){4}"
_KIND = re.compile(r"""\bkind["']?\s*:\s*["']?CronJob\b|-\s+cron\s*:""")
_SCHEDULE = re.compile(rf"""\b(?:schedule|cron)["']?\s*:\s*(?:[>|]-?\s*)?["']?(?:\w*TZ=\S+ )?({_CRON})""")
_CRONTAB = re.compile(r"(?:^|/)(?:[^/]*cron(?:tab|jobs?)?(?:\.(?:txt|j2|conf|prod\w*))?|cron\.d/[^/]+)$", re.IGNORECASE)
_CRONTAB_LINE = re.compile(rf"^[ \t]*({_CRON})[ \t]+(.*)", re.MULTILINE)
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
        if path.endswith((".yaml", ".yml")):
            if b"CronJob" in (content := tree.read(path) or b"") or b" cron" in content:
                for text in filter(_KIND.search, re.split(r"(?m)^---", _text(content))):
                    written = _SCHEDULE.search(text)
                    yield _job(written[1] if written else "", text)
        elif "cron" in path.lower() and _CRONTAB.search(path):
            yield from (_job(*each) for each in _CRONTAB_LINE.findall(_text(tree.read(path))))


def _text(content: bytes | None) -> str:
    """Without comments, where an old schedule may stand."""
    return re.sub(r"(?m)^[ \t]*#.*", "", decoded(content).replace("\r", "\n"))


def _job(schedule: str, text: str) -> CronJob:
    functions = set(_DOTTED.findall(text))
    functions.update((module, name.strip()) for module, names in _IMPORT.findall(text) for name in names.split(","))
    functions.update((command, "Command.handle") for command in _COMMAND.findall(text))
    scripts = {file or module for file, module in _SCRIPT.findall(text)} - {"manage"}
    line = schedule.replace("?", "*")
    fields = ("0 0 1 1 *" if line in ("@yearly", "@annually") else line).split()
    return CronJob(" ".join(fields) if fields[3:4] not in ([], ["*"]) else UNKNOWN_SCHEDULE, functions, scripts)
