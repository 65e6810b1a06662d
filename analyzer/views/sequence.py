"""One message on its way through the system, as a Mermaid sequence diagram."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from analyzer import limits
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.names import names_of
from analyzer.flows.nodes import split_node
from analyzer.queries.supply import is_message
from analyzer.views.ends import code_node, is_uncertain
from analyzer.views.handlers import Handler, Handlers, by_function
from analyzer.views.kinds import VERDICTS
from analyzer.views.mermaid import as_text, length_in_browser
from analyzer.views.picture import shortened
from analyzer.views.selection import Filters, find, restrict, select

_NAMES_IN_A_STEP = 4
_HOW_TO_NARROW = "Narrow it with --focus NODE, --depth or --kind."


def as_sequence(flows: Sequence[Flow], filters: Filters) -> tuple[str, str]:
    """The diagram, and what the user should know about it."""
    kept = restrict(flows, filters)
    handlers = Handlers(kept)
    starts = _starts(handlers, kept, filters.focus)
    remark = "" if starts else "No route, task or message to follow here; --format mermaid shows these flows better."
    starts = starts or by_function(select(flows, filters)[0])
    deepest = min(filters.depth or limits.SEQUENCE_HOPS, limits.SEQUENCE_HOPS)
    attempts = [
        (deepest, True, limits.MERMAID_ARROWS, ""),
        (deepest, False, limits.MERMAID_ARROWS, "without its reads and writes of stored data"),
        *((hops, False, limits.MERMAID_ARROWS, f"to {hops} hand-offs") for hops in (20, 10, 5, 3, 2) if hops < deepest),
        *((1, False, steps, f"to its first {steps} steps") for steps in (200, 20, 2)),
    ]
    for hops, with_stores, most, folding in attempts:
        note = f"Too large to draw in full, so folded {folding}. {_HOW_TO_NARROW}" if folding else remark
        sequence = _Sequence(handlers, filters, hops, with_stores)
        lines = [line for start in starts for line in sequence.lines_from(start)]
        if sequence.was_cut and hops == limits.SEQUENCE_HOPS:
            note = note or f"Only the first {hops} hand-offs are shown. {_HOW_TO_NARROW}"
        text = sequence.diagram(lines[:most], note)
        if (len(lines) <= most or most < limits.MERMAID_ARROWS) and length_in_browser(text) <= limits.MERMAID_LENGTH:
            break
    return text, note


def _starts(handlers: Handlers, flows: Sequence[Flow], wanted: str) -> list[Handler]:
    candidates = handlers.all
    if wanted:
        focus = find(flows, wanted)
        nodes, rows = set(focus.nodes), set(focus.rows)
        started = [each for each in candidates if each.is_started and not nodes.isdisjoint(names_of(each.row))]
        if started and all(is_message(each.row) for each in started):
            return started
        candidates = started or [each for each in candidates if not rows.isdisjoint((each.row, *each.steps))]
    if not candidates:
        return []
    lengths = _Lengths(handlers)
    return [max(candidates, key=lambda each: (lengths.of(each), each.row.details.serves, len(each.steps)))]


class _Lengths:
    """How many hand-offs can follow a handler. A chain ends where it would come round again."""

    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers
        self._known: dict[Handler, int] = {}
        self._path: set[Handler] = set()

    def of(self, handler: Handler) -> int:
        if handler not in self._known and len(self._path) < limits.SEQUENCE_HOPS:
            self._path.add(handler)
            onward = [each for step in handler.steps for each in self._handlers.after(step) if each not in self._path]
            self._known[handler] = max((1 + self.of(each) for each in onward), default=0)
            self._path.remove(handler)
        return self._known.get(handler, 0)


class _Sequence:
    def __init__(self, handlers: Handlers, filters: Filters, hops: int, with_stores: bool) -> None:
        self._handlers = handlers
        self._grain = filters.by or "repo"
        self._hops = hops
        self._with_stores = with_stores
        self._participants: dict[tuple[str, str], str] = {}
        self._drawn: set[Handler] = set()
        self.was_cut = False

    def diagram(self, lines: Sequence[str], note: str) -> str:
        used = {word for line in lines for word in line.partition(":")[0].split()}
        participants = [
            f"{'actor' if role == 'caller' else 'participant'} {short} as {as_text(shortened(name))}"
            for (role, name), short in self._participants.items()
            if short in used
        ]
        notes = [f"Note over p0: {as_text(note)}"] if note and participants else []
        return "sequenceDiagram\n" + "".join(f"  {line}\n" for line in ("autonumber", *participants, *notes, *lines))

    def lines_from(self, start: Handler) -> Iterator[str]:
        if start.is_started:
            sender = self._actor("caller", "Caller") if start.row.details.serves else self._store(start.row)
            yield _message(sender, self._service(start), [start.row])
        yield from self._run(start, 0)

    def _run(self, handler: Handler, hops: int) -> Iterator[str]:
        if handler in self._drawn:
            return
        self._drawn.add(handler)
        service = self._service(handler)
        yield f"Note over {service}: {as_text(shortened(handler.row.details.function or handler.row.code))}"
        steps = {(step.resource, step.operation, step.line, step.code): step for step in handler.steps}.values()
        for _, group in groupby(steps, key=_arrow_key):
            rows = list(group)
            if is_message(rows[0]) or rows[0].kind == "http":
                yield from self._hand_on(service, rows[0], hops)
            elif self._with_stores:
                ends = (service, self._store(rows[0]))
                yield _message(*(ends if rows[0].writes else ends[::-1]), rows)

    def _hand_on(self, service: str, step: Flow, hops: int) -> Iterator[str]:
        receivers = self._handlers.after(step)
        if step.kind != "http" or not receivers:
            yield _message(service, self._store(step), [step])
        for receiver in receivers:
            sender, row = (service, step) if step.kind == "http" else (self._store(step), receiver.row)
            yield _message(sender, self._service(receiver), [row])
            if hops < self._hops:
                yield from self._run(receiver, hops + 1)
            else:
                self.was_cut = True

    def _service(self, handler: Handler) -> str:
        return self._actor("code", handler.service if self._grain == "repo" else code_node(handler.row, self._grain))

    def _store(self, flow: Flow) -> str:
        prefix, rest = split_node(flow.resource)
        return self._actor("store", rest.partition("/")[0] if prefix == "http" else kind_called(prefix).product)

    def _actor(self, role: str, name: str) -> str:
        return self._participants.setdefault((role, name or "?"), f"p{len(self._participants)}")


def _arrow_key(step: Flow) -> object:
    """Consecutive steps with equal keys share an arrow: those that do the same thing to stored data."""
    if is_message(step) or step.kind == "http":
        return step.resource, step.operation
    return step.kind, step.operation, step.writes, is_uncertain(step), step.details.verdict


def _message(sender: str, receiver: str, rows: Sequence[Flow]) -> str:
    first, names = rows[0], list(dict.fromkeys(row.resource for row in rows))
    lines = [f"{first.operation} {names[0]}", *names[1:_NAMES_IN_A_STEP]]
    if len(names) > _NAMES_IN_A_STEP:
        lines.append(f"and {len(names) - _NAMES_IN_A_STEP} more")
    if (verdict := first.details.verdict) in VERDICTS:
        lines.append(f"{VERDICTS[verdict].mark} {verdict}")
    arrow = ("--" if is_uncertain(first) else "-") + (")" if is_message(first) else ">>")
    return f"{sender} {arrow} {receiver}: {as_text(*map(shortened, lines))}"
