"""Pydantic and marshmallow schemas, which read from a row each attribute that they have a field for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    Applied,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Value,
    arguments,
    class_behind,
    handle,
    literal,
    mapping,
    options,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import is_true, last_name, leaves, meta_option, strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, walk, words_in

_VALIDATES = frozenset({"model_validate", "from_orm"})
_ADAPTED = "pydantic.adapter"
_DUMPS = frozenset({"dump", "dumps", "jsonify"})


class _Field(NamedTuple):
    name: str
    attribute: str
    nested: tuple[ClassInfo, ...] = ()
    """The schemas of the rows that it holds."""
    method: str = ""
    """The schema's method that computes it from the row."""
    options: Arguments = NO_ARGUMENTS
    """The `only` and `exclude` that it gives its nested schemas."""


class Serializers(Library):
    def __init__(self, world: World, orms: Sequence[Orm]) -> None:
        super().__init__(world)
        self._orms = orms
        self._fields: dict[ClassInfo, list[_Field]] = {}

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name.startswith("pydantic.") and self.has_models:
            return self._adapt(frame, last_name(callee.name), arguments)
        if type(callee) is Member and callee.name == "validate_python" and type(callee.receiver) is Handle:
            held = callee.receiver.get(_ADAPTED)
            return held and self._adapt(frame, "parse_obj_as", Arguments((held, *arguments.positional)))
        if type(callee) is not Member or callee.name not in (_VALIDATES if type(callee.receiver) is Class else _DUMPS):
            return None
        schema, subject = class_behind(callee.receiver), arguments.get(0, "obj")
        if schema and schema.foreign_bases and subject and self.has_models:
            frame.needs_type(subject)
            self.read(frame, callee.receiver, subject)
        return None

    def _adapt(self, frame: Frame, function: str, given: Arguments) -> Value | None:
        """`TypeAdapter(list[Book])`, and `parse_obj_as(list[Book], rows)`."""
        written, subject = given.get(0, "type", "type_"), given.get(1, "obj")
        if written and function == "TypeAdapter":
            return handle(_ADAPTED, {_ADAPTED: written}, typed=True)
        if written and subject and function == "parse_obj_as":
            frame.needs_type(subject)
            for schema in schemas_in(written):
                self.read(frame, schema, subject)
        return None

    @property
    def has_models(self) -> bool:
        return any(orm.catalog.classes for orm in self._orms)

    def read(self, frame: Frame, schema: Value, subject: Value) -> None:
        """Records what a schema, given as its class or an instance, reads from the rows in a value."""
        made_with = schema.arguments if type(schema) is Instance else None
        if cls := class_behind(schema):
            self._read(frame, cls, subject, set(), made_with or NO_ARGUMENTS)

    def _read(
        self,
        frame: Frame,
        schema: ClassInfo,
        held: Value,
        seen: set[tuple[ClassInfo, ClassInfo, Arguments]],
        made_with: Arguments,
    ) -> None:
        only = [
            path.partition(".")[0] for path in strings(made_with.get(None, "only") or meta_option(schema, "fields"))
        ]
        excluded = strings(made_with.get(None, "exclude")) + strings(meta_option(schema, "exclude"))
        for wrapper in filter(None, (_as_wrapper(each, schema) for each in options(held))):
            for field in self._fields_of(schema):
                for nested in field.nested if (value := wrapper.get(field.attribute)) else ():
                    self._read(frame, nested, value or NONE, seen, field.options)
        for row in rows_in(frame, held):
            orm, model = next(
                ((orm, model) for orm in self._orms if (model := orm.catalog.model(row.cls))), (None, None)
            )
            if orm is None or model is None or (schema, row.cls, made_with) in seen:
                continue
            seen.add((schema, row.cls, made_with))
            has_all = is_true(meta_option(schema, "include_relationships")) or _has_all_by_default(schema)
            names = [each.name for each in orm.relations.of(model)] if has_all else []
            related = [_Field(name, name) for name in names if schema.member(name) is None]
            for field in (*self._fields_of(schema), *related):
                if field.name in excluded or (only and field.name not in only):
                    continue
                if schema is row.cls and orm.relations.get(model, field.attribute):
                    # A SQLModel table that serves as its own schema leaves its relationships out.
                    continue
                if field.method:
                    frame.call(frame.attribute(Instance(schema), field.method), arguments([row]))
                elif row.cls.member(field.attribute) or orm.relations.get(model, field.attribute):
                    value = frame.attribute(row, field.attribute)
                    for nested in field.nested:
                        self._read(frame, nested, value, seen, field.options)

    def _fields_of(self, schema: ClassInfo) -> list[_Field]:
        if schema not in self._fields:
            declared = (each for owner in reversed(schema.mro) for each in self._declared_in(owner))
            found = {each.name: each for each in declared}
            listed = [_Field(name, name) for name in strings(meta_option(schema, "fields")) if name not in found]
            self._fields[schema] = [*found.values(), *listed]
        return self._fields[schema]

    def _declared_in(self, owner: ClassInfo) -> Iterator[_Field]:
        frame = self.world.frame(owner.module, owner.node.line)
        for statement in owner.node.body:
            if type(statement) is not nodes.Assign or type(target := statement.targets[0]) is not nodes.Name:
                continue
            call = statement.value if type(statement.value) is nodes.Call else None
            said = {
                each.name: each.value.value
                for each in (call.keywords if call else ())
                if type(each.value) is nodes.Literal
            }
            attribute = str(said.get("attribute") or said.get("validation_alias") or target.id)
            if statement.annotation is not None:
                typed = leaves(frame.typed(statement.annotation))
                yield _Field(target.id, attribute, tuple(each.cls for each in typed if type(each) is Instance))
            elif call and next(words_in(call), "") == "Method" and call.args:
                yield _Field(target.id, attribute, method=literal(frame.evaluate(call.args[0])) or "")
            elif call and not said.get("load_only"):
                yield _Field(target.id, attribute, tuple(self._nested_in(frame, call)), options=_narrowing(frame, call))

    def _nested_in(self, frame: Frame, node: nodes.Node) -> Iterator[ClassInfo]:
        """The schema of `Nested(X)`, also inside `List(...)`. X is a class, an instance, a name or a lambda."""
        if type(node) is not nodes.Call or next(words_in(node), "") != "Nested" or not node.args:
            yield from (each for child in children(node) for each in self._nested_in(frame, child))
            return
        given = frame.evaluate(node.args[0])
        if cls := class_behind(frame.call(given, NO_ARGUMENTS) if type(given) is Func else given):
            yield cls
        elif name := literal(given):
            yield from (cls for cls in self.world.classes() if cls.name == name.rpartition(".")[2])


