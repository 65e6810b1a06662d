"""The access logs of AWS's Application and Classic Load Balancers, and of Heroku's router."""

import re

from analyzer.logs.access import QUOTED, client_of
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder

ELB_LINE = (
    r"(?:(?:https?|h2|grpcs|wss?) )?(\d{4}-\d\d-\d\dT[\d:.]+Z) \S+ \S+:\d+ \S+ \S+ (-?[\d.]+) -?[\d.]+ (\d{3}|-) "
)
ROUTER_LINE = (
    r'(?:sock=\w+ )?at=(?:info|error|warning) (?:code=\w+ desc="[^"]*" )?'
    r'method=([A-Z]+) path=(?:"([^"]*)"|(\S+)) host=(\S+) '
)

_ELB_LINE = re.compile(rf"{ELB_LINE}\S+ \S+ \S+ {QUOTED}(?: {QUOTED})?")
_ROUTER_LINE = re.compile(rf"{ROUTER_LINE}.*?\b(?:service=(\d{{0,12}})\S* )?status=(\d{{3}})?")


def read_elb_log(source: LogFile, recorder: Recorder) -> None:
    for number, line in source.lines():
        match = _ELB_LINE.match(line)
        if not match:
            if not line.isspace():
                source.skip(number, "not a line of a load balancer's access log")
            continue
        recorder.records += 1
        time, seconds, status, request, agent = match.groups("")
        method, url, *_ = *request.split(" "), ""
        # The time is -1 where no target answered, and the status is `-` where the client did not wait.
        duration = float(seconds) * 1000 if re.fullmatch(r"\d+(?:\.\d+)?", seconds) else None
        event = Event(recorder.time(time), client_of(agent, ""), duration=duration, failed=status == "-")
        recorder.add_request(event, method, url, "", 0 if status == "-" else int(status))


def read_router_log(source: LogFile, recorder: Recorder) -> None:
    for number, line in source.lines():
        match = _ROUTER_LINE.match(line)
        if not match:
            if not line.isspace():
                source.skip(number, "not a line of Heroku's router")
            continue
        recorder.records += 1
        method, quoted, path, host, milliseconds, status = match.groups("")
        duration = float(milliseconds) if milliseconds else None
        event = Event(recorder.time(source.origin(number).time), duration=duration, failed=not status)
        recorder.add_request(event, method, quoted or path, host.strip('"'), int(status or 0))
