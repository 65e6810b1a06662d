"""A Redis key holds one type of value, and a command for another type fails on it."""

import re
from collections.abc import Iterable

from analyzer.flows.flow import Flow

_COMMANDS = {
    "string": re.compile(r"[MP]?SET(?:NX|EX|RANGE|BIT)?|M?GET\w*|(?:IN|DE)CR\w*|APPEND|STRLEN|BIT\w+|LOCK|PF\w+"),
    "channel": re.compile(r"S?PUBLISH|[PS]?SUBSCRIBE"),
    "list": re.compile(r"B?[LR](?:M?POP\w*|PUSHX?|MOVE)|L(?:LEN|INDEX|INSERT|RANGE|REM|SET|TRIM|POS)"),
    "hash": re.compile(r"H\w+"),
    "set": re.compile(r"S(?:ADD|CARD|M?ISMEMBER|MEMBERS|MOVE|POP|RANDMEMBER|REM|SCAN)"),
    "sorted set": re.compile(r"B?Z(?!UNION|INTER|DIFF)\w+|GEO\w+"),
    "stream": re.compile(r"X\w+"),
}


def type_of(flow: Flow) -> str:
    """Empty if the command takes a key of any type, or the flow is not of Redis."""
    commands = _COMMANDS.items() if flow.kind == "redis" else ()
    return next((name for name, pattern in commands if pattern.fullmatch(flow.operation.upper())), "")


def types_of(flows: Iterable[Flow]) -> frozenset[str]:
    return frozenset(filter(None, map(type_of, flows)))
