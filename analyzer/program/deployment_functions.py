"""The functions of SAM, CloudFormation and Serverless Framework templates: their variables, code and triggers."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from analyzer import limits
from analyzer.flows.bindings import Binding
from analyzer.program.deployment_bindings import in_cloudformation
from analyzer.program.deployment_services import Environment, Generated, Handler, Services, Trigger, Variable, beside
from analyzer.program.documents import rows, table, word
from analyzer.program.stages import Stage

_NAMES = ("TableName", "QueueName", "TopicName", "BucketName", "DeliveryStreamName", "Name")
_FUNCTIONS = ("AWS::Serverless::Function", "AWS::Lambda::Function")
_SOURCES = {"sqs": "Queue", "sns": "Topic", "kinesis": "Stream", "dynamodb": "Stream", "s3": "Bucket"}
_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_ARN = re.compile(r"arn:[^:]*:(\w+):[^:]*:[^:]*:(?:(?:table|stream)/)?([^/]+)")
# Only the last part of an ARN or a queue's URL names anything.
_PSEUDO = {"AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com", "AWS::Region": "*", "AWS::AccountId": "*"}


class Function(Struct, frozen=True):
    name: str
    folder: str
    handler: str
    variables: Mapping[str, Variable]
    triggers: tuple[Trigger, ...]
    stage: Stage
    shipped: str
    """The template's folder, where its layers lie."""


class _Template:
    """Works out the values that need nothing from outside the file."""

    def __init__(self, path: str, document: object, resources: Mapping[str, object]) -> None:
        self.folder = posixpath.dirname(path)
        self._document = document
        self.resources = resources
        self._known: dict[str, Variable] = {}

    def variables(self, given: Mapping[str, object]) -> dict[str, Variable]:
        return {key: self.value(value) for key, value in given.items()}

    def text(self, node: object) -> str:
        return word(self.value(node))

    def value(self, node: object) -> Variable:
        if isinstance(node, str):
            return self._filled(node, {})
        function, argument = next(iter(table(node).items()), ("", None))
        first, *rest = rows(argument) or [argument]
        if function in ("Ref", "Fn::GetAtt"):
            return self._named(word(first).partition(".")[0])
        if function == "Fn::Sub":
            return self._filled(word(first), table(rest[0]) if rest else {})
        if function == "Fn::Join" and rest:
            parts = [self.text(part) for part in rows(rest[0])]
            return word(first).join(parts) if all(parts) else ""
        return ""

    def _named(self, key: str) -> Variable:
        if key not in self._known:
            self._known[key] = ""
            self._known[key] = self._find(key)
        return self._known[key]

    def _find(self, key: str) -> Variable:
        if key in self.resources:
            properties = table(self.resources, key, "Properties")
            return next(filter(None, (self.text(properties.get(name)) for name in _NAMES)), Generated(key, self.folder))
        if key.startswith("self:"):
            *above, last = key.removeprefix("self:").split(".")
            return self.value(table(self._document, *above).get(last))
        if key == "sls:stage":
            return self._named("self:provider.stage")
        parameter = table(self._document, "Parameters", key)
        if parameter.get("NoEcho") or word(parameter.get("Type")).startswith("AWS::SSM"):
            return ""
        return word(parameter.get("Default")) or _PSEUDO.get(key, "")

    def _filled(self, text: str, given: Mapping[str, object]) -> Variable:
        for _ in range(limits.SETTING_PLACEHOLDERS):
            match = _PLACEHOLDER.search(text)
            if match is None:
                return text
            choices = (self._choice(each.strip(), given) for each in match[1].split(","))
            value = next(filter(None, choices), "")
            if match[0] == text:
                return value
            if not word(value) or len(text) > limits.SETTING_LENGTH:
                break
            text = text.replace(match[0], word(value))
        return ""

    def _choice(self, key: str, given: Mapping[str, object]) -> Variable:
        if key[:1] in ("'", '"'):
            return key.strip("'\"")
        return self.value(given[key]) if key in given else self._named(key if ":" in key else key.partition(".")[0])

    def trigger(self, kind: str, source: object) -> Iterator[Trigger]:
        name = self.text(source)
        if arn := _ARN.match(name):
            kind, name = arn[1], arn[2]
        elif not kind:
            argument = next(iter(table(source).values()), "")
            key = word((rows(argument) or [argument])[0]).partition(".")[0]
            kind = word(table(self.resources, key).get("Type")).lower().removeprefix("aws::").partition(":")[0]
        if name and kind in _SOURCES:
            yield Trigger(kind, name)


