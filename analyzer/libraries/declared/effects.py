"""What a rule of `[flows]` does where it applies."""

from collections.abc import Iterator

from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Func,
    Handle,
    Seq,
    Unknown,
    Value,
    derived,
    literal,
    options,
    possibilities,
    union,
)
from analyzer.evaluate.library import Access, Detail, Frame
from analyzer.flows.bindings import ANONYMOUS, BINDING, SEPARATOR, TEMPORARY
from analyzer.flows.entries import Entry
from analyzer.flows.resource import Resource
from analyzer.libraries.declared.context import RuleContext
from analyzer.libraries.declared.names import RESPELLINGS, Name, resource_names, spread
from analyzer.libraries.declared.signatures import arguments_passed, signature_of
from analyzer.libraries.sql_calls import touch_sql, untold_columns
from analyzer.rules.rule import ResourceTemplate, Rule
from analyzer.rules.templates import Expression, Operation, Variable

Bound = dict[tuple[Frame, Value], list[Name]]
"""What each run of a function has bound its anonymous queues to."""

_SET_ELSEWHERE = Unknown("the scanned code only ever makes it `None` or empty")


def apply_flow(
    rule: Rule, scope: RuleContext, method: str, decorated: Value | None, bound: Bound, *, certain: bool
) -> bool:
    """Returns whether the call was the rule's. It may not be only where its receiver's type is not `certain`."""
    if rule.sql is not None:
        return _run_sql(rule, scope, scope.value(rule.sql) or NONE, certain)
    if rule.binding is not None:
        _bind(rule, scope, bound, *rule.binding)
    for name in _names(rule.temporary, scope):
        scope.frame.touch(Access(BINDING, concat([f"{name.kind}:", name.name]), TEMPORARY, False, rule.name))
    operation = rule.operation or method.rpartition(".")[2].upper()
    if rule.reader is not None:
        for function in _items(scope.value(rule.reader) or NONE):
            scope.bound["function"] = function
            _hand_over(rule, scope, operation, function)
        return True
    written = list(_names(rule.writes, scope))
    read = [each for name in _names(rule.reads, scope) for each in bound.get((scope.frame, name.name), [name])]
    for names, writes in ((written, True), (read, False)):
        for name in names:
            if decorated is not None and decorated.deps:
                # Inside a home-made decorator: the flow belongs where that is applied.
                name = Name(name.kind, derived(decorated, name.name))
            access = _access(rule, scope, name, operation, writes=writes)
            for touched in (access, *(untold_columns(access) if scope.frame.with_columns else ())):
                scope.frame.touch(touched)
    started = decorated if rule.entry is None else scope.value(rule.entry)
    if started is not None and (read or not written):
        _mark_entries(scope, started, read)
    return certain or bool(written or read or rule.binding or rule.temporary)


def _run_sql(rule: Rule, scope: RuleContext, statement: Value, certain: bool) -> bool:
    # Another library's query object has made its own flows.
    texts = [each for each in _items(statement) if type(each) is not Handle]
    return bool(texts) and touch_sql(
        scope.frame,
        union(texts),
        rule.name,
        certain=certain or bool(rule.shape),
        dialect=rule.dialect,
        world=scope.world,
        kind=rule.tables,
    )


def _items(value: Value) -> list[Value]:
    found = [
        [each for item in one.items for each in _items(item)] if type(one) is Seq else [one] for one in options(value)
    ]
    return [each for items in found for each in items if each != NONE]


def _names(resources: list[ResourceTemplate], scope: RuleContext) -> Iterator[Name]:
    for resource in resources:
        value = scope.value(resource.name) or NONE
        if not resource.kind:
            scope.frame.needs_text(value)
        elif not spread(value) and _is_blank(resource.name, scope.blank):
            value = _SET_ELSEWHERE
        yield from resource_names(resource.kind, value)


def _is_blank(name: Expression, blank: set[str]) -> bool:
    if isinstance(name, Operation) and name.name in ("or", "regex"):
        return any(_is_blank(each, blank) for each in name.operands)
    return isinstance(name, Variable) and name.name in blank


