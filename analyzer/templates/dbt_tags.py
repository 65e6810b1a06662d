"""Teaches Jinja's parser the block tags that dbt adds."""

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser


class DbtTags(Extension):
    """Each block becomes a macro whose name starts with its tag and a space: `snapshot orders_history`."""

    tags = {"snapshot", "test", "data_test", "materialization", "docs"}  # noqa: RUF012 - Jinja's own attribute

    def parse(self, parser: Parser) -> nodes.Node:
        tag = next(parser.stream)
        name = parser.stream.expect("name").value
        while parser.stream.current.type not in ("block_end", "eof"):
            next(parser.stream)
        body = parser.parse_statements((f"name:end{tag.value}",), drop_needle=True)
        return nodes.Macro(f"{tag.value} {name}", [], [], body, lineno=tag.lineno)
