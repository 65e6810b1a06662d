"""Environment variables: `os.environ`, and the libraries that read it for the code."""

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Seq,
    Value,
    handle,
    literal,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.libraries.settings.catalog import SettingCatalog, as_default, each_name

_ENVIRON = External("os.environ")
_READER = "settings.reader"
_GETTERS = frozenset({"os.getenv", "os.environ.get", "os.environ.setdefault", "os.environ.pop"})
_SAME_AS_ENVIRON = frozenset({"os.environ.copy", "dotenv.dotenv_values", "dotenv.main.dotenv_values"})
# Where each takes its default, when called; django-environ and Starlette take a cast first.
_READERS = {
    "environ.Env": 2,
    "environ.FileAwareEnv": 2,
    "environ.environ.Env": 2,
    "starlette.config.Config": 2,
    "environs.Env": 1,
    "decouple.Config": 1,
    "decouple.AutoConfig": 1,
}
_READY_READERS = frozenset({"decouple.config", "environs.env"})
_TEXT_METHODS = frozenset({"str", "url", "path", "get", "get_value"})
_PACKAGES = frozenset({"environ", "environs", "decouple", "dotenv"})


class Environment(Library):
    subjects = (*_GETTERS, *_SAME_AS_ENVIRON, *_READERS, *_READY_READERS, _READER)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog

    def knows(self, package: str) -> bool:
        return package in _PACKAGES

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            return self._call_named(frame, callee.name, arguments)
        if type(callee) is Handle and callee.kind == _READER:
            return self._read_with(frame, callee, arguments, 2 if callee.get("casts") else 1)
        if type(callee) is Member and type(reader := callee.receiver) is Handle and reader.kind == _READER:
            if callee.name in _TEXT_METHODS:
                return self._read_with(frame, reader, arguments, 2 if callee.name.startswith("get") else 1)
            if callee.name == "prefixed":
                prefix = concat([reader.get("prefix") or EMPTY, arguments.get(0, "prefix") or EMPTY])
                return handle(_READER, {**dict(reader.fields), "prefix": prefix})
        return None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return self._read(frame, key, None) if type(receiver) is External and receiver == _ENVIRON else None

    def _call_named(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name in _GETTERS:
            return self._read(frame, given.find(0, "key"), given.get(1, "default", "value"))
        if name in _SAME_AS_ENVIRON:
            return _ENVIRON
        if name in _READERS:
            fields = {f"default {key}": default for key, value in given.keywords if (default := _declared(value))}
            fields["prefix"] = given.get(None, "env_prefix", "prefix") or EMPTY
            return handle(_READER, fields | ({"casts": Const(True)} if _READERS[name] == 2 else {}))
        reader, _, method = name.rpartition(".")
        if name in _READY_READERS or (reader in _READY_READERS and method in _TEXT_METHODS):
            return self._read(frame, given.find(0, "option", "name"), given.get(1, "default"))
        return None

    def _read_with(self, frame: Frame, reader: Handle, given: Arguments, default_at: int) -> Value:
        key = given.find(0, "var", "key", "name", "option") or NONE
        default = given.get(default_at, "default") or reader.get(f"default {literal(key)}")
        return self._read(frame, concat([reader.get("prefix") or EMPTY, key]), default)

    def _read(self, frame: Frame, key: Value | None, default: Value | None) -> Value:
        return each_name(
            frame, key, default, lambda name: self._catalog.variable(frame.module, name, as_default(default))
        )


def _declared(scheme: Value) -> Value | None:
    """The default in django-environ's `Env(NAME=(str, "default"))`."""
    return scheme.items[1] if type(scheme) is Seq and len(scheme.items) == 2 else None
