"""Code that was started by its name, as a crontab starts a script, and that no live text names any more."""

import re
from collections.abc import Iterator

from analyzer.check.edits import Edits
from analyzer.check.live_text import LiveText
from analyzer.flows.graph import MODULE

_FILE = re.compile(r"([\w-]+\.(?:py|sql))\b")
_COMMAND = re.compile(r"""(?:manage\.py|django-admin|call_command\()["',\s]+(\w+)""")
_DOTTED = re.compile(r"""["'](?:\w+\.)*(\w+)[.:](\w+)["']""")


def no_longer_named(edits: Edits, text: LiveText, paths: set[str]) -> Iterator[tuple[str, str]]:
    """Of these files, each path with what lost its start there: its body, or a class or function."""
    removed = "\n".join(line for line in edits.removed_text.split("\n") if not line.startswith(("#", "--")))
    # For each, the end of its path, its symbol, and the word by which other text would start it.
    wanted = {(name, MODULE, name.rpartition(".")[0]) for name in _FILE.findall(removed)}
    wanted.update((f"commands/{name}.py", "Command", name) for name in _COMMAND.findall(removed))
    wanted.update((f"{module}.py", name, name) for module, name in _DOTTED.findall(removed))
    for ending, symbol, word in sorted(wanted):
        for path in (path for path in paths if f"/{path}".endswith(f"/{ending}")):
            pattern = re.escape(word) + (r"|\*\.sql" if path.endswith(".sql") else "")
            if all(place.path == path for place, _ in text.find(re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])"))):
                yield path, symbol
