"""A Terraform module as one set of variables makes it: its locals, resources and the modules that it calls."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from analyzer import limits
from analyzer.flows.scan_result import Unread
from analyzer.program.deployment_services import Generated
from analyzer.program.documents import decoded
from analyzer.program.terraform.expressions import Bindings, Evaluator, Lazy, pairs
from analyzer.program.terraform.functions import UNKNOWN, Value, text_of
from analyzer.program.terraform.syntax import Block, parse, spelled
from analyzer.program.tree import Tree

_NAMES = "bucket name function_name queue_name topic_name table_name bucket_name dataset_id table_id".split()
_SOURCE = re.compile(r'\bsource\s*=\s*"(\.[^"]*)"')
_IDENTIFIES = re.compile(r"(?:.*_)?(?:id|arn|url|name|bucket)")


class TooManySteps(Exception):
    pass


class Name(str):
    """A resource's name, in place of its id, ARN or URL too: the rules for libraries take any of them."""

    kind = ""
    """The type of the resource, or the source of its module."""


class Configuration:
    """The Terraform files of a repository. Each is parsed when it is first needed."""

    def __init__(self, tree: Tree, unread: list[Unread]) -> None:
        self.tree = tree
        self._unread = unread
        self.folders: dict[str, list[str]] = defaultdict(list)
        for path in tree.paths:
            if path.endswith(".tf") and ".terraform/" not in path:
                self.folders[posixpath.dirname(path)].append(path)
        self.text = cache(lambda path: decoded(tree.read(path)))
        self.body = cache(self._body)
        self.blocks = cache(
            lambda folder: [each for path in self.folders.get(folder, ()) for each in self.body(path).blocks]
        )
        self.steps = 0

    @cached_property
    def roots(self) -> set[str]:
        """The folders that no other calls as a module."""
        texts = ((folder, self.text(path)) for folder, paths in self.folders.items() for path in paths)
        return set(self.folders) - {
            _local_folder(folder, each) for folder, text in texts for each in _SOURCE.findall(text)
        }

    def give_up(self, path: str, reason: str) -> None:
        self._unread.append(Unread(self.tree.name, path, f"{reason}, so the settings in it are unknown"))

    def _body(self, path: str) -> Block:
        text = self.text(path)
        body = parse(text) if len(text) <= limits.DOCUMENT_LENGTH else Block()
        if body is None:
            self.give_up(path, "not valid HCL")
        return body or Block()


class Namespace(Lazy):
    """Each value is worked out once. One that depends on itself is unknown."""

    def __init__(self, find: Callable[[str], Value]) -> None:
        self._find = find
        self._known: dict[str, Value] = {}

    def get(self, name: str) -> Value:
        if name not in self._known:
            self._known[name] = UNKNOWN
            self._known[name] = self._find(name)
        return self._known[name]


class Module(Evaluator):
    def __init__(
        self, files: Configuration, folder: str, given: Callable[[str], Value], parent: "Module | None"
    ) -> None:
        """`given` has the value of an input variable, or raises `KeyError`."""
        self.files = files
        self.folder = folder
        self.top: str = parent.top if parent else folder
        """The root module's folder, from which relative paths start."""
        self.around: tuple[str, ...] = (*parent.around, folder) if parent else (folder,)
        self._given = given
        self._blocks: list[Block] = files.blocks(folder)
        self._labelled = {(block.kind, *block.labels): block for block in self._blocks}
        self._expanded = cache(self._expand)
        self._roots = Namespace(self._root)

    def step(self) -> None:
        self.files.steps += 1
        if self.files.steps > limits.DEPLOYMENT_STEPS:
            raise TooManySteps

    def root(self, name: str) -> Value:
        return self._roots.get(name)

    def resolved(self, path: str) -> str:
        """A path of the configuration as one of the repository."""
        found = posixpath.normpath(posixpath.join(self.top, path))
        return "" if found == "." else found

    def file(self, path: str) -> Value:
        is_secret = re.search("secret|credential", posixpath.basename(path), re.IGNORECASE)
        text = "" if is_secret else self.files.text(self.resolved(path))
        return text if 0 < len(text) <= limits.DOCUMENT_LENGTH else UNKNOWN

    def instances(self) -> Iterator["Instance"]:
        """Of its resources, data sources and module calls, and of those of the local modules that it calls."""
        for block in self._blocks:
            if block.kind in ("resource", "data", "module") and block.labels:
                found = self._expanded(block)
                for instance in [found] if isinstance(found, Instance) else [each for _, each in pairs(found)]:
                    yield from instance.child.instances() if instance.child else [instance]

    def output(self, name: str) -> Value:
        block = self._labelled.get(("output", name))
        return self.value(block.attributes["value"], {}) if block and "value" in block.attributes else UNKNOWN

    def remote_output(self, name: str) -> Value:
        """Of another root module's state: that of the nearest one in the repository with such an output."""
        declaration = re.compile(rf'\boutput\s+"{re.escape(name)}"')
        files = self.files
        others = (folder for folder in sorted(files.roots) if folder not in self.around)
        found = [each for each in others if any(declaration.search(files.text(path)) for path in files.folders[each])]
        shared = {folder: len(posixpath.commonpath([folder, self.top])) for folder in found}
        nearest = [folder for folder in found if shared[folder] == max(shared.values())]
        if len(nearest) != 1:
            return UNKNOWN
        other = Module(files, nearest[0], self._given, None)
        other.around = (*self.around, other.folder)
        return other.output(name)

    def _root(self, name: str) -> Value:
        match name:
            case "var":
                return Namespace(self._variable)
            case "local":
                return Namespace(self._local)
            case "path":
                return {"module": posixpath.relpath(self.folder or ".", self.top or "."), "root": ".", "cwd": "."}
            case "module":
                return self._declared("module")
            case "data":
                return Namespace(lambda kind: self._declared("data", kind))
        return self._declared("resource", name)

    def _declared(self, *key: str) -> Lazy:
        return Namespace(lambda name: self._expanded(block) if (block := self._labelled.get((*key, name))) else UNKNOWN)

    def _variable(self, name: str) -> Value:
        attributes = self._labelled.get(("variable", name), Block()).attributes
        if "sensitive" in attributes and self.value(attributes["sensitive"], {}) is not False:
            return UNKNOWN
        try:
            return self._given(name)
        except KeyError:
            return self.value(attributes["default"], {}) if "default" in attributes else UNKNOWN

    def _local(self, name: str) -> Value:
        found = (
            block.attributes[name] for block in self._blocks if block.kind == "locals" and name in block.attributes
        )
        return next((self.value(each, {}) for each in found), UNKNOWN)

    def _expand(self, block: Block) -> Value:
        """An instance; a map of them for `for_each`; a list for `count`. An unknown number counts as one."""
        if "for_each" in block.attributes:
            source = self.value(block.attributes["for_each"], {})
            items = {text_of(each): each for each in source} if isinstance(source, list) else source
            items = items if isinstance(items, dict) else {"*": UNKNOWN}
            return {key: Instance(self, block, {"each": {"key": key, "value": item}}) for key, item in items.items()}
        if "count" in block.attributes:
            count = self.value(block.attributes["count"], {})
            indexes = range(count) if isinstance(count, int) else [UNKNOWN]
            return [Instance(self, block, {"count": {"index": index}}) for index in indexes]
        return Instance(self, block, {})


