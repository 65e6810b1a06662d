"""Dynaconf: keys in any letter case, from files with a section for each stage, under environment variables."""

import posixpath
from collections.abc import Iterator

from analyzer.evaluate.domain.values import (
    FALSE,
    TRUE,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Seq,
    Value,
    arguments,
    handle,
    literal,
    options,
    sequence,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, as_default, each_name
from analyzer.libraries.settings.files import Layer, file_layers
from analyzer.program.stages import Stage, stage_of

_KIND = "settings.dynaconf"
_CLASSES = frozenset({"dynaconf.Dynaconf", "dynaconf.LazySettings", "dynaconf.base.LazySettings"})
_READY = "dynaconf.settings"
_LANGUAGES = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".json": "json"}
_READY_ARGUMENTS = arguments(
    (), {"environments": TRUE, "settings_files": sequence(Const(f"settings{suffix}") for suffix in _LANGUAGES)}
)


class Dynaconf(Library):
    subjects = (*_CLASSES, _READY, _KIND)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._layers: dict[Value | None, list[Layer]] = {}

    def knows(self, package: str) -> bool:
        return package == "dynaconf"

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._load(frame, arguments) if callee.name in _CLASSES else None
        held = callee.receiver if type(callee) is Member and callee.name == "get" else callee
        if type(held) is not Handle or held.kind != _KIND:
            return None
        return self._each(frame, held, arguments.get(0, "key"), arguments.get(1, "default"))

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is External and receiver.name == _READY:
            receiver = self._load(frame, _READY_ARGUMENTS)
        if type(receiver) is not Handle or receiver.kind != _KIND:
            return None
        return Member(receiver, name) if name == "get" else self._read(frame, receiver, name, None)

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self._each(frame, receiver, key, None) if type(receiver) is Handle and receiver.kind == _KIND else None

    def _load(self, frame: Frame, given: Arguments) -> Handle:
        made = sequence([Const(frame.module.id), given])
        if made not in self._layers:
            self._layers[made] = list(_layers(frame, given))
        prefix = given.get(None, "envvar_prefix") or Const("DYNACONF")
        return handle(_KIND, {"made": made, "prefix": prefix})

    def _each(self, frame: Frame, held: Handle, key: Value | None, default: Value | None) -> Value:
        return each_name(frame, key, default, lambda name: self._read(frame, held, name, default))

    def _read(self, frame: Frame, held: Handle, name: str, default: Value | None) -> Value:
        path = ".".join(filter(None, (literal(held.get("path")), name.lower())))
        found = [(stage, _at(node, path)) for stage, node in reversed(self._layers.get(held.get("made"), []))]
        if any(isinstance(node, dict) for _, node in found):
            return handle(_KIND, {**dict(held.fields), "path": Const(path)})
        own = path.replace(".", "__").upper()
        variable = self._catalog.variable(frame.module, "_".join(filter(None, (literal(held.get("prefix")), own))))
        values = [(Stage.ANY, each) for each in variable.options]
        # `@format` and its like start a value that Dynaconf computes.
        values += [(stage, Const(node)) for stage, node in found if isinstance(node, str) and node[:1] != "@"]
        return self._catalog.setting(self._catalog.scope(frame.module), own, values + as_default(default))


def _layers(frame: Frame, given: Arguments) -> Iterator[Layer]:
    files = given.get(None, "settings_files", "settings_file") or sequence(())
    by_stage = (given.get(None, "environments") or FALSE) != FALSE
    for path in (each for item in (files.items if type(files) is Seq else [files]) for each in options(item)):
        language = _LANGUAGES.get(posixpath.splitext(literal(path) or "")[1])
        for stage, document in file_layers(frame, path, language) if language else ():
            if by_stage and isinstance(document, dict):
                yield from ((stage_of(title), section) for title, section in document.items())
            else:
                yield stage, document


def _at(node: object, path: str) -> object:
    for key in path.split("."):
        entries = node.items() if isinstance(node, dict) else ()
        node = next((value for name, value in entries if str(name).lower() == key), None)
    return node
