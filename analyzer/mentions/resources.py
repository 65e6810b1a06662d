"""The names under which each repository's files may mean the scanned resources."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.names import as_glob, is_pattern, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.model_rules import as_link, as_lookup, as_model, as_relation, as_unknown_model
from analyzer.mentions.models import Model
from analyzer.mentions.names import Name, Reach, Rule
from analyzer.mentions.patterns import as_pattern
from analyzer.mentions.resource_rules import as_resource, may_stand

_MODEL_RULES: dict[str, Rule] = {"known": as_model, "relation": as_relation, "link": as_link}
_SHORTEST_FIXED_PART = 3


class Sought(Struct, frozen=True, order=True, array_like=True):
    """A resource that one repository is searched for, under one of its spellings."""

    resource: Resource
    spelling: Resource
    reach: Reach


@lru_cache(maxsize=1 << 16)
def word_of(resource: Resource) -> str:
    """What a file must hold to name it: a table without its schema, or the longest fixed part of a pattern."""
    name = resource.name
    if resource.kind == "db" and not is_pattern(resource):
        return name.rpartition(".")[2]
    if not is_pattern(resource):
        return name
    glob = as_glob(resource).partition(":")[2]
    last = glob.rpartition(".")[2]
    if resource.kind == "db" and "*" not in last:
        return last
    return max(glob.split("*"), key=lambda part: sum(map(str.isalnum, part)))


def account_key(resource: Resource) -> str:
    return word_of(resource).lower()


class Catalog:
    """All resources of a scan but endpoints, dropped ones too, and the repositories that name each."""

    def __init__(self, flows: Sequence[Flow], schema: Sequence[SchemaChange], aliases: Mapping[str, str]) -> None:
        self._spellings: dict[Resource, set[Resource]] = defaultdict(set)
        self._named_by: dict[str, set[Resource]] = defaultdict(set)
        self._with_schema = {change.repo for change in schema if change.action == "create"}
        for flow in flows:
            self._spellings[flow.resource].update(names_of(flow))
            self._named_by[flow.repo].add(flow.resource)
        for change in schema:
            for resource in filter(
                None, (change.resource, change.renamed_to) if change.kind in ("table", "view") else ()
            ):
                self._spellings[resource].add(resource)
                self._named_by[change.repo].add(resource)
        for other, name in aliases.items():
            if name in self._spellings:
                self._spellings[Resource(name)].add(Resource(other))

    def sought_in(self, repo: str) -> list[Sought]:
        """Where a word is one of the repository's own resources, it means no other repository's."""
        own = self._named_by[repo]
        own_words = {(each.kind, account_key(each)) for each in own}
        tables = {each for each in own if each.kind == "db" and not is_vague(each)}
        shared = {each for named in self._named_by.values() if not tables.isdisjoint(named) for each in named}
        found = []
        for resource, spellings in self._spellings.items():
            for spelling in spellings if resource.kind != "http" and not resource.column else ():
                word = account_key(spelling)
                if (
                    is_vague(spelling)
                    or not word
                    or (is_pattern(spelling) and sum(map(str.isalnum, word)) < _SHORTEST_FIXED_PART)
                ):
                    continue
                is_unrelated = resource.kind == "db" and repo in self._with_schema and resource not in shared
                is_foreign = (resource.kind, word) in own_words or (is_unrelated and word.isalpha())
                if resource in own:
                    found.append(Sought(resource, spelling, "own"))
                elif not is_foreign:
                    found.append(Sought(resource, spelling, "unrelated" if is_unrelated else "related"))
        return sorted(found)


def names_for(sought: Sequence[Sought], models: Sequence[Model]) -> Iterator[Name]:
    for resource, spelling, reach in ((each.resource, each.spelling, each.reach) for each in sought):
        word = word_of(spelling)
        is_fixed = not is_pattern(spelling) or (spelling.kind == "db" and spelling.endswith(f".{word}"))
        if is_fixed:
            screen = may_stand if word.isalpha() else None
            yield Name(word, resource, as_resource, spelling.name, reach, in_any_case=True, screen=screen)
        else:
            yield Name(word, resource, as_pattern, spelling.name, reach)
    for model in models:
        rule = _MODEL_RULES.get(model.role, as_unknown_model)
        word, home = model.name if model.is_class else f".{model.name}", (model.path, model.at)
        yield Name(word, model.resource, rule, home=home, is_model=model.is_class, methods=model.methods)
    for step, resource in sorted({(model.name.lower(), model.resource) for model in models}):
        yield from (Name(word, resource, as_lookup) for word in (f"{step}__", f"__{step}__"))
