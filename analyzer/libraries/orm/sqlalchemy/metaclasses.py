"""The table of a model whose metaclass rewrites the declared `__tablename__`, most often to prefix it."""

from collections.abc import Iterator

from msgspec import structs

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import NONE, Class, Unknown, Value, literal
from analyzer.evaluate.library import World
from analyzer.libraries.orm.sqlalchemy.classes import base_handle
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

_NAME = "__tablename__"
_NOT_FOLLOWED = Unknown("its metaclass changes `__tablename__` in a way that was not followed")


def renamed_by_metaclass(world: World, cls: ClassInfo, declared: Value) -> Value:
    name = declared
    for method in _constructors(cls) if declared != NONE else ():
        rewrites = list(_rewrites(method.node))
        if not rewrites:
            continue
        (value, tests), *others = rewrites
        text = literal(name)
        if text is None or others or not all(map(_asks_only_for_a_table, tests)):
            return _NOT_FOLLOWED
        filled = _filled(value, text, cls, method)
        name = world.scratch(method.module).evaluate(filled)
        if literal(name) is None:
            return _NOT_FOLLOWED
    return name


def _constructors(cls: ClassInfo) -> list[Function]:
    base = base_handle(cls)
    given = [*(each.keywords.get("metaclass") for each in cls.mro), base.get("metaclass") if base else None]
    owners = next((each.info.mro for each in given if type(each) is Class), [])
    return [each for name in ("__new__", "__init__") for owner in owners for each in owner.methods if each.name == name]


def _rewrites(method: nodes.FunctionDef) -> Iterator[tuple[nodes.Expr, tuple[nodes.Expr, ...]]]:
    """Each new name that is made of the old one, with the conditions around it."""
    for node, tests in _walk(method.body, ()):
        if type(node) is nodes.Call and type(node.func) is nodes.Attribute and node.func.attr == "__init__":
            # The table exists from here on.
            return
        value: nodes.Expr | None = None
        if type(node) is nodes.Assign and any(map(_is_name, node.targets)):
            value = node.value
        elif type(node) is nodes.AugAssign and _is_name(node.target):
            value = nodes.BinOp(node.op, [node.target, node.value], node.line)
        elif type(node) is nodes.Call and _is_name(node) and len(node.args) == 3 and _is_call_of(node, "setattr"):
            value = node.args[2]
        if value is not None and _reads_name(value, method):
            yield (
                value,
                tuple(
                    nodes.Literal(_NAME) if _local(each, method) and _reads_name(each, method) else each
                    for each in tests
                ),
            )


def _walk(
    body: list[nodes.Stmt] | list[nodes.Node], tests: tuple[nodes.Expr, ...]
) -> Iterator[tuple[nodes.Node, tuple[nodes.Expr, ...]]]:
    for node in body:
        yield node, tests
        around = tuple(each.test for each in node.branches) if type(node) is nodes.If else ()
        yield from _walk(list(children(node)), (*tests, *around))


def _is_call_of(call: nodes.Call, name: str) -> bool:
    return type(call.func) is nodes.Name and call.func.id == name


def _is_name(node: nodes.Node) -> bool:
    """Whether it is `cls.__tablename__`, or looks that name up, as `attrs["__tablename__"]` and `getattr` do."""
    if type(node) is nodes.Attribute:
        return node.attr == _NAME
    keys = [node.index] if type(node) is nodes.Subscript else node.args[:2] if type(node) is nodes.Call else []
    return any(type(each) is nodes.Literal and each.value == _NAME for each in keys)


def _local(node: nodes.Node, method: nodes.FunctionDef) -> list[nodes.Expr]:
    """What the method assigns to a variable."""
    if type(node) is not nodes.Name:
        return []
    assignments = (each for each, _ in _walk(method.body, ()) if type(each) is nodes.Assign)
    return [
        each.value
        for each in assignments
        if each.value and any(type(target) is nodes.Name and target.id == node.id for target in each.targets)
    ]


def _reads_name(value: nodes.Expr, method: nodes.FunctionDef) -> bool:
    pending: list[nodes.Node] = [value]
    for node in pending:
        pending += [each for each in (*children(node), *_local(node, method)) if each not in pending]
    return any(map(_is_name, pending))


def _asks_only_for_a_table(test: nodes.Expr) -> bool:
    """Whether a condition only tells the classes that declare a table from those that do not."""
    if type(test) is nodes.BoolOp:
        return all(map(_asks_only_for_a_table, test.operands))
    if type(test) is nodes.UnaryOp:
        return _asks_only_for_a_table(test.operand)
    if type(test) is nodes.Compare:
        is_presence = test.op in ("in", "not in") and type(test.left) is nodes.Literal
        is_none = type(test.right) is nodes.Literal and test.right.value is None
        return (is_presence or is_none) and _asks_only_for_a_table(test.left)
    keys = test.args[:2] if type(test) is nodes.Call else [test]
    return _is_name(test) or any(type(each) is nodes.Literal and each.value in (_NAME, "__abstract__") for each in keys)


def _filled(value: nodes.Expr, name: str, cls: ClassInfo, method: Function, seen: tuple[str, ...] = ()) -> nodes.Expr:
    """An expression of the method, with its variables, the declared name and the class's other texts written in."""
    if _is_name(value):
        return nodes.Literal(name)
    parameters = [each.name for each in method.node.parameters]
    if type(value) is nodes.Attribute and type(value.value) is nodes.Name and [value.value.id] == parameters[:1]:
        text = literal(cls.member(value.attr) or (method.owner.member(value.attr) if method.owner else None))
        return nodes.Opaque([]) if text is None else nodes.Literal(text)
    if type(value) is nodes.Name and ((assigned := _local(value, method.node)) or value.id in parameters):
        is_plain = len(_local(value, method.node)) == 1 and value.id not in seen
        return _filled(assigned[0], name, cls, method, (*seen, value.id)) if is_plain else nodes.Opaque([])

    def fill(part: object) -> object:
        if type(part) is list:
            return [fill(each) for each in part]
        if type(part) is nodes.Keyword:
            return nodes.Keyword(part.name, _filled(part.value, name, cls, method, seen))
        return _filled(part, name, cls, method, seen) if isinstance(part, nodes.Expr) else part

    return structs.replace(value, **{field: fill(part) for field, part in structs.asdict(value).items()})
