"""Classes whose base was not scanned. A framework reads their declarations, and may query what those name."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Applied, Class, Const, External, Func, Unknown, Value, class_behind
from analyzer.evaluate.library import World
from analyzer.flows.leads import Access
from analyzer.libraries.escapes.tables import doubt_sql
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import is_true, leaves, line_of, meta_class, strings
from analyzer.libraries.sql_calls import table_name
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk

_OPTION_CLASSES = ("Meta", "Config", "Django")
_SOURCES = frozenset({"attribute", "source", "alias", "validation_alias", "field_name"})
# The words with which packages name the tables that they keep beside a model's own.
_SIDE_TABLES = ("history", "version", "versions", "translation", "translations", "event", "audit", "log", "revision")
_ONLY_ADDS_FIELDS = re.compile(r"(?:Model|ModelBase|Mixin|Node|able|ed)$")
"""`TimeStampedModel`, `MP_Node` and `Orderable` give a model fields or methods, and never query it by themselves."""


class ForeignClasses:
    def __init__(self, world: World, orms: Sequence[Orm]) -> None:
        self._world = world
        self._orms = orms
        self._rows: dict[ClassInfo, set[Model]] = defaultdict(set)
        self._handed_over: set[Model] = set()

    def note_row(self, cls: ClassInfo, model: Model) -> None:
        """A row is passed to a method that the class inherits: `OrderSchema().dump(order)`."""
        self._rows[cls].add(model)

    def note_handed_over(self, model: Model) -> None:
        self._handed_over.add(model)

    def finish(self) -> None:
        own = [cls for cls in self._world.classes() if cls.module.tree is self._world.tree]
        for cls in own:
            is_model = any(orm.catalog.is_registered(cls) for orm in self._orms)
            if not is_model and (base := self._foreign_base(cls)):
                self._doubt_declarations(cls, base)
        for orm in self._orms:
            self._doubt_side_tables(orm)
            self._doubt_completed_models(orm)

    def _foreign_base(self, cls: ClassInfo) -> str:
        """A base, or else a decorator, that no library here describes."""
        bases = [base for base in cls.foreign_bases if not _is_standard(base)]
        # A package's base is followed only through the methods that the code calls, and not as its framework calls it.
        names = [f"{each.module.name}.{each.name}" for each in cls.mro if each.module.is_installed] + [
            *map(_name, bases)
        ]
        if names and not self._world.is_claimed(cls):
            name = names[0]
            # Factories make rows for tests.
            return "" if "Factory" in name else f"`{name}`" if name else "a base class"
        return next((f"`{_name(each)}`" for each in cls.decorators if _name(each) and not _is_standard(each)), "")

    def _doubt_declarations(self, cls: ClassInfo, base: str) -> None:
        holders = [cls, *(each.info for name in _OPTION_CLASSES if type(each := cls.member(name)) is Class)]
        named = [
            (holder, line_of(holder, name), each)
            for holder in holders
            for name, value in holder.members.items()
            for each in leaves(value)
        ]
        arguments = [*cls.keywords.values(), *cls.type_arguments.values()]
        frame = self._world.frame(cls.module, cls.node.line)
        written = (each.index for each in cls.node.bases if type(each) is nodes.Subscript)
        arguments += [each for index in written for each in leaves(frame.evaluate(index))]
        named += [(cls, cls.node.line, each) for each in arguments]
        declared: list[Model] = []
        for holder, line, value in named:
            if type(value) is Const and isinstance(value.value, str) and " " in value.value:
                doubt_sql(
                    self._world.frame(holder.module, line), value, f"{cls.name} gives SQL that names it to {base}"
                )
            for model in filter(None, (orm.catalog.of_value(value) for orm in self._orms)):
                declared.append(model)
                reason = f"{cls.name} gives its model {model.name} to {base}, which was not followed"
                doubt_tables(self._world.frame(holder.module, line), model.with_parents, reason, strong=True)
        # Django's own classes follow no relation that its library here does not know of.
        for orm in self._orms if declared or not base.startswith("`django.") else ():
            for line, relation, access in self._relations(orm, cls, declared):
                reason = f"{cls.name} may have {base} follow the relation {relation.owner.name}.{relation.name}"
                doubt_tables(self._world.frame(cls.module, line), relation.models, reason, access)

    def _relations(self, orm: Orm, cls: ClassInfo, declared: list[Model]) -> Iterator[tuple[int, Relation, Access]]:
        """The relations that the class has a field for, or that its framework makes fields for."""
        fields = _fields(cls) if orm.catalog.classes else {}
        owners = [owner for model in declared for owner in model.ancestry]
        for name, line in fields.items():
            first, *rest = name.replace("__", ".").split(".")
            fits = {each: 0 if declared else self._fit(orm, cls, each, fields) for each in orm.relations.named(first)}
            for relation, fit in fits.items():
                if relation.owner in owners if declared else fit and fit == max(fits.values()):
                    # A form, or a framework that is given the model, may save through it too.
                    use: Access = "any" if declared or _is_form(cls) else "read"
                    further = orm.relations.walk(relation.target, rest, attributes=True)
                    yield from ((line, each, use) for each in (relation, *further))
        meta = meta_class(cls)
        if meta and _takes_every_field(meta):
            left_out = strings(meta.member("exclude"))
            for model in declared:
                if model.cls and orm.catalog.is_registered(model.cls):
                    # Only the relations that the model declares: frameworks leave reverse ones out by default.
                    relations = (each for each in orm.relations.of(model) if each.name in model.cls.members)
                    yield from ((cls.node.line, each, "any") for each in relations if each.name not in left_out)

    def _fit(self, orm: Orm, cls: ClassInfo, relation: Relation, fields: dict[str, int]) -> int:
        """How surely a class that names no model is about the relation's: by its rows, its fields and its name."""
        model = relation.owner
        own = sum([_has_attribute(orm, model, name) for name in fields])
        if any(model in row.ancestry for row in self._rows.get(cls, ())) or model.name.lower() in cls.name.lower():
            return len(fields) + own
        is_telling = own > 1 or relation.target.name.lower() in _field_text(cls, relation.name)
        return own if is_telling and own * 2 >= len(fields) else 0

    def _doubt_completed_models(self, orm: Orm) -> None:
        """`Role(BaseRole)` completes a package's model, which that package and its other models may use."""
        for model in orm.catalog.scanned():
            if not model.cls or model.cls.module.tree is not self._world.tree:
                continue
            for base in model.cls.external_bases:
                package, name = base.partition(".")[0], base.rpartition(".")[2]
                is_named_so = model.name.endswith(re.sub("Abstract|Base", "", name) or "?")
                if (is_named_so and not self._world.knows(package)) or _is_a_packages_model(orm, package, name):
                    frame = self._world.frame(model.cls.module, model.cls.node.line)
                    doubt_tables(frame, [model], f"its model {model.name} completes `{base}`, which was not followed")

    def _doubt_side_tables(self, orm: Orm) -> None:
        """Tables that no model maps, named after a model that another package has a hand in: `order_history`."""
        models = orm.catalog.scanned()
        mapped = {model.table for model, _ in orm.catalog.definitions()}
        for model in models:
            cls, table = model.cls, model.table
            if not cls or cls.module.tree is not self._world.tree or type(table) is not Const or model.abstract:
                continue
            if model in self._handed_over or self._has_add_on(cls):
                app, name = f"{model.app}_" if model.app else "", model.name.lower()
                names = [f"{table.value}{gap}{word}" for word in _SIDE_TABLES for gap in ("", "_")]
                frame = self._world.frame(cls.module, cls.node.line)
                reason = f"a package that was not followed may keep this table for {model.name}"
                for each in map(Const, [*names, f"{app}historical{name}"]):
                    if each not in mapped:
                        touch_lead(frame, "db", each, reason, table_name, guessed=True)

    def _has_add_on(self, cls: ClassInfo) -> bool:
        """Whether a model has a member, base or decorator from a package that no library here describes."""
        members = [value for each in cls.mro for value in each.members.values() if not isinstance(value, Func | Class)]
        bases = [base for each in map(class_behind, members) if each for base in each.foreign_bases]
        origins = map(_name, (*members, *bases, *cls.foreign_bases, *cls.decorators))
        packages = {origin.partition(".")[0] for origin in origins} - sys.stdlib_module_names - {""}
        return cls.member("__versioned__") is not None or not all(map(self._world.knows, packages))


