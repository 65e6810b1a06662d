"""Leads for the tables of models."""

from collections.abc import Iterable

from analyzer.evaluate.library import Frame
from analyzer.flows.leads import Access
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.sql_calls import table_name


def doubt_tables(
    frame: Frame, models: Iterable[Model], reason: str, access: Access = "any", strong: bool = False
) -> None:
    for model in models:
        if not model.abstract:
            touch_lead(frame, "db", model.table, reason, table_name, access, strong=strong)
