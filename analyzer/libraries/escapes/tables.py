"""Leads for the tables of SQL text."""

from analyzer.evaluate.domain.values import Const, Text, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.sql_calls import tables_in

_SHORTEST_STATEMENT = len("TRUNCATE t")


def doubt_sql(frame: Frame, text: Value, reason: str) -> None:
    if type(text) is Text or (type(text) is Const and len(str(text.value)) >= _SHORTEST_STATEMENT):
        for table, writes in tables_in(text, frame.module.tree.config.dialect):
            touch_lead(frame, "db", Const(table), reason, None, "write" if writes else "read", strong=True)
