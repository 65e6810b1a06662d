"""Rows that a factory function has made and not saved, as in `copy = meeting.copy()` or `Feed.from_row(row)`."""

from collections.abc import Iterator
from functools import cached_property

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Func
from analyzer.evaluate.library import Frame, World
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.variables import is_construction
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word, walk, words_in

_ADDS = frozenset({"append", "add", "extend"})


class Factories:
    """Changing such a row updates nothing, until the function that holds it hands it to other code."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._makers: dict[ClassInfo, dict[Function, None]] = {}
        self._attached: dict[Function | None, dict[Relation, None]] = {}
        self._nodes: dict[Function, list[nodes.Node]] = {}

    def note(self, frame: Frame, cls: ClassInfo) -> None:
        """Notes that a function constructs an instance."""
        if frame.function is not None:
            self._makers.setdefault(cls, {})[frame.function] = None

    def note_attached(self, frame: Frame, relation: Relation) -> None:
        """Notes that a function puts rows into a relationship."""
        self._attached.setdefault(frame.function, {})[relation] = None

    def attached_by_callees(self, frame: Frame, model: Model) -> list[Relation]:
        """The relationships of a new row, and of the rows in them, that the function's callees put rows into."""
        is_filled = any(each.owner in model.ancestry for noted in self._attached.values() for each in noted)
        callees = self._callees(frame.function) if frame.function and is_filled else []
        filled = [relation for each in callees for relation in self._attached.get(each, ())]
        reached, found = list(model.ancestry), []
        for owner in reached:
            for relation in (each for each in filled if each.owner is owner and each not in found):
                found.append(relation)
                reached += [each for each in relation.target.ancestry if each not in reached]
        return found

    def _callees(self, function: Function) -> list[Function]:
        """The functions that it calls, and that those call, as far as their names tell them apart."""
        found = [function]
        for _ in range(limits.FACTORY_CALL_DEPTH):
            calls = (each for caller in found for each in self._in(caller) if type(each) is nodes.Call)
            named = [self._by_name.get(name, []) for name in dict.fromkeys(last_word(each.func) for each in calls)]
            told = (each for few in named if len(few) <= limits.FACTORY_NAMESAKES for each in few)
            found += [each for each in told if each not in found]
        return found[1:]

    @cached_property
    def _by_name(self) -> dict[str, list[Function]]:
        functions: dict[str, list[Function]] = {}
        for function in (each for module in self._world.modules() for each in module.functions):
            functions.setdefault(function.name, []).append(function)
        return functions

    def made(self, frame: Frame, cls: ClassInfo) -> bool:
        """Whether the line in hand assigns to an attribute of a row that came straight from a factory."""
        function = frame.function
        makers = [each for owner in cls.mro for each in self._makers.get(owner, ())]
        if function is None or not makers:
            return False
        assignments = [each for each in self._in(function) if type(each) is nodes.Assign]
        changed = {
            _variable_changed(target) for each in assignments if each.line == frame.line for target in each.targets
        }
        if len(changed) != 1 or not (variable := changed.pop()):
            return False
        if any(each.name == variable for each in function.node.parameters):
            return False
        sources = [each for each in assignments if any(_is(target, variable) for target in each.targets)]
        called = {next(words_in(each.value), "") if type(each.value) is nodes.Call else "" for each in sources}
        factories = [each for each in makers if each.name in called]
        return (
            bool(called)
            and called == {each.name for each in factories}
            and all(map(self._only_constructs, factories))
            and not any(line < frame.line for line in self._handed_on(function, variable))
        )

    def filled_by_constructor(self, cls: ClassInfo) -> list[str]:
        """The attributes of `self` that `__init__` assigns something to, or adds to."""
        constructor = cls.member("__init__")
        changed: list[nodes.Expr] = []
        for node in self._in(constructor.function) if type(constructor) is Func else ():
            if type(node) is nodes.Assign and not _is_empty(node.value):
                changed += node.targets
            elif type(node) is nodes.Call and type(node.func) is nodes.Attribute and node.func.attr in _ADDS:
                changed.append(node.func.value)
        return [each.attr for each in changed if type(each) is nodes.Attribute and _is(each.value, "self")]

    def drops_new_row(self, function: Function, class_name: str) -> bool:
        """Whether a function constructs an object that it neither returns, keeps nor shows to other code."""
        for node in self._in(function):
            if not isinstance(node, nodes.Evaluate | nodes.Assign) or next(words_in(node.value), "") != class_name:
                continue
            if isinstance(node, nodes.Evaluate):
                return True
            target = node.targets[0]
            if type(target) is nodes.Name:
                uses = sum(_is(each, target.id) for each in self._in(function) if type(each) is nodes.Name)
                if uses == 1 + sum(
                    type(each) is nodes.Attribute and _is(each.value, target.id) for each in self._in(function)
                ):
                    return not any(self._handed_on(function, target.id))
        return False

    def changed_before_saving(self, function: Function, line: int) -> list[str]:
        """The attributes that a function changes on the row that it saves on a line. Empty if others may change too."""
        calls = [each for each in self._in(function) if type(each) is nodes.Call]
        saved = {_variable_saved(each) for each in calls if each.line == line} - {""}
        if len(saved) != 1:
            return []
        variable = saved.pop()
        is_given = any(each.name == variable for each in function.node.parameters) or variable in function.node.free
        if is_given or any(each < line for each in self._handed_on(function, variable)):
            return []
        changed: list[nodes.Expr] = []
        for node in self._in(function):
            if type(node) is nodes.Assign or type(node) is nodes.Delete:
                changed += node.targets
            elif type(node) is nodes.AugAssign:
                changed.append(node.target)
            elif type(node) is nodes.Call and type(node.func) is nodes.Attribute:
                changed.append(node.func.value)
        for each in changed:
            changed += each.items if type(each) is nodes.Sequence else []
            changed += [each.value] if type(each) is nodes.Subscript else []
        return [each.attr for each in changed if type(each) is nodes.Attribute and _is(each.value, variable)]

    def _only_constructs(self, function: Function) -> bool:
        """Whether all that it returns comes from a constructor, and is shown to no other code."""
        assignments = [each for each in self._in(function) if type(each) is nodes.Assign]
        for returned in (each.value for each in self._in(function) if type(each) is nodes.Return):
            sources = [returned]
            if type(returned) is nodes.Name:
                sources = [each.value for each in assignments if any(_is(one, returned.id) for one in each.targets)]
                if not sources or any(self._handed_on(function, returned.id)):
                    return False
            if not all(map(is_construction, sources)):
                return False
        return True

    def _handed_on(self, function: Function, variable: str) -> Iterator[int]:
        """The lines that pass a variable to a call, or call one of its methods. Putting it in a list is neither."""
        for call in (each for each in self._in(function) if type(each) is nodes.Call):
            if (
                type(call.func) is nodes.Attribute
                and call.func.attr == "append"
                and type(call.func.value) is nodes.Name
            ):
                continue
            given = [*call.args, *(each.value for each in call.keywords)]
            given += [item for each in given if type(each) is nodes.Sequence for item in each.items]
            if any(_is(each, variable) for each in given) or _variable_changed(call.func) == variable:
                yield call.line

    def _in(self, function: Function) -> list[nodes.Node]:
        if function not in self._nodes:
            self._nodes[function] = list(walk(function.node.body))
        return self._nodes[function]


def _is(node: nodes.Expr, variable: str) -> bool:
    return type(node) is nodes.Name and node.id == variable


def _variable_changed(target: nodes.Expr) -> str:
    """The `x` of `x.name`."""
    return target.value.id if type(target) is nodes.Attribute and type(target.value) is nodes.Name else ""


def _variable_saved(call: nodes.Call) -> str:
    """The `x` of `x.save()` or `session.add(x)`."""
    if call.args:
        return call.args[0].id if len(call.args) == 1 and type(call.args[0]) is nodes.Name else ""
    return "" if call.keywords else _variable_changed(call.func)


def _is_empty(node: nodes.Expr | None) -> bool:
    return type(node) is nodes.Literal or (type(node) is nodes.Sequence and not node.items)
