"""The values that one rule sees at one place in the code, and what its templates make of them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from analyzer.evaluate.domain.text import as_hole, concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    depending,
    derived,
    mapping,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame, World
from analyzer.flows.bindings import ANONYMOUS
from analyzer.libraries.declared.functions import FUNCTIONS
from analyzer.libraries.declared.names import HIDDEN, spread
from analyzer.libraries.declared.results import result_use
from analyzer.rules.book import KIND_PREFIX, RuleBook
from analyzer.rules.rule import Condition, Shaped
from analyzer.rules.signatures import Parameter
from analyzer.rules.templates import Accessor, Constant, Expression, Operation, Variable

IDENTITY = ("__name__", "__module__", "__qualname__")
UNSEEN = "?unseen"
"""A field that marks a handle whose making was not seen, so that a field it lacks is unknown rather than absent."""

CHAINS = "?chains"
"""A field that marks a handle whose rule has `chains`."""


def bind(parameters: Iterable[Parameter], given: Arguments) -> dict[str, Value]:
    """The arguments under the names of a rule's signature. An optional one that is left out is absent."""
    bound: dict[str, Value] = {}
    for parameter in parameters:
        value = _argument(parameter, given)
        if value is not None:
            bound[parameter.name] = value
    return bound


def _argument(parameter: Parameter, given: Arguments) -> Value | None:
    if parameter.kind == "*":
        rest = given.positional[parameter.position :]
        return sequence([*rest, given.more_positional], exact=False) if given.more_positional else sequence(rest)
    if parameter.kind == "**":
        entries = [(Const(name), value) for name, value in given.keywords]
        return mapping([*entries, (given.more_keywords,) * 2], exact=False) if given.more_keywords else mapping(entries)
    found = given.get(parameter.position, parameter.name)
    if found is not None:
        return found
    hidden = given.find(parameter.position, parameter.name)
    if parameter.required:
        return hidden or Unknown(f"the call passes no `{parameter.name}`")
    default = None if parameter.default is None else Const(parameter.default)
    if hidden is None:
        return default
    if not hidden.deps:
        return default or HIDDEN
    return depending(default, hidden.deps, parameter.name) if default else derived(hidden)


def left_blank(parameters: Iterable[Parameter], given: Arguments) -> set[str]:
    """The parameters that are passed, but only `None` or an empty list."""
    passed = ((each.name, given.get(each.position, each.name)) for each in parameters if each.kind == "one")
    return {name for name, value in passed if value == NONE or (type(value) is Seq and not value.items)}


