"""Which of a repository's files are its product, and which are tests or other people's code."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from analyzer.sources import kinds
from analyzer.sources.snapshot import Snapshot

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:_*tests?_*|testdata|(?:unit|integration|functional|e2e|acceptance|smoke|regression)[_-]?tests?"
    r"|tests?[_-](?:unit|integration|functional|e2e))/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|conftest|tests?_[^/]*|[^/]*_tests?)\.py$")
_RUN_BY_NAME = re.compile(r"(?:^|/)(?:management/commands|migrations|versions|dags)/[^/]+$")
_TEST_CODE = re.compile(rb"^\s*(?:(?:import|from) +(?:pytest|unittest|django\.test)\b|class +Test)", re.MULTILINE)
_TEST_CASE = re.compile(
    rb"^\s*(?:(?:async +)?def +test|class +\w+\([\w.]*Test|(?:import|from) +(?:mock|factory|hypothesis|locust)\b)",
    re.MULTILINE,
)
# A shebang, a main guard, or a loop, a `with` or a method call at the top level.
_SCRIPT = re.compile(rb"\A#!|^(?:if +__name__ *==|for |with |print\(|main\(|\w+\.(?:execute|run)\w*\()", re.MULTILINE)
_OTHER_TEST_FOLDER = re.compile(r"(?:^|/)(?:spec|e2e|cypress|__mocks__|__fixtures__|testing|test[_-]?(?:data|utils))/")
_OTHER_TEST_FILE = re.compile(r"(?:[._-](?:tests?|spec|cy)|[a-z](?:Tests?|Spec|IT))\.\w+$|(?:^|/)tests?[._-][^/]*$")
_OTHER_TEST_CODE = re.compile(
    rb"\b(?:describe|it|test|expect|context)[ (]+[\"'`A-Z]|\bassert|@Test|\[(?:Test|Fact|Theory)|func Test|TestCase"
)
_ENTRY_POINT = re.compile(rb"^@(?:\w+\.)*(?:task|shared_task|actor|route|get|post|put|delete|command)\b", re.MULTILINE)
_VENDOR_FOLDER = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|third[_-]?party|3rd[_-]?party|build/lib)/", re.IGNORECASE)
_UBIQUITOUS = re.compile(
    r"/(certifi|idna|urllib3|six|dateutil|pytz|chardet|charset_normalizer|typing_extensions|markupsafe|jmespath|"
    r"pyparsing|packaging|bs4)(?:/__init__)?\.py$"
)
_MIN_UBIQUITOUS = 3
_LIBRARY_FOLDER = re.compile(r"(?:^|/)_?(?:libs?|libraries|ext\w*|deps|dependencies|packages?|python|modules)/$")
_SHEBANG = re.compile(rb"#![^\n]{0,200}(?:python|uv run)")
_APPLICATION_FILES = ("apps.py", "models.py", "views.py", "urls.py", "routes.py", "router.py", "tasks.py")


@dataclass
class Selection:
    """Which of a repository's `total` Python and SQL files are scanned."""

    product: list[str] = field(default_factory=list)
    if_imported: set[str] = field(default_factory=set)
    """Skipped, unless product code imports them."""
    vendored: dict[str, str] = field(default_factory=dict)
    """The files taken for other people's code, each with the folder that suggests so."""
    total: int = 0


def select(snapshot: Snapshot, skip: Sequence[str], only: Sequence[str], *, include_tests: bool) -> Selection:
    sources = [path for path in snapshot.paths if kinds.is_source(path) or _is_script(path, snapshot)]
    selection = Selection(total=len(sources))
    if only:
        selection.product = [path for path in sources if path in only]
        return selection
    skipped, present = kinds.patterns(skip), set(sources)
    copied = _copied_packages(sources)
    for path in sources:
        verdict = skipped.check_file(path).include if skip else None
        if verdict or snapshot.links.get(path) in present:
            continue
        if verdict is False:
            selection.product.append(path)
        elif folder := _vendor_folder(path, present) or next((v for v in copied if path.startswith(v)), ""):
            selection.vendored[path] = folder
            # A file like `shop/vendor/prices.py` may be the product's own code, so it is scanned if imported.
            if folder.count("/") > 1 and "/" not in path.removeprefix(folder):
                selection.if_imported.add(path)
        elif not include_tests and is_test(path, snapshot.get):
            selection.if_imported.add(path)
        else:
            selection.product.append(path)
    return selection


