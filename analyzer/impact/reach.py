"""Which code goes with the feature: the code that it reaches, and that nothing else may use."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from analyzer.flows.entries import Entry
from analyzer.flows.graph import MODULE, Link, file_of, name_of, short_name
from analyzer.flows.resource import Resource
from analyzer.impact.report import ChainLink
from analyzer.queries.program import Program, place_of
from analyzer.queries.reach import entries_leading_to, entries_of


@dataclass(frozen=True, slots=True)
class Hold:
    """Why a symbol stays."""

    root: str
    """The entry or other start from which it is reached."""
    link: Link | None = None
    doubt: ChainLink | None = None
    """Set if every path to it has a use that only may happen: one such use."""


class Reach:
    def __init__(
        self,
        program: Program,
        targets: Collection[str],
        models: Mapping[Resource, list[str]],
        kept: Mapping[str, ChainLink] | None = None,
    ) -> None:
        """`models` are the classes that define each table: whoever uses the table needs them.

        `kept` are symbols that must stay for a reason outside the call graph, with that reason.
        """
        self._program, self._targets, self._models = program, targets, models
        self.by_name: set[str] = set()
        """What the feature reaches only through a method's name."""
        used = self._spread(targets, whole_classes=False)
        self.reached = self._spread(targets, whole_classes=True)
        self._only_as_members = self.reached.keys() - used.keys()
        """Reached only as part of a class. They stay if it does."""
        self.holds: dict[str, Hold] = {}
        self._doubtful: list[tuple[str, Hold]] = []
        self._waiting_for_class: dict[str, list[tuple[str, Hold]]] = defaultdict(list)
        self._entries: dict[str, list[tuple[Entry, str]]] = {}
        self._entry_steps: dict[str, list[ChainLink]] = {}
        self._doubtful += ((symbol, Hold(symbol, None, why)) for symbol, why in (kept or {}).items())
        self._hold_the_rest()
        self.gone = {*targets, *(symbol for symbol in self.reached if symbol not in self.holds)}

    def _spread(self, targets: Collection[str], *, whole_classes: bool) -> dict[str, None]:
        """What the feature uses. A module's body never goes with it: it runs for whoever imports it."""
        program = self._program
        namesakes = Counter(short_name(symbol) for symbol in program.symbols if program.class_of(symbol))
        waiting = sorted(targets)
        reached: dict[str, None] = {}
        for symbol in waiting:
            links = [link for link in program.uses.get(symbol, ()) if link.kind != "import"]
            sure = dict.fromkeys(link.callee for link in links if link.kind != "maybe")
            called = set(map(short_name, sure))
            # An override of a method that it calls, or the only method of that name.
            likely = [
                link.callee
                for link in links
                if link.kind == "maybe"
                and program.symbols[symbol].kind != "class"
                and (short_name(link.callee) in called or namesakes[short_name(link.callee)] == 1)
            ]
            parts = program.members.get(symbol, []) if whole_classes else []
            self.by_name.update(callee for callee in likely if callee not in reached)
            self.by_name.difference_update(sure)
            for callee in (*sure, *likely, *parts):
                if callee not in reached and callee not in targets and program.symbols[callee].kind != "module":
                    reached[callee] = None
                    waiting.append(callee)
        return reached

    def _hold_the_rest(self) -> None:
        """Marks what stays. Entries come first, as they make the best reason, and uncertain uses last."""
        program = self._program
        rest = [symbol for symbol in program.symbols.values() if symbol.id not in self._targets]
        unreached = [symbol for symbol in rest if symbol.id not in self.reached]
        for roots in (
            [symbol for symbol in rest if symbol.entries],
            [symbol for symbol in unreached if entries_of(program, symbol.id)],
            [symbol for symbol in unreached if symbol.kind == "module"],
            [symbol for symbol in unreached if symbol.id not in program.users],
            unreached,
        ):
            self._walk((symbol.id, Hold(symbol.id)) for symbol in roots)
        for symbol in rest:
            if symbol.exposed and symbol.id in self.reached:
                doubt = ChainLink(f"{name_of(symbol.id)} is {symbol.exposed}", program.place(symbol.id))
                self._doubtful.append((symbol.id, Hold(symbol.id, None, doubt)))
        while self._doubtful:
            doubtful, self._doubtful = self._doubtful, []
            self._walk(self._with_living_class(doubtful))

    def _with_living_class(self, doubtful: list[tuple[str, Hold]]) -> Iterator[tuple[str, Hold]]:
        """Puts off each method until its class is known to stay: without the class, no call can reach it."""
        for symbol, hold in doubtful:
            owner = self._program.class_of(symbol)
            if owner and owner not in self.holds:
                self._waiting_for_class[owner].append((symbol, hold))
            else:
                yield symbol, hold

    def _walk(self, roots: Iterable[tuple[str, Hold]]) -> None:
        waiting = list(roots)
        for symbol, hold in waiting:
            if symbol in self.holds or symbol in self._targets:
                continue
            self.holds[symbol] = hold
            self._doubtful += self._waiting_for_class.pop(symbol, ())
            for link in self._needs(symbol):
                if link.callee in self.holds or link.kind == "import" or name_of(link.callee) == MODULE:
                    continue
                if link.kind != "maybe":
                    waiting.append((link.callee, Hold(hold.root, link, hold.doubt)))
                elif link.callee in self.reached:
                    self._doubtful.append((link.callee, Hold(hold.root, link, hold.doubt or self._doubt(link))))

    def _needs(self, symbol: str) -> Iterator[Link]:
        program = self._program
        yield from program.uses.get(symbol, ())
        line = program.symbols[symbol].first
        if owner := program.class_of(symbol):
            yield Link(symbol, owner, line, "reference")
        for member in program.members.get(symbol, ()):
            if member in self._only_as_members or program.symbols[member].kind == "class":
                yield Link(symbol, member, line, "reference")
        for flow in program.flows.get(symbol, ()) if self._models else ():
            # Where a caller hands over the table, it is that caller which needs the model.
            for model in () if flow in program.handed_flows else self._models.get(flow.resource, ()):
                yield Link(symbol, model, flow.line, "reference")
        if program.symbols[symbol].kind == "class":
            special = (link for link in program.uses.get(symbol, ()) if link.callee.endswith("__"))
            yield from (Link(symbol, link.callee, link.line, "reference") for link in special)

    def _doubt(self, link: Link) -> ChainLink:
        user = self._program.symbols[link.caller]
        if user.kind == "class" and self._program.class_of(link.callee):
            return ChainLink(
                f"another package may call it, through the base class of {name_of(user.id)}", place_of(link)
            )
        return ChainLink(f"it may be the {short_name(link.callee)} that is named", place_of(link))

    def shared(self) -> Iterator[str]:
        """The code that stays and that the feature runs. Sending a task does not run it.

        A base class's line may lead to each of its subclasses. Only those count that the feature has itself.
        """
        program = self._program
        waiting, seen = sorted(self.gone), set(self.gone)
        on_their_class: dict[str, list[str]] = defaultdict(list)
        for symbol in waiting:
            links = [link for link in program.uses.get(symbol, ()) if self._runs(link)]
            choices = Counter(map(self._choice, links)) if symbol not in self.gone else Counter()
            callees = on_their_class.pop(symbol, [])
            for link in links:
                owner = program.class_of(link.callee) or link.callee
                is_one_of_many = choices[self._choice(link)] > 1 or (choices and self._is_only_inherited(owner))
                if owner not in seen and program.class_of(symbol) and is_one_of_many:
                    on_their_class[owner].append(link.callee)
                else:
                    callees.append(link.callee)
            for callee in callees:
                if callee not in seen:
                    seen.add(callee)
                    waiting.append(callee)
                    yield callee

    def _runs(self, link: Link) -> bool:
        is_passed = link.kind == "reference" and not self._program.symbols[link.callee].entries
        return (link.kind == "call" or is_passed) and link.callee in self.reached

    def _is_only_inherited(self, owner: str) -> bool:
        """Whether it is a class that only other classes name, as a mixin is."""
        program = self._program
        users = (link.caller for link in program.users.get(owner, ()) if link.kind != "import")
        outside = (each for each in users if program.class_of(each) != owner and each in program.symbols)
        return all(program.symbols[each].kind == "class" for each in (owner, *outside))

    def _choice(self, link: Link) -> tuple[int, str, str]:
        """Equal for the links of which one run takes only one: to a method's overrides, or to classes on one line."""
        is_class = self._program.symbols[link.callee].kind == "class"
        return link.line, link.kind, "" if is_class else short_name(link.callee)

    def entries(self, start: str) -> list[tuple[Entry, str]]:
        """The entries that lead to a symbol, each with its place, the nearest first; not by way of code that goes."""
        if start not in self._entries:
            self._entries[start] = entries_leading_to(self._program, start, () if start in self.gone else self.gone)
        return self._entries[start]

    def entry_steps(self, start: str) -> list[ChainLink]:
        """`entries` as the report shows them. The flows of one symbol share the list."""
        if start not in self._entry_steps:
            self._entry_steps[start] = [ChainLink(str(entry), place) for entry, place in self.entries(start)]
        return self._entry_steps[start]

    def kept_by(self, symbol: str) -> ChainLink:
        hold = self.holds[symbol]
        if hold.doubt:
            return hold.doubt
        root = self._program.symbols[hold.root]
        if hold.link is None:
            return ChainLink(f"it is the {root.entries[0]}", "")
        user = self._program.symbols[hold.link.caller]
        who = file_of(user.id).path if user.kind == "module" else name_of(user.id)
        how = "called by" if hold.link.kind == "call" else "used by"
        if ways := entries_of(self._program, root.id):
            return ChainLink(f"{how} {who} (from {ways[0]})", place_of(hold.link))
        idle = "" if root.kind == "module" else " (to which no known route, task or command leads)"
        return ChainLink(f"{how} {who}{idle}", place_of(hold.link))
