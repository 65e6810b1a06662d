"""Small questions about abstract values, classes and syntax that every ORM asks."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NONE,
    Class,
    Const,
    Func,
    Map,
    Member,
    Param,
    Seq,
    Union,
    Value,
    each_option,
    literal,
    possibilities,
)

OLD_EXTENSIONS = ("flask.ext.", "flaskext.")


def modern_name(dotted: str) -> str:
    """A dotted name with `flask_login` for old Flask's `flask.ext.login`."""
    old = next((each for each in OLD_EXTENSIONS if dotted.startswith(each)), None) if dotted[:5] == "flask" else None
    return f"flask_{dotted.removeprefix(old)}" if old else dotted


def leaves(value: Value | None) -> Iterator[Value]:
    """Everything that a value may be or hold, through any nesting of lists and dictionaries."""
    return iter(_leaves(value) if value is not None else ())


@lru_cache(maxsize=1 << 14)
def _leaves(value: Value) -> list[Value]:
    found: list[Value] = []
    for option in possibilities(value):
        if type(option) is Seq:
            for item in option.items:
                found += (item,) if type(item) is Const else _leaves(item)
        elif type(option) is Map:
            for _, item in option.entries:
                found += _leaves(item)
        else:
            found.append(option)
    return found


def flattened(values: Iterable[Value]) -> Iterator[Value]:
    """As `leaves`, but it also gives the keys of dictionaries, and leaves settings and parameters whole."""
    for value in values:
        if type(value) is Seq:
            yield from flattened(value.items)
        elif type(value) is Union:
            yield from flattened(value.options)
        elif type(value) is Map:
            yield from flattened(part for entry in value.entries for part in entry)
        else:
            yield value


def strings(value: Value | None) -> list[str]:
    return [text for leaf in leaves(value) if (text := literal(leaf)) is not None]


def first_string(value: Value | None) -> str:
    return next(iter(strings(value)), "")


def is_true(value: Value | None) -> bool:
    return value is not None and any(type(each) is Const and bool(each.value) for each in possibilities(value))


def is_false(value: Value | None) -> bool:
    return type(value) is Const and value.value is False


def given(value: Value | None) -> Value | None:
    """The value, unless it is a literal `None`."""
    return None if type(value) is Const and value.value is None else value


def last_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def qualified(table: Value, schema: Value | None) -> Value:
    """A table's name with its schema, if it has one."""
    if schema is None:
        return table
    return each_option(schema, lambda each: table if each == NONE else concat([each, ".", table]))


def defines(cls: ClassInfo | None, method: str) -> bool:
    return cls is not None and type(cls.member(method)) is Func


def meta_class(cls: ClassInfo) -> ClassInfo | None:
    meta = cls.member("Meta")
    return meta.info if type(meta) is Class else None


def meta_option(cls: ClassInfo, name: str) -> Value | None:
    meta = meta_class(cls)
    return given(meta.member(name)) if meta else None


def line_of(cls: ClassInfo, *members: str) -> int:
    """Where a class's own body assigns the first of the members, else where the class starts."""
    return next((cls.lines[name] for name in members if name in cls.lines), cls.node.line)


def variable_name(value: Value) -> str:
    """The name of the parameter or attribute that a value of unknown type was read from."""
    return value.name if type(value) is Member or (type(value) is Param and value.exact) else ""
