"""What SQLAlchemy passes to a function that `event.listens_for` registers on a model."""

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Instance, Value, literal
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.reading import words_in
from analyzer.libraries.orm.sqlalchemy.handles import SESSION
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.syntax import nodes

_FLUSH_EVENTS = frozenset(f"{when}_{what}" for when in ("before", "after") for what in ("insert", "update", "delete"))
_CONNECTION, _TARGET = 1, 2


def listener_argument(world: World, catalog: Catalog, function: Function, parameter: nodes.Parameter) -> Value | None:
    """The `connection` or `target` of a listener such as `after_insert(mapper, connection, target)`."""
    for decorator in function.node.decorators:
        call = decorator.value
        if type(call) is not nodes.Call or next(words_in(call), "") != "listens_for" or len(call.args) < 2:
            continue
        subject, event = map(world.frame(function.module, call.line).evaluate, call.args[:2])
        model = catalog.model_of(subject)
        if literal(event) in _FLUSH_EVENTS:
            position = function.node.parameters.index(parameter)
            if position == _CONNECTION:
                return SESSION
            return Instance(model.cls) if model and position == _TARGET else None
    return None
