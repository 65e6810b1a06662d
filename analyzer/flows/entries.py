"""The ways in which the outside world starts code."""

from typing import Self

from msgspec import Struct

from analyzer.flows.resource import Resource

CallLines = tuple[int, ...]
"""The lines of the calls from an entry down to a function."""

UNKNOWN_SCHEDULE = "unknown"


class Entry(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A route, task, command or other start. It prints as `route GET /users/*` or `task send-email`."""

    kind: str
    """`route`, `task`, `consumer`, `command`, `script`, `schedule`, `signal`, `handler`, `admin` or another.

    A pipeline's entry has its orchestrator as its kind: `airflow`, `dagster`, `prefect` or `luigi`.
    `decorated` is a function that nothing calls, so that its unknown decorator presumably starts it.
    """
    name: str = ""
    schedule: str = ""
    """When it runs by itself, as a cron line or an interval; empty if that is not known."""

    @classmethod
    def route(cls, method: str, path: str) -> Self:
        return cls("route", f"{method} {path}")

    @classmethod
    def consuming(cls, resource: Resource) -> Self:
        """The entry of the code that runs when a task or message arrives."""
        return cls("task", resource.name) if resource.kind == "task" else cls("consumer", str(resource))

    @property
    def consumed(self) -> Resource | None:
        """The task, queue or topic whose messages start it."""
        if self.kind == "task":
            return Resource.of("task", self.name)
        return Resource(self.name) if self.kind == "consumer" and self.name else None

    @property
    def url_path(self) -> str | None:
        """A route's path."""
        return self.name.partition(" ")[2] if self.kind == "route" else None

    @property
    def is_run_by_hand(self) -> bool:
        return self.kind in ("command", "script", "decorated")

    @property
    def is_called_as_written(self) -> bool:
        """Whether the code that declares it also gives it its arguments, as a DAG does for its tasks."""
        return self.kind == "airflow"

    def __str__(self) -> str:
        if self.kind == "decorated":
            return f"{self.name}()"
        return f"{self.kind} {self.name}" if self.name else self.kind
