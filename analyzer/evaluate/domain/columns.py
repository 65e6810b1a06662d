"""The columns of one access, as a single name that waits for callers as a table's does.

The name holds the tables and then the columns, with separators that no identifier has. A column that is a parameter
stands for all the names in its argument, so a helper is not evaluated again for each caller:

    def find(table, where):                     # <table> : <where>
        run(f"SELECT 1 FROM {table} WHERE " + " AND ".join(f"{key} = ?" for key in where))

    find("users", {"email": e, "team": t})      # users : email, team
"""

from collections.abc import Iterable, Iterator, Sequence

from analyzer.evaluate.domain.substitution import Substitution
from analyzer.evaluate.domain.text import Piece, Spelling, as_hole, concat
from analyzer.evaluate.domain.values import (
    Const,
    Map,
    Param,
    Seq,
    Setting,
    Text,
    Unknown,
    Value,
    plain,
    possibilities,
)

COLUMNS = "columns"
"""The kind of such an access."""

_NEXT_SCOPE, _NEXT_TABLE, _END_OF_TABLES, _NEXT_COLUMN = "\x01", "\x02", "\x03", "\x04"


def column_sets(scopes: Sequence[Sequence[Value]], columns: Iterable[Value]) -> Iterator[Value]:
    """The names of the accesses: one for all columns that are known, and one for each that waits for callers."""
    tables = _joined((_joined(scope, _NEXT_TABLE) for scope in scopes), _NEXT_SCOPE)
    return _sets(tables, columns)


def _sets(tables: Value, columns: Iterable[Value]) -> Iterator[Value]:
    held = dict.fromkeys(columns)
    known = [each for each in held if not each.deps]
    for group in (known, *([each] for each in held if each.deps)):
        if group:
            yield concat([tables, _END_OF_TABLES, _joined(group, _NEXT_COLUMN)])


def _joined(values: Iterable[Value], separator: str) -> Value:
    pieces: list[Piece] = [piece for value in values for piece in (separator, value)]
    return concat(pieces[1:])


def names_in(value: Value, key: str = "") -> Iterator[Value]:
    """The names that a value holds: a string, a list's items, a dictionary's keys, or the first of each pair.

    `key` is the entry to take instead, if the value is a dictionary that has it.
    """
    for each in map(plain, possibilities(value)):
        if type(each) is Const:
            yield from [each] if type(each.value) is str and each.value else []
        elif type(each) is Map:
            entry = each.get(key)
            for held in [entry] if entry else [name for name, _ in each.entries]:
                yield from names_in(held)
        elif type(each) is Seq:
            for item in each.items:
                is_pair = type(item) is Seq and item.exact and len(item.items) == 2
                yield from names_in(item.items[0] if type(item) is Seq and is_pair else item, key)
        elif type(each) is Param and key:
            yield Param(key, deps=each.deps)
        elif not (type(each) is Unknown and each.is_repetition):
            yield each if type(each) is Text or type(each) is Setting else as_hole(each)


def substituted(name: Value, substitution: Substitution, parameters: Sequence[Value]) -> Iterator[Value]:
    """The names of an access for one caller."""
    tables, columns = _cut(name.parts if type(name) is Text else (name,), _END_OF_TABLES)
    own = {each.name for each in parameters if type(each) is Param}
    found: list[Value] = []
    for column in map(concat, _cut(columns, _NEXT_COLUMN)):
        if type(column) is Param:
            key = "" if column.name in own else column.name
            found += [each for given in substitution.sources(column.deps) for each in names_in(given, key)]
            if captured := substitution.captured(column.deps):
                found.append(Param(column.name, deps=captured))
        else:
            found.append(substitution(column))
    return _sets(substitution(concat(tables)), found)


def parts_of_set(spelling: Spelling) -> tuple[list[list[Spelling]], list[Spelling]]:
    """The tables of each scope, and the columns. There are none if a limit has replaced the name."""
    tables, *columns = _cut(spelling, _END_OF_TABLES)
    if len(columns) != 1:
        return [], []
    return [_cut(scope, _NEXT_TABLE) for scope in _cut(tables, _NEXT_SCOPE)], _cut(columns[0], _NEXT_COLUMN)


def _cut(spelling: Spelling, separator: str) -> list[Spelling]:
    groups: list[list[Piece]] = [[]]
    for part in spelling:
        first, *rest = part.split(separator) if isinstance(part, str) else [part]
        groups[-1].append(first)
        groups += [[each] for each in rest]
    return [tuple(piece for piece in group if piece != "") for group in groups]
