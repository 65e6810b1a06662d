"""Whether a resource's own name stands as a table, key or topic would.

A plain word, such as `events`, needs a reason to count: an SQL keyword, a key like `table:`, or a call that reads or
writes. A name such as `daily_sales` counts as a whole string too, and bare where the language writes names so.
"""

import re
from functools import lru_cache

from analyzer.flows.leads import Access
from analyzer.mentions.document import Bracket, Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.model_rules import DECLARING
from analyzer.mentions.names import File, Name, Use
from analyzer.mentions.sql_text import sql_role


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CONTAINERS = {
    "db": _set("table tables tablename tbl dbtable relation relations"),
    "dynamodb": _set("table tables tablename"),
    "mongo": _set("collection collections"),
    "es": _set("index indexes indices"),
    "s3": _set("bucket buckets"),
    "gcs": _set("bucket buckets"),
    "redis": _set("key keys channel stream"),
    "task": _set("task tasks job"),
}
_CHANNELS = _set("topic topics queue queues stream streams subject subjects channel exchange destination")
_READING = _set(
    "select query fetch fetchall scan read find lookup count dump export subscribe consume listen from join"
)
_WRITING = _set("insert upsert delete truncate put write save publish produce enqueue into")
_TOUCHING = _set("load update copy ref source knex")
_ON_RESOURCES = _set("knex from from_ into publish subscribe produce consume insert upsert truncate scan")
_OF_ROWS = _set("all one many row rows record records from into to")
_STORES = _set(
    "db database conn connection cursor client store storage warehouse dao repo repository orm knex prisma supabase "
    "redis cache bus broker producer consumer spark tables classes"
)
_MESSAGES = re.compile(
    r"_|print|puts|echo|debug|info|warn(?:ing)?|error|exception|critical|log|gettext\w*|flash|\w*(?:Error|Exception)"
)
_ON_ANY_VALUE = _set(
    "get pop setdefault getattr setattr hasattr delattr startswith endswith url_for reverse redirect render "
    "render_template Blueprint getLogger add_argument option argument require import getElementById querySelector "
    "querySelectorAll addEventListener labels select_related prefetch_related"
)
_PROSE_KEYS = _set("description help doc docs comment summary title label message msg verbose text")
_FIELD_KEYS = _set("field fields column columns col cols retcol retcols exclude required properties type package")
_TABLE_LIKE = _set("source sources target destination dest input output dataset view")
_NAME_KEYS = _set("name names id")

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_QUALIFIER = re.compile(r"""["'`\[]?\.["'`\]]?([\w${}%-]*)""")
"""Like `_KEY` and `_KEY_OF_LIST`, it is matched against the text before a place, read backwards."""
_KEY = re.compile(r"""(?:\s*+,[\w."'-]++)*+[\s\[({]*+(?:>=|=:|=(?:[\w \[\]]*+:)?|:|>)\s*+["'\]]*+([\w-]++)""")
_KEY_OF_LIST = re.compile(r"(?:[ \t]*+:eman)?[ \t]*+-[ \t]*+\n(?:[^\n]*-[ \t]*+\n)*+[ \t]*+:([\w-]++)")
_COMMON_TABLE = re.compile(r"\s+(\w+)\s*(?:,|htiw|evisrucer)", re.IGNORECASE)
_OPTION = re.compile(r"""(?:\s|["'])--?(t|table|tables|topic|queue|bucket|collection|index)[\s="',]+(?:\w+\.)?\Z""")
_BUCKET_URL = re.compile(r"(?:\b(?:s3[an]?|gs|gcs)://|arn:aws:\w+:[\w*${}:-]*:(?:table/)?)\Z")
_PATH_END = re.compile(r"(?:://|projects/)\S*/\Z")
_AFTER_TABLE = re.compile(
    r"\s+(?:(?:AS|as)\s+\w+|\w{1,3}\s*\Z|(?:\w+\s+)?(?:WHERE|(?:\w+ )?JOIN|SET|ON|USING)\b)|\s*\("
)
_LIST_OF_NAMES = re.compile(r"[\w.-]+(?:,\s*[\w.-]+)+")
_COMPARED = re.compile(r" *(?:[=!]=|(?:not )?in\b)")
_METHOD = re.compile(r"\.(\w+)\(")
_DBT_PROPERTIES = re.compile(r"^(?:models|sources|seeds|snapshots):", re.MULTILINE)
_LEADING = (*_set("from join into update table tables truncate copy using only view topic queue bucket -t"), *",=:>-")
_LOOK_BACK = 300


