"""What a change does to the flows: those that it adds, those that it removes, and those that it only hides."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from analyzer.check.edits import Edits, spellings
from analyzer.check.findings import Finding, Place
from analyzer.check.idle import Idle, route_key
from analyzer.check.live_text import LiveText
from analyzer.check.pairing import compare
from analyzer.check.states import State
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.location import Location
from analyzer.flows.names import could_be, is_unknown, is_vague, names_of, whole_word
from analyzer.flows.resource import NO_RESOURCE, Resource
from analyzer.flows.schema import replay_schema
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Stores
from analyzer.queries.uses import Uses, is_seed

_LINES_TO_VALUES = 20
_STRING = re.compile(r"'[^'{%$]*'")
_FIXED_ROWS = re.compile(r"[^;]*?\bVALUES\s*\((?:[\d\s.,-]|null|true|false|default|now\(\))+\)", re.IGNORECASE)


class Change:
    def __init__(self, before: State, after: State, edits: Edits, text: LiveText, remembered: Iterable[Flow]) -> None:
        self.repo = edits.repo
        self._stored_only = _only_in_stored_scan(remembered, before.file.flows, edits)
        self.before = replace(before.file, flows=[*before.file.flows, *self._stored_only])
        self.after, self.edits = after.file, edits
        self.text, self.graph = text, after.graph
        self.idle = Idle(before, after, edits, text)
        self._newly_unreadable = after.newly_unreadable
        gone, new = compare(self._comparable(before.file.flows), self._comparable(after.file.flows), edits)
        self.gone = [*gone, *self._stored_only]
        """The flows of the base that the scan no longer finds, for whatever reason."""
        self.obscured = dict(self._obscured(gone, new))
        """Each gone flow that is still there under a vague name, with the flow that it has become."""
        stand_ins = set(self.obscured.values())
        # An old migration's view turns into a flow that ran once when a new one replaces it. That adds nothing.
        superseded = {flow for flow in new if flow.ran_once and not edits.is_written_anew(flow)}
        self.added = [flow for flow in new if flow not in stand_ins and flow not in superseded]
        self.removed = [flow for flow in gone if flow not in self.obscured and not self._in_unread_file(flow)]

    @cached_property
    def stores(self) -> Stores:
        """The stores with the tables of both the base and the working tree, so that a dropped table keeps its owner."""
        then, now = replay_schema(self.before.schema), replay_schema(self.after.schema)
        defined = {
            name: [*then.defined.get(name, ()), *now.defined.get(name, ())] for name in then.defined | now.defined
        }
        own = (flow for flow in self.gone if flow.repo == self.repo)
        return Stores(self.after.repositories, replace(now, defined=defined), [*self.after.flows, *own])

    @cached_property
    def uses_before(self) -> Uses:
        return Uses(self.before.flows, self.stores)

    @cached_property
    def uses_after(self) -> Uses:
        def caveat(flow: Flow) -> str:
            if self._inserts_fixed_rows(flow):
                return f"what is left only inserts fixed rows, at {flow.place}"
            holder, lost = flow.details.view or flow.details.function or "the file", flow in self.idle.flows
            return f"{holder} at {flow.place} is still there, but nothing calls it any more" * lost

        unregistered = {route_key(flow) for flow in self.idle.routes}
        flows = (flow for flow in self.after.flows if not flow.details.serves or route_key(flow) not in unregistered)
        return Uses(flows, self.stores, caveat)

    def _inserts_fixed_rows(self, flow: Flow) -> bool:
        """An SQL file's `INSERT ... VALUES (1, 'a')` is seed data, whatever the file is called."""
        if (flow.repo, flow.operation, flow.details.rule) != (self.repo, "INSERT", "sql.file") or flow.details.view:
            return False
        lines = self.edits.new_lines(flow.path)[flow.line - 1 : flow.line + _LINES_TO_VALUES]
        return not is_seed(flow) and bool(_FIXED_ROWS.match(_STRING.sub("0", " ".join(lines))))

    @cached_property
    def doubts(self) -> Doubts:
        """What could still use a resource in the working tree."""
        return Doubts(self.uses_after, self.leads, self.after.unread)

    @cached_property
    def leads(self) -> list[Lead]:
        """The leads of the working tree. For a resource that only the base has, its mentions on unchanged lines."""
        known = {name for flow in self.after.flows for name in names_of(flow)}
        known.update(each.resource for each in self.after.schema)
        earlier = (lead for lead in self.before.leads if lead.resource not in known and lead.kind != "escape")
        moved = (replace(lead, location=now) for lead in earlier if (now := self._as_it_is_now(lead.location)))
        return [*self.after.leads, *moved]

    def _as_it_is_now(self, then: Location) -> Location | None:
        """Where a line of the base is in the working tree; None if it was changed."""
        if then.repo != self.repo:
            return then
        now = self.edits.follow(then.path, then.line)
        if now.deleted or self.edits.old_text(then.path, then.line) != self.edits.new_text(now.path, now.line):
            return None
        return Location(self.repo, now.path, now.line)

    def doubt_about_loss(self, flows: Iterable[Flow]) -> str:
        """Why one of these flows may still be there, though the scan no longer finds it."""
        for flow in flows:
            if stand_in := self.obscured.get(flow):
                return f"it may still be there: the name at {stand_in.place} can no longer be told"
            if flow in self.idle.routes:
                return self.idle.doubt_about_route(flow)
            if flow in self._stored_only:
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
        """Warnings about what the scan can no longer see. `explained` are the flows that other findings report."""
        by_name: dict[Resource, list[Flow]] = defaultdict(list)
        for flow in self.obscured:
            if flow not in explained:
                by_name[flow.resource].append(flow)
        for name, flows in by_name.items():
            now = self.obscured[flows[0]]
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
        """Leaves out other repositories' calls: they are renamed when their route goes, though they did not change."""
        return (flow for flow in flows if flow.repo == self.repo or flow.kind != "http" or self.passes_here(flow))

    def _obscured(self, gone: list[Flow], new: list[Flow]) -> Iterator[tuple[Flow, Flow]]:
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


def _only_in_stored_scan(remembered: Iterable[Flow], found: list[Flow], edits: Edits) -> list[Flow]:
    """Stored flows that the change seems to remove, but that a scan without their library cannot see."""
    seen = {(flow.code, flow.writes, name) for flow in found for name in names_of(flow)}
    unseen = (flow for flow in remembered if (flow.code, flow.writes, flow.resource) not in seen)
    return [flow for flow in unseen if flow.kind != "http" and edits.drops_name(flow)]


def _may_stand_for(new: Flow, old: Flow) -> bool:
    """Whether a new flow with a vague name could be the old one."""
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
