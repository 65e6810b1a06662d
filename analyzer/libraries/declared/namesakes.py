"""Objects of unknown type that the code names after a library's: `self.redis`, `kafka_producer`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from analyzer.evaluate.domain.values import TRUE, Arguments, Handle, Member, Param, Value, handle, literal
from analyzer.evaluate.library import Frame, World
from analyzer.libraries.declared.context import UNSEEN
from analyzer.libraries.leads import touch_lead
from analyzer.rules.book import RuleBook
from analyzer.rules.rule import Rule
from analyzer.syntax import nodes
from analyzer.syntax.reading import imported_packages

_OF_PLAIN_DATA = frozenset(name for kind in (str, list, dict) for name in dir(kind))


class Namesakes:
    def __init__(self, world: World, book: RuleBook) -> None:
        self._world = world
        self._book = book
        self._found: dict[str, list[Rule]] = {}
        self._wrapped: dict[Rule, set[str]] = {}

    def handles(self, receiver: Value) -> list[Handle]:
        """What an object may be, to judge by the name of its parameter or attribute."""
        if not self._rules or not (type(receiver) is Member or (type(receiver) is Param and receiver.source)):
            return []
        if receiver.name not in self._found:
            self._found[receiver.name] = [rule for rule in self._rules if _is_named(rule, receiver.name)]
        return [handle(self._book.kind(rule), {UNSEEN: TRUE}) for rule in self._found[receiver.name]]

    def is_wrapped(self, receiver: Value, method: str) -> bool:
        """Whether a scanned class around the library has such a method too. It may change the names it is given."""
        rules = self._found.get(getattr(receiver, "name", ""), ())
        for rule in rules:
            if rule not in self._wrapped:
                members = (each for cls in self._wrappers(rule) for each in cls.body)
                self._wrapped[rule] = {each.name for each in members if type(each) is nodes.FunctionDef}
        return any(method in self._wrapped[rule] for rule in rules)

    @cached_property
    def _modules(self) -> list[nodes.Module]:
        return [module.node for module in self._world.modules() if module.node]

    @cached_property
    def _rules(self) -> list[Rule]:
        """Only those of libraries that the repository imports."""
        imported = {package for module in self._modules for package in imported_packages(module)}
        return [rule for rule in self._book.rules if rule.named and not imported.isdisjoint(_packages(rule))]

    def _wrappers(self, rule: Rule) -> Iterator[nodes.ClassDef]:
        packages, words = _packages(rule), [word.strip("*").replace("_", "") for word in rule.named if len(word) > 2]
        for module in self._modules:
            uses_library = not packages.isdisjoint(imported_packages(module))
            for each in module.body:
                if type(each) is nodes.ClassDef and (uses_library or any(word in each.name.lower() for word in words)):
                    yield each


def suits_plain_data(method: str, given: Arguments) -> bool:
    """`redis.get("host")` may as well read a dictionary of settings."""
    if method not in _OF_PLAIN_DATA or given.keywords:
        return False
    return not given.positional or (literal(given.positional[0]) or "").isidentifier()


def lead_through_wrapper(frame: Frame, rule: Rule, given: Arguments) -> None:
    """The object may be the library's client or a wrapper, so the name that it is given is a lead and not a flow."""
    reason = "it is given to an object that is named like a client, but whose class is not known"
    for name in given.positional[:1]:
        for each in rule.reads:
            touch_lead(frame, each.kind, name, reason, None, "read", guessed=True)
        for each in rule.writes:
            touch_lead(frame, each.kind, name, reason, None, "write", guessed=True)


def _is_named(rule: Rule, name: str) -> bool:
    return any(fnmatchcase(name.lower().lstrip("_"), each) for each in rule.named)


def _packages(rule: Rule) -> set[str]:
    return {name.partition(".")[0] for trigger in rule.triggers for name in trigger.names}
