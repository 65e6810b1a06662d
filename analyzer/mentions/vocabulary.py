"""The words that tell what a key, a method or a receiver is for, and the key under which a value stands."""

import re
from functools import lru_cache

from analyzer.mentions.document import Document, Span


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CONTAINERS = {
    "db": word_set("table tables tablename tbl dbtable relation relations entity jdbc"),
    "dynamodb": word_set("table tables tablename"),
    "mongo": word_set("collection collections"),
    "es": word_set("index indexes indices"),
    "s3": word_set("bucket buckets"),
    "gcs": word_set("bucket buckets"),
    "redis": word_set("key keys channel stream"),
    "task": word_set("task tasks job"),
}
_CHANNELS = word_set("topic topics queue queues stream streams subject subjects channel exchange destination")
READING = word_set(
    "select query fetch fetchall scan read find lookup count dump export subscribe consume listen from join"
)
WRITING = word_set("insert upsert delete truncate put write save publish produce enqueue into")
TOUCHING = word_set("load update copy ref source knex")
ON_RESOURCES = word_set("knex from from_ into publish subscribe produce consume insert upsert truncate scan")
OF_ROWS = word_set("all one many row rows record records from into to")
TELEMETRY = word_set("logger tracer meter span metric counter gauge histogram timer timing incr increment tag")
STORES = word_set(
    "db database conn connection cursor client store storage warehouse dao repo repository orm knex prisma supabase "
    "redis cache bus broker producer consumer spark tables classes"
)
MESSAGES = re.compile(
    r"_|print|puts|echo|debug|info|warn(?:ing)?|error|exception|critical|log|gettext\w*|flash|\w*(?:Error|Exception)"
)
ON_ANY_VALUE = word_set(
    "get pop setdefault getattr setattr hasattr delattr startswith endswith url_for reverse redirect render "
    "render_template Blueprint getLogger add_argument option argument require import getElementById querySelector "
    "querySelectorAll addEventListener labels select_related prefetch_related"
)
PROSE_KEYS = word_set("description help doc docs comment summary title label message msg verbose text")
FIELD_KEYS = word_set("field fields column columns col cols retcol retcols exclude required properties type package")
TABLE_LIKE = word_set("source sources target destination dest input output dataset view")
NAME_KEYS = word_set("name names id list include whitelist")

LOOK_BACK = 300
_KEY = re.compile(r"""(?:\s*+,[\w."'-]++)*+[\s\[({]*+(?:>=|=:|=(?:[\w \[\]]*+:)?|:|>)\s*+["'\]]*+([\w.-]++)""")
_KEY_OF_LIST = re.compile(r"(?:[ \t]*+:eman)?[ \t]*+-[ \t]*+\n(?:[^\n]*-[ \t]*+\n)*+[ \t]*+:([\w-]++)")
"""Both are matched against the text before a place, read backwards."""
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=4096)
def words_of(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(identifier))


def containers_of(kind: str) -> frozenset[str]:
    """A queue or a topic may also stand under the name of its broker, as in `sns: orders`."""
    return _CONTAINERS.get(kind) or _CHANNELS | {kind}


def key_of(document: Document, start: int) -> tuple[str, ...]:
    """The words of the key, keyword or variable that is given the value at `start`."""
    backwards = backwards_from(document, start).lstrip("frb")
    found = _KEY_OF_LIST.match(backwards) if document.language.family == "configuration" else None
    found = found or _KEY.match(backwards)
    if found is None:
        return ("table",) if document.path.endswith(".ex") and backwards.startswith(" amehcs") else ()
    key = found[1][::-1]
    return words_of(key.rpartition(".")[2] if document.language.family == "code" else key)


def backwards_from(document: Document, at: int) -> str:
    return document.text[max(0, at - LOOK_BACK) : at][::-1]


def is_message(document: Document, string: Span) -> bool:
    bracket = document.bracket_around(string.start)
    return bool(bracket and MESSAGES.fullmatch(bracket.callee)) or bool(PROSE_KEYS & {*key_of(document, string.start)})
