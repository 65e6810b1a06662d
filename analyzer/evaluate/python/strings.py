"""String formatting and methods, on text that may have holes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from string import Formatter
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import TOO_LONG, Piece, concat
from analyzer.evaluate.domain.values import (
    FALSE,
    NONE,
    RUN_TIME,
    TRUE,
    Arguments,
    Const,
    Map,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    derived,
    each_option,
    literal,
    many,
    past_limit,
    sequence,
    union,
)
from analyzer.evaluate.python import attributes, collections, expressions

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_PERCENT = re.compile(r"%(?:\((?P<key>[^)]*)\))?[-#0 +]*(?:\*|\d+)?(?:\.\d+)?(?P<type>[a-zA-Z%])")
_ZERO_PADDING = re.compile(r"(?:^|[%)])0(\d)d?$")
_DATE_FIELDS = re.compile(r"%-?\w(?:[\W_T]*?%-?\w)*")
_DOLLAR = re.compile(r"\$(?:(?P<dollar>\$)|(?P<bare>[A-Za-z_]\w*)|\{(?P<braced>\w+)\})")
_FIELD_STEP = re.compile(r"\.(\w+)|\[([^\]]*)\]")
_CASE = frozenset({"lower", "upper", "casefold"})
_TRIMMING = frozenset({"strip", "lstrip", "rstrip", "removeprefix", "removesuffix"})
_UNCHANGED = frozenset({"encode", "decode", "__str__", "expandtabs"})
PRESERVING = _CASE | _TRIMMING | _UNCHANGED
_PURE = PRESERVING | frozenset(
    "replace title capitalize swapcase split rsplit splitlines partition rpartition startswith endswith isupper "
    "islower isdigit isalpha isalnum find rfind count".split()
)
_TOO_MANY = past_limit("STRING_PIECES", "the string has too many pieces to follow")
_NAME_SEPARATORS = (":", "_", "-", ".")
_MORE = Unknown(RUN_TIME.reason, is_repetition=True)
_Fill = Callable[[re.Match[str]], Piece]


def formatted(value: Value, specification: str) -> Value:
    """Pads a number with zeros, which is all that format specifications do to names."""
    padding = _ZERO_PADDING.search(specification)
    if padding is None:
        return value
    return each_option(value, lambda v: Const(str(v.value).zfill(int(padding[1]))) if type(v) is Const else v)


def percent_format(run: Run, template: Value, operand: Value) -> Value:
    if type(operand) is Union and any(type(each) in (Seq, Map) for each in operand.options):
        return union([percent_format(run, template, each) for each in operand.options])
    values = list(operand.items) if type(operand) is Seq and operand.exact else [operand]
    # Something opaque on the right may be one value or a tuple of several.
    filler = collections.element(run, operand) if type(operand) is Seq else derived(operand)
    remaining = iter([filler] if type(operand) is Seq and not operand.exact else values)

    def fill(match: re.Match[str]) -> Piece:
        if match["type"] == "%":
            return "%"
        if match["key"] is not None:
            return collections.item(run, operand, Const(match["key"]))
        return formatted(expressions.as_text(run, next(remaining, filler)), match[0])

    return _substituted(template, _PERCENT, fill)


def dated(given: Arguments) -> Value | None:
    """What `strftime` gives, where its format holds a word: `events_*` for `events_%Y_%m`."""
    words = _DATE_FIELDS.split(literal(given.get(0)) or "")
    if not any(re.search("[a-z]{2}", word) for word in words):
        return None
    return concat([piece for word in words for piece in (RUN_TIME, word)][1:])


def substitute(run: Run, template: Value, given: Arguments) -> Value:
    """`string.Template.substitute`."""
    table = collections.updated(run, Map(()), given)

    def fill(match: re.Match[str]) -> Piece:
        name = match["bare"] or match["braced"]
        return "$" if name is None else collections.lookup(table, Const(name)) or RUN_TIME

    return each_option(template, lambda each: _substituted(each, _DOLLAR, fill))


def _substituted(
    template: Value, placeholder: re.Pattern[str], fill: _Fill, done: dict[int, Value] | None = None
) -> Value:
    """`done` holds the alternatives met so far, by identity: they share parts, so a plain walk is exponential."""
    if template == NONE:
        return NONE
    seen = {} if done is None else done
    pieces: list[Piece] = []
    for part in parts_of(template):
        if not isinstance(part, str):
            is_alternatives = type(part) is Union and type(template) is Text
            if is_alternatives and id(part) not in seen:
                seen[id(part)] = each_option(part, lambda each: _substituted(each, placeholder, fill, seen))
            pieces.append(seen[id(part)] if is_alternatives else part)
            continue
        position = 0
        for match in placeholder.finditer(part):
            pieces += part[position : match.start()], fill(match)
            position = match.end()
        pieces.append(part[position:])
    return concat(pieces)


def _format(run: Run, template: Value, given: Arguments) -> Value:
    if template == NONE:
        return NONE
    pieces: list[Piece] = []
    automatic = 0
    for part in parts_of(template):
        if not isinstance(part, str):
            pieces.append(each_option(part, lambda each: _format(run, each, given)) if part is not template else part)
            continue
        try:
            fields = list(Formatter().parse(part))
        except ValueError:
            return derived(template, given)
        for text, field, specification, _ in fields:
            pieces.append(text)
            if field is not None:
                if not field or field[0] in ".[":
                    field, automatic = f"{automatic}{field}", automatic + 1
                pieces.append(formatted(expressions.as_text(run, _field(run, field, given)), specification or ""))
    return concat(pieces)


def _field(run: Run, field: str, given: Arguments) -> Value:
    head = re.split(r"[.\[]", field, maxsplit=1)[0]
    value = given.find(int(head)) if head.isdecimal() else given.get(None, head)
    if value is None:
        rest = given.more_keywords
        value = Param(head, deps=rest.deps) if rest is not None and rest.deps else RUN_TIME
    for name, key in _FIELD_STEP.findall(field[len(head) :]):
        index = Const(int(key) if key.isdecimal() else key)
        value = attributes.attribute(run, value, name) if name else collections.item(run, value, index)
    return value


def _join(run: Run, separator: Value, parts: Value) -> Value:
    if type(parts) is Union:
        return union([_join(run, separator, each) for each in parts.options])
    items, exact = collections.items_of(run, parts)
    pieces = [piece for each in _within_limit(items) for piece in (separator, each)][1:]
    # An open-ended list may go on. The segments of a path are mostly so because the empty ones are filtered out.
    is_whole = exact or not items or type(items[-1]) not in (Const, Text) or separator == Const("/")
    if not is_whole and type(parts) is Seq and parts.fixed and literal(separator) in _NAME_SEPARATORS:
        # A name with optional parts. Only its start is certain.
        return concat([_join(run, separator, sequence(parts.start)), RUN_TIME])
    return concat(pieces if is_whole else [*pieces, separator, _MORE])


def _within_limit(pieces: list[Value]) -> list[Value]:
    return pieces if len(pieces) <= limits.STRING_PIECES else [*pieces[: limits.STRING_PIECES], _TOO_MANY]


def buffered(run: Run, written: Seq) -> Value:
    """The text of a `StringIO`. If it is empty or stops at a space, code that was not followed may have written on."""
    if not written.items:
        return RUN_TIME
    text = _join(run, Const(""), written)
    return concat([text, RUN_TIME]) if (literal(written.items[-1]) or "").endswith(" ") else text


def call_method(run: Run, receiver: Value, method: str, given: Arguments) -> Value | None:
    """None if it is no string method."""
    if method == "format_map" and given.positional:
        table = collections.as_mapping(run, given.positional[0])
        named = {name: value for key, value in table.entries if (name := literal(key))}
        method, given = "format", arguments((), named, None, None if table.exact else derived(table))
    if method == "format":
        return each_option(receiver, lambda each: _format(run, each, given))
    if method == "join" and given.positional:
        return _join(run, receiver, given.positional[0])
    if method in _PURE:
        return each_option(receiver, lambda each: _apply(each, method, given.positional))
    return None


def _apply(text: Value, method: str, given: tuple[Value, ...]) -> Value:
    if method in _UNCHANGED or text == NONE:
        return text
    if method == "replace" and len(given) >= 2 and (old := literal(given[0])) and type(given[1]) is not Const:
        return _substituted(text, re.compile(re.escape(old)), lambda _: given[1])
    constants = [each.value for each in given if type(each) is Const]
    if len(constants) < len(given):
        return derived(text, *given)
    if type(text) is Const:
        return _computed(text.value, method, constants)
    if type(text) is Text and method in PRESERVING | {"replace"}:
        return _apply_to_parts(text, method, given)
    if type(text) is Setting and method in PRESERVING | {"replace"}:
        return text
    if method in ("split", "rsplit") and type(text) is Text and constants and isinstance(constants[0], str):
        return _split(text, constants[0])
    return many(text) if method == "split" and type(text) is Setting else derived(text)


def _computed(text: object, method: str, constants: list[str | int | None]) -> Value:
    if method == "replace" and len(constants) > 1:
        whole, old, new = map(str, (text, *constants[:2]))
        if len(whole) + whole.count(old) * (len(new) - len(old)) > limits.STRING_LENGTH:
            return TOO_LONG
    try:
        result = getattr(str, method)(text, *constants)
    except (TypeError, ValueError):
        return RUN_TIME
    if isinstance(result, bool):
        return TRUE if result else FALSE
    return (
        sequence(_within_limit([Const(each) for each in result])) if isinstance(result, list | tuple) else Const(result)
    )


@lru_cache(maxsize=4096)
def _apply_to_parts(text: Text, method: str, given: tuple[Value, ...]) -> Value:
    """Cached, since the alternatives in a text share parts, which makes a plain walk exponential."""
    pieces: list[Piece] = list(text.parts)
    ends = {"strip": [(0, "lstrip"), (-1, "rstrip")], "lstrip": [(0, method)], "removeprefix": [(0, method)]}
    places = ends.get(method, [(-1, method)]) if method in _TRIMMING else [(i, method) for i in range(len(pieces))]
    for index, applied in places:
        part = pieces[index]
        if isinstance(part, str) or type(part) in (Union, Setting):
            held = Const(part) if isinstance(part, str) else part
            pieces[index] = each_option(held, lambda each, applied=applied: _apply(each, applied, given))  # type: ignore[misc]
    return concat(pieces)


def _split(text: Text, separator: str) -> Value:
    groups: list[list[Piece]] = [[]]
    for part in text.parts:
        first, *rest = part.split(separator) if isinstance(part, str) and separator else [part]
        groups[-1].append(first)
        groups += [[each] for each in rest]
    return sequence(map(concat, groups))
