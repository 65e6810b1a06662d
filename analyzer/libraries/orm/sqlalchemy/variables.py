"""The relationships that code reads from variables that nothing types, and the columns that it sets on them."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Instance, Member, Param, Unknown, Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.guesses import guessing
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.variables import Variables, is_annotated, package_of
from analyzer.libraries.orm.sqlalchemy.handles import PROXY, STORED, of_kind
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision
from analyzer.libraries.orm.sqlalchemy.new_rows import is_construction
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

_BY_ATTRIBUTES = "the only model that has all the attributes used"
_Change = tuple[nodes.Attribute, int, Model, str]
"""An assignment's target and line, with the model that its variable seems to be a row of, and why."""


class MappedVariables(Variables):
    inherited = frozenset({"id", "query", "is_authenticated", "is_anonymous", "get_id", "__dict__", "__class__"})

    def __init__(self, orm: Orm, work: UnitOfWork) -> None:
        super().__init__(orm)
        self._work = work
        self._changes: dict[Function, list[_Change]] = {}

    def commit(self, frame: Frame) -> None:
        """Records what a function that commits has set on untyped variables, on the lines that set it."""
        function, line = frame.function, frame.line
        if function is None or not self._having:
            return
        if function not in self._changes:
            self._changes[function] = self._changes_in(function)
        for target, frame.line, model, why in (each for each in self._changes[function] if each[1] <= line):
            held = frame.evaluate(target.value)
            is_untyped = type(held) in (Member, Unknown) or (type(held) is Param and held.fallback is None)
            if is_untyped and model.cls and self._may_hold_row(frame, held):
                with guessing(frame, why):
                    self._work.write(frame, Instance(model.cls), target.attr, STORED)
        frame.line = line

    def _changes_in(self, function: Function) -> list[_Change]:
        used: dict[str, set[str]] = defaultdict(set)
        assigned: list[tuple[str, nodes.Attribute, int]] = []
        waiting: list[nodes.Node] = [*function.node.body]
        made_here = {"", "self"}
        for node in waiting:
            if type(node) is nodes.Assign and is_construction(node.value):
                made_here.update(map(_variable, node.targets))
            if type(node) is nodes.Attribute:
                used[_variable(node.value)].add(node.attr)
            elif type(node) is nodes.Assign or type(node) is nodes.AugAssign:
                targets = node.targets if isinstance(node, nodes.Assign) else [node.target]
                assigned += [
                    (_variable(each.value), each, node.line) for each in targets if type(each) is nodes.Attribute
                ]
            waiting += children(node) if type(node) is not nodes.FunctionDef else ()
        found = []
        for variable, target, line in assigned:
            model, why = self._fitting(variable, used[variable]) if variable not in made_here else (None, "")
            if model and all(model in self._having.get(name, ()) for name in used[variable] - self.inherited):
                found.append((target, line, model, NAMED_AFTER if why else _BY_ATTRIBUTES))
        return found

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        return not is_annotated(frame, value) and not package_of(value) and not is_revision(frame.module)

    def _meant_by(self, word: str) -> list[Model]:
        return [each.target for each in self._orm.relations.named(word) if not each.many]

    def _querying(self, model: Model, methods: set[str]) -> set[str]:
        classes = model.cls.mro if model.cls else []
        return {name for cls in classes for name, member in cls.members.items() if of_kind(member, PROXY)}

    def _row(self, model: Model) -> Value:
        # With arguments, an instance would count as new.
        return Instance(model.cls) if model.cls else super()._row(model)


def _variable(node: nodes.Expr) -> str:
    """A local variable or an attribute of `self`, neither of which runs a query when it is evaluated again."""
    if type(node) is nodes.Attribute and type(node.value) is nodes.Name and node.value.id == "self":
        return f"self.{node.attr}"
    return node.id if type(node) is nodes.Name else ""
