"""Calls on an object of unknown type that fit just one client class of an imported package.

An application makes its client at start-up, and often passes it on in ways that cannot be followed: through a
framework, a container or a dictionary. `stock.list_bays()` and `stock.bays.list()` still tell the class.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.effects import Effect, Site
from analyzer.evaluate.domain.values import Arguments, Func, Instance, Value
from analyzer.evaluate.python.interpreter import Interpreter

_CLIENT = re.compile(r"(?:Client|Api|API|Sdk|SDK|Gateway|Publisher|Producer)(?:V\d+)?$")

_Call = tuple[Site, Func, Arguments]


def guessed(world: Interpreter, own: Sequence[Function]) -> Iterator[tuple[Site, Effect]]:
    """The flows that these calls would make on an object of that class."""
    foreign = (cls for cls in list(world.hierarchy.classes) if cls.module.tree is not world.tree)
    clients = [cls for cls in foreign if any(_CLIENT.search(each.name) for each in cls.mro)]
    if not clients:
        return
    callers = world.graph.callers()
    methods = {function.name for function in own if function.owner}
    for site, method, given in [*_direct(world, clients, methods, callers), *_nested(world, clients, callers)]:
        run = world.scratch(site.module)
        run.line = site.line
        with world.guard(site.module, site.line):
            run.call(method, given)
        yield from ((site, each) for each in run.effects if each.home == site and each.access.kind != "db")


def _direct(
    world: Interpreter, clients: Sequence[ClassInfo], own: set[str], callers: Mapping[str, Sequence[str]]
) -> Iterator[_Call]:
    """The method's name must have several words, and be in no class of the repository."""
    namesakes: dict[str, dict[Function, ClassInfo]] = defaultdict(dict)
    for cls in clients:
        for method in (method for each in cls.mro for method in each.methods):
            if "_" in method.name.strip("_") and method.name not in own:
                namesakes[method.name].setdefault(method, cls)
    for [(method, cls)] in (found.items() for found in namesakes.values() if len(found) == 1):
        for site, given in world.unresolved_calls.calls_like(method, callers.get(method.id, ())):
            bound = world.scratch(site.module).attribute(_object_of(world, cls), method.name)
            if site.module.tree is world.tree and type(bound) is Func:
                yield site, bound, given


def _nested(world: Interpreter, clients: Sequence[ClassInfo], callers: Mapping[str, Sequence[str]]) -> Iterator[_Call]:
    """The attribute must hold an object with that method in one client only."""
    holders: dict[str, list[ClassInfo]] = defaultdict(list)
    for cls in clients:
        for name in {*cls.members, *cls.annotations, *cls.assigners} & world.unresolved_calls.through_attribute.keys():
            holders[name].append(cls)
    for name, classes in sorted(holders.items()):
        run = world.scratch(classes[0].module)
        parts = [run.attribute(_object_of(world, cls), name) for cls in classes]
        for site, symbol, method, given in list(world.unresolved_calls.through_attribute[name]):
            fitting = [each for each in parts if type(each) is Instance and each.cls.member(method)]
            bound = run.attribute(fitting[0], method) if len(fitting) == 1 else None
            if type(bound) is Func and symbol not in callers.get(bound.function.id, ()):
                yield site, bound, given


def _object_of(world: Interpreter, cls: ClassInfo) -> Value:
    """The one object of the class that the code constructs, which has its base URL; or else any."""
    made = world.constructions.candidates(Instance(cls))
    return made[0] if len(made) == 1 else Instance(cls)
