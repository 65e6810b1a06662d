"""Runs a class statement: its bases, its method resolution order and its body."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from analyzer.evaluate.domain.definitions import Binding, ClassInfo, Function
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    TYPE_VARIABLE,
    Applied,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Seq,
    Unknown,
    Value,
    arguments,
    derived,
    literal,
    options,
)
from analyzer.evaluate.idioms import Idioms
from analyzer.evaluate.python import binding, statements
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

AUTO: Unknown = Unknown("enum.auto()")


def define(run: Run, node: nodes.ClassDef) -> ClassInfo:
    """A class in a function is defined once, by the first run that reaches it.

    A library's model is defined again for each call that gives its body other names or classes, since a factory such as
    `history_of(Order)` makes a model with its own table each time.
    """
    cls = _define(run, node, run.cls.variant if run.cls else "")
    if run.function is None or run.cls is not None or not run.world.hierarchy.claimants(cls):
        return cls
    given = {name: run.scope[name] for name in _names_read(node) if name in run.scope and name in cls.scope}
    for value in given.values():
        run.needs_text(value)
    differing = [value for name, value in given.items() if value != cls.scope[name] and not value.deps]
    known = [each.info.id + each.info.variant if type(each) is Class else literal(each) for each in differing]
    return _define(run, node, str(known)) if any(known) and run.specialised else cls


def _names_read(node: nodes.Node) -> Iterator[str]:
    """Those that a class's body reads while it runs, so not those in its methods."""
    if type(node) is nodes.Name:
        yield node.id
    elif type(node) is not nodes.FunctionDef:
        for part in astuple(node):
            for child in part if type(part) is list else (part,):
                yield from _names_read(child) if isinstance(child, nodes.Node) else ()


def _define(run: Run, node: nodes.ClassDef, variant: str) -> ClassInfo:
    world = run.world
    if known := world.hierarchy.defined_by((node, variant)):
        return known
    around = run.cls or run.function
    name = f"{around.qualified_name}.{node.name}" if around else node.name
    local = run.function is not None or (
        run.cls is not None and run.cls.id != run.module.symbol_id(run.cls.qualified_name)
    )
    cls = ClassInfo(run.module, node, name, run.symbol if local else run.module.symbol_id(name), variant=variant)
    world.hierarchy.begin((node, variant), cls)
    around_names = {} if run.scope is run.module.names else run.scope
    if local:
        cls.scope = {key: erase_parameters(value) for key, value in around_names.items() if key[0] != "."}
        cls.scope[node.name] = Class(cls)
    body = world.start_run(run.module, None, {key: erase_parameters(value) for key, value in around_names.items()})
    body.symbol, body.line = cls.id, node.line
    bases, keywords = _class_arguments(node)
    _inherit(cls, [body.evaluate(base) for base in bases], world.idioms)
    cls.keywords = {keyword.name: body.evaluate(keyword.value) for keyword in keywords if keyword.name}
    cls.decorators = [body.evaluate(decorator.value) for decorator in node.decorators]
    body.cls = cls
    before = body.scope.copy()
    statements.run_block(body, node.body)
    for key, value in body.scope.items():
        if key in cls.lines or before.get(key) is not value:
            cls.members[key] = world.imports.follow(value)[0]
    if node.decorators:
        _note_unannotated_fields(body, cls)
    if cls.is_enum:
        _make_enum_members(cls)
    _run_init_subclass(body, cls)
    _decorate(body, cls)
    run.effects.update(body.effects)
    world.hierarchy.complete(cls)
    return cls


def _class_arguments(node: nodes.ClassDef) -> tuple[list[nodes.Expr], list[nodes.Keyword]]:
    """The bases and keywords of a class. `with_metaclass(Meta, Base)`, from six or a copy of it, stands for both."""
    match node.bases:
        case [nodes.Call(nodes.Name("with_metaclass") | nodes.Attribute(attr="with_metaclass"), [metaclass, *bases])]:
            return bases, [nodes.Keyword("metaclass", metaclass)]
    return node.bases, node.keywords


def _note_unannotated_fields(body: Run, cls: ClassInfo) -> None:
    """Some libraries of record classes let `name = field()` declare a field with no annotation."""
    for statement in cls.node.body:
        if type(statement) is nodes.Assign and type(call := statement.value) is nodes.Call and not statement.annotation:
            maker = body.evaluate(call.func) if type(call.func) in (nodes.Name, nodes.Attribute) else None
            if type(maker) is External and body.world.idioms.equivalents.get(maker.name) == "dataclasses.field":
                names = [each.id for each in statement.targets if type(each) is nodes.Name]
                cls.annotations.update(dict.fromkeys(names, nodes.Opaque([])))


def _decorate(body: Run, cls: ClassInfo) -> None:
    """Applies the scanned decorators, for the attributes that they set."""
    with body.world.hierarchy.decorating(cls):
        for decorator, node in zip(cls.decorators, cls.node.decorators, strict=True):
            if type(decorator) is Func:
                body.line = node.line
                body.call(decorator, arguments([Class(cls)]))


def _run_init_subclass(body: Run, cls: ClassInfo) -> None:
    """Runs an inherited `__init_subclass__`, which may set attributes, such as a table name."""
    hook = next(
        (each.members["__init_subclass__"] for each in cls.mro[1:] if "__init_subclass__" in each.members), None
    )
    if type(hook) is Func and not hook.function.node.fields:
        # It may put the class in a registry.
        body.call(Func(hook.function, (), Class(cls)), arguments((), cls.keywords))
    elif type(hook) is Func:
        bound, _ = binding.bind(body, hook.function, Class(cls), arguments((), cls.keywords))
        for name in hook.function.node.fields:
            value = body.world.summaries.field(body, hook.function, name, bound).value
            if value is not None and name not in cls.members:
                cls.members[name], cls.lines[name] = value, cls.node.line
            elif value is not None and _rewrites(hook.function.node, name):
                cls.members[name] = value


