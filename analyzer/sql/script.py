"""Reads a `.sql` file."""

import codecs

from msgspec.structs import replace

from analyzer.sql.branches import variants
from analyzer.sql.ddl.dependencies import with_body_dependencies
from analyzer.sql.dialects import check_dialect, choose_dialect
from analyzer.sql.model import HOLE, Definition, Statement, TableAccess
from analyzer.sql.names import object_name
from analyzer.sql.session import Session
from analyzer.sql.splitter import split
from analyzer.sql.templates import Template

__all__ = ["check_dialect", "read_script"]


def read_script(source: bytes, dialect: str = "", dbt_model: str = "") -> list[Statement]:
    """The statements of a file that access or define something. `dbt_model` is the name that a dbt model writes."""
    encoding = "utf-16" if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = source.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    templates = [Template(each, dbt_model) for each in variants(text)]
    first, *others = (_read(template, dialect) for template in templates)
    statements = _as_model(first, _node(templates[0].this)) if dbt_model else first
    for other in others:
        statements += _further(other, statements)
    for template in templates:
        statements += _unseen_relations(template, statements)
    return with_body_dependencies(sorted(statements, key=lambda statement: statement.line))


def _read(template: Template, dialect: str) -> list[Statement]:
    chosen = choose_dialect(dialect, template.sql)
    statements = Session(chosen).read(split(template.sql, chosen, script=True))
    return [_expanded(statement, template) for statement in statements] if HOLE.search(template.sql) else statements


def _further(statements: list[Statement], known: list[Statement]) -> list[Statement]:
    """What `statements`, from another choice of a template's branches, do that the `known` ones don't."""
    seen = {(each.line, item) for each in known for item in (*each.accesses, *each.definitions)}
    reduced = [
        replace(
            each,
            accesses=tuple(item for item in each.accesses if (each.line, item) not in seen),
            definitions=tuple(item for item in each.definitions if (each.line, item) not in seen),
        )
        for each in statements
    ]
    return [each for each in reduced if each.accesses or each.definitions]


def _node(name: str) -> str:
    return f"db:{object_name(tuple(name.lower().split('.')))}"


def _expanded(statement: Statement, template: Template) -> Statement:
    """Gives a name that a template's loop supplies each of its values."""

    def resources(resource: str) -> list[str]:
        store, _, name = resource.partition(":")
        return [f"{store}:{object_name(tuple(value.split('.')))}" for value in template.expand(name)]

    accesses = [
        replace(access, resource=resource, key=HOLE.sub("*", access.key))
        for access in statement.accesses
        for resource in resources(access.resource)
    ]
    definitions = [
        replace(definition, resource=resource, renamed_to=HOLE.sub("*", definition.renamed_to), target=target)
        for definition in statement.definitions
        for resource in resources(definition.resource)
        for target in (resources(definition.target) if definition.target else [""])
    ]
    return Statement(statement.line, tuple(accesses), tuple(definitions), HOLE.sub("*", statement.within))


def _unseen_relations(template: Template, statements: list[Statement]) -> list[Statement]:
    """Reads of the `ref`s and `source`s that only a macro puts into the SQL, or that a CTE's name hides."""
    seen = {access.resource for statement in statements for access in statement.accesses}
    first_lines = {_node(name): line for line, name in reversed(template.relations)}
    return [
        Statement(line, (TableAccess(node, False, "SELECT"),)) for node, line in first_lines.items() if node not in seen
    ]


def _as_model(statements: list[Statement], node: str) -> list[Statement]:
    """Makes the last statement write a dbt model's table. Hooks and `{% set %}` blocks come before its query."""
    *before, query = statements or [Statement(1)]
    accesses = (TableAccess(node, True, "CREATE"), *query.accesses)
    return [*before, replace(query, accesses=accesses, definitions=(Definition("create", node, "table"),))]
