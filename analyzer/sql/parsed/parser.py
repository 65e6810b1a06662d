"""Runs sqlglot's parser on one statement, quietly and with bounded work."""

import logging
from contextvars import ContextVar
from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from analyzer import limits
from analyzer.sql.dialects import Dialect
from analyzer.sql.parsed.lexer import tokenize

# PostgreSQL's grammar accepts the most of what programs write. Redshift's takes `JOIN a.b` for a column of `a` even
# where `a` is a schema.
_GRAMMARS = {"": "postgres", "redshift": "postgres", "db2": ""}

_parsing = ContextVar("parsing", default=False)
# sqlglot logs a warning for each statement that it does not know. Those of its other users in the process still pass.
logging.getLogger("sqlglot").addFilter(lambda _: not _parsing.get())


@cache
def grammar_of(dialect: Dialect) -> sqlglot.Dialect:
    """The sqlglot dialect that parses ours."""
    return sqlglot.Dialect.get_or_raise(_GRAMMARS.get(dialect.name, dialect.name))


def parse(code: str, dialect: Dialect) -> exp.Expr | None:
    """The tree of one statement of the splitter's code, or None. Holes and placeholders are identifiers in it."""
    grammar = grammar_of(dialect)
    tokens = tokenize(code, grammar)
    if _nests_too_deeply(tokens, grammar):
        return None
    # The count includes the nodes that backtracking throws away, so it bounds the parser's time.
    parser = grammar.parser(max_nodes=limits.SQL_PARSER_NODES * len(tokens))
    before = _parsing.set(True)
    try:
        (tree,) = parser.parse(tokens, code)
    except MemoryError:
        raise
    except Exception:
        # Besides ParseError, sqlglot's function builders raise IndexError, TypeError and others on odd arguments.
        return None
    finally:
        _parsing.reset(before)
    return tree


def _nests_too_deeply(tokens: list[Token], grammar: sqlglot.Dialect) -> bool:
    """Each level costs about 25 of Python's frames. One like `STRUCT(` counts four times, since the parser tries it as
    a type and then as a call, which doubles its time at each level without building any node."""
    tried_twice = grammar.parser_class.NESTED_TYPE_TOKENS
    depths, before = [0], TokenType.VAR
    for token in tokens:
        kind = token.token_type
        if kind is TokenType.L_PAREN or kind is TokenType.CASE:
            depths.append(depths[-1] + (4 if before in tried_twice else 1))
            if depths[-1] > limits.SQL_PARSER_NESTING:
                return True
        elif (kind is TokenType.R_PAREN or kind is TokenType.END) and len(depths) > 1:
            depths.pop()
        before = kind
    return False
