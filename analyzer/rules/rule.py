"""One row of a rule file: as it is written, and parsed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from msgspec import Struct

from analyzer.errors import InputError
from analyzer.rules.signatures import Parameter, expand_names, split_call
from analyzer.rules.templates import Expression, RuleError, parse_expression, parse_template, variables

Texts = str | list[str]
Condition = bool | list[str]
"""Whether the argument is given, or glob patterns of which its text must fit one."""
Shaped = Expression | list["Shaped"] | dict[str, "Shaped"]
Way = Literal["call", "decorator", "attribute", "annotated", "subclass", "parameter", "members", "dictionary"]

_WAYS: tuple[Way, ...] = get_args(Way)
_RESOURCE = re.compile(r"([a-z][a-z0-9_-]*):(?!//)(.+)", re.DOTALL)
_OPERATION = re.compile(r"\w[\w .-]*")


class Row(Struct, forbid_unknown_fields=True):
    """When a rule applies."""

    on: Texts = []
    call: Texts = []
    decorator: Texts = []
    attribute: Texts = []
    annotated: Texts = []
    subclass: Texts = []
    parameter: Texts = []
    members: Texts = []
    dictionary: Texts = []
    when: dict[str, bool | Texts] = {}
    shape: bool | list[str] = False
    imports: Texts = []


class HandleRow(Row, forbid_unknown_fields=True):
    keep: dict[str, str] = {}
    named: Texts = []
    chains: bool = False


class ValueRow(Row, forbid_unknown_fields=True):
    returns: str | list[Any] | dict[str, Any] | None = None
    runs: Texts = []


class PassedRow(Struct, forbid_unknown_fields=True):
    args: str = ""
    kwargs: str = ""
    options: str = ""
    partial: bool = False


class FlowRow(Row, forbid_unknown_fields=True):
    op: str = ""
    reads: Texts = []
    writes: Texts = []
    sql: str = ""
    dialect: str = ""
    tables: str = "db"
    binds: str = ""
    to: str = ""
    temporary: str = ""
    entry: str = ""
    reader: str = ""
    key: str = ""
    queue: str = ""
    may: str = ""
    passes: PassedRow | None = None
    context: str = ""


SECTIONS: dict[str, type[Row]] = {"handles": HandleRow, "values": ValueRow, "flows": FlowRow}
IGNORE = "ignore"


class Trigger(Struct, frozen=True):
    way: Way
    names: list[str]
    parameters: tuple[Parameter, ...] = ()


RuleDetail = Literal["key", "queue", "may"]


class ResourceTemplate(Struct, frozen=True):
    kind: str
    """Empty for a path, which counts only if its scheme names an object store."""
    name: Expression


class Passed(Struct, frozen=True):
    """The arguments that a sender passes to a task."""

    args: Expression | None
    kwargs: Expression | None
    options: list[str]
    """The keywords that the library takes for itself."""
    partial: bool
    """More arguments may be added later, as to a step of a chain."""


@dataclass(eq=False, slots=True)
class Rule:
    file: str
    section: str
    name: str
    builtin: bool
    on: list[str]
    triggers: list[Trigger]
    when: list[tuple[Expression, Condition]]
    shape: list[str] | None
    """The keywords, any of which makes the call unmistakable on a receiver of unknown type; None if nothing does."""
    imports: list[str]
    """Packages whose import in the calling module does the same."""
    keep: dict[str, Expression] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)
    """Glob patterns for the names under which an object of unknown type is taken to be this handle."""
    chains: bool = False
    """Whether a method that makes a flow gives the handle back, for the next method to be called on."""
    ignore: list[str] = field(default_factory=list)
    """For an entry of `[ignore]`: glob patterns for the handle's methods that move no data."""
    returns: Shaped | None = None
    runs: list[Expression] = field(default_factory=list)
    operation: str = ""
    reads: list[ResourceTemplate] = field(default_factory=list)
    writes: list[ResourceTemplate] = field(default_factory=list)
    sql: Expression | None = None
    dialect: str = ""
    tables: str = "db"
    binding: tuple[ResourceTemplate, ResourceTemplate] | None = None
    temporary: list[ResourceTemplate] = field(default_factory=list)
    entry: Expression | None = None
    reader: Expression | None = None
    details: dict[RuleDetail, Expression] = field(default_factory=dict)
    passes: Passed | None = None
    context: Expression | None = None
    """Whether the library itself fills the first parameter of a task's function."""

    def variables(self) -> set[str]:
        resources = [*self.reads, *self.writes, *self.temporary, *(self.binding or ())]
        passed = (self.passes.args, self.passes.kwargs) if self.passes else ()
        optional = (self.returns, self.sql, self.entry, self.reader, self.context, *passed)
        expressions = [
            *(subject for subject, _ in self.when),
            *self.keep.values(),
            *self.runs,
            *(resource.name for resource in resources),
            *self.details.values(),
            *_leaves([each for each in optional if each is not None]),
        ]
        return {name for expression in expressions for name in variables(expression)}


