"""Turns the Redis commands that ran into accesses to keys and tasks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha1
from typing import NamedTuple

from analyzer.logs.caller import app_of
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.redis_commands import SCRIPTS, key_accesses
from analyzer.logs.redis_tasks import PRIORITY_MARK, celery_message, is_bookkeeping, rq_function
from analyzer.masking.logged import mask_name

_PUSHES = frozenset({"LPUSH", "RPUSH"})
_POPS = frozenset({"BRPOP", "RPOP", "BLPOP", "LPOP"})
_BROKER_COMMANDS = _PUSHES | _POPS | {"LLEN", "HSET", "HDEL"}
_SCRIPT_CALL = re.compile(r"""redis\.p?call\(\s*['"]([\w.]+)['"]\s*,\s*KEYS\[(\d{1,4})\]""")


class Command(NamedTuple):
    """Arguments are Latin-1, so that bytes survive."""

    name: str
    arguments: Sequence[str]
    time: datetime | None
    reply: object = None


@dataclass
class Client:
    host: str
    name: str = ""

    @property
    def app(self) -> str:
        return app_of(self.name, f"[{self.host}]" if ":" in self.host else self.host)


@dataclass
class _Job:
    function: str = ""
    queue: str = ""
    scheduled: bool = False
    running: bool = False
    started: Event | None = None
    """A start that waits for the job's name, which a worker repeats when it saves the result."""


class Traffic:
    """`sees_inside_scripts` is true of MONITOR, which prints the commands that a script runs."""

    def __init__(self, recorder: Recorder, *, sees_inside_scripts: bool) -> None:
        self._recorder = recorder
        self._sees_inside_scripts = sees_inside_scripts
        self._queues: Recent[str, bool] = Recent()
        self._taken: Recent[str, bool] = Recent()
        self._jobs: Recent[str, _Job] = Recent(100_000, self._report_start)
        self._scripts: Recent[str, list[tuple[str, str]]] = Recent(1000)

    def run(self, client: Client, commands: Sequence[Command]) -> None:
        """One command, or those of a transaction."""
        for command in commands:
            for argument in command.arguments:
                if argument[-3:-1] == PRIORITY_MARK:
                    self._queues.put(argument[:-3], True)
        for command in commands:
            self._recorder.records += 1
            self._learn(client, command)
            event = Event(command.time, client.app)
            self._celery(event, command)
            if command.arguments and command.arguments[0].startswith("rq:"):
                self._rq(event, command)
            for key, writes in self._keys(command):
                if not (is_bookkeeping(key) or (command.name in _BROKER_COMMANDS and self._queues.get(key))):
                    self._recorder.add_key(event, command.name, key, writes)

    def fail(self, client: Client, command: Command) -> None:
        """A command that the server refused."""
        self._recorder.failed += 1
        for key, writes in key_accesses(command.name, command.arguments):
            self._recorder.add_key(Event(command.time, client.app, failed=True), command.name, key, writes)

    def finish(self) -> None:
        self._jobs.clear()

    def _learn(self, client: Client, command: Command) -> None:
        arguments = command.arguments
        if command.name in ("CLIENT", "HELLO") and len(arguments) > 1 and arguments[-2].upper() == "SETNAME":
            client.name = arguments[-1]
        elif command.name in ("EVAL", "SCRIPT") and len(arguments) > 1:
            script = arguments[command.name == "SCRIPT"]
            self._scripts.put(_digest(script), _SCRIPT_CALL.findall(script))

    def _keys(self, command: Command) -> list[tuple[str, bool]]:
        name, arguments = command.name, command.arguments
        accesses = key_accesses(name, arguments)
        if name.removesuffix("_RO") not in SCRIPTS or not accesses:
            return accesses
        if self._sees_inside_scripts:
            return []
        calls = self._scripts.get(_digest(arguments[0]) if name == "EVAL" else arguments[0].lower()) or []
        found: list[tuple[str, bool]] = []
        for position, access in enumerate(accesses, 1):
            inner = (key_accesses(call.upper(), access[:1]) for call, index in calls if int(index) == position)
            found += sorted({one for some in inner for one in some}) or [access]
        return found

    def _celery(self, event: Event, command: Command) -> None:
        name, arguments = command.name, command.arguments
        if name in _PUSHES:
            for message in filter(None, map(celery_message, arguments[1:])):
                self._queues.put(arguments[0], True)
                if not message.redelivered:
                    self._recorder.add_task(event, message.task, message.queue, sends=True)
        elif name in _POPS:
            reply = command.reply
            if taken := celery_message(reply[-1] if isinstance(reply, list) and reply else reply):
                self._queues.put(str(reply[0]) if isinstance(reply, list) else "".join(arguments[:1]), True)
                self._taken.put(taken.tag, True)
                self._recorder.add_task(event, taken.task, taken.queue, sends=False)
        # Where replies cannot be seen, a worker still shows what it took by filing it as unacknowledged.
        elif name == "HSET" and len(arguments) == 3 and (filed := celery_message(arguments[2])):
            self._queues.put(arguments[0], True)
            if arguments[2].startswith("[") and not self._taken.get(filed.tag):
                self._recorder.add_task(event, filed.task, filed.queue, sends=False)
            self._taken.drop(filed.tag)

    def _rq(self, event: Event, command: Command) -> None:
        key, *rest = command.arguments
        kind, _, name = key.removeprefix("rq:").partition(":")
        if kind == "job" and command.name in ("HSET", "HMSET"):
            self._rq_job(event, self._job(name), dict(zip(rest[::2], rest[1::2], strict=False)))
        elif kind == "job" and command.name == "HGETALL" and isinstance(command.reply, list):
            stored = dict(zip(map(str, command.reply[::2]), map(str, command.reply[1::2]), strict=False))
            self._rq_job(event, self._job(name), stored | {"status": ""})
        elif (kind == "queue" and command.name in _PUSHES) or (kind == "scheduled" and command.name == "ZADD"):
            for job in map(self._job, rest[-1:] if kind == "scheduled" else rest):
                # The scheduler only moves a job that was sent earlier.
                if not job.scheduled:
                    self._recorder.add_task(event, job.function or "?", mask_name(name), sends=True)
                job.scheduled, job.running = kind == "scheduled", False

    def _job(self, job_id: str) -> _Job:
        return self._jobs.get(job_id) or self._jobs.put(job_id, _Job())

    def _rq_job(self, event: Event, job: _Job, fields: dict[str, str]) -> None:
        job.function = job.function or rq_function(fields.get("data", ""), fields.get("description", ""))
        job.queue = mask_name(fields.get("origin", job.queue))
        if fields.get("status") == "started" and not job.running:
            job.running, job.started = True, event
        if job.function:
            self._report_start(job)

    def _report_start(self, job: _Job) -> None:
        if job.started:
            self._recorder.add_task(job.started, job.function or "?", job.queue, sends=False)
            job.started = None


def _digest(script: str) -> str:
    return sha1(script.encode("latin-1", "replace"), usedforsecurity=False).hexdigest()