@lru_cache(maxsize=4096)
def _words(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORDS.findall(identifier))


def as_resource(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a name that has no variable part."""
    document, text = file.document, file.document.text
    is_plain = name.word.isalpha()
    before, after = text[max(0, word.start - 2) : word.start], text[word.end : word.end + 2]
    if is_plain and not _may_stand(document, word):
        return None
    if (before[1:] == "-" and before[0].isalnum()) or (after[:1] == "-" and after[1:].isalnum()):
        return None
    start = word.start
    if name.resource.kind == "db" and "." in before and (qualifier := _QUALIFIER.match(_backwards(document, start))):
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


def _may_stand(document: Document, word: Span) -> bool:
    """A quick test that rules out most places of a plain word: variables, and words of a sentence."""
    before = document.text[max(0, word.start - 40) : word.start]
    if before[-1:].isspace():
        if document.language.family == "code" and before.rstrip()[-1:] in "=:>-":
            return False
        return before.rstrip().lower().endswith(_LEADING)
    if before[-1:] == "." and document.language is PYTHON and before[-2:-1].isalnum():
        return not before.endswith("self.")
    return before[-1:] != "(" or document.language.family != "code"


def _in_statement(name: Name, document: Document, word: Span, access: Access) -> Use | None:
    if name.word.lower() in _common_tables(document):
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
    backwards = (_backwards(document, found.start()) for found in re.finditer(r"(?:AS|as) \(", document.text))
    return {found[1][::-1].lower() for text in backwards if (found := _COMMON_TABLE.match(text))}


def _in_macro(document: Document, word: Span) -> Use | None:
    """`{{ ref("orders") }}`, `'orders'::regclass`, or a name that dynamic SQL is built from."""
    before, after = document.line_before(word.start), document.text_after(word.end)
    if not before.endswith(("'", '"')) or not after.startswith(before[-1]):
        return None
    if re.search(r"\b(?:ref|source)\([^()]*\Z", before) and re.match(r".\s*\)", after):
        return Use("a macro is given its name", "read", strong=True)
    is_literal = before[-1] == "'" and (after.startswith("'::regclass") or "_" in document.text[word.start : word.end])
    return Use("a string in SQL holds its name") if is_literal and "val(" not in before else None


def _in_address(name: Name, document: Document, word: Span) -> Use | None:
    """`s3://invoices`, `pg_dump -t orders`, or the last part of a queue's URL."""
    before, kind = document.line_before(word.start)[-_LOOK_BACK:], name.resource.kind
    if "-" in before and (option := _OPTION.search(before)):
        if option[1] in _containers(kind) or (option[1] == "t" and kind == "db" and "dump" in before):
            return Use("a command is given its name", strong=True)
    elif kind not in ("db", "redis", "task") and _BUCKET_URL.search(before):
        return Use("an address names it", strong=True)
    elif kind not in ("db", "redis", "task") and not name.word.isalpha() and _PATH_END.search(before):
        return Use("an address names it")
    return None


def _containers(kind: str) -> frozenset[str]:
    return _CONTAINERS.get(kind, _CHANNELS)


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
        return _as_identifier(name, document, word, is_plain)
    if string and family != "script" and not _is_whole(name, document, string, word, is_plain):
        return None
    start = string.start if string and family != "script" else _qualified_start(document, word)
    key = _key_of(document, start)
    if not key and family == "code" and (bracket := document.bracket_around(start)) and not bracket.chain:
        key = _key_of(document, bracket.at) if bracket.sign != "{" else ()
    containers = _containers(name.resource.kind)
    if containers & {*key} and key[-1] in containers | _NAME_KEYS and not _declares_for_dbt(document):
        return Use("a setting or an argument names it", strong=True)
    if family == "code" and string:
        return _in_code(name, file, string, is_plain, key)
    if is_plain or _PROSE_KEYS & {*key} or _declares_for_dbt(document) or not _is_bare_value(document, word, string):
        return None
    return Use("a script names it" if family == "script" else "configuration names it")


def _is_surely_no_value(document: Document, word: Span) -> bool:
    """A quick test for variables and for words of a sentence, which saves finding the file's strings."""
    before = document.text[max(0, word.start - 20) : word.start].rstrip()
    return not before.endswith(("'", '"', ".", ",", ":")) or before.endswith("self.")


def _qualified_start(document: Document, word: Span) -> int:
    before = document.line_before(word.start)
    return word.start - len(before) + len(before.rstrip("abcdefghijklmnopqrstuvwxyz0123456789_.\"'"))


def _is_whole(name: Name, document: Document, string: Span, word: Span, is_plain: bool) -> bool:
    """Whether the string is the name, a list of names, or the end of a statement that starts with the name."""
    before = document.text[max(string.start, word.start - _LOOK_BACK) : word.start].lstrip("\"'` \n")
    after = document.text[word.end : min(string.end, word.end + _LOOK_BACK)].rstrip("\"'` \n;")
    if name.resource.kind != "db":
        return not before and (not after or (after[0] == "/" and name.resource.kind in ("s3", "gcs")))
    if re.fullmatch(r"(?:[\w${}%-]+[.:]){0,2}", before):
        if not after:
            return not before or name.spelling.lower().endswith(f"{before}{name.word}".lower()) or _is_schema(before)
        if not is_plain and _AFTER_TABLE.match(after):
            return True
    return not is_plain and "," in before + after and bool(_LIST_OF_NAMES.fullmatch(before + name.word + after))


def _is_schema(qualifier: str) -> bool:
    """Whether a table may follow it, though the scan knows that table without one: a default schema, or a variable."""
    return qualifier in ("public.", "dbo.", "main.") or "{" in qualifier or "%" in qualifier


def _key_of(document: Document, start: int) -> tuple[str, ...]:
    """The words of the key, keyword or variable that is given the value at `start`."""
    backwards = _backwards(document, start).lstrip("frb")
    found = _KEY_OF_LIST.match(backwards) if document.language.family == "configuration" else None
    found = found or _KEY.match(backwards)
    return _words(found[1][::-1]) if found else ()


def _backwards(document: Document, at: int) -> str:
    return document.text[max(0, at - _LOOK_BACK) : at][::-1]


def _declares_for_dbt(document: Document) -> bool:
    """dbt's property files describe tables. What uses them is a model."""
    return document.path.endswith((".yml", ".yaml")) and bool(_DBT_PROPERTIES.search(document.text))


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


def is_message(document: Document, string: Span) -> bool:
    bracket = document.bracket_around(string.start)
    return bool(bracket and _MESSAGES.fullmatch(bracket.callee)) or bool(
        _PROSE_KEYS & {*_key_of(document, string.start)}
    )


def _in_code(name: Name, file: File, string: Span, is_plain: bool, key: tuple[str, ...]) -> Use | None:
    document = file.document
    bracket = document.bracket_around(string.start)
    if bracket and name.resource.kind == "db" and DECLARING.fullmatch(bracket.callee):
        return None
    if bracket and bracket.sign != "(" and not bracket.chain and (outer := document.bracket_around(bracket.at)):
        # A list of topics, as in `subscribe(["orders"])`.
        bracket = outer if bracket.sign == "[" and _words(outer.callee)[-1:] == ("subscribe",) else bracket
    if bracket and not (is_plain and key) and (use := _as_argument(name, file, bracket, string)):
        return use
    if is_plain or is_message(document, string):
        return None
    if bracket and (bracket.callee in _ON_ANY_VALUE or (bracket.sign == "[" and bracket.chain)):
        return None
    if _COMPARED.match(document.code, string.end) or document.code_before(string.start).endswith(("==", "!=")):
        return None
    scope = file.outline.scope_at(string.start)
    is_global = document.language is PYTHON and scope is None
    if is_global and document.code.startswith("__", file.outline.statement_at(string.start).start):
        return None
    is_key = bracket and bracket.sign == "{" and document.code.startswith(":", string.end)
    if (is_key and not is_global) or (_FIELD_KEYS & {*key[-1:]} and bracket):
        return None
    if name.resource.kind == "db" and name.reach != "own" and (is_key or (scope and not _TABLE_LIKE & {*key})):
        return None
    return Use("a string holds its name")


def _as_argument(name: Name, file: File, bracket: Bracket, string: Span) -> Use | None:
    """A string that is given to a call which reads or writes, to a store, or to an object of an unknown library."""
    document, chain = file.document, [part for part in bracket.chain if part != "self"]
    if not chain or bracket.sign == "{" or _MESSAGES.fullmatch(bracket.callee) or "path" in chain:
        return None
    method = _words(chain[-1])
    if bracket.sign == "[":
        return Use("a store is asked for it by name", strong=True) if _STORES & {*method[-1:]} else None
    is_first = not document.code[bracket.at + 1 : string.start].strip(" \n\t[frb")
    verbs = {*method[:2], *method[-1:]}
    access: Access = "read" if verbs & _READING else "write" if verbs & _WRITING else "any"
    on_store = is_first and len(chain) > 1 and bool(_STORES & {*_words(chain[-2])[-1:]})
    if bracket.callee in _ON_ANY_VALUE and not (bracket.callee == "get" and (on_store or len(chain) == 2)):
        return None
    is_decorator = document.line_before(bracket.at).lstrip().startswith("@") and access == "any"
    if is_first and len(chain) > 1 and not is_decorator and file.is_from_unknown_library(chain):
        return Use("its name is given to a library that the scan does not know", access, strong=True, stands_alone=True)
    names_container = bool(_containers(name.resource.kind) & {*method[-2:]}) and (is_first or "table" in method)
    acts = access != "any" or bool(verbs & _TOUCHING)
    if name.word.isalpha():
        # On a query or a data frame, `select("events")` and `count("events")` name a column.
        on_store &= len(method) <= 2
        acts = is_first and (bracket.callee in _ON_RESOURCES or (acts and method[-1] in _OF_ROWS and len(method) > 1))
    if names_container or acts or on_store:
        return Use("its name is given to a call that gave no flow", access, strong=True)
    return None


def _as_identifier(name: Name, document: Document, word: Span, is_plain: bool) -> Use | None:
    """`db.orders.find()`, or a symbol in a language that has them for tables."""
    before = document.line_before(word.start)
    chain = document.chain_before(word.start) if before.endswith(".") else ()
    if chain and _STORES & {*_words(chain[-1])[-1:]} and not document.text.startswith("(", word.end):
        method = _METHOD.match(document.text, word.end)
        verbs = {*_words(method[1])[:1]} if method else set()
        if verbs & (_READING | _WRITING | _TOUCHING) or (not is_plain and chain[-1] in ("db", "tables", "classes")):
            return Use("a store has an attribute of its name", strong=True)
    if not document.language.names_symbols or name.resource.kind != "db":
        return None
    if is_plain:
        is_table = re.search(r"(?:\b(?:table_name ?=|from|table|into)[ (]+|\b(?:DB|db)\[):\Z", before)
        return (
            Use("a symbol names it", strong=True) if is_table or document.text.startswith("::table", word.end) else None
        )
    is_constant = document.path.endswith((".java", ".kt", ".scala")) and document.text[word.start : word.end].isupper()
    is_symbol = before.endswith(":") or document.text.startswith("::", word.end) or is_constant
    return Use("a symbol names it") if is_symbol else None
