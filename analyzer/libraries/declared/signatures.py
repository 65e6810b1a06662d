"""The signature of a task's function, and the arguments that a sender passes it."""

from analyzer.evaluate.domain.values import NONE, Const, Func, Map, Seq, Value, literal, options, union
from analyzer.flows.signatures import Call, Signature
from analyzer.libraries.declared.context import RuleContext
from analyzer.rules.rule import Passed

_USUAL_CONTEXTS = ("self", "task", "ctx", "context")


def signature_of(func: Func, context: Value) -> Value:
    """`context` is true if the library fills the first parameter. Where that is unknown, the name tells."""
    is_wrapped = func.wrapped is not None or len(func.function.node.decorators) > 1
    while type(func.wrapped) is Func:
        func = func.wrapped
    parameters = func.function.node.parameters
    positional = [each.name for each in parameters if each.kind == "positional"]
    positional = positional[func.function.binding != "function" :]
    is_filled = bool(context.value) if type(context) is Const else "".join(positional[:1]) in _USUAL_CONTEXTS
    kinds = {each.kind for each in parameters}
    signature = Signature(
        tuple(positional[is_filled:]),
        tuple(each.name for each in parameters if each.kind == "keyword"),
        frozenset(each.name for each in parameters if each.default is not None),
        "*" in kinds,
        "**" in kinds,
        is_wrapped,
    )
    return Const(str(signature))


def arguments_passed(passed: Passed, scope: RuleContext, *, waits: bool) -> Value:
    """One text for each form that the call may have. If the task's name `waits` for callers, so do its arguments."""
    args, kwargs = ((each and scope.value(each)) or NONE for each in (passed.args, passed.kwargs))
    for each in (args, kwargs) if waits else ():
        if each.deps and not (isinstance(each, Seq | Map) and each.exact):
            scope.frame.needs_text(each)
    calls = []
    for count, more in map(_positional, options(args)):
        for names, more_keywords in map(_keywords, options(kwargs)):
            keywords = tuple(name for name in names if name not in passed.options)
            calls.append(Call(count, keywords, more or passed.partial, more_keywords or passed.partial))
    return union([Const(str(call)) for call in calls])


def _positional(args: Value) -> tuple[int, bool]:
    """How many there surely are, and whether there may be more."""
    if type(args) is Seq:
        return (len(args.items), False) if args.exact else (args.fixed, True)
    return 0, args != NONE


def _keywords(kwargs: Value) -> tuple[list[str], bool]:
    if type(kwargs) is not Map:
        return [], kwargs != NONE
    names = [literal(key) or "" for key, _ in kwargs.entries]
    known = sorted(name for name in names if name.isidentifier())
    return known, not kwargs.exact or len(known) < len(names)
