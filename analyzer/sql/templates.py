"""Replaces Jinja and dbt constructs by the SQL that they are known to give. No template code is run."""

import re
from collections.abc import Iterator

from analyzer import limits
from analyzer.sql.model import HOLE, hole
from analyzer.sql.splitter import UNKNOWN

# Matches `{{`, `{#` or `{%` where Jinja follows, and so not in the array `'{{1,2},{3,4}}'` or the pattern `'{%'`.
_OPENER = re.compile(
    r"""\{(?:\{(?=[-+]?(?:\s*[a-zA-Z_(]|\s+['"]))|\#(?<![\w'"]\{\#)
    |%(?=[-+]?\s*(?:end\w+|if|elif|else|for|set|do|macro|call|snapshot|test|raw|include|import|from|block|extends|with
        |filter|materialization|docs|break|continue)\b))""",
    re.X,
)
_TEXT = r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
# Jinja code has no semicolon outside strings. This keeps `{{` and `}}` of different SQL statements from pairing up.
_CODE = rf"""[^'"{{}};%]++|%(?!\}})|(?s:{_TEXT})"""
_DICTIONARY = rf"\{{(?:{_CODE}|\{{(?:{_CODE}|\{{(?:{_CODE})*+\}})*+\}})*+\}}"
_UP_TO_CLOSER = re.compile(rf"(?:{_CODE}|(?!\{{\{{){_DICTIONARY})*+(?=[%}}]\}})")
_HOOK = re.compile(rf"""(?:pre|post)[_-]hook['"]?\s*[=:]\s*({_TEXT}|\[(?:{_TEXT}|[^\]])*+\])""")
_RELATION = re.compile(r"\b(ref|source)\s*\(((?:[^()]|\([^()]*+\))*+)\)")
_ARGUMENT = re.compile(rf"\s*(?:(\w+)\s*=\s*)?((?:{_TEXT}|\([^()]*+\)|[^,])++)")
_OPERAND = re.compile(rf"(?:{_TEXT}|\([^()]*+\)|[^~+])++")
_BINDING = re.compile(r"(?:set\s+(\w+)\s*=|for\s+(\w+)\s+in\b)(.*)", re.S)
_LIST = re.compile(rf"[\[(]\s*+(?:(?:{_TEXT}|{_RELATION.pattern})\s*+,?\s*+)++[\])]")
_VARIABLE_WITH_DEFAULT = re.compile(
    rf"(?:(?:env_)?var\s*\(\s*{_TEXT}\s*,\s*(?:default\s*=\s*)?|[\w.]+\s*\|\s*default\()({_TEXT})\s*\)"
)
_CONDITIONAL = re.compile(rf"({_TEXT}|\w+(?:\([^()]*+\))?)\s+if\s.{{1,200}}?\selse\s+({_TEXT}|\w+(?:\([^()]*+\))?)")
_SEPARATES_STATEMENTS = re.compile(r"(?:end)?(?:macro|call|snapshot|test|materialization)\b|endset|set\s+\w+$")