def _has_all_by_default(schema: ClassInfo) -> bool:
    """The old `ModelSchema` dumps every relationship, unless a constructor of its own may choose among them."""
    is_old = any(last_name(getattr(base, "name", "")) == "ModelSchema" for base in schema.foreign_bases)
    return is_old and schema.member("__init__") is None


def _narrowing(frame: Frame, field: nodes.Call) -> Arguments:
    """The `only` and `exclude` of `Nested(X, only=...)` or `Nested(X(only=...))`, also inside `List(...)`."""
    found: dict[str, Value] = {}
    for node in walk([field]):
        if type(node) is nodes.Keyword and node.name in ("only", "exclude"):
            found[node.name] = frame.evaluate(node.value)
    return arguments((), found) if found else NO_ARGUMENTS


def _as_wrapper(value: Value, schema: ClassInfo) -> Map | None:
    """A dictionary of a schema's fields, or the keywords that an instance of the schema was made with."""
    if type(value) is Instance and value.cls is schema and value.arguments:
        return mapping((Const(name), held) for name, held in value.arguments.keywords)
    return value if type(value) is Map else None


def schemas_in(written: Value) -> Iterator[Value]:
    """The schemas in `Book`, `list[Book]`, `Book | None` and `Page[Book]`."""
    for each in options(written):
        if type(each) is Applied:
            yield from (inner for parameter in each.parameters for inner in schemas_in(parameter))
        else:
            yield from [each] if type(each) is Map else leaves(each)


def rows_in(frame: Frame, value: Value) -> list[Instance]:
    """The instances that a value is, or that it holds as a list, a query or a relation to many."""
    found = (frame.element(each) if type(each) is Handle else each for each in leaves(value))
    return [row for each in found for row in options(each) if type(row) is Instance]
