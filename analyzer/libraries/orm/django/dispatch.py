"""A queryset that is passed to a method of an object of unknown class, as to each of a list of plug-ins."""

from collections import defaultdict
from functools import cached_property

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Arguments, Func, Instance, Member, Param, Unknown, Value, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.variables import OF_COLLECTIONS, package_of
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.orm import DjangoOrm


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

    @cached_property
    def _defining(self) -> dict[str, list[ClassInfo]]:
        found: dict[str, list[ClassInfo]] = defaultdict(list)
        for cls in self._orm.world.classes():
            for name in {method.name for method in cls.methods} if cls.module.tree is self._orm.world.tree else ():
                found[name].append(cls)
        return found
