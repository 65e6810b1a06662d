"""Turns a template with `{% if %}` into a few without, in which every branch appears at least once."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer import limits
from analyzer.sql.templates import constructs

_TAG = re.compile(r"[-+\s]*(if|elif|else|endif|for|endfor)\b")


@dataclass
class _Branch:
    """Text, and choices among further branches."""

    pieces: list["str | list[_Branch]"] = field(default_factory=list)
    is_covered: bool = False

    def render(self) -> str:
        text = "".join(piece if isinstance(piece, str) else _choose(piece) for piece in self.pieces)
        choices = [piece for piece in self.pieces if not isinstance(piece, str)]
        self.is_covered = all(branch.is_covered for choice in choices for branch in choice)
        return text

    def blank(self) -> str:
        return "".join(
            "\n" * piece.count("\n") if isinstance(piece, str) else "".join(each.blank() for each in piece)
            for piece in self.pieces
        )


def variants(text: str) -> Iterator[str]:
    """Texts that each take one branch of every `{% if %}`, on the same lines. Past the limits, the last has all."""
    root = _parse(text)
    for _ in range(min(limits.TEMPLATE_VARIANTS, limits.TEMPLATE_VARIANTS_LENGTH // (len(text) + 1))):
        yield root.render()
        if root.is_covered:
            return
    yield text


def _choose(choice: list[_Branch]) -> str:
    chosen = next((branch for branch in choice if not branch.is_covered), choice[-1])
    return "".join(branch.render() if branch is chosen else branch.blank() for branch in choice)


def _parse(text: str) -> _Branch:
    root = _Branch()
    # The branches of each open `if`. An open `for` is an empty list, since its `else` is no branch.
    open_choices = [[root]]
    current, position = root, 0
    for start, end in constructs(text):
        tag = _TAG.match(text, start + 2) if text[start + 1] == "%" else None
        choice = open_choices[-1]
        if not tag or (tag[1] not in ("if", "for") and len(open_choices) == 1):
            continue
        current.pieces.append(text[position:start])
        position = start
        if tag[1] == "for":
            open_choices.append([])
        elif tag[1] == "if":
            open_choices.append([_Branch()])
            current.pieces.append(open_choices[-1])
        elif tag[1].startswith("end"):
            open_choices.pop()
            # `orders{% if old %}_archive{% endif %}` is two names.
            if len(choice) == 1 and re.search(r"%\}[\w.]+\Z", text[max(start - 80, 0) : start]):
                choice.append(_Branch())
        elif choice:
            choice.append(_Branch())
            position = end + 2
            choice[-1].pieces.append("\n" * text.count("\n", start, end))
        current = next(each for each in reversed(open_choices) if each)[-1]
    current.pieces.append(text[position:])
    return root