def parse_rule(file: str, section: str, name: str, row: Row, builtin: bool) -> Rule:
    when = [
        (parse_expression(key), each if isinstance(each, bool) else _listed(each)) for key, each in row.when.items()
    ]
    shape = row.shape if isinstance(row.shape, list) else [] if row.shape else None
    rule = Rule(file, section, name, builtin, _listed(row.on), _triggers(row), when, shape, _listed(row.imports))
    if isinstance(row, HandleRow):
        rule.keep = {key: parse_template(text) for key, text in row.keep.items()}
        rule.named = _listed(row.named)
        rule.chains = row.chains
    elif isinstance(row, ValueRow):
        if (row.returns is None) == (not row.runs):
            raise RuleError("give either `returns` or `runs`")
        rule.returns = None if row.returns is None else _shaped(row.returns)
        rule.runs = [parse_template(text) for text in _listed(row.runs)]
    elif isinstance(row, FlowRow):
        _add_effects(rule, row)
    return rule


def parse_ignored(file: str, handle: str, methods: object, builtin: bool) -> Rule:
    if not isinstance(methods, str):
        raise InputError(f'{file}: `[ignore]` gives each handle its methods as one text: {handle} = "close get_*"')
    return Rule(file, IGNORE, handle, builtin, [handle], [], [], None, [], ignore=methods.replace(",", " ").split())


def _triggers(row: Row) -> list[Trigger]:
    found = [_trigger(way, text) for way in _WAYS for text in _listed(getattr(row, way))]
    if not found:
        raise RuleError(f"it never applies: give one of {', '.join(_WAYS)}")
    for trigger in found:
        of_handle = (row.on or row.shape or row.imports) and trigger.way in ("call", "decorator", "attribute")
        if not of_handle and trigger.names != [trigger.way] and any("." not in name for name in trigger.names):
            raise RuleError(f"`{trigger.names[0]}` needs its package before it, or `on` to say whose method it is")
    return found


def _trigger(way: Way, text: str) -> Trigger:
    if way in ("call", "decorator", "parameter"):
        return Trigger(way, *split_call(text))
    if way in ("members", "dictionary"):
        return Trigger(way, *split_call(f"{way}({text})"))
    return Trigger(way, expand_names(text))


def _add_effects(rule: Rule, row: FlowRow) -> None:
    if not (row.reads or row.writes or row.sql or row.binds or row.temporary or row.entry):
        raise RuleError("it does nothing: give `reads`, `writes` or `sql`")
    if bool(row.binds) != bool(row.to):
        raise RuleError("`binds` and `to` go together")
    if row.op and not _OPERATION.fullmatch(row.op):
        raise RuleError(f"`op` is a word such as GET or SEND, not `{row.op}`")
    rule.operation = row.op.upper()
    rule.reads = [_resource(text) for text in _listed(row.reads)]
    rule.writes = [_resource(text) for text in _listed(row.writes)]
    rule.sql = parse_template(row.sql) if row.sql else None
    rule.dialect, rule.tables = row.dialect, row.tables
    if rule.shape == [] and not (row.sql or row.when) and any(each.kind for each in rule.reads + rule.writes):
        raise RuleError("a method's name alone proves nothing: list in `shape` the keywords that mark the call")
    rule.binding = (_resource(row.binds), _resource(row.to)) if row.binds else None
    rule.temporary = [_resource(row.temporary)] if row.temporary else []
    rule.entry = parse_template(row.entry) if row.entry else None
    rule.reader = parse_template(row.reader) if row.reader else None
    rule.context = parse_template(row.context) if row.context else None
    if passed := row.passes:
        args, kwargs = (parse_template(text) if text else None for text in (passed.args, passed.kwargs))
        rule.passes = Passed(args, kwargs, passed.options.split(), passed.partial)
    rule.details = {key: parse_template(text) for key in get_args(RuleDetail) if (text := getattr(row, key))}


def _resource(text: str) -> ResourceTemplate:
    if match := _RESOURCE.fullmatch(text):
        return ResourceTemplate(match[1], parse_template(match[2]))
    if text.startswith("url://"):
        return ResourceTemplate("", parse_template(text.removeprefix("url://")))
    raise RuleError(f"`{text}` is no resource: start it with a kind, as in `s3:{{bucket}}`")


def _shaped(given: object) -> Shaped:
    if isinstance(given, list):
        return [_shaped(each) for each in given]
    if isinstance(given, dict):
        return {key: _shaped(each) for key, each in given.items()}
    return parse_template(str(given))


def _leaves(shaped: Shaped) -> Iterator[Expression]:
    if isinstance(shaped, list | dict):
        for each in shaped.values() if isinstance(shaped, dict) else shaped:
            yield from _leaves(each)
    else:
        yield shaped


def _listed(given: Texts) -> list[str]:
    return [given] if isinstance(given, str) else given
