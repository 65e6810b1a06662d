"""The rules of the wider search. Each takes more places for uses than its counterpart in the first search does."""

import re
from collections.abc import Sequence

from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access
from analyzer.mentions.code_rules import as_argument
from analyzer.mentions.document import Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.model_rules import DECLARING, LOOKING_UP, is_declared, means_it
from analyzer.mentions.names import File, Name, Use
from analyzer.mentions.vocabulary import ON_ANY_VALUE, READING, WRITING, is_message, key_of, word_set, words_of

_NAME_LIST = re.compile(r"[\w.${}%]+(?: (?:as |AS )?\w{1,3})?(?:,\s*[\w.]+)*")
_ASSIGNED = re.compile(r" *(?:[-+|]?=)(?!=)")
_CHANGED = re.compile(r"\.(?:add|set|remove|clear|\w*create|append|extend|insert|update)\(")
_ATTRIBUTE = re.compile(r"\.(\w+)")
_HOLE_AFTER = re.compile(r"""\{|%[s(d]|["'] *\+""")
_HOLE_BEFORE = re.compile(r"""(?:\}|%[sd]|\)s|\+ *["'])\Z""")
_LABEL = re.compile(r"""["']?(?:\w+[.:])+\Z""")
_SUBQUERY = re.compile(r"\w+\s*(?:\([\w\s,]*\)\s*)?\bas\s*(?:(?:not )?materialized\s*)?\(", re.IGNORECASE)
_BEFORE_TABLE = re.compile(r"table|tbl|\b(?:from|join|into|update) \S*\Z", re.IGNORECASE)
_LOOKS_UP_BY_NAME = re.compile(r"\b(?:getattr|get_model|globals|import_string|eval)\(")
_SENDS = re.compile(r"delay|apply|send|enqueue|schedule|defer|sig|subtask|si?$")
_OF_TOOLS = re.compile(r"(?:^|/)(?:\.|pyproject\.toml|setup\.cfg|tox\.ini|package\.json|tsconfig)")
"""The configuration of builds and checks, which the product's code does not load."""
_ALIAS = re.compile(r" +as +(\w+)")
_ONLY_READING = READING - {"query"} | word_set("outerjoin aliased")


def may_be_string(document: Document, at: int) -> bool:
    return document.language is not PYTHON or document.text[max(0, at - 2) : at].rstrip(" ")[-1:] in "\"'`.,"


def _content(document: Document, string: Span) -> str:
    return document.text[string.start : string.end].strip("\"'` \n")


def _is_passed_on(file: File, string: Span) -> bool:
    """Whether a string may go on to name something: it is no message, page or declaration."""
    bracket = file.document.bracket_around(string.start)
    callee = bracket.callee if bracket else ""
    return not (is_message(file.document, string) or callee in ON_ANY_VALUE or is_declared(file, string))


def _is_key_of_a_record(file: File, string: Span) -> bool:
    """`row["events"]`, or `{"events": ...}` in a function. At the top of a module, such keys often list tables."""
    bracket, scope = file.document.bracket_around(string.start), file.outline.scope_at(string.start)
    if bracket is None or bracket.sign == "(":
        return False
    if bracket.sign == "[":
        return bool(bracket.chain)
    return file.document.code.startswith(":", string.end) and scope is not None and not scope.is_class


def as_string(name: Name, file: File, word: Span) -> Use | None:
    """The resource's name as a whole string, or as a value in configuration, plain as the word may be."""
    document = file.document
    if document.text[word.start : word.end] not in (name.word, name.word.upper()):
        return None
    string = document.string_at(word.start)
    if document.language is PYTHON:
        is_name = string and _NAME_LIST.fullmatch(_content(document, string)) and document.text[word.end] != "."
        if string and is_name and (use := _in_a_call(name, file, string) or _in_unknown_code(name, file, string)):
            return use
        is_passed = string and is_name and _is_passed_on(file, string) and not _is_key_of_a_record(file, string)
        # A flow of the resource in the same function shows where the string went.
        return Use("a string holds its name", is_hint=True) if is_passed else None
    if not document.path.endswith((".yml", ".yaml", ".json", ".toml", ".ini", ".cfg")) or _OF_TOOLS.search(
        document.path
    ):
        return None
    stands_first = re.search(r"""(?:\A|[-:=,\[])\s*["']?\Z""", document.line_before(word.start))
    stands_last = re.match(r"""["']?\s*(?:[:,\]]|\Z)""", document.line_after(word.end))
    return _hint("configuration holds its name") if stands_first and stands_last else None


