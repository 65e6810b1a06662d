"""A queue's binding, as a deployment file declares it."""

from msgspec import Struct

from analyzer.flows.resource import Resource


class Binding(Struct, frozen=True, order=True):
    """Whoever reads the queue reads the source too."""

    queue: Resource
    source: Resource
    key: str = ""
    """The routing key of the messages that the queue gets; empty for all."""
