"""Searches one repository for the names of resources and of their models."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.location import Location
from analyzer.flows.names import is_pattern
from analyzer.flows.scan_result import LimitReached
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.accounts import Accounts
from analyzer.mentions.buckets import served_buckets
from analyzer.mentions.column_rules import column_leads
from analyzer.mentions.columns import SoughtColumns
from analyzer.mentions.files import document_of
from analyzer.mentions.missing_ends import (
    absent_code,
    open_names,
    open_renames,
    undefined_tables,
    unknown_clients,
    wide_leads,
)
from analyzer.mentions.model_rules import as_link, as_lookup, as_model, as_relation, as_unknown_model
from analyzer.mentions.models import Model, files_by_class, find_models
from analyzer.mentions.names import File, Name, Repository, Rule
from analyzer.mentions.patterns import as_pattern
from analyzer.mentions.resource_rules import as_resource, may_stand
from analyzer.mentions.resources import Sought, account_key, lacking_an_end, word_of
from analyzer.mentions.search import find_leads
from analyzer.mentions.signs import looked_up_tasks, moved_to_packages, other_language, table_signs

_STORED_SCHEDULE = re.compile(r"schedulers[.:]DatabaseScheduler\b|(?:--scheduler|-S)[ =]django\b")
_MODEL_RULES: dict[str, Rule] = {"known": as_model, "relation": as_relation, "link": as_link}


def search_repository(
    repository: Repository,
    contents: Iterable[tuple[str, bytes]],
    sought: Sequence[Sought],
    flows: Sequence[Flow],
    schema: Sequence[SchemaChange],
    columns: SoughtColumns,
    limits_reached: Sequence[LimitReached],
) -> list[Lead]:
    """`contents` has the path and the bytes of each live file."""
    documents = (document_of(path, content) for path, content in contents)
    repository.files += [File(document, repository) for document in documents if document]
    models = find_models(repository.files, schema, {each.resource for each in sought})
    accounts = Accounts(repository.name, flows, schema, account_key)
    leads = find_leads(repository.files, list(_names(sought, models)), accounts, repository.unread)
    found = {(lead.resource, lead.location.path, lead.function, lead.access) for lead in leads}
    wide = wide_leads(repository, sought, models, accounts, limits_reached)
    missing = lacking_an_end(sought, flows)
    return [
        *leads,
        *(lead for lead in wide if (lead.resource, lead.location.path, lead.function, lead.access) not in found),
        *undefined_tables(repository, sought, flows, schema),
        *absent_code(repository, missing),
        *looked_up_tasks(repository, missing, flows),
        *unknown_clients(repository, missing),
        *open_renames(repository, missing, flows),
        *table_signs(repository, missing, flows, models),
        *moved_to_packages(repository, missing, schema),
        *other_language(repository, missing),
        *served_buckets(repository, missing, flows),
        *open_names(repository, flows, models),
        *column_leads(repository, columns, models, leads),
        *_stored_schedules(repository, flows),
    ]


def _stored_schedules(repository: Repository, flows: Sequence[Flow]) -> Iterator[Lead]:
    """Where Celery beat takes its schedule from a database, that may send the tasks that no code does."""
    tasks = [flow for flow in flows if flow.kind == "task"]
    unsent = {flow.resource for flow in tasks} - {flow.resource for flow in tasks if flow.writes}
    for document in (file.document for file in repository.files) if unsent else ():
        for found in _STORED_SCHEDULE.finditer(document.text):
            if not document.is_comment(found.start()):
                place = Location(repository.name, document.path, document.line_at(found.start()))
                reason = "Celery beat takes its schedule from the database, which may name it"
                yield from (Lead(task, "escape", place, reason, access="write") for task in sorted(unsent))
                return


def _names(sought: Sequence[Sought], models: Sequence[Model]) -> Iterator[Name]:
    for resource, spelling, reach in ((each.resource, each.spelling, each.reach) for each in sought):
        word = word_of(spelling)
        is_fixed = not is_pattern(spelling) or (spelling.kind == "db" and spelling.endswith(f".{word}"))
        if is_fixed:
            screen = may_stand if word.isalpha() else None
            yield Name(word, resource, as_resource, spelling.name, reach, in_any_case=True, screen=screen)
        else:
            yield Name(word, resource, as_pattern, spelling.name, reach)
    files = files_by_class(models)
    for model in models:
        rule = _MODEL_RULES.get(model.role, as_unknown_model)
        word, home = model.name if model.is_class else f".{model.name}", (model.path, model.at)
        name = Name(word, model.resource, rule, home=home, is_model=model.is_class, methods=model.methods)
        yield replace(name, rivals=files[model.name])
    for step, resource in sorted({(model.name.lower(), model.resource) for model in models}):
        yield from (Name(word, resource, as_lookup) for word in (f"{step}__", f"__{step}__"))
