"""The one place where an ORM's use of a table becomes a flow."""

from typing import Literal

from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Access, Frame, doubts
from analyzer.libraries.sql_calls import table_name

Stage = Literal["", "builds", "runs"]
"""Whether a lazy query is being built or run. A function that does both gets only the flow where it runs it."""

LAZY_LOAD = "lazy load"
CASCADE = "cascade"
NAMED_AFTER = "the model that the variable is named after"


def touch_table(
    frame: Frame, table: Value, operation: str, rule: str, *, may: str = "", guess: str = "", stage: Stage = ""
) -> None:
    """Records a flow at the frame's line. `may` says why it might not happen, `guess` why the table might be wrong."""
    details = doubts(may, guess)
    frame.touch(Access("db", table, operation, operation != "SELECT", rule, details, table_name, stage=stage))
