"""Finds templates by name, and joins each with those that it includes and extends."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib import import_module
from itertools import islice
from typing import Literal

from analyzer import limits
from analyzer.templates import django
from analyzer.templates.chain import Chain, Include, Names, Outline, resolve

Syntax = Literal["django", "jinja"]

_JINJA_SUFFIXES = (".jinja", ".jinja2", ".j2")


class Templates:
    """The templates of one repository. `syntax` holds for a file whose folder or suffix does not say Jinja."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None], syntax: Syntax) -> None:
        self._paths = paths
        self._read = read
        self._syntax = syntax
        self._outlines: dict[str, Outline] = {}
        self._chains: dict[str, tuple[Chain, ...]] = {}
        self._every_chain: dict[str, tuple[Chain, ...]] = {}
        self.unparsed: set[str] = set()
        """The paths of the files met so far that are not valid Jinja."""
        self.cut_short: set[str] = set()
        """The names for which `limits.TEMPLATE_STEPS` left chains out."""

    def chains(self, name: str) -> tuple[Chain, ...]:
        """What rendering a template reads from its context. If several files have the name, what any of them reads."""
        if name not in self._chains:
            first: dict[object, Chain] = {}
            for chain in self.every_chain(name):
                first.setdefault((chain.variable, chain.steps, chain.given_to), chain)
            self._chains[name] = tuple(first.values())
        return self._chains[name]

    def every_chain(self, name: str) -> tuple[Chain, ...]:
        """As `chains`, but a chain is given for each line that has it."""
        if name not in self._every_chain:
            steps = (step for path in self._find(name) for step in self._walk(path, frozenset(), ()))
            taken = list(islice(steps, limits.TEMPLATE_STEPS))
            if len(taken) == limits.TEMPLATE_STEPS:
                self.cut_short.add(name)
            chains = (each._replace(steps=each.steps[: limits.TEMPLATE_ATTRIBUTES]) for each in taken if each)
            self._every_chain[name] = tuple(dict.fromkeys(chains))
        return self._every_chain[name]

    def _walk(
        self, path: str, replaced: frozenset[str], around: tuple[str, ...], macro: str = ""
    ) -> Iterator[Chain | None]:
        """The chains outside the blocks that a child template replaces. None counts work that gave no chain."""
        yield None
        place = f"{path}#{macro}"
        if place in around or len(around) >= limits.TEMPLATE_DEPTH:
            return
        outline, around = self._outline(path).macros[macro][1] if macro else self._outline(path), (*around, place)
        yield from (chain if replaced.isdisjoint(blocks) else None for blocks, chain in outline.chains)
        for blocks, include in outline.includes:
            for inner, names in self._included(include, path) if replaced.isdisjoint(blocks) else ():
                for chain in self._walk(inner, frozenset(), around, include.macro):
                    is_seen = chain and (chain.variable in names or not include.only)
                    start = resolve(names, chain.variable) if chain and is_seen else None
                    if chain and start:
                        yield chain._replace(variable=start.variable, steps=start.steps + chain.steps)
                    else:
                        yield None
        for parent in (each for name in outline.parents for each in self._find(name, path)):
            yield from self._walk(parent, replaced | (outline.blocks - outline.kept_blocks), around)

    def _included(self, include: Include, near: str) -> Iterator[tuple[str, Names]]:
        """The files that an include or a call of a macro leads to, each with the names that it binds there."""
        for path in self._find(include.name, near) if include.name or not include.macro else [near]:
            if not include.macro:
                yield path, include.names
            elif defined := self._outline(path).macros.get(include.macro):
                given = include.names
                yield path, {name: given.get(name) or given.get(str(at)) for at, name in enumerate(defined[0])}

    def _find(self, name: str, near: str = "") -> list[str]:
        if name.startswith(("./", "../")):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(near), name))
            return [path] if path in self._by_file_name.get(posixpath.basename(path), ()) else []
        candidates = self._by_file_name.get(posixpath.basename(name), ())
        roots = {path: path.removesuffix(name) for path in candidates if f"/{path}".endswith(f"/{name}")}
        usual = [path for path, root in roots.items() if _holds_templates(posixpath.basename(root.rstrip("/")))]
        # A folder of any name can be configured, but then the name must be unmistakable.
        return usual or (list(roots) if len(roots) == 1 else [])

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            if not path.endswith(".py"):
                found[posixpath.basename(path)].append(path)
        return found

    def _outline(self, path: str) -> Outline:
        if path not in self._outlines:
            text = (self._read(path) or b"").decode("utf-8-sig", "replace")
            is_jinja = self._syntax == "jinja" or path.endswith(_JINJA_SUFFIXES) or "jinja2" in path.split("/")
            # Importing Jinja takes longer than reading most repositories' templates.
            read = import_module("analyzer.templates.jinja").outline if is_jinja else django.outline
            found = read(path, text)
            if found is None:
                self.unparsed.add(path)
            self._outlines[path] = found or Outline()
        return self._outlines[path]


def _holds_templates(folder: str) -> bool:
    return "template" in folder.lower() or folder == "jinja2"
