"""Leads for columns: a name near its table in text that gave no flow, or on an object of unknown type."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.columns import LooseAttribute
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.mentions.columns import SoughtColumn, SoughtColumns
from analyzer.mentions.document import Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.models import Model
from analyzer.mentions.names import File, Repository
from analyzer.mentions.resources import word_of
from analyzer.mentions.sql_text import sql_role

_WORD = re.compile(r"\w+")
_WORD_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+")
_TAG = re.compile(r"\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|<%(?:(?!<%).)*?%>|\$\{[^{}]*\}", re.DOTALL)
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_ATTRIBUTE = re.compile(r"\b(\w*)[)\]]*\.(?=([^\W\d]\w*))")
_BY_FILTER = re.compile(
    r"""\b(\w+?)s?\s*\|\s*(?:dictsort\w*:|(?:selectattr|rejectattr|groupby|attr)\(|\w+\(attribute=)["'](\w+)"""
)
_STRINGS = re.compile(r'["\s+.]+')
_END_OF_STATEMENT = re.compile(r";|\n[ \t]*\n")
_CHAIN = re.compile(r"\s*\)\s*(?:\.|->)(?:[^;\n]|(?<=[,(\[{])\n|\n(?=\s*(?:[.)\]}]|->)))*")
_STAR = re.compile(r"(?:\bselect\s+(?:distinct\s+)?|,\s*)(?:\w+\.)?\*\s*(?:,|from\b)", re.IGNORECASE)
_QUALIFIER = re.compile(r"""(\w+)["`\]]?\.["`\[]?\Z""")
_NOT_ROWS = frozenset({"form", "args", "options", "settings", "config", "request", "response", "params", "forloop"})
_NOT_THE_NOUN = frozenset({"obj", "object", "instance", "row", "record", "model", "db", "in", "out", "read", "schema"})
_MOST_TABLES_OF_A_RARE_NAME = 2
_META_MODEL = re.compile(r"^[ \t]+model = (?:\w+\.)*(\w+)[ \t]*\r?$", re.MULTILINE)


def column_leads(
    repository: Repository, sought: SoughtColumns, models: Sequence[Model], table_leads: Sequence[Lead]
) -> list[Lead]:
    if not sought.columns:
        return []
    files = {file.document.path: file for file in repository.files}
    explained: dict[tuple[str, Resource], list[int]] = defaultdict(list)
    for path, line, resource in sought.explained:
        explained[path, resource].append(line)
    found = [
        *_NearTables(sought.columns, models, explained).leads(files, table_leads),
        *_Attributes(sought.columns, models).leads(repository, files, sought.attributes),
    ]
    first: dict[tuple[object, ...], Lead] = {}
    for lead in sorted(found, key=lambda each: (not each.strong, each)):
        if lead.location.line not in explained.get((lead.location.path, lead.resource), ()):
            first.setdefault((lead.resource, lead.location.path, lead.function, lead.access), lead)
    return sorted(first.values())


def _is_plain(name: str) -> bool:
    return "_" not in name.strip("_")


def _is_in_builder(document: Document, at: Span, tables: Sequence[Span]) -> bool:
    """`table("seats").where("sold", 1)`: a whole string, later in the statement that has the table as one."""

    def is_quoted(word: Span) -> bool:
        return document.string_at(word.start) == (word.start - 1, word.end + 1)

    before = (each for each in tables if each.end < at.start and is_quoted(each))
    return is_quoted(at) and any(_CHAIN.fullmatch(document.code, each.end + 1, at.start) for each in before)


class _NearTables:
    """Where a table has a lead, the scan did not follow the code, and so cannot have seen its columns either."""

    def __init__(
        self, columns: Sequence[SoughtColumn], models: Sequence[Model], explained: dict[tuple[str, Resource], list[int]]
    ) -> None:
        self._explained = explained
        self._names: dict[Resource, dict[str, Resource]] = defaultdict(dict)
        for column in columns:
            name = column.resource.column
            # Other languages spell `row_code` as `rowCode`.
            self._names[column.resource.table] |= dict.fromkeys((name, name.replace("_", "")), column.resource)
        self._models: dict[Resource, set[str]] = defaultdict(set)
        for model in models:
            self._models[model.resource].update([model.name.lower()] if model.is_class else [])
        self._classes = {model.name.lower() for model in models if model.is_class}

    def leads(self, files: dict[str, File], table_leads: Sequence[Lead]) -> Iterator[Lead]:
        searched: set[tuple[str, Resource, Span]] = set()
        for lead in table_leads:
            file = files.get(lead.location.path)
            if file and lead.resource in self._names:
                extent = _extent(file, lead)
                if (lead.location.path, lead.resource, extent) not in searched:
                    searched.add((lead.location.path, lead.resource, extent))
                    yield from self._within(file, extent, lead)

    def _within(self, file: File, extent: Span, lead: Lead) -> Iterator[Lead]:
        document, table = file.document, lead.resource
        own = word_of(table).lower()
        words = [(each[0].lower(), Span(*each.span())) for each in _WORD.finditer(document.text, *extent)]
        words = [(word, at) for word, at in words if word == own or word in self._names[table]]
        words = [(word, at) for word, at in words if not document.is_comment(at.start)]
        statements = [
            _statement(document, at) for word, at in words if word == own and sql_role(document, at, is_plain=False)
        ]
        named = [at for word, at in words if word == own]
        is_parsed = document.language is PYTHON and lead.kind != "unread"
        first, last = document.line_at(extent.start), document.line_at(max(extent.start, extent.end - 1))

        def lead_at(at: int, column: Resource, reason: str, strong: bool) -> Lead:
            place = replace(lead.location, line=document.line_at(at))
            return replace(lead, resource=column, location=place, reason=reason, access="any", strong=strong)

        for statement in statements:
            if star := _STAR.search(document.text, *statement):
                reason = "SQL that the scan did not follow selects all its columns"
                yield lead_at(star.start(), table.with_column(UNKNOWN_COLUMN), reason, False)
        for word, at in words:
            column = self._names[table].get(word)
            if column is None or any(first <= v <= last for v in self._explained.get((document.path, column), ())):
                continue
            if any(each.start <= at.start < each.end and _may_be_of(document, at, own, each) for each in statements):
                yield lead_at(at.start, column, "it is named in SQL on its table that the scan did not follow", True)
            elif not is_parsed and _is_in_builder(document, at, named):
                yield lead_at(at.start, column, "it is named in a chain of calls that starts at its table", True)
            elif document.language.family == "template" or (is_parsed and self._is_explained(file, at, table)):
                continue
            elif not _is_plain(column.column) or self._follows_its_model(document, at, table):
                yield lead_at(at.start, column, "it is named in code that also names its table or model", False)

    def _is_explained(self, file: File, at: Span, table: Resource) -> bool:
        return self._is_variable(file.document, at) or self._is_of_another_model(file, at, table)

    def _is_of_another_model(self, file: File, at: Span, table: Resource) -> bool:
        """The lists of a `class Meta` with `model = Order` hold that model's fields."""
        scope = file.outline.scope_at(at.start)
        named = _META_MODEL.search(file.document.code, scope.start, scope.end) if scope and scope.is_class else None
        return named is not None and named[1].lower() not in self._models[table] and named[1].lower() in self._classes

    def _is_variable(self, document: Document, at: Span) -> bool:
        """In Python that was analysed, only strings and keywords are left to explain."""
        return not document.string_at(at.start) and not re.match(r"=(?!=)", document.text_after(at.end))

    def _follows_its_model(self, document: Document, at: Span, table: Resource) -> bool:
        """`user.name`, or `User.where(name: ...)`."""
        bracket = document.bracket_around(at.start)
        chain = (*document.chain_before(at.start), *(bracket.chain if bracket else ()))
        own = word_of(table).lower()
        return any(part.lower() in {own, own.removesuffix("s"), *self._models[table]} for part in chain)


def _extent(file: File, lead: Lead) -> Span:
    """In Python, the function, class or statement that holds the lead. In other languages, the whole file."""
    document = file.document
    if document.language is not PYTHON or not document.path.endswith(".py"):
        return Span(0, len(document.text))
    start = document.start_of_line(lead.location.line)
    if scope := file.outline.scope_at(start):
        return Span(scope.start, scope.end)
    statement, string = file.outline.statement_at(start), document.string_at(start)
    return Span(min(statement.start, string.start if string else start), statement.end)


def _statement(document: Document, table: Span) -> Span:
    """The SQL around a table's name: its string with those beside it in the same brackets, or else its paragraph."""
    if string := document.string_at(table.start):
        bracket = document.bracket_around(string.start)
        pieces = _STRINGS.match(document.code, bracket.at + 1) if bracket and bracket.sign == "(" else None
        start, end = pieces.span() if pieces and pieces.end() >= string.end else string
    else:
        start, end = max(0, table.start - limits.MENTION_CONTEXT), table.end + limits.MENTION_CONTEXT
    ends = [each.start() for each in _END_OF_STATEMENT.finditer(document.text, start, end)]
    before, after = [at for at in ends if at < table.start], [at for at in ends if at > table.start]
    return Span(max(before, default=start), min(after, default=end))


def _may_be_of(document: Document, word: Span, table: str, statement: Span) -> bool:
    """False for `b.name`, where `b` is neither the table nor its alias."""
    qualifier = _QUALIFIER.search(document.line_before(word.start))
    if qualifier is None or qualifier[1].lower() == table:
        return True
    alias = re.compile(rf"""\b{re.escape(table)}["`\]\\]*\s+(?:as\s+)?["`\[\\]*{qualifier[1]}\b""", re.IGNORECASE)
    return alias.search(document.text, *statement) is not None


class _Attributes:
    """Judges `holder.name`, where the type of `holder` is not known."""

    def __init__(self, columns: Sequence[SoughtColumn], models: Sequence[Model]) -> None:
        self._tables: dict[str, set[Resource]] = defaultdict(set)
        """The tables that each name of a model or a relation means."""
        taken: dict[Resource, set[str]] = defaultdict(set)
        for model in models:
            if model.role != "link":
                self._tables["".join(_words(model.name))].add(model.resource)
                taken[model.resource] |= model.methods | model.members
        self._columns: dict[str, list[SoughtColumn]] = defaultdict(list)
        self._taken = {name for names in taken.values() for name in names}
        for column in columns:
            for name in column.attributes:
                if column.is_mapped or name not in taken[column.resource.table]:
                    self._columns[name].append(column)

    def leads(self, repository: Repository, files: dict[str, File], loose: Sequence[LooseAttribute]) -> Iterator[Lead]:
        for each in loose:
            if not each.is_typed and each.location.path in files:
                reason = f"`{each.name}` is used on an object of unknown type"
                for column, strong in self._meant(each.holder, each.name):
                    access: Access = "write" if each.writes else "read"
                    yield Lead(column, "mention", each.location, reason, each.function, access, strong)
        typed = {(each.location, each.name) for each in loose if each.is_typed}
        for path, file in files.items() if self._columns else ():
            for at, holder, name in _in_template(file.document) if file.document.language.family == "template" else ():
                place = Location(repository.name, path, file.document.line_at(at))
                for column, strong in self._meant(holder, name) if (place, name) not in typed else ():
                    if not file.document.is_comment(at):
                        reason = f"a template reads `{name}` from an object of unknown type"
                        yield Lead(column, "mention", place, reason, "", "read", strong)

    def _meant(self, holder: str, name: str) -> list[tuple[Resource, bool]]:
        """The columns, each with whether the holder is named after its model."""
        columns, words = self._columns.get(name, []), _words(holder)
        if not columns:
            return []
        while len(words) > 1 and words[-1] in _NOT_THE_NOUN:
            words.pop()
        endings = ("".join(words[start:]) for start in range(len(words)))
        if tables := next((self._tables[each] for each in endings if each in self._tables), None):
            return [(each.resource, True) for each in columns if each.resource.table in tables]
        if _is_plain(name) or (words and words[-1] in _NOT_ROWS):
            return []
        # While some model has the attribute, an object that has it is no sign of a column that none maps.
        likely = [each for each in columns if each.is_mapped] or ([] if name in self._taken else columns)
        return [(each.resource, False) for each in likely] if len(likely) <= _MOST_TABLES_OF_A_RARE_NAME else []


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD_OF_NAME.findall(name)]


def _in_template(document: Document) -> Iterator[tuple[int, str, str]]:
    """The offset, the holder and the name of each attribute in a template's tags."""
    for tag in _TAG.finditer(document.text):
        yield from ((tag.start() + each.start(2), each[1], each[2]) for each in _BY_FILTER.finditer(tag[0]))
        code = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), tag[0])
        yield from ((tag.start() + each.end(), each[1], each[2]) for each in _ATTRIBUTE.finditer(code))
