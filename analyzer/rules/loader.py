"""Reads rule files. Any fault is an `InputError` that names the file and the rule."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from analyzer.errors import InputError
from analyzer.program.tree import Tree
from analyzer.rules.book import RuleBook
from analyzer.rules.location import builtin_folder
from analyzer.rules.rule import IGNORE, SECTIONS, Rule, parse_ignored, parse_rule
from analyzer.rules.templates import RuleError

RuleFile = tuple[str, bytes]
"""A file's name, for messages, and its content."""

_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`")


def rule_book(files: Iterable[RuleFile] = ()) -> RuleBook:
    """The built-in rules and the user's."""
    return _rule_book(tuple(dict.fromkeys(files)))


@lru_cache(maxsize=8)
def _rule_book(files: tuple[RuleFile, ...]) -> RuleBook:
    return RuleBook([*_builtin_rules(), *(rule for name, data in files for rule in _parse_file(name, data, False))])


@cache
def _builtin_rules() -> list[Rule]:
    return [rule for name, data in files_at(builtin_folder()) for rule in _parse_file(name, data, True)]


def files_at(path: Path) -> list[RuleFile]:
    """A rule file, or those of a folder."""
    paths = sorted(each for each in path.rglob("*") if _is_rule_file(each.name)) if path.is_dir() else [path]
    if not paths:
        raise InputError(f"{path}: no rule file (*.toml) in this folder")
    try:
        return [(str(each), each.read_bytes()) for each in paths]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


def configured_files(tree: Tree) -> Iterator[RuleFile]:
    """What `rules` names for a repository. A relative path is inside it."""
    for given in tree.config.rules:
        if Path(given).is_absolute():
            yield from files_at(Path(given))
            continue
        wanted = Path(given.replace("\\", "/")).as_posix()
        folder = "" if wanted == "." else f"{wanted}/"
        inside = [path for path in tree.paths if path.startswith(folder) and _is_rule_file(path.rpartition("/")[2])]
        for path in inside or [wanted]:
            data = tree.read(path)
            if data is None:
                raise InputError(
                    f"{tree.name}: `rules` names {given}, which is no rule file or folder in the repository"
                )
            yield f"{tree.name}/{path}", data


def _is_rule_file(name: str) -> bool:
    return name.lower().endswith(".toml") and name not in ("dfg.toml", "pyproject.toml")


def _parse_file(file: str, data: bytes, builtin: bool) -> Iterator[Rule]:
    tables = _tables(file, data)
    if not tables:
        raise InputError(f"{file}: it holds no rules")
    for section, entries in tables.items():
        if section == IGNORE and isinstance(entries, dict):
            yield from (parse_ignored(file, name, methods, builtin) for name, methods in entries.items())
            continue
        if section not in SECTIONS or not isinstance(entries, dict):
            raise InputError(f"{file}: unknown table `{section}`; {_hint(section, [*SECTIONS, IGNORE], 'tables')}")
        for name, rows in entries.items():
            for row in rows if isinstance(rows, list) else [rows]:
                try:
                    yield parse_rule(file, section, name, msgspec.convert(row, SECTIONS[section]), builtin)
                except RuleError as error:
                    raise InputError(f"{file}: rule `{name}`: {error}") from None
                except msgspec.ValidationError as error:
                    raise InputError(f"{file}: rule `{name}`: {_explain(str(error), section, name, row)}") from None


def _tables(file: str, data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8, which TOML requires; save it again as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None


def _explain(message: str, section: str, name: str, row: Any) -> str:
    unknown = _UNKNOWN_KEY.fullmatch(message)
    if not unknown or unknown[1] not in row:
        return message.replace("`$.", "`")
    if isinstance(row[unknown[1]], dict) and "call" in row[unknown[1]]:
        return f'a name with a dot needs quotes: "{name}.{unknown[1]}"'
    return f"unknown key `{unknown[1]}`; {_hint(unknown[1], SECTIONS[section].__struct_fields__, 'keys')}"


def _hint(word: str, known: Iterable[str], plural: str) -> str:
    near = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"did you mean `{near[0]}`?" if near else f"the {plural} are {', '.join(known)}"
