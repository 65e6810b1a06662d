"""Reads a `.sql` file."""

import codecs

from msgspec.structs import replace

from analyzer.sql.dialects import check_dialect, choose_dialect
from analyzer.sql.model import Access, Definition, Statement
from analyzer.sql.names import object_name
from analyzer.sql.session import Session
from analyzer.sql.splitter import split
from analyzer.sql.templates import Template

__all__ = ["check_dialect", "read_script"]


def read_script(source: bytes, dialect: str = "", dbt_model: str = "") -> list[Statement]:
    """The statements of a file that access or define something. `dbt_model` is the name that a dbt model writes."""
    encoding = "utf-16" if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = source.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    template = Template(text, dbt_model)
    chosen = choose_dialect(dialect, text)
    statements = Session(chosen).read(split(template.sql, chosen, script=True))
    statements += _unseen_relations(template, statements)
    statements.sort(key=lambda statement: statement.line)
    return _as_model(statements, dbt_model) if dbt_model else statements


def _unseen_relations(template: Template, statements: list[Statement]) -> list[Statement]:
    """Reads of the `ref`s and `source`s that only a macro or a loop puts into the SQL."""
    seen = {access.resource for statement in statements for access in statement.accesses}
    unseen = []
    for line, name in template.relations:
        node = f"db:{object_name(tuple(name.lower().split('.')))}"
        if node not in seen:
            seen.add(node)
            unseen.append(Statement(line, (Access(node, False, "SELECT"),)))
    return unseen


def _as_model(statements: list[Statement], name: str) -> list[Statement]:
    node = f"db:{object_name(tuple(name.lower().split('.')))}"
    first, *rest = statements or [Statement(1)]
    accesses = (Access(node, True, "CREATE"), *first.accesses)
    return [replace(first, accesses=accesses, definitions=(Definition("create", node, "table"),)), *rest]
