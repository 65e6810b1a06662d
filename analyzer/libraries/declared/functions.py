"""The functions that a template may call. Each gives None for what is absent."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from analyzer.evaluate.domain.text import as_hole, concat, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Param,
    Partial,
    Seq,
    Setting,
    Unknown,
    Value,
    arguments,
    derived,
    each_option,
    literal,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.libraries.declared import documents, frames
from analyzer.libraries.declared.lua import script_keys
from analyzer.libraries.declared.names import spread
from analyzer.libraries.declared.rendering import rendered, with_verbatim
from analyzer.libraries.declared.template_scope import TemplateScope

_REPEAT = r"(?:[*+?]|\{[\d,]*\})"
_VARYING = re.compile(rf"(?:\\[dDwWsS]|\[[^\]]*\]|\([^()]*\)){_REPEAT}?|(?<!\\)\.{_REPEAT}")


def _known(scope: TemplateScope, value: Value) -> Value | None:
    """For a name that a call need not have at all, where a `?` would claim too much."""
    scope.frame.needs_text(value)
    found = [each for each in spread(value) if type(each) not in (Unknown, Param)]
    return union(found) if found else None


def _values(scope: TemplateScope, value: Value) -> Value:
    found: list[Value] = []
    for option in possibilities(value):
        if type(option) is Seq:
            found += [_values(scope, item) for item in option.items]
        else:
            found += [each for _, each in option.entries] if type(option) is Map else [as_hole(option)]
    return sequence(found, exact=False)


def _item(scope: TemplateScope, collection: Value, key: Value) -> Value | None:
    scope.frame.needs_text(key)
    name = literal(key)
    return None if name is None else scope.step(collection, name)


def _column(scope: TemplateScope, rows: Value, position: Value) -> Value | None:
    """One item of each tuple in a list."""
    scope.frame.needs_text(rows)
    return scope.step(scope.frame.element(rows), int(literal(position) or 0))


def _joined(scope: TemplateScope, items: Value) -> Value:
    return concat(items.items) if type(items) is Seq else as_hole(items)


def _cut(scope: TemplateScope, items: Value, count: Value, *, keep_start: bool) -> Value:
    if type(items) is not Seq or not items.exact or type(count) is not Const or type(count.value) is not int:
        return items
    return sequence(items.items[: count.value] if keep_start else items.items[count.value :])


def _dotted(scope: TemplateScope, value: Value) -> Value:
    """`package.module.name` of a function or class, which is how queues name a job. Text is already that."""

    def name_of(option: Value) -> Value:
        if type(option) is Handle and (inner := option.get("function")):
            return _dotted(scope, inner)
        if type(option) is Partial:
            return _dotted(scope, option.callee)
        if type(option) is External:
            return Const(option.name)
        if type(option) not in (Func, Class, Instance):
            return option
        return concat([scope.step(option, "__module__") or RUN_TIME, ".", scope.step(option, "__name__") or RUN_TIME])

    return each_option(value, name_of)


def _snake(scope: TemplateScope, name: Value) -> Value:
    """`order_line` for `OrderLine`."""
    text = literal(name)
    return name if text is None else Const(documents.snake_case(text))


def _origin(scope: TemplateScope, value: Value) -> Value | None:
    """The dotted name, in a package that was not scanned, that a value came from."""
    hole = as_hole(value)
    return Const(hole.origin) if type(hole) is Unknown and hole.origin else None


def _instance(scope: TemplateScope, cls: Value, keywords: Value = NONE) -> Value | None:
    """An instance of a class, or of the one that a dotted name leads to."""
    if type(cls) is Class or type(cls) is Instance:
        return Instance(cls.info) if type(cls) is Class else cls
    names = [name for each in possibilities(cls) if (name := literal(each))]
    return _called(scope, scope.world.resolve(names[0], scope.frame.module), NONE, keywords) if names else None


def _called(scope: TemplateScope, callee: Value, positional: Value = NONE, keywords: Value = NONE) -> Value:
    """What a library gets when it makes a call on the code's behalf."""
    scope.frame.needs_type(callee)
    return scope.frame.call(callee, arguments(positional.items if type(positional) is Seq else (), _named(keywords)))


