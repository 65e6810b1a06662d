"""Whether a resource's own name stands as a table, key or topic would.

A plain word, such as `events`, needs a reason to count: an SQL keyword, a key like `table:`, or a call that reads or
writes. A name such as `daily_sales` counts as a whole string too, and bare where the language writes names so.
"""

import re
from functools import lru_cache

from analyzer.flows.leads import Access
from analyzer.mentions.code_rules import as_identifier, in_code
from analyzer.mentions.document import Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.names import File, Name, Use
from analyzer.mentions.sql_text import sql_role
from analyzer.mentions.vocabulary import (
    LOOK_BACK,
    NAME_KEYS,
    PROSE_KEYS,
    STORES,
    backwards_from,
    containers_of,
    is_message,
    key_of,
    word_set,
    words_of,
)

_QUALIFIER = re.compile(r"""["'`\[]?\.["'`\]]?([\w${}%-]*)""")
_COMMON_TABLE = re.compile(r"\s+(\w+)\s*(?:,|htiw|evisrucer)", re.IGNORECASE)
_RECEIVER = re.compile(r"""\.(\w++)[\w.]*+(?:[(\[=]| ++(?!,))""")
"""These are matched against the text before a place, read backwards."""
_OPTION = re.compile(r"""(?:\s|["'])--?(t|table|tables|topic|queue|bucket|collection|index)[\s="',]+(?:\w+\.)?\Z""")
_DUMP = re.compile(r"(?:\b(?:mysql|mariadb-)dump +\S[^|>;]*|\s\.dump) \Z")
_JOINED_SCHEMA = re.compile(r"""\b(?:from|join|into|update) ["'] *[+.] *[\w.$()]+ *[+.] *["']\.\Z""", re.IGNORECASE)
_BUCKET_URL = re.compile(r"(?:\b(?:s3[an]?|gs|gcs)://|arn:aws:\w+:[\w*${}:-]*:(?:table/)?)\Z")
_PATH_END = re.compile(r"(?:://|projects/)\S*/\Z")
_AFTER_TABLE = re.compile(
    r"\s+(?:(?:AS|as)\s+\w+|\w{1,3}\s*\Z|(?:\w+\s+)?(?:WHERE|(?:\w+ )?JOIN|SET|ON|USING)\b)|\s*\("
)
_GETTER = re.compile(r"(\w+) *\([^()]*\)[^(){};\n]*\s*[{:]\s*return\Z")
"""A function that only returns the string, whose name then serves as its key: `TableName() string { return`."""
_LIST_OF_NAMES = re.compile(r"[\w.-]+(?:,\s*[\w.-]+)+")
_COMMENT_ON = re.compile(r"\s*comment\s+on\b", re.IGNORECASE)
_DESCRIPTION = re.compile(r"""[\s"'-]*(?:description|summary|help|doc|comment)["']?\s*[:=]""")
_DBT_PROPERTIES = re.compile(r"^(?:models|sources|seeds|snapshots):", re.MULTILINE)
_KEYWORDS = (*word_set("from join into update table tables truncate vacuum analyze copy using only view -t"), ",")
_ALSO_OTHER_THINGS = word_set("entity relation relations")
_SIGNS = ("=", ":", ">", "-", "topic", "queue", "bucket")


