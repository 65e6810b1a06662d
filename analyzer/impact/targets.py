"""Turns what the user typed into symbols and resources."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analyzer.errors import InputError
from analyzer.flows.graph import MODULE, file_of, name_of, symbol_in
from analyzer.flows.location import CodeNode
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import Resource
from analyzer.queries.lookup import alike, resources_named, with_nearest
from analyzer.queries.program import Program
from analyzer.sources.kinds import patterns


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
            resources = [] if self._code(text) else resources_named(text, self._resources)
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

    def _on_disk(self, text: str) -> list[str]:
        """A path as the shell completes it, as `repo:path`."""
        location, separator, name = text.partition("::")
        if not location or "\0" in location:
            return []
        path = Path(location).resolve()
        inside = ((repo, root.resolve()) for repo, root in self._roots.items() if path.is_relative_to(root.resolve()))
        return [f"{repo}:{path.relative_to(root).as_posix()}{separator}{name}" for repo, root in inside]

    def _complaint(self, text: str) -> str:
        complaint = f"`{text}` matches no scanned repository, file, function or resource"
        return with_nearest(complaint, text, self._candidates(text))

    def _candidates(self, text: str) -> Iterable[str]:
        if "::" in text:
            functions = [symbol for symbol in self._program.symbols if name_of(symbol) != MODULE]
            files = set(self._files(text.partition("::")[0]))
            return [symbol for symbol in functions if file_of(symbol) in files] or functions
        names: set[str] = {name for name in alike(text, self._resources) if not is_unknown(name)}
        for file in self._program.files:
            name: str = file
            while name not in names:
                names.add(name)
                name = name.rpartition("/")[0] or file.repo
        return names
