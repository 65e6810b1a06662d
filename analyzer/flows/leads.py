"""A lead: a place that may use a resource, though it gave no flow."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.location import Location
from analyzer.flows.resource import Resource

Access = Literal["read", "write", "any"]
CALLED_DIRECTLY = "the task's function is called directly"
"""The reason of a lead that settles that a task is in use, though nothing may send it."""


class Lead(Struct, frozen=True, order=True, array_like=True):
    """Each one but a hint leaves a claim that nothing uses the resource unproven."""

    resource: Resource
    kind: Literal["mention", "unread", "escape", "hint"]
    """Its name stands in a live file or an unreadable one, or code that was not followed gets hold of it.

    A `hint` counts only together with a flow of unknown name, to which it could give the name.
    """
    location: Location
    reason: str
    """For people to read. It never quotes the source, which may hold a secret."""
    function: str = ""
    """The qualified name of the function that holds the line."""
    access: Access = "any"
    """What the place could do, where that is certain: a template can only read."""
    strong: bool = False
    """The name stands as it would in a use, such as after `FROM`. For a hint: it holds the model, not just a name."""
