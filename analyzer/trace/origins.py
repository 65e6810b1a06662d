"""Says who made an access, from the frames that the agent saw."""

import re
from functools import lru_cache
from typing import NamedTuple

from analyzer.flows.flow import NO_DETAILS, Details
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.nodes import ANONYMOUS
from analyzer.trace.agent.stacks import TESTS
from analyzer.trace.places import File, Repositories

Places = tuple[tuple[str, int, str], ...]

_UNNAMED_SCOPE = re.compile(r"\.<\w+>")


class _Frame(NamedTuple):
    file: File
    line: int
    function: str

    def seen_from(self, repo: str) -> Location:
        return Location("" if self.file.repo == repo else self.file.repo, self.file.path, self.line)


class Origin(NamedTuple):
    code: CodeNode
    path: str = ""
    """Empty when a framework acted on its own."""
    line: int = 0
    details: Details = NO_DETAILS
    repos: frozenset[str] = frozenset()
    """Those whose code was running."""


class Origins:
    def __init__(self, repositories: Repositories, *, include_tests: bool) -> None:
        self._repositories = repositories
        self._include_tests = include_tests
        self.saw_tests = False
        self.of = lru_cache(maxsize=1 << 16)(self._of)

    def _of(self, places: Places, built: Places, root: str) -> Origin | None:
        """None for what tests do themselves, since a scan leaves tests out."""
        stack, builders = self._frames(places), self._frames(built)
        self.saw_tests |= root == TESTS or bool(stack and stack[-1].file.is_test)
        by_tests = not self._include_tests and (stack[0].file.is_test if stack else root == TESTS)
        if not self._include_tests:
            builders = [frame for frame in builders if not frame.file.is_test]
            # A file that product code calls may be no test, whatever its name.
            keeps_innermost = stack and not (by_tests and stack[-1].file.is_test)
            stack = stack[:1] + [frame for frame in stack[1:] if not frame.file.is_test] if keeps_innermost else []
        # A query that a template or a test runs belongs to the code that built it.
        if stack := stack or builders[:1]:
            return _origin(stack, builders, by_tests=by_tests)
        code = CodeNode(f"app:{root}" if root else ANONYMOUS)
        return None if by_tests else Origin(code, details=Details(framework=True))

    def _frames(self, places: Places) -> list[_Frame]:
        file = self._repositories.file
        # Outermost first, so that a script's folder is known before the folders that it imports from.
        frames = [_Frame(file(name), line, _UNNAMED_SCOPE.sub("", function)) for name, line, function in places[::-1]]
        return list(dict.fromkeys(frames[::-1]))


def _origin(stack: list[_Frame], builders: list[_Frame], *, by_tests: bool) -> Origin:
    (repo, path, _), line, function = stack[0]
    builders = [frame for frame in builders if frame not in stack]
    details = Details(
        function=function,
        stack=tuple(frame.seen_from(repo) for frame in stack),
        built=tuple(sorted((frame.seen_from(repo) for frame in builders), key=str)),
        callers=tuple(dict.fromkeys(frame.function for frame in (*stack, *builders))),
        test=by_tests,
    )
    return Origin(CodeNode.of(repo, path), path, line, details, frozenset(frame.file.repo for frame in stack))
