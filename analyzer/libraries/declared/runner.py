"""Applies the rules that match one call: makes their flows, and gives the call's result."""

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    TRUE,
    Arguments,
    Const,
    Func,
    Handle,
    Unknown,
    Value,
    arguments,
    derived,
    handle,
    literal,
    union,
)
from analyzer.evaluate.library import Frame, World
from analyzer.libraries.declared.context import CHAINS, UNSEEN, RuleContext, bind, left_blank
from analyzer.libraries.declared.effects import Bound, apply_flow
from analyzer.libraries.declared.results import is_chained
from analyzer.rules.book import ANY_RECEIVER, Match, RuleBook
from analyzer.rules.rule import Rule

DECORATOR = "decorator of a rule"

_STORED = Unknown("it is read from a store at run time")


class Runner:
    def __init__(self, world: World, book: RuleBook) -> None:
        self._world = world
        self._book = book
        self._bound: Bound = {}
        self.reached: set[Rule] = set()

    def run(
        self,
        frame: Frame,
        matches: list[Match],
        receiver: Handle | None,
        method: str,
        given: Arguments,
        decorated: Value | None = None,
    ) -> Value | None:
        """None if no rule applies after all."""
        certain = receiver is None or receiver.kind != ANY_RECEIVER
        made: dict[str, tuple[str, dict[str, Value]]] = {}
        values = []
        touched = False
        for rule, scope in self._applicable(frame, matches, receiver, method, given, decorated, certain):
            if rule.section == "handles":
                fields = made[rule.name][1] if rule.name in made else {}
                made[rule.name] = self._book.kind(rule), fields | self._fields(rule, scope, decorated)
            elif rule.section == "values":
                values.append(_value(rule, scope, given))
            elif apply_flow(rule, scope, method, decorated, self._bound, certain=certain):
                touched = True
            else:
                continue
            self.reached.add(rule)
        unseen = receiver.deps if receiver is not None and receiver.get(UNSEEN) else 0
        results = [*values, *(handle(kind, fields, unseen) for kind, fields in made.values())]
        if results:
            return union(results)
        if touched and receiver is not None and receiver.get(CHAINS) and is_chained(frame, method):
            return receiver
        return (decorated or _STORED) if touched else None

    def start_decorator(
        self, frame: Frame, matches: list[Match], receiver: Handle | None, name: str, given: Arguments
    ) -> Value:
        """`@task` is applied now; `@task(...)` gives a decorator."""
        function = given.get(0, "fn", "fun", "func", "function") or NONE
        takes_options = any(each.position is not None for match in matches for each in match.parameters)
        decorator = handle(DECORATOR, {"receiver": receiver or NONE, "method": Const(name), "options": given})
        if function == NONE and not takes_options and given.more_positional and given.more_positional.deps:
            # Only the callers know whether the function is among these.
            frame.needs_text(given)
            self.run(frame, matches, receiver, name, given, given.more_positional)
            return union([decorator, derived(given)])
        if function == NONE or (takes_options and type(function) is not Func):
            return decorator
        frame.needs_type(function)
        chosen = arguments((), dict(given.keywords), None, given.more_keywords)
        return self.run(frame, matches, receiver, name, chosen, function) or function

    def finish_decorator(self, frame: Frame, decorator: Handle, given: Arguments) -> Value | None:
        receiver, name, chosen = decorator.get("receiver"), literal(decorator.get("method")), decorator.get("options")
        function = given.get(0)
        if function is None or name is None or type(chosen) is not Arguments:
            return None
        frame.needs_type(function)
        held = receiver if type(receiver) is Handle else None
        matches = self._book.on_handle("decorator", held.kind, name) if held else self._book.dotted("decorator", name)
        return self.run(frame, matches, held, name, chosen, function) or function

    def _applicable(
        self,
        frame: Frame,
        matches: list[Match],
        receiver: Handle | None,
        method: str,
        given: Arguments,
        decorated: Value | None,
        certain: bool,
    ) -> list[tuple[Rule, RuleContext]]:
        found: list[tuple[Rule, RuleContext]] = []
        for match in matches:
            rule = match.rule
            # To a receiver of unknown type, the rows of one rule are alternatives.
            answered = any((rule.name, rule.builtin) == (each.name, each.builtin) for each, _ in found)
            if not certain and (answered or not _fits(frame, match, given)):
                continue
            bound: dict[str, Value] = {each.name: NONE for trigger in rule.triggers for each in trigger.parameters}
            bound |= bind(match.parameters, given)
            if decorated is not None:
                bound["function"] = decorated
            scope = RuleContext(self._book, self._world, frame, receiver, bound, method)
            if all(scope.holds(subject, condition) for subject, condition in rule.when):
                if certain and (rule.reads or rule.writes):
                    scope.blank = left_blank(match.parameters, given)
                found.append((rule, scope))
        # What a user says of a call replaces what the built-in rules say.
        overridden = {rule.section for rule, _ in found if not rule.builtin} - {"handles"}
        kept = [each for each in found if not (each[0].builtin and each[0].section in overridden)]
        return sorted(kept, key=lambda each: not each[0].builtin)

    def _fields(self, rule: Rule, scope: RuleContext, decorated: Value | None) -> dict[str, Value]:
        fields = dict(scope.receiver.fields) if scope.receiver is not None else {}
        if scope.receiver is not None and scope.receiver.kind == ANY_RECEIVER:
            del fields["self"]
        if decorated is not None:
            fields["function"] = decorated
        if rule.chains:
            fields[CHAINS] = TRUE
        if rule.keep:
            return fields | {name: value for name, each in rule.keep.items() if (value := scope.value(each))}
        wanted = self._book.remembered
        return fields | {name: value for name, value in scope.bound.items() if name in wanted and value != NONE}


def _value(rule: Rule, scope: RuleContext, given: Arguments) -> Value:
    if rule.returns is not None:
        return scope.shaped(rule.returns)
    callee, *leading = (scope.value(each) or derived() for each in rule.runs)
    passed = arguments([*leading, *given.positional], dict(given.keywords), given.more_positional, given.more_keywords)
    return scope.frame.call(callee, passed)


def _fits(frame: Frame, match: Match, given: Arguments) -> bool:
    """Whether a call on a receiver of unknown type can hardly be anything but the rule's."""
    shape = match.rule.shape
    telling = shape == [] or any(given.get(None, name) for name in shape or ())
    if not telling and not any(_imports(frame.module, package) for package in match.rule.imports):
        if shape and given.more_keywords is not None:
            frame.needs_text(given.more_keywords)
        return False
    return passes_required(match, given)


def passes_required(match: Match, given: Arguments) -> bool:
    return all(
        given.find(each.position, each.name) for each in match.parameters if each.kind == "one" and each.required
    )


def _imports(module: ModuleInfo, package: str) -> bool:
    imports = module.node.imports if module.node else ()
    return any(not each.level and f"{each.module}.{each.name}.".startswith(f"{package}.") for each in imports)
