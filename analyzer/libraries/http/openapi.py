"""Routes that an OpenAPI document declares, as Connexion serves them: each operation names the function behind it."""

import posixpath
import re
from collections.abc import Iterator
from functools import reduce
from typing import cast

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import NONE, Arguments, Func, ModuleRef, Value, literal
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.http.routes import serve
from analyzer.libraries.http.urls import VERBS, route_path
from analyzer.libraries.http.views import innermost
from analyzer.program.documents import decoded, parse, rows, table, word
from analyzer.program.stages import Stage, stage_of

_DECLARES = re.compile(rb"""(?:openapi|swagger|operationId)["']? *:""")
_CONTROLLERS = ("x-openapi-router-controller", "x-swagger-router-controller")
_ORIGIN = re.compile(r"^(?:\w+:)?//[^/]*")
_TEMPLATE_VARIABLE = re.compile(r"\{\{[^{}]*\}\}")


class OpenApiRoutes(Library):
    subjects = (".add_api",)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._base_paths: dict[str, str] = {}
        """The base path that the code gives each document, by the name of its file."""

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method == "add_api" and (base := literal(arguments.get(None, "base_path"))):
            for each in spellings(arguments.get(0, "specification") or NONE):
                self._base_paths[posixpath.basename(pattern(each))] = base
        return None

    def finish(self) -> None:
        for path in self.world.tree.paths if any(map(_imports_connexion, self.world.modules())) else ():
            if path.endswith((".yaml", ".yml", ".json")) and stage_of(path) is not Stage.TEST:
                content = self.world.tree.read(path) or b""
                if _DECLARES.search(content):
                    # Connexion fills the document in as a Jinja template.
                    text = _TEMPLATE_VARIABLE.sub("", decoded(content))
                    for document in parse(text, "json" if path.endswith(".json") else "yaml"):
                        self._serve(document, self._base_paths.get(posixpath.basename(path)))

    def _serve(self, document: object, given_base: str | None) -> None:
        servers = [word(table(each).get("url")) for each in rows(table(document).get("servers"))]
        base = given_base or _ORIGIN.sub("", next(iter(servers), word(table(document).get("basePath"))))
        for path, verb, name in _operations(document):
            code = self._function(name)
            if code and code.function.module.tree is self.world.tree:
                site = code.function.module, code.function.node.line
                serve(self.world, site, verb, route_path(f"{base}/{path}"), code, "openapi.route")

    def _function(self, dotted: str) -> Func | None:
        """A name may be relative to a package that the resolver is given, so its end is enough to find a module."""
        parts = dotted.split(".")
        for end in range(len(parts) - 1, 0, -1):
            suffix = "." + ".".join(parts[:end])
            modules = [each for each in self.world.modules() if f".{each.name}".endswith(suffix)]
            for module in sorted(modules, key=lambda each: len(each.name)):
                found = reduce(self.world.scratch(module).attribute, parts[end:], cast(Value, ModuleRef(module)))
                if type(function := innermost(found)) is Func:
                    return function
        return None


def _imports_connexion(module: ModuleInfo) -> bool:
    return any(each.module.partition(".")[0] == "connexion" for each in (module.node.imports if module.node else ()))


def _operations(document: object) -> Iterator[tuple[str, str, str]]:
    """Each path and verb, with the dotted name of its function."""
    for path, item in table(document, "paths").items():
        for verb in VERBS:
            if operation := table(item, verb.lower()):
                controller = next((word(operation[key]) for key in _CONTROLLERS if key in operation), "")
                name = word(operation.get("operationId"))
                yield path, verb, f"{controller}.{name}".lstrip(".") if name else _by_convention(path, verb, controller)


def _by_convention(path: str, verb: str, controller: str) -> str:
    """`RestyResolver` takes `GET /pets` for `pets.search`, and `GET /pets/{id}` for `pets.get`."""
    segments = [each for each in path.split("/") if each]
    module = controller or ".".join(each.replace("-", "_") for each in segments if "{" not in each)
    is_collection = verb == "GET" and bool(segments) and "{" not in segments[-1]
    return f"{module}.{'search' if is_collection else verb.lower()}"
