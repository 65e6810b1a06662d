"""The parameters that Databricks jobs and pipelines give their notebooks, from bundles and exported definitions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from analyzer.program.deployment_services import Environment, says_something
from analyzer.program.documents import decoded, parse, rows, table, word
from analyzer.program.stages import Stage, stage_of
from analyzer.program.tree import Tree

_BUNDLE = "databricks.yml"
_STARTS_NOTEBOOKS = re.compile(rb"notebook_task|\bnotebook\"?:")
_REFERENCE = re.compile(r"\$\{([^{}]*)\}|\{\{.*?\}\}")

_Use = tuple[str, dict[str, object]]
"""A notebook's path as a definition spells it, and its parameters."""


def read_databricks(tree: Tree) -> Iterator[Environment]:
    """A parameter on which two tasks disagree has no value."""
    found: dict[tuple[str, Stage], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, document in _definitions(tree):
        for stage, variables in _targets(tree, path):
            for named, given in _uses(document):
                notebook = _notebook(tree, path, _filled(named, variables))
                for name, value in given.items() if notebook else ():
                    found[notebook, stage][name].add(_filled(word(value), variables))
    for (notebook, stage), values in found.items():
        agreed = {name: min(each) for name, each in values.items() if len(each) == 1}
        yield Environment(notebook, {name: each for name, each in agreed.items() if says_something(each)}, stage, 0)


def _definitions(tree: Tree) -> Iterator[tuple[str, object]]:
    for path in tree.paths:
        is_likely = path.endswith((".yml", ".yaml", ".json")) and re.search("databricks|job|workflow|resources", path)
        if is_likely and _STARTS_NOTEBOOKS.search(content := tree.read(path) or b""):
            yield from ((path, each) for each in parse(decoded(content), "json" if path.endswith("n") else "yaml"))


def _targets(tree: Tree, path: str) -> Iterator[tuple[Stage, dict[str, str]]]:
    """The stage and the variables of each target of the bundle around a file."""
    bundles = (each for each in tree.paths if posixpath.basename(each) == _BUNDLE)
    nearest = max((each for each in bundles if path.startswith(each.removesuffix(_BUNDLE))), key=len, default="")
    bundle = next(iter(parse(decoded(tree.read(nearest)), "yaml")), None) if nearest else None
    for name, target in table(bundle, "targets").items() or [("", None)]:
        given = table(bundle, "variables") | table(target, "variables")
        variables = {f"var.{key}": word(table(each).get("default", each)) for key, each in given.items()}
        yield stage_of(name or path), variables | {"bundle.target": name}


def _uses(node: object, shared: dict[str, object] | None = None) -> Iterator[_Use]:
    """At any depth, since a job may lie under `resources`, a target or `settings`. Its `parameters` win."""
    entry = table(node)
    shared = (shared or {}) | {
        word(each.get("name")): each.get("default") for each in map(table, rows(entry.get("parameters")))
    }
    if task := table(entry, "notebook_task"):
        yield word(task.get("notebook_path")), table(task, "base_parameters") | shared
    for library in rows(entry.get("libraries")):
        yield word(table(library, "notebook").get("path")), table(entry, "configuration")
    for inner in (*entry.values(), *rows(node)):
        yield from _uses(inner, shared)


def _filled(text: str, variables: dict[str, str]) -> str:
    """A variable may refer to another. What only the workspace knows is `*`."""
    for _ in range(2):
        text = _REFERENCE.sub(lambda found: variables.get(found[1] or "") or "*", text)
    return _REFERENCE.sub("*", text)


def _notebook(tree: Tree, definition: str, named: str) -> str:
    """A path starts from the definition, from the repository, or from folders of the workspace that lie above it."""
    parts = named.split("/")
    stems = [posixpath.normpath(posixpath.join(posixpath.dirname(definition), named))]
    stems += ("/".join(parts[at:]) for at in range(len(parts)))
    paths = (stem + suffix for stem in stems for suffix in ("", ".py", ".ipynb"))
    return next((path for path in paths if path in tree.scanned), "") if named else ""
