"""A second, wider search, for the few resources that lack a reader or a writer.

It finds what a person would with grep before saying that nothing uses one. Some of that is a lead. The rest is only a
hint: a place from which the name could get to a flow of unknown name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.names import as_glob, is_pattern, is_vague
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import LimitReached
from analyzer.flows.schema import SchemaChange
from analyzer.mentions import wide_rules
from analyzer.mentions.accounts import Accounts
from analyzer.mentions.models import Model, files_by_class
from analyzer.mentions.names import File, Name, Repository
from analyzer.mentions.patterns import as_prefix
from analyzer.mentions.resources import Sought, account_key, word_of
from analyzer.mentions.search import Mention, find_mentions, first_of_each, lead_of, only_sorts_existing_tables

_LOOKS_UP_A_MODEL = re.compile(
    r"""(?<!def )\bget_model\((?![\s",]*\))|\bmodel_class\(\)(?! *(?:not|in|is|[=!]=))"""
    r"|\b(?:__subclasses__|globals|import_string|import_module|eval)\(|\bgetattr\(\s*[\w.]*(?:models?\s*,|modules\[)"
    r"|class_registry\b|\.tables\[(?!\")|\btype\(self\)|\bself\.__class__\b(?!\.__name__)"
)
_TAKES_TEXT_FROM_OUTSIDE = re.compile(
    r"\brequest\.(?:args|form|values|json|data|params|query\w*|GET|POST)\b|\(\s*[\w.]+\.(?:\w+_)?(?:sql|query)\s*[,)]"
)
_RENAMES_TO_A_VARIABLE = re.compile(
    r"""\btable\s+["`]?([\w.]+)["`]?\s+(?:rename\s+)?to\s+["`]?[\w.]*(?:[{%]|["'] *\+)""", re.IGNORECASE
)
_IN_NAMES_OF_CLIENTS = {
    "redis": "redis|valkey",
    "memcached": "m(?:em)?cache|libmc",
    "mongo": "mongo",
    "es": "elastic(?!apm)|opensearch",
    "kafka": "kafka",
    "amqp": "amqp|rabbit",
    "dynamodb": "dynamo",
    "mqtt": "mqtt",
    "sqs": "sqs",
}
_METHOD_CALL = re.compile(r"\.\w+\(")
_LOOKS_UP_A_TASK = re.compile(
    r"\b(?:send_task|signature|subtask|getattr|globals|eval|import_\w+)\(|\btasks\b(?:\[|\.get\()|\b(?:self|cls)\b"
)


def wide_leads(
    repository: Repository,
    sought: Sequence[Sought],
    models: Sequence[Model],
    accounts: Accounts,
    limits_reached: Iterable[LimitReached],
) -> list[Lead]:
    missing = {each.resource: each.missing for each in sought if each.missing}
    names = [
        *_own_names(sought),
        *_key_prefixes(sought),
        *_key_parts(sought),
        *_model_names([each for each in models if each.resource in missing], models),
    ]
    limited = {(each.path, each.function): each.limit for each in limits_reached}
    namesakes: dict[str, set[Resource]] = defaultdict(set)
    for model in models:
        if not model.is_class:
            namesakes[model.name].add(model.resource)

    def is_explained(mention: Mention) -> bool:
        """Several models may have a relation of one name. A flow on any of their tables shows which one is meant."""
        name, file, word, use, explained = mention
        others = namesakes.get(name.word.removesuffix("__"), ()) if name.rule in wide_rules.OF_RELATIONS else ()
        return explained or any(accounts.explains(file, word, other, use) for other in others)

    leads = []
    mentions = find_mentions(repository.files, names, accounts)
    for mention in (each for each in mentions if not is_explained(each) and not _is_in_definition(each, models)):
        if only_sorts_existing_tables(mention):
            continue
        if mention.file.document.path in repository.unread:
            # Any flow may be in such a file, so a hint there needs no flow of unknown name.
            mention = mention._replace(use=mention.use._replace(is_hint=False))
        lead = lead_of(mention, repository.unread)
        if lead.kind == "hint" and (limit := limited.get((lead.location.path, lead.function))):
            reason = f"{lead.reason}, in a function whose analysis reached the limit {limit}"
            lead = Lead(lead.resource, "escape", lead.location, reason, lead.function, lead.access)
        is_wanted = "any" in (lead.access, missing[lead.resource]) or lead.access == missing[lead.resource]
        if is_wanted and (lead.kind != "hint" or lead.resource.kind == "db"):
            leads.append(lead)
    return first_of_each(leads)


def _is_in_definition(mention: Mention, models: Sequence[Model]) -> bool:
    """Whether the place is in the body of the table's own model, outside its methods."""
    outline, at = mention.file.outline, mention.word.start
    holder = outline.scope_at(at)
    for model in models if holder is None or holder.is_class else ():
        if model.is_class and (model.path, model.resource) == (mention.file.document.path, mention.name.resource):
            scope = outline.scope_at(model.at)
            start, end = (scope.start, scope.end) if scope else outline.statement_at(model.at)
            if start <= at < end:
                return True
    return False


def _own_names(sought: Sequence[Sought]) -> Iterator[Name]:
    for each in sought:
        if not each.missing or each.reach == "unrelated" or is_pattern(each.spelling):
            continue
        word = word_of(each.spelling)
        name = Name(word, each.resource, wide_rules.as_string, each.spelling.name, each.reach)
        yield replace(name, in_any_case=True, screen=wide_rules.may_be_string)
        if each.resource.kind == "db" and each.missing == "write" and "." not in each.resource:
            yield replace(name, rule=wide_rules.as_subquery, in_any_case=True, screen=wide_rules.may_be_subquery)
        if each.resource.kind == "db":
            cuts = [found.start() for found in re.finditer(r"(?<=[^\W_])_(?=[^\W_])", word)]
            parts = {part for cut in cuts for part in (word[: cut + 1], word[cut:])}
            yield from (replace(name, word=part, rule=wide_rules.as_part) for part in sorted(parts))
        elif each.resource.kind == "task" and each.missing == "write" and each.reach == "own":
            yield replace(name, word=word.rpartition(".")[2], rule=wide_rules.as_task)
        elif each.resource.kind == "task" and each.missing == "read":
            yield replace(name, word=re.split("[.:]", word)[-1], rule=wide_rules.as_task_definition)


def _key_prefixes(sought: Sequence[Sought]) -> Iterator[Name]:
    """The fixed starts of each Redis key or channel that end with a colon."""
    for each in sought:
        if each.missing and each.resource.kind == "redis":
            fixed = as_glob(each.spelling).partition(":")[2].partition("*")[0]
            for colon in re.finditer(r"(?<=\w{3}):(?=.)", fixed):
                yield Name(fixed[: colon.end()], each.resource, as_prefix, each.spelling.name, each.reach)


def _key_parts(sought: Sequence[Sought]) -> Iterator[Name]:
    """The longest fixed part of each key that has variable ones, if that is several words."""
    for each in sought:
        if each.missing and is_pattern(each.spelling) and kind_called(each.resource.kind).names_hold_ids:
            part = word_of(each.spelling).strip("_:.-/")
            if not part.isalnum():
                yield Name(part, each.resource, wide_rules.as_key_part, each.spelling.name, each.reach)


def _model_names(wanted: Sequence[Model], models: Sequence[Model]) -> Iterator[Name]:
    having = Counter(member for model in models for member in model.members)
    fields, files = frozenset(having), files_by_class(models)
    classes = frozenset(model.name.lower() for model in models if model.is_class)
    for model in wanted:
        name = Name(model.name, model.resource, wide_rules.as_model_anywhere, home=(model.path, model.at))
        if not model.is_class:
            yield replace(name, rule=wide_rules.as_link if model.role == "link" else wide_rules.as_relation)
            yield replace(name, word=f"{model.name}__", rule=wide_rules.as_path)
            continue
        yield replace(name, methods=model.methods, fields=model.members, rivals=files[model.name])
        yield replace(name, word=model.name.lower(), rule=wide_rules.as_lower_case_model, fields=fields)
        for cut in (found.start() for found in re.finditer(r"(?<=[a-z0-9])[A-Z]", model.name)):
            for part in (model.name[:cut], model.name[cut:]):
                yield replace(name, word=part, rule=wide_rules.as_part_of_model, spelling=model.name)
        for member in sorted(each for each in model.members if each.islower() and not each.startswith("_")):
            rule = wide_rules.as_own_field if having[member] == 1 else wide_rules.as_shared_field
            yield replace(name, word=f".{member}", rule=rule, spelling=model.name, rivals=classes)


def open_names(repository: Repository, flows: Iterable[Flow], models: Sequence[Model]) -> Iterator[Lead]:
    """A hint under the flow's own name, where a flow of an unknown table or task may get it from outside the code.

    In a model's own method, the hint is for that model's table.
    """
    files = {file.document.path: file for file in repository.files}
    for flow in flows:
        file = files.get(flow.path) if flow.repo == repository.name else None
        if file is None or flow.kind not in ("db", "task") or flow.ran_once or not is_vague(flow.resource):
            continue
        function = flow.details.function
        of_tables = _LOOKS_UP_A_MODEL if flow.by_orm else _TAKES_TEXT_FROM_OUTSIDE
        # A lazy load or a cascade follows a relation that some model declares, whatever its function looks up.
        is_direct = not (flow.by_orm and flow.details.may)
        if is_direct and (of_tables if flow.kind == "db" else _LOOKS_UP_A_TASK).search(_code_around(file, flow.line)):
            yield Lead(flow.resource, "hint", flow.location, "its name may be chosen at run time", function)
        for model in models if flow.kind == "db" else ():
            if model.is_class and (model.path, model.name) == (flow.path, function.partition(".")[0]):
                reason = f"a method of its model {model.name} has a flow of unknown name"
                access: Access = "any" if flow.operation == "SQL" else "write" if flow.writes else "read"
                yield Lead(model.resource, "hint", flow.location, reason, function, access, strong=True)


def undefined_tables(
    repository: Repository, sought: Sequence[Sought], flows: Sequence[Flow], schema: Iterable[SchemaChange]
) -> Iterator[Lead]:
    """Tables that Python reads, though nothing defines or writes them.

    One may be named after the package that keeps it. Or no file spells its name: the scan joins the parts of a name in
    every way that it cannot rule out, and so may make one that is never used. Or its SQL goes to an unknown
    library, such as the client of a web service, which has other ways to write.
    """
    known = {name for change in schema for name in (change.resource, change.renamed_to)}
    unwritten = {each.resource for each in sought if each.missing == "write" and each.resource.kind == "db"} - known
    own = (flow for flow in flows if flow.repo == repository.name and flow.path.endswith(".py"))
    in_python = {flow.resource: flow for flow in own if flow.resource in unwritten and not is_pattern(flow.resource)}
    texts = [file.document.text.lower() for file in repository.files] if in_python else []
    files = {file.document.path: file for file in repository.files}
    for name, flow in in_python.items():
        package = re.split("[_.]", name.name)[0]
        if package in repository.unknown_packages and package != name.name:
            reason = f"it is named after the package {package}, which was not scanned"
        elif not any(account_key(name) in text for text in texts):
            reason = "its name is put together from parts, and no scanned code defines such a table"
        elif flow.path in files and _calls_unknown_library(files[flow.path], flow.line):
            reason = "no scanned code defines it, and it is read through a library that the scan does not know"
        else:
            continue
        yield Lead(name, "escape", flow.location, reason, flow.details.function, "write")


def absent_code(repository: Repository, missing: Mapping[Resource, Access]) -> Iterator[Lead]:
    """A submodule that the code imports, and that is not checked out, may hold any missing reader or writer."""
    for folder in repository.absent_submodules if missing else ():
        if place := _import_of(repository, folder.rstrip("/").rpartition("/")[2].replace("-", "_")):
            reason = f"this imports {folder}, a submodule that is not checked out"
            yield from (Lead(name, "escape", place, reason, access=access) for name, access in missing.items())


def unknown_clients(repository: Repository, missing: Mapping[Resource, Access]) -> Iterator[Lead]:
    """A library that the scan does not know, and that is named after a store, may use any resource in that store."""
    for kind in sorted({name.kind for name in missing} & _IN_NAMES_OF_CLIENTS.keys()):
        for package in sorted(
            each for each in repository.unknown_packages if re.search(_IN_NAMES_OF_CLIENTS[kind], each)
        ):
            if place := _import_of(repository, package):
                reason = f"{package}, a library that the scan does not know, may be a client of its store"
                yield from (
                    Lead(name, "escape", place, reason, access=missing[name]) for name in missing if name.kind == kind
                )


def _import_of(repository: Repository, package: str) -> Location | None:
    imported = re.compile(
        rf"^[ \t]*(?:from|import) +(?:[\w.]*\.|[\w.]+ +import +)?{re.escape(package)}\b", re.MULTILINE
    )
    for document in (file.document for file in repository.files if file.document.path.endswith(".py")):
        if package in document.text and (found := imported.search(document.text)):
            return Location(repository.name, document.path, document.line_at(found.start()))
    return None


def open_renames(repository: Repository, missing: Mapping[Resource, Access], flows: Sequence[Flow]) -> Iterator[Lead]:
    """A table that its writer renames to a name held in a variable is read under that name."""
    own = (flow for flow in flows if flow.repo == repository.name and flow.kind == "db")
    writers = {
        place.path for flow in own if missing.get(flow.resource) == "read" for place in (flow.location, *flow.helpers)
    }
    for document in (file.document for file in repository.files if file.document.path in writers):
        for found in _RENAMES_TO_A_VARIABLE.finditer(document.text):
            name = Resource(f"db:{found[1].lower()}")
            if missing.get(name) == "read" and not document.is_comment(found.start()):
                place = Location(repository.name, document.path, document.line_at(found.start()))
                yield Lead(name, "mention", place, "it is renamed to a name that a variable holds", access="read")


def _calls_unknown_library(file: File, line: int) -> bool:
    """Whether the statement on a line calls a method of such a library."""
    document = file.document
    calls = _METHOD_CALL.finditer(document.code, *file.outline.statement_at(document.start_of_line(line)))
    return any(file.is_from_unknown_library(document.chain_before(call.end() - 1)) for call in calls)


def _code_around(file: File, line: int) -> str:
    """The function that holds a line, or else its statement."""
    at = file.document.start_of_line(line)
    scope = file.outline.scope_at(at)
    start, end = (scope.start, scope.end) if scope and not scope.is_class else file.outline.statement_at(at)
    return file.document.code[start:end]
