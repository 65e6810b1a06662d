"""Rows and querysets that are passed to a method which is chosen at run time: by a plug-in's class, or by name."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import Arguments, Func, Instance, Member, Param, Unknown, Value, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.variables import OF_COLLECTIONS, package_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk


class Dispatch:
    def __init__(self, orm: DjangoOrm, managers: Managers) -> None:
        self._orm = orm
        self._managers = managers

    def call(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        """Calls each version of the method, if all of them override that of one base class."""
        if type(receiver) not in (Param, Unknown, Member) or method in OF_COLLECTIONS or package_of(receiver):
            return None
        passes_query = any(self._managers.query_of(each) for value in given.values() for each in options(value))
        if not passes_query or not self._orm.catalog.is_complete:
            return None
        classes = self._defining.get(method, [])
        # A package's base class, such as a view's, may have a method of that name for a purpose of its own.
        plain = [cls for cls in classes if not self._orm.world.is_claimed(cls)]
        is_family = any(all(base in cls.mro for cls in plain) for base in plain)
        if not is_family or not 1 < len(plain) <= limits.OVERRIDES:
            return None
        methods = [frame.plain_attribute(Instance(cls, Arguments()), method) for cls in plain]
        return union([frame.call(each, given) for each in methods if type(each) is Func])

    def call_by_pattern(self, frame: Frame, given: Arguments) -> Value | None:
        """Hands a row to each method that `getattr(self, f"export_{column}")` may have given."""
        function = frame.function
        if function is None or function.owner is None or "getattr" not in function.node.free:
            return None
        rows = [self._managers.rows_in(each) for each in given.positional]
        if not any(rows):
            return None
        names = [v for name in _computed_names(function.node) for v in map(pattern, spellings(frame.evaluate(name)))]
        wanted = [each for each in names if "*" in each and each.strip("*_")]
        classes = (*function.owner.mro, *function.owner.descendants())
        fitting = [(cls, v.name) for cls in classes for v in cls.methods if any(fnmatchcase(v.name, w) for w in wanted)]
        passed = Arguments(tuple(union(each) for each in rows))
        for cls, name in fitting if len(fitting) <= limits.ASSIGNMENTS else ():
            frame.call(frame.attribute(Instance(cls, Arguments()), name), passed)
        return None

    @cached_property
    def _defining(self) -> dict[str, list[ClassInfo]]:
        found: dict[str, list[ClassInfo]] = defaultdict(list)
        for cls in self._orm.world.classes():
            for name in {method.name for method in cls.methods} if cls.module.tree is self._orm.world.tree else ():
                found[name].append(cls)
        return found


def _computed_names(function: nodes.FunctionDef) -> Iterator[nodes.Expr]:
    for node in walk(function.body):
        match node:
            case nodes.Call(nodes.Name("getattr"), [nodes.Name("self"), name, *_]):
                yield name
