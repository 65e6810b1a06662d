"""Turns the tables that a statement uses into flows."""

from analyzer.evaluate.domain.values import Handle
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import Stage, touch_table
from analyzer.libraries.orm.sqlalchemy.handles import LOADED, LOOPED, MENTIONED, NESTED, SOURCE, WRITES


def touch_statement(frame: Frame, statement: Handle, stage: Stage) -> None:
    changed = [table for role, table in statement.fields if role in WRITES]
    for role, table in statement.fields:
        may = "for each table of the metadata" if (LOOPED, table) in statement.fields else ""
        if role in WRITES:
            touch_table(frame, table, role, "sqlalchemy.statement", may=may, stage=stage)
        elif role == NESTED or (role in (SOURCE, MENTIONED, LOADED) and table not in changed):
            touch_table(frame, table, "SELECT", "sqlalchemy.query", may=may, stage=stage)