def _in_a_call(name: Name, file: File, string: Span) -> Use | None:
    """A call that gave no flow may be the missing end, though its function has a flow of the other end."""
    bracket = file.document.bracket_around(string.start)
    if bracket is None or is_declared(file, string):
        return None
    use = as_argument(name, file, bracket, string, key_of(file.document, string.start))
    return use and use._replace(strong=False, stands_alone=True)


def _in_unknown_code(name: Name, file: File, string: Span) -> Use | None:
    """`lake["events"]` on an object of an unknown library, or `r.get("events")` in a file that could not be read."""
    bracket = file.document.bracket_around(string.start)
    if bracket is None or not bracket.chain:
        return None
    if bracket.sign == "[" and len(bracket.chain) <= 2 and file.is_from_unknown_library(bracket.chain):
        return Use("a library that the scan does not know is asked for it by name", stands_alone=True)
    is_decorator = bracket.sign == "(" and file.document.line_before(bracket.at).lstrip().startswith("@")
    if (
        is_decorator
        and kind_called(name.resource.kind).carries_messages
        and file.is_from_unknown_library(bracket.chain)
    ):
        return Use("a decorator of a library that the scan does not know is given its name", stands_alone=True)
    is_lookup = bracket.sign == "[" or bracket.callee in ("get", "pop")
    if is_lookup and name.resource.kind != "db" and file.document.path in file.repository.unread:
        return Use("a string holds its name")
    return None


def as_key_part(name: Name, file: File, word: Span) -> Use | None:
    """`save(shop, "open_orders")` may make the key `shop*_open_orders`, in a helper that the scan did not follow."""
    document = file.document
    string = document.string_at(word.start) if document.language is PYTHON else None
    bracket = string and _content(document, string) == name.word and document.bracket_around(string.start)
    if string and bracket and bracket.callee and _is_passed_on(file, string):
        return Use("a part of its name is given to a call that gave no flow", stands_alone=True)
    return None


def may_be_subquery(document: Document, at: int) -> bool:
    return document.language is PYTHON and bool(_SUBQUERY.match(document.text, at))


def as_subquery(name: Name, file: File, word: Span) -> Use | None:
    """`recent AS (SELECT`, in a fragment of SQL. What the rest of the statement reads under that name is no table."""
    is_sql = file.document.string_at(word.start)
    return Use("SQL text defines a subquery of its name", "write", stands_alone=True) if is_sql else None


def as_part(name: Name, file: File, word: Span) -> Use | None:
    """The start or the end of a table's name, with a variable for the rest: `table = f"scores_{mode}"`."""
    document = file.document
    if document.language is not PYTHON:
        return None
    if name.word.endswith("_"):
        is_joined = _HOLE_AFTER.match(document.text, word.end)
    else:
        is_joined = _HOLE_BEFORE.search(document.text[max(0, word.start - 6) : word.start])
    string = is_joined and document.string_at(word.start)
    if not string or not _is_passed_on(file, string):
        return None
    scope = file.outline.scope_at(word.start)
    is_table = _BEFORE_TABLE.search(f"{scope.name if scope else ''} {document.line_before(word.start)}")
    return _hint("a string holds a part of its name") if is_table else None


def as_part_of_model(name: Name, file: File, word: Span) -> Use | None:
    """The start or the end of a model's name, with a variable for the rest: `getattr(models, f"Score{mode}")`."""
    document = file.document
    if document.language is not PYTHON:
        return None
    before, after = document.text[max(0, word.start - 6) : word.start], document.text[word.end : word.end + 1]
    if name.spelling.startswith(name.word):
        is_joined = before[-1:] in "\"'." and _HOLE_AFTER.match(document.text, word.end)
    else:
        is_joined = after in "\"'" and _HOLE_BEFORE.search(before)
    string = is_joined and document.string_at(word.start)
    if not string or " " in _content(document, string):
        return None
    reason = f"a string holds a part of the name of its model {name.spelling}"
    if _LOOKS_UP_BY_NAME.search(document.code, *file.outline.statement_at(word.start)):
        return Use(reason, stands_alone=True)
    return _hint(reason, of_model=True) if _is_passed_on(file, string) else None


