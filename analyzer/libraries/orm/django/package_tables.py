"""The table that an installed application's migrations give a model whose class could not be read."""

import posixpath
from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, literal_text

_PARAMETERS = {
    "CreateModel": ("name", "fields", "options"),
    "AlterModelTable": ("name", "table"),
    "RenameModel": ("old_name", "new_name"),
}


def table_in_migrations(models: ModuleInfo, name: str) -> str:
    """Empty if they leave the model its default name. `models` is the application's module of models."""
    application = models.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[0]
    paths = [path for path in models.tree.paths if posixpath.dirname(path) == f"{application}/migrations"]
    sources = {path: models.tree.read(path) or b"" for path in paths}
    tables: dict[str, str] = {}
    # Migrations are numbered, so their paths give their order.
    for path, source in sources.items():
        is_relevant = any(word in source for word in (b"db_table", b"AlterModelTable", b"RenameModel"))
        for operation, first, given in _operations(models.tree.module(path) if is_relevant else None):
            if operation == "CreateModel" and type(options := given.get("options")) is nodes.Dict:
                entries = dict(zip(map(literal_text, options.keys), map(literal_text, options.values), strict=True))
                tables[first] = entries.get("db_table", "")
            elif operation == "AlterModelTable":
                tables[first] = literal_text(given.get("table"))
            elif operation == "RenameModel":
                tables[literal_text(given.get("new_name")).lower()] = tables.pop(first, "")
    return tables.get(name.lower(), "")


def _operations(node: nodes.Node | None) -> Iterator[tuple[str, str, dict[str | None, nodes.Expr]]]:
    """Each operation that bears on a table's name, with its model in lower case and its arguments."""
    if type(node) is nodes.Call and type(node.func) is nodes.Attribute and node.func.attr in _PARAMETERS:
        names = _PARAMETERS[node.func.attr]
        given: dict[str | None, nodes.Expr] = {each.name: each.value for each in node.keywords}
        given.update(zip(names, node.args, strict=False))
        yield node.func.attr, literal_text(given.get(names[0])).lower(), given
    elif node is not None:
        for child in children(node):
            yield from _operations(child)
