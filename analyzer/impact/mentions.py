"""Uses that only show as text: dotted names in strings and configuration, templates, and files that were not read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from posixpath import basename, commonpath
from typing import Literal

from analyzer.flows.graph import MODULE, Link, file_of, name_of, short_name, symbol_in
from analyzer.flows.groups import grouped
from analyzer.flows.location import CodeNode
from analyzer.impact.route_names import RouteNames
from analyzer.impact.targets import Targets
from analyzer.queries.program import Program
from analyzer.scan.annotate import is_migration
from analyzer.sources.kinds import is_sql
from analyzer.sources.selection import is_test
from analyzer.sources.source import Source

_TEMPLATE = re.compile(r"\.(?:html?|jinja2?|j2|njk|mako|pt)$|(?:^|/)templates/.*\.(?:txt|xml)$")
_CONFIGURATION = re.compile(
    r"\.(?:toml|cfg|ini|conf|ya?ml|json|tf|sh|bash|service|cron|ipynb|lkml)$"
    r"|(?:^|/)(?:Procfile|Dockerfile|Makefile|crontab)[^/]*$"
)
_OTHER_LANGUAGE = re.compile(r"\.(?:[cm]?js|tsx?|jsx|go|rb|php|java|kt|scala|cs|rs|pl|[rR]|exs?)$")
_GENERATED = re.compile(r"[.-]lock\.|\.min\.js$|(?:^|/)(?:docs?|locales?|vendor|static)/")
_DOTTED = re.compile(r"(?<![\w./])[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_QUOTED = re.compile(r"""(?<=["'])[A-Za-z_][\w.:]*(?=["'])""")
_EXPORTS = re.compile(r"^__all__\b[^=\n]*=\s*[\[(][^\])]*", re.MULTILINE)
_TAG = re.compile(r"(?:\{\{|\{%|\$\{)[^{}]*")
_RUNS = re.compile(
    r"""(?:\bcall_command\(\s*["']|(?:manage\.py|django-admin)["',\s]+)(?P<command>\w+)
    | \bpython[\d.]*["',\s]+(?:-[uBO]\s+)?(?P<script>[\w./-]+\.py)\b(?<!manage\.py)
    | \bfrom\ (?P<module>[\w.]+)\ import\ (?P<names>\w+(?:,\ *\w+)*)\ *;""",
    re.VERBOSE,
)
"""A Django command, a script or a line of `python -c`, as a shell or another program starts it."""
_LOADS = re.compile(r"\{%\s*load\s+([\w ]+)")
_SERVED = re.compile(r"(?:^|/)(?:templates|static)/(.+)")
_QUOTED_FILE = re.compile(r"""(?<=["'])[\w/.-]+\.\w+(?=["'])""")
_WORD = re.compile(r"\w+")


class Mentions:
    def __init__(self, program: Program, sources: Mapping[str, Source], targets: Targets) -> None:
        self._program, self._targets = program, targets
        self._dotted: dict[str, list[str]] = defaultdict(list)
        self._short: dict[str, list[str]] = defaultdict(list)
        for symbol in program.symbols if sources else ():
            self._short[short_name(symbol)].append(symbol)
            for name in self._import_names(symbol):
                self._dotted[name].append(symbol)
        self._route_names = RouteNames(program)
        tag_modules = (file for file in program.files if "templatetags/" in file)
        self._tag_modules = grouped(((file.repo, basename(file)), file) for file in tag_modules)
        self._served: dict[str, CodeNode] = {}
        """The templates, SQL and static files that go from the current repository, by the names that code uses."""
        self.removed_files: set[CodeNode] = set()
        """Those of them that a link leads to."""
        self.links = [link for repo, source in sources.items() for link in self._read(repo, source)]

    def _import_names(self, symbol: str) -> set[str]:
        """A symbol's dotted names: from the repository's root, and from its outermost package."""
        repo, path = file_of(symbol).repo, file_of(symbol).path
        if not path.endswith(".py"):
            return set()
        parts = path.removesuffix(".py").split("/")
        packages = (
            f"{repo}:{'/'.join(parts[:end])}/__init__.py" in self._program.files for end in range(1, len(parts))
        )
        top = next((at for at, is_package in enumerate(packages) if is_package), len(parts) - 1)
        tail = [part for part in (*parts, name_of(symbol)) if part not in ("__init__", MODULE)]
        return {".".join(tail), ".".join(tail[top:])}

    def _read(self, repo: str, source: Source) -> Iterator[Link]:
        with closing(source.open()) as snapshot:
            self._served = self._served_by_targets(repo, snapshot.paths)
            for path in snapshot.paths:
                file = CodeNode.of(repo, path)
                scanned = file in self._program.analysed
                is_other = not scanned and _may_name_things(path) and not self._targets.holds(file)
                if file in self._program.unread or (scanned and not is_sql(path)) or is_other:
                    yield from self._links_in(file, (snapshot.get(path) or b"").decode(errors="replace"), scanned)

    def _served_by_targets(self, repo: str, paths: Iterable[str]) -> dict[str, CodeNode]:
        named = ((name, CodeNode.of(repo, path)) for path in paths for name in _asked_for_as(path))
        return {name: files[0] for name, files in grouped(named).items() if all(map(self._targets.holds, files))}

    def _links_in(self, file: CodeNode, text: str, scanned: bool) -> Iterator[Link]:
        yield from self._route_names.links(file, text)
        yield from self._started(file, text)
        for name, line in _all_lines(_QUOTED_FILE, text) if self._served else ():
            if served := self._served.get(name):
                self.removed_files.add(served)
                yield Link(self._program.symbol_at(file, line), symbol_in(served), line, "reference")
        if file in self._program.unread:
            yield from self._by_word(file, _first_lines(_WORD, text), "")
        elif scanned:
            yield from self._in_strings(file, text)
        elif _TEMPLATE.search(file.path):
            tags = _first_lines(_TAG, text).items()
            yield from self._loaded(file, text)
            words = {word: line for tag, line in reversed(tags) for word in re.findall(r"\.(\w+)", tag)}
            links = self._by_word(file, words, file.repo + ":")
            yield from (link for link in links if self._program.class_of(link.callee))
        else:
            for name, line in _first_lines(_DOTTED, text).items() if _CONFIGURATION.search(file.path) else ():
                yield from self._imported(file, name, line)

    def _started(self, file: CodeNode, text: str) -> Iterator[Link]:
        for found, line in matches_by_line(_RUNS, text):
            if "#" in text[text.rfind("\n", 0, found.start()) + 1 : found.start()]:
                continue
            if found["module"]:
                names = (f"{found['module']}.{name}" for name in _WORD.findall(found["names"]))
                yield from (link for name in names for link in self._imported(file, name, line))
                continue
            path = found["script"].lstrip("./") if found["script"] else f"management/commands/{found['command']}.py"
            files = [
                each for each in self._program.files if each.repo == file.repo and f"/{each.path}".endswith(f"/{path}")
            ]
            for each in files:
                started = symbol_in(each, "Command" if found["command"] else MODULE)
                kind: Literal["reference", "maybe"] = "reference" if len(files) == 1 else "maybe"
                yield Link(self._program.symbol_at(file, line), started, line, kind)

    def _loaded(self, file: CodeNode, text: str) -> Iterator[Link]:
        """The modules of a Django template's `{% load ratings %}`."""
        for found, line in matches_by_line(_LOADS, text):
            for name in found[1].rpartition(" from ")[2].split():
                for module in self._tag_modules.get((file.repo, f"{name}.py"), ()):
                    yield Link(symbol_in(file), symbol_in(module), line, "import")

    def _by_word(self, file: CodeNode, words: Mapping[str, int], prefix: str) -> Iterator[Link]:
        for word, line in words.items():
            named = (symbol for symbol in self._short.get(word, ()) if symbol.startswith(prefix))
            yield from (Link(symbol_in(file), symbol, line, "maybe") for symbol in named)

    def _in_strings(self, file: CodeNode, text: str) -> Iterator[Link]:
        """`"shop.jobs.sync"` in a setting, or `"Order"` in a relationship."""
        repo = file.repo + ":"
        text = _EXPORTS.sub(lambda found: "\n" * found[0].count("\n"), text)
        for name, line in _all_lines(_QUOTED, text):
            last = name.rpartition(".")[2]
            imported = self._imported(file, name, line) if last != name else []
            classes = [] if imported or not last[:1].isupper() else self._short.get(last, [])
            yield from imported
            for symbol in classes:
                if symbol.startswith(repo) and self._program.symbols[symbol].kind == "class":
                    yield Link(self._program.symbol_at(file, line), symbol, line, "maybe")

    def _imported(self, file: CodeNode, name: str, line: int) -> list[Link]:
        """Links to what a dotted name means. Of several `main.handler`, it is the one nearest to the file."""
        found = self._dotted.get(name.replace(":", ".")) or self._dotted.get(name.rpartition(":")[0], [])
        own = [symbol for symbol in found if symbol.startswith(file.repo + ":")]
        if not own and (len(found) != 1 or name.count(".") < 2):
            return []
        nearness = {symbol: len(commonpath([file, symbol])) for symbol in own or found}
        best = max(nearness.values())
        nearest = [symbol for symbol in nearness if nearness[symbol] == best]
        user = self._program.symbol_at(file, line)
        return [Link(user, symbol, line, "reference" if [symbol] == nearest else "maybe") for symbol in nearest]


def _asked_for_as(path: str) -> list[str]:
    if is_sql(path):
        return [] if is_migration(path) else [path.split("/", depth)[-1] for depth in range(path.count("/") + 1)]
    return _SERVED.findall(path)


def _may_name_things(path: str) -> bool:
    fits = _TEMPLATE.search(path) or _CONFIGURATION.search(path) or _OTHER_LANGUAGE.search(path)
    return bool(fits) and not _GENERATED.search(path) and not is_test(path, lambda _: None)


def matches_by_line(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int]]:
    line, at = 1, 0
    for found in pattern.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        yield found, line


def _all_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int]]:
    return ((found[0], line) for found, line in matches_by_line(pattern, text))


def _first_lines(pattern: re.Pattern[str], text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    for word, line in _all_lines(pattern, text):
        lines.setdefault(word, line)
    return lines
