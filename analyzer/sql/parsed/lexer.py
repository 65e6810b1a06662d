"""Turns the splitter's code into tokens for sqlglot's parser.

The splitter has already settled comments, strings, quotes and placeholders. A dialect's own tokenizer would settle them
again, differently (`"a"` is a string in MySQL, and `$x` opens one in PostgreSQL), and takes three times as long.
"""

import re
from functools import cache

import sqlglot
from sqlglot.tokenizer_core import Token, TokenType

# `@`, `#` and `$` count as letters, and so does the star of BigQuery's `logs.events_*`.
_WORD = r"(?<=\.)\w++\*(?![\w(]) | [@#$]*+\w[\w$#@]*+"
_TOKEN = r"""\s*+(?:
    (?:[enr]\s)?(?P<string>'\d+')
  | "(?P<quoted>(?:[^"]|"")*+)" | `(?P<path>[^`]*+)`
  | (?P<number>\d++(?:\.\d++)?+(?:e[-+]?\d++)?+(?![\w$]))
  | (?P<word>(?:{phrases})\b|{word})
  | (?P<operator>{operators}|\S)
)"""


@cache
def _pattern(grammar: sqlglot.Dialect) -> re.Pattern[str]:
    keywords = sorted(grammar.tokenizer_class.KEYWORDS, key=len, reverse=True)
    phrases = "|".join(re.escape(each) for each in keywords if " " in each)
    operators = "|".join(re.escape(each) for each in keywords if re.fullmatch(r"[^\w{}/]+", each))
    return re.compile(_TOKEN.format(phrases=phrases, word=_WORD, operators=operators), re.I | re.X)


def tokenize(code: str, grammar: sqlglot.Dialect) -> list[Token]:
    """The tokens of `code`, whose words stand one space apart. A string's text is its number with the quotes: `'3'`."""
    keywords, marks = grammar.tokenizer_class.KEYWORDS, grammar.tokenizer_class.SINGLE_TOKENS
    tokens: list[Token] = []
    for found in _pattern(grammar).finditer(code):
        group = found.lastgroup or ""
        text = found[group]
        start, end = found.span(group)
        if group == "word":
            kind = keywords.get(text.upper(), TokenType.VAR)
        elif group == "operator":
            kind = keywords.get(text) or marks.get(text, TokenType.UNKNOWN)
        elif group == "number":
            kind = TokenType.NUMBER
        elif group == "string":
            kind = TokenType.STRING
        else:
            kind = TokenType.IDENTIFIER
            # BigQuery quotes a whole path at once.
            *outer, text = text.split(".") if group == "path" else [text.replace('""', '"')]
            for part in outer:
                tokens += [Token(kind, part, 1, start, start, start), Token(TokenType.DOT, ".", 1, start, start, start)]
        tokens.append(Token(kind, text, 1, end, start, end - 1))
    return tokens
