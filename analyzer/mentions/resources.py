"""Which resources each repository is searched for, and under which spellings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from analyzer.flows.ends import missing_ends
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access
from analyzer.flows.names import as_glob, has_setting, is_pattern, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange

_SHORTEST_FIXED_PART = 3

Reach = Literal["own", "related", "unrelated"]
"""A repository's `own` resources are those that it defines or uses. A table of another is `unrelated` if this one has a
schema too, and the two have no table in common."""


class Sought(Struct, frozen=True, order=True, array_like=True):
    """A resource that one repository is searched for, under one of its spellings."""

    resource: Resource
    spelling: Resource
    reach: Reach
    missing: Access | Literal[""] = ""
    """What no flow does to it, if it lacks a reader or a writer."""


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


def lacking_an_end(sought: Sequence[Sought], flows: Sequence[Flow]) -> dict[Resource, Access]:
    """What no flow does to a repository's own resources, those too that only a setting names and no search seeks."""
    by_setting = missing_ends((flow for flow in flows if has_setting(flow.resource) and is_vague(flow.resource)), ())
    return by_setting | {each.resource: each.missing for each in sought if each.missing and each.reach == "own"}


class Catalog:
    """All resources of a scan but endpoints, dropped ones too, and the repositories that name each."""

    def __init__(
        self,
        flows: Sequence[Flow],
        schema: Sequence[SchemaChange],
        aliases: Mapping[str, str],
        missing: Mapping[Resource, Access],
    ) -> None:
        self._missing = missing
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
                missing: Access | Literal[""] = self._missing.get(resource, "")
                if resource in own:
                    found.append(Sought(resource, spelling, "own", missing))
                elif not is_foreign:
                    found.append(Sought(resource, spelling, "unrelated" if is_unrelated else "related", missing))
        return sorted(found)