class RuleContext:
    """An expression gives None for what is absent."""

    def __init__(
        self,
        book: RuleBook,
        world: World,
        frame: Frame,
        receiver: Handle | None,
        bound: dict[str, Value],
        method: str = "",
    ) -> None:
        self.book = book
        self.world = world
        self.frame = frame
        self.receiver = receiver
        self.bound = bound
        self.method = method
        self.blank: set[str] = set()

    def value(self, expression: Expression) -> Value | None:
        if isinstance(expression, Variable):
            return self._variable(expression.name)
        if isinstance(expression, Constant):
            return Const(expression.text)
        if isinstance(expression, Accessor):
            source = self.value(expression.source)
            return None if source is None else self.step(source, expression.key)
        return self._operation(expression)

    def shaped(self, shaped: Shaped) -> Value:
        if isinstance(shaped, list):
            return sequence(map(self.shaped, shaped), exact=False)
        if isinstance(shaped, dict):
            return mapping([(Const(key), self.shaped(each)) for key, each in shaped.items()], exact=False)
        return self.value(shaped) or NONE

    def holds(self, subject: Expression, condition: Condition) -> bool:
        value = self.value(subject)
        if value is not None and value.deps and type(value) is not Handle:
            self.frame.needs_text(value)
        if isinstance(condition, bool):
            return condition == (value is not None and not all(map(_is_empty, possibilities(value))))
        texts = map(pattern, spellings(value or NONE, settings=True, fallbacks=True))
        return any(_fits(text, condition) for text in texts)

    def _variable(self, name: str) -> Value | None:
        found = self.bound.get(name)
        if found is not None and found not in (NONE, HIDDEN):
            return found
        if name == "anonymous":
            return Const(f"{ANONYMOUS}{self.frame.module.path}:{self.frame.line}")
        if name == "result_use":
            return Const(result_use(self.frame, self.method))
        hidden = HIDDEN if found is HIDDEN else None
        if self.receiver is None:
            return hidden
        if name == "self":
            return self.receiver.get(name) or self.receiver
        # An optional argument falls back on the handle's, but says nothing about a handle that was never seen.
        return _field(self.receiver, name) if name not in self.bound else self.receiver.get(name) or hidden

    def step(self, source: Value, key: str | int) -> Value | None:
        if type(source) is Union or type(source) is Setting:
            return _any_of(self.step(option, key) for option in source.options)
        if type(source) is Seq:
            if isinstance(key, int) and source.exact:
                return source.items[key] if key < len(source.items) else None
            return _any_of(source.items if isinstance(key, int) else [self.step(item, key) for item in source.items])
        if type(source) is Const or type(source) is Text:
            return source if key == 0 else None
        if isinstance(key, int):
            return as_hole(source)
        if type(source) is Map:
            return source.get(key) or _any_of(derived(each) for each, _ in source.entries if type(each) is Param)
        if key in IDENTITY:
            return self._identity(source, key)
        if type(source) is Handle:
            return _field(source, key) if source.kind.startswith(KIND_PREFIX) else None
        if type(source) is Class or type(source) is Instance:
            return self.frame.plain_attribute(source, key)
        return None if type(source) is Func else as_hole(source)

    def _identity(self, source: Value, key: str) -> Value:
        if type(source) is Instance:
            source = Class(source.cls)
        if type(source) is External:
            return Const(source.name.rpartition(".")[0 if key == "__module__" else 2])
        return self.frame.attribute(source, key) if type(source) in (Func, Class, Handle) else as_hole(source)

    def _operation(self, operation: Operation) -> Value | None:
        if operation.name == "or":
            return self._first_given(operation.operands)
        operands = [self.value(operand) for operand in operation.operands]
        if operation.name != "+":
            given = [operand or NONE for operand in operands]
            return None if given[0] == NONE else FUNCTIONS[operation.name](self, *given)
        pieces = [_any_of(spread(operand or NONE)) for operand in operands]
        return None if None in pieces or HIDDEN in pieces else concat(piece for piece in pieces if piece is not None)

    def _first_given(self, operands: Iterable[Expression]) -> Value | None:
        found: list[Value] = []
        last_resort: list[Value] = []
        for operand in operands:
            choices = options(self.value(operand) or NONE)
            given = [each for each in choices if not all(map(_is_empty, possibilities(each)))]
            found += given
            if len(given) == len(choices):
                return union(found)
            last_resort = [each for each in choices if each != NONE] or [
                each for each in last_resort if each is HIDDEN or type(each) is Setting
            ]
        return _any_of(found or last_resort)


def _fits(text: str, patterns: list[str]) -> bool:
    wanted = [each for each in patterns if not each.startswith("!")]
    if any(fnmatchcase(text, each[1:]) for each in patterns if each.startswith("!")):
        return False
    return not wanted or any(fnmatchcase(text, each) for each in wanted)


def _field(handle: Handle, name: str) -> Value | None:
    return handle.get(name) or (handle.need(name) if handle.get(UNSEEN) else None)


def _is_empty(value: Value) -> bool:
    if type(value) is Handle:
        return value.get("name") == Const("")
    if value is HIDDEN:
        return True
    return (type(value) is Const and not value.value) or (type(value) is Seq and value.exact and not value.items)


def _any_of(values: Iterable[Value | None]) -> Value | None:
    given = [value for value in values if value is not None]
    return union(given) if given else None
