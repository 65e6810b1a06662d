"""Follows keywords through functions that pass them on: `find(price=1)`, where `find` calls `filter(**where)`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Arguments, class_behind
from analyzer.libraries.orm.core.columns.calls import Call
from analyzer.libraries.orm.core.model import Model
from analyzer.syntax import nodes


def rest_parameter(function: Function) -> str:
    """The name of its `**kwargs`."""
    last = function.node.parameters[-1:]
    return last[0].name if last and last[0].kind == "**" else ""


def forwarded(
    calls: Sequence[Call], callers: Mapping[Function, Sequence[Call]], models_of: Callable[[Call], list[Model]]
) -> Iterator[Call]:
    """For each query that is given its function's `**kwargs`, the same query with a caller's keywords, on its line."""
    queries: dict[tuple[Function, nodes.Call], list[Call]] = defaultdict(list)
    for call in calls:
        if call.function in callers and call.function and _passes_on(call):
            queries[call.function, call.node].append(call)
    for (function, _), runs in queries.items():
        by_model = {found[0]: each for each in runs if len(found := models_of(each)) == 1}
        for caller, keywords in _origins(function, callers, set()) if by_model else ():
            # A method that many models inherit was run for each. The caller's receiver tells which one is meant.
            cls = class_behind(caller.receiver)
            own = [each for model, each in by_model.items() if cls and model.cls is cls]
            for query in own or (by_model.values() if len(by_model) == 1 else ()):
                given = Arguments((), tuple(each for each in caller.arguments.keywords if each[0] in keywords))
                yield query._replace(module=caller.module, function=caller.function, node=caller.node, arguments=given)


def as_written(function: Function | None, node: nodes.Call, arguments: Arguments) -> Arguments:
    """A call's arguments without the keywords that one caller put in `**kwargs`. `forwarded` lists those at it."""
    if not _spreads_rest(function, node):
        return arguments
    written = {each.name for each in node.keywords}
    return replace(arguments, keywords=tuple(each for each in arguments.keywords if each[0] in written))


def _passes_on(call: Call) -> bool:
    return _spreads_rest(call.function, call.node)


def _spreads_rest(function: Function | None, node: nodes.Call) -> bool:
    rest = rest_parameter(function) if function else ""
    return any(v.name is None and type(v.value) is nodes.Name and v.value.id == rest for v in node.keywords)


def _origins(
    function: Function, callers: Mapping[Function, Sequence[Call]], seen: set[Function]
) -> Iterator[tuple[Call, set[str]]]:
    """The calls whose keywords end up in a function's `**kwargs`, each with those keywords."""
    seen.add(function)
    taken = {each.name for each in function.node.parameters[:-1]}
    for caller in callers.get(function, ()):
        yield caller, {name for name, _ in caller.arguments.keywords} - taken
        if caller.function and caller.function not in seen and _passes_on(caller):
            yield from ((each, names - taken) for each, names in _origins(caller.function, callers, seen))
