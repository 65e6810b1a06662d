"""Users' text in a Markdown table, where it stays text."""

import re

from analyzer.flows.wording import one_line

# An underscore inside a word, and an ampersand before a space, mean nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$@#]|&(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def code_cell(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    escaped = re.sub(r"(\\*)\|", r"\1\1\\|", one_line(text))
    return f"{fence}{padding}{escaped}{padding}{fence}" if text else ""


def text_cell(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
