"""The envelopes that put a prefix before each line, or before each message."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from analyzer.logs.clock import read_time
from analyzer.logs.envelopes.line import Line
from analyzer.logs.postgres import SEVERITY

_ISO = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_BSD_TIME = r"(?:[A-Z][a-z]{2} )?[^\W\d_]{3,4}\.? [ \d]?\d (?:\d{4} )?\d\d:\d\d:\d\d(?:\.\d+)?(?: \d{4}(?= ))?"
"""The month is in the machine's language. Some daemons add the day of the week or the year."""
_FACILITY = r"<?[a-z]{3,8}\d?\.(?:emerg|alert|crit|err|warn|warning|notice|info|debug)>?"
_PRIORITY = r"(?:\d+ )?<\d{1,3}>"
_ESCAPES = {"#011": "\t", "#012": "\n", "#015": "\r"}
_ESCAPE = re.compile("|".join(_ESCAPES))
_COLOUR = re.compile(r"\x1b\[2K\r|\x1b\[[\d;]*[mK]")
_REPLICA = re.compile(r"[-_]\d+$|\.\w+\.\w+@.*")
_REPEATED = re.compile(r"message repeated (\d{1,3}) times: \[ ?(.{1,8000})\]")
_FRACTION = re.compile(r"\.\d+")
_AFTER_A_DURATION = re.compile(r"^duration: [\d.]+ ms (?=\S)")
_EVENT_TIME = re.compile(r"\t\d{13}$")

NOTICE = re.compile(
    r"\s*$|-- (?:Logs begin|Journal begins|Boot|Reboot|No entries)|Attaching to |[\w.-]+ exited with code \d"
    r"|Defaulted container |(?:Gracefully s|S)topping |WARN\[\d+\] |\[\+\] \w+ \d+/\d+"
    r"|\W{0,4}(?:Container|Network|Volume) \S+ +[A-Z]\w+[\s\d.s]*$"
    r'|Creating (?:network|volume) "|(?:Creating|Recreating|Starting) \S+ +\.\.\. (?:done)?$'
    r"|[+-] (?:\S+ )?\S+ \u203a \S+$"
    r"|SEARCHEDLOGSTREAMS\t|NEXTTOKEN\t|[bf]/[\d/s]+\t[bf]/"
)
"""What the tool that printed an envelope says of its own."""


class Prefix(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    read: Callable[[re.Match[str], str], Line]
    """Takes the prefix and the rest."""
    on_every_line: bool = False
    """Otherwise only a message's first line has the prefix."""
    sign: str = ""
    """A pattern that one of the lines must hold, where the prefix alone says too little."""


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def without_event_time(text: str) -> str:
    """The AWS command line's text output puts an event's time after its last line."""
    return _EVENT_TIME.sub("", text) if text[-14:-13] == "\t" else text


def _syslog(prefix: re.Match[str], text: str) -> Line:
    time, host, service, process = prefix.group("time", "host", "tag", "process")
    time, host, process = time or "", host or "", process or ""
    service = service or prefix["bare_tag"] or ""
    service, source = service.rpartition("/")[2], f"{host} {service}"
    if process.strip("0123456789-"):
        # Heroku gives a dyno, such as `web.1`, or `postgres` and a backend's id.
        service, _, process = process.partition(".")
        source += f" {service}" if service == "postgres" else f" {service}.{process}"
    if text.startswith("message repeated") and (repeated := _REPEATED.fullmatch(text)):
        text = "\n".join([repeated[2]] * int(repeated[1]))
    if "#01" in text:
        text = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text)
    time = _with_year(time if "." not in time else _FRACTION.sub("", time)) if time[:1].isalpha() else time
    return Line(text.removeprefix("\ufeff"), time, source, service, process, by_syslog=True)


