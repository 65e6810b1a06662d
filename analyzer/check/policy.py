"""What `dfg.toml` forbids, and what it lets through."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.findings import DROP, MEANINGS, Finding
from analyzer.check.pairing import compare
from analyzer.config import Accepted, Config, Policy
from analyzer.errors import InputError
from analyzer.flows.flow import Flow
from analyzer.flows.names import could_be, names_of
from analyzer.flows.resource import NO_RESOURCE, UNKNOWN_COLUMN, Resource
from analyzer.sources.configuration import FILE_NAME

_RESOURCE = re.compile(r"[\w*-]+:.+|\*")


def validate(config: Config) -> None:
    """Refuses policies and acceptances that could match nothing, since they would fail without a word."""
    for table, entries in (("policy", config.policy), ("accept", config.accept)):
        for entry in entries:
            if not _RESOURCE.fullmatch(entry.resource.strip()):
                raise InputError(
                    f"{FILE_NAME}: [[{table}]] names `{entry.resource}`; write it with its kind, as `db:payments`"
                )
    for accepted in config.accept:
        if not accepted.reason.strip():
            raise InputError(f"{FILE_NAME}: [[accept]] for {accepted.resource} needs a `reason`, for the reviewer")
        if accepted.finding and accepted.finding not in MEANINGS:
            raise InputError(
                f"{FILE_NAME}: [[accept]] for {accepted.resource} has the finding `{accepted.finding}`; "
                f"the kinds are {', '.join(MEANINGS)}"
            )


def with_acceptance(finding: Finding, entries: Sequence[Accepted]) -> Finding:
    names = {finding.resource, *(name for flow in finding.lost for name in names_of(flow))} - {""}
    dropped = "column-dropped" if finding.resource.column else "table-dropped"
    kinds = ("", finding.kind, dropped if finding.detail == DROP else "")
    for entry in entries:
        if entry.finding in kinds and any(_includes(entry.resource, name) for name in names):
            return replace(finding, accepted=entry.reason.strip())
    return finding


def find_forbidden(change: Change, policies: Sequence[Policy], aliases: Collection[str]) -> Iterator[Finding]:
    """`aliases` are the names of the checked repository."""
    for policy in policies:
        for writes, allowed in ((True, policy.writers), (False, policy.readers)):
            if allowed is not None:
                yield from _Restriction(change, policy, writes, allowed, aliases).findings()


class _Restriction:
    """One list of a policy: its allowed writers, or its allowed readers."""

    def __init__(
        self, change: Change, policy: Policy, writes: bool, allowed: list[str], aliases: Collection[str]
    ) -> None:
        self._change, self._policy, self._writes, self._allowed = change, policy, writes, allowed
        self._aliases = aliases
        self._resource = Resource.as_scanned(policy.resource)

    def findings(self) -> Iterator[Finding]:
        change = self._change
        then, now = (file.columns if self._resource.column else file.flows for file in (change.before, change.after))
        # HTTP calls are paired without their names, which change when their route is removed.
        _, new = compare(
            filter(self._may_forbid, then),
            filter(self._may_forbid, now),
            change.edits,
            lambda flow: (flow.repo, flow.kind == "http" or self._name(flow) or flow.resource),
        )
        obscured = set(change.obscured.values())
        groups: dict[tuple[Resource, str], list[Flow]] = defaultdict(list)
        for flow in new:
            is_caused = change.passes_here(flow) if flow.resource.column else flow in change.added
            if flow not in obscured and (flow.repo == change.repo or is_caused):
                groups[self._name(flow) or flow.resource, flow.code].append(flow)
        for (name, _), flows in groups.items():
            yield self._finding(name, flows)

    def _finding(self, name: Resource, flows: list[Flow]) -> Finding:
        first, verb = min(flows, key=self._doubt), "write" if self._writes else "read"
        who = f"only {', '.join(self._allowed)}" if self._allowed else "nothing"
        message = f"{first.code} now {verb}s {name}, but {who} may {verb} {self._policy.resource}"
        owner = "" if first.repo == self._change.repo else f"{first.repo}:"
        return Finding(
            "policy",
            name,
            f"{message}: {self._policy.reason}" if self._policy.reason else message,
            self._change.edits.cause_of_gain(first),
            flows,
            doubt=self._doubt(first),
            help=f"leave this to the code that may, or change the policy in {FILE_NAME}",
            detail=f"{owner}{first.path} {verb} {self._policy.resource} {self._allowed}",
        )

    def _name(self, flow: Flow) -> Resource:
        """The first of the flow's names that matches the policy's resource; empty if none does."""
        return next((name for name in names_of(flow) if _includes(self._policy.resource, name)), NO_RESOURCE)

    def _may_forbid(self, flow: Flow) -> bool:
        if flow.writes != self._writes or flow.details.serves:
            return False
        if not self._name(flow) and not self._could_be(flow.resource):
            return False
        repos = self._aliases if flow.repo == self._change.repo else [flow.repo]
        return not any(_allows(entry, repo, flow.path) for entry in self._allowed for repo in repos)

    def _could_be(self, name: Resource) -> bool:
        if name.column == UNKNOWN_COLUMN:
            return could_be(self._resource.table, name.table)
        return could_be(self._resource, name)

    def _doubt(self, flow: Flow) -> str:
        if not self._name(flow):
            return f"{flow.resource} only could be {self._policy.resource}"
        if flow.details.may:
            return f"it only may happen: {flow.details.may}"
        if flow.details.guess and flow.kind == "http" and self._name(flow) == flow.resource:
            return f"the link is a guess: {flow.details.guess}"
        return self._change.doubt_about_gain(flow)


def _includes(pattern: str, name: str) -> bool:
    """Whether a name matches a pattern from `dfg.toml`, in which `*` stands for anything, slashes included."""
    return fnmatchcase(name, re.sub(r"[\[?]", r"[\g<0>]", Resource.as_scanned(pattern)))


def _allows(entry: str, repo: str, path: str) -> bool:
    wanted, _, glob = entry.strip().partition(":")
    glob = glob.removeprefix("./").strip("/")
    globs = {glob, glob.replace("**/", ""), f"{glob}/*"} if glob else {"*"}
    return fnmatchcase(repo.lower(), wanted.lower()) and any(fnmatchcase(path, each) for each in globs)
