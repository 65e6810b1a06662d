"""Whether the name of a model, a relation or a constant stands as a use of its resource would."""

import re

from analyzer.mentions.document import Bracket, Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.names import File, Name, Use

# A constant, a nested class or an exception of the model, or its description of itself.
_NO_ROWS = re.compile(r"\.(?:[A-Z]|_meta\b|__name__|__doc__|model_fields)")
_QUERIES = re.compile(r"\.[a-z]\w*[(.]")
_ATTRIBUTE = re.compile(r"\.(\w+)")
DECLARING = re.compile(
    r"isinstance|Index|issubclass|cast|TypeVar|NewType|register|unregister|receiver|connect|listens_for|listen|backref"
    r"|(?:create|drop)_tables"
    r"|(?i:\w*(?:foreign|relat(?:ion|ed)|manytomany|onetoone)\w*(?<!Field))|(?:ForeignKey|ManyToMany|OneToOne)\w*"
)
_ANNOTATION = re.compile(r"(?:->|^[ \t]*[\w.]+[ \t]*:|[(,]\s*\*{0,2}\w+[ \t]*:)[\w\s.,|\[\]\"]*\Z", re.MULTILINE)
_NO_VALUE = re.compile(r"\b(?:class|except|is|is not|case)\Z|[=!]=\Z")
_BLOCK = re.compile(r"\s*(?:else|try|finally)\b")
_CHANGED = re.compile(r"\.(?:add|set|remove|clear|create|get_or_create|update_or_create|bulk_create|append|extend)\(")
_ASSIGNED = re.compile(r" \+?= ")
_LOOP = re.compile(r"\bfor [\w, ]+ in (?!self\Z)[\w.]+\Z")
_NO_JOIN = re.compile(r"(?:id|pk|in|isnull|i?exact|[gl]te?|i?contains|i?startswith|i?endswith|range)(?![a-z]|_[a-z])")
LOOKING_UP = re.compile(
    r"filter|exclude|get|get_\w+_or_404|Q|F|values|values_list|order_by|\w+_related|Count|Sum|Max|Min"
)
_CONTROL_LINE = re.compile(r"\s*[%-] *(?:for|each|if|elif|while) ")
"""Mako, Pug and Haml write loops and conditions without a tag."""
_QUERIED = re.compile(r"\.(?:all|filter|exclude|count|exists|first|order_by|values\w*)\(")


