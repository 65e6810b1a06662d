"""A row that a framework passes to a view, as Flask's URL converters and `method_decorators` do."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Instance, Value
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.guesses import marked
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm
from analyzer.syntax import nodes
from analyzer.syntax.reading import attributes_of, decorator_words

_VERBS = frozenset({"get", "post", "put", "patch", "delete"})


class InjectedRows(Library):
    """An untyped parameter of a view is a row if it is named after a model that has every attribute used on it."""

    def __init__(self, world: World, orms: Sequence[Orm]) -> None:
        super().__init__(world)
        self._orms = orms

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        name = parameter.name.replace("_", "")
        named = [(orm, model) for orm in self._orms for model in orm.catalog.called(name) if not model.abstract]
        if len(named) != 1 or parameter.annotation is not None or not _is_view(function):
            return None
        orm, model = named[0]
        used = {each for statement in function.node.body for each in attributes_of(parameter.name, statement)}
        fits = used - {"id"} and all(_has(orm, model, each) for each in used)
        return marked(Instance(model.cls, deps=deps), NAMED_AFTER) if fits and model.cls else None


def _is_view(function: Function) -> bool:
    is_handler = function.name in _VERBS and function.owner is not None and bool(function.owner.foreign_bases)
    return is_handler or not decorator_words(function.node).isdisjoint(_VERBS | {"route"})


def _has(orm: Orm, model: Model, name: str) -> bool:
    is_member = model.cls is not None and model.cls.member(name) is not None
    is_inherited = name in ("id", "save", "delete")
    return is_member or is_inherited or bool(orm.catalog.declaring(model, name) or orm.relations.get(model, name))