def as_model_anywhere(name: Name, file: File, word: Span) -> Use | None:
    """Any use of a model's name. A query names its fields to read them."""
    document = file.document
    string = document.string_at(word.start)
    if string or document.language.family == "configuration":
        return _as_label(name, file, word, string)
    if document.language is not PYTHON or name.home == (document.path, word.end):
        return None
    if file.outline.is_import(word.start):
        is_it = name.home and _is_aliased(file, word, name.home[0].removesuffix(".py").split("/"))
        return Use(f"its model {name.word} is imported under another name", is_of_file=True) if is_it else None
    if not means_it(name, file, word, None):
        return None
    if key_of(document, word.start) == ("secondary",) and file.outline.scope_at(word.start) is None:
        # Outside a class, no attribute gives the relation a name that could be searched for.
        return Use(
            f"{name.word} is the link table of a relation that is mapped apart from its class", stands_alone=True
        )
    if is_declared(file, word):
        bracket = document.bracket_around(word.start)
        is_registered = bracket and bracket.callee == "register" and "admin" in bracket.chain
        return Use(f"its model {name.word} is registered for the admin", is_of_file=True) if is_registered else None
    attribute = found[1] if (found := _ATTRIBUTE.match(document.text, word.end)) else ""
    if attribute[:1].isupper() or attribute in name.methods:
        return None
    bracket = document.bracket_around(word.start)
    verbs = {*words_of(attribute or (bracket.callee if bracket else ""))[:1]}
    access: Access = "any"
    if document.text.startswith("(", word.end) and not document.line_before(word.start).endswith("class "):
        # An ORM saves a new row in many ways, as when it is given a related one.
        return Use(f"a row of its model {name.word} is made here", "write", stands_alone=True)
    if verbs & WRITING:
        access = "write"
    elif attribute in name.fields or attribute == "c" or verbs & _ONLY_READING:
        access = "read"
    return _hint(f"its model {name.word} is used here", access, of_model=True)


def _is_aliased(file: File, word: Span, modules: Sequence[str]) -> bool:
    """Whether an import from one of these modules gives the word another name, which no search then finds."""
    alias = _ALIAS.match(file.document.text, word.end)
    origin = file.outline.imports.get(alias[1], "").split(".") if alias else []
    return len(origin) > 1 and (not origin[-2] or origin[-2] in modules)


def _as_label(name: Name, file: File, word: Span, string: Span | None) -> Use | None:
    """`"shop.Order"` or `"shop.models.Order"`, from which a package or a fixture loads the model."""
    document = file.document
    if string and (document.text[word.end] not in "\"'/" or not _is_passed_on(file, string)):
        return None
    if not string and document.line_after(word.end).strip():
        return None
    before = document.line_before(word.start)[-200:]
    if (label := _LABEL.search(before)) and name.home:
        *_, package = re.findall(r"\w+", label[0])
        if package in name.home[0].removesuffix(".py").split("/") and (not string or label[0][0] in "\"'"):
            is_fixture = document.language is not PYTHON and re.search(r"""model["']?: *\Z""", before[: label.start()])
            if is_fixture:
                return Use("a fixture has rows for it", "write")
            return Use("a string names its model", stands_alone=True) if not name.word.islower() else None
    is_whole = string and document.language is PYTHON and word.start == string.start + 1
    # In lower case it is a plain word, but for a key or a call that asks for a model.
    is_meant = not name.word.islower() or re.search(r"(?i)model\w*\W[^\n]*\Z", before)
    return _hint("a string holds the name of its model", of_model=True) if is_whole and is_meant else None


