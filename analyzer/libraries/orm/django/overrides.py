"""What is left of a generic view's own work, given the methods that the application overrides."""

from functools import lru_cache

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Func
from analyzer.libraries.orm.core.reading import defines, strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

_VERBS = {"create": {"post"}, "update": {"put", "patch", "post"}, "destroy": {"delete", "post"}}


def is_api(cls: ClassInfo) -> bool:
    return any(
        base.startswith("rest_framework") or base.endswith("ModelViewSet")
        for each in (cls, *cls.descendants())
        for base in each.external_bases
    )


def is_inherited(cls: ClassInfo, action: str) -> bool:
    """Whether the framework's code carries an action out. An override has flows of its own."""
    allowed = strings(cls.member("http_method_names"))
    verbs = _VERBS.get(action, {"get"})
    if is_api(cls):
        return not defines(cls, action) and (not allowed or bool((verbs - {"post"} or verbs) & set(allowed)))
    return not allowed or bool(verbs & set(allowed))


def loads_rows(cls: ClassInfo, actions: list[str]) -> bool:
    return "list" in actions or (bool(set(actions) - {"create"}) and not defines(cls, "get_object"))


def stores(cls: ClassInfo, action: str) -> bool:
    """Whether an action writes its row. An override may do something else, such as mark the row as deleted."""
    stored = "row.delete" if action == "destroy" else "row.save"
    if is_api(cls):
        return not _replaces(cls, f"perform_{action}", stored)
    steps = {"form_valid", "delete"} if action == "destroy" else {"form_valid"}
    return not any(_replaces(cls, step, stored, *steps - {step}) for step in ("post", *steps))


def never_renders(cls: ClassInfo) -> bool:
    """Whether a view answers with its own `get`, and nothing in its verbs leads to the template that it inherits."""
    going_on = ("render_to_response", "template_name", "get_template_names", "form_invalid")
    others = [verb for verb in ("post", "put") if defines(cls, verb)]
    return all(_replaces(cls, verb, *going_on, *{"get"} - {verb}) for verb in ("get", *others))


def _replaces(cls: ClassInfo, method: str, *going_on: str) -> bool:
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


@lru_cache(maxsize=4096)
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
