"""A read or write as a library describes it, before the interpreter has decided where it belongs."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from analyzer.evaluate.domain.values import Value
from analyzer.flows.columns import Match

Respell = Callable[[str], tuple[str, str]]
"""Turns a printed name (with its `*` and `${NAME}`) into the resource's own and an object key, if any: a queue's URL
into its short name, `s3://a/b` into `a` and a key. An empty name means unknown. Must be a module-level function."""

Detail = Literal["key", "queue", "takes", "passes", "view", "serves", "unregistered", "hosts", "may", "guess"]
"""What a library may say of an access. `Details` in `flows/flow.py` explains each."""


class Access(Struct, frozen=True, cache_hash=True):
    """A read or write that a library call makes."""

    kind: str
    name: Value
    """Any value: a union gives a flow for each option, and a parameter moves the flow to the callers that fill it."""
    operation: str
    writes: bool
    rule: str
    details: tuple[tuple[Detail, Value], ...] = ()
    """They never keep a flow waiting for callers."""
    respell: Respell | None = None
    stage: Literal["", "builds", "runs"] = ""
    """For a lazy query. Building one is a flow only where the same function does not also run it."""
    match: Match = "named"
    """For columns: how sure it is that the names are those of columns."""
    stays: bool = False
    """The flow is on the line that makes it, whoever tells its name: a column named there, or a confirmed guess."""
    template: tuple[str, int] | None = None
    """For columns that a template reads: the path and the line in it."""
    is_lead: bool = False
    """It is no flow, only a reason to look at the line."""
