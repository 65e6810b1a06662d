"""Works out the text of dynamic SQL: the strings that procedural code builds and executes."""

import re
from collections.abc import Sequence

from analyzer import limits
from analyzer.sql.splitter import UNKNOWN
from analyzer.sql.tokens.terms import GROUP, NAME, STRING, Term, at, find, keywords, listed, skip

_BEFORE_VARIABLE = keywords("SET DECLARE BEGIN THEN ELSE LOOP LET")
_CONCATENATION = keywords("| +")


class Variables:
    """The text last assigned to each variable, with UNKNOWN for the parts that vary."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, ...], str] = {}

    def assign(self, terms: Sequence[Term]) -> None:
        """Remembers `name := 'text'`, `SET @name = 'text'` and `DECLARE name type = 'text'`."""
        equals = find(terms, "=", "DEFAULT")
        is_select = terms[0].word == "SELECT" and equals == 2
        if equals == len(terms) or (terms[0].word in ("SELECT", "UPDATE", "DELETE", "INSERT") and not is_select):
            return
        # In `IF a = b THEN q := ...`, the first sign only compares.
        equals = max((i for i in range(1, len(terms)) if terms[i - 1].word + terms[i].word == ":="), default=equals)
        start = max((i + 1 for i in range(equals) if terms[i].word in _BEFORE_VARIABLE), default=int(is_select))
        name = terms[start].parts
        text = self.text_of(terms[equals + 1 :])
        if terms[equals - 1].word == "+":
            text = self._texts.get(name, UNKNOWN) + text
        if name:
            self._texts[name] = text

    def executed(self, terms: Sequence[Term], *, in_quoted_body: bool) -> str | None:
        """The SQL that an EXECUTE or PREPARE runs. None if it calls a procedure or a prepared statement."""
        first = at(terms, 1)
        if terms[0].word == "PREPARE":
            return self.text_of(terms[3:]) if at(terms, 2).word == "FROM" else None
        if first.word == "IMMEDIATE" or first.parts[-1:] == ("sp_executesql",):
            return self.text_of(terms[4 if at(terms, 3).word == "=" else 2 :])
        is_text = first.word in (STRING, GROUP, "FORMAT", "E") or (in_quoted_body and not first.word.startswith("@"))
        return self.text_of(terms[1:]) if is_text else None

    def text_of(self, expression: Sequence[Term], depth: int = 0) -> str:
        """The text of the concatenation or `format` call that `expression` starts with."""
        text = ""
        index = 0
        while index < len(expression):
            index += expression[index].word in ("N", "E", "Q") and at(expression, index + 1).word == STRING
            term, following = expression[index], at(expression, index + 1)
            is_call = bool(term.parts) and following.word == GROUP
            text += self._operand(term, following.inner if is_call else term.inner, depth)
            if len(text) > limits.DYNAMIC_SQL_LENGTH:
                return UNKNOWN
            operator = index + 1 + is_call
            index = skip(expression, operator, _CONCATENATION)
            if index == operator:
                break
        return text

    def _operand(self, term: Term, arguments: Sequence[Term], depth: int) -> str:
        # In MySQL and BigQuery, double quotes make a string.
        if term.word == STRING or (term.word == NAME and " " in term.text):
            return term.text
        if (
            term.word not in (GROUP, "FORMAT", "CONCAT", "QUOTE_IDENT", "QUOTENAME")
            or depth > limits.DYNAMIC_SQL_NESTING
        ):
            return self._texts.get(term.parts, UNKNOWN)
        if term.word == "CONCAT":
            arguments = [Term("+") if argument.word == "," else argument for argument in arguments]
        if term.word == "FORMAT":
            template, *values = [self.text_of(each, depth + 1) for each in listed(arguments)] or [UNKNOWN]
            return _formatted(template, values)
        return self.text_of(arguments, depth + 1)


def _formatted(template: str, values: list[str]) -> str:
    waiting = iter(values)

    def fill(slot: re.Match[str]) -> str:
        if slot[0] == "%%":
            return slot[0]
        value = next(iter(values[int(slot[1]) - 1 :]) if slot[1] else waiting, UNKNOWN)
        return value if slot[2] != "L" and len(value) * len(template) < limits.DYNAMIC_SQL_LENGTH * 100 else UNKNOWN

    return re.sub(r"%%|%(?:(\d{1,3})\$)?([sIL])", fill, template)
