"""Finds the places where names stand as uses, and turns those that no flow explains into leads."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from analyzer.flows.leads import Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.mentions.accounts import Accounts
from analyzer.mentions.document import Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.matcher import Matcher
from analyzer.mentions.model_rules import as_constant, as_model
from analyzer.mentions.names import File, Name, Use

_EXPLAINED = Use("a flow is on its line")
_ASSIGNMENT = re.compile(r"[ \t]*(\w+)[ \t]*(?::[^=\n]*)?=(?!=)")
_TESTS = re.compile(r"^\s*(?:el)?if (?!.*\bfor ).* in \Z")
_CATALOG = re.compile(r"\b(?:sqlite_master|information_schema\.tables|pg_tables|SHOW TABLES)\b")


class Mention(NamedTuple):
    name: Name
    file: File
    word: Span
    use: Use
    is_explained: bool


def find_mentions(files: Iterable[File], names: Sequence[Name], accounts: Accounts) -> Iterator[Mention]:
    """The places outside comments that a name's rule takes for uses, and those where a model gave a flow."""
    matcher = Matcher(names)
    for file in files if names else ():
        for word, name in matcher.find(file.document):
            if accounts.explains_whole(file, word, name.resource):
                if name.home:
                    yield Mention(name, file, word, _EXPLAINED, is_explained=True)
            elif (use := name.rule(name, file, word)) and not file.document.is_comment(word.start):
                yield Mention(name, file, word, use, accounts.explains(file, word, name.resource, use))


def find_leads(files: Sequence[File], names: Sequence[Name], accounts: Accounts, unread: Container[str]) -> list[Lead]:
    """The leads in one repository's files. `unread` has the paths of those that the scan could not read."""
    mentions = list(find_mentions(files, names, accounts))
    followed = {(each.name.home, each.name.resource) for each in mentions if each.is_explained}
    # Several models may have a relation of one name. A flow on any of their tables shows which one is meant.
    explained = {(each.file, each.word) for each in mentions if each.is_explained and each.name.word[0] == "."}
    models = _Models(names)
    unexplained = [
        each
        for each in mentions
        if not each.is_explained
        and (each.file, each.word) not in explained
        and not models.holds(each)
        and not only_sorts_existing_tables(each)
        and not (_is_definition(each) and (each.name.home, each.name.resource) in followed)
    ]
    return first_of_each(lead_of(mention, unread) for mention in _through_constants(unexplained, files, accounts))


def first_of_each(leads: Iterable[Lead]) -> list[Lead]:
    """One lead and one hint for each resource and direction in a function."""
    first: dict[tuple[object, ...], Lead] = {}
    for lead in leads:
        key = lead.resource, lead.location.path, lead.function, lead.access, lead.kind == "hint"
        if key not in first or lead.strong > first[key].strong:
            first[key] = lead
    return sorted(first.values())


def _is_definition(mention: Mention) -> bool:
    return mention.name.home == (mention.file.document.path, mention.word.end)


class _Models:
    """Where the models are. In its own model, a table's name is a part of the definition."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._homes: dict[tuple[str, Resource], list[tuple[int, bool]]] = defaultdict(list)
        for name in names:
            if name.home and name.is_model:
                self._homes[name.home[0], name.resource].append((name.home[1], name.rule is as_model))

    def holds(self, mention: Mention) -> bool:
        outline, start = mention.file.outline, mention.word.start
        for at, is_known in (
            () if mention.name.home else self._homes.get((mention.file.document.path, mention.name.resource), ())
        ):
            scope, holder = outline.scope_at(at), outline.scope_at(start)
            extent = Span(scope.start, scope.end) if scope else outline.statement_at(at)
            if extent.start <= start < extent.end and (
                holder is None or holder.is_class or (is_known and not mention.use.strong)
            ):
                return True
        return False


def _through_constants(mentions: Sequence[Mention], files: Sequence[File], accounts: Accounts) -> Iterator[Mention]:
    """Follows `QUERY = "SELECT ..."` to where `QUERY` is used. A flow there explains the constant too."""
    constants = [(mention, _constants_of(mention)) for mention in mentions]
    names = list(dict.fromkeys(name for _, named in constants for name in named))
    uses: dict[Name, list[Mention]] = defaultdict(list)
    homes = {mention.file for mention, named in constants if named}
    shared = [name for name in names if not name.word.islower()]
    others = [file for file in files if file.document.language is PYTHON and file not in homes]
    for use in (
        *find_mentions(filter(homes.__contains__, files), names, accounts),
        *find_mentions(others, shared, accounts),
    ):
        uses[use.name].append(use)
    for mention, named in constants:
        if not any(use.is_explained for name in named for use in uses[name]):
            yield mention
        elif _is_all_of_its_value(mention):
            for use in uses[named[0]]:
                passed_on = mention.use._replace(reason=use.use.reason)
                if not accounts.explains(use.file, use.word, use.name.resource, passed_on):
                    yield use._replace(use=passed_on)


def only_sorts_existing_tables(mention: Mention) -> bool:
    """A tool that asks the catalog for all tables, and then only looks each up in a list, works without any of them."""
    document = mention.file.document
    named = _constants_of(mention) if mention.name.resource.kind == "db" else []
    if not named or _is_all_of_its_value(mention) or not _CATALOG.search(document.text):
        return False
    uses = [
        each
        for each in re.finditer(rf"\b{named[0].word}\b", document.code)
        if (document.path, each.end()) != named[0].home
    ]
    return bool(uses) and all(
        document.text.startswith(".get(", use.end()) or _TESTS.search(document.line_before(use.start())) for use in uses
    )


def _constants_of(mention: Mention) -> list[Name]:
    """The variable of a module or a class that is given the value, and that class."""
    document, outline = mention.file.document, mention.file.outline
    if document.language is not PYTHON or mention.name.home:
        return []
    scope = outline.scope_at(mention.word.start)
    found = _ASSIGNMENT.match(document.code, outline.statement_at(mention.word.start).start)
    if found is None or (scope and not scope.is_class):
        return []
    words = [(found[1], found.end(1)), *([(scope.name, scope.header)] if scope else [])]
    return [Name(word, mention.name.resource, as_constant, home=(document.path, at)) for word, at in words]


def _is_all_of_its_value(mention: Mention) -> bool:
    """False for an item of a list or a dictionary, which a use of the constant need not reach."""
    bracket = mention.file.document.bracket_around(mention.word.start)
    return bracket is None or (
        bracket.sign == "(" and "," not in mention.file.document.code[bracket.at : mention.word.start]
    )


def lead_of(mention: Mention, unread: Container[str]) -> Lead:
    name, file, word, use, _ = mention
    scope, path = file.outline.scope_at(word.start), file.document.path
    return Lead(
        name.resource,
        "hint" if use.is_hint else "unread" if path in unread else "mention",
        Location(file.repository.name, path, file.document.line_at(word.start)),
        f"{use.reason}, in a file that could not be read" if path in unread else use.reason,
        scope.qualified_name if scope and path.endswith(".py") else "",
        use.access,
        use.strong,
    )
