"""Statements about schemas, databases and sequences, and those that choose the schema of unqualified names."""

from collections.abc import Iterator, Sequence

from analyzer.sql.effects import Effects
from analyzer.sql.model import Definition
from analyzer.sql.names import Name, object_name
from analyzer.sql.tokens.terms import GROUP, STRING, Term, at, find, keywords, listed, skip

_BEFORE_OBJECT = keywords("OR REPLACE TEMP TEMPORARY UNLOGGED TRANSIENT")
_BEFORE_NAME = keywords("IF NOT EXISTS AUTHORIZATION")
_BEFORE_SETTING = keywords("ALTER SET SESSION LOCAL")
_HOLD_NO_TABLES = ("$user", "pg_catalog", "pg_temp")


def schemas_and_sequences(terms: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    """What a CREATE, DROP or ALTER does to them. A database counts as a schema: both qualify a table's name."""
    verb, index = terms[0].word, skip(terms, 1, _BEFORE_OBJECT)
    is_sequence = at(terms, index).word == "SEQUENCE"
    # In Oracle, a user is a schema.
    drops_a_user = (verb, at(terms, index).word, terms[-1].word) == ("DROP", "USER", "CASCADE")
    if not is_sequence and not drops_a_user and at(terms, index).word not in ("SCHEMA", "DATABASE"):
        return
    rest = terms[skip(terms, index + 1, _BEFORE_NAME) :]
    if verb == "ALTER" and at(rest, 1).word == "TRANSFER":
        yield from _transferred(rest, effects)
        return
    new = at(rest, 3).parts if verb == "ALTER" and at(rest, 1).word == "RENAME" else ()
    for item in listed(rest) if verb == "DROP" else [rest]:
        name = at(item, 0).parts
        if is_sequence:
            name = effects.qualified(name, creates=verb == "CREATE")
        if not name:
            continue
        change = Definition("create", _node(name), "sequence" if is_sequence else "schema")
        if new:
            yield Definition("rename", change.resource, change.kind, _node(name[:-1] + new if len(new) == 1 else new))
        elif verb != "ALTER":
            yield change if verb == "CREATE" else Definition("drop", change.resource, change.kind)


def _transferred(terms: Sequence[Term], effects: Effects) -> Iterator[Definition]:
    """T-SQL's `ALTER SCHEMA archive TRANSFER OBJECT::sales.orders`, from the schema's name on."""
    table = terms[-1].parts
    old, new = effects.node(table), effects.node((*terms[0].parts, *table[-1:]))
    if old and new and (len(terms) == 3 or at(terms, 2).word == "OBJECT"):
        yield Definition("rename", old, "table", new)


def renamed_routine(terms: Sequence[Term], name: Name, effects: Effects) -> Iterator[Definition]:
    """`ALTER FUNCTION total() RENAME TO sum_up`."""
    if at(terms, len(terms) - 3).word == "RENAME" and (new := terms[-1].parts):
        name = effects.qualified(name, creates=False)
        yield Definition("rename", _node(name), "routine", _node(name[:-1] + new))


def _node(name: Name) -> str:
    return f"db:{object_name(name)}"


def search_path_set_by(terms: Sequence[Term]) -> Name | None:
    """The schemas that a statement makes unqualified names mean, in order. None if it is no such statement."""
    verb = terms[0].word
    if verb == "RESET":
        return () if at(terms, 1).word in ("SEARCH_PATH", "ALL") else None
    if verb == "USE":
        return at(terms, 2).parts[-1:] if at(terms, 1).word == "SCHEMA" else None
    if verb == "SELECT" and at(terms, 1).parts[-1:] == ("set_config",) and at(terms, 2).word == GROUP:
        given = [at(each, 0) for each in listed(terms[2].inner)]
        return _schemas_in(given[1:2]) if at(given, 0).text.lower() == "search_path" else None
    setting = skip(terms, 0, _BEFORE_SETTING)
    if verb not in ("SET", "ALTER") or "SET" not in (verb, at(terms, 2).word):
        return None
    if at(terms, setting).word not in ("SEARCH_PATH", "CURRENT_SCHEMA", "SCHEMA"):
        return None
    return _schemas_in(terms[skip(terms, setting + 1, keywords("TO =")) :])


def _schemas_in(values: Sequence[Term]) -> Name:
    texts = [each.text.lower() if each.word == STRING else "".join(each.parts) for each in values]
    schemas = [schema.strip('" ') for text in texts for schema in text.split(",")]
    return tuple(each for each in schemas if each and each != "default" and each not in _HOLD_NO_TABLES)


def database_used_by(terms: Sequence[Term]) -> str:
    """The database of `USE shop`, or nothing."""
    if terms[0].word != "USE" or at(terms, 1).word in ("ROLE", "WAREHOUSE", "SECONDARY"):
        return ""
    return ".".join(at(terms, skip(terms, 1, keywords("DATABASE CATALOG"))).parts)


def drops_dependents(terms: Sequence[Term]) -> bool:
    """Whether a DROP says CASCADE. Oracle's `CASCADE CONSTRAINTS` drops no views."""
    index = find(terms, "CASCADE", start=3)
    return index < len(terms) and at(terms, index + 1).word != "CONSTRAINTS"
