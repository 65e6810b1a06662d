"""Works out an expression as far as the files tell."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

from analyzer.program.terraform.functions import UNKNOWN, Value, call, joined, text_of
from analyzer.program.terraform.syntax import Expression, parse, parts, spelled

Bindings = Mapping[str, Value]
"""The names that a loop sets, such as `each`."""

_LITERALS = {"true": True, "false": False, "null": None}
_INTERPOLATION = re.compile(r"(?<!\$)\$\{~?([^{}]*?)~?\}")
_BLOCK = re.compile(
    r"%\{~?\s*(?P<keyword>for|if)\s(?P<head>[^{}~]*)~?\}(?P<body>.*?)%\{~?\s*end(?P=keyword)\s*~?\}", re.DOTALL
)
_ELSE = re.compile(r"%\{~?\s*else\s*~?\}")


class Lazy(ABC):
    """Something whose attributes are worked out when they are asked for."""

    @abstractmethod
    def get(self, name: str) -> Value: ...


def member(owner: Value, key: Value) -> Value:
    if isinstance(owner, Lazy):
        return owner.get(key) if isinstance(key, str) else UNKNOWN
    if isinstance(owner, dict):
        return owner.get(text_of(key), UNKNOWN)
    return owner[key] if isinstance(owner, list) and isinstance(key, int) and 0 <= key < len(owner) else UNKNOWN


def pairs(collection: Value) -> list[tuple[Value, Value]]:
    if isinstance(collection, dict):
        return list(collection.items())
    return list(enumerate(collection)) if isinstance(collection, list) else []


class Evaluator(ABC):
    @abstractmethod
    def root(self, name: str) -> Value:
        """What the first word of a reference means: `var`, `local`, `aws_s3_bucket`."""

    @abstractmethod
    def file(self, path: str) -> Value: ...

    @abstractmethod
    def step(self) -> None: ...

    def value(self, tree: Expression, bound: Bindings) -> Value:
        self.step()
        inner = parts(tree)
        match tree.data:
            case "expr_term" | "interpolation" | "braces_index":
                return self.value(inner[0], bound)
            case "identifier":
                name = spelled(tree)
                return bound[name] if name in bound else self.root(name)
            case "literal_value":
                return _LITERALS[spelled(tree)]
            case "int_lit" | "short_index":
                return int(spelled(tree).lstrip(".")[:18])
            case "get_attr":
                return spelled(inner[0])
            case "string":
                return self._string(inner, bound)
            case "heredoc_template" | "heredoc_template_trim":
                return self._template("\n".join(spelled(tree).splitlines()[1:-1]), bound)
            case "tuple":
                return [self.value(each, bound) for each in inner]
            case "object":
                return {self._key(key, bound): self.value(value, bound) for key, value in map(parts, inner)}
            case "get_attr_expr_term" | "index_expr_term":
                return member(self.value(inner[0], bound), self.value(inner[1], bound))
            case "attr_splat_expr_term" | "full_splat_expr_term":
                source = self.value(inner[0], bound)
                items = source if isinstance(source, list) else [source]
                for key in parts(inner[1]):
                    items = [member(item, self.value(key, bound)) for item in items]
                return items
            case "function_call":
                return self._call(tree, bound)
            case "conditional":
                return self._conditional(inner, bound)
            case "unary_op" if tree.children[0] == "!":
                operand = self.value(inner[0], bound)
                return not operand if isinstance(operand, bool) else UNKNOWN
            case "binary_op":
                sign, right = parts(inner[1])
                return _binary(spelled(sign).strip(), self.value(inner[0], bound), self.value(right, bound))
            case "for_tuple_expr":
                return [self.value(inner[1], each) for each in self._turns(inner, bound)]
            case "for_object_expr":
                turns = self._turns(inner, bound)
                return {text_of(self.value(inner[1], each)): self.value(inner[2], each) for each in turns}
        return UNKNOWN

    def _string(self, pieces: list[Expression], bound: Bindings) -> Value:
        values = []
        for piece in pieces:
            inner = parts(piece)
            if inner and inner[0].data != "interpolation":
                return UNKNOWN
            values.append(self.value(inner[0], bound) if inner else spelled(piece).replace('\\"', '"'))
        return values[0] if len(values) == 1 else joined("", values)

    def _template(self, text: str, bound: Bindings) -> Value:
        """The text of a heredoc or template file, which the parser leaves whole."""
        if block := _BLOCK.search(text):
            before, after = text[: block.start()], text[block.end() :]
            return joined("", [self._template(before, bound), self._block(block, bound), self._template(after, bound)])
        values: list[Value] = list(_INTERPOLATION.split(text))
        for at in range(1, len(values), 2):
            values[at] = self._embedded(values[at], bound)
        return joined("", values)

    def _block(self, block: re.Match[str], bound: Bindings) -> Value:
        """A template's `for` or `if`. A condition that is not known is taken to hold."""
        self.step()
        if block["keyword"] == "if":
            chosen, *otherwise = _ELSE.split(block["body"], maxsplit=1)
            return self._template(
                "".join(otherwise) if self._embedded(block["head"], bound) is False else chosen, bound
            )
        names, _, collection = block["head"].partition(" in ")
        words = names.replace(",", " ").split()
        turns = (dict(zip(words[::-1], pair[::-1], strict=False)) for pair in pairs(self._embedded(collection, bound)))
        return joined("", [self._template(block["body"], {**bound, **each}) for each in turns])

    def _embedded(self, source: str, bound: Bindings) -> Value:
        body = parse(f"value = {source}")
        return self.value(body.attributes["value"], bound) if body and "value" in body.attributes else UNKNOWN

    def _key(self, key: Expression, bound: Bindings) -> str:
        word = spelled(key)
        return word if re.fullmatch(r"[\w-]+", word) else text_of(self.value(parts(key)[0], bound))

    def _call(self, tree: Expression, bound: Bindings) -> Value:
        name, *rest = parts(tree)
        given = rest[-1] if rest and rest[-1].data == "arguments" else None
        arguments = [self.value(each, bound) for each in parts(given)] if given else []
        if given and "..." in given.children:
            arguments[-1:] = [value for _, value in pairs(arguments[-1])]
        if spelled(name) in ("file", "templatefile") and arguments:
            text = self.file(text_of(arguments[0]))
            is_template = len(arguments) > 1 and isinstance(arguments[1], dict) and isinstance(text, str)
            return self._template(text, arguments[1]) if is_template else text
        return call(spelled(name), arguments)

    def _conditional(self, inner: list[Expression], bound: Bindings) -> Value:
        """Under a condition that is not known: a side that has anything in it, if the other has not."""
        condition = self.value(inner[0], bound)
        if isinstance(condition, bool):
            return self.value(inner[1 if condition else 2], bound)
        one, other = (self.value(each, bound) for each in inner[1:])
        return one if one == other or not other else other if not one else UNKNOWN

    def _turns(self, inner: list[Expression], bound: Bindings) -> Iterator[Bindings]:
        *names, collection = parts(inner[0])
        for pair in pairs(self.value(collection, bound)):
            each = {**bound, **dict(zip(map(spelled, names), pair[-len(names) :], strict=True))}
            if inner[-1].data != "for_cond" or self.value(parts(inner[-1])[0], each) is not False:
                yield each


def _binary(sign: str, left: Value, right: Value) -> Value:
    if sign in ("&&", "||"):
        deciding = sign == "||"
        if left is deciding or right is deciding:
            return deciding
        return UNKNOWN if UNKNOWN in (left, right) else not deciding
    if any(side is UNKNOWN or (isinstance(side, str) and "*" in side) for side in (left, right)):
        return UNKNOWN
    if sign in ("==", "!="):
        return (left == right) == (sign == "==")
    if isinstance(left, int) and isinstance(right, int):
        return {">": left > right, "<": left < right, "+": left + right, "-": left - right}.get(sign, UNKNOWN)
    return UNKNOWN
