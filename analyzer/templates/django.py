"""Django's template language."""

import re

from analyzer.templates.chain import (
    EACH,
    ITEM_FILTERS,
    KEEPING_FILTERS,
    Chain,
    Handover,
    Include,
    Names,
    Outline,
    Reference,
    resolve,
)

# A tag ends on its own line. It cannot hold the start of another, which keeps the search linear.
_TAG = re.compile(r"\{%((?:(?!\{%).)*?)%\}|\{\{((?:(?!\{\{).)*?)\}\}|\{#(?:(?!\{#).)*?#\}")
_QUOTED = r""""[^"]*"|'[^']*'"""
_WORD = re.compile(rf"""(?:{_QUOTED}|[^\s"'])+""")
_FILTER = re.compile(rf"""(?:{_QUOTED}|[^|"'])+""")
_VARIABLE = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
_KEYWORD = re.compile(r"(\w+)=(?!=)(.+)")
_NOT_VARIABLES = frozenset({"and", "or", "not", "in", "is", "as", "by", "with", "only", "True", "False", "None"})
_WITHOUT_VARIABLES = frozenset({"load", "autoescape", "templatetag", "csrf_token", "filter"})


def outline(path: str, text: str) -> Outline:
    reader = _Reader(path)
    position, skip_to = 0, ""
    for found in _TAG.finditer(text):
        reader.line += text.count("\n", position, found.start())
        position = found.start()
        name, *words = _WORD.findall(found[1] or "") or [""]
        if skip_to:
            skip_to = "" if name == skip_to else skip_to
        elif name in ("comment", "verbatim"):
            skip_to = f"end{name}"
        elif name:
            reader.tag(name, words)
        elif found[2]:
            reader.expression(found[2].strip())
    return reader.outline


class _Reader:
    def __init__(self, path: str) -> None:
        self.outline = Outline()
        self.line = 1
        self._path = path
        self._scopes: list[Names] = [{}]
        self._blocks: tuple[str, ...] = ()

    def tag(self, name: str, words: list[str]) -> None:
        if name == "for" and "in" in words[:-1]:
            self._loop(words)
        elif name == "with":
            is_old_form = len(words) == 3 and words[1] == "as"
            self._scopes.append(self._scopes[-1] | self._bound([f"{words[2]}={words[0]}"] if is_old_form else words))
        elif name in ("endfor", "endwith"):
            self._scopes = self._scopes[:-1] or self._scopes
        elif name == "block" and words:
            self._blocks += (words[0],)
            self.outline.blocks.add(words[0])
        elif name == "endblock":
            self._blocks = self._blocks[:-1]
        elif name == "extends" and words:
            self.outline.parents += _strings(words[0])
        elif name == "include" and words:
            only = "only" in words
            names = ({} if only else self._scopes[-1]) | self._bound(words[1:])
            self.outline.includes += [(self._blocks, Include(each, names, only)) for each in _strings(words[0])]
        elif name not in _WITHOUT_VARIABLES:
            self._other(name, words)

    def _loop(self, words: list[str]) -> None:
        at = words.index("in")
        targets = [each.strip() for each in " ".join(words[:at]).split(",")]
        collection = self.expression(words[at + 1])
        item = collection.then(EACH) if collection else None
        self._note(item)
        names: Names = {targets[0]: item}
        if len(targets) > 1:
            names = {target: item.then(str(index)) if item else None for index, target in enumerate(targets)}
        self._scopes.append(self._scopes[-1] | names)

    def _bound(self, words: list[str]) -> Names:
        return {found[1]: self.expression(found[2]) for found in map(_KEYWORD.fullmatch, words) if found}

    def _other(self, name: str, words: list[str]) -> None:
        """Any other tag reads the variables among its arguments, and may bind a name with `as`."""
        result = words[-1] if words[-2:-1] == ["as"] else ""
        for position, word in enumerate(words[:-2] if result else words):
            keyword = _KEYWORD.fullmatch(word)
            if name == "regroup" and position:
                break
            value = self.expression(keyword[2] if keyword else word)
            self._note(value, Handover(name, keyword[1] if keyword else position))
        if name == "regroup" and len(words) > 2 and (grouped := self.expression(words[0])):
            self._note(grouped.then(EACH, *words[2].split(".")))
        if result:
            self._scopes[-1] = self._scopes[-1] | {result: None}

    def expression(self, text: str) -> Reference | None:
        """Notes what a variable with its filters reads, and gives its value if that comes from the context."""
        start, *filters = _FILTER.findall(text) or [""]
        value = self._variable(start.strip())
        for each in filters:
            name, _, argument = each.strip().partition(":")
            self._note(value, Handover(name, 0))
            self._note(self._variable(argument), Handover(name, 1))
            value = value.then(EACH) if value and name in ITEM_FILTERS else value if name in KEEPING_FILTERS else None
        return value

    def _variable(self, text: str) -> Reference | None:
        if text == "block.super":
            self.outline.kept_blocks.update(self._blocks[-1:])
        if text in _NOT_VARIABLES or text == "block.super" or not _VARIABLE.fullmatch(text):
            return None
        variable, *steps = text.split(".")
        start = resolve(self._scopes[-1], variable)
        value = start.then(*steps) if start else None
        self._note(value)
        return value

    def _note(self, value: Reference | None, given_to: Handover | None = None) -> None:
        if value:
            self.outline.chains.append((self._blocks, Chain(*value, self._path, self.line, given_to)))


def _strings(word: str) -> list[str]:
    """The names in `"a.html"` and in `chosen|default:"a.html"`."""
    return [each[1:-1] for each in re.findall(_QUOTED, word)]
