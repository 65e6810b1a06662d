"""Dagster's I/O managers: where one stores an asset, and the flows of saving or loading it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Handle,
    Instance,
    Value,
    arguments,
    as_map,
    handle,
    possibilities,
    sequence,
)
from analyzer.evaluate.library import Access, Frame
from analyzer.libraries.declared.names import RESPELLINGS
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.pipelines.values import entries_of, printed
from analyzer.libraries.sql_calls import untold_columns

MANAGER = "dagster.io_manager"
RECORD = "dagster.record"
"""An object whose fields are its attributes, such as the context that a manager is given."""

_STORES_TABLES = re.compile(r"(?i)(?:snowflake|duckdb|bigquery|iceberg|deltalake)\w*io_?manager")
_PICKLES = re.compile("(?i)pickle")
_BUCKETS = {"s3_bucket": "s3", "gcs_bucket": "gcs"}


class Stored(NamedTuple):
    """An asset as its I/O manager sees it."""

    key: list[Value]
    manager: Value
    metadata: Value
    is_default: bool
    """Whether the manager is the one that every asset has unless it names another."""


def library_manager(name: str, given: Arguments) -> Handle:
    """One of Dagster's own: a class with keywords, or an older function that is `configured` with a dictionary."""
    return handle(MANAGER, {"class": Const(name), "options": given})


def transfer(frame: Frame, asset: Stored, *, writes: bool) -> None:
    """Records what the asset's manager does to save it, or to load it."""
    for each in possibilities(asset.manager):
        manager = library_manager(each.name, NO_ARGUMENTS) if type(each) is External else each
        if type(manager) is Instance:
            _run_custom(frame, manager, asset, writes=writes)
        elif type(manager) is Handle and manager.kind == MANAGER:
            for kind, name in _places(manager, asset):
                if asset.is_default and kind != "db" and _PICKLES.search(printed(manager.get("class"))):
                    # Like Airflow's XComs, these files only hand values from one step to the next.
                    reason = "Dagster's default I/O manager keeps the asset's pickled value in it"
                    touch_lead(frame, kind, name, reason, RESPELLINGS[kind], "write" if writes else "read", strong=True)
                    continue
                operation = ("SELECT", "INSERT")[writes] if kind == "db" else ("GET", "PUT")[writes]
                access = Access(kind, name, operation, writes, "dagster.io_manager", respell=RESPELLINGS[kind])
                for touched in (access, *(untold_columns(access) if frame.with_columns else ())):
                    frame.touch(touched)


def _places(manager: Handle, asset: Stored) -> Iterator[tuple[str, Value]]:
    given = manager.get("options")
    given = given if type(given) is Arguments else NO_ARGUMENTS
    if _STORES_TABLES.search(printed(manager.get("class"))):
        *prefix, name = asset.key
        # In Dagster's own order: the asset's metadata, the manager's setting, the key's prefix.
        schema = entries_of(asset.metadata).get("schema") or given.get(None, "schema", "dataset", "namespace")
        schema = schema or (prefix[-1] if prefix else None)
        yield "db", concat([schema, ".", name]) if schema else name
    yield from ((kind, bucket) for keyword, kind in _BUCKETS.items() if (bucket := given.get(None, keyword)))


def _run_custom(frame: Frame, manager: Instance, asset: Stored, *, writes: bool) -> None:
    metadata = as_map(entries_of(asset.metadata))
    fields = {"asset_key": handle(RECORD, {"path": sequence(asset.key)})}
    output = handle(RECORD, fields | {"metadata": metadata, "definition_metadata": metadata})
    method = "handle_output" if writes else "load_input"
    if manager.cls.member(method):
        passed = [output, RUN_TIME] if writes else [handle(RECORD, fields | {"upstream_output": output})]
        frame.call(frame.attribute(manager, method), arguments(passed))
    # It may reach its bucket by paths that the asset gives it at run time.
    for keyword, bucket in (manager.arguments or NO_ARGUMENTS).keywords:
        if "bucket" in keyword and bucket != NONE:
            kind = "gcs" if "gcs" in f"{manager.cls.name} {keyword}".lower() else "s3"
            reason = f"it is the bucket of the asset's I/O manager `{manager.cls.name}`"
            touch_lead(frame, kind, bucket, reason, RESPELLINGS[kind], "write" if writes else "read", strong=True)
