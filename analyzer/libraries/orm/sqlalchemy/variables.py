"""The relationships that code reads from variables that nothing types."""

from analyzer.evaluate.domain.values import Instance, Member, Param, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.variables import Variables, package_of
from analyzer.libraries.orm.sqlalchemy.handles import PROXY, of_kind
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision


class MappedVariables(Variables):
    inherited = frozenset({"id", "query", "is_authenticated", "is_anonymous", "get_id", "__dict__", "__class__"})

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        is_annotated = frame.function is not None and any(
            each.annotation and each.name == _root(value) for each in frame.function.node.parameters
        )
        return not is_annotated and not package_of(value) and not is_revision(frame.module)

    def _meant_by(self, word: str) -> list[Model]:
        return [each.target for each in self._orm.relations.named(word) if not each.many]

    def _querying(self, model: Model, methods: set[str]) -> set[str]:
        classes = model.cls.mro if model.cls else []
        return {name for cls in classes for name, member in cls.members.items() if of_kind(member, PROXY)}

    def _row(self, model: Model) -> Value:
        # With arguments, an instance would count as new.
        return Instance(model.cls) if model.cls else super()._row(model)


def _root(value: Value) -> str:
    """The parameter that a value is read from. One annotated with a type that is no model holds no rows."""
    while type(value) is Member:
        value = value.receiver
    return value.name if type(value) is Param else ""
