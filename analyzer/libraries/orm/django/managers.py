"""Which manager and queryset classes a model has, and which model the methods of such a class work on."""

import re
from collections import defaultdict

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    Class,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Unknown,
    Value,
    handle,
    options,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import defines, first_string, meta_option, strings
from analyzer.libraries.orm.django import contrib
from analyzer.libraries.orm.django.fields import field_kind, field_of
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.query import QUERY, Query, read_query

MANAGER = "django.manager"
"""A manager, or a manager class, that is on no model yet."""

_QUERY_FIELD = "<query>"
_HOMES = frozenset({"models", "managers", "querysets"})
_OTHER_ORMS = ("mongoengine.", "tortoise.", "peewee.", "multiprocessing.", "elasticsearch", "flask")


def is_manager_name(dotted: str) -> bool:
    if dotted.startswith("django."):
        return dotted.endswith(("Manager", "QuerySet")) and (
            ".models." in dotted or dotted.startswith("django.contrib.")
        )
    if dotted.endswith("TaggableManager"):
        return False
    in_place = ".managers." in dotted or ".models." in dotted or ".query" in dotted
    return in_place and dotted.endswith(("Manager", "QuerySet")) and not dotted.startswith(_OTHER_ORMS)


def unbound(manager: Value | None = None, queryset: Value | None = None, filtered_by: Value | None = None) -> Handle:
    parts = {"manager": manager, "queryset": queryset, "filtered_by": filtered_by}
    return handle(MANAGER, {name: each for name, each in parts.items() if each})


def _inherits(model: Model) -> bool:
    """Whether a model has a base from a package that was not scanned, which may bring its own managers."""
    if model.cls is None:
        return model.key in contrib.PARENTS
    return any(not base.startswith("django.") for base in model.cls.external_bases)