def _named(keywords: Value) -> dict[str, Value]:
    entries = [entry for each in options(keywords) if type(each) is Map for entry in each.entries]
    return {name: value for key, value in entries if (name := literal(key))}


def _file_named(scope: TemplateScope, name: Value) -> Value:
    """The text of the repository's one file whose path ends so."""
    tree, ending = scope.frame.module.tree, f"/{literal(name)}"
    paths = [path for path in tree.paths if f"/{path}".endswith(ending)] if literal(name) else []
    content = tree.read(paths[0]) if len(paths) == 1 else None
    return derived(name) if content is None else Const(content.decode("utf-8-sig", "replace"))


def _url_path(scope: TemplateScope, url: Value) -> Value:
    """What follows the host. A URL that is wholly unknown stays as it is."""
    scope.frame.needs_text(url)
    found = []
    for spelling in spellings(url, settings=True):
        pieces = [each.replace("://", ":") if isinstance(each, str) else each for each in spelling]
        at = next((at for at, each in enumerate(pieces) if isinstance(each, str) and "/" in each), None)
        found.append(concat(spelling if at is None else [str(pieces[at]).partition("/")[2], *pieces[at + 1 :]]))
    return union(found)


def _django_setting(scope: TemplateScope, name: Value) -> Value:
    settings = scope.frame.attribute(External("django.conf"), "settings")
    return scope.frame.attribute(settings, literal(name) or "")


def widened_regex(value: Value, start: Value = NONE) -> Seq:
    """The names that a regular expression fits, with `*` for what varies. With `start`, other text is no regex."""
    if type(value) is Handle and (compiled := value.get("pattern")):
        return widened_regex(compiled)

    def widened(option: Value) -> Value:
        spelling = next(iter(spellings(option)), ())
        head = spelling[0] if spelling and isinstance(spelling[0], str) else ""
        if type(option) is Setting or not head.startswith(literal(start) or ""):
            return option
        pieces: list[str | Value] = []
        for piece in spelling:
            runs = _VARYING.split(piece.removeprefix("^").removesuffix("$")) if isinstance(piece, str) else []
            pieces += [each for run in runs for each in (RUN_TIME, run.replace("\\", ""))][1:] or [piece]
        return concat(pieces)

    return sequence([each_option(each, widened) for each in spread(value)], exact=False)


FUNCTIONS: dict[str, Callable[..., Value | None]] = {
    "known": _known,
    "values": _values,
    "item": _item,
    "column": _column,
    "joined": _joined,
    "first": partial(_cut, keep_start=True),
    "after": partial(_cut, keep_start=False),
    "dotted": _dotted,
    "snake": _snake,
    "origin": _origin,
    "imported": lambda scope, name: scope.world.resolve(literal(name) or "", scope.frame.module),
    "instance": _instance,
    "called": _called,
    "django_setting": _django_setting,
    "regex": lambda scope, *given: widened_regex(*given),
    "url_path": _url_path,
    "nested": documents.nested,
    "collection_id": documents.collection_id,
    "queried_indices": documents.queried_indices,
    "mongoengine_collection": documents.mongoengine_collection,
    "beanie_collection": documents.beanie_collection,
    "linked_collections": documents.linked_collections,
    "without_database": documents.without_database,
    "decorating": documents.decorating,
    "pair": frames.pair,
    "merged": frames.merged,
    "option": frames.option,
    "in_bucket": frames.in_bucket,
    "bigquery_table": frames.bigquery_table,
    "split": frames.split,
    "in_schema": frames.in_schema,
    "json_keys": frames.json_keys,
    "qualified": frames.qualified,
    "temporary_names": frames.temporary_names,
    "without_frames": frames.without_frames,
    "file_named": _file_named,
    "rendered": lambda scope, template, context: rendered(template, context),
    "with_verbatim": lambda scope, statement, parameters: with_verbatim(statement, parameters),
    "script_reads": partial(script_keys, writes=False),
    "script_writes": partial(script_keys, writes=True),
}
