"""The times that logs print, in UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

_ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ]+(\d\d?):(\d\d:\d\d)(?:[.,]\d+)? ?([A-Za-z]{1,5}|[+-]\d\d(?::?\d\d)?)?")
_COMMON_LOG = re.compile(r"(\d\d?)/(\w{3})/(\d{4})[: ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(.*)")
_MYSQL = re.compile(r"(\d\d)(\d\d)(\d\d) +(\d\d?:\d\d:\d\d)(?:\.\d+)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_2200 = 7_258_118_400

_ZONES_BY_HOUR = {
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "CST MDT",
    -5: "EST CDT",
    -4: "AST EDT",
    -3.5: "NST",
    -3: "ADT",
    -2.5: "NDT",
    0: "Z UTC GMT WET",
    1: "CET MET BST WEST WAT",
    2: "CEST MEST EET CAT SAST",
    3: "EEST MSK EAT IDT",
    5: "PKT",
    5.5: "IST",
    7: "WIB",
    8: "HKT AWST WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {name: timezone(timedelta(hours=hours)) for hours, names in _ZONES_BY_HOUR.items() for name in names.split()}


@lru_cache(maxsize=1024)
def read_time(text: str, local: tzinfo = UTC) -> datetime | None:
    """To the second; None if it is no time. `local` is for times with no zone, and settles names such as CST."""
    if match := _COMMON_LOG.fullmatch(text):
        day, month, year, clock, zone = match.groups()
        number = _MONTHS.index(month.lower()) + 1 if month.lower() in _MONTHS else 0
        text = f"{year}-{number:02}-{day:0>2} {clock} {zone}"
    elif text[4:5] == "/":
        text = text.replace("/", "-", 2)
    elif match := _MYSQL.fullmatch(text):
        text = "20{}-{}-{} {}".format(*match.groups())
    try:
        match = _ISO.match(text)
        seconds = _from_iso(match, local) if match else _from_epoch(float(text))
    except (ValueError, OverflowError):
        return None
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < _YEAR_2200 else None


def exact_time(text: str) -> datetime | None:
    """With its fraction of a second, to order records and to subtract their times."""
    time = read_time(text)
    found = re.search(r":\d\d[.,](\d+)|^\d{10}\.?(\d+)$", text)
    return time + timedelta(seconds=float(f"0.{found[1] or found[2]}")) if time and found else time


def _from_iso(match: re.Match[str], local: tzinfo) -> float:
    day, hour, rest, zone = match.groups("")
    offset = zone if zone.startswith(("+", "-")) else ""
    moment = datetime.fromisoformat(f"{day}T{hour:0>2}:{rest}{offset}")
    if not offset:
        moment = moment.replace(tzinfo=local)
        if moment.tzname() != zone:
            moment = moment.replace(tzinfo=_ZONES.get(zone, local))
    return moment.timestamp()


def _from_epoch(number: float) -> float:
    """Seconds, or milli-, micro- or nanoseconds."""
    return next((number // unit for unit in (1, 1e3, 1e6, 1e9) if number < _YEAR_2200 * unit), 0)