class Managers:
    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self.catalog = orm.catalog
        self.classes: dict[ClassInfo, bool] = {}
        """For each scanned manager or queryset class, whether it is a manager."""
        self._users: dict[tuple[ClassInfo, int], Model] = {}
        self._methods: dict[str, list[ClassInfo]] | None = None
        self._declared: dict[Model, dict[str, Query]] = {}

    def note_class(self, cls: ClassInfo) -> bool:
        names = [base for base in cls.external_bases if is_manager_name(base) or self._is_plausible(cls, base)]
        if names or any(type(base) is Handle and base.kind in (MANAGER, QUERY) for base in cls.foreign_bases):
            self.classes[cls] = not any(name.endswith("QuerySet") for name in names)
        return cls in self.classes

    def _is_plausible(self, cls: ClassInfo, base: str) -> bool:
        """Whether a base from another package counts as a manager: by its name, in a module that holds models."""
        if field_kind(base):
            return False
        if not base.endswith(("Manager", "QuerySet")) or base.startswith((*_OTHER_ORMS, "contextlib.", "typing.")):
            return False
        at_home = not _HOMES.isdisjoint(cls.module.path.removesuffix(".py").split("/"))
        return at_home and not base.startswith("django.") and self._orm.project.uses_django(cls.module)

    def query_of(self, value: Value | None) -> Query | None:
        if type(value) is Handle:
            return read_query(self._orm.relations, value) if value.kind == QUERY else None
        if type(value) is Param and value.fallback:
            return next(filter(None, map(self.query_of, options(value.fallback))), None)
        if type(value) is not Instance or value.cls not in self.classes:
            return None
        bound = next((each for name, each in value.fields if name == _QUERY_FIELD), None)
        if type(bound) is Handle:
            return read_query(self._orm.relations, bound)
        model = self._served_by(value.cls)
        if model.abstract and value.arguments is not None:
            model = self.catalog.unknown("the manager is on no model")
        query = self._with_classes(Query(model, value.deps), Class(value.cls))
        return replace(query, is_manager=self.classes[value.cls])

    def with_method(self, name: str) -> Query | None:
        """The queryset of the one model that has a method of this name from the application's own classes."""
        if self._methods is None and self.catalog.is_complete:
            self._methods = defaultdict(list)
            for owner in self.classes:
                for method in owner.methods:
                    self._methods[method.name].append(owner)
        owners = self._methods.get(name, []) if self._methods else []
        queries = [query for cls in owners if (query := self.query_of(Instance(cls)))]
        return queries[-1] if len({each.model for each in queries}) == 1 and not queries[0].model.abstract else None

    def rows_in(self, value: Value) -> list[Value]:
        """The rows and querysets of known models that a value may be, without what holds only in one function."""
        rows = (self._orm.row(v) for v in map(self.catalog.of_row, options(value)) if v and not v.abstract)
        queries = (each for each in map(self.query_of, options(value)) if each and not each.model.abstract)
        return [*rows, *(replace(each, recorded_in="").as_handle() for each in queries)]

    def as_self(self, query: Query, cls: ClassInfo) -> Instance:
        """What a method of the application's own class gets as `self`."""
        bound = query.as_handle()
        return Instance(cls, NO_ARGUMENTS, ((_QUERY_FIELD, bound),), deps=bound.deps)

    def construct(self, cls: ClassInfo, arguments: Arguments) -> Value | None:
        """A queryset made by calling its class: `OrderQuerySet(self.model)`."""
        given = arguments.get(0, "model")
        if self.classes[cls] or given is None:
            return None
        return self._with_classes(Query(self.catalog.resolve(given), given.deps), Class(cls)).as_handle()

    def named(self, model: Model, name: str, deps: int = 0) -> Query | None:
        """The manager that a model has under a name."""
        declared = self._managers(model)
        if name in declared:
            return replace(declared[name], deps=deps)
        if name == "_default_manager":
            return self.default(model, deps)
        inherited = model.cls is None or _inherits(model)
        # A base class that was not scanned may bring more managers: `all_objects`, `deleted_objects`.
        is_manager = "objects" in name.split("_") or name == "page_revisions"
        undeclared = inherited and is_manager and not (model.cls and model.cls.member(name))
        if name not in ("objects", "_base_manager") and not undeclared:
            return None
        is_child = bool(model.concrete.parents)
        return Query(model, deps, is_manager=True, open_ended=inherited, without_parents=is_child and not inherited)

    def default(self, model: Model, deps: int = 0) -> Query:
        declared = self._managers(model)
        name = first_string(meta_option(model.cls, "default_manager_name")) if model.cls else ""
        found = declared.get(name) or next(iter(declared.values()), None)
        return replace(found, deps=deps) if found else Query(model, deps, is_manager=True, open_ended=_inherits(model))

    def queryset(self, frame: Frame, query: Query) -> Query:
        """What a manager's methods start from: the result of its `get_queryset`."""
        paths = query.filtered_by if query.is_manager else ()
        plain = query.as_queryset().joining(
            [v for path in paths for v in self._orm.relations.joined(query.model, path)]
        )
        if not query.is_manager or query.manager is None or not defines(query.manager, "get_queryset"):
            return plain
        method = frame.plain_attribute(self.as_self(query, query.manager), "get_queryset")
        if type(method) is not Func or method.function is frame.function:
            return plain
        for option in options(frame.call(method, NO_ARGUMENTS)):
            if (made := self.query_of(option)) and made.model.concrete in query.model.with_parents:
                plain = replace(plain, queryset=made.queryset, loaded=made.loaded)
                plain = plain.joining(list(made.joins)).loading(made.eager)
        return plain

    def filtered(self, frame: Frame, query: Query) -> Query:
        """A queryset after its class's own `filter`, which Django's `get` and related managers call."""
        if query.queryset is None or not defines(query.queryset, "filter"):
            return query
        method = frame.plain_attribute(self.as_self(query, query.queryset), "filter")
        is_other = type(method) is Func and method.function is not frame.function
        for made in map(self.query_of, options(frame.call(method, NO_ARGUMENTS)) if method and is_other else ()):
            query = query.continuing(made) if made else query
        return query

    def related(self, relation: Relation, deps: int = 0) -> Query:
        query = replace(self.default(relation.target, deps), relation=relation)
        return query.joining([relation.through]) if relation.through else query

    def _managers(self, model: Model) -> dict[str, Query]:
        if model not in self._declared:
            found: dict[str, Query] = {}
            for cls in model.cls.mro if model.cls else ():
                for name, value in cls.members.items():
                    # A class that is loaded by name may also be one that the scan cannot see.
                    for option in options(value):
                        if name not in found and self._is_manager(name, option):
                            found[name] = self._with_classes(Query(model, is_manager=True), option)
            self._declared[model] = found
        return self._declared[model]

    def _is_manager(self, name: str, value: Value) -> bool:
        if type(value) is Handle:
            return value.kind == MANAGER
        if type(value) is Instance:
            return (value.cls in self.classes or name == "objects") and not field_of(value)
        if type(value) is Unknown and value.origin.endswith("Manager"):
            return True
        return name == "objects" and isinstance(value, Unknown | Member | External)

    def _with_classes(self, query: Query, value: Value | None) -> Query:
        """Gives a query the classes of a declared manager."""
        if type(value) is Handle:
            query = replace(query, filtered_by=query.filtered_by.union(strings(value.get("filtered_by"))))
            return self._with_classes(self._with_classes(query, value.get("manager")), value.get("queryset"))
        if not isinstance(value, Class | Instance):
            foreign = value is not None and not (type(value) is External and value.name.startswith("django.db."))
            return replace(query, open_ended=True) if foreign else query
        cls = value.info if isinstance(value, Class) else value.cls
        for base in cls.foreign_bases:
            if type(base) is not External or not base.name.startswith(("typing.", "builtins.", "abc.")):
                query = self._with_classes(query, base)
        if cls not in self.classes:
            # The class makes, or passes calls on to, a manager that was not scanned.
            query = replace(query, open_ended=True)
        elif not self.classes[cls]:
            return replace(query, queryset=cls)
        return self._with_classes(replace(query, manager=cls), cls.member("_queryset_class"))

    def _served_by(self, cls: ClassInfo) -> Model:
        """The model, or the models, whose managers have the methods of a class."""
        key = cls, len(self.catalog.classes)
        if key not in self._users:
            users = [model for model in self.catalog.scanned() if not model.abstract and self._serves(cls, model)]
            nearest = [model for model in users if not any(other in users for other in model.parents)]
            plain = [model for model in nearest if model.stored_in not in nearest]
            self._users[key] = self.catalog.one_of(plain) if plain else self._named_in(cls)
        return self._users[key]

    def _named_in(self, cls: ClassInfo) -> Model:
        """Guesses the model from the class's name, as `Order` from `OrderQuerySet`, when no model is seen to use it."""
        name = re.sub("^Base|(Manager|QuerySet)(Base)?$", "", cls.name)
        named = [model for model in self.catalog.installed() if model.name == name]
        if len(named) != 1:
            return self.catalog.unknown(f"no scanned model uses `{cls.name}`")
        return self.catalog.guessed(named[0], "the model that the class is named after")

    def _serves(self, cls: ClassInfo, model: Model) -> bool:
        for query in self._managers(model).values():
            if any(each and cls in each.mro for each in (query.manager, query.queryset)):
                return True
            if not self.classes[cls] and any(cls in each.mro for each in self._made_by(query.manager)):
                return True
        return False

    def _made_by(self, manager: ClassInfo | None) -> list[ClassInfo]:
        """The queryset classes that a manager's `get_queryset` names."""
        method = manager.member("get_queryset") if manager else None
        if type(method) is not Func:
            return []
        found = [self._orm.world.lookup(method.function.module, name) for name in method.function.node.free]
        return [each.info for each in found if type(each) is Class and each.info in self.classes]
