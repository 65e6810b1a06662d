"""What a repository says of production outside `profiles.yml`, which many teams keep elsewhere."""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from analyzer.dbt.files import Settings
from analyzer.dbt.projects import Package
from analyzer.program.deployment import PLACEHOLDER
from analyzer.program.documents import parse, rows, table, word
from analyzer.program.stages import Stage, stage_of

_WORKFLOW = re.compile(r"\.github/workflows/.*\.ya?ml|\.gitlab-ci\.yml")
_MAY_HOLD_A_PROFILE = re.compile(rf"{_WORKFLOW.pattern}|.*\.(?:md|rst|sh)|\.circleci/config\.yml")
_TARGET_NAME = re.compile(r"""target\.name\b[^%}\n]*""")
_QUOTED = re.compile(r"""["']([\w-]+)["']""")
_TARGET_OPTION = re.compile(r"(?:--target|-t)[ =]+(\w+)")
_COSMOS_MAPPING = re.compile(r"(Postgres|Snowflake|Redshift|Databricks|Trino|Athena|Spark|Google)\w*ProfileMapping")
_ADAPTERS = frozenset("postgres redshift snowflake bigquery databricks spark trino athena duckdb clickhouse".split())
_PLACES = ("type", "schema", "dataset", "database", "dbname", "project", "catalog")
"""The keys of a target that say where its tables are. No other is kept, since it may be a password."""


class Production:
    def __init__(self, root: Package) -> None:
        self._root = root
        self._files = root.files

    def target_name(self) -> str:
        """The name for production with which the project compares `target.name`."""
        kinds = ("macro", "model", "snapshot")
        paths = [self._root.path, *(path for kind in kinds for path, _ in self._root.paths(kind, ".sql", ".yml"))]
        for text in map(self._files.text, paths):
            compared = (name for test in _TARGET_NAME.findall(text) for name in _QUOTED.findall(test))
            if name := next(filter(_is_production, compared), ""):
                return name
            if "generate_schema_name_for_env" in text:
                return "prod"
        return ""

    def written_target(self) -> tuple[str, Settings] | None:
        """Production's target in a profile that a document shows, a script writes, or Python code builds."""
        name = word(self._root.settings.get("profile"))
        for path in filter(_MAY_HOLD_A_PROFILE.fullmatch, self._files.tree.paths):
            for target, output in _outputs_in(self._files.text(path), name):
                if _is_production(target) and (places := _places(table(output))).keys() - {"type"}:
                    return target, places
        code = (self._files.text(path) for path in self._files.tree.scanned if path.endswith(".py"))
        built = [each for text in code if re.search("profile_args|[\"']outputs[\"']", text) for each in _built(text)]
        return ("", built[0]) if built and all(each == built[0] for each in built) else None

    @cached_property
    def variables(self) -> dict[str, str]:
        """The environment variables that the CI jobs for production set, where they agree."""
        found: dict[str, set[str]] = {}
        for path in filter(_WORKFLOW.fullmatch, self._files.tree.paths):
            for document in map(table, parse(self._files.text(path), "yaml")):
                for name, value in _production_variables(path, document):
                    found.setdefault(name, set()).add(value)
        return {name: values.pop() for name, values in found.items() if len(values) == 1}


def _is_production(name: str) -> bool:
    return stage_of(name) is Stage.PRODUCTION


def _is_a_name(value: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+", value)) and not PLACEHOLDER.search(value)


def _places(output: Settings) -> Settings:
    return {key: value for key in _PLACES if _is_a_name(value := word(output.get(key)))}


def _outputs_in(text: str, profile: str) -> Iterator[tuple[str, object]]:
    """The targets of each block of YAML, at any indentation, that starts with the profile's name."""
    for start in re.finditer(rf"^([ \t]*){re.escape(profile)}:[ \t]*\n", text, re.M) if "outputs:" in text else ():
        inside = re.split(rf"^[ \t]{{0,{len(start[1])}}}\S", text[start.end() :], maxsplit=1, flags=re.M)[0]
        for document in parse(textwrap.dedent(inside), "yaml"):
            yield from ((str(name), output) for name, output in table(document, "outputs").items())


def _built(code: str) -> Iterator[Settings]:
    """The dictionaries that are a target: Cosmos' `profile_args`, and one whose `type` is an adapter."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes += ast.walk(ast.parse(code))
    mapping = _COSMOS_MAPPING.search(code)
    adapter = mapping[1].lower().replace("google", "bigquery") if mapping else ""
    arguments = {node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "profile_args"}
    for node in (each for each in nodes if isinstance(each, ast.Dict)):
        pairs = zip(node.keys, node.values, strict=True)
        given = {str(k.value): getattr(v, "value", None) for k, v in pairs if isinstance(k, ast.Constant)}
        literals: Settings = {key: value for key, value in given.items() if isinstance(value, str)}
        if node in arguments or literals.get("type") in _ADAPTERS:
            yield _places({"type": adapter} | literals)


def _production_variables(path: str, workflow: Settings) -> Iterator[tuple[str, str]]:
    """A step is production's if its target is, or else if its job, environment or file is named so."""
    for job_name, job in (table(workflow, "jobs") or workflow).items():
        for step in map(table, rows(table(job).get("steps")) or [job]):
            layers = (table(each, key) for each in (workflow, job, step) for key in ("env", "variables"))
            given = {str(name): word(value) for layer in layers for name, value in layer.items()}
            targets = _TARGET_OPTION.findall(str(step.get("run") or step.get("script")))
            targets += (value for name, value in given.items() if name.endswith("TARGET"))
            environment = table(job).get("environment")
            names = [str(job_name), path, word(table(environment).get("name") or environment)]
            if _is_production(" ".join(targets or names)):
                yield from ((name, value) for name, value in given.items() if _is_a_name(value))