def as_model(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a model that the scan knows. Its definition and the declarations that refer to it are no uses."""
    document = file.document
    if document.language is not PYTHON:
        return None
    method = _ATTRIBUTE.match(document.text, word.end)
    if (
        _NO_ROWS.match(document.text, word.end)
        or (method and method[1] in name.methods)
        or file.outline.is_import(word.start)
    ):
        return None
    string = document.string_at(word.start)
    if not means_it(name, file, word, string) or _is_inside(name, file, word):
        return None
    bracket = document.bracket_around(word.start)
    if string and not (bracket and "model" in bracket.callee.lower()):
        return None
    if _is_annotation(document, word) or _NO_VALUE.search(document.code_before(word.start)[-10:]):
        return None
    if is_declared(file, word):
        return None
    if document.text.startswith("(", word.end):
        return Use(f"its model {name.word} is constructed here", "write")
    return Use(f"its model {name.word} is used here", strong=document.text.startswith(".", word.end))


def is_declared(file: File, word: Span) -> bool:
    """Whether a place only refers to a model: in a foreign key, a type, a list of tables to create or `__all__`."""
    document = file.document
    bracket = document.bracket_around(word.start)
    while bracket:
        if DECLARING.fullmatch(bracket.callee) or _is_header_or_type(document, bracket):
            return True
        if document.line_before(bracket.at).startswith("__all__"):
            return True
        bracket = document.bracket_around(bracket.at) if bracket.sign != "(" or not bracket.chain else None
    return False


def _is_header_or_type(document: Document, bracket: Bracket) -> bool:
    """`class Gift(` or `QuerySet[`."""
    if bracket.sign == "[":
        return bool(bracket.chain) and bracket.chain[-1][0].isupper()
    return document.line_before(bracket.at).lstrip().startswith("class ")


def as_unknown_model(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a model of an ORM that the scan does not know. That it is defined is a doubt already."""
    if name.home == (file.document.path, word.end):
        return Use(f"{name.word} may be its model, in a library that the scan does not know")
    use = as_model(name, file, word)
    return use and use._replace(stands_alone=use.access == "any")


def means_it(name: Name, file: File, word: Span, string: Span | None) -> bool:
    """Whether the word can be that definition, and is not a namesake from another module."""
    document, home = file.document, name.home[0] if name.home else ""
    modules = home.removesuffix(".py").removesuffix("/__init__").split("/")
    if string:
        return bool(re.fullmatch(rf"""["'](?:\w+\.)?{name.word}["']""", document.text[string.start : string.end]))
    is_attribute = document.text[word.start - 1 : word.start] == "."
    chain = document.chain_before(word.start) if is_attribute else (name.word,)
    origin = file.outline.imports.get(chain[0], "") if chain else ""
    # Some libraries make each model an attribute of their client.
    if is_attribute and chain[-1:] == ("db",) and len(name.rivals) <= 1 and _QUERIES.match(document.text, word.end):
        return True
    if not origin:
        is_shadowed = f"\nclass {name.word}" in document.text
        if is_attribute:
            return bool(chain) and chain[-1] in ("models", "model", "db", "orm")
        return document.path == home or (not is_shadowed and "*" in file.outline.imports)
    parts = [part for part in (*origin.split("."), *chain[1:]) if part]
    parts = parts if is_attribute else parts[:-1]
    # A package often passes on what its modules define, so the import need only lead towards the definition.
    if parts and parts[-1] not in modules:
        return False
    steps = {*parts, *(document.path.split("/")[:-1] if origin.startswith(".") else ())}
    return all(_steps_towards(rival, steps) <= _steps_towards(home, steps) for rival in name.rivals)


def _steps_towards(path: str, steps: set[str]) -> int:
    return len(steps.intersection(path.removesuffix(".py").split("/")))


def _is_inside(name: Name, file: File, word: Span) -> bool:
    """Whether the place is in the definition itself."""
    if name.home is None or name.home[0] != file.document.path:
        return False
    home = file.outline.scope_at(name.home[1])
    return home.start <= word.start < home.end if home else word.end == name.home[1]


def _is_annotation(document: Document, word: Span) -> bool:
    if document.text.startswith(("(", "."), word.end):
        return False
    line = document.code_before(word.start).rpartition("\n")[2]
    found = _ANNOTATION.search(line) if document.line_before(word.start).strip() else None
    if not found or _BLOCK.match(found[0]):
        return False
    bracket = document.bracket_around(word.start)
    return not bracket or bracket.sign != "{"


def as_relation(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a relation: `{{ order.notes }}` in a template, or `order.note_set` in Python."""
    document = file.document
    if document.language.family == "template" and _is_in_tag(document, word):
        is_quoted = re.match(r"""[\w./:-]*["']""", document.line_before(word.start)[::-1])
        return None if is_quoted else Use(f"a template follows its relation {name.word[1:]}", "read", strong=True)
    if document.language is not PYTHON:
        return None
    if _CHANGED.match(document.text, word.end) and not document.string_at(word.start):
        return Use(f"its relation {name.word[1:]} is changed here", "write")
    is_looped = name.word.endswith(("s", "_set")) and _is_looped_over(document, word)
    if (is_looped or _QUERIED.match(document.text, word.end)) and not document.string_at(word.start):
        return Use(f"its relation {name.word[1:]} is read here", "read", strong=not is_looped)
    return None


def as_link(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a many-to-many relation and its link table, which an assignment writes too."""
    document = file.document
    if document.language is PYTHON and _ASSIGNED.match(document.text, word.end) and not document.string_at(word.start):
        return Use(f"its relation {name.word[1:]} is changed here", "write")
    return as_relation(name, file, word)


def as_lookup(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a model or a relation in a lookup, such as `filter(role__name=...)`, which joins its table."""
    document = file.document
    if document.language is not PYTHON or _NO_JOIN.match(document.text, word.end):
        return None
    bracket = document.bracket_around(word.start)
    if bracket and LOOKING_UP.fullmatch(bracket.callee):
        return Use(f"a lookup goes through {name.word.strip('_')}", "read", strong=True)
    return None


def _is_looped_over(document: Document, word: Span) -> bool:
    return document.text[word.end : word.end + 1] in ":])\n " and bool(_LOOP.search(document.line_before(word.start)))


def _is_in_tag(document: Document, word: Span) -> bool:
    before = document.text_before(word.start)
    if _CONTROL_LINE.match(document.line_before(word.start)):
        return True
    opened = max(map(before.rfind, ("{{", "{%", "${", "<%")))
    return opened > max(map(before.rfind, ("}", "%>")))


def as_constant(name: Name, file: File, word: Span) -> Use | None:
    """The rule for a constant that holds a resource's name, or a statement on it."""
    document = file.document
    if document.language is not PYTHON:
        return None
    if name.home == (document.path, word.end) or file.outline.is_import(word.start):
        return None
    if _ASSIGNED.match(document.text, word.end):
        return None
    string = document.string_at(word.start)
    if string and not re.search(r"\{[\w.]*\Z", document.line_before(word.start)):
        return None
    is_attribute = document.text[word.start - 1 : word.start] == "."
    if not (is_attribute and (name.word.isupper() or "_" in name.word)) and not means_it(name, file, word, None):
        return None
    return Use(f"the constant {name.word}, which names it, is used here")