class Template:
    """A rendered template. `sql` has the lines of the original, and a hole where an expression has several values.

    `relations` holds the line and name of each `ref` and `source`, wherever it stands: also in a macro's arguments.
    """

    def __init__(self, text: str, this: str) -> None:
        self.relations: list[tuple[int, str]] = []
        self._values: dict[str, list[str]] = {"this": [this or UNKNOWN]}
        self._choices: list[list[str]] = []
        self.this = this
        self.sql = "".join(self._render(text))

    def expand(self, name: str) -> list[str]:
        """The names that a name from `sql` stands for."""
        names = [name]
        for index in sorted(set(map(int, HOLE.findall(name)))):
            values = self._choices[index] if index < len(self._choices) else [UNKNOWN]
            names = _capped([name.replace(hole(index), value.lower()) for name in names for value in values])
        return names

    def _render(self, text: str, *, notes_relations: bool = True) -> Iterator[str]:
        position, line = 0, 1
        for start, end in constructs(text):
            yield text[position:start]
            line += text.count("\n", position, start)
            code = text[start + 2 : end]
            if text[start + 1] != "#":
                before = text[max(start - 200, 0) : start]
                if notes_relations:
                    self._note_relations(code, line, before)
                bare = code.strip("-+").strip()
                yield self._tag(bare) if text[start + 1] == "%" else self._expression(bare)
            yield "\n" * code.count("\n")
            line += code.count("\n")
            position = end + 2
        yield text[position:]

    def _note_relations(self, code: str, line: int, before: str) -> None:
        is_commented_out = "--" in before.rpartition("\n")[2] or before.rfind("/*") > before.rfind("*/")
        for call in () if is_commented_out else _RELATION.finditer(code):
            self.relations += [(line + code.count("\n", 0, call.start()), name) for name in self._relation(call)]

    def _expression(self, code: str) -> str:
        if re.match(r"config\s*\(", code):
            hooks = [text[1:-1] for value in _HOOK.findall(code) for text in re.findall(_TEXT, value)]
            return "".join(self._hook(text) for text in hooks)
        values = self._evaluate(code)
        if len(values) == 1:
            return values[0]
        self._choices.append(values)
        return hole(len(self._choices) - 1)

    def _hook(self, text: str) -> str:
        """The SQL that dbt runs around a model, on one line."""
        uncommented = re.sub(r"--.*", "", text)
        return " ".join("".join(self._render(uncommented, notes_relations=False)).split()) + ";"

    def _tag(self, code: str) -> str:
        if binding := _BINDING.match(code):
            self._values[binding[1] or binding[2]] = self._evaluate(binding[3].strip())
        elif self.this and (snapshot := re.match(r"snapshot\s+(\w+)", code)):
            self.this = snapshot[1]
        elif code.startswith(("else", "elif")):
            return " "
        return ";" if _SEPARATES_STATEMENTS.match(code) else ""

    def _evaluate(self, code: str) -> list[str]:
        """Each text that an expression may give."""
        if _LIST.fullmatch(code):
            values = [value for _, item in _ARGUMENT.findall(code[1:-1]) for value in self._operand(item.strip())]
            return _capped([value for value in values if value != UNKNOWN])
        if either := _CONDITIONAL.fullmatch(code):
            return _capped(self._operand(either[1]) + self._operand(either[2]))
        texts = [""]
        for operand in _OPERAND.findall(code):
            texts = _capped([text + value for text in texts for value in self._operand(operand.strip())])
        return [" ".join(text.split()) for text in texts]

    def _operand(self, code: str) -> list[str]:
        if call := _RELATION.fullmatch(code):
            return self._relation(call)
        if default := _VARIABLE_WITH_DEFAULT.fullmatch(code):
            code = default[1]
        return [code[1:-1]] if re.fullmatch(_TEXT, code) else self._values.get(code, [UNKNOWN])

    def _relation(self, call: re.Match[str]) -> list[str]:
        found = _ARGUMENT.findall(call[2].strip())
        arguments = [self._evaluate(value.strip()) for keyword, value in found if keyword not in ("v", "version")]
        if call[1] == "ref" or len(arguments) < 2:
            return arguments[-1] if arguments else [UNKNOWN]
        return _capped([f"{source}.{table}" for source in arguments[0] for table in arguments[1]])


def _capped(values: list[str]) -> list[str]:
    fits = 0 < len(values) <= limits.TEMPLATE_VALUES and max(map(len, values)) <= limits.TEMPLATE_VALUE_LENGTH
    return values if fits else [UNKNOWN]


def constructs(text: str) -> Iterator[tuple[int, int]]:
    """Where each construct opens, and where its closer stands."""
    position = 0
    last_comment_end = text.rfind("#}")
    for opener in _OPENER.finditer(text):
        if opener.start() < position:
            continue
        if opener.group() == "{#":
            end = text.find("#}", opener.end()) if opener.end() <= last_comment_end else -1
        else:
            code = _UP_TO_CLOSER.match(text, opener.end(), opener.end() + limits.TEMPLATE_TAG_LENGTH)
            end = code.end() if code else -1
        if end >= 0:
            yield opener.start(), end
            position = end + 2
