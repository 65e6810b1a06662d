"""The parts of a qualified name, such as `db:sales.orders`."""

from analyzer.flows.resource import Resource

DEFAULT_SCHEMAS = frozenset({"public", "dbo", "main"})


def qualifier(name: Resource) -> str:
    return name.name.rpartition(".")[0]


def last_part(name: str) -> str:
    return name.removeprefix("db:").rpartition(".")[2]


def in_schema(schema: str, name: str) -> Resource:
    """The node of a table in a schema. A default schema is left out."""
    outer, _, last = schema.rpartition(".")
    return Resource.of("db", ".".join(filter(None, (outer if last in DEFAULT_SCHEMAS else schema, name))))


def name_within(schema: Resource, resource: Resource) -> str:
    """What follows the schema in the name of a table that is in it, or nothing."""
    if resource.kind == "db" and resource == in_schema(schema.name, last_part(resource)):
        return last_part(resource)
    return resource.removeprefix(f"{schema}.") if resource.startswith(f"{schema}.") else ""
