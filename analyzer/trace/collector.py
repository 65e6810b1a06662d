"""Turns the agent's messages into runtime rows, with the readers and the masking that logs go through."""

from datetime import UTC, datetime

from analyzer.flows.coverage import TRACE, Coverage, CoverageKey
from analyzer.flows.flow import Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.names import is_unknown
from analyzer.flows.tsv import FlowFile
from analyzer.logs.aws_calls import KINDS, copied_bucket, data_call, short_name
from analyzer.logs.recorder import Event, Options, Recorder, logged_resource
from analyzer.logs.redis_traffic import Client, Command, Traffic
from analyzer.logs.statements import LoggedAccess
from analyzer.logs.vocabulary import Vocabulary
from analyzer.masking.logged import Masker, mask_name
from analyzer.trace.launch import Message
from analyzer.trace.origins import Origin, Origins

_QUEUES = ("task", "sqs", "kinesis", "eventbridge")
"""Their two ends run in different processes, so a trace of one says nothing of the other."""


class Collector(Recorder):
    def __init__(self, origins: Origins, scanned: tuple[str, ...] = (), *, complete: bool = False) -> None:
        """`complete` lets even a test run call flows dead."""
        super().__init__(Options(TRACE, complete=complete), Vocabulary(Masker(scanned)))
        self.processes = 0
        self.by_tests = 0
        self.by_frameworks = 0
        self._origins = origins
        self._origin = Origin(CodeNode(""))
        self._seconds: float | None = None
        self._redis = Traffic(self, sees_inside_scripts=False)
        self._scopes: set[CoverageKey] = set()
        self._started = datetime.now(UTC)

    def receive(self, process: int, message: Message) -> None:
        if not message:
            self.processes += 1
            return
        access, places, built, root, self._seconds = message
        origin = self._origins.of(places, built, root)
        if origin is None:
            self.by_tests += 1
            return
        self._origin, event = origin, Event(datetime.now(UTC))
        match access:
            case "sql", text, dialect:
                self.add_sql(event, text, dialect, str(process))
            case "redis", name, arguments:
                self._redis.run(Client(""), [Command(name, arguments, event.time)])
            case "http", method, url:
                self.add_request(event, method.upper(), url, "", 0)
            case "task", name, queue, sends if not name.startswith("celery."):
                self.add_task(event, name, mask_name(queue), sends=sends)
            case "aws", service, operation, names, source:
                self._add_aws(event, service, operation, names, source)

    def _add_aws(self, event: Event, service: str, operation: str, names: list[str], source: str) -> None:
        if call := data_call(service, operation):
            if source:
                self.add(event, "GET", f"s3:{copied_bucket(source)}", False)
            # A message sent straight to a phone or a device passes through no topic.
            for name in dict.fromkeys(names or ([] if service == "sns" else ["?"])):
                if ":endpoint/" not in name:
                    resource = f"{KINDS.get(service, service)}:{name if name == '?' else short_name(name)}"
                    self.add(event, call[0], resource, call[1])

    def add_repeatable(self, event: Event, accesses: tuple[LoggedAccess, ...], ddl: bool) -> None:
        """A statement's flows are those of the line that ran it, which may be another each time."""
        self.add_accesses(event, accesses, ddl=ddl)

    def add(self, event: Event, operation: str, resource: str, writes: bool, queue: str = "", also: str = "") -> None:
        origin = self._origin
        details = origin.details.updated(queues=(queue,)) if queue else origin.details
        flow = Flow(origin.code, origin.line, operation, logged_resource(resource), writes, details, origin.path)
        duration = None if self._seconds is None else 1000 * self._seconds
        self.tally.add(flow, event.time, duration)
        self.accesses += 1
        self.by_frameworks += origin.details.framework
        if not is_unknown(resource):
            directions = (writes,) if flow.kind in _QUEUES else (False, True)
            owners = origin.repos or (str(origin.code),)
            self._scopes.update(CoverageKey(owner, flow.kind, each) for owner in owners for each in directions)

    def result(self) -> FlowFile:
        """Where it saw a repository use one kind of resource, it would have seen that repository's other uses."""
        window = self._started, datetime.now(UTC)
        frameworks = {scope for scope in self._scopes if ":" in scope.owner}
        is_test_run = self._origins.saw_tests and not self.options.complete
        partial = "too many distinct edges" if self.tally.overflowed else "a test run" if is_test_run else ""
        coverage = [Coverage(TRACE, *window, tuple(sorted(self._scopes - frameworks)), partial)]
        if frameworks:
            coverage.append(Coverage(TRACE, *window, tuple(sorted(frameworks)), "no application frame"))
        return FlowFile(self._vocabulary.rows(self.tally), coverage=coverage)
