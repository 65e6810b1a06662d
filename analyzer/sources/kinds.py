"""What a file is, told from its path."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from analyzer import limits

_SQL = re.compile(
    r"\.(?:sql|pgsql|psql)(?:\.(?:postgres(?:ql)?|pg|sqlite3?|mysql|mariadb|mssql|oracle|snowflake|bigquery|redshift"
    r"|clickhouse|duckdb|j2|jinja2?|tmpl|tpl|template|in))*$",
    re.IGNORECASE,
)
_ENV_FILE = re.compile(r"(?:^|/)(?:\.env(?:rc|[._-][^/]*)?|[^/]+\.env)$", re.IGNORECASE)
_ENV_EXAMPLE = re.compile(r"example|sample|template|tmpl|\bdist\b|default", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
_INSTALLED = frozenset(
    {"site-packages", "dist-packages", "node_modules", "__pypackages__", ".tox", ".nox", ".eggs", ".venv"}
    | {".ipynb_checkpoints"}
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta/history", "bin/activate_this.py")


def is_python(path: str) -> bool:
    return path.endswith(".py")


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_sql(path: str) -> bool:
    return bool(_SQL.search(path))


def is_source(path: str) -> bool:
    return is_python(path) or is_notebook(path) or is_sql(path)


def size_limit(path: str) -> int:
    if path.endswith("manifest.json"):
        return limits.MANIFEST_BYTES
    if is_notebook(path):
        return limits.NOTEBOOK_BYTES
    return limits.SQL_FILE_BYTES if is_sql(path) else limits.FILE_BYTES


def holds_secrets(path: str) -> bool:
    """Whether it is a real `.env` file, and not an example such as `.env.example`."""
    found = _ENV_FILE.search(path)
    return found is not None and not _ENV_EXAMPLE.search(found[0])


def fits_a_row(text: str) -> bool:
    """Whether a TSV field can hold it."""
    return not _UNPRINTABLE.search(text)


def is_environment(folder: Path) -> bool:
    return folder.name in _INSTALLED or any(os.path.exists(folder / marker) for marker in _ENVIRONMENT_MARKERS)


def outside_environments(paths: Sequence[str]) -> Iterator[str]:
    environments = tuple(
        path.removesuffix(marker) for marker in _ENVIRONMENT_MARKERS for path in paths if path.endswith(f"/{marker}")
    )
    return (path for path in paths if not path.startswith(environments) and _INSTALLED.isdisjoint(path.split("/")))


def patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    """Compiles `.gitignore` patterns. An invalid line is skipped, as git does."""
    spec = GitIgnoreSpec([], backend="simple")
    for line in lines:
        with suppress(ValueError, re.error):
            spec = GitIgnoreSpec([*spec.patterns, *GitIgnoreSpec.from_lines([line]).patterns], backend="simple")
    return spec
