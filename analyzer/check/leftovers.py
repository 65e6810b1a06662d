"""Whether the writers that a change leaves behind surely give a reader nothing new."""

import re
from collections.abc import Sequence

from analyzer.check.change import Change
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE
from analyzer.queries.supply import MatchStrength
from analyzer.queries.uses import Group, is_seed
from analyzer.sources.kinds import is_sql

_SAVES_AN_OBJECT = re.compile(r"\.(?:instance|session|attribute|form|serializer|view|admin)\b")
"""An ORM's save is an UPDATE only if the row was there, which a scan can get wrong."""


def is_left_without_rows(change: Change, reader: Flow, writers: Sequence[Group], had: MatchStrength) -> bool:
    """False where there is no writer at all, which needs no such judgement. `had` is how well it was supplied."""
    if reader.writes or not writers or had <= MatchStrength.UPDATE:
        return False
    subject = change.stores.subject_of(reader)
    # A change that also writes the resource anew, as a migration that inserts its only row, may have seen to it.
    if any(flow.writes and flow.resource in subject.names for flow in change.added):
        return False
    left = [flow for group in writers for flow in group.flows]
    # A connection that had a writer of its own is no replica of another.
    if had > MatchStrength.ELSEWHERE:
        left = [flow for flow in left if not _is_in_another_database(change, flow, reader)]
    if not all(_adds_nothing(change, flow) for flow in left):
        return False
    return not change.doubts.about(subject, "write")


def _is_in_another_database(change: Change, writer: Flow, reader: Flow) -> bool:
    """The names of connections hold within one repository, and a router may send a flow that names none anywhere."""
    repository = change.stores.repositories.get(reader.repo)
    are_comparable = writer.repo == reader.repo and writer.by_orm and not (repository and repository.routed)
    return are_comparable and writer.details.connection != reader.details.connection


def _adds_nothing(change: Change, writer: Flow) -> bool:
    if writer in change.idle.flows:
        return change.idle.is_surely_idle(writer)
    if writer.kind == "db" and writer.operation == "UPDATE":
        return not _SAVES_AN_OBJECT.search(writer.details.rule)
    return is_seed(writer) and _is_run_by_hand(writer)


def _is_run_by_hand(seed: Flow) -> bool:
    """`fixtures/` may also be the name of an application's own package."""
    details = seed.details
    if is_sql(seed.path):
        return details.rule == "sql.file" and not details.view
    by_hand = [entry.kind in ("command", "script") and not entry.schedule for entry in details.entries]
    return all(by_hand) if by_hand else details.function == MODULE
