"""Reports the tables that models define to the schema."""

from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import Value
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model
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
