"""Who to talk to: the owners that CODEOWNERS gives, else those who last changed the files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace

from pathspec import GitIgnoreSpec

from analyzer.flows.location import CodeNode
from analyzer.impact.report import Contact
from analyzer.sources.git import Git, enclosing_checkout, is_bare
from analyzer.sources.kinds import patterns
from analyzer.sources.source import Source

_LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS", ".bitbucket/CODEOWNERS")
_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(?=\s|$)")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_FIELD = re.compile(r"(?:\\.|\S)+")
_ROBOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate", re.IGNORECASE)
_COMMITS = 30
_PATHS_ASKED = 200
_COMMITTERS = 3


class CodeOwners:
    """The last pattern that fits wins. GitLab's sections each have a winner, and may give default owners."""

    def __init__(self, content: bytes) -> None:
        self._sections: list[list[tuple[GitIgnoreSpec, bool, list[str]]]] = [[]]
        default: list[str] = []
        for line in content.decode("utf-8-sig", "replace").splitlines():
            line = _COMMENT.sub("", line).strip()
            if section := _SECTION.match(line):
                self._sections.append([])
                default = line[section.end() :].split()
            elif line:
                pattern, *owners = _FIELD.findall(line)
                self._sections[-1].append((patterns([pattern]), pattern.endswith("/*"), owners or default))

    def of(self, path: str) -> tuple[str, ...]:
        winners = (next((rule[2] for rule in reversed(rules) if _fits(rule, path)), []) for rules in self._sections)
        return tuple(dict.fromkeys(owner for owners in winners for owner in owners))


def _fits(rule: tuple[GitIgnoreSpec, bool, list[str]], path: str) -> bool:
    """Unlike in .gitignore, `docs/*` does not reach into the folders of `docs`."""
    spec, shallow, _ = rule
    return spec.match_file(path) and not (shallow and spec.match_file(path.rpartition("/")[0]))


def contacts(sources: Mapping[str, Source], files: Mapping[str, Iterable[CodeNode]]) -> Iterator[Contact]:
    """`files` are grouped by what there is to talk about."""
    owners: dict[str, _RepositoryOwners] = {}
    for about, listed in files.items():
        by_repo: dict[str, list[str]] = defaultdict(list)
        for file in sorted(set(listed)):
            by_repo[file.repo].append(file.path)
        for repo in sorted(by_repo.keys() & sources.keys()):
            if repo not in owners:
                owners[repo] = _RepositoryOwners(sources[repo])
            yield from owners[repo].contacts(repo, about, by_repo[repo])


class _RepositoryOwners:
    """A scanned folder may be one service of a larger checkout, whose CODEOWNERS and history then count."""

    def __init__(self, source: Source) -> None:
        self._root = source.root if is_bare(source.root) else enclosing_checkout(source.root)
        self._ref = source.ref or "HEAD"
        top = self._root or source.root
        self._prefix = "".join(f"{part}/" for part in source.root.relative_to(top).parts)
        own = _codeowners(source)
        self._owners_prefix = "" if own else self._prefix
        self._owners = CodeOwners(own or (_codeowners(replace(source, root=top)) if self._prefix else b""))

    def contacts(self, repo: str, about: str, paths: list[str]) -> Iterator[Contact]:
        owned: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in paths:
            owned[self._owners.of(self._owners_prefix + path)].append(path)
        unowned = owned.pop((), [])
        for people, theirs in owned.items():
            yield Contact(repo, about, list(people), "CODEOWNERS", theirs)
        if committers := self._committers(unowned):
            yield Contact(repo, about, committers, "recent committers", unowned)

    def _committers(self, paths: list[str]) -> list[str]:
        if not paths or self._root is None:
            return []
        git = Git(self._root)
        commit = git.commit(self._ref)
        options = (f"--max-count={_COMMITS}", "--no-merges", "--no-follow", "--format=%an")
        asked = [self._prefix + path for path in paths[:_PATHS_ASKED]]
        authors = git.ask("log", *options, commit, "--", *asked).splitlines() if commit else []
        people = Counter(name for name in authors if name and not _ROBOT.search(name))
        return [name for name, _ in people.most_common(_COMMITTERS)]


def _codeowners(source: Source) -> bytes:
    with closing(source.open()) as snapshot:
        return next(filter(None, map(snapshot.get, _LOCATIONS)), b"")
