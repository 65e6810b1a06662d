"""Reads SQL that a program hands to its driver, or that a log shows."""

from analyzer.sql.ddl.dependencies import with_body_dependencies
from analyzer.sql.dialects import choose_dialect
from analyzer.sql.model import Statement
from analyzer.sql.prose import looks_like_sql
from analyzer.sql.session import Session
from analyzer.sql.splitter import split

__all__ = ["looks_like_sql", "read_sql"]


def read_sql(text: str, dialect: str = "", with_columns: bool = False) -> list[Statement]:
    """The statements of `text` that access or define something. No text makes it raise."""
    chosen = choose_dialect(dialect, text)
    return with_body_dependencies(
        Session(chosen, with_columns=with_columns).read(split(text.replace("\r\n", "\n"), chosen))
    )
