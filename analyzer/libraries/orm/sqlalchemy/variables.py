"""The relationships that code reads from variables that nothing types, and the columns that it sets on them."""

from analyzer.evaluate.domain.values import Instance, Param, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.guesses import guessing
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.untyped_rows import UntypedRows
from analyzer.libraries.orm.sqlalchemy.handles import PROXY, of_kind
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork


class MappedVariables(UntypedRows):
    inherited = frozenset({"id", "query", "is_authenticated", "is_anonymous", "get_id", "__dict__", "__class__"})

    def __init__(self, orm: Orm, work: UnitOfWork) -> None:
        super().__init__(orm)
        self._work = work

    def write(self, frame: Frame, receiver: Value, attribute: str, value: Value) -> None:
        """Records setting an attribute of an untyped value, if its use tells the model."""
        model, why = self.changed(frame, receiver, attribute) or (None, "")
        if model is None or model.cls is None:
            return
        catalog = self._orm.catalog
        holder = None if self._orm.relations.get(model, attribute) else catalog.declaring(model, attribute)
        if holder and type(receiver) is Param and receiver.exact:
            # A caller that passes a known object overrules the guess.
            self._orm.touch(frame, [catalog.guessed(holder.concrete, why)], "UPDATE", "attribute", receiver.deps)
            return
        with guessing(frame, why):
            self._work.write(frame, Instance(model.cls), attribute, value)

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        return super()._may_hold_row(frame, value) and not is_revision(frame.module)

    def _querying(self, model: Model, methods: set[str]) -> set[str]:
        classes = model.cls.mro if model.cls else []
        proxies = {name for cls in classes for name, member in cls.members.items() if of_kind(member, PROXY)}
        return proxies | {name for name in methods if not name.startswith("__")}

    def _row(self, model: Model) -> Value:
        # With arguments, an instance would count as new.
        return Instance(model.cls) if model.cls else super()._row(model)
