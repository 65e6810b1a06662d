"""Tells SQL from sentences that start with the same words, without loading sqlglot."""

import re

from analyzer import limits
from analyzer.sql.model import HOLE

_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|(?:[\w$#@-]|%(?:\(\w+\))?s|\{\w*\})++)"""
_NAME = rf"{_PART}(?:\.{{1,2}}{_PART})*+"
_HOLE = r"__dfg\d+__"
_END = r"\s*(?:;|\Z|--|/\*)"
# Prose has a word after the name, too: "delete from cache failed".
_ALIAS = r"(?:\s+as\s+\w+|\s+\w{1,3}\b|\s+\w+\b(?!\s*\Z))??"
_CONDITION = rf"""(?:not\s+)?(?:\(|{_HOLE}|true\b|false\b|exists\b|current\s+of\b|[%?:$'{{]
    |{_NAME}(?:\s*(?:[-=<>!(@&|+*/%~^?]|::|;|\Z)|\s+(?:is\s+(?:not|null|true|false|distinct)|not|in|i?like|between|and|or
    |order|group|limit|union|glob|match|regexp|{_HOLE})\b))"""
_AFTER_TABLE = rf"""(?:{_END}|\s*\)|\s*,\s*(?:\(|{_NAME})|\s+{_HOLE}|\s+(?:%s|\{{\w*\}})|\s+where\s*(?:\Z|{_CONDITION})
    |\s+(?:(?:inner|left|right|full|cross|natural|outer)\s+)*join\s|\s+(?:group|order)\s+by\s|\s+limit\s+[\d%?:$_{{]
    |\s+(?:union|intersect|except|returning|having|qualify|tablesample|offset|fetch|lateral|use\s+index|force\s+index)\s
    |\s+for\s+(?:update|share|no)\b|\s+with\s*\(|\s+using\s+{_NAME}{_ALIAS}(?:\s*,|\s+where\b))"""
_LEAD = re.compile(
    rf"(?:\s|\(|;|--.*|/\*(?s:.*?)\*/|{_HOLE}(?:\s|(?=select|with))|begin(?:\s+\w+)?\s*;|explain(?:\s+analyze)?\s)*+",
    re.I,
)
_OBJECT = r"(?:table|view|trigger|function|procedure|index|sequence|schema)"
_SHAPES = re.compile(
    rf"""select\s*(?:\*|\d+{_END}|(?:distinct\s+)?[\w.]+\()
    | select\s+(?:distinct\s+(?:on\s*\([^)]*\)\s*)?|all\s+|top\s*\S+\s+)?
        (?:(?:{_NAME}|'[^']*'|\?)(?:\.\*)?(?:\s+as\s+\S+|\s+\w+(?=,))?\s*(?:[,(|+*/-]|::|into\s)(?s:.*?)|case\s(?s:.*?)|\((?s:.*?)
        |(?:{_NAME}|'[^']*')(?:\.\*)?(?:\s+as\s+\S+|\s+{_HOLE})?\s+)
        \bfrom\s*(?:\(|{_NAME}(?:\(|{_ALIAS}{_AFTER_TABLE}))
    | (?-i:SELECT\s(?s:.*?)\sFROM\s+[a-z_"`\[(]|INSERT\s+INTO\s+{_NAME}\s*\()
    | (?:insert|replace|upsert)\s+(?:or\s+\w+\s+|ignore\s+|{_HOLE}\s+)?(?:into|overwrite)\s+(?:table\s+)?{_NAME}
        (?:\s+as\s+\w+)?\s*(?:\([^)]*\)\s*)?(?:values\b|select\b|with\s|\(\s*select|default\s+values|set\s+\S+\s*=
        |partition\s*\(|output\s|overriding\s|format\s+\w+\s*\Z|{_HOLE})
    | update\s+(?:only\s+|or\s+\w+\s+|ignore\s+)?{_NAME}{_ALIAS}(?:(?:\s*,|\s+(?:\w+\s+)?join\s)(?s:.*?))?
        \s+set\s*(?:{_NAME}\s*=|\(|{_HOLE}|%s|\{{\w*\}})
    | delete\s+(?:{_NAME}(?:\s*,\s*{_NAME})*\s+(?=from\s+\S+(?:\s+\w+){{0,3}}\s+(?:join|where)\s))?
        from\s+(?:only\s+)?{_NAME}{_ALIAS}{_AFTER_TABLE}
    | with\s+(?:recursive\s+)?{_NAME}\s*(?:\([^)]*\)\s*)?as\s*(?:(?:not\s+)?materialized\s*)?\(
    | merge\s+(?:into\s+)?{_NAME}{_ALIAS}\s+using\s(?s:.*?)\bwhen\s+(?:not\s+)?matched
    | (?:truncate\s+table|(?-i:TRUNCATE)|truncate(?=\s+\w+[_.;]))\s+(?:only\s+)?
        {_NAME}(?:\s*,\s*{_NAME})*(?:\s+(?:cascade|restart\s+identity))*{_END}
    | copy\s+(?:\(\s*(?:select|with)\s|(?:into\s+)?{_NAME}\s*(?:\([^)]*\)\s*)?(?:from|to)\s+(?:std(?:in|out)\b|['@]))
    | create\s+(?:\w+\s+){{0,4}}{_OBJECT}\s+(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?{_NAME}
        (?:\s*\(|\s+as\s*(?:\(|select\b|with\b|{_HOLE})|\s+(?:before|after|instead\s+of)\s+(?:insert|update|delete)\b
        |\s+on\s+{_NAME}\s*(?:\(|using\b)|\s+partition\s+of\s)
    | drop\s+(?:materialized\s+)?{_OBJECT}\s+(?:if\s+exists\s+)?{_NAME}(?:\s*,\s*{_NAME})*(?:\s+cascade)?{_END}
    | alter\s+table\s+(?:if\s+exists\s+)?(?:only\s+)?{_NAME}\s+(?:add|drop|alter|rename|modify|change|set|validate)\s
    | refresh\s+materialized\s+view\s+(?:concurrently\s+)?{_NAME}(?:{_END}|\s+with\s)
    | load\s+data\s+(?:local\s+)?in(?:file|path)\s | unload\s*\(\s*(?:'|\$\$|select\s) | do\s+\$\w*\$
    """,
    re.I | re.X,
)
_ENGLISH = re.compile(
    r"\b(?:from|into|update|truncate|table|select)\s+(?:the|an?|your|my|our|this|that|these|those|its|their)\s+"
    r"(?!(?:where|set|as|from|join|left|inner|order|group|values|select|limit)\b)[a-z]",
    re.I,
)
_ONLY_IN_SQL = re.compile(r"[*=_;]|(?i:select\s+id\b)|\w\(|\)\s*(?i:values|as|select)|\b(?:FROM|INTO|TABLE|SET)\b")


def looks_like_sql(text: str) -> bool:
    """Whether `text` is unmistakably SQL. Ask this when nothing else shows that its receiver is a database."""
    lead = _LEAD.match(text)
    start = lead.end() if lead else 0
    shape = _SHAPES.match(text, start, start + limits.SQL_RECOGNITION_LENGTH)
    if not shape:
        return False
    if _ONLY_IN_SQL.search(HOLE.sub(" ", shape.group())):
        return True
    # "Delete from favourites" is good SQL too, but code doesn't capitalize as a sentence does.
    is_sentence = text[start : start + 2].istitle() and not re.search(r"\swhere\s", shape.group(), re.I)
    return not is_sentence and not _ENGLISH.search(shape.group())