def _rewrites(node: nodes.Node, name: str, is_read: bool = False) -> bool:
    """Whether some code sets an attribute from its earlier value, as `cls.table = PREFIX + cls.table` does."""
    if type(node) is nodes.Attribute and node.attr == name and is_read:
        return True
    if type(node) is nodes.Assign and node.value is not None:
        is_target = any(type(each) is nodes.Attribute and each.attr == name for each in node.targets)
        return is_target and _rewrites(node.value, name, is_read=True)
    parts = (child for part in astuple(node) for child in (part if type(part) is list else (part,)))
    return any(_rewrites(each, name, is_read) for each in parts if isinstance(each, nodes.Node))


def make(run: Run, name: Value, bases: Value, namespace: Value) -> Value:
    """`type(name, bases, namespace)`. One line makes one class of each name."""
    text = literal(name)
    if text is None or type(bases) is not Seq or type(namespace) is not Map or bases.deps:
        run.needs_text(name)
        return derived(name, bases)
    cls = run.world.hierarchy.defined_by((run.site, text))
    if cls is None:
        node = nodes.ClassDef(text, [], [], [], [], [], run.line, run.line)
        cls = ClassInfo(run.module, node, text, run.symbol or run.module.id)
        run.world.hierarchy.begin((run.site, text), cls)
        _inherit(cls, list(bases.items), run.world.idioms)
        cls.members = {key: erase_parameters(value) for each, value in namespace.entries if (key := literal(each))}
        run.world.hierarchy.complete(cls)
    return Class(cls)


def _inherit(cls: ClassInfo, bases: list[Value], idioms: Idioms) -> None:
    parents: list[ClassInfo] = []
    for written in bases:
        base = next((each for each in options(written) if type(each) in (Class, Applied)), options(written)[0])
        parameters = base.parameters if type(base) is Applied else ()
        head = base.head if type(base) is Applied else base
        cls.bases.append(head)
        if type(head) is Class:
            parents.append(head.info)
            head.info.subclasses.append(cls)
            cls.foreign_bases += head.info.foreign_bases
            _bind_type_variables(cls, head.info, parameters)
        else:
            cls.foreign_bases.append(head)
        for variable in filter(_is_type_variable, parameters):
            cls.type_variables.append(type_variable_name(variable))
    cls.type_variables = cls.node.type_parameters or list(dict.fromkeys(cls.type_variables))
    cls.foreign_bases = list(dict.fromkeys(cls.foreign_bases))
    cls.mro = [cls, *_linearise(parents)]
    cls.is_enum = any(base.endswith(idioms.enum_suffixes) for base in cls.external_bases)


def _is_type_variable(value: Value) -> bool:
    return type(value) is Handle and value.kind == TYPE_VARIABLE


def type_variable_name(value: Value) -> str:
    name = value.get("name") if type(value) is Handle and value.kind == TYPE_VARIABLE else None
    return str(name.value) if type(name) is Const else ""


def _bind_type_variables(cls: ClassInfo, parent: ClassInfo, parameters: tuple[Value, ...]) -> None:
    given = dict(zip(parent.type_variables, parameters, strict=False))
    for name, value in parent.type_arguments.items():
        cls.type_arguments.setdefault(name, given.get(type_variable_name(value), value))
    cls.type_arguments.update(given)


def _linearise(parents: list[ClassInfo]) -> list[ClassInfo]:
    """Each ancestor at its last place in a depth-first walk, which is Python's order for all but contrived cases."""
    walk = [ancestor for parent in parents for ancestor in parent.mro]
    return list(dict.fromkeys(reversed(walk)))[::-1]


def _make_enum_members(cls: ClassInfo) -> None:
    for name, value in cls.members.items():
        if not name.startswith("_") and type(value) not in (Func, Class):
            held = Const(name.lower()) if value is AUTO else value
            cls.members[name] = Instance(cls, NO_ARGUMENTS, (("name", Const(name)), ("value", held)))


def enum_members(cls: ClassInfo) -> list[Instance]:
    return [value for value in cls.members.values() if type(value) is Instance and value.cls is cls]


def binding_of(node: nodes.FunctionDef, idioms: Idioms) -> Binding:
    if node.name in ("__new__", "__init_subclass__", "__class_getitem__"):
        return "classmethod"
    found: Binding = "method"
    for name in map(decorator_name, node.decorators):
        given = idioms.bindings.get(name) or ("property" if name.endswith("property") else None)
        if given is not None:
            found = "classproperty" if {found, given} == {"classmethod", "property"} else given
    return found


def decorator_name(decorator: nodes.Decorator) -> str:
    written = decorator.value.func if type(decorator.value) is nodes.Call else decorator.value
    return last_word(written)


def define_method(run: Run, cls: ClassInfo, function: Function) -> None:
    cls.methods.append(function)
    if function.binding != "function":
        for name in function.node.fields:
            cls.assigners.setdefault(name, []).append(function)
    replaces_getter = any(decorator_name(each) in run.world.idioms.accessors for each in function.node.decorators)
    if not (replaces_getter and function.name in run.scope):
        run.scope[function.name] = Func(function)
        cls.lines[function.name] = function.node.line
