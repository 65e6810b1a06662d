"""Terragrunt's units. Each `terragrunt.hcl` deploys one Terraform module with one set of inputs."""

import posixpath
from functools import cached_property

from analyzer.program.deployment_services import around
from analyzer.program.terraform.expressions import Bindings
from analyzer.program.terraform.functions import UNKNOWN, Value, text_of
from analyzer.program.terraform.modules import Configuration, Module, Namespace
from analyzer.program.terraform.syntax import Block, Expression, parts, spelled

_FILE_NAME = "terragrunt.hcl"


class Units:
    """Those of a repository."""

    def __init__(self, files: Configuration) -> None:
        self.files = files
        self.paths = {path for path in files.tree.paths if path.endswith(".hcl") and ".terragrunt-cache/" not in path}
        self._read: dict[tuple[str, str], _File] = {}

    def modules(self) -> list[tuple[str, Module]]:
        """The path of each unit whose module is in the repository, with that module."""
        found = ((path, self.file(path, path).module) for path in sorted(self.paths) if path.endswith(_FILE_NAME))
        return [(path, module) for path, module in found if module]

    def file(self, path: str, unit: str) -> "_File":
        if (path, unit) not in self._read:
            self._read[path, unit] = _File(self, path, unit)
        return self._read[path, unit]


class _File(Module):
    """A file as one unit reads it: relative paths start at the unit's folder, even in a file that it includes."""

    def __init__(self, units: Units, path: str, unit: str) -> None:
        super().__init__(units.files, "/", dict[str, Value]().__getitem__, None)
        self.top = posixpath.dirname(unit)
        self._units, self._unit = units, unit
        self._body = units.files.body(path) if path in units.paths else Block()
        self._blocks = self._body.blocks
        self._is_included = path != unit
        self.exposed = Namespace(lambda name: self.root("local") if name == "locals" else self._attribute(name))
        """What `read_terragrunt_config` and `include` give."""

    @cached_property
    def module(self) -> Module | None:
        sources = (
            each.value(block.attributes["source"], {})
            for each in (self, *self._included().values())
            for block in each._body.inner("terraform")
            if "source" in block.attributes
        )
        folder = self._path(next(sources, "."))
        return Module(self.files, folder, self._input, None) if folder in self.files.folders else None

    def _input(self, name: str) -> Value:
        for each in (self, *reversed(self._included().values())):
            if isinstance(inputs := each.exposed.get("inputs"), dict) and name in inputs:
                return inputs[name]
        raise KeyError(name)

    def _attribute(self, name: str) -> Value:
        return self.value(self._body.attributes[name], {}) if name in self._body.attributes else UNKNOWN

    def _included(self) -> dict[str, "_File"]:
        blocks = () if self._is_included else self._body.inner("include")
        paths = {"".join(each.labels): each.attributes["path"] for each in blocks if "path" in each.attributes}
        return {name: self._units.file(self._path(self.value(path, {})), self._unit) for name, path in paths.items()}

    def _path(self, given: Value) -> str:
        text = text_of(given)
        return posixpath.normpath(text).strip("/") if text.startswith("/") else self.resolved(text)

    def _root(self, name: str) -> Value:
        if name == "include":
            return {label: each.exposed for label, each in self._included().items()}
        return Namespace(self._dependency) if name == "dependency" else super()._root(name)

    def _dependency(self, name: str) -> Value:
        """The other unit's real outputs. Its `mock_outputs` are never deployed."""
        for block in self._body.inner("dependency"):
            if block.labels == (name,) and "config_path" in block.attributes:
                path = posixpath.join(self._path(self.value(block.attributes["config_path"], {})), _FILE_NAME)
                if module := self._units.file(path, path).module:
                    return {"outputs": Namespace(module.output)}
        return UNKNOWN

    def _call(self, tree: Expression, bound: Bindings) -> Value:
        name, *rest = parts(tree)
        given = parts(rest[-1])[:1] if rest and rest[-1].data == "arguments" else []
        match spelled(name):
            case "find_in_parent_folders":
                wanted = text_of(self.value(given[0], bound)) if given else _FILE_NAME
                paths = (posixpath.join(folder, wanted) for folder in around(posixpath.dirname(self.top)))
                return next((f"/{path}" for path in paths if path in self._units.paths), UNKNOWN)
            case "read_terragrunt_config" if given:
                path = self._path(self.value(given[0], bound))
                return self._units.file(path, path).exposed
            case "get_terragrunt_dir" | "get_original_terragrunt_dir":
                return f"/{self.top}"
            case "get_repo_root" | "get_path_to_repo_root":
                return "/"
        return super()._call(tree, bound)
