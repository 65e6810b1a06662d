"""What a change does to the flows: those that it adds, those that it removes, and those that it only hides."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from msgspec.structs import replace

from analyzer.check.edits import Edits, spellings, whole_word
from analyzer.check.findings import Finding, Place
from analyzer.check.pairing import compare
from analyzer.check.states import State
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.names import could_be, is_unknown, is_vague, names_of
from analyzer.flows.resource import NO_RESOURCE, Resource


class Change:
    def __init__(self, before: State, after: State, edits: Edits, remembered: Iterable[Flow]) -> None:
        self.repo = edits.repo
        self._recalled = _beyond_the_scan(remembered, before.file.flows, edits)
        self.before = replace(before.file, flows=[*before.file.flows, *self._recalled])
        self.after, self.edits = after.file, edits
        self._newly_unreadable = after.newly_unreadable
        gone, new = compare(self._comparable(before.file.flows), self._comparable(after.file.flows), edits)
        self.gone = [*gone, *self._recalled]
        """The flows of the base that the scan no longer finds, for whatever reason."""
        self.blurred = dict(self._blurred(gone, new))
        """Those of them that are still there with a name that cannot be told, and what they have become."""
        stand_ins = set(self.blurred.values())
        self.added = [flow for flow in new if flow not in stand_ins]
        self.removed = [flow for flow in gone if flow not in self.blurred and not self._in_unread_file(flow)]

    def doubt_about_loss(self, flows: Iterable[Flow]) -> str:
        """Why one of these flows may still be there, though the scan no longer finds it."""
        for flow in flows:
            if stand_in := self.blurred.get(flow):
                return f"it may still be there: the name at {stand_in.place} can no longer be told"
            if flow in self._recalled:
                return "only the stored scan shows this flow; to be sure, add --with and the library that it uses"
            if path := self._in_unread_file(flow):
                return f"it may be in {path}, which could not be read"
            if self._lost_track_of(flow):
                return f"the line at {flow.place} is unchanged, but the scan no longer sees what it calls"
        return ""

    def doubt_about_gain(self, flow: Flow) -> str:
        passed = {flow.path, *(via.file for via in flow.details.via)}
        for file in self.before.unread:
            if file.repo == flow.repo and file.path in passed:
                return f"{file.path} could not be read at the base, so this may be old"
        return ""

    def warnings(self, explained: set[Flow]) -> Iterator[Finding]:
        """Of what the scan can no longer see, except for flows that another finding speaks of."""
        by_name: dict[Resource, list[Flow]] = defaultdict(list)
        for flow in self.blurred:
            if flow not in explained:
                by_name[flow.resource].append(flow)
        for name, flows in by_name.items():
            now = self.blurred[flows[0]]
            message = f"{name} turns into {next(filter(is_vague, names_of(now)), now.resource)} at {now.place}"
            doubt = now.details.reason or "the name now comes from a value that the scan cannot know"
            changed = self.edits.cause_of_loss(flows)
            yield Finding("unnamed", name, message, changed, lost=flows, doubt=doubt, help=now.details.help)
        for file in self._newly_unreadable:
            message = f"could not read {file.path}: {file.reason}"
            doubt = "what the change does in this file was not checked"
            yield Finding(
                "unreadable", NO_RESOURCE, message, Place(file.path, max(file.line, 1)), doubt=doubt, detail=file.path
            )

    def passes_here(self, flow: Flow) -> bool:
        """Whether a flow reaches its driver through a helper in the checked repository."""
        return any(helper.repo == self.repo for helper in flow.helpers)

    def _comparable(self, flows: list[Flow]) -> Iterator[Flow]:
        """Another repository's call changes its name when it loses its route, but it is the same call."""
        return (flow for flow in flows if flow.repo == self.repo or flow.kind != "http" or self.passes_here(flow))

    def _blurred(self, gone: list[Flow], new: list[Flow]) -> Iterator[tuple[Flow, Flow]]:
        vague = [flow for flow in new if any(map(is_vague, names_of(flow))) or flow.details.serves]
        spare = list(vague)
        distant = []
        for old in gone:
            fitting = [flow for flow in vague if _may_stand_for(flow, old)]
            if found := next((flow for flow in fitting if self._in_place_of(flow, old)), None):
                spare = [flow for flow in spare if flow is not found]
                yield old, found
            elif not old.details.serves:
                distant.append((old, fitting))
        for old, fitting in distant:
            written = (flow for flow in fitting if flow in spare and self.edits.is_written_anew(flow))
            if found := next((flow for flow in written if flow.operation in (old.operation, "SQL")), None):
                spare.remove(found)
                yield old, found

    def _in_place_of(self, new: Flow, old: Flow) -> bool:
        now = self.edits.follow(old.path, old.line) if old.repo == self.repo else Place(old.path, old.line)
        if new.path != now.path:
            return False
        # A helper that has lost its last caller shows up as `?`, and may slide onto that caller's line.
        same_statement = self.edits.is_untouched(old) or self.edits.is_written_anew(new)
        return new.details.function == old.details.function or (new.line == now.line and same_statement)

    def _in_unread_file(self, flow: Flow) -> str:
        """The unreadable file that holds a flow, or that it may have moved to."""
        for file in self.after.unread:
            if (file.repo, file.path) == (flow.repo, flow.path):
                return file.path
        words = [*spellings(flow), f"def {flow.details.function.rpartition('.')[2] or '<module>'}"]
        for file in self._newly_unreadable if flow.repo == self.repo else ():
            written = self.edits.written_in(file.path)
            if written is None and self.edits.is_deleted(flow.path):
                return file.path
            if written and any(whole_word(word).search(written) for word in words):
                return file.path
        return ""

    def _lost_track_of(self, flow: Flow) -> bool:
        """Whether a call still spells the name, though its client now comes from where the scan cannot follow."""
        if flow.repo != self.repo or flow.details.via or flow.details.serves or not self.edits.is_untouched(flow):
            return False
        text, now = self.edits.old_text(flow.path, flow.line), self.edits.follow(flow.path, flow.line)
        if not any(re.search(rf"""["']{re.escape(word)}""", text) for word in spellings(flow)):
            return False
        return not any(
            each.location == Location(self.repo, now.path, now.line) and each.kind == flow.kind
            for each in self.after.flows
        )


def _beyond_the_scan(remembered: Iterable[Flow], found: list[Flow], edits: Edits) -> list[Flow]:
    """Stored flows that the change seems to remove, but that a scan without their library cannot see."""
    seen = {(flow.code, flow.writes, name) for flow in found for name in names_of(flow)}
    unseen = (flow for flow in remembered if (flow.code, flow.writes, flow.resource) not in seen)
    return [flow for flow in unseen if flow.kind != "http" and edits.unspells(flow)]


def _may_stand_for(new: Flow, old: Flow) -> bool:
    # SQL whose text is unknown may read or write.
    if (new.repo, new.kind) != (old.repo, old.kind) or (new.writes != old.writes and new.operation != "SQL"):
        return False
    if is_unknown(old.resource) or new.ran_once != old.ran_once or new.details.serves != old.details.serves:
        return False
    if new.details.serves and not is_unknown(new.resource):
        was, now = old.resource.url_path, new.resource.url_path
        return now.startswith("/*") and not was.startswith("/*") and fnmatchcase(was, now)
    fresh = set(names_of(new)).difference(names_of(old))
    if fresh:
        return all(is_vague(name) and could_be(name, old.resource) for name in fresh)
    return is_vague(new.resource) and not is_vague(old.resource)
