"""JSON, YAML, TOML and INI files that the code loads: each string in one is a setting, named by its keys."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from analyzer import limits
from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Handle,
    Member,
    Seq,
    Value,
    arguments,
    derived,
    handle,
    literal,
    mapping,
    options,
    past_limit,
    possibilities,
    sequence,
)
from analyzer.evaluate.library import Frame, Library
from analyzer.evaluate.python.paths import FILE
from analyzer.libraries.settings.catalog import SettingCatalog, Staged, as_default, each_name
from analyzer.program.configuration_keys import PRIVATE_FILE
from analyzer.program.deployment import PLACEHOLDER
from analyzer.program.documents import parse, table
from analyzer.program.stages import Stage, is_stage, stage_of

_LOADERS = {
    **dict.fromkeys(("json.load", "json.loads", "ujson.load", "ujson.loads", "orjson.loads"), "json"),
    **dict.fromkeys(("yaml.load", "yaml.safe_load", "yaml.full_load", "yaml.unsafe_load"), "yaml"),
    **{f"{package}.{name}": "toml" for package in ("tomllib", "tomli", "toml") for name in ("load", "loads")},
}
_PARSERS = frozenset(f"configparser.{name}ConfigParser" for name in ("", "Raw", "Safe"))
_INI = "settings.ini"
_HOLE = re.compile(r"\$\{[^}]*\}|\*")
_VARIABLE = re.compile(r"\$\{(?:env:|oc\.env:)?([A-Z_][A-Z\d_]*)(?:(?::-?|,)([^}]*))?\}")

Layer = tuple[Stage, object]
"""A part of one file, and the stage that the file or a section around that part is for."""

_TOO_MANY = past_limit("SETTINGS_ENTRIES", "its configuration file has too many entries")


class ConfigurationFiles(Library):
    subjects = (*_LOADERS, *_PARSERS, _INI)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog
        self._loaded: dict[tuple[ModuleInfo, Value, str], Value | None] = {}
        self._read_by: dict[Value | None, dict[Value, list[Layer]]] = defaultdict(dict)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            if callee.name in _LOADERS and (source := arguments.get(0, "stream", "fp")):
                return self._load(frame, source, _LOADERS[callee.name], is_path=callee.name == "toml.load")
            if callee.name in _PARSERS:
                return handle(_INI, {"parser": Const(f"{frame.module.id}:{frame.line}")})
        elif type(callee) is Member and type(parser := callee.receiver) is Handle and parser.kind == _INI:
            return self._call_parser(frame, parser, callee.name, arguments)
        return None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        if type(receiver) is not Handle or receiver.kind != _INI:
            return None
        if section := receiver.get("section"):
            return self._option(frame, receiver, section, key, None)
        return handle(_INI, {"parser": receiver.need("parser"), "section": key})

    def _load(self, frame: Frame, source: Value, language: str, is_path: bool) -> Value | None:
        is_file = type(source) is Handle and source.kind == FILE
        if source.deps:
            return derived(source) if is_file else None
        if not is_file and not is_path and literal(source) is None:
            return None
        key = frame.module, source, language
        if key not in self._loaded:
            if is_file or is_path:
                layers = file_layers(frame, source.need("path") if type(source) is Handle else source, language)
            else:
                layers = [(Stage.ANY, each) for each in parse(literal(source) or "", language)]
            self._loaded[key] = self._merged(frame.module, layers, "") if layers else None
        return self._loaded[key]

    def _merged(self, module: ModuleInfo, layers: Sequence[Layer], name: str) -> Value:
        tables = [(stage, node) for stage, node in layers if isinstance(node, dict)]
        if tables:
            return self._merged_tables(module, tables, name)
        lists = [node for _, node in sorted(layers, key=lambda layer: layer[0]) if isinstance(node, list)]
        if lists:
            items = [self._merged(module, [(Stage.ANY, item)], name) for item in lists[0][: limits.SETTINGS_ENTRIES]]
            if len(lists[0]) > limits.SETTINGS_ENTRIES:
                items.append(_TOO_MANY)
            return sequence(items, exact=False)
        values = [(stage, self._text(module, node)) for stage, node in layers if isinstance(node, str)]
        return self._catalog.setting(self._catalog.scope(module), name, values) if values and name else RUN_TIME

    def _merged_tables(self, module: ModuleInfo, tables: Sequence[tuple[Stage, dict[str, object]]], name: str) -> Value:
        """Whichever stage's section the code picks, it gets the values of all."""
        written = list(dict.fromkeys(key for _, node in tables for key in node))
        keys = written[: limits.SETTINGS_ENTRIES]
        stages = [key for key in keys if is_stage(key)]
        entries: dict[Value, Value] = {}
        if len(stages) > 1:
            sections = [(stage_of(key), node[key]) for _, node in tables for key in stages if key in node]
            shared = self._merged(module, [each for each in sections if each[0] is not Stage.TEST], name)
            entries = dict.fromkeys(map(Const, stages), shared)
        for key in keys:
            if Const(key) not in entries:
                inner = [(stage, node[key]) for stage, node in tables if key in node]
                entries[Const(key)] = self._merged(module, inner, f"{name}.{key}" if name else key)
        if len(written) > len(keys):
            entries[_TOO_MANY] = _TOO_MANY
        return mapping(entries.items(), exact=False)

    def _text(self, module: ModuleInfo, text: str) -> Value:
        """Loaders commonly fill in `${NAME}` and `${NAME:-default}`. `<your-bucket>` is no value."""
        # A statement or a template may hold the same signs.
        if (" " not in text or text.startswith("<")) and PLACEHOLDER.search(text):
            return NONE
        pieces = _VARIABLE.split(text)
        parts: list[str | Value] = [pieces[0]]
        for name, default, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            parts += [self._catalog.variable(module, name, as_default(Const(default))), following]
        return concat(parts)

    def _call_parser(self, frame: Frame, parser: Handle, method: str, given: Arguments) -> Value | None:
        first, section = given.get(0, "filenames", "f", "section", "option"), parser.get("section")
        if first is None:
            return None
        if method == "get" and section:
            return self._option(frame, parser, section, first, given.get(1, "fallback"))
        if method == "get":
            return self._option(frame, parser, first, given.get(1, "option"), given.get(None, "fallback"))
        if method not in ("read", "read_file", "readfp"):
            return None
        frame.needs_text(first)
        for source in options(frame.element(first) if type(first) is Seq else first):
            path = source.need("path") if type(source) is Handle else source
            self._read_by[parser.get("parser")][path] = file_layers(frame, path, "ini")
        return NONE

    def _option(self, frame: Frame, parser: Handle, section: Value, key: Value | None, default: Value | None) -> Value:
        if section.deps:
            return derived(section, key or NONE, default or NONE)
        if not self._read_by[parser.get("parser")]:
            self.world.run_mentions(".read")
        layers = [layer for each in self._read_by[parser.get("parser")].values() for layer in each]
        wanted = {literal(each) for each in possibilities(section)}
        by_stage = all(name is None or is_stage(name) for name in wanted)
        prefix = "" if by_stage else f"{min(filter(None, wanted))}."

        def read(name: str) -> Value:
            values: list[Staged] = []
            for stage, document in reversed(layers):
                for title in table(document):
                    text = table(document, title).get(name.lower())
                    if isinstance(text, str) and (title in wanted or (by_stage and is_stage(title))):
                        values.append((stage_of(title) if is_stage(title) else stage, self._text(frame.module, text)))
            return self._catalog.setting(self._catalog.scope(frame.module), prefix + name, values + as_default(default))

        return each_name(frame, key, default, read)


