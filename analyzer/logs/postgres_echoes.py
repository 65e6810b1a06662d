"""The statements that pgAudit and auto_explain print, which the server's own logging may print too."""

import csv
import html
import json
import re
from typing import NamedTuple

from msgspec import Struct

from analyzer.logs.recent import Recent
from analyzer.logs.totals import SLOW_ONLY

STATEMENT, AUDIT, PLAN = "statement", "audit", "plan"
"""The three that may each tell of one execution."""

_COMPARED = 4096
_SESSIONS_KEPT = 2000
_AUDIT_COLUMNS = 8
_PLAN_START = re.compile(r"\n(?:Query Parameters: |\S[^\n]*?  \((?:cost=|actual ))")
_QUOTED_TEXT = re.compile(r'\s*(?:\{\s*"Query Text"|Query Text): ("(?:[^"\\]++|\\.)*+")')
_XML_TEXT = re.compile(r"<Query-Text>(.*?)</Query-Text>", re.DOTALL)
_IN_A_ROUTINE = re.compile(r'SQL (?:statement|function|expression) "|PL/\w+ function')
_PREPARED = re.compile(r'\s*PREPARE\s+(?:"[^"]+"|\w+)\s*(?:\(.*?\)\s*)?AS\b', re.IGNORECASE | re.DOTALL)


class Echo(NamedTuple):
    printer: str
    text: str
    number: str = ""
    """pgAudit numbers executions, and may print one several times: once for each table."""
    is_nested: bool = False
    selected: str = ""

    @property
    def sql(self) -> str:
        """For an EXECUTE, both print the PREPARE."""
        prepared = _PREPARED.match(self.text)
        return self.text[prepared.end() :] if prepared else self.text


def read_audit(message: str) -> Echo | None:
    """None for a record that tells of no execution. Raises ValueError for one that is cut short."""
    try:
        row = next(csv.reader(re.findall(r"[^\n]+\n?|\n", message.removeprefix("AUDIT: ")), strict=True))
    except (csv.Error, StopIteration):
        raise ValueError from None
    # The parameters follow the statement, so their column shows that it is whole.
    if len(row) <= _AUDIT_COLUMNS:
        raise ValueError
    kind, number, part, _, command, _, _, text = row[:_AUDIT_COLUMNS]
    if command in ("PREPARE", "EXECUTE") or text == "<previously logged>":
        return None
    return Echo(AUDIT, text, f"{number}.{part}", part != "1", "audited objects only" if kind == "OBJECT" else "")


def read_plan(plan: str, context: str) -> Echo | None:
    """Takes what follows `plan:`, in any of auto_explain's formats."""
    if quoted := _QUOTED_TEXT.match(plan):
        text = json.loads(quoted[1], strict=False)
    elif plan.lstrip().startswith("<") and (element := _XML_TEXT.search(plan)):
        text = html.unescape(element[1])
    else:
        text = _PLAN_START.split(plan.partition("Query Text: ")[2], maxsplit=1)[0]
    return Echo(PLAN, text, "", bool(_IN_A_ROUTINE.search(context)), SLOW_ONLY) if text else None


class Execution(Struct):
    printer: str
    """The one that told of it first."""
    text: str
    number: str
    repeats: dict[tuple[str, str], str] | None = None
    """The number that each other printer gave it, by printer and text."""


class Executions:
    """Each session's latest execution. Which printer tells of it first depends on the protocol and the settings."""

    def __init__(self) -> None:
        self.latest: Recent[str, Execution] = Recent(_SESSIONS_KEPT)
        self.statements: dict[str, str] = {}
        """In a piece with no echo, nothing is a repeat, and it is enough to put each session's statement here."""

    def handover(self) -> list[tuple[str, Execution]]:
        plain = list(self.statements.items())[-_SESSIONS_KEPT:]
        return self.latest.items() + [(key, Execution(STATEMENT, text[:_COMPARED], "")) for key, text in plain]

    def is_new(self, session: str, printer: str, text: str, number: str = "") -> bool:
        text = text[:_COMPARED]
        latest = self.latest.get(session)
        if latest and (latest.printer != printer or number) and _repeats(latest, printer, text, number):
            return False
        self.latest.put(session, Execution(printer, text, number))
        return True


def _repeats(latest: Execution, printer: str, text: str, number: str) -> bool:
    if printer == latest.printer:
        return number == latest.number
    if not (_is_part(text, latest.text) or _is_part(latest.text, text)):
        return False
    latest.repeats = latest.repeats or {}
    if (printer, text) in latest.repeats:
        return bool(number) and latest.repeats[printer, text] == number
    latest.repeats[printer, text] = number
    return True


def _is_part(part: str, whole: str) -> bool:
    """Whether `part` is `whole`, one of its statements, or the prepared statement that it executes."""
    part, whole = part.strip("; \t\r\n"), whole.strip("; \t\r\n")
    if whole[:8].upper() == "EXECUTE " and _PREPARED.match(part):
        return True
    is_cut = len(whole) > _COMPARED - 100
    return part == whole or (is_cut and whole[:1000] == part[:1000]) or part in map(str.strip, whole.split(";"))
