"""Turns what the user typed into symbols and resources."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from heapq import nlargest
from pathlib import Path

from analyzer.errors import InputError
from analyzer.flows.graph import MODULE, file_of, name_of, symbol_in
from analyzer.flows.location import CodeNode
from analyzer.flows.names import NameIndex, covers, is_unknown, is_vague
from analyzer.flows.resource import Resource
from analyzer.queries.program import Program
from analyzer.sources.kinds import patterns

_NEAREST = 5
_COMPARED = 300


@dataclass
class Targets:
    symbols: set[str] = field(default_factory=set)
    resources: dict[Resource, None] = field(default_factory=dict)
    typed_code: list[str] = field(default_factory=list)

    def holds(self, file: str) -> bool:
        """Whether a file, even one that is no source, lies in a repository or folder that is a target."""
        folders = (typed.rstrip("/") + ("/" if ":" in typed else ":") for typed in self.typed_code)
        return file.startswith(tuple(folders))


class Resolver:
    def __init__(self, program: Program, resources: Collection[Resource], roots: Mapping[str, Path]) -> None:
        """`resources` are all known names; `roots` the repositories' folders, where they are known."""
        self._program, self._resources, self._roots = program, resources, roots

    def resolve(self, typed: Sequence[str]) -> Targets:
        targets = Targets()
        for text in map(str.strip, typed):
            resources = [] if self._code(text) else self._named_resources(text)
            targets.resources.update(dict.fromkeys(resources))
            if not resources:
                spelled = next(filter(self._code, [text, *self._on_disk(text)]), None)
                if spelled is None:
                    raise InputError(self._complaint(text))
                targets.symbols.update(self._code(spelled))
                targets.typed_code.append(spelled.removesuffix(":."))
        return targets

    def _code(self, text: str) -> list[str]:
        location, _, name = text.partition("::")
        files = self._files(location)
        defined = [symbol.id for file in files for symbol in self._program.files[file]]
        if not name:
            return [*map(symbol_in, files), *defined]
        name = name.replace("::", ".").removesuffix("()")
        exact = [symbol for symbol in defined if f"{name_of(symbol)}.".startswith(f"{name}.")]
        methods = [symbol for symbol in defined if symbol.endswith(f".{name}")]
        return exact or (methods if len(methods) == 1 else [])

    def _files(self, location: str) -> list[CodeNode]:
        repo, _, path = location.partition(":")
        repo = repo.rstrip("/")
        held = [file.path for file in self._program.files if file.repo == repo]
        path = posixpath.normpath(path.replace("\\", "/")).strip("/")
        found = [each for each in held if path in ("", ".") or f"{each}/".startswith(f"{path}/")]
        if not found and not set("*?[").isdisjoint(path):
            found = list(filter(patterns([path]).match_file, held))
        return [CodeNode.of(repo, each) for each in found]

    def _named_resources(self, text: str) -> list[Resource]:
        wanted = Resource.as_scanned(text)
        if wanted.kind in ("http", "https", "s3"):
            wanted = Resource.of(wanted.kind.replace("https", "http"), wanted.name.removeprefix("//").rstrip("/"))
        if ":" not in text or is_unknown(wanted):
            return []
        if exact := [each for each in map(Resource, (text, wanted, f"{wanted}/")) if each in self._resources]:
            return exact[:1]
        named = sorted(filter(lambda each: not is_vague(each), self._like(text)))
        if fitting := [each for each in named if "*" in wanted and covers(wanted, each)]:
            return fitting
        # `redis:user:42` is one of the keys `redis:user:*`.
        wider = NameIndex((each, each) for each in named if "*" in each).matching(wanted)
        return wider if wanted.kind == "http" or not wider else [wanted]

    def _like(self, text: str) -> list[Resource]:
        """The columns if the text has a `#`, and else the other resources."""
        wants_column = "#" in text and text.lower().startswith("db:")
        return [each for each in self._resources if bool(each.column) == wants_column]

    def _on_disk(self, text: str) -> list[str]:
        """A path as the shell completes it, as `repo:path`."""
        location, separator, name = text.partition("::")
        if not location or "\0" in location:
            return []
        path = Path(location).resolve()
        inside = ((repo, root.resolve()) for repo, root in self._roots.items() if path.is_relative_to(root.resolve()))
        return [f"{repo}:{path.relative_to(root).as_posix()}{separator}{name}" for repo, root in inside]

    def _complaint(self, text: str) -> str:
        nearest = _nearest(text, self._candidates(text))
        hint = "; the nearest names are:" + "".join(f"\n  {name}" for name in nearest) if nearest else ""
        return f"`{text}` matches no scanned repository, file, function or resource{hint}"

    def _candidates(self, text: str) -> Iterable[str]:
        if "::" in text:
            functions = [symbol for symbol in self._program.symbols if name_of(symbol) != MODULE]
            files = set(self._files(text.partition("::")[0]))
            return [symbol for symbol in functions if file_of(symbol) in files] or functions
        names: set[str] = {name for name in self._like(text) if not is_unknown(name)}
        for file in self._program.files:
            name: str = file
            while name not in names:
                names.add(name)
                name = name.rpartition("/")[0] or file.repo
        return names


def _nearest(text: str, names: Iterable[str]) -> list[str]:
    """Names that end in the text, then those that look like it. Shared letter pairs pick the few worth comparing."""
    wanted = text.lower()
    pairs = {wanted[at : at + 2] for at in range(len(wanted) - 1)}
    likely = nlargest(_COMPARED, names, key=lambda name: (sum(p in name.lower() for p in pairs), -len(name), name))
    ending = [name for name in likely if wanted and name.lower().endswith(wanted.rpartition(":")[2] or wanted)]
    spelled = {name.lower(): name for name in likely}
    alike = get_close_matches(wanted, spelled, _NEAREST, 0.6) or get_close_matches(wanted, spelled, _NEAREST, 0)
    return list(dict.fromkeys([*ending[:_NEAREST], *map(spelled.__getitem__, alike)]))[:_NEAREST]