def as_resource(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a name that has no variable part."""
    document, text = file.document, file.document.text
    is_plain = name.word.isalpha()
    before, after = text[max(0, word.start - 2) : word.start], text[word.end : word.end + 2]
    if (before[1:] == "-" and before[0].isalnum()) or (after[:1] == "-" and after[1:].isalnum()):
        return None
    start = word.start
    if (
        name.resource.kind == "db"
        and "." in before
        and (qualifier := _QUALIFIER.match(backwards_from(document, start)))
    ):
        schema = name.spelling.rpartition(".")[0].rpartition(".")[2]
        if schema and qualifier[1].replace("_", "").isalnum() and qualifier[1][::-1].lower() != schema:
            return None
        is_plain &= not schema or document.string_at(start) is None
    if name.resource.kind == "db" and (role := sql_role(document, word, is_plain=is_plain)):
        return None if role == "definition" else _in_statement(name, document, word, role)
    if document.language.family == "sql":
        return _in_macro(document, word)
    use = _in_address(name, document, word) or _as_value(name, file, word, is_plain)
    return use if use and (use.strong or name.reach != "unrelated") else None


def may_stand(document: Document, at: int) -> bool:
    """Rules out most places of a plain word: variables, and words of a sentence."""
    before, family = document.text[at - 40 if at > 40 else 0 : at], document.language.family
    if before[-1:].isspace():
        last = before.rstrip().lower()
        return last.endswith(_KEYWORDS) or family == "script" or (family != "code" and last.endswith(_SIGNS))
    return family != "code" or not before.endswith(("(", "{", "self."))


def _in_statement(name: Name, document: Document, word: Span, access: Access) -> Use | None:
    if name.word.lower() in _common_tables(document) or _is_description(document, word):
        return None
    string = document.string_at(word.start)
    if (
        string
        and is_message(document, string)
        and not re.search(r"[A-Z]{4}\W+\Z", document.text_before(word.start)[-20:])
    ):
        return None
    return Use("SQL text names it", access, strong=True)


@lru_cache(maxsize=1)
def _common_tables(document: Document) -> set[str]:
    """The names that a file defines with `WITH name AS (`."""
    backwards = (backwards_from(document, found.start()) for found in re.finditer(r"(?:AS|as)\s*\(", document.text))
    return {found[1][::-1].lower() for text in backwards if (found := _COMMON_TABLE.match(text))}


def _in_macro(document: Document, word: Span) -> Use | None:
    """`{{ ref("orders") }}`, `'orders'::regclass`, or a name that dynamic SQL is built from."""
    before, after = document.line_before(word.start), document.text_after(word.end)
    if not before.endswith(("'", '"')) or not after.startswith(before[-1]):
        return None
    if re.search(r"\b(?:ref|source)\([^()]*\Z", before) and re.match(r".\s*\)", after):
        return Use("a macro is given its name", "read", strong=True)
    is_literal = before[-1] == "'" and (after.startswith("'::regclass") or "_" in document.text[word.start : word.end])
    if not is_literal or "val(" in before or _is_description(document, word):
        return None
    return Use("a string in SQL holds its name")


def _in_address(name: Name, document: Document, word: Span) -> Use | None:
    """`s3://invoices`, `pg_dump -t orders`, or the last part of a queue's URL."""
    before, kind = document.line_before(word.start)[-LOOK_BACK:], name.resource.kind
    if "-" in before and (option := _OPTION.search(before)):
        if option[1] in containers_of(kind) or (option[1] == "t" and kind == "db" and "dump" in before):
            return Use("a command is given its name", strong=True)
    elif kind == "db" and "dump" in before and _DUMP.search(before) and document.line_after(word.end)[:1] in " \"'":
        return Use("a command is given its name", "read", strong=True)
    elif kind == "db" and before.endswith(('".', "'.")) and _JOINED_SCHEMA.search(before):
        return Use("SQL text names it", strong=True)
    elif kind not in ("db", "redis", "task") and _BUCKET_URL.search(before):
        return Use("an address names it", strong=True)
    elif kind not in ("db", "redis", "task") and not name.word.isalpha() and _PATH_END.search(before):
        return Use("an address names it")
    return None


def _as_value(name: Name, file: File, word: Span, is_plain: bool) -> Use | None:
    document, family = file.document, file.document.language.family
    if family == "template":
        return None
    if family == "data":
        cell = re.search(r"""(?:\A|[,;\t])"?\Z""", document.line_before(word.start))
        is_cell = cell and re.match(r'"?(?:[,;\t]|\s*\Z)', document.line_after(word.end))
        is_header = document.line_at(word.start) == 1 and not document.path.endswith(".txt")
        return Use("a list holds its name") if is_cell and not is_plain and not is_header else None
    if document.language is PYTHON and _is_surely_no_value(document, word):
        return None
    string = document.string_at(word.start)
    if family == "code" and string is None:
        return as_identifier(name, document, word, is_plain)
    if string and family != "script" and not _is_whole(name, document, string, word, is_plain):
        return None
    start = string.start if string and family != "script" else _qualified_start(document, word)
    key = key_of(document, start)
    if not key and family == "code" and (bracket := document.bracket_around(start)) and not bracket.chain:
        key = key_of(document, bracket.at) if bracket.sign != "{" else ()
    if not key and family == "code" and (getter := _GETTER.search(document.code_before(start)[-LOOK_BACK:])):
        key = words_of(getter[1])
    containers = containers_of(name.resource.kind) - (_ALSO_OTHER_THINGS if is_plain else frozenset())
    if containers & {*key} and key[-1] in containers | NAME_KEYS and not _declares_for_dbt(document):
        return Use("a setting or an argument names it", strong=True)
    if family == "code" and string:
        return in_code(name, file, string, is_plain, key)
    if is_plain or PROSE_KEYS & {*key} or _declares_for_dbt(document) or not _is_bare_value(document, word, string):
        return None
    if _is_description(document, word):
        return None
    return Use("a script names it" if family == "script" else "configuration names it")


def _is_surely_no_value(document: Document, word: Span) -> bool:
    """A quick test for variables and for words of a sentence, which saves finding the file's strings."""
    before = document.text[max(0, word.start - 100) : word.start].rstrip()
    if attribute := _RECEIVER.match(before[::-1]):
        return STORES.isdisjoint(words_of(attribute[1][::-1])[-1:])
    return not before.endswith(("'", '"', ".", ",", ":"))


def _qualified_start(document: Document, word: Span) -> int:
    before = document.line_before(word.start)
    return word.start - len(before) + len(before.rstrip("abcdefghijklmnopqrstuvwxyz0123456789_.\"'"))


def _is_whole(name: Name, document: Document, string: Span, word: Span, is_plain: bool) -> bool:
    """Whether the string is the name, a list of names, or the end of a statement that starts with the name."""
    before = document.text[max(string.start, word.start - LOOK_BACK) : word.start].lstrip("\"'` \n")
    after = document.text[word.end : min(string.end, word.end + LOOK_BACK)].rstrip("\"'` \n;")
    if name.resource.kind != "db":
        return not before and (not after or (after[0] == "/" and name.resource.kind in ("s3", "gcs")))
    if re.fullmatch(r"(?:[\w${}%-]+[.:]){0,2}", before):
        if not after:
            return not before or name.spelling.lower().endswith(f"{before}{name.word}".lower()) or _is_schema(before)
        if not is_plain and _AFTER_TABLE.match(after):
            return True
    return "," in before + after and bool(_LIST_OF_NAMES.fullmatch(before + name.word + after))


def _is_schema(qualifier: str) -> bool:
    """Whether a table may follow it, though the scan knows that table without one: a default schema, or a variable."""
    return qualifier in ("public.", "dbo.", "main.") or "{" in qualifier or "%" in qualifier


def _declares_for_dbt(document: Document) -> bool:
    """dbt's property files describe tables. What uses them is a model."""
    return document.path.endswith((".yml", ".yaml")) and bool(_DBT_PROPERTIES.search(document.text))


def _is_description(document: Document, word: Span) -> bool:
    """Whether the word is in the prose of SQL's `COMMENT ON`, or of a `description:` of one line or more."""
    if document.language.family == "sql":
        return bool(_COMMENT_ON.match(document.text_before(word.start).rpartition(";\n")[2]))
    if document.language.family != "configuration":
        return False
    *above, line = document.text_before(word.start).split("\n")
    indent = len(line) - len(line.lstrip())
    parent = next((each for each in reversed(above) if each[:indent].strip()), "")
    return bool(_DESCRIPTION.match(line) or (_DESCRIPTION.match(parent) and not parent.rstrip().endswith((":", "{"))))


def _is_bare_value(document: Document, word: Span, string: Span | None) -> bool:
    """Not a word of a sentence, a part of a path, or a variable of a script."""
    before, after = document.line_before(word.start), document.line_after(word.end)
    if before.endswith(("/", "$", "${")) or re.match(r"/|\.\w|=|\(\)", after):
        return False
    if document.language.family == "script":
        return not re.match(r"\s*(?:echo|printf)\b[^|]*\Z|\s*[A-Z][a-z]+ ", before + after)
    if string:
        return not document.path.endswith(".json") or not document.text_after(string.end).lstrip().startswith(":")
    is_command = re.search(r"\b(?:run|command|cmd|script|args|exec\w*)\s*[:=]|\s--?\w", before, re.IGNORECASE)
    return bool(is_command) or not (re.search(r"\w \Z", before) or re.match(r" \w", after))