def as_lower_case_model(name: Name, file: File, word: Span) -> Use | None:
    """Django's lookups, content types and fixtures spell a model in lower case. `Name.fields` has every field."""
    document = file.document
    if document.text[word.start - 1 : word.start] not in "\"'._(, ":
        return None
    if name.word not in name.fields and (use := _in_lookup(name, document, word)):
        return use
    string = document.string_at(word.start)
    return _as_label(name, file, word, string) if string or document.language.family == "configuration" else None


def _in_lookup(name: Name, document: Document, word: Span) -> Use | None:
    """`filter(note=None)` or `Count("note")`."""
    before, after = document.text[max(0, word.start - 2) : word.start], document.text[word.end : word.end + 2]
    is_quoted = before[-1:] in "\"'" and after[:1] in "\"'"
    if document.language is not PYTHON or not (is_quoted or (after[:1] == "=" and after != "==")):
        return None
    bracket = document.bracket_around(word.start)
    if bracket and LOOKING_UP.fullmatch(bracket.callee) and (bracket.callee != "get" or not is_quoted):
        return Use(f"a lookup may go through {name.word}", "read", stands_alone=True)
    return None


def as_relation(name: Name, file: File, word: Span) -> Use | None:
    """A relation as any attribute, or as a whole string such as a serializer's field. Either may load its rows."""
    document = file.document
    if document.language is not PYTHON or name.home == (document.path, word.end):
        return None
    if string := document.string_at(word.start):
        bracket = document.bracket_around(string.start)
        if (
            bracket
            and bracket.callee == "association_proxy"
            and not document.code[bracket.at + 1 : string.start].strip()
        ):
            return Use(f"a proxy of its relation {name.word} makes rows from plain values", "write", stands_alone=True)
        is_field = re.fullmatch(r"[\w.]+", _content(document, string)) and not is_message(document, string)
        is_in_braces = re.search(r"\{[\w.\[\]]*\.\Z", document.line_before(word.start))
        if is_in_braces or (is_field and _lists_fields(file, string) and not is_declared(file, string)):
            return Use(f"a string names its relation {name.word}", "read", stands_alone=True)
        return None
    is_attribute = document.text[word.start - 1 : word.start] == "."
    if not is_attribute or document.text.startswith("(", word.end) or _ASSIGNED.match(document.text, word.end):
        return None
    if _CHANGED.match(document.text, word.end):
        return None
    if file.outline.is_import(word.start) or _is_of_a_module(file, word) or is_declared(file, word):
        return None
    return Use(f"its relation {name.word} may be read here", "read")


def _lists_fields(file: File, string: Span) -> bool:
    """Whether a string is an argument of a query, or stands in the body of a class, as options do."""
    scope, bracket = file.outline.scope_at(string.start), file.document.bracket_around(string.start)
    if bracket and re.search(r"load|related|^getattr$|^attrgetter$|^join$", bracket.callee):
        return True
    return scope is not None and scope.is_class and bracket is not None and not DECLARING.fullmatch(bracket.callee)


def _is_of_a_module(file: File, word: Span) -> bool:
    """`views.notes` is no relation, though `models.Order.notes` is."""
    chain = file.document.chain_before(word.start)
    origin = file.outline.imports.get(chain[0], "") if len(chain) == 1 else ""
    return bool(origin) and origin.rpartition(".")[2] in file.repository.modules


def as_link(name: Name, file: File, word: Span) -> Use | None:
    """A many-to-many relation is also written by a keyword, and by a form's field of its name."""
    document = file.document
    if document.language is not PYTHON or name.home == (document.path, word.end):
        return None
    if document.string_at(word.start):
        use = as_relation(name, file, word)
        return use and use._replace(access="any")
    if _ASSIGNED.match(document.text, word.end) or _CHANGED.match(document.text, word.end):
        scope, bracket = file.outline.scope_at(word.start), document.bracket_around(word.start)
        is_variable = document.text[word.start - 1] != "." and not bracket and not (scope and scope.is_class)
        if bracket and LOOKING_UP.fullmatch(bracket.callee):
            return _in_lookup(name, document, word)
        if is_variable or DECLARING.match("".join(re.findall(r"\A *= *[\w.]*?(\w+)\(", document.line_after(word.end)))):
            return None
        return Use(f"its relation {name.word} may be set here", "write")
    return as_relation(name, file, word)


