"""Whether a word stands as a table of an SQL statement, judged by the words around it. The text may be a fragment."""

import re
from typing import Literal

from analyzer.flows.leads import Access
from analyzer.mentions.document import Document, Span

_GAP = r"""[\s"'`\[\]\\+]"""
_PART = r"[\w${}%()-]+"
_KEYWORD = re.compile(
    rf"\b(?P<keyword>delete\s+from|from|join|using|into|update|truncate(?:\s+table)?|vacuum|analyze|copy|insert\s+overwrite(?:\s+table)?"
    rf"|lock\s+tables?|refresh\s+materialized\s+view|table|view|exists|references|on)(?:\s+only)?{_GAP}++"
    rf"(?P<others>(?:[\w.]++(?:\s++(?:as\s++)?\w++)?\s*+,{_GAP}*+)*+)(?:{_PART}[\"'`\]\\]*\.[\"'`\[\\]*){{0,2}}\Z",
    re.IGNORECASE,
)
_ENDS_AS_SQL = re.compile(
    r"""["'`\]\\]*(?:\s+(?:as\s+)?\w{1,3})?\s*(?:\Z|["'`;)<{$%,(]|\n|(?:as|where|join|left|right|inner|full|cross|natural"""
    r"|on|using|group|order|limit|union|having|set|values|select|for|to|from|returning)\b)",
    re.IGNORECASE,
)
_QUERY = re.compile(r"\b(?:select|SELECT)\s|\bSelect\s+(?:\*|\w+\s*[,(.]|Top|Distinct)")
_SET = re.compile(r"""["'`\]\\]*(?:\s+(?:as\s+)?\w+)?[\s"'+]+set\b""", re.IGNORECASE)
_WRITING = re.compile(r"\b(?:insert|replace|merge|upsert)(?:\s+\w+){0,2}\s+\Z", re.IGNORECASE)
_DDL = re.compile(r"\b(?:create|alter|drop|comment|grant|revoke)\b[^;\n]*\Z", re.IGNORECASE)
_TEMPORARY = re.compile(r"\bcreate\s+(?:\w+\s+)?temp(?:orary)?\s+(?:table\s+if\s+not\s+)?\Z", re.IGNORECASE)
_DEFINING = frozenset({"table", "view", "exists", "references", "on"})
# Read backwards from the word: its qualifiers, the tables listed before it, and the end of a keyword.
_LEAD = re.compile(
    rf"""(?:["'`\[\\]*+\.["'`\]\\]*+{_PART}){{0,2}}(?:{_GAP}*+,\s*+[\w.]++(?:\s++[\w.]++){{0,2}}?)*?{_GAP}++"""
    r"(?:morf|nioj|gnisu|otni|etadpu|etacnurt|muucav|ezylana|ypoc|etirwrevo|s?elbat|weiv|stsixe|secnerefer|no|ylno)\b",
    re.IGNORECASE,
)
_LOOK_BACK = 160
_LONGEST_KEYWORD = 30
_QUERY_LENGTH = 600


def sql_role(document: Document, word: Span, *, is_plain: bool) -> Access | Literal["definition"] | None:
    """How a statement uses the word as a table, if it does. English has `from` too, so a plain word needs more."""
    before = document.text_before(word.start)
    if not before[-1:].isspace() and before[-1:] not in "\"'`[.,":
        return None
    lead = _LEAD.match(before[-_LOOK_BACK:][::-1])
    found = lead and _KEYWORD.search(before, max(0, len(before) - lead.end() - _LONGEST_KEYWORD))
    after = document.text_after(word.end)
    if not found or re.match(r"""["'`\]]?\.["'`\[]?\w|-\w|\s+import\b""", after):
        return None
    keyword, earlier = found["keyword"].split()[0].lower(), before[: found.start()]
    if keyword in _DEFINING:
        # The scan keeps no record of a temporary table, but another string may read it.
        if _TEMPORARY.search(earlier[-_LOOK_BACK:]):
            return "write"
        return "definition" if keyword == "references" or _DDL.search(earlier[-_LOOK_BACK:]) else None
    if found["others"] and keyword not in ("from", "truncate", "using", "lock"):
        return None
    is_sure = found["keyword"].isupper() or document.language.family == "sql"
    if keyword in ("from", "join", "using"):
        is_query = not is_sure and _QUERY.search(earlier[-_QUERY_LENGTH:]) and _ENDS_AS_SQL.match(after)
        is_fragment = not is_plain and not re.fullmatch(r"\w ", earlier[-2:]) and _ENDS_AS_SQL.match(after)
        is_join = keyword == "join" and re.match(r"(?:\s+\w+){0,2}\s+(?:on\s+\w+\.|using\s*\()", after)
        return "read" if is_sure or is_query or is_fragment or is_join else None
    if keyword == "update":
        return "write" if _SET.match(after) or (is_sure and not is_plain) else None
    if keyword == "into":
        return "write" if is_sure or _WRITING.search(earlier[-_LOOK_BACK:]) else None
    if keyword == "analyze" and not is_sure:
        return None
    if keyword == "copy":
        return (
            "any"
            if re.match(r"""["'`\\]*\s*(?:\(|(?:from|to)\s+(?:std|['"$:%{]|program))""", after, re.IGNORECASE)
            else None
        )
    if is_sure or _ENDS_AS_SQL.match(after):
        return "write" if keyword in ("delete", "truncate", "insert", "refresh") else "any"
    return None
