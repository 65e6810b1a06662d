"""Spells out the tables and columns of an access to columns."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.evaluate.domain.access import Access
from analyzer.evaluate.domain.columns import parts_of_set
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import Spelling, concat, spellings
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.results.placement import Placed, names_of, row
from analyzer.flows.columns import ColumnUse, Match
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN, Resource

_NAME = re.compile(r'\s*(?:\w+\.)?(?:([^\W\d][\w$]*|\*)|["`\[]([^"`\]]+)["`\]])\s*')
_WORD = re.compile(r"'[^']*'|([^\W\d][\w$]*+)(?!\s*[(.])")


def column_uses(world: Interpreter, placed: Placed) -> Iterator[ColumnUse]:
    access = placed.effect.access
    tables, columns = parts_of_set(parts_of(access.name))
    scopes = tuple(tuple(_table(access, table) for table in scope) for scope in tables)
    if all(is_unknown(table) for scope in scopes for table in scope):
        return
    as_table = replace(access, kind="db", name=concat(tables[0][0]))
    flow = row(world, Placed(placed.site, replace(placed.effect, access=as_table)))
    flow = flow.updated(settings=(), also=(), reason="", help="")
    names: dict[Match, set[str]] = defaultdict(set)
    for column in columns:
        for spelling in spellings(concat(column), settings=True, fallbacks=True):
            for name, match in _names(spelling, access.match):
                names[match].add(name)
    for match, held in names.items():
        yield ColumnUse(flow, scopes, tuple(sorted(held)), match, placed.waits_in)


def _table(access: Access, table: Spelling) -> Resource:
    (name, _), *_ = names_of(replace(access, name=concat(table))) or [("", "")]
    return Resource.of("db", name or "?")


def _names(spelling: Spelling, match: Match) -> Iterator[tuple[str, Match]]:
    """A caller may pass an expression for a column, such as `lower(email) DESC`. Each word in it may be one."""
    text = " ".join(part for part in spelling if isinstance(part, str)).lower()
    if not all(isinstance(part, str) for part in spelling):
        yield UNKNOWN_COLUMN, "named"
    elif match != "supplied" and not (match == "word" and not _NAME.fullmatch(text)):
        yield text, match
        return
    elif found := _NAME.fullmatch(text):
        yield found[1] or found[2], "named" if found[1] == ALL_COLUMNS else match
        return
    yield from ((word, "word") for word in _WORD.findall(text) if word)