def _is_script(path: str, snapshot: Snapshot) -> bool:
    """A Python program with no extension, as cron jobs often are."""
    if path not in snapshot.executables or "." in path.rpartition("/")[2]:
        return False
    return bool(_SHEBANG.match(snapshot.get(path) or b""))


def _copied_packages(sources: Sequence[str]) -> list[str]:
    """Folders that `pip install --target` filled, recognised by several very common packages in them."""
    held: dict[str, set[str]] = defaultdict(set)
    for path in sources:
        if found := _UBIQUITOUS.search(path):
            held[path[: found.start() + 1]].add(found[1])
    return [
        folder for folder, names in held.items() if len(names) >= _MIN_UBIQUITOUS and _LIBRARY_FOLDER.search(folder)
    ]


def _vendor_folder(path: str, present: set[str]) -> str:
    found = _VENDOR_FOLDER.search(path)
    folder = path[: found.end()] if found else ""
    return "" if not folder or any(folder + name in present for name in _APPLICATION_FILES) else folder


def is_test(path: str, read: Callable[[str], bytes | None]) -> bool:
    if _TEST_FOLDER.search(path):
        return True
    if not _TEST_FILE.search(path):
        return False
    # A script, command, migration, task or route may be named like a test. Nothing imports it, so its content decides.
    content = read(path) or b""
    if _RUN_BY_NAME.search(path) or _ENTRY_POINT.search(content):
        return bool(_TEST_CODE.search(content))
    return _holds_a_test(path, content) or not _SCRIPT.search(content)


def _holds_a_test(path: str, content: bytes) -> bool:
    if not kinds.is_python(path):
        return bool(_OTHER_TEST_CODE.search(content))
    return path.endswith("conftest.py") or bool(_TEST_CODE.search(content) or _TEST_CASE.search(content))


def searchable(
    snapshot: Snapshot,
    paths: Sequence[str],
    selection: Selection,
    skip: Sequence[str],
    only: Sequence[str],
    *,
    include_tests: bool,
) -> list[str]:
    """The paths, in any language, that are the product. A file that is only named like a test is among them."""
    product, skipped = set(selection.product), kinds.patterns(skip)
    vendored = tuple(set(selection.vendored.values()))
    present = set(snapshot.paths)

    @cache
    def holds_tests(folder: str) -> bool:
        inside = (path for path in snapshot.paths if path.startswith(folder) and kinds.is_python(path))
        return any(_holds_a_test(path, snapshot.get(path) or b"") for path in inside)

    def is_product(path: str) -> bool:
        verdict = skipped.check_file(path).include if skip else None
        if verdict is not None:
            return not verdict
        if path in snapshot.links or path.startswith(vendored) or _vendor_folder(path, present):
            return False
        if include_tests:
            return True
        if folder := _TEST_FOLDER.search(path) or _OTHER_TEST_FOLDER.search(path):
            # A product may be about tests, and have its routes or tasks in a folder of that name.
            is_candidate = kinds.is_python(path) and not holds_tests(path[: folder.end()])
            return is_candidate and bool(_ENTRY_POINT.search(snapshot.get(path) or b""))
        is_named_so = _TEST_FILE.search(path) or _OTHER_TEST_FILE.search(path)
        return not (is_named_so and _holds_a_test(path, snapshot.get(path) or b""))

    return [path for path in paths if path in product or (path in only if only else is_product(path))]
