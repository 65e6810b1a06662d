"""Leads for the tables of models and of SQL text."""

from collections.abc import Iterable

from analyzer.evaluate.domain.values import Const, Text, Value
from analyzer.evaluate.library import Frame
from analyzer.flows.leads import Access
from analyzer.libraries.escapes.leads import touch_lead
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.sql_calls import table_name, tables_in

_SHORTEST_STATEMENT = len("TRUNCATE t")


def doubt_tables(
    frame: Frame, models: Iterable[Model], reason: str, access: Access = "any", strong: bool = False
) -> None:
    for model in models:
        if not model.abstract:
            touch_lead(frame, "db", model.table, reason, table_name, access, strong=strong)


def doubt_sql(frame: Frame, text: Value, reason: str) -> None:
    if type(text) is Text or (type(text) is Const and len(str(text.value)) >= _SHORTEST_STATEMENT):
        for table, writes in tables_in(text, frame.module.tree.config.dialect):
            touch_lead(frame, "db", Const(table), reason, None, "write" if writes else "read", strong=True)
