"""Calls on an untyped attribute or variable whose name tells which object it holds.

The method of a generic repository or table gateway has no flows until its object is known. In `store.posts.add(row)`,
`posts` may be an attribute that only one class fills; in `post_repo.add(row)`, the name is that of `PostRepository`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.effects import Effect, Site
from analyzer.evaluate.domain.values import Func, Instance, Value, options
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.python.unresolved import BUILTIN_METHODS

_SHORTENED = re.compile(r"(?<=repo)sitory$|(?<=s)ervice$|(?<=s)vc$|(?:impl)$")


def guessed(world: Interpreter, own: Sequence[Function]) -> Iterator[tuple[Site, Effect]]:
    """The flows that these calls would make on that object."""
    waiting = {each for each in own if each.owner and (summary := world.summaries.roots.get(each)) and summary.pending}
    methods = {each.name for each in waiting}
    unresolved = world.unresolved_calls
    calls = [
        (name, *call)
        for by_name in (unresolved.through_attribute, unresolved.through_variable)
        for name, listed in by_name.items()
        for call in listed
        if call[2] in methods
    ]
    if not calls:
        return
    objects, callers = _Objects(world), world.graph.callers()
    for name, site, symbol, method, given in calls:
        run = world.scratch(site.module)
        run.line = site.line
        with world.guard(site.module, site.line):
            held = objects.named(name, method)
            function = held.cls.member(method) if held else None
            if held is None or type(function) is not Func or function.function not in waiting:
                continue
            if symbol not in callers.get(function.function.id, ()):
                run.call(run.attribute(held, method), given)
        yield from ((site, each) for each in run.effects if each.home == site)


class _Objects:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._holders: dict[str, list[ClassInfo]] = defaultdict(list)
        self._classes: dict[str, list[ClassInfo]] = defaultdict(list)
        for cls in [each for each in world.hierarchy.classes if each.module.tree is world.tree]:
            if not world.is_claimed(cls):
                self._classes[_plain(cls.name)].append(cls)
            for name in {*cls.members, *cls.annotations, *cls.assigners}:
                self._holders[name].append(cls)

    def named(self, name: str, method: str) -> Instance | None:
        """The one object with a method that a name stands for."""
        has_words = "_" in name.strip("_")
        holders = self._holders.get(name, [])
        # With a single word and a method that lists have too, another class's attribute may well be meant.
        is_clear = has_words or len(holders) == 1 or method not in BUILTIN_METHODS
        held = [each for cls in holders if is_clear for each in options(self._attribute(cls, name))]
        found = [each for each in held if type(each) is Instance and each.cls.member(method)]
        if not found and has_words:
            found = [self._object(cls) for cls in self._classes.get(_plain(name), ())]
        made = list(dict.fromkeys(each if each.arguments else self._object(each.cls) for each in found))
        return made[0] if len(made) == 1 and not self._world.is_claimed(made[0].cls) else None

    def _attribute(self, cls: ClassInfo, name: str) -> Value:
        return self._world.scratch(cls.module).attribute(Instance(cls), name)

    def _object(self, cls: ClassInfo) -> Instance:
        made = self._world.constructions.candidates(Instance(cls))
        return made[0] if len(made) == 1 and type(made[0]) is Instance else Instance(cls)


def _plain(name: str) -> str:
    """The same text for `PostRepository` and `_post_repo`."""
    return _SHORTENED.sub("", name.replace("_", "").lower())