@lru_cache(maxsize=64)
def _with_year(time: str) -> str:
    """Where no year is printed, as in RFC 3164, it is the latest in which the day has come."""
    words = time.split()
    years = [word for word in words if len(word) == 4 and word.isdecimal()]
    month, day, clock = [word for word in words if word not in years][-3:]
    soon = datetime.now(UTC) + timedelta(days=2)
    dated = (f"{day}/{month}/{year}:{clock[:8]}" for year in years or range(soon.year, soon.year - 5, -1))
    return next((each for each in dated if (found := read_time(each)) and found <= soon), "")


def _cri(prefix: re.Match[str], text: str) -> Line:
    return Line(text, prefix[1], prefix[2], is_unfinished=prefix[3] == "P")


def _compose(prefix: re.Match[str], text: str) -> Line:
    return Line(text, "", prefix[1], _REPLICA.sub("", prefix[1]))


def _stream(prefix: re.Match[str], text: str) -> Line:
    return Line(text, prefix["time"], prefix["stream"] or "", service_of_stream(prefix["stream"] or ""))


def _respaced(prefix: re.Match[str], text: str) -> Line:
    """Pasting into a web page runs together the two spaces by which PostgreSQL's messages are known."""
    return Line(f"{prefix[0]} " + _AFTER_A_DURATION.sub(r"\g<0> ", text))


def _stern(prefix: re.Match[str], text: str) -> Line:
    return Line(text, "", prefix["source"], prefix["container"])


def _awslogs(prefix: re.Match[str], text: str) -> Line:
    group, stream, time = prefix.groups("")
    return Line(text, time, f"{group} {stream}", service_of_stream(stream) or group.rpartition("/")[2])


def _event(prefix: re.Match[str], text: str) -> Line:
    """Where the event has several lines, the time of its ingestion has to do."""
    line = _stream(prefix, without_event_time(text))
    line.time = text[len(line.text) + 1 :] or line.time
    return line


def service_of_stream(stream: str) -> str:
    """ECS names a CloudWatch stream `prefix/container/task`. Other streams are named after machines or nothing."""
    found = re.fullmatch(r"[\w-]+/([\w-]+)/[0-9a-f-]{32,36}", stream)
    return found[1] if found else ""


_RFC_5424 = (
    rf"(?:{_PRIORITY})?1 (?:(?P<time>{_ISO})|-) (?P<host>\S+) (?P<tag>\S+) (?P<process>\S+) \S+"
    # Heroku leaves the structured data out.
    r'(?: -(?= |$)| (?:\[[^\s\]="]+(?: [^\s=\]]+="(?:[^"\\]|\\.)*")+\])+)?(?: |$)'
)
_RFC_3164 = (
    # rsyslog and journalctl also print other kinds of time.
    rf"(?:{_PRIORITY})?(?:[A-Z][a-z]{{2}} (?=\d{{4}}-)|\[ *\d+\.\d{{6}}(?: <[ \d.*]+>| +)?\](?= ))?"
    rf"(?P<time>(?P<bsd>{_BSD_TIME})|{_ISO}|(?<=[a-z] )[\d-]{{10}} [\d:]{{8}} \S+|\d{{10}}\.\d{{6}}|(?<=\])) "
    rf"(?:{_FACILITY} )?(?:(?P<host>[\w.:-]*\w) )?(?:{_FACILITY} )?"
    rf"(?:(?!{SEVERITY})(?P<tag>[A-Za-z/(][\w./@()-]*|[0-9a-f]{{12}})"
    r"(?:\[(?P<process>[\w.-]+)\]:?|:)(?: \[ID \d+ [\w.]+\])?(?: |$)"
    # A forwarded file's tag often has no colon. That is only sure after a time that no other program prints.
    r"|(?(bsd)(?:(?P<bare_tag>[a-z][\w/-]*) )?|(?!)))"
)
_TAIL = (
    # `aws logs tail` may leave out a fraction of zero. The stream is then known by the time or header that follows it.
    r"(?P<time>[\d-]{10}T[\d:]{8}(?P<fraction>\.\d{6})?\+00:00) "
    r"(?(fraction)|(?=[A-Za-z]\S* (?:\d{4}-\d\d-\d\d|\d{6} |# )))(?P<stream>\S+) "
)
_AWSLOGS = (
    # The group, the stream, the event's time and that of its ingestion. Options leave each of the last three out.
    r"(/[\w./#-]+) (?:(?!\d{4}-\d\d-\d\d[ T]|\d{6} |# |[\d.]+ - )(\S+)(?: +|$))?"
    r"(?:([\d-]{10}T[\d:]{8}\.\d{3}Z) (?:[\d-]{10}T[\d:]{8}\.\d{3}Z )?)?"
)
_STERN = (
    # A pod's name ends in its number or in a random suffix. The namespace is printed only if there are several.
    r"(?P<source>{}[a-z\d][a-z\d.-]*-(?:\d+|[a-z\d]{{5}}) (?P<container>[a-z][a-z\d-]*))"
    r"(?: \d\d-\d\d \d\d:\d\d:\d\d)?(?: |$)"
)
_ONE_SPACE = rf"(?!\s)(?:(?!:  ).){{0,600}}?\b{SEVERITY.rstrip()} (?=\S)"
_DETAILS = r"(?:[\w.%-]++=[^\s,=]*+,?)*+ "
"""`docker logs --details` prints a container's labels, if it has any."""