class Instance(Lazy):
    """A resource, data source or module call, or a block inside one."""

    def __init__(self, module: Module, block: Block, bound: Bindings) -> None:
        module.step()
        self.module = module
        self.block = block
        self._bound = bound
        self._arguments = Namespace(self._argument)

    @cached_property
    def kind(self) -> str:
        """A resource's type, or a module's source."""
        source = self.block.attributes.get("source") if self.block.kind == "module" else None
        return spelled(source).strip('"') if source else "".join(self.block.labels[:1])

    @cached_property
    def child(self) -> Module | None:
        """The module that it calls, if that is in the repository."""
        module = self.module
        folder = _local_folder(module.folder, self.kind) if self.block.kind == "module" else None
        if folder is None or folder not in module.files.folders or folder in module.around:
            return None
        return Module(
            module.files, folder, lambda name: self.module.value(self.block.attributes[name], self._bound), module
        )

    def argument(self, name: str) -> Value:
        """What the block itself sets; None if it does not."""
        return self._arguments.get(name)

    def inner(self) -> Iterator[tuple[str, "Instance"]]:
        """The blocks inside it with their kinds, `dynamic` ones written out."""
        for block in self.block.blocks:
            if block.kind != "dynamic" or not block.labels or "for_each" not in block.attributes:
                yield block.kind, Instance(self.module, block, self._bound)
                continue
            iterator = spelled(block.attributes["iterator"]) if "iterator" in block.attributes else block.labels[0]
            for key, value in pairs(self.module.value(block.attributes["for_each"], self._bound)):
                bound = {**self._bound, iterator: {"key": key, "value": value}}
                yield from ((block.labels[0], Instance(self.module, each, bound)) for each in block.inner("content"))

    def get(self, name: str) -> Value:
        if self.child:
            return self.child.output(name)
        if self.kind == "terraform_remote_state" and name == "outputs":
            return Namespace(self.module.remote_output)
        if self.kind in ("aws_ssm_parameter", "aws_secretsmanager_secret_version") and not _IDENTIFIES.fullmatch(name):
            return UNKNOWN
        if name not in _NAMES and (value := self.argument(name)) is not None:
            return value
        if blocks := [block for kind, block in self.inner() if kind == name]:
            return blocks
        return self._name(name) if _IDENTIFIES.fullmatch(name) else UNKNOWN

    def _argument(self, name: str) -> Value:
        return self.module.value(self.block.attributes[name], self._bound) if name in self.block.attributes else None

    def _name(self, asked: str) -> Value:
        keys = [asked, *_NAMES] if asked in _NAMES else _NAMES
        given = next((value for key in keys if (value := self.argument(key)) is not None), None)
        prefix = self.argument("name_prefix") or self.argument("bucket_prefix")
        if given is None and prefix is None:
            return Generated(".".join(self.block.labels), self.module.top) if self.block.kind == "resource" else UNKNOWN
        name = Name(f"{text_of(prefix)}*" if given is None else text_of(given))
        name.kind = self.kind
        return name


def _local_folder(folder: str, source: str) -> str | None:
    """Where a module's `source` leads, if it is a path."""
    found = posixpath.normpath(posixpath.join(folder, source))
    return ("" if found == "." else found) if source.startswith(".") else None
