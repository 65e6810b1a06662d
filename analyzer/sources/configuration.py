"""Loading and merging `dfg.toml`."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from analyzer.config import Accepted, Component, Config, Policy, RepositoryConfig, StatedFlows
from analyzer.errors import InputError
from analyzer.sources.kinds import fits_a_row

FILE_NAME = "dfg.toml"

_Section = TypeVar("_Section", bound=RepositoryConfig)
_SHAPES: dict[str, type[msgspec.Struct]] = {
    "": Config,
    "repos": RepositoryConfig,
    "policy": Policy,
    "flows": StatedFlows,
    "names": StatedFlows,
    "accept": Accepted,
    "components": Component,
}
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(?P<key>.*?)`(?: - at `\$\.(?P<table>\w+).*`)?")


def parse_config(data: bytes, label: str) -> Config:
    """`label` names the file in errors. Paths of rules stay as they were written."""
    try:
        table = tomllib.loads(data.decode(json.detect_encoding(data)))
        _allow_short_forms(table)
        config = msgspec.convert(table, Config)
    except UnicodeDecodeError:
        raise InputError(f"{label}: not UTF-8, which TOML requires; save it again as UTF-8") from None
    except RecursionError:
        raise InputError(f"{label}: nested too deeply") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{label}: {_explain(str(error))}") from None
    except ValueError as error:
        raise InputError(f"{label}: {error}") from None
    for name in (*config.aliases, *config.aliases.values()):
        if ":" not in name:
            raise InputError(f"{label}: `{name}` under `aliases` needs its kind, as in `db:{name}` or `s3:{name}`")
    for entry in (entry for section in (config, *config.repos.values()) for entry in (*section.flows, *section.names)):
        _check_stated(entry, label)
    return config


def _check_stated(entry: StatedFlows, label: str) -> None:
    if not entry.reads and not entry.writes:
        raise InputError(f"{label}: the entry for `{entry.function}` needs `reads` or `writes`")
    if not re.fullmatch(r"\w*", entry.operation):
        raise InputError(f"{label}: the `operation` for `{entry.function}` must be one word, such as `INSERT`")
    for name in (*entry.reads, *entry.writes):
        if not re.fullmatch(r"[A-Za-z][\w-]*:\S.*", name.strip()) or not fits_a_row(name):
            raise InputError(f"{label}: {name!r} for `{entry.function}` needs a kind and a name, as in `db:orders`")


def _allow_short_forms(table: dict[str, Any]) -> None:
    """Lets `SHARD = 3` and `storage.bucket = "a"` do without more quotes, and `reads = "db:a"` without brackets."""
    repos = table.get("repos")
    for section in [table, *(repos.values() if isinstance(repos, dict) else ())]:
        if isinstance(section, dict) and isinstance(settings := section.get("settings"), dict):
            section["settings"] = dict(_flattened(settings))
        for entries in (section.get("flows"), section.get("names")) if isinstance(section, dict) else ():
            for entry in (each for each in entries if isinstance(each, dict)) if isinstance(entries, list) else ():
                entry.update({key: [entry[key]] for key in ("reads", "writes") if isinstance(entry.get(key), str)})


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value) if isinstance(value, int | float) else value


def _explain(message: str) -> str:
    unknown = _UNKNOWN_KEY.fullmatch(message)
    if not unknown:
        return message.replace("`$.", "`")
    table = unknown["table"] or ""
    known = _SHAPES.get(table, Config).__struct_fields__
    near = difflib.get_close_matches(unknown["key"].lower(), known, n=1)
    hint = f"did you mean `{near[0]}`?" if near else f"the keys are {', '.join(known)}"
    return f"unknown key `{unknown['key']}`{f' under `{table}`' if table else ''}; {hint}"


def load_config(path: Path) -> Config:
    """Loads the `dfg.toml` of a whole system, and makes the paths of its rules and environments absolute."""
    try:
        config = parse_config(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None

    def anchored(section: _Section) -> _Section:
        rules = [str((path.parent / rule).resolve()) for rule in section.rules]
        python = section.python and os.path.abspath(path.parent / os.path.expanduser(section.python))
        return msgspec.structs.replace(section, rules=rules, python=python)

    return msgspec.structs.replace(anchored(config), repos={key: anchored(each) for key, each in config.repos.items()})


def merge(shape: type[_Section], layers: Iterable[RepositoryConfig]) -> _Section:
    """Lists add up. For text and for a table's keys, the later layer wins."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for field in shape.__struct_fields__:
            value = getattr(layer, field, None)
            if isinstance(value, list):
                earlier = merged.get(field, [])
                merged[field] = earlier + [item for item in value if item not in earlier]
            elif isinstance(value, dict):
                merged[field] = merged.get(field, {}) | value
            elif value:
                merged[field] = value
    return shape(**merged)


def system_wide(config: Config) -> Config:
    """The keys of a repository's own file that apply to the whole system."""
    keys = set(Config.__struct_fields__) - {*RepositoryConfig.__struct_fields__, "repos"}
    return Config(**{key: getattr(config, key) for key in keys})


def for_repository(system: Config, own: RepositoryConfig, names: Iterable[str]) -> RepositoryConfig:
    """Merges the system's defaults, the repository's own file and the system's `[repos.NAME]`. The later one wins."""
    names = list(dict.fromkeys(names))
    # The system's file lies above the repositories, so its patterns may start with one's name.
    rooted = [
        f"/{pattern[len(name) + 1 :]}" if pattern[len(name) + 1 :] else "*"
        for pattern in system.skip
        for name in names
        if pattern.startswith((f"{name}/", f"{name}:"))
    ]
    sections = [system.repos[name] for name in names if name in system.repos]
    return merge(RepositoryConfig, [system, RepositoryConfig(skip=rooted), own, *sections])
