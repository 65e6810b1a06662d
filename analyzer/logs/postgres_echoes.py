"""The statements that pgAudit and auto_explain print, which the server's own logging may print too."""

import csv
import html
import json
import re
from typing import NamedTuple

from msgspec import Struct

from analyzer.logs.recent import Recent
from analyzer.logs.statements import first_words
from analyzer.logs.totals import SLOW_ONLY

STATEMENT, AUDIT, PLAN = "statement", "audit", "plan"
"""The three that may each tell of one execution."""

_COMPARED = 4096
_SESSIONS_KEPT = 2000
_AUDIT_COLUMNS = 8
_NO_TEXT = ("<previously logged>", "<not logged>")
_ON_A_TABLE = {
    "SELECT": "SELECT FROM {}",
    "INSERT": "INSERT INTO {} DEFAULT VALUES",
    "UPDATE": "UPDATE {} SET _ = DEFAULT",
    "DELETE": "DELETE FROM {}",
    "TRUNCATE TABLE": "TRUNCATE {}",
}
"""What stands for the statement in a record that has only a command and a table."""
_PLAN_START = re.compile(r"\n *+(?:Query Parameters: |\S[^\n]*?  \((?:cost=|actual ))")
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
    command: str = ""
    """The first word of the statement, if the record says."""
    has_text: bool = True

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
    if len(row) < _AUDIT_COLUMNS:
        raise ValueError
    kind, number, part, _, command, _, table, text = row[:_AUDIT_COLUMNS]
    if command in ("PREPARE", "EXECUTE"):
        return None
    if text in _NO_TEXT:
        sql = _ON_A_TABLE.get(command, "").format(table) if table else ""
        return Echo(AUDIT, sql, selected="pgAudit left the statements out", has_text=False) if sql else None
    selected = "audited objects only" if kind == "OBJECT" else ""
    return Echo(AUDIT, text, f"{number}.{part}", part != "1", selected, command.partition(" ")[0])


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
    told: list[tuple[str, str, str, str]]
    """The printer, the text, the number and the command of each record that has told of it."""


class Executions:
    """Each session's latest execution. Which printer tells of it first depends on the protocol and the settings."""

    def __init__(self) -> None:
        self.latest: Recent[str, Execution] = Recent(_SESSIONS_KEPT)
        self.statements: dict[str, str] = {}
        """In a piece with no echo, nothing is a repeat, and it is enough to put each session's statement here."""

    def handover(self) -> list[tuple[str, Execution]]:
        plain = [(key, text[:_COMPARED]) for key, text in self.statements.items()][-_SESSIONS_KEPT:]
        return self.latest.items() + [
            (key, Execution(STATEMENT, text, [(STATEMENT, text, "", "")])) for key, text in plain
        ]

    def has_audit(self, session: str) -> bool:
        """Whether pgAudit has printed the text of the session's latest execution."""
        latest = filter(None, map(self.latest.get, (session, f"{session} nested")))
        return any(record[0] == AUDIT for each in latest for record in each.told)

    def is_new(self, session: str, echo: Echo) -> bool:
        """Whether this is the first record of an execution."""
        record = echo.printer, echo.text[:_COMPARED], echo.number, echo.command
        latest = self.latest.get(session)
        if echo.is_nested:
            # pgAudit prints EXPLAIN, DECLARE and CREATE TABLE AS again, as a part of themselves.
            if latest and _is_part(record[1], latest.text):
                return False
            session += " nested"
            latest = self.latest.get(session)
        if latest and _repeats(latest, echo, record[1]):
            latest.told += [record] * (record not in latest.told or not echo.number)
            return False
        self.latest.put(session, Execution(echo.printer, record[1], [record]))
        return True


def _repeats(latest: Execution, echo: Echo, text: str) -> bool:
    own = [record for record in latest.told if record[0] == echo.printer]
    if echo.number and any(number == echo.number for _, _, number, _ in own):
        return True
    if echo.printer == latest.printer and text != latest.text:
        return False
    if not (_is_part(text, latest.text) or _is_part(latest.text, text)) or (own and echo.printer == STATEMENT):
        return False
    # For each statement of a batch, both may print the whole batch.
    alike = sum(told == text and command == echo.command for _, told, _, command in own)
    return not alike or alike < sum(word.startswith(echo.command) for word in first_words(echo.text))


def _is_part(part: str, whole: str) -> bool:
    """Whether `part` is `whole`, one of its statements, or the prepared statement that it executes."""
    part, whole = part.strip("; \t\r\n"), whole.strip("; \t\r\n")
    if whole[:8].upper() == "EXECUTE " and _PREPARED.match(part):
        return True
    is_cut = len(whole) > _COMPARED - 100
    return part == whole or (is_cut and whole[:1000] == part[:1000]) or part in map(str.strip, whole.split(";"))
