"""The table of a model that is named by code which runs as its class is made, such as a metaclass."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Class, Unknown, Value, literal
from analyzer.evaluate.library import World
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, last_word, literal_text

_OPTIONS = frozenset({"__tablename__", "table", "table_name", "db_table"})
NOT_FOLLOWED = Unknown("code that runs as its class is made names its table in a way that was not followed")

_Naming = tuple[nodes.Expr, tuple[nodes.Expr, ...]]
"""A name as it is written, with the conditions around it."""


def metaclass_methods(cls: ClassInfo, otherwise: Value | None = None) -> list[Function]:
    given = [*(each.keywords.get("metaclass") for each in cls.mro), otherwise]
    owners = next((each.info.mro for each in given if type(each) is Class), [])
    return [each for name in ("__new__", "__init__") for owner in owners for each in owner.methods if each.name == name]


def named_by(
    world: World, cls: ClassInfo, hooks: Iterable[Function], declared: Value | None, default: Value | None = None
) -> Value | None:
    """The name after the hooks have run. One that ignores the earlier name is taken to yield to a `declared` one."""
    name = declared or default
    for hook in hooks:
        namings = list(_namings(hook.node))
        rewrites = [each for each in namings if _reads_name(each[0], hook.node)]
        for chosen in ([] if declared else [each for each in namings if each not in rewrites], rewrites):
            if not chosen:
                continue
            (value, tests), *others = chosen
            is_conditional = chosen is rewrites and not all(map(_asks_only_for_a_table, tests))
            if others or is_conditional:
                return NOT_FOLLOWED
            name = world.scratch(hook.module).evaluate(_filled(value, literal(name), cls, hook))
            if literal(name) is None:
                return NOT_FOLLOWED
    return name


def _namings(hook: nodes.FunctionDef) -> Iterator[_Naming]:
    for node, tests in _walk(hook.body, ()):
        if type(node) is nodes.Call and last_word(node.func) == "__init__" and not _changes_options(hook):
            # The table exists from here on.
            return
        if value := _name_set_by(node):
            asked = (nodes.Literal("table") if _local(v, hook) and _reads_name(v, hook) else v for v in tests)
            yield value, tuple(asked)


def _changes_options(hook: nodes.FunctionDef) -> bool:
    """Whether it works on `_meta`, which can still be changed when the class is complete."""
    return any(last_word(node) == "_meta" for node, _ in _walk(hook.body, ()))


def _name_set_by(node: nodes.Node) -> nodes.Expr | None:
    if type(node) is nodes.Assign and any(map(_is_name, node.targets)):
        return node.value
    if type(node) is nodes.AugAssign and _is_name(node.target):
        return nodes.BinOp(node.op, [node.target, node.value], node.line)
    if type(node) is not nodes.Call or not node.args:
        return None
    called = last_word(node.func)
    is_set = called == "set_table_name" or (called in ("setattr", "setdefault") and _is_name(node))
    return node.args[-1] if is_set else None


def _walk(
    body: list[nodes.Stmt] | list[nodes.Node], tests: tuple[nodes.Expr, ...]
) -> Iterator[tuple[nodes.Node, tuple[nodes.Expr, ...]]]:
    for node in body:
        yield node, tests
        around = tuple(each.test for each in node.branches) if type(node) is nodes.If else ()
        yield from _walk(list(children(node)), (*tests, *around))


def _is_name(node: nodes.Node) -> bool:
    """Whether it is `cls.__tablename__`, or looks that name up, as `attrs["__tablename__"]` and `getattr` do."""
    if type(node) is nodes.Attribute:
        return node.attr in _OPTIONS
    keys = [node.index] if type(node) is nodes.Subscript else node.args[:2] if type(node) is nodes.Call else []
    return any(literal_text(each) in _OPTIONS for each in keys)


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
    return _is_name(test) or any(literal_text(each) in (*_OPTIONS, "__abstract__") for each in keys)


def _filled(
    value: nodes.Expr, name: str | None, cls: ClassInfo, method: Function, seen: tuple[str, ...] = ()
) -> nodes.Expr:
    """An expression of the method, with its variables, the declared name and the class's other texts written in."""
    if _is_name(value):
        return nodes.Opaque([]) if name is None else nodes.Literal(name)
    parameters = [each.name for each in method.node.parameters]
    is_given_name = type(value) is nodes.Name and [value.id] == parameters[1:2] and not _local(value, method.node)
    if is_given_name or (type(value) is nodes.Attribute and value.attr == "__name__"):
        return nodes.Literal(cls.name)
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
