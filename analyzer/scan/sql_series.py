"""Finds migrations outside a folder that is named for them: numbered SQL files that alter tables made elsewhere."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

_VERSIONED = re.compile(r"(.*/)?([^/\d]*)\d[^/]*")
_SAYS_SO = re.compile(r"migrat|upgrade|update|patch|alter|change|schema", re.IGNORECASE)
_TABLE = rb"\s+table\s+(?:only\s+|if\s+(?:not\s+)?exists\s+)*[\"`\[]?([\w.]+)"
_ALTERED, _CREATED = (re.compile(rb"\b" + verb + _TABLE, re.IGNORECASE) for verb in (b"alter", b"create"))
_BUILDS = re.compile(rb"\bcreate" + _TABLE + rb"\S*\s+as\b|\btruncate\s", re.IGNORECASE)
_FEWEST_FILES = 3
_FEWEST_UNNAMED_FILES = 8


def migration_series(candidates: Iterable[str], read: Callable[[str], bytes | None]) -> set[str]:
    """The paths of the migrations among these SQL files.

    The steps of a pipeline are numbered too, and run again and again. They build tables from queries more often than
    they alter one. So a series needs more evidence if neither its folder nor its files are named for changes.
    """
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in candidates:
        if found := _VERSIONED.fullmatch(path):
            groups[found[1] or "", found[2]].append(path)
    migrations: set[str] = set()
    for (folder, prefix), paths in groups.items():
        is_named = _SAYS_SO.search(folder.rstrip("/").rpartition("/")[2] + prefix)
        if len(paths) >= (_FEWEST_FILES if is_named else _FEWEST_UNNAMED_FILES):
            altering = building = 0
            for source in filter(None, map(read, paths)):
                altering += _alters_an_older_table(source)
                building += bool(_BUILDS.search(source))
            if altering * (5 if is_named else 3) >= len(paths) and altering > building * (1 if is_named else 4):
                migrations.update(paths)
    return migrations


def _alters_an_older_table(source: bytes) -> bool:
    return bool({*map(bytes.lower, _ALTERED.findall(source))} - {*map(bytes.lower, _CREATED.findall(source))})
