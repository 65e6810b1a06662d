"""What a repository's deployment files give its code: environment variables, services, and serverless handlers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from analyzer import limits
from analyzer.flows.bindings import Binding
from analyzer.flows.scan_result import Unread
from analyzer.program import deployment_containers as containers
from analyzer.program import deployment_functions as functions
from analyzer.program.databricks import read_databricks
from analyzer.program.deployment_services import Environment, Generated, Handler, Services, Variable, around, expanded
from analyzer.program.documents import decoded, parse, table, word
from analyzer.program.helm.charts import Charts
from analyzer.program.stages import Stage
from analyzer.program.terraform.workloads import Workloads, read_terraform
from analyzer.program.tree import Tree

_EXAMPLE_WORD = r"(?:example|sample|template|tmpl|dist|defaults?)"
_EXAMPLE = re.compile(
    rf"\.?env(?:[._-][\w-]+)*?[._-]{_EXAMPLE_WORD}(?:[._-][\w-]+)?|[\w.-]+\.env\.{_EXAMPLE_WORD}"
    rf"|(?:[\w.-]*[._-])?{_EXAMPLE_WORD}\.env",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(r".*\.(?:ya?ml|template)|.*(?:template|cloudformation|cfn|stack).*\.json", re.IGNORECASE)
_DEPLOYS = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:services|kind|functions|configMapGenerator) *:"
    rb"|AWS::(?:(?:Serverless|Lambda)::Function|SNS::|SQS::Queue)",
    re.MULTILINE,
)
# Helm's and Jinja's templates are not expected to parse.
_TEMPLATED = re.compile(rb"\{[{%]|<%")
PLACEHOLDER = re.compile(
    r"<|\{\{|^\[.*\]$|^(?:x{3,}|\.{3}|todo|tbd|none|null|placeholder)$|(?:change|replace|fill)[_ -]?(?:me|this|it)"
    r"|(?:^|[/._ -])your[_ -]|[_ -]here$",
    re.IGNORECASE,
)


class Deployment:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths = tree.paths
        self._examples = cache(self._read_example)
        self.scope = cache(self._scope)
        self.unread: list[Unread] = []
        """The deployment files that were needed and could not be parsed."""

    def values(self, name: str, path: str, *, with_examples: bool = True) -> list[tuple[Stage, Variable]]:
        """What the files that most closely govern some code set a variable to, nearest production first."""
        given = [each for each in self._variables.get(name.upper(), []) if with_examples or each[0].weight < 2]
        places = list(around(path))
        for place in places if given else ():
            if found := [(environment.stage, value) for environment, value in given if environment.governs == place]:
                return found
        if not given or not self._governed.isdisjoint(places):
            return []
        # Code that services share has a value only if they agree on it.
        found = [(environment.stage, value) for environment, value in given if environment.shipped in places]
        return found if len({value for stage, value in found if stage is found[0][0]}) == 1 else []

    def scope_of_variable(self, name: str, path: str) -> str:
        """Functions of one template that all mean one resource by a variable are one service as to that variable."""
        own = {value for _, value in self.values(name, path)}
        if len(own) == 1 and isinstance(resource := own.pop(), Generated) and resource.stack:
            given = self._variables[name.upper()]
            if all(value == resource for environment, value in given if environment.shipped == resource.stack):
                return resource.stack if self._services.are_several else ""
        return self.scope(path)

    @cached_property
    def _governed(self) -> set[str]:
        """The folders and files that a workload is known to run."""
        return {each.governs for each in self._environments if each.shipped not in (None, each.governs)}

    def _scope(self, path: str) -> str:
        """The folder of the service that a file is in, where the repository has several."""
        return self._services.holding(path) if self._services.are_several else ""

    def hosts(self, path: str) -> list[str]:
        """The names under which the repository's other services reach some code."""
        return sorted(host for place in around(path) for host in self._hosts.get(place, ()))

    @cached_property
    def _hosts(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for path, document in self._documents:
            for folder, host in containers.compose_hosts(path, document, self._services):
                found[folder].add(host)
        return found

    @cached_property
    def handlers(self) -> list[Handler]:
        return [handler for _, handler in self._functions if handler]

    @cached_property
    def bindings(self) -> list[Binding]:
        declared = (each for path, document in self._documents for each in functions.read_bindings(path, document))
        return sorted({*declared, *self._terraform.bindings})

    @cached_property
    def _documents(self) -> list[tuple[str, object]]:
        found = []
        for path in self._paths:
            if (
                _TEMPLATE.fullmatch(path)
                and self._folders.stage(path) is not Stage.TEST
                and not path.startswith(".github/")
            ):
                content = self._tree.read(path) or b""
                if _DEPLOYS.search(content):
                    language = "json" if content.lstrip().startswith(b"{") else "yaml"
                    documents = parse(decoded(content), language)
                    found += [(path, document) for document in documents]
                    if not documents and len(content) <= limits.DOCUMENT_LENGTH and not _TEMPLATED.search(content):
                        reason = f"not plain {language.upper()}, so the settings in it are unknown"
                        self.unread.append(Unread(self._tree.name, path, reason))
        return found

    @cached_property
    def _terraform(self) -> Workloads:
        return read_terraform(self._tree, self._folders, self.unread)

    @cached_property
    def _declared_functions(self) -> list[functions.Function]:
        found = list(self._terraform.functions)
        for path, document in self._documents:
            found += functions.read_cloudformation(path, self._folders.stage(path), document)
            if "provider" in table(document):
                found += functions.read_serverless(path, self._folders.stage(path), document)
        return found

    @cached_property
    def _functions(self) -> list[tuple[functions.Function, Handler | None]]:
        return [(each, functions.handler_of(each, self._services)) for each in self._declared_functions]

    @cached_property
    def _folders(self) -> Services:
        """As far as paths alone tell."""
        return Services(self._paths, (path for path in self._tree.scanned if path.endswith(".py")))

    @cached_property
    def _services(self) -> Services:
        services = self._folders
        for path, document in self._documents:
            for service in table(document, "services").values():
                if built := containers.compose_folder(path, service):
                    services.add(built[0])
        for function in self._declared_functions:
            services.add(function.folder)
        services.settle()
        return services

    @cached_property
    def _variables(self) -> dict[str, list[tuple[Environment, Variable]]]:
        found = defaultdict(list)
        for environment in self._environments:
            for name, value in environment.variables.items():
                if value and not PLACEHOLDER.search(word(value)):
                    found[name.upper()].append((environment, value))
        return found

    @cached_property
    def _environments(self) -> list[Environment]:
        counted = (each for each in self._read_environments() if each.stage is not Stage.TEST)
        return sorted(counted, key=lambda each: (each.stage, each.weight))

    def _read_environments(self) -> Iterator[Environment]:
        services = self._services
        for function, handler in self._functions:
            yield from functions.environments_of(function, handler)
        yield from containers.read_kubernetes(self._documents, services)
        yield from Charts(self._tree, services, self.unread).environments()
        yield from self._terraform.jobs
        yield from read_databricks(self._tree)
        for each in self._terraform.containers:
            folder = services.running(each.path, *each.names) if each.code is None else each.code
            if folder is not None:
                yield Environment(folder, each.variables, each.stage, 0, "")
        for path, document in self._documents:
            yield from containers.read_compose(path, document, services, self._standing_in)
        for path in self._paths:
            name = posixpath.basename(path)
            if _EXAMPLE.fullmatch(name):
                yield Environment(self._governed_by_example(path), self._examples(path), services.stage(path), 2)
            elif "dockerfile" in name.lower().split(".") and not name.endswith(".py"):
                yield from containers.read_dockerfile(path, decoded(self._tree.read(path)), services)

    def _governed_by_example(self, path: str) -> str:
        """`env/orders.env.example` is for the service `orders`."""
        services = self._services
        name = re.sub(rf"(?i)\b(?:env|{_EXAMPLE_WORD})\b", "", posixpath.basename(path)).strip("._-")
        folder = posixpath.dirname(path)
        if not name and folder in services.with_code:
            return folder
        found = services.running(path, name, posixpath.basename(folder))
        return folder if found is None else found

    def _standing_in(self, path: str) -> dict[str, str]:
        folder, name = posixpath.split(path)
        examples = (each for each in self._example_paths.get(folder, ()) if _stands_for(each, name))
        return {key: value for each in examples for key, value in self._examples(each).items()}

    @cached_property
    def _example_paths(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            if _EXAMPLE.fullmatch(posixpath.basename(path)):
                found[posixpath.dirname(path)].append(path)
        return found

    def _read_example(self, path: str) -> dict[str, str]:
        variables: dict[str, str] = {}
        for document in parse(decoded(self._tree.read(path)), "env"):
            for name, value in table(document).items():
                variables[name] = expanded(word(value), variables)
        return variables


def _stands_for(example: str, name: str) -> bool:
    own = posixpath.basename(example)
    return own == name or re.sub(rf"(?i)[._-]?{_EXAMPLE_WORD}", "", own).strip(".") == name.strip(".")
