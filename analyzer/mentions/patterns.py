"""Whether a string spells a name that has variable parts, such as `session:*`."""

import re

from analyzer.flows.names import as_glob, covers
from analyzer.mentions.document import Document, Span
from analyzer.mentions.names import File, Name, Use
from analyzer.mentions.vocabulary import is_message

_VARIABLE = re.compile(r"(?:[$#]?\{[^{}]*\}+|%(?:\(\w+\))?[sdv]|\$\w+|<\w+>|\*)+")
_JOINED = re.compile(r"""\s*(?:\+|\.\.?\s|<>|\|\|)\s*""")
_EXPRESSION = re.compile(r"(?:[\w.$]|->|\([^()]*\)|\[[^\[\]]*\])+")
_BARE = re.compile(r"""[^\s"'=,]*""")


def as_pattern(name: Name, file: File, word: Span) -> Use | None:
    """`"session:" + id`, `f"session:{id}"` and `"session:"` all spell `session:*`."""
    document, pattern = file.document, as_glob(f":{name.spelling}")[1:]
    if document.language.family in ("template", "data"):
        return None
    string = document.string_at(word.start)
    if string and document.language.family != "script":
        spelled = _spelled(document, string)
    elif document.language.family != "code":
        before, after = _BARE.match(document.line_before(word.start)[::-1]), _BARE.match(document.text, word.start)
        spelled = before[0][::-1] + after[0] if before and after else ""
    else:
        return None
    spelled = _VARIABLE.sub("*", spelled)
    # A colon is hardly used but in keys, so what a prefix such as `session:` leads is one of them.
    is_instance = ":" in name.word and " " not in spelled and covers(pattern, spelled)
    is_prefix = pattern == f"{spelled}*" and not spelled[-1:].isalnum()
    if pattern != spelled and not is_prefix and not is_instance:
        return None
    return None if string and is_message(document, string) else Use("a string spells its name")


def as_prefix(name: Name, file: File, word: Span) -> Use | None:
    """`subscribe("news:" + topic)` may mean `news:user:*`. `Name.word` is such a start of the name."""
    document = file.document
    string = document.string_at(word.start) if document.language.family == "code" else None
    if not string or _VARIABLE.sub("*", _spelled(document, string)) != f"{name.word}*":
        return None
    is_given = document.bracket_around(string.start) and not is_message(document, string)
    return Use("a string spells the start of its name, with a variable for the rest") if is_given else None


def _spelled(document: Document, string: Span) -> str:
    """A string with all that is added to it, and `*` for each part that is no string."""
    text, code = document.text, document.code
    parts = ["*" * document.code_before(string.start).endswith("+"), text[string.start : string.end].strip("\"'`")]
    at = string.end
    while joined := _JOINED.match(code, at):
        if following := document.string_at(joined.end()):
            parts.append(text[following.start : following.end].strip("\"'`"))
            at = following.end
        elif expression := _EXPRESSION.match(code, joined.end()):
            parts.append("*")
            at = expression.end()
        else:
            break
    return "".join(parts)
