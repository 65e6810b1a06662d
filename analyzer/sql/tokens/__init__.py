"""The token reader: finds tables in SQL that sqlglot does not parse, and the statements inside procedural code.

It is frozen. Fix a wrong table here, but build anything new about queries, such as columns, on `analyzer.sql.parsed`.
"""
