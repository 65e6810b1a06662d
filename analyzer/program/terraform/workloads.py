"""The functions and containers that Terraform deploys, with their variables, in each environment."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from analyzer.flows.bindings import Binding
from analyzer.flows.scan_result import Unread
from analyzer.program.deployment_bindings import IN_TERRAFORM, in_terraform
from analyzer.program.deployment_functions import Function
from analyzer.program.deployment_services import (
    Environment,
    Generated,
    Services,
    Trigger,
    Variable,
    around,
    says_something,
)
from analyzer.program.documents import parse, rows, table, word
from analyzer.program.stages import Stage, stage_of
from analyzer.program.terraform.expressions import pairs
from analyzer.program.terraform.functions import Value, text_of
from analyzer.program.terraform.modules import Configuration, Instance, Module, Name, TooManySteps
from analyzer.program.terraform.terragrunt import Units
from analyzer.program.tree import Tree

_MAP_OF_VARIABLES = re.compile(
    r"(?:\w+_)?(?:environment_variables|environment_vars|env_variables|env_vars|app_settings)"
)
_CODE = re.compile(r"(?:\w+_)?source_(?:path|dir|directory)")
_DEPLOYS = re.compile(
    rf"environment|\benv|_env_|app_settings|container_definitions|handler|aws_glue_job|{IN_TERRAFORM}"
)
_VALUES_FILE = re.compile(r".*\.tfvars(?:\.json|\.example|\.sample)?")
_AUTOMATIC = re.compile(r"(?:terraform|.*\.auto)\.tfvars.*")
_EVENT_SOURCES = ("sqs", "sns", "kinesis", "dynamodb", "s3")


class Container(NamedTuple):
    """A workload that names no handler, so that its folder, image or name must tell its code."""

    path: str
    code: str | None
    """The folder that is packed for it."""
    names: tuple[str, ...]
    variables: Mapping[str, Variable]
    stage: Stage


class Workloads(NamedTuple):
    functions: list[Function]
    containers: list[Container]
    jobs: list[Environment]
    """The arguments of each Glue job, as the variables of its script."""
    bindings: list[Binding]


def read_terraform(tree: Tree, services: Services, unread: list[Unread]) -> Workloads:
    files, found = Configuration(tree, unread), Workloads([], [], [], [])
    paths = [path for each in files.folders.values() for path in each]
    if not any(_DEPLOYS.search(files.text(path)) for path in paths):
        return found
    try:
        units = Units(files).modules()
    except (TooManySteps, RecursionError):
        files.give_up(paths[0], "its Terragrunt units take too many steps to work out")
        units = []
    deployed = [(module, services.stage(path)) for path, module in units]
    for folder in sorted(set(files.roots) - {module.folder for _, module in units}):
        for stage, values in _environments(files, folder, services.stage(posixpath.join(folder, "_"))):
            deployed.append((Module(files, folder, _given(files, values).__getitem__, None), stage))
    given_up = set()
    for module, stage in deployed:
        path, files.steps = files.folders[module.folder][0], 0
        try:
            if path not in given_up and stage is not Stage.TEST:
                _add(found, list(module.instances()), path, stage, services)
        except (TooManySteps, RecursionError):
            files.give_up(path, "its module takes too many steps to work out")
            given_up.add(path)
    # A function that several environments deploy is started by the queues of the one nearest production.
    nearest: dict[tuple[str, str], Stage] = {}
    for at, function in enumerate(sorted(found.functions, key=lambda function: function.stage)):
        is_nearest = nearest.setdefault((function.folder, function.handler), function.stage) is function.stage
        found.functions[at] = function if is_nearest else replace(function, triggers=())
    return found


def _environments(files: Configuration, folder: str, stage: Stage) -> list[tuple[Stage, list[str]]]:
    """Each `.tfvars` file that a command must name is an environment, on top of those that Terraform loads."""
    own = [
        path
        for path in files.tree.paths
        if _VALUES_FILE.fullmatch(path)
        and not re.search("secret|credential", posixpath.basename(path), re.IGNORECASE)
        and next((each for each in around(path) if each in files.folders), folder) == folder
    ]
    automatic = [
        path for path in own if posixpath.dirname(path) == folder and _AUTOMATIC.fullmatch(posixpath.basename(path))
    ]
    automatic.sort(key=lambda path: (not path.endswith((".example", ".sample")), ".auto." in path))
    named = [(stage_of(path.removeprefix(folder)), [*automatic, path]) for path in own if path not in automatic]
    found = [(stage if each is Stage.ANY else each, paths) for each, paths in named if each is not Stage.TEST]
    # The defaults may be production's, unless a file is.
    if not any(each <= Stage.ANY for each, _ in found):
        found.append((stage, automatic))
    return found if stage is not Stage.TEST else []


def _given(files: Configuration, paths: list[str]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    files.steps = 0
    literals = Module(files, "/", values.__getitem__, None)
    for path in paths:
        if path.endswith(".json"):
            values.update(table(next(iter(parse(files.text(path), "json")), None)))
        else:
            values.update({name: literals.value(each, {}) for name, each in files.body(path).attributes.items()})
    return values


def _add(found: Workloads, instances: list[Instance], path: str, stage: Stage, services: Services) -> None:
    found.bindings.extend(in_terraform(instances))
    for instance in (each for each in instances if each.block.kind != "data"):
        names = (text_of(instance.get("name")), instance.block.labels[-1])
        code = _code_of(instance, instances)
        code = code if code in services.with_code else None
        if instance.kind == "aws_glue_job":
            found.jobs.extend(_glue_job(instance, instances, stage, services))
        elif instance.argument("handler") and "lambda" in instance.kind:
            if text_of(instance.argument("runtime")).startswith(("python", "*")):
                folder = code if code is not None else services.named(*names) or instance.module.top
                variables = {key: value for _, each in _containers(instance, "") for key, value in each.items()}
                handler, triggers = text_of(instance.argument("handler")), tuple(_triggers(names[0], instances))
                # Of several functions, each is packed with its own folder at most.
                shipped = services.governed_by(path) if code is None else code
                found.functions.append(Function(names[1], folder, handler, variables, triggers, stage, shipped))
        else:
            # A module that lies among its code is nearer to that than the root module is.
            own = instance.module.files.folders[instance.module.folder][0]
            place = own if instance.module.folder in services.with_code else path
            found.containers.extend(
                Container(place, code, (image, *names), variables, stage)
                for image, variables in _containers(instance, "")
            )


def _glue_job(job: Instance, instances: list[Instance], stage: Stage, services: Services) -> Iterator[Environment]:
    given = table(job.argument("default_arguments")) | table(job.argument("non_overridable_arguments"))
    variables = _variables({name.lstrip("-"): value for name, value in given.items()})
    for _, command in job.inner():
        if script := _script_at(text_of(command.argument("script_location")), instances, services):
            yield Environment(script, variables, stage, 0)


def _script_at(location: str, instances: list[Instance], services: Services) -> str:
    """The file that is uploaded to a place in S3, or else the one file whose path ends most like it."""
    for each in instances:
        is_uploaded = each.kind.startswith("aws_s3_") and location.endswith(f"/{text_of(each.argument('key'))}")
        if is_uploaded and (source := each.module.resolved(text_of(each.argument("source")))) in services.files:
            return source
    parts = location.split("/")
    endings = ("/".join(["", *parts[start:]]) for start in range(len(parts)))
    fitting = ([path for path in services.files if f"/{path}".endswith(ending)] for ending in endings)
    scripts = next(filter(None, fitting), [])
    return scripts[0] if len(scripts) == 1 else ""


def _containers(instance: Instance, image: str) -> Iterator[tuple[str, dict[str, Variable]]]:
    """The image, where one is named, and the variables of each container in a block."""
    image = word(instance.argument("image") or instance.argument("image_uri")) or image
    maps = filter(_MAP_OF_VARIABLES.fullmatch, instance.block.attributes)
    given = {key: value for name in maps for key, value in table(instance.argument(name)).items()}
    for kind, inner in instance.inner():
        if kind == "environment" and "variables" in inner.block.attributes:
            given |= table(inner.argument("variables"))
        elif kind in ("env", "environment_variable"):
            given[text_of(inner.argument("name"))] = inner.argument("value")
        elif kind != "build_config":
            yield from _containers(inner, image)
    if instance.kind.startswith("kubernetes_config_map"):
        given |= table(instance.argument("data"))
    if given:
        yield image, _variables(given)
    definitions = instance.argument("container_definitions") or instance.argument("container_properties")
    if isinstance(definitions, str):
        # An unknown number stands in the JSON as a bare `*`.
        definitions = next(iter(parse(re.sub(r'(?<=":)\s*\*', "null", definitions), "json")), None)
    is_one = "environment" in table(definitions)
    for each in map(table, [definitions] if is_one else [each for _, each in pairs(definitions)]):
        listed = {word(row.get("name")): row.get("value") for row in map(table, rows(each.get("environment")))}
        yield word(each.get("image")).strip("*:/") or word(each.get("name")), _variables(listed)


def _variables(given: Mapping[str, Value]) -> dict[str, Variable]:
    texts = {
        key: value if isinstance(value, Generated) else re.sub(r"\*+", "*", text_of(value))
        for key, value in given.items()
    }
    return {key: value for key, value in texts.items() if isinstance(value, Generated) or says_something(value)}


def _code_of(function: Instance, instances: list[Instance]) -> str | None:
    """The folder that is packed for a function."""
    source = next((function.argument(key) for key in function.block.attributes if _CODE.fullmatch(key)), None)
    package = function.argument("filename")
    for archive in instances if isinstance(package, str) else ():
        if archive.kind == "archive_file" and archive.argument("output_path") == package:
            source = archive.argument("source_dir") or archive.argument("source_file")
    if not isinstance(source, str):
        return None
    return function.module.resolved(posixpath.dirname(source) if source.endswith(".py") else source)


def _triggers(function: str, instances: list[Instance]) -> Iterator[Trigger]:
    for each in instances if function != "*" else ():
        if each.kind == "aws_lambda_event_source_mapping":
            targets, source = [each.argument("function_name")], each.argument("event_source_arn")
        elif each.kind == "aws_sns_topic_subscription":
            targets, source = [each.argument("endpoint")], each.argument("topic_arn")
        elif each.kind == "aws_s3_bucket_notification":
            targets, source = (
                [inner.argument("lambda_function_arn") for _, inner in each.inner()],
                each.argument("bucket"),
            )
        else:
            continue
        is_ours = any(target == function and "lambda" in getattr(target, "kind", "lambda") for target in targets)
        if is_ours and isinstance(source, Name) and source.strip("*"):
            yield from (
                Trigger(kind, str(source)) for kind in _EVENT_SOURCES if kind in re.split(r"[\W_]", source.kind)
            )