def read_cloudformation(path: str, stage: Stage, document: object) -> Iterator[Function]:
    template = _Template(path, document, table(document, "Resources"))
    shared = table(document, "Globals", "Function")
    for key, resource in template.resources.items():
        if table(resource).get("Type") not in _FUNCTIONS:
            continue
        own = table(resource, "Properties")
        properties = shared | own
        code = properties.get("CodeUri") or properties.get("Code") or table(resource, "Metadata").get("DockerContext")
        variables = table(shared, "Environment", "Variables") | table(own, "Environment", "Variables")
        triggers = [*_sam_events(template, table(own, "Events")), *_mapped_sources(template, key)]
        if not table(code).get("ZipFile") and template.text(properties.get("Runtime"))[:6] in ("", "python"):
            folder, handler = beside(path, word(code)), word(properties.get("Handler"))
            values = template.variables(variables)
            yield Function(key, folder, handler, values, tuple(triggers), stage, template.folder)


def read_bindings(path: str, document: object) -> Iterator[Binding]:
    resources = table(document, "Resources") or table(document, "resources", "Resources")
    return in_cloudformation(resources, _Template(path, document, resources).value)


def _sam_events(template: _Template, events: Mapping[str, object]) -> Iterator[Trigger]:
    for event in map(table, events.values()):
        kind, properties = word(event.get("Type")).lower(), table(event, "Properties")
        if kind in ("api", "httpapi"):
            yield Trigger("http", template.text(properties.get("Path")), word(properties.get("Method")))
        elif kind in _SOURCES:
            yield from template.trigger(kind, properties.get(_SOURCES[kind]))


def _mapped_sources(template: _Template, function: str) -> Iterator[Trigger]:
    for resource in map(table, template.resources.values()):
        if resource.get("Type") == "AWS::Lambda::EventSourceMapping":
            target = next(iter(table(resource, "Properties", "FunctionName").values()), "")
            if word((rows(target) or [target])[0]).partition(".")[0] == function:
                yield from template.trigger("", table(resource, "Properties").get("EventSourceArn"))


def read_serverless(path: str, stage: Stage, document: object) -> Iterator[Function]:
    template = _Template(path, document, table(document, "resources", "Resources"))
    shared = table(document, "provider", "environment")
    folder = template.folder
    yield Function("", folder, "", template.variables(shared), (), stage, folder)
    for name, function in table(document, "functions").items():
        events = (pair for event in rows(table(function).get("events")) for pair in table(event).items())
        triggers = tuple(trigger for kind, event in events for trigger in _serverless_event(template, kind, event))
        variables = template.variables(shared | table(function, "environment"))
        code = beside(path, word(table(function).get("module")))
        yield Function(name, code, word(table(function).get("handler")), variables, triggers, stage, folder)


def _serverless_event(template: _Template, kind: str, event: object) -> Iterator[Trigger]:
    details = table(event)
    if kind in ("http", "httpApi"):
        method, _, path = word(event).partition(" ")
        yield Trigger("http", template.text(details.get("path", path)), word(details.get("method", method)))
    elif kind in _SOURCES or kind == "stream":
        source = details.get("topicName") or details.get("arn") or details.get("bucket") or event
        yield from template.trigger(word(details.get("type")) if kind == "stream" else kind, source)


def handler_of(function: Function, services: Services) -> Handler | None:
    """Code that a template packages from elsewhere is looked for under the template's folder."""
    module, _, name = function.handler.rpartition(".")
    relative = f"{module.replace('.', '/').strip('/')}.py"
    path = posixpath.join(function.folder, relative)
    if path not in services.files:
        inside = posixpath.join(function.folder if function.folder in services.with_code else "", "")
        found = [each for each in services.files if each.startswith(inside) and f"/{each}".endswith(f"/{relative}")]
        if len(found) != 1:
            return None
        [path] = found
    return Handler(function.name, path, name, function.triggers)


def environments_of(function: Function, handler: Handler | None) -> Iterator[Environment]:
    """Functions that share a folder of code differ at least in their handler's file."""
    places = [handler.path, posixpath.dirname(handler.path)] if handler else []
    if handler or not function.handler:
        for place in dict.fromkeys([*places, function.folder]):
            yield Environment(place, function.variables, function.stage, 0, function.shipped)
