"""Applies the rules that match one call: makes their flows, and gives the call's result."""

from collections.abc import Iterator

from analyzer.evaluate.library import Frame, World
from analyzer.evaluate.values import (
    NONE,
    Arguments,
    Const,
    Handle,
    Unknown,
    Value,
    arguments,
    derived,
    handle,
    literal,
    union,
)
from analyzer.rules.book import Match, RuleBook
from analyzer.rules.rule import Rule
from analyzer.stores.declared.effects import apply_flow
from analyzer.stores.declared.scope import UNSEEN, Scope, bind

DECORATOR = "decorator of a rule"
GUESSED = "?guessed"
"""A field that marks a handle known only by its shape. Only rules that have a `shape` apply to it."""

_STORED = Unknown("it is read from a store at run time")


class Runner:
    def __init__(self, world: World, book: RuleBook) -> None:
        self._world = world
        self._book = book
        self.reached: set[Rule] = set()

    def run(
        self,
        frame: Frame,
        matches: list[Match],
        receiver: Handle | None,
        method: str,
        given: Arguments,
        function: Value | None = None,
    ) -> Value | None:
        """None if no rule applies after all."""
        certain = receiver is None or receiver.get(GUESSED) is None
        made: dict[str, tuple[str, dict[str, Value]]] = {}
        values = []
        touched = False
        for rule, scope in self._applicable(frame, matches, receiver, given, function, certain):
            if rule.section == "handles":
                fields = made[rule.name][1] if rule.name in made else {}
                made[rule.name] = self._book.kind(rule), fields | self._fields(rule, scope)
            elif rule.section == "values":
                values.append(self._value(rule, scope, given))
            elif apply_flow(rule, scope, method, certain=certain):
                touched = True
            else:
                continue
            self.reached.add(rule)
        unseen = receiver.deps if receiver is not None and receiver.get(UNSEEN) else 0
        results = [*values, *(handle(kind, fields, unseen) for kind, fields in made.values())]
        if results:
            return union(results)
        return (function or _STORED) if touched else None

    def start_decorator(
        self, frame: Frame, matches: list[Match], receiver: Handle | None, name: str, given: Arguments
    ) -> Value | None:
        """`@task` is applied now; `@task(...)` gives a decorator. One that takes positional options is never bare."""
        bare = all(each.position is None for match in matches for each in match.parameters)
        function = given.get(0, "fn", "fun", "func", "function") or given.more_positional if bare else None
        if function is not None and function != NONE:
            frame.needs_type(function)
            return self.run(frame, matches, receiver, name, given, function) or derived(function)
        return handle(DECORATOR, {"receiver": receiver or NONE, "method": Const(name), "options": given})

    def finish_decorator(self, frame: Frame, decorator: Handle, given: Arguments) -> Value | None:
        receiver, name, chosen = decorator.get("receiver"), literal(decorator.get("method")), decorator.get("options")
        function = given.get(0)
        if function is None or name is None or type(chosen) is not Arguments:
            return None
        frame.needs_type(function)
        if type(receiver) is not Handle:
            return self.run(frame, self._book.dotted("decorator", name), None, name, chosen, function) or function
        kind, _, path = receiver.kind.partition("/")
        matches = self._book.on_handle("decorator", kind, f"{path}.{name}" if path else name)
        return self.run(frame, matches, receiver, name, chosen, function) or function

    def _applicable(
        self,
        frame: Frame,
        matches: list[Match],
        receiver: Handle | None,
        given: Arguments,
        function: Value | None,
        certain: bool,
    ) -> Iterator[tuple[Rule, Scope]]:
        found = []
        for match in matches:
            rule = match.rule
            if not certain and (rule.shape is None or not all(given.get(None, name) for name in rule.shape)):
                if rule.shape and given.more_keywords is not None:
                    frame.needs_text(given.more_keywords)
                continue
            bound = {each.name: NONE for each in match.parameters} | bind(match.parameters, given)
            if function is not None:
                bound["function"] = function
            scope = Scope(self._book, self._world, frame, receiver, bound)
            if all(scope.holds(subject, condition) for subject, condition in rule.when):
                found.append((rule, scope))
        # What a user says of a call replaces what the built-in rules say.
        overridden = {rule.section for rule, _ in found if not rule.builtin} - {"handles"}
        found.sort(key=lambda each: not each[0].builtin)
        return (each for each in found if not (each[0].builtin and each[0].section in overridden))

    def _fields(self, rule: Rule, scope: Scope) -> dict[str, Value]:
        fields = dict(scope.receiver.fields) if scope.receiver is not None else {}
        if not rule.keep:
            wanted = self._book.remembered
            return fields | {name: value for name, value in scope.bound.items() if name in wanted and value != NONE}
        if "function" in scope.bound:
            fields["function"] = scope.bound["function"]
        return fields | {name: value for name, each in rule.keep.items() if (value := scope.value(each)) is not None}

    def _value(self, rule: Rule, scope: Scope, given: Arguments) -> Value:
        if rule.returns is not None:
            return scope.shaped(rule.returns)
        callee, *leading = (scope.value(each) or derived() for each in rule.runs)
        passed = arguments(
            [*leading, *given.positional], dict(given.keywords), given.more_positional, given.more_keywords
        )
        return scope.frame.call(callee, passed)
