"""Reads a `.sql` file."""

import codecs
from collections.abc import Mapping

from analyzer.sql.ddl.dependencies import with_body_dependencies
from analyzer.sql.dialects import check_dialect
from analyzer.sql.model import Statement
from analyzer.sql.templates import read_template

__all__ = ["check_dialect", "read_script"]


def read_script(
    source: bytes, dialect: str = "", variables: Mapping[str, object] | None = None, with_columns: bool = False
) -> list[Statement]:
    """The statements of a file that access or define something. `variables` are plain data for its Jinja, if any."""
    encoding = "utf-16" if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    text = source.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    statements = read_template(text, dialect, variables or {}, with_columns)
    return with_body_dependencies(sorted(statements, key=lambda statement: statement.line))
