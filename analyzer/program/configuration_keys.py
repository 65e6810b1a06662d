"""The values that a repository's configuration files give to keys, whichever code loads the files.

They are the last resort for a setting that names a resource and has no other value.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from analyzer.program.deployment import PLACEHOLDER
from analyzer.program.deployment_services import around
from analyzer.program.documents import decoded, language_of, parse, table
from analyzer.program.stages import Stage, stage_of
from analyzer.program.tree import Tree

_FILE = re.compile(
    r"(?:(?:^|[/._-])(?:config|conf|settings)(?:[._-][\w.-]*|/[\w.-]+)?|(?:^|/)etc/[\w./-]+)"
    r"\.(ya?ml|toml|json|ini|cfg)(?:\.\w+)?$"
    r"|\.(conf)(?:\.\w+)?$"
)
_EXAMPLE = re.compile(r"example|sample|template|\.dist")
PRIVATE_FILE = re.compile(r"secret|credential|password", re.IGNORECASE)
NAMES_RESOURCE = re.compile(
    r"(?:^|[._])(?:topic|queue|bucket|exchange|stream|table|collection|index|url|host|endpoint)(?:_name|_id)?$", re.I
)


class ConfigurationKeys:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def values(self, name: str, path: str) -> list[tuple[Stage, str]]:
        """What the files nearest some code set a key to. `storage.bucket` and `STORAGE_BUCKET` are one key."""
        given = self._keys.get(_key(name), []) if NAMES_RESOURCE.search(name) else []
        for folder in around(path) if given else ():
            if found := [(stage, text) for file, stage, text in given if not folder or file.startswith(f"{folder}/")]:
                return found
        return []

    @cached_property
    def _keys(self) -> dict[str, list[tuple[str, Stage, str]]]:
        found: dict[str, list[tuple[str, Stage, str]]] = defaultdict(list)
        for path in self._tree.paths:
            named = _FILE.search(path)
            if not named or PRIVATE_FILE.search(path) or (stage := stage_of(path)) is Stage.TEST:
                continue
            stage = max(stage, Stage.STAGING) if _EXAMPLE.search(posixpath.basename(path)) else stage
            suffix = named[1] or named[2]
            for document in parse(decoded(self._tree.read(path)), language_of(suffix))[:1]:
                for key, text in _entries(document):
                    found[_key(key)].append((path, stage, text))
        return found


def _entries(document: object) -> Iterator[tuple[str, str]]:
    """The texts at the top of a document, and those directly in a section."""
    for key, value in table(document).items():
        prefix = "" if key == "DEFAULT" else f"{key}."
        for name, text in [(key, value), *((f"{prefix}{inner}", each) for inner, each in table(value).items())]:
            if isinstance(text, str) and text and "$" not in text and not PLACEHOLDER.search(text):
                yield name, text


def _key(name: str) -> str:
    return re.sub(r"[._-]+", "_", name).lower()