@lru_cache(maxsize=1 << 17)
def _has_attribute(orm: Orm, model: Model, name: str) -> bool:
    return bool(orm.catalog.declaring(model, name) or orm.relations.get(model, name))


def _is_a_packages_model(orm: Orm, package: str, name: str) -> bool:
    """A Django package queries the subclasses of a base such as `Page`, even if a library describes the rest of it."""
    is_foreign = package != "django" and package not in sys.stdlib_module_names and not package.startswith("typing")
    return orm.catalog.orm == "django" and is_foreign and not _ONLY_ADDS_FIELDS.search(name)


def _name(value: Value) -> str:
    if type(value) is Applied:
        return _name(value.head)
    return value.name if type(value) is External else value.origin if type(value) is Unknown else ""


def _is_standard(value: Value) -> bool:
    package = _name(value).partition(".")[0]
    return package in sys.stdlib_module_names or package == "typing_extensions"


def _is_form(cls: ClassInfo) -> bool:
    return any(name.endswith("Form") for name in (cls.name, *cls.external_bases))


def _takes_every_field(meta: ClassInfo) -> bool:
    listed = meta.member("fields") or meta.member("only_fields") or meta.member("model_fields")
    return listed is None or strings(listed) == ["__all__"] or is_true(meta.member("include_relationships"))


