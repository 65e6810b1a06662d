"""Reports the tables that models define, with their columns and foreign keys, to the schema."""

from msgspec.structs import replace

from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import Value
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import SchemaChange
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Column, Model, Place, place_of
from analyzer.libraries.sql_calls import table_name


def resources(table: Value) -> list[str]:
    """The resources that a table's name may be, leaving out any name with an unknown part."""
    printed = [pattern(spelling) for spelling in spellings(table, settings=True)]
    return [f"db:{name}" for each in printed if "*" not in each and (name := table_name(each)[0])]


def report_tables(catalog: Catalog[Model]) -> None:
    world = catalog.world
    for model, (module, line) in list(catalog.definitions()):
        for resource in resources(model.table):
            world.change_schema(module, line, "create", resource, "model")
            _report_foreign_keys(catalog, model, Resource(resource), Place(module, line))
            if world.with_columns:
                _report_columns(catalog, model, Resource(resource), Place(module, line))
    if world.with_columns:
        # An unmanaged or reflected model defines no table, but breaks like any other when a column of it goes.
        for model in catalog.installed():
            if model.cls and not model.defines_table and not model.stored_in:
                for resource in resources(model.table):
                    _report_columns(catalog, model, Resource(resource), place_of(model.cls))


def _report_columns(catalog: Catalog[Model], model: Model, table: Resource, definition: Place) -> None:
    world = catalog.world
    columns = catalog.table_columns(model)
    if model.partial or not columns:
        columns = [*columns, Column("", UNKNOWN_COLUMN, None)]
    for column in columns:
        module, line = column.place if column.place and column.place.module.tree is world.tree else definition
        resource, field = table.with_column(column.name.strip('"`').lower()), (model.name, column.attribute)
        change = SchemaChange(world.tree.name, module.path, line, "create", resource, "model", kind="column")
        world.add_schema_change(module, replace(change, name=".".join(filter(None, field))))
        if column.primary_key:
            key = replace(change, action="depend", resource=table, kind="table", relation="primary-key")
            world.add_schema_change(module, replace(key, columns=(resource.column,)))


def _report_foreign_keys(catalog: Catalog[Model], model: Model, table: Resource, definition: Place) -> None:
    """A key that is inherited from another repository's class is placed at the model."""
    world = catalog.world
    for column in catalog.table_columns(model):
        module, line = column.place if column.place and column.place.module.tree is world.tree else definition
        key = SchemaChange(world.tree.name, module.path, line, "depend", table, "model", relation="foreign-key")
        for target in resources(column.references) if column.references is not None else ():
            change = replace(key, target=Resource(target), columns=(column.name.lower(),), on_delete=column.on_delete)
            world.add_schema_change(module, change)
