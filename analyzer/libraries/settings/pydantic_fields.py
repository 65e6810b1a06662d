"""What a pydantic settings class declares of a field: its environment variables and its default."""

from msgspec import Struct

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import NO_ARGUMENTS, Class, External, Func, Instance, Value, literal, options
from analyzer.evaluate.library import Frame, World
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_BASES = frozenset(
    f"{package}.BaseSettings"
    for package in ("pydantic_settings", "pydantic_settings.main", "pydantic", "pydantic.v1", "pydantic.env_settings")
)
_ALIASES = ("validation_alias", "env", "alias")


class Field(Struct, frozen=True):
    variables: list[str]
    default: Value | None
    model: ClassInfo | None
    """The class of a field that holds further fields."""


def reads_environment(cls: ClassInfo) -> bool:
    return any(type(base) is External and base.name in _BASES for base in cls.foreign_bases)


def is_field(cls: ClassInfo, name: str) -> bool:
    if name.startswith("_") or name == "model_config" or any(name in each.assigners for each in cls.mro):
        return False
    member = cls.member(name)
    if member is None:
        return any(name in each.annotations for each in cls.mro)
    return type(member) not in (Func, Class) and any(_assignment(each, name) for each in cls.mro)


def field(world: World, cls: ClassInfo, name: str) -> Field:
    variables = [(literal(option(world, cls, "env_prefix")) or "") + name]
    owner, statement = next(((each, found) for each in cls.mro if (found := _assignment(each, name))), (cls, None))
    if statement is None:
        return Field([variables[0].upper()], None, None)
    frame = world.frame(owner.module, statement.line)
    default = owner.members.get(name)
    if declaration := _field_call(statement):
        given = {keyword.name: keyword.value for keyword in declaration.keywords}
        alias = next((given[key] for key in _ALIASES if key in given), None)
        variables = (_aliases(frame, alias) if alias else []) or variables
        if expression := declaration.args[0] if declaration.args else given.get("default"):
            default = frame.evaluate(expression)
        elif "default_factory" in given:
            default = frame.call(frame.evaluate(given["default_factory"]), NO_ARGUMENTS)
        elif declaration is statement.value:
            default = None
    typed = frame.typed(statement.annotation) if statement.annotation else default
    models = [each.cls for each in options(typed) if type(each) is Instance and not each.cls.is_enum] if typed else []
    return Field([variable.upper() for variable in variables], default, next(iter(models), None))


def option(world: World, cls: ClassInfo, name: str) -> Value | None:
    """From `model_config`, an inner `class Config`, or the keywords of the class."""
    for each in cls.mro:
        inner = each.members.get("Config")
        found = each.keywords.get(name) or (inner.info.member(name) if type(inner) is Class else None)
        statement = _assignment(each, "model_config")
        if statement and (expression := _entry(statement.value, name)):
            return world.frame(each.module, statement.line).evaluate(expression)
        if found is not None:
            return found
    return None


def _entry(table: nodes.Expr | None, name: str) -> nodes.Expr | None:
    if type(table) is nodes.Call:
        return next((keyword.value for keyword in table.keywords if keyword.name == name), None)
    pairs = zip(table.keys, table.values, strict=True) if type(table) is nodes.Dict else ()
    return next((value for key, value in pairs if type(key) is nodes.Literal and key.value == name), None)


def _assignment(cls: ClassInfo, name: str) -> nodes.Assign | None:
    for statement in reversed(cls.node.body):
        target = statement.targets[0] if type(statement) is nodes.Assign else None
        if type(statement) is nodes.Assign and type(target) is nodes.Name and target.id == name:
            return statement
    return None


def _field_call(statement: nodes.Assign) -> nodes.Call | None:
    """`name: str = Field(...)` or `name: Annotated[str, Field(...)]`."""
    annotation = statement.annotation
    index = annotation.index if type(annotation) is nodes.Subscript else None
    for each in (statement.value, *(index.items if type(index) is nodes.Sequence else ())):
        if type(each) is nodes.Call and last_word(each.func) == "Field":
            return each
    return None


def _aliases(frame: Frame, alias: nodes.Expr) -> list[str]:
    """One name, a list of them, or `AliasChoices(...)`."""
    choices = alias.args if type(alias) is nodes.Call else alias.items if type(alias) is nodes.Sequence else [alias]
    return [name for choice in choices if (name := literal(frame.evaluate(choice)))]
