"""Digests of our own code and of the rules, so that a change to either leaves stale cache entries behind."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from analyzer import limits
from analyzer.errors import InputError
from analyzer.rules.location import builtin_folder
from analyzer.sources.cache import digest

_PACKAGE = Path(__file__).parent.parent
_DOWNSTREAM = frozenset({"check", "cli", "diff", "impact", "logs", "trace", "views"})
"""Packages that an analysis never imports."""


@cache
def lowering_version() -> str:
    # Only the limits that `syntax/` reads, so that a change to another does not have every file parsed again.
    settings = (sys.version_info[:2], limits.PYTHON_NESTING, limits.OPERATOR_CHANGES, limits.QUOTED_ANNOTATION_LENGTH)
    return digest(_contents(_PACKAGE.glob("syntax/**/*.py")), metadata.version("libcst"), str(settings))


@cache
def analysis_version() -> str:
    code = (path for path in _PACKAGE.rglob("*.py") if path.relative_to(_PACKAGE).parts[0] not in _DOWNSTREAM)
    libraries = map(metadata.version, ("sqlglot", "pyyaml", "python-dotenv"))
    return digest(lowering_version(), _contents(code), rules_digest([str(builtin_folder())]), *libraries)


def rules_digest(locations: Iterable[str]) -> str:
    """A digest of the content of rule files, which does not change when their folder moves.

    A relative path names a repository's own rules. Only the path counts here: the analysis records reading the files.
    """
    digests = []
    for location in map(Path, locations):
        if not location.is_absolute():
            digests.append(str(location))
        elif location.exists():
            digests.append(_contents(location.rglob("*.[tT][oO][mM][lL]") if location.is_dir() else [location]))
        else:
            raise InputError(f"{location}: no such rule file or folder")
    return digest(*digests)


def _contents(paths: Iterable[Path]) -> str:
    return digest(*(digest(path.name, path.read_bytes()) for path in sorted(paths)))
