"""Which keys a Redis Lua script reads and writes."""

from __future__ import annotations

import re

from analyzer import limits
from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Const,
    Seq,
    Value,
    derived,
    past_limit,
    possibilities,
    sequence,
    union,
)
from analyzer.libraries.declared.names import spread
from analyzer.libraries.declared.template_scope import TemplateScope
from analyzer.rules.book import KIND_PREFIX

_COMMAND = re.compile(r"""redis\.p?call\s*\(\s*['"](\w+)['"]\s*,\s*(?:unpack\s*\(\s*)?([^,()]+)""")
_LOCAL = re.compile(r"\blocal\s+(\w+)\s*=\s*([^\n;]+)")
_ARGUMENT = re.compile(r"(KEYS|ARGV)\s*(?:\[\s*(?:(\d+)|[^\]]*)\s*\])?")
_STRING = re.compile(r"""(['"])(.*)\1""")
_CLIENT = f"{KIND_PREFIX}redis_client"
_METHODS = {"del": "delete"}


def script_keys(scope: TemplateScope, script: Value, keys: Value, args: Value, *, writes: bool) -> Value:
    """The rules for redis-py's methods say which commands write. A script that cannot be read may write any key."""
    scope.frame.needs_text(script)
    commands = 0
    found = []
    for source in map(pattern, spellings(script, settings=True)):
        assigned = dict(_LOCAL.findall(source))
        for command, key in _COMMAND.findall(source):
            commands += 1
            matches = scope.book.on_handle("call", _CLIENT, _METHODS.get(command.lower(), command.lower()))
            certain = (match.rule for match in matches if "may" not in match.rule.details)
            if any(rule.writes if writes else rule.reads for rule in certain):
                found.append(_key(key, assigned, {"KEYS": keys, "ARGV": args}, limits.LUA_LOCALS))
    return sequence(found, exact=False) if commands else keys if writes else NONE


def _key(source: str, assigned: dict[str, str], given: dict[str, Value], depth: int) -> Value:
    source = source.partition("--")[0].strip()
    if listed := _COMMAND.match(source):
        return _key(listed[2], assigned, given, depth) if listed[1].lower() == "keys" else RUN_TIME
    if ".." in source:
        return concat(_key(part, assigned, given, depth) for part in source.split(".."))
    if argument := _ARGUMENT.fullmatch(source):
        return union(_item(each, argument[2]) for each in possibilities(given[argument[1]]))
    if text := _STRING.fullmatch(source):
        return Const(text[2])
    name = source.partition("[")[0]
    if name not in assigned:
        return RUN_TIME
    if not depth:
        return past_limit("LUA_LOCALS", "the script passes it through too many variables")
    return _key(assigned[name], assigned, given, depth - 1)


def _item(collection: Value, number: str | None) -> Value:
    if type(collection) is not Seq:
        return derived(collection)
    if number and collection.exact and 0 < int(number) <= len(collection.items):
        return collection.items[int(number) - 1]
    return union(spread(collection))
