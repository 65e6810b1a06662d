"""The table of a model whose `__tablename__` is computed from its class name by code that cannot be followed."""

import re
from collections.abc import Callable
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.values import (
    Const,
    External,
    Func,
    Member,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    derived,
    literal,
)
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.created_tables import CreatedTables
from analyzer.libraries.orm.sqlalchemy.classes import base_handle, is_declared_attr, is_unscanned, snake_case
from analyzer.libraries.orm.sqlalchemy.handles import COLUMN, RELATIONSHIP, of_kind

_TABLE = re.compile(rb"""(?:create_table\(|ForeignKey\(|foreign_key *=)\s*["'](?:\w+\.(?=\w+\.))?(\w+)""")
_CLASS = re.compile(rb"^class (\w+)\(", re.MULTILINE)
_IRREGULAR = re.compile(
    r"(?:person|man|child|[^s]s|f|fe|o|z|[ti]um|[ti]a|[ie]x|[lm]ouse|information|equipment|money|fish|sheep)$", re.I
)
_NOT_FOLLOWED = Unknown("its `__tablename__` is computed in a way that was not followed")


def _plural(name: str) -> str:
    if re.search("[^aeiou]y$", name):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith(("s", "x", "ch", "sh")) else f"{name}s"


def inflected(name: Value, in_snake_case: bool) -> Value:
    """What the `inflection` package makes of a regular noun."""
    text = literal(name)
    if text is None or _IRREGULAR.search(text):
        return derived(name) if name.deps else _NOT_FOLLOWED
    return Const(_plural(snake_case(text) if in_snake_case else text))


_SCHEMES: list[Callable[[str], str]] = [
    snake_case,
    lambda name: _plural(snake_case(name)),
    lambda name: f"{snake_case(name)}s",
    str.lower,
    lambda name: _plural(name.lower()),
]


class Naming:
    """Migrations and foreign keys spell the tables out, which shows how class names are turned into them."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._created = CreatedTables(world)

    def completed(self, computed: Value, cls: ClassInfo) -> Value:
        computed = self._created.one_name(computed)
        parts = parts_of(computed)
        if any(type(part) is Setting for part in parts) or not any(map(_is_unclear, parts)):
            return computed
        known = _NOT_FOLLOWED if _is_garbled(computed) else computed
        if found := self.created(cls, known):
            return found
        if self._scheme and type(known) is not Text and _is_named_by_code(cls):
            return self.spelled_out(cls.name) or Const(self._scheme(cls.name))
        return known

    def created(self, cls: ClassInfo, known: Value = _NOT_FOLLOWED) -> Value | None:
        """The table that a migration creates with the columns of a class."""
        members = {
            name: owner.members.get(name) for owner in cls.mro[::-1] for name in (*owner.annotations, *owner.members)
        }
        columns = [
            literal(column.get("name")) or name if (column := of_kind(member, COLUMN)) else name
            for name, member in members.items()
            if not name.startswith("__") and not of_kind(member, RELATIONSHIP)
            if type(member) is not Func or is_declared_attr(member.function)
        ]
        return self._created.only_fitting(known, cls.name, columns)

    def plural(self, class_name: str) -> Value:
        """The plural in snake case, as SQLAlchemy-Wrapper names a table."""
        return self.spelled_out(class_name) or Const(_plural(snake_case(class_name)))

    def spelled_out(self, class_name: str) -> Value | None:
        """The table that some scheme makes of a class name, if the code names that table."""
        names = (scheme(class_name) for scheme in (self._scheme, *_SCHEMES) if scheme)
        return next((Const(name) for name in names if name in self._tables), None)

    @cached_property
    def _scheme(self) -> Callable[[str], str] | None:
        """The usual scheme that explains most of the tables."""
        classes = self._found(_CLASS)
        votes = [sum(scheme(name) in self._tables for name in classes) for scheme in _SCHEMES]
        return _SCHEMES[votes.index(max(votes))] if any(votes) else None

    @cached_property
    def _tables(self) -> set[str]:
        return self._found(_TABLE)

    def _found(self, pattern: re.Pattern[bytes]) -> set[str]:
        sources = (self._world.tree.read(module.path) or b"" for module in self._world.modules())
        return {name.decode() for text in sources for name in pattern.findall(text)}


def _is_named_by_code(cls: ClassInfo) -> bool:
    """Whether `__tablename__` comes from a `declared_attr`, or is set from outside, as `__init_subclass__` does."""
    return type(cls.member("__tablename__")) is Func or cls.lines.get("__tablename__") == cls.node.line


def may_be_named_out_of_sight(cls: ClassInfo) -> bool:
    """Whether a metaclass, or a mixin from another package, could set `__tablename__`."""
    base = base_handle(cls)
    has_metaclass = any("metaclass" in each.keywords for each in cls.mro) or bool(base and base.get("metaclass"))
    return has_metaclass or any(is_unscanned(each) and each != base for each in cls.foreign_bases)


def _is_unclear(part: str | Value) -> bool:
    return type(part) in (Unknown, External, Member) or (
        type(part) is Union and any(type(each) is not Const for each in part.options)
    )


def _is_garbled(name: Value) -> bool:
    """Whether a name was put together from single letters, of which some were lost."""
    parts = parts_of(name)
    known = "".join(part for part in parts if isinstance(part, str))
    return any(type(part) is Unknown and part.is_repetition for part in parts) or len(known) == 1
