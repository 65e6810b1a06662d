"""Replaces Jinja and dbt constructs by the SQL that they are known to give. No template code is run."""

import re

from analyzer.sql.splitter import UNKNOWN

_OPENER = re.compile(r"\{[{%#]")
_CLOSERS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_TEXT = r"""(?:'[^']*'|"[^"]*")"""
_RELATION = re.compile(r"\b(ref|source)\s*\(((?:[^()]|\([^()]*\))*+)\)")
_ARGUMENT = re.compile(rf"(?:(\w+)\s*=\s*)?((?:{_TEXT}|\([^()]*\)|[^,])+)")
_OPERAND = re.compile(rf"(?:{_TEXT}|\([^()]*\)|[^~+])+")
_SET = re.compile(r"set\s+(\w+)\s*=\s*(.*)", re.S)
_FOR = re.compile(r"for\s+(\w+)\s+in\s+(.*)", re.S)
_LIST = re.compile(rf"[\[(]\s*(?:{_TEXT}\s*,?\s*)+[\])]")
_VARIABLE_WITH_DEFAULT = re.compile(rf"(?:env_)?var\s*\(\s*{_TEXT}\s*,\s*(?:default\s*=\s*)?({_TEXT})\s*\)")
_EXPECTS_TABLE = re.compile(r"\b(?:from|join|into|update|table|using|exists|view|truncate)\s+[`\"]?\Z", re.I)
_MAX_VALUES = 200


class Template:
    """A rendered template. `sql` has the lines of the original.

    `relations` holds the line and name of each `ref` and `source`, wherever it stands: also in a macro's arguments.
    """

    def __init__(self, text: str, this: str) -> None:
        self.relations: list[tuple[int, str]] = []
        self._values: dict[str, list[str]] = {"this": [this or UNKNOWN]}
        self._pieces: list[str] = []
        self._table_awaited = False
        self._render(text)
        self.sql = "".join(self._pieces)

    def _render(self, text: str) -> None:
        position, line = 0, 1
        unclosed = set()
        for opener in _OPENER.finditer(text):
            start = opener.start()
            if start < position or opener.group() in unclosed:
                continue
            end = text.find(_CLOSERS[opener.group()], opener.end())
            if end < 0:
                unclosed.add(opener.group())
                continue
            code = text[opener.end() : end]
            # `'{{1,2},{3,4}}'` is an array, and `'{%'` a pattern.
            if (not re.match(r"[-+]?\s*[a-zA-Z_'(]|[-+]?\s+\"", code) and opener.group() != "{#") or code[:1] == "'":
                continue
            self._pieces.append(text[position:start])
            line += text.count("\n", position, start)
            before = text[max(start - 200, 0) : start]
            self._pieces.append(self._replace(opener.group(), code, line, before) + "\n" * code.count("\n"))
            line += code.count("\n")
            position = end + 2
        self._pieces.append(text[position:])

    def _replace(self, opener: str, code: str, line: int, before: str) -> str:
        if opener == "{#":
            return " "
        if not re.search(r"--[^\n]*\Z", before):
            for call in _RELATION.finditer(code):
                self.relations += [(line + code.count("\n", 0, call.start()), name) for name in self._relation(call)]
        code = code.strip("-+").strip()
        if opener == "{%":
            return self._tag(code, before)
        if code.startswith("config"):
            return " "
        values = self._evaluate(code)
        # The names of several relations are all in `relations`; the SQL needs just one to keep its shape.
        return values[0] if len(values) == 1 or values[0] in (name for _, name in self.relations) else UNKNOWN

    def _tag(self, code: str, before: str) -> str:
        if found := _SET.match(code) or _FOR.match(code):
            self._values[found[1]] = self._evaluate(found[2].strip())
        elif code.startswith("if"):
            self._table_awaited = bool(re.search(r"\b(?:from|join)\s*\Z", before, re.I))
        elif code.startswith(("else", "elif")) and self._table_awaited:
            return " JOIN "
        elif code.startswith(("macro", "endmacro", "endset", "endcall", "snapshot", "endsnapshot", "test", "endtest")):
            return ";"
        return " " if not code.startswith(("else", "elif")) or before[-1:].isspace() else " "

    def _evaluate(self, code: str) -> list[str]:
        """Each text that an expression may give."""
        if call := _RELATION.fullmatch(code):
            return self._relation(call)
        if _LIST.fullmatch(code):
            return [item[1:-1] for item in re.findall(_TEXT, code)][:_MAX_VALUES]
        texts = [""]
        for operand in _OPERAND.findall(code):
            texts = [text + value for text in texts for value in self._operand(operand.strip())][:_MAX_VALUES]
        return [" ".join(text.split())[:1000] or UNKNOWN for text in texts]

    def _operand(self, code: str) -> list[str]:
        if default := _VARIABLE_WITH_DEFAULT.fullmatch(code):
            code = default[1]
        return [code[1:-1]] if re.fullmatch(_TEXT, code) else self._values.get(code, [UNKNOWN])

    def _relation(self, call: re.Match[str]) -> list[str]:
        arguments = [
            self._evaluate(value.strip())
            for keyword, value in _ARGUMENT.findall(call[2])
            if value.strip() and not re.match(r"\s*(?:v|version)\s*=", f"{keyword}=" if keyword else value)
        ] or [[UNKNOWN]]
        if call[1] == "ref":
            return arguments[-1]
        return [f"{source}.{table}" for source in arguments[0] for table in arguments[-1]][:_MAX_VALUES]
