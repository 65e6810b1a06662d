"""Fills in a chart's Go templates from its values."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer import limits
from analyzer.program.helm.functions import UNKNOWN, TooComplex, Value, call, is_true, joined, text_of

Scope = ChainMap[str, Value]
"""The variables, `$` among them, and the current value under `.`."""

_STRING = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
_ACTION = re.compile(rf"\{{\{{(-\s)?\s*+(/\*.*?\*/\s*?|(?:{_STRING}|[^\"`{{}}])*?)(\s-)?\}}\}}", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|:=|\)[\w.]*|[(|,=]|[^\s()|,=:]+")
_OPENERS = ("if", "range", "with", "define", "block")
_LITERALS = {"true": True, "false": False, "nil": None}


@dataclass
class _Action:
    words: list[str]
    body: list["str | _Action"] = field(default_factory=list)
    otherwise: list["str | _Action"] = field(default_factory=list)


def _parse(text: str) -> list[str | _Action]:
    top: list[str | _Action] = []
    # For each open block, the action that an `else` would belong to, and the list that is being filled.
    stack = [(_Action([]), top)]
    position, trims = 0, False
    for found in _ACTION.finditer(text):
        before = text[position : found.start()]
        before = before.lstrip() if trims else before
        stack[-1][1].append(before.rstrip() if found[1] else before)
        position, trims = found.end(), bool(found[3])
        words = [] if found[2].startswith("/*") else _TOKEN.findall(found[2])
        if words[:1] == ["end"]:
            del stack[max(1, len(stack) - 1) :]
        elif words[:1] == ["else"]:
            opened, chained = stack[-1][0], _Action(words[1:])
            opened.otherwise += [chained] if chained.words else []
            stack[-1] = (chained, chained.body) if chained.words else (opened, opened.otherwise)
        elif words:
            stack[-1][1].append(action := _Action(words))
            stack += [(action, action.body)] if words[0] in _OPENERS else []
    stack[-1][1].append(text[position:].lstrip() if trims else text[position:])
    return top


class Templates:
    """The templates of one chart, which share what they `define`."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._files = {path: _parse(text) for path, text in texts.items()}
        actions = (each for body in self._files.values() for each in body if isinstance(each, _Action))
        self._named = {each.words[-1].strip('"'): each.body for each in actions if each.words[0] == "define"}
        self._steps = 0

    def render(self, path: str, context: Value) -> str:
        """Raises `TooComplex` past the limits."""
        self._steps = 0
        return self._whole(self._files[path], context)

    def _whole(self, body: list[str | _Action], context: Value) -> str:
        return self._text(body, ChainMap({".": context, "$": context}))

    def _text(self, body: list[str | _Action], scope: Scope) -> str:
        self._steps += 1 + len(body)
        if self._steps > limits.DEPLOYMENT_STEPS:
            raise TooComplex
        return joined("", [each if isinstance(each, str) else self._action(each, scope) for each in body])

    def _action(self, action: _Action, scope: Scope) -> str:
        keyword = action.words[0] if action.words[0] in _OPENERS else ""
        if keyword in ("define", "block"):
            return ""
        words = action.words[bool(keyword) :]
        sign = next((at for at, word in enumerate(words[:4]) if word in (":=", "=")), -1)
        names = [word for word in words[: max(sign, 0)] if word != ","]
        value = self._pipeline(iter(words[sign + 1 :]), scope)
        if not keyword:
            for name in names:
                holders = (each for each in scope.maps if name in each and words[sign] == "=")
                next(holders, scope)[name] = value
            return "" if names else text_of(value)
        if not is_true(value) or (keyword == "range" and not isinstance(value, list | dict)):
            return self._text(action.otherwise, scope.new_child())
        if keyword != "range":
            inner = dict.fromkeys([*names, "."] if keyword == "with" else names, value)
            return self._text(action.body, scope.new_child(inner))
        items = value.items() if isinstance(value, dict) else enumerate(value)
        turns = (dict(zip(reversed(names), reversed(pair), strict=False)) | {".": pair[1]} for pair in items)
        return joined("", [self._text(action.body, scope.new_child(each)) for each in turns])

    def _pipeline(self, words: Iterator[str], scope: Scope) -> Value:
        """Reads up to the end, or to the parenthesis that closes it."""
        name, closer = "", ""
        arguments: list[Value] = []
        piped: list[Value] = []
        for word in words:
            if word.startswith(")"):
                closer = word[1:]
                break
            if word == "|":
                name, arguments, piped = "", [], [self._command(name, [*arguments, *piped])]
            elif word == "(":
                arguments.append(self._pipeline(words, scope))
            elif word[0].isalpha() and word not in _LITERALS and not name and not arguments:
                name = word
            else:
                arguments.append(_operand(word, scope))
        return _field(self._command(name, [*arguments, *piped]), closer)

    def _command(self, name: str, arguments: list[Value]) -> Value:
        if not name:
            return arguments[0] if arguments else None
        if name in ("include", "template", "tpl") and arguments:
            wanted, context = text_of(arguments[0]), arguments[-1]
            body = _parse(wanted) if name == "tpl" else self._named.get(wanted)
            return UNKNOWN if body is None else self._whole(body, context)
        return call(name, arguments)


def _operand(word: str, scope: Scope) -> Value:
    if word[0] in '"`':
        return word[1:-1].replace('\\"', '"').replace("\\n", "\n")
    if word[0] in ".$":
        name, _, path = word.partition(".")
        return _field(scope.get(name or "."), path)
    return _LITERALS.get(word, call(word, []) if word.isalpha() else word)


def _field(value: Value, path: str) -> Value:
    for key in filter(None, path.split(".")):
        value = value.get(key) if isinstance(value, dict) else UNKNOWN if value == UNKNOWN else None
    return value