def file_layers(frame: Frame, path: Value, language: str) -> list[Layer]:
    layers: list[Layer] = []
    for name in dict.fromkeys(_candidates(frame, path)):
        base = posixpath.basename(name)
        if stage_of(base) is not Stage.TEST and not PRIVATE_FILE.search(base):
            texts = (literal(_content(frame, each)) for each in _with_examples(name))
            layers += [(stage_of(base), each) for each in parse(next(filter(None, texts), ""), language)[:1]]
    return layers


def _candidates(frame: Frame, path: Value) -> Iterator[str]:
    """The files that a path may be: `config/{env}.yaml` is that of each stage."""
    for name in map(pattern, spellings(path, settings=True)):
        if not _HOLE.search(posixpath.basename(name)):
            yield name
    for folder, base in (posixpath.split(pattern(each)) for each in spellings(path)):
        if _HOLE.search(base) and not base.endswith(("*", "}")):
            glob = Const(posixpath.join(folder, _HOLE.sub("*", base)))
            found = frame.element(frame.call(External("glob.glob"), arguments([glob])))
            names = filter(None, map(literal, options(found)))
            yield from (name for name in names if stage_of(posixpath.basename(name)) is not Stage.ANY)


def _with_examples(name: str) -> Iterator[str]:
    """A file that is kept out of the repository often has an example in its place."""
    yield name
    stem, suffix = posixpath.splitext(name)
    for word in ("example", "sample", "dist", "template"):
        yield from (f"{stem}.{word}{suffix}", f"{name}.{word}")


def _content(frame: Frame, name: str) -> Value:
    opened = frame.call(External("builtins.open"), arguments([Const(name)]))
    return frame.call(frame.attribute(opened, "read"), NO_ARGUMENTS)
