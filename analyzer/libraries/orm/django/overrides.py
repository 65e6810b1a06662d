"""Whether an application's version of one of Django's methods still lets Django do its part."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Func
from analyzer.libraries.orm.core.reading import children
from analyzer.syntax import nodes


def replaces(cls: ClassInfo, method: str, *going_on: str) -> bool:
    """Whether a class has a version of a method that reaches neither Django's nor any of the names in `going_on`.

    It follows `super()` and the class's other methods, by name alone.
    """
    versions = [each.members[method] for each in cls.mro if method in each.members]
    for version in versions:
        used = _reached(cls, version.function.node, set()) if type(version) is Func else {method}
        if not used.isdisjoint(going_on):
            return False
        if method not in used:
            return True
    return False


def _reached(cls: ClassInfo, function: nodes.FunctionDef, seen: set[str]) -> set[str]:
    seen.add(function.name)
    own, inherited = _attributes(function)
    found = own | inherited
    for name in own - seen:
        if type(member := cls.member(name)) is Func:
            found |= _reached(cls, member.function.node, seen)
    return found


def _attributes(function: nodes.FunctionDef) -> tuple[set[str], set[str]]:
    """What a method reads from `self`, and from `super()` or a base. Any `x.save` counts as `row.save`."""
    own, others = set(), set()
    waiting: list[nodes.Node] = [*function.body]
    while waiting:
        node = waiting.pop()
        match node:
            case nodes.Attribute(nodes.Name("self"), name):
                own.add(name)
            case nodes.Attribute(nodes.Call(nodes.Name("super")), name):
                others.add(name)
            case nodes.Call(nodes.Attribute(attr=name), [nodes.Name("self"), *_]):
                others.add(name)
            case nodes.Attribute(attr="save" | "delete" as name):
                others.add(f"row.{name}")
        waiting += children(node)
    return own, others
