"""The one place where an ORM's use of a table or column becomes a flow."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from analyzer.evaluate.domain.columns import COLUMNS, column_sets, names_in
from analyzer.evaluate.domain.values import Const, Value
from analyzer.evaluate.library import Access, Frame, doubts
from analyzer.flows.columns import Match
from analyzer.libraries.orm.core.guesses import guess_in
from analyzer.libraries.sql_calls import table_name

Stage = Literal["", "builds", "runs"]
"""Whether a lazy query is being built or run. A function that does both gets only the flow where it runs it."""

LAZY_LOAD = "lazy load"
NAMED_AFTER = "the model that the variable is named after"


def touch_table(
    frame: Frame, table: Value, operation: str, rule: str, *, may: str = "", guess: str = "", stage: Stage = ""
) -> None:
    """Records a flow at the frame's line. `may` says why it might not happen, `guess` why the table might be wrong."""
    frame.touch(_access(table, operation, rule, may, guess or guess_in(frame), stage))


@lru_cache(maxsize=1 << 14)
def _access(table: Value, operation: str, rule: str, may: str, guess: str, stage: Stage) -> Access:
    return Access("db", table, operation, operation != "SELECT", rule, doubts(may, guess), table_name, stage=stage)


def touch_columns(
    frame: Frame,
    table: Value,
    columns: Iterable[str | Value],
    operation: str,
    rule: str,
    *,
    may: str = "",
    guess: str = "",
    named_here: bool = True,
    match: Match = "named",
    template: tuple[str, int] | None = None,
) -> None:
    """Records a flow for each column, by its name in the database. Does nothing unless the scan wants columns.

    A column may be `UNKNOWN_COLUMN`, `ALL_COLUMNS`, or a value that holds names, such as a list or a parameter.
    With `named_here`, the flows of known names stay on the frame's line. Otherwise they move to a caller that supplies
    the table or the names, as a table's flow does.
    """
    if not frame.with_columns:
        return
    names = [name for each in columns for name in ([Const(each)] if isinstance(each, str) else names_in(each))]
    known, waiting = [each for each in names if not each.deps], [each for each in names if each.deps]
    access = Access(COLUMNS, table, operation, operation != "SELECT", rule, doubts(may, guess), table_name)
    for name in column_sets([[table]], known):
        frame.touch(replace(access, name=name, stays=named_here, match=match, template=template))
    for name in column_sets([[table]], waiting):
        frame.touch(replace(access, name=name, match="supplied"))