def _access(rule: Rule, scope: RuleContext, name: Name, operation: str, *, writes: bool) -> Access:
    details = _details(rule, scope)
    if name.key is not None:
        details["key"] = name.key
    if name.kind == "task":
        details |= _contract(rule, scope, name, writes=writes)
    respell = RESPELLINGS.get(name.kind)
    return Access(name.kind, name.name, operation, writes, rule.name, tuple(details.items()), respell)


def _contract(rule: Rule, scope: RuleContext, name: Name, *, writes: bool) -> dict[Detail, Value]:
    """What a sender passes to a task, or what the task's function takes."""
    if writes:
        return {"passes": arguments_passed(rule.passes, scope, waits=bool(name.name.deps))} if rule.passes else {}
    function = (scope.value(rule.entry) if rule.entry else scope.bound.get("function")) or NONE
    context = (rule.context and scope.value(rule.context)) or NONE
    runners = [each for each in _callables(scope, function) if type(each) is Func]
    return {"takes": union([signature_of(each, context) for each in runners])} if runners else {}


def _details(rule: Rule, scope: RuleContext) -> dict[Detail, Value]:
    details: dict[Detail, Value] = {}
    for key, expression in rule.details.items():
        given = spread(scope.value(expression) or NONE)
        # A queue that is also bound by an unknown key may get any message.
        if rule.binding and any(type(each) is Unknown or not (literal(each) or "x").strip("#*.") for each in given):
            continue
        if known := [each for each in given if type(each) is not Unknown]:
            details[key] = union(known)
    return details


def _bind(rule: Rule, scope: RuleContext, bound: Bound, queue: ResourceTemplate, source: ResourceTemplate) -> None:
    keys = _details(rule, scope).get("key")
    for each in _names([queue], scope):
        for other in _names([source], scope):
            if (literal(each.name) or "").startswith(ANONYMOUS):
                # Such a queue is the same for every caller, so its reader must wait for the exchange's name instead.
                bound.setdefault((scope.frame, each.name), []).append(Name(other.kind, other.name, keys))
            node = concat([f"{other.kind}:", other.name])
            pair = concat([f"{each.kind}:", each.name, SEPARATOR, node])
            scope.frame.needs_text(pair)
            # The source goes alone too, to learn which settings its name came from.
            scope.frame.touch(Access(BINDING, node, "BIND", False, rule.name))
            scope.frame.touch(Access(BINDING, pair, "BIND", False, rule.name, (("key", keys),) if keys else ()))


def _hand_over(rule: Rule, scope: RuleContext, operation: str, function: Value) -> None:
    """The function reads what the call reads or writes, though nothing at its definition says so."""
    scope.frame.needs_text(function)
    written = list(_names(rule.writes, scope))
    for name in written:
        scope.frame.touch(_access(rule, scope, name, operation, writes=True))
    read = written or list(_names(rule.reads, scope))
    frames = _definitions(scope, function) or ([] if written else [scope.frame])
    for frame in frames:
        for name in read:
            frame.touch(_access(rule, scope, name, "RUN", writes=False))
    _mark_entries(scope, function, read)


def _definitions(scope: RuleContext, value: Value) -> list[Frame]:
    found = []
    for each in _callables(scope, value) if not value.deps else ():
        while type(each) is Func and each.wrapped is not None:
            each = each.wrapped
        if type(each) is Func and each.function.module.tree is scope.world.tree:
            found.append(scope.world.frame(each.function.module, each.function.first_line))
    return found


def _callables(scope: RuleContext, value: Value) -> Iterator[Value]:
    for option in possibilities(value):
        for each in _items(option):
            if type(each) is Handle:
                yield from _callables(scope, each.get("function") or NONE)
            elif (dotted := literal(each)) is None:
                yield each
            elif "." in dotted:
                yield scope.world.resolve(dotted, scope.frame.module)


def _mark_entries(scope: RuleContext, started: Value, read: list[Name]) -> None:
    entries = [
        Entry.consuming(Resource.of(name.kind, pattern(spelling)))
        for name in read
        if not name.name.deps
        for spelling in spellings(name.name, settings=True)[:1]
    ]
    scope.frame.needs_type(started)
    for each in _callables(scope, started):
        for entry in entries or [Entry("consumer")]:
            scope.world.mark_entry(each, entry)
