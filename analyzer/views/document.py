"""The page of `dfg docs`. It holds no line number, commit, date or count, so moving code changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from analyzer.config import Config
from analyzer.documents.markdown import code_cell, table_lines, text_cell
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.tsv import FlowFile
from analyzer.queries.supply import is_message
from analyzer.views.components import Need, System
from analyzer.views.ends import Grain, code_node, is_nameless, is_uncertain, prefix_of, repository_of, shared_name
from analyzer.views.mermaid import as_mermaid, fits_github
from analyzer.views.picture import draw
from analyzer.views.selection import Filters

_NAMES_LISTED = 8
_ARROWS_IN_A_DIAGRAM = 40
_NONE = "none found"
_INTRODUCTION = """<!-- Written by `dfg docs`. To change it, edit the code or dfg.toml and run that again. -->

# Data flows

*may* marks a flow that is not certain, `*` a part of a name known only at run time, and `?` a name that is unknown.
Migrations are left out.
"""


class SystemDocument:
    def __init__(self, file: FlowFile, config: Config, filters: Filters) -> None:
        self._file = file
        self._config = config
        self._filters = filters
        self._system = System([flow for flow in file.flows if not flow.ran_once], config.components)
        self._components = sorted({*self._system.flows, *config.components})

    def markdown(self) -> str:
        sections = (self._overview(), self._messages(), self._stores(), self._details(), self._loose_ends())
        return "\n".join([_INTRODUCTION, *self._scope(), *(block for section in sections for block in section)])

    def empty_components(self) -> list[str]:
        return [name for name in self._config.components if not self._system.flows.get(name)]

    def _scope(self) -> Iterator[str]:
        filters = self._filters
        limits = {"near": [filters.focus], "of the kinds": filters.kinds, "in": filters.repos}
        if parts := [f"{words} {_listed(names)}" for words, names in limits.items() if any(names)]:
            yield f"This page shows only flows {', '.join(parts)}. Other writers and readers may exist.\n"

    def _overview(self) -> Iterator[str]:
        rows = []
        for name in self._components:
            needs = self._dependencies(name) or [(_NONE, "")]
            rows += [(f"**{text_cell(name)}**", self._purpose_of(name), *needs[0])]
            rows += [(text_cell(name), "", *need) for need in needs[1:]]
        yield from _section("## Components", ("Component", "Purpose", "Depends on", "For what"), rows)

    def _purpose_of(self, component: str) -> str:
        declared = self._config.components.get(component)
        return _prose((declared and declared.purpose) or self._config.purposes.get(component, ""))

    def _dependencies(self, component: str) -> list[tuple[str, str]]:
        rows = []
        for (on, on_component), group in groupby(self._system.needs(component), lambda n: (n.on, n.on_component)):
            title = f"**{text_cell(on)}**" if on_component else text_cell(self._product(on, component))
            reasons = [
                _reason(verb, list(needs), self._config.purposes)
                for verb, needs in groupby(group, lambda need: need.verb)
            ]
            purpose = "" if on_component else _prose(self._config.purposes.get(on, ""))
            rows.append((title, "<br>".join(filter(None, (purpose, *reasons)))))
        return sorted(rows, key=lambda row: (not row[0].startswith("**"), row))

    def _product(self, kind: str, component: str) -> str:
        if kind != "db":
            return kind_called(kind).product
        repos = {flow.repo for flow in self._system.flows[component] if flow.kind == "db"}
        engines = sorted({engine for each in self._file.repositories if each.name in repos for engine in each.engines})
        return " or ".join(engines) or kind_called(kind).product

    def _messages(self) -> Iterator[str]:
        names = self._resources(is_message)
        rows = [self._resource_row(name, self._filters.by or "function") for name in names]
        yield from _section("## Topics, queues and tasks", ("Name", "Purpose", "Produced by", "Consumed by"), rows)

    def _stores(self) -> Iterator[str]:
        messages = set(self._resources(is_message))
        names = [name for name in self._resources(lambda flow: flow.kind != "http") if name not in messages]
        if names:
            yield "## Tables, buckets and other stores\n"
        for prefix, group in groupby(sorted(names, key=prefix_of), prefix_of):
            kind = kind_called(prefix)
            rows = [self._resource_row(name, self._filters.by or "file") for name in group]
            heading = f"### {text_cell(kind.product)} {kind.plural}"
            yield from _section(heading, ("Name", "Purpose", "Writers", "Readers"), rows)

    def _resources(self, wanted: Callable[[Flow], bool]) -> list[str]:
        return sorted(name for name, flows in self._system.uses.items() if any(map(wanted, flows)))

    def _resource_row(self, name: str, grain: Grain) -> tuple[str, ...]:
        flows = self._system.all_uses(name)
        purpose = _prose(self._config.purposes.get(shared_name(name), ""))
        if is_nameless(name):
            purpose = purpose or "Names that the scan could not tell: these need not be one resource."
        sides = ([flow for flow in flows if flow.writes == writes] for writes in (True, False))
        return code_cell(name), purpose, *(self._users(side, name, grain) for side in sides)

    def _users(self, flows: Sequence[Flow], name: str, grain: Grain) -> str:
        places: dict[str, dict[str, list[Flow]]] = defaultdict(lambda: defaultdict(list))
        for flow in flows:
            place = code_node(flow, grain).removeprefix(code_node(flow, "repo")).lstrip(":")
            for component in self._system.components_of(flow):
                places[component][place].append(flow)
        lines = []
        for component, found in sorted(places.items()):
            listed = ", ".join((code_cell(place) + _remarks(found[place], name)).strip() for place in sorted(found))
            lines.append(f"**{text_cell(component)}** {listed}".strip())
        return "<br>".join(lines) or _NONE

    def _details(self) -> Iterator[str]:
        if self._components:
            yield "## Each component\n"
        for name in self._components:
            flows = self._system.flows.get(name, [])
            yield f"### {text_cell(name)}\n"
            if purpose := self._purpose_of(name):
                yield f"{purpose}\n"
            yield self._diagram(name) if flows else "No flows found.\n"
            workers: dict[str, set[str]] = defaultdict(set)
            for flow in flows:
                if is_message(flow) and not flow.writes:
                    workers[code_node(flow, "function").removeprefix(f"{repository_of(flow)}:")].add(flow.resource)
            rows = [(code_cell(worker), _listed(workers[worker])) for worker in sorted(workers)]
            yield from _section("#### Workers", ("Worker", "Consumes"), rows)

    def _diagram(self, component: str) -> str:
        """The component, what it touches, and the other components that touch that."""
        own = self._system.accesses[component]
        shared = {flow.resource for flow in own if not is_nameless(flow.resource)}
        flows = own | {flow for name in shared for _, flow in self._system.accesses_to(name)}
        picture = draw(list(flows), "repo", (), lambda each: each.size <= _ARROWS_IN_A_DIAGRAM and fits_github(each))
        return f"```mermaid\n{as_mermaid(picture)}```\n"

    def _loose_ends(self) -> Iterator[str]:
        system = self._system
        shown = {*self._components, *map(shared_name, self._resources(lambda flow: flow.kind != "http"))}
        shown |= {need.on for name in self._components for need in system.needs(name)}
        rows = [
            (code_cell(name), _prose(purpose), self._users(system.uses.get(name, []), name, "repo"))
            for name, purpose in sorted(self._config.purposes.items())
            if name not in shown
        ]
        yield from _section("## Other notes", ("Name", "Purpose", "Used by"), rows)
        unread = [
            (code_cell(f"{repo}:{path}"),) for repo, path in sorted({(u.repo, u.path) for u in self._file.unread})
        ]
        yield from _section("## Files that could not be read", ("Flows in these files are missing above",), unread)


def _reason(verb: str, needs: Sequence[Need], purposes: Mapping[str, str]) -> str:
    certain = {need.resource for need in needs if need.certain}
    names = sorted({need.resource for need in needs}, key=lambda name: (name not in purposes, name))
    listed = [
        code_cell(name) + _in_brackets([_prose(purposes.get(name, "")), "" if name in certain else "*may*"])
        for name in names[:_NAMES_LISTED]
    ]
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return f"{verb} {', '.join(listed)}{more}"


def _remarks(flows: Sequence[Flow], name: str) -> str:
    remarks = ["*may*"] if all(map(is_uncertain, flows)) else []
    if all(flow.resource != name for flow in flows):
        remarks.append(f"as {_listed(flow.resource for flow in flows)}")
    verdicts = {flow.details.verdict for flow in flows}
    if verdicts in ({"dead"}, {"undocumented"}):
        remarks += verdicts
    return _in_brackets(remarks)


def _in_brackets(remarks: Iterable[str]) -> str:
    text = ", ".join(filter(None, remarks))
    return text and f" ({text})"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(code_cell, sorted(set(names))))


def _prose(text: str) -> str:
    return text_cell(" ".join(text.split()))


def _section(heading: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table under its heading; nothing if it has no rows. A column with nothing in it is left out."""
    if rows:
        used = [at for at in range(len(columns)) if any(row[at] for row in rows)]
        yield f"{heading}\n"
        yield "".join(table_lines([columns[at] for at in used], ([row[at] for at in used] for row in rows)))
