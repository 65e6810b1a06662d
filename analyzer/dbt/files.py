"""Reads a dbt project's files, and remembers those that could not be read."""

import os
import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice, takewhile

import yaml
from jinja2 import nodes

from analyzer import limits
from analyzer.errors import InputError
from analyzer.flows.scan_result import Unread
from analyzer.program.documents import decoded, table
from analyzer.program.tree import Tree
from analyzer.templates.jinja import parse

Settings = dict[str, object]

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Files:
    def __init__(self, tree: Tree, watch: Callable[[str], None]) -> None:
        self._watch = watch
        self.tree = tree
        self.unread: set[Unread] = set()
        self.settings_used: set[str] = set()
        self.text = cache(self._text)
        self.settings = cache(self._settings)
        self.template = cache(self._template)
        self.snippet = cache(parse)

    def under(self, folder: str, *endings: str) -> Iterator[str]:
        prefix, paths = posixpath.join(folder, ""), self.tree.paths
        inside = takewhile(lambda path: path.startswith(prefix), islice(paths, bisect_left(paths, prefix), None))
        return (path for path in inside if path.lower().endswith(endings))

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A fault of ours costs this file, and not the repository."""
        self._watch(path)
        try:
            yield
        except Exception as error:
            if isinstance(error, InputError | MemoryError) or os.environ.get("DFG_DEBUG"):
                raise
            self.give_up(path, f"the dbt reader failed with {type(error).__name__}")

    def configured(self, name: str) -> str | None:
        """The value that `dfg.toml` gives a variable."""
        if name in self.tree.config.settings:
            self.settings_used.add(name)
        return self.tree.config.settings.get(name)

    def give_up(self, path: str, reason: str, line: int = 0) -> None:
        self.unread.add(Unread(self.tree.name, path, reason, line))

    def line_of(self, path: str, *texts: str) -> int:
        """The line of the last of some texts, each looked for after the one before."""
        content, at = self.text(path), 0
        for text in texts:
            at = max(at, content.find(text.strip().partition("\n")[0], at))
        return content.count("\n", 0, at) + 1

    def _text(self, path: str) -> str:
        return decoded(self.tree.read(path)).replace("\r\n", "\n").replace("\r", "\n")

    def _settings(self, path: str) -> Settings:
        try:
            return table(yaml.load(self.text(path), _LOADER))
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            self.give_up(path, "not valid YAML, so dbt's settings in it are unknown", mark.line + 1 if mark else 0)
            return {}

    def _template(self, path: str) -> nodes.Template | None:
        text = self.text(path)
        if len(text) > limits.TEMPLATE_LENGTH:
            self.give_up(path, f"a template of more than {limits.TEMPLATE_LENGTH:,} characters")
            return None
        tree = parse(text)
        if tree is None:
            self.give_up(path, "not valid Jinja")
        return tree
