"""libcst's parser."""

import libcst as cst
from libcst import native

__all__ = ["cst", "parse_expression", "parse_module"]


def parse_module(text: str) -> cst.Module:
    return native.parse_module(text)


def parse_expression(text: str) -> cst.BaseExpression:
    return native.parse_expression(text)
