"""What a project's build files say about where its packages lie."""

import posixpath
import re
from collections.abc import Iterator

from analyzer.program.documents import decoded, parse, rows, table, word

BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")

_PACKAGE_DIR = re.compile(r"package_dir\s*=\s*\{([^}]*)\}")
_PAIR = re.compile(r"""["']([\w.]*)["']\s*:\s*["']([^"']*)["']""")


def package_folders(path: str, content: bytes | None) -> Iterator[tuple[str, str]]:
    """Each dotted package with its folder in the repository. The package is empty for a folder that holds packages."""
    project, name = posixpath.split(path)
    read = {"pyproject.toml": _from_pyproject, "setup.cfg": _from_setup_cfg, "setup.py": _from_setup_py}[name]
    for package, folder in read(decoded(content)):
        joined = posixpath.normpath(posixpath.join(project, folder))
        yield package, "" if joined == "." else joined


def _from_pyproject(text: str) -> Iterator[tuple[str, str]]:
    for document in parse(text, "toml"):
        tool = table(document, "tool")
        yield from ((package, word(folder)) for package, folder in table(tool, "setuptools", "package-dir").items())
        roots = [
            *rows(table(tool, "setuptools", "packages", "find").get("where")),
            *(table(each).get("from") for each in rows(table(tool, "poetry").get("packages"))),
            table(tool, "pdm", "build").get("package-dir"),
            table(tool, "uv", "build-backend").get("module-root"),
        ]
        hatch = table(tool, "hatch", "build", "targets", "wheel")
        roots += [posixpath.dirname(word(each).rstrip("/")) for each in rows(hatch.get("packages"))]
        yield from (("", word(root)) for root in roots if word(root))


def _from_setup_cfg(text: str) -> Iterator[tuple[str, str]]:
    for document in parse(text, "ini"):
        for line in word(table(document, "options").get("package_dir")).splitlines():
            package, found, folder = line.partition("=")
            if found:
                yield package.strip(), folder.strip()


def _from_setup_py(text: str) -> Iterator[tuple[str, str]]:
    """Only a literal `package_dir` is read, since the file is never run."""
    for found in _PACKAGE_DIR.finditer(text):
        yield from _PAIR.findall(found[1])
