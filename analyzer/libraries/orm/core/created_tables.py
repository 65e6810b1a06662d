"""The table of a model whose name cannot be computed, taken from the migration that creates it."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import Const, Member, Setting, Union, Unknown, Value, literal, possibilities, union
from analyzer.evaluate.library import World

_CREATES = re.compile(
    r"""create_table\(\s*["'](\w+)["']|\bCREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:["`]?\w+["`]?\.)?["`]?(\w+)""",
    re.IGNORECASE,
)
_ENDS = re.compile(r"\bop\.(?!f\()|;|\n\s*def ")
_COLUMN_IN_PYTHON = re.compile(r"""Column\(\s*["'](\w+)""")
_COLUMN_IN_SQL = re.compile(r"""[(,]\s*(?!(?:primary|foreign|unique|constraint|key|index)\b)["`]?(\w+)["`]?\s+\w""")
_RENAMES = re.compile(
    r"""rename_table\(\s*["'](\w+)["'],\s*["'](\w+)|\bALTER\s+TABLE\s+["`]?(\w+)["`]?\s+RENAME\s+TO\s""", re.IGNORECASE
)
_AFFIXES = re.compile(r"^(?:db|sql|orm)(?=[A-Z])|(?:model|table|orm|db|entity|record|row)$", re.IGNORECASE)
_SHARE_OF_COLUMNS = 0.7
"""Later migrations add and drop columns, so a model has only most of those that its table was created with."""
_TELLING_COLUMNS = 3


class CreatedTables:
    """It reads the text of the migrations, since names are needed before any of them is evaluated."""

    def __init__(self, world: World) -> None:
        self._world = world

    def __contains__(self, table: str) -> bool:
        return table.lower() in self._columns

    def only_fitting(self, computed: Value, class_name: str, columns: Collection[str]) -> Value | None:
        """The one table that has a model's columns and fits what is known of its name."""
        own = {name.lower() for name in columns}
        shapes = [re.escape(pattern(each).lower()).replace(r"\*", ".*") for each in spellings(computed)] or [".*"]
        shares = {
            table: len(created & own) / len(created | own)
            for table, created in self._columns.items()
            if created and len(created & own) >= _SHARE_OF_COLUMNS * len(created)
            if any(re.fullmatch(shape, table) for shape in shapes)
        }
        stem = _AFFIXES.sub("", class_name).lower().rstrip("ys")
        named = {table: share for table, share in shares.items() if stem in table.replace("_", "")}
        # Without the class's name in it, only a table that has just these columns will do.
        same = [table for table, share in shares.items() if share == 1 and len(own - {"id"}) >= _TELLING_COLUMNS]
        best = [table for table, share in named.items() if share == max(named.values())] or same
        shortest = [table for table in best if not named or len(table) == min(map(len, best))]
        return Const(shortest[0]) if len(shortest) == 1 else None

    def one_name(self, computed: Value) -> Value:
        """A model has one table. Of several names, a setting's comes first, or else those that are created."""
        if literal(computed):
            return computed
        name = led_by_setting(computed)
        names = [concat(each) for each in spellings(name)]
        created = [each for each in names if (literal(each) or "") in self] if len(names) > 1 else []
        return union(created) if created else name

    @cached_property
    def _columns(self) -> dict[str, set[str]]:
        """Leaves out the tables that are renamed later, whose first name no model has."""
        texts = list(self._texts())
        found: dict[str, set[str]] = {}
        for text in texts:
            starts = list(_CREATES.finditer(text))
            for start, following in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=False):
                body = _ENDS.split(text[start.end() : following], maxsplit=1)[0]
                columns = _COLUMN_IN_PYTHON.findall(body) if start[1] else _COLUMN_IN_SQL.findall(body.lower())
                found.setdefault((start[1] or start[2]).lower(), set()).update(map(str.lower, columns))
        renames = (each for text in texts for each in _RENAMES.finditer(text))
        renamed = {name.lower() for each in renames for name in each.groups() if name}
        return {table: columns for table, columns in found.items() if table not in renamed}

    def _texts(self) -> Iterator[str]:
        for path in self._world.tree.scanned:
            source = self._world.tree.read(path) or b""
            if b"_table(" in source or b"TABLE" in source or path.endswith(".sql"):
                yield source.decode(errors="replace")


def led_by_setting(name: Value) -> Value:
    """One name for a table whose name has a part that is either a setting or something else."""
    if literal(name) or name.deps or not any(type(part) is Union for part in parts_of(name)):
        return name
    return concat([part if isinstance(part, str) else _led_by_setting(part) for part in parts_of(name)])


def _led_by_setting(part: Value) -> Value:
    """A choice between a setting and fixed texts, as that setting with further values. It may be anything anyway."""
    choices = [each for each in part.options if type(each) not in (Member, Unknown)] if type(part) is Union else []
    settings = [each for each in choices if type(each) is Setting and any(map(literal, possibilities(each)))]
    fixed = [each for each in choices if literal(each) is not None]
    if len(settings) != 1 or len(fixed) + 1 != len(choices):
        return part
    return Setting(settings[0].name, (*settings[0].options, *fixed), settings[0].scope)
