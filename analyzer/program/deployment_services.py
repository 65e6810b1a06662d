"""The services of a repository, and what its deployment files say about them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from analyzer import limits
from analyzer.program.stages import Stage, stage_of

_MARKER = re.compile(
    r"Dockerfile.*|.*\.[Dd]ockerfile|pyproject\.toml|setup\.py|requirements\.(?:txt|in)|Pipfile|Procfile|manage\.py"
    r"|serverless\.ya?ml|samconfig\.toml|\.?env[._-](?:example|sample|template|dist)|lambda_function\.py"
)
_GROUPS = frozenset({"services", "microservices", "lambdas", "functions"})
_PROGRAMS = frozenset({"app.py", "main.py", "handler.py", "index.py", "server.py"})
_SOURCES = frozenset({"src", "app", "source"})
_FILLER = re.compile(r"^(?:svc|service)(?=.)|(?<=.)(?:svc|service|srv|deployment|deploy)$")
# Each line of a file can double the one before.
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?[-=]([^{}]*)|:?\?[^{}]*)?\}|\((\w+)\)|([A-Za-z_]\w*))")


class Generated(Struct, frozen=True):
    """A resource whose name is made up when it is deployed, known by its key in the template."""

    key: str
    stack: str
    """The template's folder."""


Variable = str | Generated


class Environment(Struct, frozen=True):
    """Variables that one file gives the code in a folder (`""` for all) or in one file."""

    governs: str
    variables: Mapping[str, Variable]
    stage: Stage
    weight: int
    """Within a stage: 0 for what deploys, 1 for Compose and images, 2 for examples."""
    shipped: str | None = None
    """A wider folder whose shared code is deployed with it."""


class Trigger(Struct, frozen=True):
    kind: str
    name: str
    method: str = ""


class Handler(Struct, frozen=True):
    """A function that a serverless platform calls."""

    name: str
    path: str
    function: str
    triggers: tuple[Trigger, ...]


def around(path: str) -> Iterator[str]:
    """A path, then the folders above it, ending with the repository's own."""
    while path:
        yield path
        path = posixpath.dirname(path)
    yield ""


def beside(path: str, relative: str) -> str:
    """What a file means by a relative path."""
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
    return "" if joined == "." else joined


def says_something(value: str) -> bool:
    """Whether more of it is known than a scheme and separators, as is not so of `gs://*`."""
    return bool(value.rpartition("://")[2].strip("*-_./: "))


def expanded(text: str, known: Mapping[str, object]) -> str:
    """With `${NAME}`, `${NAME:-default}` and `$(NAME)` filled in; empty if one has no value."""
    missing = False

    def fill(match: re.Match[str]) -> str:
        nonlocal missing
        value = known.get(match[1] or match[3] or match[4]) or match[2]
        missing |= not isinstance(value, str) or "$" in value or len(value) > limits.SETTING_LENGTH
        return "" if missing else str(value)

    filled = _VARIABLE.sub(fill, text)
    return "" if missing else filled


class Services:
    """Folders that are built or deployed on their own."""

    def __init__(self, paths: Iterable[str], sources: Iterable[str]) -> None:
        self.files = frozenset(sources)
        self.with_code = {folder for path in self.files for folder in around(posixpath.dirname(path))}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for folder in sorted(self.with_code - {""}, key=lambda folder: (folder.count("/"), folder)):
            self._by_name[_bare(posixpath.basename(folder))].append(folder)
        marked = {
            folder
            for folder, name in map(posixpath.split, paths)
            if _MARKER.fullmatch(name) and not (name.endswith(".py") and self._is_in_package(folder))
        }
        self._presumed: set[str] = set()
        self.folders = marked & self.with_code
        groups = {folder for folder in self.with_code if posixpath.basename(folder) in _GROUPS and "/" not in folder}
        groups = {group for group in groups if f"{group}/__init__.py" not in self.files}
        self.folders |= {folder for folder in self.with_code if folder and posixpath.dirname(folder) in groups}

    def _alike(self) -> set[str]:
        """Folders side by side that each have a program of the same name: `orders/handler.py`, `users/handler.py`."""
        siblings = defaultdict(list)
        for folder, name in map(posixpath.split, self.files):
            if folder and name in _PROGRAMS and not self._is_in_package(folder):
                siblings[posixpath.dirname(folder), name].append(folder)
        return {folder for folders in siblings.values() if len(folders) > 1 for folder in folders}

    def add(self, folder: str) -> None:
        if folder in self.with_code:
            self.folders.add(folder)

    def settle(self) -> None:
        """A service's `src` is that service, and so a repository that is only `backend/` has one."""
        self._presumed = {folder for folder in self._alike() if not self.holding(folder)}
        self.folders |= self._presumed
        self.folders -= {
            folder
            for folder in self.folders
            if posixpath.basename(folder) in _SOURCES and posixpath.dirname(folder) in self.folders
        }
        if all(map(self.holding, self.files)):
            self.folders.discard("")

    def holding(self, path: str) -> str:
        return next((folder for folder in around(path) if folder in self.folders), "")

    @property
    def are_several(self) -> bool:
        return len(self.folders) > 1

    def named(self, *names: str) -> str | None:
        """The folder that a workload's or an image's name stands for: `acme/orders-service:2` for `orders`."""
        # A name may spell out a whole path, as `billing_eu_export` does for `export/billing/eu`.
        spelled = [folder for name in names for folder in sorted(self.folders) if _words(name) == _words(folder)]
        if spelled and "/" in spelled[0]:
            return spelled[0]
        wanted = [_bare(name.rpartition("/")[2].partition(":")[0]) for name in names if name]
        for name in wanted:
            folders = self._by_name.get(name, [])
            if found := [folder for folder in folders if folder in self.folders] or [
                folder for folder in folders if not self._is_in_package(folder)
            ]:
                return found[0]
        for name in wanted:
            own = {folder: _bare(posixpath.basename(folder)) for folder in sorted(self.folders) if folder}
            found = [folder for folder, bare in own.items() if name.startswith(bare) or name.endswith(bare)]
            if len(found) == 1:
                return found[0]
        return None

    def _is_in_package(self, folder: str) -> bool:
        return f"{posixpath.dirname(folder)}/__init__.py" in self.files

    def running(self, path: str, *names: str) -> str | None:
        """The code of a workload in a deployment file. Among several services, one with a strange name has none."""
        folder = self.governed_by(path)
        named = self.named(*names)
        if named and (named in self.folders or not self._is_one_service(folder)) and folder in around(named):
            return named
        return folder if self._is_one_service(folder) else named

    def _is_one_service(self, folder: str) -> bool:
        """Whether it holds one at most, or most of its code is its own: `docs/` may have requirements too."""
        inner = [each for each in self._sizes if each != folder and folder in around(each)]
        return len(set(inner) - self._presumed) < 2 or self._sizes[folder] > sum(self._sizes[each] for each in inner)

    @cached_property
    def _sizes(self) -> Counter[str]:
        return Counter(map(self.holding, self.files))

    def stage(self, path: str) -> Stage:
        """A deployment file's. The folders of code around it are named after their service, not after a stage."""
        return stage_of(path.removeprefix(self.governed_by(path)))

    def governed_by(self, path: str) -> str:
        """The nearest folder around a deployment file that holds any code."""
        return next((each for each in around(posixpath.dirname(path)) if each in self.with_code), "")


def _words(name: str) -> list[str]:
    return sorted(re.findall(r"[a-z0-9]+", name.lower()))


def _bare(name: str) -> str:
    return _FILLER.sub("", re.sub(r"[\W_]", "", name.lower()))
