"""The last resort for SQL: an unmistakable statement, given to unknown code that is named like a database's."""

import re
from functools import lru_cache

from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    External,
    Member,
    Param,
    Text,
    Unknown,
    Value,
    options,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.sql_calls import touch_sql

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_DATABASE = re.compile(r"db\w*|\w*db|\w*sql\w*|database|pg|postgres|conn|connection|cur|cursor|txn|transaction")
_CURSOR = re.compile(r"(?:\w*_)?(?:cur|curs|cursor)")
_RUNS = re.compile(r"query|exec\w*|fetch\w*|select|insert|update|upsert|delete|operation|statement|scalar|call")
_ONLY_HANDLES = re.compile(
    r"log\w*|debug|info|warn\w*|error|exception|print|echo|assert\w*|parse\w*|format|build|add|append|extend|set|"
    r"register|validate|check|is|escape|quote|split|replace|join|startswith|translate|transpile|explain|mogrify"
)


def libraries(world: World) -> list[Library]:
    return [UnknownWrappers(world)]


class UnknownWrappers(Library):
    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        statement = arguments.find(0, "sql") or arguments.find(0, "query")
        if statement is None or not _may_run_sql(_name_of(receiver), method):
            return None
        if type(statement) is Param and _DATABASE.search(method):
            frame.needs_phrase(statement)
        certain = (
            method in ("execute", "executemany") and not statement.deps and bool(_CURSOR.fullmatch(_name_of(receiver)))
        )
        is_text = any(type(each) in (Const, Text) or (certain and type(each) is Unknown) for each in options(statement))
        return RUN_TIME if is_text and touch_sql(frame, statement, "sql.wrapper", certain=certain) else None


def _name_of(receiver: Value) -> str:
    return receiver.name.rpartition(".")[2] if isinstance(receiver, (Member, Param, External)) else ""


@lru_cache(maxsize=4096)
def _may_run_sql(receiver: str, method: str) -> bool:
    words = [word.lower() for word in _WORD.findall(receiver if method == "__call__" else method)]
    if any(map(_ONLY_HANDLES.fullmatch, words)):
        return False
    holders = [word.lower() for word in _WORD.findall(receiver)]
    return any(map(_RUNS.fullmatch, words)) or any(map(_DATABASE.fullmatch, words + holders))
