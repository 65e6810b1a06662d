"""Finds a repository's dbt projects, with their packages and macros."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from jinja2 import nodes
from pathspec import GitIgnoreSpec

from analyzer.dbt.files import Files, Settings
from analyzer.program.deployment_services import beside
from analyzer.program.documents import rows, table, word
from analyzer.sources.kinds import patterns
from analyzer.templates.abstract.evaluator import Macro

PROJECT_FILE = "dbt_project.yml"

# The settings that name each kind of folder, with those of dbt before 1.0, and the default.
_FOLDERS = {
    "model": (("model-paths", "source-paths"), "models"),
    "seed": (("seed-paths", "data-paths"), "seeds"),
    "snapshot": (("snapshot-paths",), "snapshots"),
    "analysis": (("analysis-paths",), "analyses"),
    "test": (("test-paths",), "tests"),
    "macro": (("macro-paths",), "macros"),
    "target": (("target-path",), "target"),
    "package": (("packages-install-path", "modules-path"), "dbt_packages"),
}
_MACRO = re.compile(r"\{%[-+]?\s*macro\s+(\w+)")


@dataclass(eq=False)
class Package:
    """A folder with a `dbt_project.yml`."""

    files: Files
    path: str
    """Of that file."""
    _macros: dict[str, Macro | None] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.files.settings(self.path)

    @property
    def name(self) -> str:
        return word(self.settings.get("name"))

    def folders(self, kind: str) -> list[str]:
        keys, default = _FOLDERS[kind]
        given = next((self.settings[key] for key in keys if key in self.settings), default)
        found = [beside(self.path, word(each)) for each in rows(given) or [given] if word(each)]
        return [*found, beside(self.path, "dbt_modules")] if kind == "package" else found

    def paths(self, kind: str, *endings: str, with_ignored: bool = False) -> Iterator[tuple[str, list[str]]]:
        """Each file of a kind, with the folders that lead to it from its kind's."""
        for folder in self.folders(kind):
            for path in self.files.under(folder, *endings):
                if with_ignored or not self._ignored.match_file(
                    path.removeprefix(self.path.removesuffix(PROJECT_FILE))
                ):
                    yield path, path.removeprefix(folder).lstrip("/").split("/")[:-1]

    @cached_property
    def _ignored(self) -> GitIgnoreSpec:
        return patterns(self.files.text(beside(self.path, ".dbtignore")).splitlines())

    @cached_property
    def macro_paths(self) -> dict[str, str]:
        paths = (path for path, _ in self.paths("macro", ".sql"))
        return {name: path for path in paths for name in _MACRO.findall(self.files.text(path))}

    def macro(self, name: str) -> Macro | None:
        """Its file is parsed only now."""
        if name not in self._macros and (path := self.macro_paths.get(name)):
            tree = self.files.template(path)
            found = (each for each in (tree.find_all(nodes.Macro) if tree else ()) if each.name == name)
            self._macros[name] = next((Macro(each, path) for each in found), None)
        return self._macros.get(name)

    def needed_paths(self) -> Iterator[str]:
        """The project files of its installed and local packages."""
        for folder in self.folders("package"):
            found = self.files.under(folder, f"/{PROJECT_FILE}")
            yield from (path for path in found if posixpath.dirname(posixpath.dirname(path)) == folder)
        for listing in ("packages.yml", "dependencies.yml"):
            for entry in rows(self.files.settings(beside(self.path, listing)).get("packages")):
                if local := word(table(entry).get("local")):
                    yield beside(self.path, posixpath.join(local, PROJECT_FILE))


@dataclass(eq=False)
class Project:
    """What one `dbt build` builds: a root package, and the others by name."""

    root: Package
    packages: dict[str, Package]
    """The root comes first."""


def find_projects(files: Files) -> list[Project]:
    """The projects with a scanned file, other than those that are only a package of another."""
    found = {path: Package(files, path) for path in files.tree.paths if posixpath.basename(path) == PROJECT_FILE}
    scanned = set(files.tree.scanned)
    projects: list[Project] = []
    included: set[str] = set()
    for path in sorted(found, key=lambda path: path.count("/")):
        folder = posixpath.dirname(path)
        if {"dbt_packages", "dbt_modules"} & {*path.split("/")} or scanned.isdisjoint(files.under(folder, "")):
            continue
        # dbt refuses a project without a name, so this is a stray file beside another project's models.
        taken = {each for project in projects for each in project.root.folders("model")}
        if not found[path].name and taken.issuperset(found[path].folders("model")):
            continue
        packages = [found[path]]
        for package in packages:
            needed = dict.fromkeys(found[each] for each in package.needed_paths() if each in found)
            packages += [each for each in needed if each not in packages]
        # A package's own example project lies inside it, and does not replace it.
        included.update(each.path for each in packages[1:] if not path.startswith(each.path.removesuffix(PROJECT_FILE)))
        by_name: dict[str, Package] = {}
        for package in packages:
            by_name.setdefault(package.name, package)
        projects.append(Project(packages[0], by_name))
    return [project for project in projects if project.root.path not in included]
