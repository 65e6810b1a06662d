"""Turns the tables that a statement uses into flows."""

from typing import Literal

from analyzer.evaluate.domain.values import Handle, Value
from analyzer.evaluate.library import Access, Frame, doubts
from analyzer.libraries.orm.sqlalchemy.handles import LOADED, MENTIONED, NESTED, SOURCE, WRITES
from analyzer.libraries.sql_calls import table_name

Stage = Literal["", "builds", "runs"]


def touch(
    frame: Frame, table: Value, operation: str, rule: str, *, may: str = "", guess: str = "", stage: Stage = ""
) -> None:
    details = doubts(may, guess)
    writes = operation != "SELECT"
    frame.touch(Access("db", table, operation, writes, f"sqlalchemy.{rule}", details, table_name, stage=stage))


def touch_statement(frame: Frame, statement: Handle, stage: Stage) -> None:
    changed = [table for role, table in statement.fields if role in WRITES]
    for role, table in statement.fields:
        if role in WRITES:
            touch(frame, table, role, "statement", stage=stage)
        elif role == NESTED or (role in (SOURCE, MENTIONED, LOADED) and table not in changed):
            touch(frame, table, "SELECT", "query", stage=stage)
