"""The calls that declare a schema: bases, tables and relationships."""

from collections.abc import Callable

from analyzer.evaluate.domain.values import (
    NONE,
    TRUE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Value,
    handle,
    literal,
    sequence,
)
from analyzer.libraries.orm.core.reading import qualified
from analyzer.libraries.orm.sqlalchemy.handles import (
    BASE,
    EXTENSION,
    MENTIONED,
    METADATA,
    PROXY,
    REGISTRY,
    RELATIONSHIP,
    TABLE,
    build,
    of_kind,
)

_RELATIONSHIP_OPTIONS = frozenset(
    {"backref", "back_populates", "lazy", "uselist", "cascade", "cascade_delete", "passive_deletes", "viewonly"}
    | {"foreign_keys", "remote_side", "query_class"}
)


def default_schema(holder: Value | None) -> Value | None:
    """The schema of a `MetaData`, or of the base, registry or extension that was given one."""
    return holder.get("schema") if type(holder) is Handle else None


def table_handle(name: Value, schema: Value | None = None) -> Handle:
    return handle(TABLE, {MENTIONED: qualified(name, schema), "name": name})


def _holder(kind: str, arguments: Arguments, base_keyword: str) -> Handle:
    custom = arguments.get(None, base_keyword)
    fields: dict[str, Value] = {"cls": custom} if type(custom) is Class else {}
    if base := of_kind(custom, BASE):
        fields = dict(base.fields)
    if type(custom) is External and custom.name.endswith(".DeferredReflection"):
        fields["reflected"] = TRUE
    if metaclass := arguments.get(None, "metaclass"):
        fields["metaclass"] = metaclass if type(metaclass) is Class else TRUE
    metadata = arguments.get(None, "metadata") or (custom.info.member("metadata") if type(custom) is Class else None)
    if schema := default_schema(metadata):
        fields["schema"] = schema
    # The extension depends on the parameters of a subclass's constructor that passes its arguments on.
    return handle(kind, fields, arguments.deps if kind == EXTENSION else 0)


def _metadata(arguments: Arguments) -> Handle:
    schema = arguments.get(None, "schema")
    return handle(METADATA, {"schema": schema} if schema else None)


def _relationship(arguments: Arguments) -> Handle:
    if given := of_kind(arguments.get(None, "sa_relationship"), RELATIONSHIP):
        return given
    fields = {name: value for name, value in arguments.keywords if name in _RELATIONSHIP_OPTIONS}
    passed_on = arguments.get(None, "sa_relationship_kwargs")
    for key, value in getattr(passed_on, "entries", ()):
        fields[literal(key) or ""] = value
    if target := arguments.get(0, "argument", "name"):
        fields["argument"] = target
    if secondary := arguments.get(1, "secondary", "link_model"):
        fields["secondary"] = secondary
    return handle(RELATIONSHIP, fields)


def _dynamic_loader(arguments: Arguments) -> Handle:
    return build(RELATIONSHIP, [("lazy", Const("dynamic")), *_relationship(arguments).fields])


def _proxy(arguments: Arguments) -> Handle:
    path = [arguments.get(0, "target_collection") or NONE, arguments.get(1, "attr") or NONE]
    return handle(PROXY, {"path": sequence(path)})


DECLARATIONS: dict[str, Callable[[Arguments], Handle]] = {
    "declarative_base": lambda arguments: _holder(BASE, arguments, "cls"),
    "automap_base": lambda arguments: _holder(BASE, arguments, "cls"),
    "registry": lambda arguments: _holder(REGISTRY, arguments, "cls"),
    "SQLAlchemy": lambda arguments: _holder(EXTENSION, arguments, "model_class"),
    "MetaData": _metadata,
    "relationship": _relationship,
    "Relationship": _relationship,
    "relation": _relationship,
    "backref": _relationship,
    "dynamic_loader": _dynamic_loader,
    "association_proxy": _proxy,
}
