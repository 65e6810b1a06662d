"""The variables that Compose files, Dockerfiles and Kubernetes manifests set."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence

from analyzer.program.deployment_services import Environment, Services, around, beside, expanded
from analyzer.program.documents import rows, table, word
from analyzer.program.stages import Stage, stage_of

Examples = Callable[[str], Mapping[str, str]]
"""The variables of an example file, or of the examples that stand in for a real `.env`."""

_ENV_LINE = re.compile(r"^[ \t]*ENV[ \t]+((?:.*\\[ \t]*\r?\n)*.*)", re.MULTILINE | re.IGNORECASE)
_TEST_RUNNER = re.compile(r"(?:^|[_-])(?:py)?tests?$|^tests?[_-]")
_COMMAND_WORD = re.compile(r"[\w./-]+")


def compose_folder(path: str, service: object) -> tuple[str, str] | None:
    """The build context of a Compose service, and the folder of its Dockerfile."""
    build = table(service).get("build")
    if build is None:
        return None
    context = beside(path, word(build) or word(table(build).get("context")) or ".")
    dockerfile = posixpath.normpath(posixpath.join(context, word(table(build).get("dockerfile")) or "Dockerfile"))
    return context, posixpath.dirname(dockerfile)


def read_compose(path: str, document: object, services: Services, examples: Examples) -> Iterator[Environment]:
    known = examples(beside(path, ".env"))
    for name, service in table(document, "services").items():
        folder = _code_of(path, name, table(service), services)
        if folder is None:
            continue
        stage = Stage.TEST if _TEST_RUNNER.search(name) else services.stage(path)
        shipped = (compose_folder(path, service) or [services.governed_by(path)])[0]
        files = table(service).get("env_file")
        for entry in rows(files) or [files]:
            if relative := word(entry) or word(table(entry).get("path")):
                yield Environment(
                    folder, examples(beside(path, relative)), stage_of(posixpath.basename(relative)), 2, shipped
                )
        given = table(service).get("environment")
        pairs = table(given) or _pairs(given)
        variables = {key: expanded(word(value) or f"${{{key}}}", known) for key, value in pairs.items()}
        yield Environment(folder, variables, stage, 1, shipped)


def _pairs(listed: object) -> dict[str, object]:
    """Of a list of `NAME=value`."""
    return {key: value for key, _, value in (word(row).partition("=") for row in rows(listed))}


def compose_hosts(path: str, document: object, services: Services) -> Iterator[tuple[str, str]]:
    """Each built service's folder, with a name under which the others reach it."""
    for name, service in table(document, "services").items():
        if compose_folder(path, service) and (folder := _code_of(path, name, table(service), services)):
            hosts = (name, word(table(service).get("container_name")), word(table(service).get("hostname")))
            yield from ((folder, host) for host in hosts if host)


def _code_of(path: str, name: str, service: Mapping[str, object], services: Services) -> str | None:
    built = compose_folder(path, service)
    if built is None:
        return services.running(path, name, word(service.get("image")))
    context, dockerfile = built
    if context not in services.with_code:
        return None
    inner = [dockerfile if dockerfile in services.with_code else None, _started(context, service, services)]
    if not context or context not in services.folders:
        inner.append(services.named(name))
    return next((each for each in inner if each and each != context and context in around(each)), context)


def _started(context: str, service: Mapping[str, object], services: Services) -> str | None:
    """The service's folder that holds the module or script which its command starts."""
    command = service.get("command")
    for token in _COMMAND_WORD.findall(word(command) or " ".join(map(word, rows(command)))):
        stem = posixpath.join(context, token.removesuffix(".py").removeprefix("./").replace(".", "/"))
        if f"{stem}.py" in services.files or f"{stem}/__main__.py" in services.files:
            return services.holding(stem)
    return None


def read_dockerfile(path: str, text: str, services: Services) -> Iterator[Environment]:
    variables: dict[str, str] = {}
    for line in _ENV_LINE.findall(text):
        try:
            words = shlex.split(re.sub(r"\\[ \t]*\r?\n", " ", line))
        except ValueError:
            continue
        pairs = words if "=" in "".join(words[:1]) else ["=".join(words[:2])]
        for key, _, value in (pair.partition("=") for pair in pairs):
            variables[key] = expanded(value, variables)
    name = re.sub(r"(?i)dockerfile", "", posixpath.basename(path))
    folder = services.running(path, name, posixpath.basename(posixpath.dirname(path)))
    if folder is not None:
        yield Environment(folder, variables, services.stage(path), 1)


def read_kubernetes(manifests: Sequence[tuple[str, object]], services: Services) -> Iterator[Environment]:
    """Secrets are never read."""
    maps: dict[str, list[tuple[str, dict[str, object]]]] = {}
    for path, document in manifests:
        if table(document).get("kind") == "ConfigMap":
            maps.setdefault(_name_of(document), []).append((path, table(document, "data")))
        for generated in map(table, rows(table(document).get("configMapGenerator"))):
            maps.setdefault(word(generated.get("name")), []).append((path, _pairs(generated.get("literals"))))
    unused = set(maps)
    for path, document in manifests:
        for container in _containers(document):
            folder = services.running(path, word(container.get("image")), _name_of(document))
            for name, origin, variables in _container_variables(path, container, maps):
                unused.discard(name)
                if folder is not None:
                    yield Environment(
                        folder, variables, services.stage(origin if services.stage(path) is Stage.ANY else path), 0, ""
                    )
    for name in sorted(unused):
        for path, entries in maps[name]:
            folder = services.running(path, re.sub(r"-?(?:config(?:map)?|env)$", "", name))
            if folder is not None:
                yield Environment(folder, {key: word(value) for key, value in entries.items()}, services.stage(path), 0)


def _name_of(document: object) -> str:
    return word(table(document, "metadata").get("name"))


def _containers(document: object) -> Iterator[dict[str, object]]:
    spec = table(document, "spec", "jobTemplate", "spec") or table(document, "spec")
    pod = table(spec, "template", "spec") or spec
    return map(table, [*rows(pod.get("containers")), *rows(pod.get("initContainers"))])


def _container_variables(
    path: str, container: Mapping[str, object], maps: Mapping[str, list[tuple[str, dict[str, object]]]]
) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each ConfigMap's name (empty for the container's own values), its file, and what the container gets of it."""

    def nearest(name: str) -> list[tuple[str, dict[str, object]]]:
        found = maps.get(name, [])
        return [each for each in found if posixpath.dirname(each[0]) == posixpath.dirname(path)] or found

    own: dict[str, str] = {}
    for entry in map(table, rows(container.get("env"))):
        key, reference = word(entry.get("name")), table(entry, "valueFrom", "configMapKeyRef")
        own[key] = expanded(word(entry.get("value")), own)
        for origin, entries in nearest(name := word(reference.get("name"))):
            yield name, origin, {key: word(entries.get(word(reference.get("key"))))}
    yield "", path, own
    for source in map(table, rows(container.get("envFrom"))):
        prefix = word(source.get("prefix"))
        for origin, entries in nearest(name := word(table(source, "configMapRef").get("name"))):
            yield name, origin, {prefix + key: word(value) for key, value in entries.items() if prefix + key not in own}
