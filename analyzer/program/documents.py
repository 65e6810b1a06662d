"""Reads configuration formats as plain data. What cannot be read gives nothing: it is not the code under analysis."""

import configparser
import io
import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

import yaml
from dotenv.parser import parse_stream
from yaml.composer import Composer

from analyzer import limits

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F][\da-fA-F]{2}")
"""An escape for which libyaml would refuse the whole file."""
_Reader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _ShallowComposer(Composer):
    """Stops early, since the scanner is very slow on deep nesting, and libyaml's own composer may crash on it."""

    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth += 1
        if self.depth > limits.DOCUMENT_NESTING:
            raise RecursionError
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Loader(_ShallowComposer, _Reader):  # type: ignore[misc, valid-type]
    """Keeps every scalar as text, and turns CloudFormation's `!Ref x` into its long form."""

    def __init__(self, stream: str) -> None:
        _Reader.__init__(self, stream)
        Composer.__init__(self)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        if not node.tag.startswith("!"):
            return None if node.tag.endswith(":null") else value
        return {"Ref" if node.tag == "!Ref" else f"Fn::{node.tag[1:]}": value}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        found = {"null" if key is None else key: value for key, value in super().construct_mapping(node, deep).items()}
        merged = found.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            found = table(other) | found
        return found


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(?:~|null|)$"), ["~", "n", ""])


def _ini(text: str) -> list[object]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes="#"
    )
    try:
        parser.read_file(text.splitlines())
    except AttributeError:
        # Before Python 3.13, this is how it refuses an indented line under a key with no value.
        return []
    return [{name: {key: word(value).strip("\"'") for key, value in each.items()} for name, each in parser.items()}]


def _dotenv(text: str) -> list[object]:
    return [{binding.key: binding.value for binding in parse_stream(io.StringIO(text)) if binding.key}]


_READERS: dict[str, Callable[[str], list[object]]] = {
    "json": lambda text: [json.loads(text)],
    "yaml": lambda text: list(yaml.load_all(_SURROGATE.sub(" ", text), _Loader)),
    "toml": lambda text: [tomllib.loads(text)],
    "ini": _ini,
    "env": _dotenv,
}


def decoded(content: bytes | None) -> str:
    """Settings that were pasted from a web page have non-breaking spaces, which would join a key to its value."""
    return (content or b"").decode("utf-8-sig", "replace").replace("\xa0", " ")


def language_of(suffix: str) -> str:
    """The language that `parse` takes for a file name's ending, given without its dot."""
    return {"yml": "yaml", "cfg": "ini", "conf": "ini"}.get(suffix, suffix)


def parse(text: str, language: str) -> list[object]:
    """The documents of a file in `json`, `yaml`, `toml`, `ini` or `env`."""
    if len(text) > limits.DOCUMENT_LENGTH:
        return []
    try:
        documents = _READERS[language](text.removeprefix("\ufeff"))
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error):
        return []
    return documents if _is_modest(documents) else []


def _is_modest(documents: list[object]) -> bool:
    """YAML's aliases let a few lines stand for millions of values."""
    level, seen = documents, 0
    for _ in range(limits.DOCUMENT_NESTING):
        inner: list[object] = []
        for node in level:
            inner += node.values() if isinstance(node, dict) else rows(node)
            if seen + len(inner) > limits.DOCUMENT_VALUES:
                return False
        if not inner:
            return True
        level, seen = inner, seen + len(inner)
    return False


def table(node: object, *keys: str) -> dict[str, object]:
    """The mapping under a path of keys; empty if anything else is there."""
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}


def rows(node: object) -> list[object]:
    return node if isinstance(node, list) else []


def word(node: object) -> str:
    return node if isinstance(node, str) else ""
