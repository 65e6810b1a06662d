"""Finds the columns of types that users define, such as enums. `DROP TYPE ... CASCADE` drops those columns."""

from collections.abc import Iterator, Sequence

from analyzer.sql.ddl.namespaces import drops_dependents
from analyzer.sql.model import Definition
from analyzer.sql.names import object_name
from analyzer.sql.tokens.terms import Term, at, keywords, listed, skip

_BEFORE_NAME = keywords("IF EXISTS")
_BUILT_IN = keywords(
    """BIGINT BIGSERIAL BINARY BIT BLOB BOOL BOOLEAN BYTEA CHAR CHARACTER CIDR CLOB DATE DATETIME DECIMAL DOUBLE ENUM
    FLOAT FLOAT4 FLOAT8 FLOAT64 INET INT INT2 INT4 INT8 INT64 INTEGER INTERVAL JSON JSONB LONGBLOB LONGTEXT MEDIUMINT
    MEDIUMTEXT NCHAR NUMBER NUMERIC NVARCHAR REAL SERIAL SMALLINT SMALLSERIAL STRING TEXT TIME TIMESTAMP TIMESTAMPTZ
    TINYINT TSVECTOR UUID VARBINARY VARCHAR VARCHAR2 AS CHECK DEFAULT NOT NULL PRIMARY REFERENCES UNIQUE"""
)


def column_type(column: str, type: Term, *, replaces: bool = False) -> Iterator[Definition]:
    """`column` is a node. A built-in type is recorded only where it `replaces` another, by an empty name."""
    name = "" if type.word in _BUILT_IN else "".join(type.parts[-1:])
    if name or replaces:
        yield Definition("depend", column, "column", relation="type", name=name)


def changed_types(terms: Sequence[Term]) -> Iterator[Definition]:
    """The types and domains that a statement renames, or drops with CASCADE. Without that, a type in use stays."""
    if at(terms, 1).word not in ("TYPE", "DOMAIN"):
        return
    rest = terms[skip(terms, 2, _BEFORE_NAME) :]
    names = [f"db:{object_name(item[0].parts)}" for item in listed(rest) if at(item, 0).parts]
    if terms[0].word == "DROP" and drops_dependents(terms):
        yield from (Definition("drop", name, "column", relation="type", cascade=True) for name in names)
    elif names and (at(rest, 1).word, at(rest, 2).word) == ("RENAME", "TO") and at(rest, 3).parts:
        yield Definition("rename", names[0], "column", f"db:{object_name(rest[3].parts)}", relation="type")
