"""Reads the SQL that a Jinja template may give, on the template's own lines. No template code is run."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from jinja2 import nodes
from msgspec.structs import replace

from analyzer import limits
from analyzer.sql.dialects import choose_dialect
from analyzer.sql.model import Statement, TableAccess
from analyzer.sql.names import object_name
from analyzer.sql.session import Session
from analyzer.sql.splitter import UNKNOWN, split
from analyzer.templates.abstract.branches import Choices, explore, without_tags
from analyzer.templates.abstract.evaluator import Evaluator, Piece
from analyzer.templates.abstract.values import GAP, Unknown, Value, argument, function, text_of, unknown_from
from analyzer.templates.jinja import parse

# Matches `{{`, `{#` or `{%` where Jinja follows, and so not in the array `'{{1,2},{3,4}}'` or the pattern `'{%'`.
_OPENER = re.compile(r"""\{(?:\{[-+]?(?:\s*[a-zA-Z_(]|\s+['"])|\#(?<![\w'"]\{\#)|%[-+]?\s*[a-z])""")
_CTE = re.compile(r"""\b(\w+)["`]?\s+as\s*(?:(?:not\s+)?materialized\s*)?\(""", re.IGNORECASE)


class Rendering(NamedTuple):
    """One text that a template gives."""

    sql: str
    lines: tuple[int, ...]
    """The template's line for each line of the text."""

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> "Rendering":
        texts, lines, is_blank = [], [1], True
        for text, start, is_verbatim in pieces:
            texts.append(text)
            for at, part in enumerate(text.split("\n")):
                line = start + at * is_verbatim
                if at:
                    lines.append(line)
                    is_blank = True
                if is_blank and part.strip():
                    lines[-1], is_blank = line, False
        return cls("".join(texts).replace(GAP, UNKNOWN), tuple(lines))


def read_plain(sql: str, dialect: str, with_columns: bool = False) -> list[Statement]:
    chosen = choose_dialect(dialect, sql)
    return Session(chosen, with_columns=with_columns).read(split(sql, chosen, script=True))


def read_renderings(renderings: Iterable[Rendering], dialect: str, with_columns: bool = False) -> list[Statement]:
    """What the first text does, and what each of the others does besides."""
    texts = list(dict.fromkeys(renderings))
    ctes = [cte_nodes(each.sql) if len(texts) > 1 else set() for each in texts]
    in_any = {node for each in ctes for node in each}
    statements: list[Statement] = []
    for text, own in zip(texts, ctes, strict=True):
        found = [
            replace(each, line=text.lines[min(each.line, len(text.lines)) - 1])
            for each in read_plain(text.sql, dialect, with_columns)
        ]
        # Two conditions that we took differently may always agree, so a CTE of one branch is no table in another.
        statements += _further(without_reads_of(in_any - own, found), statements)
    return statements


def cte_nodes(sql: str) -> set[str]:
    """The nodes that the text's CTEs would be, were they tables."""
    return {f"db:{name.lower()}" for name in _CTE.findall(sql)}


def without_reads_of(tables: set[str], statements: Iterable[Statement]) -> list[Statement]:
    return [
        replace(
            each.without(tables),
            accesses=tuple(one for one in each.accesses if one.writes or one.resource not in tables),
        )
        for each in statements
    ]


def _further(statements: list[Statement], known: list[Statement]) -> list[Statement]:
    """What `statements` do that the `known` ones don't."""
    seen = {(each.line, item) for each in known for item in (*each.accesses, *each.definitions, *(each.columns or ()))}
    reduced = [
        replace(
            each,
            accesses=tuple(item for item in each.accesses if (each.line, item) not in seen),
            definitions=tuple(item for item in each.definitions if (each.line, item) not in seen),
            columns=each.columns and tuple(item for item in each.columns if (each.line, item) not in seen),
        )
        for each in statements
    ]
    return [each for each in reduced if each.does_more_than_call or each.calls]


def read_template(
    text: str, dialect: str, variables: Mapping[str, Value], with_columns: bool = False
) -> list[Statement]:
    """Reads a file that may hold Jinja, and belongs to no dbt project."""
    if not _OPENER.search(text):
        return read_plain(text, dialect, with_columns)
    tree = parse(text) if len(text) <= limits.TEMPLATE_LENGTH else None
    runs, is_complete = explore(lambda choices: _Run(tree, variables, choices)) if tree else ([], False)
    renderings = [each for run in runs for each in run.renderings]
    if not is_complete:
        renderings.append(Rendering.of([Piece(without_tags(text), 1, is_verbatim=True)]))
    statements = read_renderings(renderings, dialect, with_columns)
    seen = {access.resource for statement in statements for access in statement.accesses}
    hidden = {node: line for run in runs for line, node in run.hidden_relations() if node not in seen}
    return statements + [Statement(line, (TableAccess(node, False, "SELECT"),)) for node, line in hidden.items()]


def hook_texts(hooks: Value) -> Iterator[str]:
    """The SQL of a dbt hook setting: a string, a mapping with `sql`, or a list of those."""
    for hook in hooks if isinstance(hooks, list | tuple) else [hooks]:
        text = hook.get("sql") if isinstance(hook, dict) else hook
        if isinstance(text, str):
            yield text


class _Run:
    """One way through a template. dbt's functions are known by what they mean in a project without settings."""

    def __init__(self, tree: nodes.Template, variables: Mapping[str, Value], choices: Choices) -> None:
        self.renderings: list[Rendering] = []
        self._relations: list[tuple[int, str]] = []
        builtins: dict[str, Callable[[Sequence[Value], Mapping[str, Value]], Value]] = {
            "ref": lambda args, kwargs: self._relation(args[-1:]),
            "source": lambda args, kwargs: self._relation([*args, *kwargs.values()]),
            "var": _default,
            "env_var": _default,
            "config": self._config,
            "run_query": lambda args, kwargs: self._execute(argument(args, kwargs, 0, "sql")),
            "statement": lambda args, kwargs: self._execute(self._evaluator.call(kwargs.get("caller"), [], {})),
        }
        names = {name: function(name, call) for name, call in builtins.items()} | dict(variables)
        self._evaluator = evaluator = Evaluator(names.get, choices)
        scope: ChainMap[str, Value] = ChainMap()
        self.renderings.insert(0, Rendering.of(evaluator.render(tree.body, scope)))
        used = {each.name for each in tree.find_all(nodes.Name) if each.ctx == "load"}
        # Another file may use the macros and blocks of text that this one does not.
        for node in tree.find_all((nodes.Macro, nodes.AssignBlock)):
            if isinstance(node, nodes.Macro) and node.name not in used:
                inner = scope.new_child({each.name: Unknown(each.name) for each in node.args})
                self.renderings.append(Rendering.of(evaluator.render(node.body, inner)))
            elif isinstance(node, nodes.AssignBlock) and getattr(node.target, "name", "") not in used:
                self.renderings.append(Rendering.of(evaluator.render(node.body, scope.new_child())))

    def hidden_relations(self) -> Iterator[tuple[int, str]]:
        """The `ref`s and `source`s that stand in no comment: a macro may have taken them, or a CTE their name."""
        commented = " ".join(re.findall(r"--.*|/\*(?s:.*?)(?:\*/|\Z)", self.renderings[0].sql))
        for line, name in reversed(self._relations):
            if name not in commented.split():
                yield line, f"db:{object_name(tuple(name.replace(GAP, UNKNOWN).lower().split('.')))}"

    def _relation(self, parts: Sequence[Value]) -> str:
        name = ".".join(map(text_of, parts)) or GAP
        self._relations.append((self._evaluator.line, name))
        return name

    def _config(self, args: Sequence[Value], kwargs: Mapping[str, Value]) -> str:
        for text in (text for key in ("pre_hook", "post_hook") for text in hook_texts(kwargs.get(key))):
            self._execute(text)
        return ""

    def _execute(self, sql: Value) -> str:
        self.renderings.append(Rendering.of([Piece(text_of(sql), self._evaluator.line)]))
        return ""


def _default(args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    """A default that is a name counts. A switch may be set either way."""
    default = argument(args, kwargs, 1, "default")
    return default if isinstance(default, str | list) else unknown_from("var", *args[:1])
