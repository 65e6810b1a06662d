"""Tests rules against their example files: ordinary code, with the flows of each line in comments above it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from analyzer.config import RepositoryConfig
from analyzer.errors import InputError
from analyzer.evaluate.library import Library, World
from analyzer.flows.edge import Flow
from analyzer.program.tree import Tree
from analyzer.rules.book import RuleBook
from analyzer.rules.rule import Rule
from analyzer.scan.analyse import analyse
from analyzer.stores import registry
from analyzer.stores.declared.library import Declared
from analyzer.syntax import nodes
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.lower import lower

_COMMENT = re.compile(r"\s*#\s*flow\s*:\s*(?P<expected>.*?)\s*", re.IGNORECASE)
_EXPECTED = re.compile(r"(?P<operation>\S+)\s+(?P<resource>[\w-]+:.+?)(?P<details>(?:,\s*\w+: .*)?)")
_DETAIL = re.compile(r",\s*(\w+): ")


@dataclass(frozen=True)
class _Expected:
    comment_line: int
    line: int
    text: str
    operation: str
    resource: str
    details: dict[str, str]

    def fits(self, flow: Flow) -> bool:
        same = (flow.line, flow.operation, flow.resource) == (self.line, self.operation, self.resource)
        return same and all(value in (flow.get(key), *flow.get_all(key)) for key, value in self.details.items())


def check_example(rule_file: Path, book: RuleBook, user_files: Sequence[str]) -> list[str]:
    """What is wrong: each missing flow, each flow with no comment, and each rule that the example does not reach."""
    example = rule_file.with_suffix(".py")
    if not example.is_file():
        return [f"{rule_file}: no example file; write {example.name} beside it"]
    source = example.read_bytes()
    flows, reached = _scan(_Example(example, source, user_files))
    expected = list(_expectations(example, source))
    problems = [
        (each.comment_line, f"missing flow: {each.text}") for each in expected if not any(map(each.fits, flows))
    ]
    problems += [
        (flow.line, f"flow with no comment: {_describe(flow)}")
        for flow in flows
        if not any(each.fits(flow) for each in expected)
    ]
    own = [rule for rule in book.rules if rule.file == str(rule_file)]
    return [*(f"{example}:{line}: {text}" for line, text in sorted(set(problems))), *_unreached(own, reached)]


def _expectations(example: Path, source: bytes) -> Iterator[_Expected]:
    lines = re.split(r"\r\n?|\n", source.decode("utf-8-sig", "replace"))
    for number, text in enumerate(lines, 1):
        if not (comment := _COMMENT.fullmatch(text)):
            continue
        found = _EXPECTED.fullmatch(comment["expected"])
        if found is None:
            raise InputError(
                f"{example}:{number}: write `# flow: OPERATION kind:name`, as in `# flow: PUT s3:invoices`"
            )
        below = (at for at, line in enumerate(lines[number:], number + 1) if line.strip()[:1] not in ("", "#"))
        pieces = _DETAIL.split(found["details"])
        details = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        yield _Expected(number, next(below, 0), found[0], found["operation"].upper(), found["resource"], details)


def _describe(flow: Flow) -> str:
    details = (f", {key}: {value}" for key in ("key", "queue", "rule") if (value := flow.get(key)))
    return f"{flow.operation} {flow.resource}{''.join(details)}"


def _unreached(rules: Sequence[Rule], reached: set[Rule]) -> Iterator[str]:
    for rule in rules:
        if rule not in reached:
            rows = [each for each in rules if (each.section, each.name) == (rule.section, rule.name)]
            which = f" (row {rows.index(rule) + 1} of {len(rows)})" if len(rows) > 1 else ""
            yield f"{rule.file}: no example reaches rule `{rule.name}`{which}"


def _scan(tree: Tree) -> tuple[list[Flow], set[Rule]]:
    made: list[Library] = []

    def libraries(world: World) -> list[Library]:
        made.extend(registry.libraries(world))
        return made

    findings, _ = analyse(tree, _NoNeighbours(), libraries)
    reached = (rule for each in made if isinstance(each, Declared) for rule in each.runner.reached)
    return [*findings.flows, *(flow for _, flow in findings.uncalled)], set(reached)


class _Example:
    """A `Tree` of one file. It is `example.py` where its own name cannot be imported, or would hide a library."""

    name = "example"

    def __init__(self, file: Path, source: bytes, user_files: Iterable[str]) -> None:
        try:
            self._module = lower(source)
        except Unreadable as error:
            raise InputError(f"{file}:{error.line}: {error.reason}") from None
        imported = {each.module.partition(".")[0] for each in self._module.imports}
        self.paths = self.scanned = [
            file.name if file.stem.isidentifier() and file.stem not in imported else "example.py"
        ]
        self.config = RepositoryConfig(rules=list(user_files))
        self._source = source

    def module(self, path: str) -> nodes.Module | None:
        return self._module if path in self.paths else None

    def read(self, path: str) -> bytes | None:
        return self._source if path in self.paths else None


class _NoNeighbours:
    def providing(self, package: str) -> Sequence[Tree]:
        return ()
