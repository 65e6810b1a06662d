"""Which lines differ between the base and the working tree. `git diff` is not used: it runs filters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property

from msgspec import Struct

from analyzer.check.findings import Place
from analyzer.flows.flow import Flow
from analyzer.flows.names import as_glob, names_of, whole_word
from analyzer.flows.resource import Resource
from analyzer.sources.kinds import is_source
from analyzer.sources.snapshot import Snapshot

_READ_BY_A_SCAN = re.compile(
    r"\.(?:ya?ml|json|toml|ini|cfg|conf|tf|sh)$|env|dockerfile|procfile|crontab|\.cron$", re.IGNORECASE
)
_LINES_OF_A_STATEMENT = 12
_SIMILAR = 0.5


class Hunk(Struct, frozen=True):
    """Lines of the base, counted from 1, and those that took their place."""

    path: str
    old: range
    new_path: str
    """Empty if the file is deleted."""
    new: range


class Edits:
    def __init__(self, repo: str, before: Snapshot, after: Snapshot, on_disk: Snapshot) -> None:
        """`after` is the working tree as it was scanned: with its unreadable files as they were at the base."""
        self.repo = repo
        self._before, self._after, self._on_disk = before, after, on_disk
        self.written_in = cache(self._find_written)
        self.old_lines = cache(lambda path: _lines(before, path))
        self.new_lines = cache(lambda path: _lines(after, path))
        self._hunks = cache(self._compare)
        self._successor = cache(self._find_successor)

    def old_text(self, path: str, line: int) -> str:
        return "".join(self.old_lines(path)[line - 1 : line])

    def new_text(self, path: str, line: int) -> str:
        return "".join(self.new_lines(path)[line - 1 : line])

    def is_deleted(self, path: str) -> bool:
        return not self._successor(path)

    def is_untouched(self, flow: Flow) -> bool:
        """Whether the line of a flow of the base is still there."""
        return flow.repo != self.repo or not any(flow.line in hunk.old for hunk in self._hunks(flow.path))

    def is_written_anew(self, flow: Flow) -> bool:
        """Whether the line of a flow of the working tree is new to its file."""
        return flow.repo == self.repo and self.new_text(flow.path, flow.line) not in self.old_lines(flow.path)

    def drops_name(self, flow: Flow) -> bool:
        """Whether the flow's file spelled its name at the base, and no longer does."""
        then, now = (
            "\n".join(lines) for lines in (self.old_lines(flow.path), self.new_lines(self._successor(flow.path)))
        )
        return any(mention.search(then) and not mention.search(now) for mention in map(whole_word, spellings(flow)))

    def follow(self, path: str, line: int) -> Place:
        """Where a line of the base is now; for one that was taken out, the line at the gap."""
        if not (successor := self._successor(path)):
            return Place(path, max(line, 1), deleted=True)
        now = line
        for hunk in self._hunks(path):
            if line in hunk.old:
                now = hunk.new.start + max(0, min(line - hunk.old.start, len(hunk.new) - 1))
            elif line >= hunk.old.stop:
                now = line + hunk.new.stop - hunk.old.stop
        return Place(successor, max(1, min(now, len(self.new_lines(successor)))))

    def cause_of_loss(self, flows: Sequence[Flow]) -> Place:
        """The edit that took these flows of the base away: on their line, or where their name is spelled."""
        first = min(flows, key=lambda flow: (self.is_untouched(flow), flow.repo != self.repo, flow.path, flow.line))
        if not self.is_untouched(first):
            return self.follow(first.path, first.line)
        return self._where_spelled(first) or self._nearest_edit(first)

    def cause_of_gain(self, flow: Flow) -> Place:
        """The edit that added a flow: its own line or, if it is in another repository, the nearest edit in this one."""
        return Place(flow.path, max(flow.line, 1)) if flow.repo == self.repo else self.cause_of_loss([flow])

    def removed_call(self, flow: Flow, functions: Iterable[str]) -> Place:
        """The edit that left a flow without a caller: where one of the functions was named, or else the nearest."""
        name = any_word(functions)
        edited = ((hunk.path, line) for hunk in self._all_hunks for line in hunk.old)
        found = [each for each in edited if name.search(self.old_text(*each))]
        calls = sorted(
            found,
            key=lambda each: (
                _is_test(each[0]),
                not is_source(each[0]),
                self.is_deleted(each[0]),
                "(" not in self.old_text(*each),
            ),
        )
        return self.follow(*calls[0]) if calls else self._nearest_edit(flow)

    def where_removed(self, text: str) -> Place:
        """The edit that took out a piece of `removed_text`."""
        edited = sorted(
            ((hunk.path, line) for hunk in self._all_hunks for line in hunk.old), key=lambda each: _is_test(each[0])
        )
        return self.follow(*next(each for each in edited if text in self.old_text(*each)))

    def _where_spelled(self, flow: Flow) -> Place | None:
        def unlikelihood(edited: tuple[str, int]) -> tuple[bool, ...]:
            path, line = edited
            in_statement = f"{self.repo}:{path}" == flow.code and 0 <= line - flow.line <= _LINES_OF_A_STATEMENT
            return not in_statement, _is_test(path), not is_source(path)

        edited = [(hunk.path, line) for hunk in self._all_hunks for line in hunk.old]
        for mention in map(whole_word, (*spellings(flow), *flow.details.settings)):
            if found := [each for each in edited if mention.search(self.old_text(*each))]:
                return self.follow(*min(found, key=unlikelihood))
        return None

    def _nearest_edit(self, flow: Flow) -> Place:
        near = dict(self._own_lines(flow))

        def distance(hunk: Hunk) -> tuple[bool, bool, bool, int]:
            lines = abs(hunk.old.start - near.get(hunk.path, 0))
            return hunk.path not in near, _is_test(hunk.path), not is_source(hunk.path), lines

        hunk = min(self._all_hunks, key=distance, default=None)
        if hunk is None:
            path, line = next(iter(near.items()), (flow.path, flow.line))
            return self.follow(path, line) if near else Place(next(iter(self._added), path), 1)
        if hunk.old or not hunk.new_path:
            return self.follow(hunk.path, hunk.old.start)
        return Place(hunk.new_path, hunk.new.start)

    def _own_lines(self, flow: Flow) -> Iterator[tuple[str, int]]:
        """The lines of this repository that a flow passes."""
        passed = (*flow.helpers, flow.location)
        return ((each.path, each.line) for each in passed if each.repo == self.repo and each.line)

    @cached_property
    def added_lines(self) -> dict[str, set[int]]:
        """By file of the working tree, the numbers of its new lines."""
        moved = {self._successor(path) for path in filter(_matters, self._before.paths)}
        added = {path: set(range(1, len(self.new_lines(path)) + 1)) for path in self._added if path not in moved}
        for hunk in (hunk for hunk in self._all_hunks if hunk.new):
            added.setdefault(hunk.new_path, set()).update(hunk.new)
        return added

    @cached_property
    def removed_text(self) -> str:
        """The lines that the change takes out or replaces, outside tests."""
        hunks = (hunk for hunk in self._all_hunks if not _is_test(hunk.path))
        return "\n".join(self.old_text(hunk.path, line) for hunk in hunks for line in hunk.old)

    @cached_property
    def _all_hunks(self) -> list[Hunk]:
        return [hunk for path in filter(_matters, self._before.paths) for hunk in self._hunks(path)]

    @cached_property
    def _present(self) -> set[str]:
        return set(self._after.paths)

    @cached_property
    def _added(self) -> list[str]:
        return sorted(filter(_matters, self._present.difference(self._before.paths)))

    def _find_written(self, path: str) -> str | None:
        """The lines that the change adds to a file on disk; None if the file cannot be had."""
        lines, old = _lines(self._on_disk, path), set(self.old_lines(path))
        return "\n".join(line for line in lines if line not in old) if lines else None

    def _find_successor(self, path: str) -> str:
        """The file itself or, if it is gone, the new file that has most of its lines."""
        if path in self._present:
            return path
        lines = set(self.old_lines(path)) - {""}
        shares = ((len(lines.intersection(self.new_lines(new))) / (len(lines) or 1), new) for new in self._added)
        share, best = max(shares, default=(0, ""))
        return best if share > _SIMILAR else ""

    def _compare(self, path: str) -> list[Hunk]:
        successor = self._successor(path)
        if successor and self._before.get(path) == self._after.get(successor):
            return []
        old, new = self.old_lines(path), self.new_lines(successor) if successor else []
        return [
            Hunk(path, range(start + 1, end + 1), successor, range(new_start + 1, new_end + 1))
            for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        ]


def spellings(flow: Flow) -> list[str]:
    """The words to look for in the source: the longest fixed part of each of the flow's names."""
    globs = (Resource(as_glob(name)) for name in names_of(flow))
    names = (glob.url_path if flow.kind == "http" else glob.name for glob in globs)
    return [word for name in names if (word := max(name.split("*"), key=len).strip(":/._- "))]


def any_word(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(words)))})\b")


def _matters(path: str) -> bool:
    return is_source(path) or bool(_READ_BY_A_SCAN.search(path.rpartition("/")[2]))


def _is_test(path: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:tests?[/_.]|conftest)", path))


def _lines(snapshot: Snapshot, path: str) -> list[str]:
    """A file's lines without indentation and line ends, which change no flow."""
    return [line.decode(errors="replace").strip() for line in (snapshot.get(path) or b"").splitlines()]
