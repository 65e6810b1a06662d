"""Tests rules against their example files: ordinary code, with the flows of each line in comments above it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from analyzer.config import RepositoryConfig
from analyzer.errors import InputError
from analyzer.evaluate.library import Library, World
from analyzer.flows.endpoints import INHERITED_RULE
from analyzer.flows.flow import Flow
from analyzer.flows.tsv.cells import has_detail, metadata_of
from analyzer.libraries import registry
from analyzer.libraries.declared.library import Declared
from analyzer.program.tree import Tree
from analyzer.rules.book import RuleBook
from analyzer.rules.directions import implied_direction
from analyzer.rules.loader import RuleFile, rule_book
from analyzer.rules.rule import Rule
from analyzer.scan.analyse import analyse
from analyzer.sources.pool import WORKER_DEATHS, SupervisedPool, explain_death
from analyzer.syntax import nodes
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.lower import lower

_COMMENT = re.compile(r"\s*#\s*flow\s*:\s*(?P<expected>.*?)\s*", re.IGNORECASE)
_EXPECTED = re.compile(
    r"(?P<operation>\S+)\s+(?:(?P<direction>(?i:reads|writes))\s+)?"
    r"(?P<resource>[\w-]+:.+?)(?P<details>(?:,\s*\w+: .*)?)"
)
_DETAIL = re.compile(r",\s*(\w+): ")


@dataclass(frozen=True)
class _Expected:
    comment_line: int
    line: int
    text: str
    operation: str
    direction: str | None
    """`reads` or `writes`, where the comment states it."""
    resource: str
    details: dict[str, str]

    def fits(self, flow: Flow) -> bool:
        """Whether all but the direction is the same."""
        same = (flow.line, flow.operation, flow.resource) == (self.line, self.operation, self.resource)
        return same and all(has_detail(flow, key, value) for key, value in self.details.items())


@dataclass(frozen=True)
class Outcome:
    problems: list[str]
    """Each flow that is missing, reversed or without a comment, and each rule that the example does not reach."""
    warnings: list[str]
    """Each comment whose direction could not be checked."""


def check_examples(rule_files: Sequence[str], users: Sequence[RuleFile]) -> dict[str, Outcome]:
    """Checks each rule file's example, with the user's rules loaded. It uses a worker, because parsing can crash."""
    outcomes = {}
    with SupervisedPool(1) as worker:
        for name in rule_files:
            try:
                outcomes[name] = worker.submit(_check_with, Path(name), users).result()
            except WORKER_DEATHS as error:
                raise InputError(
                    f"{Path(name).with_suffix('.py')}: analysing it {explain_death(error, 0).cause}"
                ) from None
    return outcomes


def _check_with(rule_file: Path, users: Sequence[RuleFile]) -> Outcome:
    return check_example(rule_file, rule_book(users), [name for name, _ in users])


def check_example(rule_file: Path, book: RuleBook, user_files: Sequence[str]) -> Outcome:
    example = rule_file.with_suffix(".py")
    if not example.is_file():
        return Outcome([f"{rule_file}: no example file; write {example.name} beside it"], [])
    source = example.read_bytes()
    flows, reached = _scan(_Example(example, source, user_files))
    # A scan keeps these only where a route confirms them, and an example is not linked.
    flows = [flow for flow in flows if flow.details.rule != INHERITED_RULE]
    problems: set[tuple[int, str]] = set()
    warnings: list[str] = []
    commented: set[Flow] = set()
    for each in _expectations(example, source):
        fitting = [flow for flow in flows if each.fits(flow)]
        direction = each.direction or _implied(each, flows)
        agreeing = [flow for flow in fitting if direction in (None, _direction(flow))]
        commented.update(agreeing or fitting)
        if not fitting:
            problems.add((each.comment_line, f"missing flow: {each.text}"))
        elif not agreeing:
            problems.add((each.comment_line, _reversed(each, fitting[0])))
        elif direction is None:
            advice = f"write `reads` or `writes` after {each.operation}"
            warnings.append(f"{example}:{each.comment_line}: direction not checked: {each.text}; {advice}")
    problems.update((flow.line, f"flow with no comment: {_describe(flow)}") for flow in flows if flow not in commented)
    own = [rule for rule in book.rules if rule.file == str(rule_file)]
    located = (f"{example}:{line}: {text}" for line, text in sorted(problems))
    return Outcome([*located, *_unreached(own, reached)], warnings)


def _implied(expected: _Expected, flows: Sequence[Flow]) -> str | None:
    """A call that both reads and writes gives all its flows one operation, whose word then tells nothing."""
    of_call = (flow for flow in flows if (flow.line, flow.operation) == (expected.line, expected.operation))
    if len(set(map(_direction, of_call))) > 1:
        return None
    return implied_direction(expected.operation, expected.resource)


def _direction(flow: Flow) -> str:
    return "writes" if flow.writes else "reads"


def _reversed(expected: _Expected, flow: Flow) -> str:
    problem = f"wrong direction: {expected.text}, but the rule {_direction(flow)} it"
    if expected.direction:
        return problem
    return f"{problem}; if that is meant, write `{flow.operation} {_direction(flow)} {flow.resource}`"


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
        operation, direction = found["operation"].upper(), found["direction"] and found["direction"].lower()
        yield _Expected(number, next(below, 0), found[0], operation, direction, found["resource"], details)


def _describe(flow: Flow) -> str:
    details = (f", {key}: {value}" for key, value in _shown(flow))
    told = implied_direction(flow.operation, flow.resource) == _direction(flow)
    action = flow.operation if told else f"{flow.operation} {_direction(flow)}"
    return f"{action} {flow.resource}{''.join(details)}"


def _shown(flow: Flow) -> list[tuple[str, str]]:
    metadata = dict(metadata_of(flow))
    return [(key, metadata[key]) for key in ("key", "queue", "rule") if key in metadata]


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
    has_environment = False

    def installed(self, package: str) -> Tree | None:
        return None

    def providing(self, package: str) -> Sequence[Tree]:
        return ()
