"""Which files are live: those that may run, or tell something what to run."""

import json
import re
from collections.abc import Iterable

from analyzer.mentions.document import Document
from analyzer.mentions.languages import PYTHON, language_of
from analyzer.mentions.notebooks import notebook, without_magic_comments

_NO_TEXT = re.compile(
    r"\.(?:png|jpe?g|gif|ico|webp|bmp|tiff?|svg|psd|ai|eps|pdf|docx?|xls[xm]?|pptx?|od[stp]|mp[34]|webm|ogg|wav|flac|mov"
    r"|woff2?|[ot]tf|eot|zip|gz|tgz|bz2|xz|zst|7z|tar|jar|whl|so|dll|exe|bin|pyc|class|wasm|mo|db|sqlite3?(?<!sql\.sqlite)"
    r"|mmdb|parquet|avro|orc|pkl|pickle|np[yz]|h5|onnx|pem|crt|key)$"
)
_NOT_RUN = re.compile(
    r"\.(?:rst|adoc|asciidoc|org|rtf|pot?|xliff?|css|s[ac]ss|less|map|log|out|patch|diff|snap|pyi|d\.ts|geojson|drawio"
    r"|puml|mmd|dot|dbml|graphqls?|gql|proto|lock|lockb|sum|har)$|[.-]lock\.\w+$|[.-](?:min|bundle|chunk)\.[cm]?js$"
    r"|(?:^|/)(?:npm-shrinkwrap\.json|\.git\w+|\.\w+ignore|codeowners|dfg\.toml|(?:requirements|constraints)[^/]*\.(?:txt|in)"
    r"|(?:openapi|swagger)[^/]*\.(?:json|ya?ml))$"
    r"|(?:^|/)(?:locales?|i18n|translations|changelog\.d|newsfragments|releasenotes|\.changeset|cassettes|__snapshots__)/"
)
_PROSE = re.compile(
    r"\.(?:mdx?|markdown|tex)$|(?:^|/)(?:readme|change(?:s|log)|history|news|release[_-]?notes|upgrad(?:e|ing)|licen[cs]e"
    r"|copying|notice|notes|authors|contribut(?:ing|ors)|todo|install)(?:\.(?:txt|html?|ya?ml))?$"
)
_MANUAL = re.compile(r"(?:^|/)(?:docs?|documentation|man)/")
_SCHEMA_DUMP = re.compile(r"(?:^|/)(?:db/\w*schema\.rb|structure\.sql)$")
_NOT_LIVE_MARKS = (
    *("\n-- PostgreSQL database dump", "\n-- MySQL dump", "\n-- MariaDB dump", "@generated automatically by Diesel"),
    *("ActiveRecord::Schema", "ActiveRecord::Migration", "databaseChangeLog", "\ndown_revision"),
    *("\nopenapi:", "\nswagger:", "\n# dfg-"),
)
_HEAD_LENGTH = 2000


def live_paths(paths: Iterable[str]) -> list[str]:
    """Without binary files, prose, style sheets, lock files and schema dumps, as far as a path tells."""
    return [path for path in paths if _may_be_live(path.lower())]


def _may_be_live(path: str) -> bool:
    if path.endswith(".py"):
        return True
    if _NO_TEXT.search(path) or _NOT_RUN.search(path) or _SCHEMA_DUMP.search(path):
        return False
    language = language_of(path)
    if _PROSE.search(path):
        return language.family == "template" and "templates/" in path and not _MANUAL.search(path)
    return not _MANUAL.search(path) or language is PYTHON or language.family == "sql"


def document_of(path: str, content: bytes) -> Document | None:
    """None if the content is binary, or shows the file to be a dump, a migration or an output of ours."""
    text = content.decode(json.detect_encoding(content), "replace")
    head = f"\n{text[:_HEAD_LENGTH]}"
    if "\0" in head or any(mark in head for mark in _NOT_LIVE_MARKS):
        return None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if path.lower().endswith(".ipynb"):
        return notebook(path, text)
    is_python_script = text.startswith("#!") and "python" in text[:_HEAD_LENGTH].partition("\n")[0]
    return Document(path, without_magic_comments(text), PYTHON if is_python_script else language_of(path))
