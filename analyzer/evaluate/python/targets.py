"""Stores a value in the target of an assignment: a name, an attribute, an item or several of these."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.secrets import masked
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Const,
    Instance,
    Value,
    deps_of,
)
from analyzer.evaluate.python import attributes, collections
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def assign(run: Run, target: nodes.Expr, value: Value) -> None:
    if type(target) is nodes.Name:
        run.scope[target.id] = masked(target.id, value) if type(value) is Const else value
    elif type(target) is nodes.Sequence:
        starred = next((index for index, item in enumerate(target.items) if type(item) is nodes.Starred), None)
        for item, part in zip(target.items, collections.unpack(run, value, len(target.items), starred), strict=True):
            assign(run, item.value if type(item) is nodes.Starred else item, part)
    elif type(target) is nodes.Attribute:
        line, receiver, value = run.line, run.evaluate(target.value), masked(target.attr, value)
        run.line = line
        if run.world.with_columns:
            run.world.hooks.saw_attribute(run, target, receiver, True)
        changed = attributes.set_attribute(run, receiver, target.attr, value)
        if type(target.value) is nodes.Name and target.value.id == run.receiver:
            run.scope["." + target.attr] = value
        elif changed is not receiver:
            rebind(run, target.value, changed)
    elif type(target) is nodes.Subscript:
        set_item(run, target, value)


def set_item(run: Run, target: nodes.Subscript, value: Value | None) -> None:
    line, receiver, key = run.line, run.evaluate(target.value), run.evaluate(target.index)
    run.line = line
    changed = collections.set_item(run, receiver, key, value)
    run.world.registries.note_store(run, target.value, key, value or RUN_TIME)
    if changed is not receiver:
        # A global dictionary that a decorator fills is a registry. One that a plain function fills is often a cache.
        if (
            run.function
            and run.function.nested
            and type(target.value) is nodes.Name
            and target.value.id not in run.scope
        ):
            run.world.imports.note_additions(run, target.value.id, changed)
        rebind(run, target.value, changed)


def rebind(run: Run, holder: nodes.Expr, value: Value) -> None:
    """Values are immutable, so changing an object means giving the changed one to the variable that held it."""
    run.had_effect = True
    if type(holder) is nodes.Name:
        run.scope[holder.id] = value
    elif type(holder) is nodes.Attribute and type(holder.value) is nodes.Name:
        if holder.value.id == run.receiver:
            run.scope["." + holder.attr] = value
        elif type(outer := run.scope.get(holder.value.id)) is Instance and not run.world.hierarchy.claimants(outer.cls):
            run.scope[holder.value.id] = with_fields(outer, [(holder.attr, value)])
    elif type(holder) is nodes.Subscript and type(holder.value) is nodes.Name:
        held = run.scope.get(holder.value.id)
        if held is not None and (changed := collections.with_entry(held, run.evaluate(holder.index), value)):
            run.scope[holder.value.id] = changed


def with_fields(instance: Instance, fields: Iterable[tuple[str, Value]]) -> Instance:
    merged = dict(instance.fields)
    merged.update(fields)
    return replace(instance, fields=tuple(merged.items()), deps=instance.deps | deps_of(merged.values()))


def store_attributes(run: Run, holder: nodes.Expr | None, receiver: Value, stored: Scope) -> None:
    """Keeps what a method assigned on its receiver, which is `self` when there is no holder."""
    run.had_effect = True
    if holder is None:
        run.scope.update(("." + name, value) for name, value in stored.items())
    elif type(receiver) is Instance and not run.world.hierarchy.claimants(receiver.cls):
        rebind(run, holder, with_fields(receiver, stored.items()))
