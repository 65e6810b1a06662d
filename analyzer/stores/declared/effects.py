"""What a rule of `[flows]` does where it applies."""

from collections.abc import Iterator

from analyzer.evaluate.definitions import Function
from analyzer.evaluate.library import Access, Frame
from analyzer.evaluate.text import concat, pattern, spellings
from analyzer.evaluate.values import (
    NONE,
    Const,
    Func,
    Handle,
    Param,
    Unknown,
    Value,
    derived,
    literal,
    possibilities,
    union,
)
from analyzer.rules.rule import Resource, Rule
from analyzer.stores.declared.bindings import BINDING, SEPARATOR
from analyzer.stores.declared.names import RESPELLINGS, Name, resource_names, spread
from analyzer.stores.declared.scope import Scope
from analyzer.stores.sql_calls import touch_sql


def apply_flow(rule: Rule, scope: Scope, method: str, *, certain: bool) -> bool:
    """Returns whether the call was the rule's. It may not be only where its receiver's type is not `certain`."""
    if rule.sql is not None:
        statement = scope.value(rule.sql)
        vouched = certain or bool(rule.shape)
        return statement is not None and touch_sql(
            scope.frame, _text_of(statement), rule.name, certain=vouched, dialect=rule.dialect, world=scope.world
        )
    if rule.binding is not None:
        _bind(rule, scope, *rule.binding)
    operation = rule.operation or method.rpartition(".")[2].upper()
    for name in _names(rule.writes, scope):
        scope.frame.touch(_access(rule, scope, name, operation, writes=True))
    read = list(_names(rule.reads, scope))
    decorated = scope.bound.get("function")
    for name in read:
        if decorated is not None and decorated.deps:
            # Inside a home-made decorator: the flow belongs where that is applied.
            name = Name(name.kind, derived(decorated, name.name))
        for frame in _reading_frames(rule, scope, name):
            frame.touch(_access(rule, scope, name, operation, writes=False))
    named = rule.entry or rule.reader
    started = scope.value(named) if named else decorated
    if started is not None:
        _mark_entries(scope, started, read)
    return True


def _text_of(statement: Value) -> Value:
    return union(spread(statement) or [NONE])


def _names(resources: list[Resource], scope: Scope) -> Iterator[Name]:
    for resource in resources:
        value = scope.value(resource.name)
        if value is not None:
            if not resource.kind:
                scope.frame.needs_text(value)
            yield from resource_names(resource.kind, value)


def _access(rule: Rule, scope: Scope, name: Name, operation: str, *, writes: bool) -> Access:
    details = {} if name.key is None else {"key": name.key}
    for key, expression in rule.details.items():
        given = [each for each in spread(scope.value(expression) or NONE) if type(each) not in (Unknown, Param)]
        if given:
            details.setdefault(key, union(given))
    return Access(
        name.kind, name.name, operation, writes, rule.name, tuple(details.items()), RESPELLINGS.get(name.kind)
    )


def _bind(rule: Rule, scope: Scope, queue: Resource, source: Resource) -> None:
    for each in _names([queue], scope):
        for other in _names([source], scope):
            pair = concat([f"{each.kind}:", each.name, f"{SEPARATOR}{other.kind}:", other.name])
            scope.frame.touch(Access(BINDING, pair, "BIND", False, rule.name))


def _reading_frames(rule: Rule, scope: Scope, name: Name) -> list[Frame]:
    """With `reader`, the read is that function's own, though nothing at its definition says so."""
    if rule.reader is None:
        return [scope.frame]
    reader = scope.value(rule.reader) or NONE
    scope.frame.needs_type(reader)
    frames = []
    for option in possibilities(reader) if not name.name.deps else ():
        for function in _functions(scope, option):
            # Of several functions and names, each function goes with the name that ends as its own.
            if len(possibilities(reader)) == 1 or (literal(name.name) or "").endswith(function.name):
                frames.append(scope.world.frame(function.module, function.first_line))
    return frames


def _functions(scope: Scope, value: Value) -> list[Function]:
    if type(value) is Const and type(value.value) is str and "." in value.value:
        value = scope.world.resolve(value.value, scope.frame.module)
    while type(value) is Func and value.wrapped is not None:
        value = value.wrapped
    return [value.function] if type(value) is Func else []


def _mark_entries(scope: Scope, started: Value, read: list[Name]) -> None:
    entries = [
        f"task {pattern(spelling)}" if name.kind == "task" else f"consumer {name.kind}:{pattern(spelling)}"
        for name in read
        if not name.name.deps
        for spelling in spellings(name.name, settings=True)[:1]
    ]
    scope.frame.needs_type(started)
    for target in possibilities(started):
        if text := literal(target):
            target = scope.world.resolve(text, scope.frame.module)
        for each in [target.get("function") or NONE] if type(target) is Handle else spread(target):
            for entry in entries or ([] if read else ["consumer"]):
                scope.world.mark_entry(each, entry)
