"""The objects that the code constructs, for methods that no caller reaches with a known one."""

from collections import defaultdict

from analyzer.evaluate.definitions import ClassInfo
from analyzer.evaluate.rebase import collapsed
from analyzer.evaluate.values import Class, Instance, Value

_MAX_PER_CLASS = 64
_MAX_CANDIDATES = 48


class Constructions:
    def __init__(self) -> None:
        self._made: dict[ClassInfo, dict[Instance, None]] = defaultdict(dict)
        self._objects: dict[ClassInfo, list[Value]] = {}

    def note(self, instance: Instance) -> None:
        known = self._made[instance.cls]
        if len(known) < _MAX_PER_CLASS:
            known[instance] = None

    def candidates(self, declared: Value) -> list[Value]:
        """What a value of a class may be: each object constructed, and one of each subclass that has none."""
        if type(declared) is Class:
            return [Class(cls) for cls in [declared.info, *declared.info.descendants()][:_MAX_CANDIDATES]]
        if type(declared) is not Instance or declared.cls.is_enum:
            return []
        if declared.cls not in self._objects:
            found = self._of(declared.cls)
            for cls in declared.cls.descendants():
                found += self._of(cls) or [Instance(cls)]
            self._objects[declared.cls] = found[:_MAX_CANDIDATES]
        return self._objects[declared.cls]

    def _of(self, cls: ClassInfo) -> list[Value]:
        return list(dict.fromkeys(map(collapsed, self._made.get(cls, ()))))
