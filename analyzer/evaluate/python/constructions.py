"""The objects that the code constructs, for methods that no caller reaches with a known one."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.objects import constructed, has_known_contents
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import RUN_TIME, Class, Func, Instance, Value, arguments
from analyzer.evaluate.python import annotations as types

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter


class Constructions:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._made: dict[ClassInfo, dict[Instance, None]] = defaultdict(dict)
        self._objects: dict[ClassInfo, list[Value]] = {}

    def note(self, instance: Instance) -> None:
        self._made[instance.cls][instance] = None

    def candidates(self, declared: Value) -> list[Value]:
        """What a value of a class may be: each object constructed, and one of each subclass that has none."""
        if type(declared) is Class:
            return [Class(cls) for cls in (declared.info, *declared.info.descendants())]
        if type(declared) is not Instance or declared.cls.is_enum:
            return []
        cls = declared.cls
        if cls not in self._objects:
            self._objects[cls] = []
            found = self._of(cls) if cls.subclasses else self._of(cls) or self._supposed(cls)
            for subclass in cls.descendants():
                found += self._of(subclass) or self._supposed(subclass) or [Instance(subclass)]
            if len(found) > limits.TRIED_OBJECTS:
                # Not all will be tried.
                found.sort(key=lambda each: not (type(each) is Instance and has_known_contents(each)))
            self._objects[cls] = found
        return self._objects[cls]

    def _of(self, cls: ClassInfo) -> list[Value]:
        return list(dict.fromkeys(self._completed(erase_parameters(each)) for each in list(self._made.get(cls, ()))))

    def _supposed(self, cls: ClassInfo) -> list[Value]:
        """An object as a framework would make it: with its constructor's defaults and annotated dependencies."""
        constructor = cls.member("__init__")
        if type(constructor) is not Func or self._world.hierarchy.claimants(cls):
            return []
        module, parameters = constructor.function.module, constructor.function.node.parameters[1:]
        given: dict[str, Value] = {}
        for parameter in parameters:
            declared = types.typed(self._world, module, parameter.annotation, 0) if parameter.annotation else None
            if parameter.kind in ("positional", "keyword") and (parameter.default is None or declared):
                given[parameter.name] = declared or RUN_TIME
        return [self._completed(constructed(cls, arguments((), given)))]

    def _completed(self, value: Value) -> Value:
        """Puts in place of each argument known only by its type the one object of that type, if there is just one."""
        if type(value) is not Instance or value.arguments is None:
            return value
        given = value.arguments
        positional = [self._only(each) for each in given.positional]
        keywords = {name: self._only(each) for name, each in given.keywords}
        return constructed(value.cls, arguments(positional, keywords, given.more_positional, given.more_keywords))

    def _only(self, value: Value) -> Value:
        is_vague = type(value) is Instance and value.arguments is None
        found = self.candidates(value) if is_vague else []
        return found[0] if len(found) == 1 else value