def _fields(cls: ClassInfo) -> dict[str, int]:
    """The names and attribute paths that a class declares or lists, its bases' included, each with its line."""
    found: dict[str, int] = {}
    for each in cls.mro:
        names = [name for name in each.lines if not isinstance(each.members.get(name), Func | Class)]
        for name in names:
            line = line_of(cls, name)
            found.setdefault(name, line)
            found.update(dict.fromkeys(_sources(each, name), line))
    for holder in filter(None, (cls, meta_class(cls))):
        for option in holder.members:
            if option.endswith(("fields", "columns", "_list", "additional", "include")) and "exclude" not in option:
                line = line_of(holder, option) if holder.module is cls.module else cls.node.line
                found.update(dict.fromkeys(strings(holder.members[option]), line))
                found.pop(option, None)
    return {name: line for name, line in found.items() if not name.startswith(("_", "model_"))}


def _declaration(cls: ClassInfo, name: str) -> Iterator[nodes.Node]:
    """Every node of the statement that declares a member."""
    return walk(
        each
        for each in cls.node.body
        if type(each) is nodes.Assign and any(type(v) is nodes.Name and v.id == name for v in each.targets)
    )


@lru_cache(maxsize=4096)
def _sources(cls: ClassInfo, name: str) -> list[str]:
    """Where a field takes its value from, if not from the attribute of its own name: `attribute="owner.name"`."""
    return [
        str(node.value.value)
        for node in (_declaration(cls, name) if type(cls.members.get(name)) is not Const else ())
        if type(node) is nodes.Keyword and node.name in _SOURCES and type(node.value) is nodes.Literal
    ]


def _field_text(cls: ClassInfo, name: str) -> str:
    """The names and strings in a field's declaration, other than its own name, in lower case."""
    words = [
        node.id if type(node) is nodes.Name else str(node.value) if type(node) is nodes.Literal else ""
        for each in cls.mro
        for node in _declaration(each, name)
    ]
    return " ".join(word for word in words if word != name).lower()
