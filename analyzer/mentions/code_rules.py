"""Whether a string or an identifier in code stands as a resource would: by the call, key or variable that gets it."""

import re

from analyzer.flows.leads import Access
from analyzer.mentions.document import Bracket, Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.model_rules import DECLARING
from analyzer.mentions.names import File, Name, Use
from analyzer.mentions.vocabulary import (
    FIELD_KEYS,
    LOOK_BACK,
    MESSAGES,
    NAME_KEYS,
    OF_ROWS,
    ON_ANY_VALUE,
    ON_RESOURCES,
    READING,
    STORES,
    TABLE_LIKE,
    TELEMETRY,
    TOUCHING,
    WRITING,
    containers_of,
    is_message,
    words_of,
)

_COMPARED = re.compile(r" *(?:[=!]=|(?:not )?in\b)")
_METHOD = re.compile(r"\.(\w+)\(")


def in_code(name: Name, file: File, string: Span, is_plain: bool, key: tuple[str, ...]) -> Use | None:
    document = file.document
    bracket = document.bracket_around(string.start)
    if bracket and name.resource.kind == "db" and DECLARING.fullmatch(bracket.callee):
        return None
    if bracket and bracket.sign != "(" and not bracket.chain and (outer := document.bracket_around(bracket.at)):
        # A list of topics, as in `subscribe(["orders"])`.
        bracket = outer if bracket.sign == "[" and words_of(outer.callee)[-1:] == ("subscribe",) else bracket
    if bracket and (use := as_argument(name, file, bracket, string, key)):
        return use
    if is_plain and key and not bracket:
        return _as_variable(name, file, string)
    if is_plain or is_message(document, string):
        return None
    if bracket and (bracket.callee in ON_ANY_VALUE or (bracket.sign == "[" and bracket.chain)):
        return None
    if _COMPARED.match(document.code, string.end) or document.code_before(string.start).endswith(("==", "!=")):
        return None
    scope = file.outline.scope_at(string.start)
    is_global = document.language is PYTHON and scope is None
    if is_global and document.code.startswith("__", file.outline.statement_at(string.start).start):
        return None
    is_key = bracket and bracket.sign == "{" and document.code.startswith(":", string.end)
    if (is_key and not is_global) or (FIELD_KEYS & {*key[-1:]} and bracket):
        return None
    if name.resource.kind == "db" and name.reach != "own" and (is_key or (scope and not TABLE_LIKE & {*key})):
        return None
    return Use("a string holds its name")


def as_argument(name: Name, file: File, bracket: Bracket, string: Span, key: tuple[str, ...] = ()) -> Use | None:
    """A string that is given to a call which reads or writes, to a store, or to an object of an unknown library."""
    document, chain = file.document, [part for part in bracket.chain if part != "self"]
    if not chain or bracket.sign == "{" or MESSAGES.fullmatch(bracket.callee) or "path" in chain:
        return None
    is_named = bool(key) and key[-1] in NAME_KEYS | TABLE_LIKE
    if key and not is_named and name.word.isalpha():
        return None
    method = words_of(chain[-1])
    if bracket.sign == "[":
        return Use("a store is asked for it by name", strong=True) if STORES & {*method[-1:]} else None
    is_first = not document.code[bracket.at + 1 : string.start].strip(" \n\t[frb")
    verbs = {*method[:2], *method[-1:]}
    access: Access = "read" if verbs & READING else "write" if verbs & WRITING else "any"
    on_store = is_first and len(chain) > 1 and bool(STORES & {*words_of(chain[-2])[-1:]})
    if bracket.callee in ON_ANY_VALUE and not (bracket.callee == "get" and (on_store or len(chain) == 2)):
        return None
    is_decorator = document.line_before(bracket.at).lstrip().startswith("@") and access == "any"
    is_method = len(chain) > 1 and not chain[-1][:1].isupper() and not is_decorator and TELEMETRY.isdisjoint(method)
    if (is_first or is_named) and (is_method or access != "any") and file.is_from_unknown_library(chain):
        return Use("its name is given to a library that the scan does not know", access, strong=True, stands_alone=True)
    names_container = bool(containers_of(name.resource.kind) & {*method[-2:]})
    names_container &= is_first or (name.resource.kind == "db" and method[-1:] != ("entity",))
    acts = access != "any" or bool(verbs & TOUCHING)
    if name.word.isalpha():
        # On a query or a data frame, `select("events")` and `count("events")` name a column.
        on_store &= len(method) <= 2 and (acts or bracket.callee in ("get", "all", "rows", "send"))
        acts = is_first and (bracket.callee in ON_RESOURCES or (acts and method[-1] in OF_ROWS and len(method) > 1))
    if names_container or acts or on_store:
        return Use("its name is given to a call that gave no flow", access, strong=True)
    return None


def _as_variable(name: Name, file: File, string: Span) -> Use | None:
    """`SOURCE = "events"` stands as a table if `SOURCE` does, as the first argument of a call in its file."""
    document = file.document
    variable = re.search(r"(\w+) *= *\Z", document.line_before(string.start)[-LOOK_BACK:])
    for found in re.finditer(rf"\(\s*({variable[1]}) *[,)]", document.code) if variable else ():
        call = Bracket(found.start(), "(", document.chain_before(found.start()))
        if use := as_argument(name, file, call, Span(*found.span(1))):
            return use._replace(access="any", stands_alone=False)
    return None


def as_identifier(name: Name, document: Document, word: Span, is_plain: bool) -> Use | None:
    """`db.orders.find()`, or a symbol in a language that has them for tables."""
    before = document.line_before(word.start)
    chain = document.chain_before(word.start) if before.endswith(".") else ()
    if chain and STORES & {*words_of(chain[-1])[-1:]} and not document.text.startswith("(", word.end):
        method = _METHOD.match(document.text, word.end)
        verbs = {*words_of(method[1])[:1]} if method else set()
        if verbs & (READING | WRITING | TOUCHING) or (not is_plain and chain[-1] in ("db", "tables", "classes")):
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