def as_path(name: Name, file: File, word: Span) -> Use | None:
    """A relation at the start of a path in a string, such as the accessor `"notes__count"` of a table's column."""
    document = file.document
    string = document.string_at(word.start) if document.language is PYTHON else None
    if string and re.fullmatch(r"-?\w+", _content(document, string)) and not is_message(document, string):
        return Use(f"a path goes through its relation {name.word[:-2]}", "read", stands_alone=True)
    return None


OF_RELATIONS = (as_relation, as_link, as_path)


def as_shared_field(name: Name, file: File, word: Span) -> Use | None:
    """An assignment to a field, on an object that is named after the model and after no other.

    `Name.spelling` has the model's name, and `Name.rivals` those of all models, in lower case.
    """
    receiver = _assigned_object(file.document, word)
    given, own = words_of(receiver), words_of(name.spelling)
    is_short_for_it = own[-len(given) :] == given and "".join(given) not in name.rivals
    if given and (given[-len(own) :] == own or is_short_for_it):
        return Use(f"its field {name.word[1:]} may be set here", "write")
    return None


def as_own_field(name: Name, file: File, word: Span) -> Use | None:
    """An assignment to a field that no other model has. A plain word such as `title` is only a hint."""
    if use := as_shared_field(name, file, word):
        return use
    use = Use(f"its field {name.word[1:]} may be set here", "write", strong=True, is_hint="_" not in name.word)
    return use if _assigned_object(file.document, word) not in ("", "self", "cls") else None


def _assigned_object(document: Document, word: Span) -> str:
    if document.language is not PYTHON or not _ASSIGNED.match(document.text, word.end):
        return ""
    chain = () if document.string_at(word.start) else document.chain_before(word.start)
    return chain[-1] if chain else ""


def as_task(name: Name, file: File, word: Span) -> Use | None:
    """A task's function as a value, or at the end of a dotted name. Whatever gets it may send it."""
    document, (module, _, _) = file.document, name.spelling.rpartition(".")
    before = document.line_before(word.start)
    string = document.string_at(word.start)
    if string or document.language is not PYTHON:
        is_dotted = module and before.endswith((f"{module.rpartition('.')[2]}.", f"{module.rpartition('.')[2]}:"))
        is_whole = string and "_" in name.word and _content(document, string) == name.word
        is_whole = is_whole and not document.code.startswith("__all__", file.outline.statement_at(word.start).start)
        if (is_dotted or is_whole) and not (string and is_message(document, string)):
            return Use("a string names its function", "write", stands_alone=True)
        return None
    if file.outline.is_import(word.start):
        is_aliased = _is_aliased(file, word, module.split("."))
        return Use("its function is imported under another name", "write") if is_aliased else None
    if before.rstrip().endswith(("def", "class")) or document.text[word.end] == "=":
        return None
    # A task's own function reaches the task's attributes through its name.
    scope, attribute = file.outline.scope_at(word.start), _ATTRIBUTE.match(document.text, word.end)
    if scope and scope.name == name.word and attribute and not _SENDS.match(attribute[1]):
        return None
    if before.endswith("."):
        is_it = module.rpartition(".")[2] in document.chain_before(word.start)[-1:]
    else:
        is_it = name.word in file.outline.imports or any(each.name == name.word for each in file.outline.scopes)
    return Use("its function is used here", "write", stands_alone=True) if is_it else None


def as_task_definition(name: Name, file: File, word: Span) -> Use | None:
    """A function or a class with the name of a task that is sent, though the scan could not link the two."""
    document = file.document
    if document.language is not PYTHON:
        return None
    string, scope = document.string_at(word.start), file.outline.scope_at(word.start)
    if string:
        is_in_class = scope is not None and scope.is_class and key_of(document, string.start) == ("name",)
        is_defined = is_in_class and _content(document, string) == name.spelling
    else:
        is_defined = document.line_before(word.start) in ("def ", "async def ", "class ")
    return Use("a function or a class has its name", "read", stands_alone=True) if is_defined else None


def _hint(reason: str, access: Access = "any", *, of_model: bool = False) -> Use:
    return Use(reason, access, strong=of_model, stands_alone=True, is_hint=True)
