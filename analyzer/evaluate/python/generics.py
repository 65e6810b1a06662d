"""Generic classes whose type arguments are a library's models: `T` in the methods of a `Repository[User]`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.values import NONE, Bound, Class, Func, Value, class_behind, object_source
from analyzer.evaluate.python import annotations as types
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def with_typed_arguments(run: Run, func: Func, bound: Bound) -> Bound:
    """The arguments of a method, with a model's row for each unknown one that is annotated with a type variable."""
    parameters = func.function.node.parameters
    return tuple(
        refined(run, func, value, each.annotation) if each.kind in ("positional", "keyword") else value
        for value, each in zip(bound, parameters, strict=True)
    )


def refined(run: Run, func: Func, value: Value, annotation: nodes.Expr | None) -> Value:
    """The value where it says something, else what its annotation means for the method's receiver."""
    cls = class_behind(func.receiver) if func.receiver else None
    if cls is None or annotation is None or not cls.type_arguments or value == NONE or is_informative(value):
        return value
    given = ((word, cls.type_arguments.get(word)) for word in words_in(annotation))
    models = {word: each for word, each in given if type(each) is Class and run.is_claimed(each.info)}
    if not models:
        return value
    return types.typed_with(run.world, func.function.module, annotation, dict(models), object_source(value)) or value
