"""All the rules of a scan, checked against each other and indexed by what sets them off."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from msgspec import Struct

from analyzer.errors import InputError
from analyzer.rules.rule import IGNORE, Rule, Way
from analyzer.rules.signatures import Parameter

KIND_PREFIX = "rule."
ANY_RECEIVER = "?"
"""In place of a handle's kind: the rules that have a `shape`."""

_ALWAYS_KNOWN = frozenset({"self", "anonymous", "result_use"})
_UPKEEP = """_* close aclose connect disconnect open start stop shutdown ping flush commit rollback begin
    release terminate cancel wait is_* *_callback *.close"""
"""Methods that move no data on any client, unless a rule says that they do."""


class Match(Struct, frozen=True):
    rule: Rule
    parameters: tuple[Parameter, ...]


class RuleBook:
    """A user's handle belongs to its file. With the name of a built-in handle, it has that one's methods too."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = [rule for rule in rules if rule.section != IGNORE]
        self.packages: set[str] = set()
        self._modules: set[str] = set()
        self._flows: dict[str, list[Rule]] = defaultdict(list)
        self._ignored: dict[str, list[str]] = defaultdict(list)
        self._described: dict[tuple[str, str], bool] = {}
        self._index: dict[tuple[Way, str, str], list[Match]] = {}
        self._prefixes: set[tuple[str, str]] = set()
        self._dotted: dict[tuple[Way, str], list[Match]] = {}
        self._files = {file: at for at, file in enumerate(dict.fromkeys(rule.file for rule in rules))}
        self._makers: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            if rule.section == "handles":
                self._makers[rule.name].append(rule)
        self._owners = {rule: [self._owner(rule, name) for name in rule.on] for rule in rules}
        self.remembered = set(_ALWAYS_KNOWN) | {"name", "function"}
        """The arguments that some rule uses. Handles keep no others, so that equal ones stay equal."""
        for rule in rules:
            self._add(rule)

    def kind(self, rule: Rule) -> str:
        """Of the handle that a rule of `[handles]` gives."""
        return KIND_PREFIX + (rule.name if rule.builtin else f"{rule.name}@{self._files[rule.file]}")

    def on_handle(self, way: Way, kind: str, name: str) -> list[Match]:
        found = self._index.get((way, kind, name), [])
        return found + self._index.get((way, kind.partition("@")[0], name), []) if "@" in kind else found

    def leads_on(self, kind: str, name: str) -> bool:
        """Whether some rule's name goes on from here, as `objects.filter` does from `objects`."""
        return (kind, name) in self._prefixes or (kind.partition("@")[0], name) in self._prefixes

    def flows_on(self, kind: str) -> list[Rule]:
        """The rules of `[flows]` for a handle's methods."""
        return [rule for each in _with_builtin(kind) for rule in self._flows.get(each, ())]

    def resource_kinds(self, kind: str) -> list[str]:
        """The kinds of resource that a handle's methods read or write."""
        rules = self.flows_on(kind)
        named = [each.kind for rule in rules for each in (*rule.reads, *rule.writes)]
        return list(filter(None, dict.fromkeys([*named, *(rule.tables for rule in rules if rule.sql)])))

    def describes(self, kind: str, method: str) -> bool:
        """Whether a rule covers a handle's method, or lists it as one that moves no data."""
        if (kind, method) not in self._described:
            ignored = [
                *_UPKEEP.split(),
                *(name for each in _with_builtin(kind) for name in self._ignored.get(each, ())),
            ]
            has_rule = self.on_handle("call", kind, method) or self.on_handle("decorator", kind, method)
            self._described[kind, method] = bool(has_rule) or any(fnmatchcase(method, each) for each in ignored)
        return self._described[kind, method]

    def lists_every_method(self, kind: str) -> bool:
        """Whether the handle is built in, or is in an `[ignore]` table."""
        return "@" not in kind or kind in self._ignored

    def left_out(self, dotted: str) -> str:
        """The outermost subpackage around a name that no rule is about: `google.cloud.spanner`."""
        parts = dotted.split(".")
        for end in range(1, len(parts)):
            module = ".".join(parts[:end])
            if module in self._modules:
                return ""
            if not any(each.startswith(f"{module}.") for each in self._modules):
                return module
        return ".".join(parts[:-1])

    def dotted(self, way: Way, name: str) -> list[Match]:
        """The rules for a name as it was imported. A `*` in theirs stands for any modules, or none."""
        found = self._dotted.get((way, name))
        if found is None:
            parts = name.split(".")
            spellings = [name] + [
                ".".join([*parts[:start], "*", *parts[stop:]])
                for start in range(1, len(parts) if parts[0] in self.packages else 0)
                for stop in range(start, len(parts))
            ]
            matches = [match for each in spellings for match in self._index.get((way, "", each), ())]
            found = self._dotted[way, name] = list(dict.fromkeys(matches))
        return found

    def _owner(self, rule: Rule, name: str) -> str:
        makers = self._makers.get(name, [])
        near = (
            [each for each in makers if each.file == rule.file] or [each for each in makers if each.builtin] or makers
        )
        kinds = {self.kind(each) for each in near}
        if len(kinds) != 1:
            problem = "several other files define" if kinds else "no `[handles]` table defines"
            raise InputError(f"{rule.file}: rule `{rule.name}`: `on` names `{name}`, which {problem}")
        return kinds.pop()

    def _add(self, rule: Rule) -> None:
        used = rule.variables()
        self.remembered |= used
        unknown = used - _ALWAYS_KNOWN - _own_names(rule)
        if unknown and (unknown := unknown - self._inherited_names(rule)):
            raise InputError(
                f"{rule.file}: rule `{rule.name}`: `{min(unknown)}` is no parameter of its call, nor of its handle's"
            )
        for owner in self._owners[rule]:
            if rule.section == IGNORE:
                self._ignored[owner] += rule.ignore
            elif rule.section == "flows":
                self._flows[owner].append(rule)
        for trigger in rule.triggers:
            owners = self._owners[rule] + ([ANY_RECEIVER] if rule.shape is not None or rule.imports else [])
            if not owners or trigger.way not in ("call", "decorator", "attribute"):
                owners = [""]
            match = Match(rule, trigger.parameters)
            for name in trigger.names:
                for owner in owners:
                    self._index.setdefault((trigger.way, owner, name), []).append(match)
                    self._note_name(owner, name)
                # A class that gives a handle when called is that handle's type, too.
                if rule.section == "handles" and trigger.way == "call" and owners == [""] and not rule.when:
                    self._index.setdefault(("annotated", "", name), []).append(match)

    def _note_name(self, owner: str, name: str) -> None:
        if not owner and "." in name:
            self.packages.add(name.partition(".")[0])
            package, *modules = name.split(".")[:-1]
            self._modules.add(".".join([package, *takewhile(lambda part: part[0].islower(), modules)]))
        while name := name.rpartition(".")[0]:
            self._prefixes.add((owner, name))

    def _inherited_names(self, rule: Rule) -> set[str]:
        names: set[str] = set()
        seen = set(rule.on)
        waiting = list(rule.on)
        while waiting:
            for maker in self._makers[waiting.pop()]:
                names |= _own_names(maker) | maker.keep.keys()
                waiting += set(maker.on) - seen
                seen.update(maker.on)
        return names


def _with_builtin(kind: str) -> list[str]:
    return list(dict.fromkeys((kind, kind.partition("@")[0])))


def _own_names(rule: Rule) -> set[str]:
    names = {parameter.name for trigger in rule.triggers for parameter in trigger.parameters}
    has_function = rule.reader is not None or any(trigger.way == "decorator" for trigger in rule.triggers)
    return names | {"function"} if has_function else names
