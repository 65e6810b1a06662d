"""The signs that a PostgreSQL server leaves statements out of its log."""

import re
from collections import defaultdict
from itertools import islice

from analyzer.flows.coverage import SAMPLED

NO_FAILED_STATEMENTS = "failed statements are left out"
_ENOUGH_PAIRS = 10
_SESSIONS_KEPT = 40_000

# For each setting: the values under which it hides nothing, and what the log is otherwise.
_SETTINGS = {
    "log_statement": ("all", "log_statement is not `all`"),
    "log_min_duration_statement": (r"0\s*(?:ms|s|min)?", "slow queries only"),
    "log_min_duration_sample": (r"-1|", SAMPLED),
    "log_statement_sample_rate": (r"1(?:\.0*)?|", SAMPLED),
    "log_transaction_sample_rate": (r"[01](?:\.0*)?|", SAMPLED),
    "log_min_error_statement": (r"(?!fatal|panic|log).*", NO_FAILED_STATEMENTS),
}
_NAMES = "|".join(_SETTINGS)
_RELOADED = re.compile(rf'parameter "({_NAMES})" (?:changed to "([^"]*)"|removed from)')
_SET = re.compile(
    rf"""\b(?:(?:RE)?SET\s+(?:SESSION\s+|LOCAL\s+)?"?|set_config\(')({_NAMES})\b["']?"""
    r"""\s*(?:(?:=|,|TO\b)\s*['"]?(?:DEFAULT|([\w.-]*)))?""",
    re.IGNORECASE,
)
_TRANSACTION = re.compile(r"\s*(?:(BEGIN|START TRANSACTION)\b|(?:COMMIT|END|ROLLBACK)\s*;?\s*\Z)", re.IGNORECASE)
_OPEN_END = re.compile(
    r"(?:[,(]|(?<!\.)\b(?:SELECT|FROM|JOIN|WHERE|AND|AS|SET|INTO|(?<!DEFAULT )VALUES))\s*\Z", re.IGNORECASE
)
_ONLY_A_SELECT_LIST = re.compile(
    r"""\s*SELECT\s+(?:DISTINCT\s+)?(?!current_|session_|local|(?:true|false|null|user)\b(?!\.))"""
    r"""(?:\*|count\(\*\)|[a-z_"][\w".]*+)(?:\s*,|\s*\Z|\s+AS\b)(?!.*\bFROM\b)""",
    re.IGNORECASE,
)
_END_LENGTH = 12
_LINE_NUMBER = re.compile(r"\d\]:? \[(\d{1,9})-1\]")
_FROM_GREP = re.compile(r"(?:[\w./-]+\.(?:log|gz)[\w.-]*:(?:\d+:)?|\d+:)\d{4}-\d\d-\d\d ")


class Gaps:
    def __init__(self, *, follows: bool = False) -> None:
        """`follows` says that it reads a later piece of a log."""
        self._said = ""
        self._unpaired: list[tuple[str, str]] | None = [] if follows else None
        """What was closed here, and may have been opened in an earlier piece."""
        self._opened: dict[tuple[str, str], bool] = {}
        self._halves: defaultdict[tuple[str, str], int] = defaultdict(int)
        self._bare_durations = 0
        self._untimed = False
        self._unfinished = False
        self._has_further_lines = False

    def read_setting(self, text: str, *, is_sql: bool) -> bool:
        """Notes the changes to logging in a message or statement. Returns whether one turns full logging on."""
        turned_on = False
        for name, value in (_SET if is_sql else _RELOADED).findall(text) if "log_" in text else ():
            harmless, reason = _SETTINGS[name.lower()]
            if not re.fullmatch(harmless, value, re.IGNORECASE):
                self._said = reason if self._said != SAMPLED else SAMPLED
            elif value and name.lower() in ("log_statement", "log_min_duration_statement"):
                turned_on = True
        return turned_on

    def read_step(self, step: str, sql: str, duration: float | None, session: str) -> None:
        if "\n" in sql:
            self._has_further_lines = True
        elif not (self._has_further_lines or self._unfinished):
            self._unfinished = is_unfinished(sql)
        if duration is None:
            self._untimed = True
        elif session:
            if step in ("bind", "execute"):
                self._pair(("portal", session), step == "bind")
            if step in ("statement", "execute") and (transaction := _TRANSACTION.match(sql)):
                self._pair(("transaction", session), bool(transaction[1]))

    def read_bare_duration(self) -> None:
        """`log_duration` times every statement, even one whose text is not logged."""
        self._bare_durations += 1

    def _pair(self, key: tuple[str, str], opens: bool) -> None:
        """A whole log has the BEGIN of each COMMIT, and the bind of each execute. A sample seldom has both."""
        was_open = self._opened.get(key)
        if was_open is None and not opens and self._unpaired is not None:
            self._unpaired.append(key)
        else:
            self._halves[key[0], "opened" if opens else "closed" if was_open else "unopened"] += 1
        self._opened[key] = opens
        if was_open is None:
            self._forget_the_oldest()

    def _forget_the_oldest(self) -> None:
        if len(self._opened) > _SESSIONS_KEPT:
            self._opened = dict(islice(self._opened.items(), len(self._opened) - _SESSIONS_KEPT // 2, None))

    def add(self, later: "Gaps") -> None:
        """Adds what the next piece of the log has shown."""
        for key in later._unpaired or ():
            self._pair(key, False)
        self._opened |= later._opened
        self._forget_the_oldest()
        for half, count in later._halves.items():
            self._halves[half] += count
        self._said = SAMPLED if self._said == SAMPLED else later._said or self._said
        self._bare_durations += later._bare_durations
        self._untimed |= later._untimed
        self._unfinished |= later._unfinished
        self._has_further_lines |= later._has_further_lines

    def reason(self) -> str:
        """Why the whole log is partial; empty if nothing shows that."""
        for what in ("portal", "transaction"):
            opened, closed, unopened = (self._halves[what, each] for each in ("opened", "closed", "unopened"))
            if min(opened, unopened) >= _ENOUGH_PAIRS and 4 * unopened > closed:
                return SAMPLED
        if self._bare_durations >= _ENOUGH_PAIRS and not self._untimed:
            return self._said or "some statements are timed, but not shown"
        if self._unfinished and not self._has_further_lines:
            return self._said or "statements lack their further lines"
        return self._said


class Filtering:
    """The signs, in the prefixes of a log's lines, that something like `grep` has picked them."""

    def __init__(self) -> None:
        self._last: dict[str, int] = {}
        self._numbered = self._jumps = 0
        self._has_file_names = False

    def read(self, prefix: str, session: str) -> bool:
        """Returns whether the prefix numbers its session's lines, as `[%l-1]` does."""
        self._has_file_names = self._has_file_names or bool(_FROM_GREP.match(prefix))
        found = _LINE_NUMBER.search(prefix) if session else None
        if found:
            number = int(found[1])
            self._numbered += 1
            self._jumps += number > self._last.get(session, number) + 1
            self._last[session] = number
        return bool(found)

    def reason(self) -> str:
        has_gaps = self._jumps >= max(_ENOUGH_PAIRS, self._numbered // 20)
        return "lines were filtered out" if has_gaps or self._has_file_names else ""


def is_unfinished(sql: str) -> bool:
    """Whether it looks like only the first line of a statement, which is what `grep` leaves."""
    if not sql or sql.isspace():
        return True
    if _OPEN_END.search(sql, max(len(sql) - _END_LENGTH, 0)):
        return "--" not in sql
    return " FROM " not in sql and bool(_ONLY_A_SELECT_LIST.match(sql))
