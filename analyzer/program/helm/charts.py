"""Each chart of a repository with each of its values files, as the variables of its containers."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import reduce

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.scan_result import Unread
from analyzer.program.deployment_containers import read_kubernetes
from analyzer.program.deployment_services import Environment, Services, around, says_something
from analyzer.program.documents import decoded, parse, rows, table, word
from analyzer.program.helm.functions import UNKNOWN, TooComplex, Value, merged
from analyzer.program.helm.templates import Templates
from analyzer.program.stages import Stage, stage_of
from analyzer.program.tree import Tree

_VALUES = re.compile(r"(?:.*/)?(?:[\w.-]*values[\w.-]*|values/[\w./-]+)\.ya?ml")
_SETS_VARIABLES = re.compile(r"\benv(?:From)?\s*:|ConfigMap|containers\s*:|\binclude\b")
_ENV_KEYS = ("env", "envs", "envVars", "extraEnv", "extraEnvs", "extraEnvVars", "environment", "environmentVariables")
_UNKNOWN_RUN = re.compile(f"(?:{UNKNOWN})+", re.IGNORECASE)
_UNKNOWN_LINE = re.compile(rf"^[ \t]*{UNKNOWN}[ \t]*$", re.MULTILINE)
_OF_THE_RELEASE = dict.fromkeys(("Release", "Capabilities", "Template", "Files"), UNKNOWN)


class Charts:
    def __init__(self, tree: Tree, services: Services, unread: list[Unread]) -> None:
        self._tree, self._services, self._unread = tree, services, unread
        self._folders = [posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) == "Chart.yaml"]
        self._values = [
            path
            for path in tree.paths
            if "values" in path
            and _VALUES.fullmatch(path)
            and not re.search("secret|credential|templates/", path, re.I)
        ]

    def environments(self) -> Iterator[Environment]:
        used: set[str] = set()
        for folder in self._folders:
            prefix = posixpath.join(folder, "templates/")
            texts = {path: self._text(path) for path in self._tree.paths if path.startswith(prefix)}
            if any(re.search(r"containers\s*:|ConfigMap", text) for text in texts.values()):
                templates = Templates(texts)
                wanted = [
                    path for path in texts if path.endswith((".yaml", ".yml")) and _SETS_VARIABLES.search(texts[path])
                ]
                used.update(self._own_values(folder))
                for stage, values in self._variants(folder):
                    yield from self._rendered(folder, templates, wanted, stage, values)
        for path in self._values:
            if path not in used:
                yield from self._for_another_chart(path)

    def _text(self, path: str) -> str:
        text = decoded(self._tree.read(path)).replace("\r\n", "\n")
        return text if len(text) <= limits.DOCUMENT_LENGTH else ""

    def _data(self, path: str) -> dict[str, object]:
        text = self._text(path)
        documents = parse(text, "yaml")
        # Tools such as Helmfile fill a values file in before Helm reads it.
        if not documents and "{{" not in text and re.search(r"^[ \t]*[^\s#]", text, re.MULTILINE):
            self._unread.append(Unread(self._tree.name, path, "not valid YAML, so the settings in it are unknown"))
        return table(next(iter(documents), None))

    def _chart_around(self, path: str) -> str | None:
        return next((each for each in around(posixpath.dirname(path)) if each in self._folders), None)

    def _own_values(self, folder: str) -> list[str]:
        """Those in the chart, and those outside any chart if it is the only one."""
        alone = [each for each in self._folders if not each or self._chart_around(each) is None] == [folder]
        return [path for path in self._values if self._chart_around(path) in ((folder, None) if alone else (folder,))]

    def _variants(self, folder: str) -> list[tuple[Stage, Value]]:
        """The chart's defaults, and each other values file on top of them. A subchart gets its part of its parent's."""
        defaults = posixpath.join(folder, "values.yaml")
        base, stage = self._data(defaults), self._services.stage(defaults)
        overlays = [
            (stage_of(path.removeprefix(folder)), self._data(path))
            for path in self._own_values(folder)
            if path != defaults
        ]
        if folder and (parent := self._chart_around(folder)) is not None:
            name = posixpath.basename(folder)
            overlays += [
                (each, table(values, name) | {"global": table(values, "global")})
                for each, values in self._variants(parent)
            ]
        found = [(stage if each is Stage.ANY else each, merged(base, values)) for each, values in overlays]
        found += [] if any(each is Stage.ANY for each, _ in overlays) else [(stage, base)]
        return [each for each in found if Stage.TEST not in (stage, each[0])]

    def _rendered(
        self, folder: str, templates: Templates, paths: list[str], stage: Stage, values: Value
    ) -> Iterator[Environment]:
        chart = {"Name": UNKNOWN} | {
            key[:1].upper() + key[1:]: value for key, value in self._data(posixpath.join(folder, "Chart.yaml")).items()
        }
        manifests: list[tuple[str, object]] = []
        for path in paths:
            try:
                text = templates.render(path, _OF_THE_RELEASE | {"Values": values, "Chart": chart})
            except (TooComplex, RecursionError):
                reason = "its template takes too many steps, so the settings in it are unknown"
                self._unread.append(Unread(self._tree.name, path, reason))
                continue
            manifests += [(path, each) for each in parse(_UNKNOWN_LINE.sub("", text), "yaml")]
        for environment in read_kubernetes(manifests, self._services):
            yield replace(environment, stage=stage, variables=_with_wildcards(environment.variables))

    def _for_another_chart(self, path: str) -> Iterator[Environment]:
        """Without the chart's templates, only the keys that charts commonly use for variables can be told."""
        values = self._data(path)
        for name, section in [("", values), *values.items()]:
            given = reduce(merged, (_listed(table(section).get(key)) for key in _ENV_KEYS))
            image = table(section).get("image") or values.get("image")
            names = (
                word(image) or word(table(image).get("repository")),
                name,
                posixpath.basename(posixpath.dirname(path)),
            )
            if given and (code := self._services.running(path, *names)) is not None:
                yield Environment(code, given, self._services.stage(path), 0)


def _listed(given: object) -> dict[str, str]:
    """Of a mapping, or a list of names with values."""
    listed = {word(row.get("name")): word(row.get("value")) for row in map(table, rows(given))}
    return listed | {key: word(value) or word(table(value).get("value")) for key, value in table(given).items()}


def _with_wildcards(variables: Mapping[str, object]) -> dict[str, str]:
    texts = {key: _UNKNOWN_RUN.sub("*", word(value)) for key, value in variables.items()}
    return {key: text for key, text in texts.items() if says_something(text)}
