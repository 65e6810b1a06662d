"""What a project's build files say about where its packages lie. A file that cannot be parsed says nothing."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")

_HATCH_WHEEL = ("hatch", "build", "targets", "wheel")
_PACKAGE_DIR = re.compile(r"package_dir\s*=\s*(?:\{([^}]*)\}|dict\(([^)]*)\))")
_PAIR = re.compile(r"""(["'][\w.]*["']|\w+)\s*:\s*(["'][^"']*["']|\w+)\s*(?:,|$)""")
_CONSTANT = re.compile(r"""^(\w+) *= *["']([^"']*)["']""", re.MULTILINE)


def package_folders(path: str, content: bytes | None) -> Iterator[tuple[str, str]]:
    """Each dotted package with its folder in the repository. The package is empty for a folder that holds packages."""
    project, name = posixpath.split(path)
    read = {"pyproject.toml": _from_pyproject, "setup.cfg": _from_setup_cfg, "setup.py": _from_setup_py}[name]
    declared: list[tuple[str, str]] = []
    with suppress(ValueError, RecursionError, configparser.Error):
        declared += read((content or b"").decode("utf-8-sig", "replace"))
    for package, folder in declared:
        joined = posixpath.normpath(posixpath.join(project, folder))
        yield package, "" if joined == "." else joined


def _from_pyproject(text: str) -> Iterator[tuple[str, str]]:
    tool = tomllib.loads(text).get("tool")
    for folders in _under(tool, "setuptools", "package-dir"):
        pairs = folders.items() if isinstance(folders, dict) else ()
        yield from ((package, folder) for package, folder in pairs if isinstance(folder, str))
    for sources in (*_under(tool, "hatch", "build", "sources"), *_under(tool, *_HATCH_WHEEL, "sources")):
        renamed = sources if isinstance(sources, dict) else {str(sources): ""}
        texts = (
            (folder, name) for folder, name in renamed.items() if isinstance(folder, str) and isinstance(name, str)
        )
        yield from ((name.strip("/").replace("/", "."), folder) for folder, name in texts)
    for each in _under(tool, "poetry", "packages"):
        if isinstance(each, dict) and isinstance(to := each.get("to"), str):
            yield to.replace("/", "."), str(each.get("from", ""))
    hatch = _under(tool, *_HATCH_WHEEL, "packages")
    roots = [
        *_under(tool, "setuptools", "packages", "find", "where"),
        *_under(tool, "poetry", "packages", "from"),
        *_under(tool, "pdm", "build", "package-dir"),
        *_under(tool, "uv", "build-backend", "module-root"),
        *(posixpath.dirname(each.rstrip("/")) for each in hatch if isinstance(each, str)),
    ]
    yield from (("", root) for root in roots if isinstance(root, str))


def _under(node: Any, *keys: str) -> list[Any]:
    """The values under a path of keys. A list on the way stands for each of its items."""
    if isinstance(node, list):
        return [value for item in node for value in _under(item, *keys)]
    if not keys:
        return [node]
    return _under(node[keys[0]], *keys[1:]) if isinstance(node, dict) and keys[0] in node else []


def _from_setup_cfg(text: str) -> Iterator[tuple[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    parser.read_file(text.splitlines())
    for line in parser.get("options", "package_dir", fallback="").splitlines():
        package, found, folder = line.partition("=")
        if found:
            yield package.strip(), folder.strip()


def _from_setup_py(text: str) -> Iterator[tuple[str, str]]:
    """Only a `package_dir` of literals and constants is read, since the file is never run."""
    constants = dict(_CONSTANT.findall(text))
    for found in _PACKAGE_DIR.finditer(re.sub("#.*", "", text)):
        for pair in _PAIR.findall(found[1] or re.sub(r"(\w+)\s*=", r'"\1":', found[2] or "")):
            package, folder = (each[1:-1] if each[0] in "'\"" else constants.get(each) for each in pair)
            if package is not None and folder is not None:
                yield package, folder
