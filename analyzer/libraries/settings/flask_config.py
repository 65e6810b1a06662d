"""Flask's `app.config`, which Quart shares: what is loaded into it anywhere in a service is known everywhere in it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Instance,
    Map,
    Member,
    ModuleRef,
    Value,
    arguments,
    handle,
    literal,
    mapping,
    possibilities,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, Staged, as_default, each_name
from analyzer.libraries.settings.modules import module_values
from analyzer.libraries.settings.sources import is_settings_module, stage_of_class, stage_of_module
from analyzer.program.stages import Stage, stage_of

APPLICATION = "flask.app"
"""The kind of an application's handle."""

_CONFIG = handle("settings.flask")
_FRAMEWORKS = ("flask", "quart")
_CURRENT = frozenset(f"{package}{module}.current_app" for package in _FRAMEWORKS for module in ("", ".globals"))
_FILLING = (
    re.compile(rb"\bconfig\.(from_(?:object|pyfile|mapping|envvar|file|json|prefixed_env))\b"),
    re.compile(rb"\b(config\.(?:update|setdefault))\("),
    re.compile(rb"\b(config\[[^\]\n]+\] *=)[^=]"),
)


class FlaskConfig(Library):
    subjects = (_CONFIG.kind, ".config")

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._sources: dict[str, dict[Value, None]] = defaultdict(dict)
        self._prefixes: dict[str, None] = {}
        self._chosen_at_run_time: set[str] = set()
        self._loaded = False

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name != "config":
            return None
        if type(receiver) is Handle:
            return _CONFIG if receiver.kind == APPLICATION else None
        return _CONFIG if type(receiver) is External and receiver.name in _CURRENT else None

    def annotated(self, name: str, parameters: object, deps: int) -> Value | None:
        return _CONFIG if name in ("flask.Config", "flask.config.Config") else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self._read(frame, key, None) if self._is_config(receiver, key) else None

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        if not self._is_config(receiver, key):
            return None
        self._add(frame, mapping([(key, value or NONE)]))
        return receiver

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not Member or not self._is_config(callee.receiver, arguments.get(0), callee.name):
            return None
        first, second = arguments.get(0, "obj", "filename", "prefix", "key"), arguments.get(1, "default", "load")
        if callee.name in ("get", "pop"):
            return self._read(frame, first, second)
        if callee.name == "setdefault" and first:
            self._add(frame, mapping([(first, second or NONE)]))
            return self._read(frame, first, second)
        if callee.name == "from_prefixed_env":
            self._prefixes[f"{literal(first) or 'FLASK'}_"] = None
        elif callee.name in ("update", "from_mapping"):
            self._add(frame, mapping((Const(name), value) for name, value in arguments.keywords))
            self._add(frame, first or NONE)
        elif first:
            for source in self._loaded_by(frame, callee.name, first, second):
                self._add(frame, source)
        return NONE

    def _is_config(self, receiver: Value, key: Value | None, method: str = "") -> bool:
        """On an object of unknown type, `config` with a key in capitals is Flask's in a repository that uses it."""
        if type(receiver) is Handle:
            return receiver.kind == _CONFIG.kind
        if type(receiver) is not Member or receiver.name != "config":
            return False
        shaped = method.startswith("from_") or method == "update" or (literal(key) or "").isupper()
        return shaped and self._uses_flask

    @cached_property
    def _uses_flask(self) -> bool:
        imports = (each for module in self.world.modules() if module.node for each in module.node.imports)
        return any(each.module.partition(".")[0] in _FRAMEWORKS for each in imports)

    def _loaded_by(self, frame: Frame, method: str, given: Value, load: Value | None) -> Iterator[Value]:
        frame.needs_text(given)
        if method == "from_object":
            for option in possibilities(given):
                yield from self._objects(frame, option)
        elif method == "from_pyfile":
            for name in spellings(given, settings=True):
                yield from self._files(frame.module, pattern(name))
        elif method in ("from_file", "from_json"):
            opened = frame.call(External("builtins.open"), arguments([given]))
            yield frame.call(load or External("json.load"), arguments([opened]))

    def _objects(self, frame: Frame, given: Value) -> Iterator[Value]:
        if dotted := literal(given):
            yield self.world.resolve(dotted.replace(":", "."), frame.module)
        elif type(given) in (Class, Instance, ModuleRef):
            yield given
        elif given != NONE:
            self._chosen_at_run_time.add(self._catalog.scope(frame.module))

    def _likely_sources(self, near: ModuleInfo) -> Iterator[Value]:
        """What `from_object(os.environ["APP_SETTINGS"])` may load."""
        for module in self._settings_modules:
            if self._catalog.scope(module) == self._catalog.scope(near):
                self.world.lookup(module, "__name__")
                yield from (ModuleRef(module), *map(Class, module.classes))

    @cached_property
    def _settings_modules(self) -> list[ModuleInfo]:
        return [module for module in self.world.modules() if is_settings_module(module)]

    def _files(self, near: ModuleInfo, name: str) -> Iterator[Value]:
        ending = posixpath.basename(name)
        if name.endswith(".py") and not name.endswith("*.py"):
            modules = self._modules_near(near)
            yield from (ModuleRef(each) for each in modules if fnmatchcase(posixpath.basename(each.path), ending))

    def _modules_near(self, near: ModuleInfo) -> list[ModuleInfo]:
        scope = self._catalog.scope(near)
        return [module for module in self.world.modules() if self._catalog.scope(module) == scope]

    def _add(self, frame: Frame, source: Value) -> None:
        if Stage.TEST not in (stage_of_module(frame.module), stage_of(frame.function.name if frame.function else "")):
            for option in possibilities(source):
                frame.needs_text(option)
                self._sources[self._catalog.scope(frame.module)][option] = None

    def _load(self) -> None:
        self._loaded = True
        sources = [self.world.tree.read(module.path) or b"" for module in self.world.modules()]
        sources = [source for source in sources if b"config." in source or b"config[" in source]
        for filling in _FILLING:
            for words in sorted({words for source in sources for words in filling.findall(source)}):
                self.world.run_mentions(words.decode(errors="replace"))

    def _read(self, frame: Frame, key: Value | None, default: Value | None) -> Value:
        if not self._loaded:
            self._load()
        scope = self._catalog.scope(frame.module)
        return each_name(
            frame,
            key,
            default,
            lambda name: self._catalog.setting(scope, name, [*self._values(frame, name), *as_default(default)]),
        )

    def _values(self, frame: Frame, name: str) -> Iterator[Staged]:
        for prefix in self._prefixes:
            yield Stage.ANY, self._catalog.variable(frame.module, prefix + name)
        scope = self._catalog.scope(frame.module)
        # Code that several services share may be run by any of them.
        sources = list(self._sources.get(scope) or (source for each in self._sources.values() for source in each))
        if scope in self._chosen_at_run_time:
            sources = [*self._likely_sources(frame.module), *sources]
        for source in reversed(sources):
            yield from (each for each in self._values_in(frame, source, name) if not each[1].deps)

    def _values_in(self, frame: Frame, source: Value, name: str) -> list[Staged]:
        if type(source) is ModuleRef:
            return module_values(self.world, source.info, name)
        stage, value = Stage.ANY, None
        if type(source) is Map:
            value = source.get(name)
        elif type(source) is Class:
            stage, value = stage_of_class(source.info), source.info.member(name)
        elif type(source) is Instance:
            declared = any(name in cls.annotations for cls in source.cls.mro)
            stage = stage_of_class(source.cls)
            value = frame.attribute(source, name) if declared else frame.plain_attribute(source, name)
        return [] if value is None else [(stage, value)]