DETAILS = Prefix("Docker", re.compile(_DETAILS), lambda _, text: Line(text), True)
TIMESTAMP = Prefix("timestamp", re.compile(rf"({_ISO})(?: |$)"), lambda prefix, text: Line(text, prefix[1]))
PREFIXES = (
    Prefix("syslog", re.compile(_RFC_5424), _syslog),
    Prefix("CRI", re.compile(rf"({_ISO}) (stdout|stderr) ([PF])(?::\S+)?(?: |$)"), _cri, True),
    Prefix("Fly", re.compile(rf"(?P<time>{_ISO}) (?P<stream>\w+\[\w+\]) [a-z]{{3}} \[[a-z]+\]"), _stream, True),
    Prefix("syslog", re.compile(_RFC_3164), _syslog),
    Prefix("Loki", re.compile(rf'(?P<time>{_ISO}) (?P<stream>\{{(?:\w+="[^"]*"(?:, )?)*\}})(?: +|$)'), _stream),
    Prefix(
        "kubectl", re.compile(r"\[(pod/[^/\s]+/([^\]\s]+))\](?: |$)"), lambda p, text: Line(text, "", p[1], p[2]), True
    ),
    Prefix("Compose", re.compile(r"(?:[\d:]{8} )?\[?([A-Za-z0-9][\w.@-]*)\]? +\|(?: |$)"), _compose, True),
    Prefix("Fluentd", re.compile(rf"(?P<time>{_ISO})\t(?P<stream>[\w.-]+)\t(?=\{{)"), _stream, True),
    Prefix("journal", re.compile(r"(?:\x1e|data: )(?=\{)"), lambda _, text: Line(text), True),
    Prefix("CloudWatch", re.compile(r"EVENTS\t(\d{20,}\t)?(?P<time>\d{13})\t(?(1)(?P<stream>[^\t]*)\t)"), _event),
    Prefix("CloudWatch", re.compile(_TAIL), _stream),
    Prefix("CloudWatch", re.compile(_AWSLOGS), _awslogs),
    Prefix("stern", re.compile(_STERN.format(r"[a-z\d-]+ ")), _stern, True),
    Prefix("stern", re.compile(_STERN.format("")), _stern, True),
    DETAILS,
    TIMESTAMP,
    Prefix("pasted text", re.compile(_ONE_SPACE), _respaced, sign=r"LOG: (?:statement|duration|execute|AUDIT)\b"),
)
"""The first that fits a line is its envelope."""
