"""Access logs in the common and combined formats: nginx, Apache and varnishncsa."""

import re

from analyzer.logs.caller import app_of
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder

QUOTED = r'"((?:[^"\\\n]++|\\.)*+)"'
BRACKETED_TIME = r"\[(\d\d?/\w{3}/\d{4}[: ][^\]\n]{8,24}|\d{4}-\d\d-\d\dT[^\]\n]{8,24})\]"
LINE = rf"([^\[\n{{]{{0,400}}(?:\[[\da-f:]+\][^\[\n]{{0,200}})?){BRACKETED_TIME} +(?:([^\s\"]+) +)?{QUOTED} (\d{{3}})\b"

_LINE = re.compile(rf"{LINE}(?: \S+ {QUOTED} {QUOTED})?")
REQUEST = re.compile(r"([A-Z]+) ((?:/|https?://)\S*)(?: HTTP/[\d.]+)?")
_HOST = re.compile(r"(?:[A-Za-z0-9-]+\.)*[A-Za-z][A-Za-z0-9-]*(?::\d+)?")
_CLOCK = re.compile(r" \d\d:\d\d:\d\d[ .,]")
_PRODUCT = re.compile(r"[A-Za-z][A-Za-z._-]{0,40}\d{0,2}(?=/|$| \()")
_GENERIC_CLIENT = re.compile(r"python|curl|wget|go-http|okhttp|java|axios|node|apache-http|aiohttp", re.I)


def read_access_log(source: LogFile, recorder: Recorder) -> None:
    for number, line in source.lines():
        match = _LINE.match(line)
        if not match:
            if not line.isspace():
                source.skip(number, "not an access log line")
            continue
        recorder.records += 1
        start, time, after_time, request_line, status, _, agent = match.groups("")
        fields = start.split()
        if request := REQUEST.fullmatch(request_line):
            # vhost_combined puts the host before the client, the identity and the user.
            in_front = fields[0] if len(fields) > 3 and fields[1] != "-" else ""
            if in_front and _CLOCK.search(start):
                # The line is still behind a collector's prefix, which starts with the month or the day.
                in_front = ""
            host = next((name for name in (in_front, after_time) if _HOST.fullmatch(name)), "")
            # The user may be a person, and some APIs take their key as the user.
            user = fields[-1] if len(fields) > 2 and recorder.masker.key(fields[-1]) == fields[-1] else ""
            event = Event(recorder.time(time), client_of(agent, user))
            recorder.add_request(event, request[1], request[2], host, int(status))
        else:
            recorder.failed += int(status) >= 400


def client_of(agent: str, user: str) -> str:
    """The program that called, else its user. An address may be a person's, so it is never used."""
    match = _PRODUCT.match(agent)
    product = match[0] if match else ""
    if product == "Mozilla":
        return "browser"
    return app_of(user, product) if _GENERIC_CLIENT.match(product) else app_of(product, user)
