"""Tells a file's language from its path, as far as needed to find its comments and strings."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from analyzer.sources import kinds

Family = Literal["code", "script", "sql", "configuration", "template", "data"]
"""In `code` a name is written in quotes. In a `script` or in `configuration` it may stand bare."""


@dataclass(frozen=True)
class Language:
    family: Family
    comments: tuple[str, ...] = ()
    """Regular expressions, as are `strings`. One that is not closed runs to the end of its line or of the file."""
    strings: tuple[str, ...] = ()
    names_symbols: bool = False
    """Whether an identifier may be a table, as with generated bindings or Ruby's `:orders`."""

    @cached_property
    def tokens(self) -> re.Pattern[str]:
        return re.compile("|".join((*self.comments, *self.strings)) or r"\A(?!)", re.DOTALL)

    @cached_property
    def quotes(self) -> frozenset[str]:
        return frozenset(pattern[0] for pattern in self.strings)


def _quoted(quote: str) -> str:
    return rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}"


def _tripled(quote: str) -> str:
    return rf"{quote * 3}(?:[^{quote}\\]++|\\.|{quote}(?!{quote * 2}))*+(?:{quote * 3})?"


def _block(start: str, end: str) -> str:
    return rf"{start}.*?(?:{end}|\Z)"


_QUOTES = (_quoted('"'), _quoted("'"))
_LONG_QUOTES = (_tripled('"'), _tripled("'"), *_QUOTES)
_BACKTICKS = r"`(?:[^`\\]++|\\.)*+`"
# After a space only, and not `#{`: `$#`, a URL's fragment and Ruby's interpolation start no comment.
_HASH = r"#(?<!\S#)(?![{\[])[^\n]*"
_SLASHES = r"//(?<!://)[^\n]*"
_STARS = _block(r"/\*(?<![\w.*}]/\*)", r"\*/")
_DASHES = r"--[^\n]*"
_JINJA = (_block(r"\{#(?![\w-]+\})", r"#\}"), _block(r"\{%-?\s*comment\b", r"endcomment\s*-?%\}"))
_MARKUP = (_block("<!--", "-->"), _block("<%(?:#|--)", "%>"), _block(r"\{\{-? ?(?:!|/\*)", r"\}\}"), *_JINJA)

PYTHON = Language("code", (r"#[^\n]*",), _LONG_QUOTES)
_JAVASCRIPT = Language("code", (_SLASHES, _STARS, _block("<!--", "-->")), (*_QUOTES, _BACKTICKS))
_LIKE_C = Language("code", (_SLASHES, _STARS), (_tripled('"'), *_QUOTES, _BACKTICKS), names_symbols=True)
_SQL = Language("sql", (_DASHES, _STARS, _HASH.replace("[^\\n]*", r"\s[^\n]*"), *_JINJA))
_TEMPLATE = Language("template", (*_MARKUP, r"//(?<!\S//) [^\n]*", _block(r"/\*(?<!\S/\*)", r"\*/")))
_SHELL = Language("script", (_HASH,), _QUOTES)
_CONFIGURATION = Language("configuration", (_HASH, r"//(?<!\S//) [^\n]*", *_JINJA), _QUOTES)

_EXTENSIONS = {
    "py pyw pyx ipynb tac wsgi": PYTHON,
    "js mjs cjs jsx ts mts cts tsx vue svelte astro": _JAVASCRIPT,
    "java kt kts scala sc groovy gradle go rs cs fs c h cc cpp hpp m mm swift dart prisma": _LIKE_C,
    "php": Language("code", (_SLASHES, _STARS, _HASH), _QUOTES, names_symbols=True),
    "rb rake": Language("code", (_HASH, _block("=begin", r"\n=end")), _QUOTES, names_symbols=True),
    "pl pm": Language("code", (_HASH, _block(r"=(?<![^\n]=)(?:pod|head\d)", r"\n=cut")), _QUOTES),
    "ex exs": Language("code", (_HASH, _block(r'@(?:module)?doc (?:~S)?"""', '"""')), _LONG_QUOTES, names_symbols=True),
    "r rmd qmd jl coffee": Language("code", (r"#[^\n]*",), _LONG_QUOTES),
    "lua hs": Language("code", (_block(r"--\[\[", r"\]\]"), _block(r"\{-", r"-\}"), _DASHES), _QUOTES),
    "clj cljs cljc edn lisp el": Language("code", (r";[^\n]*",), (_quoted('"'),), names_symbols=True),
    "erl hrl": Language("code", (r"%[^\n]*",), _QUOTES),
    "vb vbs bas": Language("code", (r"'[^\n]*",), (_quoted('"'),)),
    "sh bash zsh ksh fish mk cron": _SHELL,
    "ps1 psm1": Language("script", (_block("<#", "#>"), _HASH), _QUOTES),
    "bat cmd": Language("script", (r"(?<![^\n])[ \t@]*(?:(?i:rem)\b|::)[^\n]*",), _QUOTES),
    "hql cql ddl dml sqlx ksql pks pkb prc tsql plsql": _SQL,
    "tf tfvars hcl json jsonc json5 jsonnet": Language("configuration", (_HASH, _SLASHES, _STARS), (_quoted('"'),)),
    "ini cfg conf properties": Language("configuration", (_HASH, r";(?<![^\n];)[^\n]*"), _QUOTES),
    "toml": Language("configuration", (_HASH,), _LONG_QUOTES),
    "xml xsl jrxml rdl dtsx ktr twb config": Language("configuration", _MARKUP, (_quoted('"'),)),
    "html htm xhtml njk mako pt twig hbs mustache erb ejs jsp liquid cshtml haml pug mjml": _TEMPLATE,
    "txt csv tsv jsonl ndjson": Language("data", (r"#(?<![^\n]#)[^\n]*",)),
}
_BY_EXTENSION = {extension: language for names, language in _EXTENSIONS.items() for extension in names.split()}
_TEMPLATED = re.compile(r"\.(?:j2|jinja2?|tmpl|tpl|template|in|dist|example|sample)$")
_TEMPLATE_ENDINGS = ("j2", "jinja", "jinja2", "tmpl", "tpl")
_TEMPLATE_FOLDER = re.compile(r"(?:^|/)(?:templates?|jinja2)/")


def language_of(path: str) -> Language:
    """`job.sh.j2` is a shell script, and `page.j2` a template. A file of no known kind is taken for configuration."""
    if kinds.is_sql(path):
        return _SQL
    name = path.rpartition("/")[2].lower()
    inner = _TEMPLATED.sub("", name)
    _, dot, extension = inner.rpartition(".")
    if _TEMPLATE_FOLDER.search(path) and extension in ("txt", "md", "xml", "json", "csv", "tex"):
        return _TEMPLATE
    if extension in ("txt", "md", "tex") and name.endswith(_TEMPLATE_ENDINGS):
        return _TEMPLATE
    if not dot:
        return _TEMPLATE if name.endswith(_TEMPLATE_ENDINGS) else _SHELL
    return _BY_EXTENSION.get(extension, _CONFIGURATION)
