"""Which repositories can reach the same store, and which have a table of their own under a name that others use too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import combinations

from msgspec import Struct

from analyzer.flows.ends import missing_ends
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access
from analyzer.flows.location import Location
from analyzer.flows.names import is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Repository
from analyzer.flows.schema import Schema, SchemaChange
from analyzer.queries.package_tables import package_tables


class Subject(Struct, frozen=True):
    """The resource that a question is about."""

    name: Resource
    also: tuple[Resource, ...] = ()
    """Its names in other environments."""
    home: str = ""
    """Where several repositories have their own table of this name, the one that is meant. Empty means any."""

    @property
    def names(self) -> tuple[Resource, ...]:
        return self.name, *self.also


class Stores:
    """Two repositories that each create `users` have two tables, unless `dfg.toml` gives them one `database`.

    Both are named `db:users`, so a `home` tells them apart: the first repository that uses that database.
    """

    def __init__(self, repositories: Iterable[Repository], schema: Schema, flows: Sequence[Flow]) -> None:
        self.schema, self.flows = schema, flows
        self.repositories = {each.name: each for each in repositories}
        self._homes = self._separate_tables()

    def home(self, name: str, repo: str) -> str:
        """Empty if there is only one table of this name, or if the repository could mean any of them."""
        return self._homes[name].get(repo, "") if name in self._homes else ""

    def homes(self, name: str) -> list[str]:
        """One for each resource of this name."""
        return sorted(set(self._homes[name].values())) if name in self._homes else [""]

    def is_seen_from(self, subject: Subject, repo: str) -> bool:
        """Whether the repository may mean this resource when it uses its name."""
        return not subject.home or self.home(subject.name, repo) in ("", subject.home)

    def subject_of(self, flow: Flow) -> Subject:
        return Subject(flow.resource, flow.details.also, self.home(flow.resource, flow.repo))

    def definitions(self, subject: Subject) -> list[SchemaChange]:
        return [each for each in self.schema.defined.get(subject.name, ()) if self.is_seen_from(subject, each.repo)]

    def column_definitions(self, subject: Subject) -> list[SchemaChange]:
        """The statements that added a column, and the fields that map it."""
        column, table = self.schema.column(subject.name), Subject(subject.name.table, (), subject.home)
        found = (*column.defined, *column.mapped) if column else ()
        return [each for each in found if self.is_seen_from(table, each.repo)]

    def is_created(self, name: Resource) -> bool:
        """Whether a statement creates the table. A model alone only says that code uses it."""
        return any(each.origin != "model" for each in self.schema.defined.get(name, ()))

    def owners(self, subject: Subject) -> frozenset[str]:
        """The repositories that define or use the resource."""
        repos = {each.repo for each in self.schema.defined.get(subject.name, ())}
        repos.update(self._users.get(subject.name, ()))
        if subject.name in self.schema.removed:
            repos.add(self.schema.removed[subject.name].repo)
        return frozenset(repo for repo in repos if self.is_seen_from(subject, repo))

    def can_reach(self, repo: str, kind: str, owners: Collection[str]) -> bool:
        """Whether the repository's code may talk to the store in which the owners keep their resources of a kind."""
        if repo in owners or any((repo, owner, kind == "db") in self._sharing for owner in owners):
            return True
        return repo not in self.with_schema and (kind != "db" or self.may_share_engine(repo, owners))

    def may_share_engine(self, repo: str, owners: Collection[str]) -> bool:
        own = self._engines(repo)
        return not own or not owners or any(not theirs or own & theirs for theirs in map(self._engines, owners))

    def _engines(self, repo: str) -> set[str]:
        return set(self.repositories[repo].engines) if repo in self.repositories else set()

    @cached_property
    def framework_tables(self) -> dict[Resource, Location]:
        return package_tables(self.schema, self.flows)

    @cached_property
    def missing_ends(self) -> dict[Resource, Access]:
        """The resources that lacked a reader or a writer when they were scanned, and so were searched for hints."""
        return missing_ends(self.flows, self.schema.defined)

    @cached_property
    def unsearched(self) -> list[str]:
        """The repositories whose files were not searched for names, as in a scan that an earlier release stored."""
        present = {flow.repo for flow in self.flows if flow.oriented} | self.repositories.keys()
        return sorted(present - {name for name, each in self.repositories.items() if each.searched})

    @cached_property
    def without_columns(self) -> set[str]:
        """The repositories that use tables, and whose scan did not look for columns."""
        present = {flow.repo for flow in self.flows if flow.oriented and flow.kind == "db"}
        return present - {name for name, each in self.repositories.items() if each.columns}

    @cached_property
    def with_schema(self) -> set[str]:
        return {each.repo for changes in self.schema.defined.values() for each in changes if each.origin != "model"}

    @cached_property
    def _users(self) -> dict[Resource, set[str]]:
        users: dict[Resource, set[str]] = defaultdict(set)
        for flow in self.flows:
            for name in names_of(flow):
                users[name].add(flow.repo)
        return users

    @cached_property
    def _sharing(self) -> set[tuple[str, str, bool]]:
        """Each repository, another whose resource it names, and whether that shows that it reaches its tables."""
        groups = set()
        for name, users in self._users.items():
            if name.kind != "http" and name not in self._homes and not is_vague(name):
                owners = self.schema.owners(name) or users
                groups.add((frozenset(users), frozenset(owners), name.kind == "db"))
        pairs = {(user, owner, tables) for users, owners, tables in groups for user in users for owner in owners}
        return pairs | {(user, owner, False) for user, owner, _ in pairs}

    def _separate_tables(self) -> dict[str, dict[str, str]]:
        """For each name that stands for several tables, the home of each repository that has one of them."""
        homes: dict[str, dict[str, str]] = {}
        for name, changes in self.schema.defined.items():
            if len(changes) > 1 and name.kind == "db":
                own = (each for each in changes if _is_own_schema(each) or self._is_own_model(each))
                found = {each.repo: self._database_of(each.repo) for each in own}
                if len(set(found.values())) > 1:
                    homes[name] = found
        return homes | self._separate_framework_tables(homes)

    def _is_own_model(self, change: SchemaChange) -> bool:
        """Whether a repository creates a model's table, and both fills and reads it by itself.

        Programs that share a database may each run `create_all()`, but they then have the same models.
        """
        repository = self.repositories.get(change.repo)
        if change.origin != "model" or not (repository and repository.creates_models):
            return False
        models = self._models[change.repo]
        others = (self._models[each.repo] for each in self.schema.defined[change.resource] if each.repo != change.repo)
        is_copy = any(len(models & theirs) > 1 and (models <= theirs or theirs <= models) for theirs in others)
        return not is_copy and (change.repo, change.resource) in self._filled_and_read

    @cached_property
    def _models(self) -> dict[str, set[Resource]]:
        """By repository, the tables that its models map."""
        models = defaultdict(set)
        for name, changes in self.schema.defined.items():
            for each in changes:
                if each.origin == "model":
                    models[each.repo].add(name)
        return models

    @cached_property
    def _filled_and_read(self) -> set[tuple[str, Resource]]:
        flows = [flow for flow in self.flows if flow.kind == "db" and not flow.ran_once]
        filled = {(flow.repo, flow.resource) for flow in flows if flow.operation in ("INSERT", "UPSERT")}
        return filled & {(flow.repo, flow.resource) for flow in flows if not flow.writes}

    def _separate_framework_tables(self, separate: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        """An ORM's own tables, such as `auth_group`, are in each of the databases that are known to be separate."""
        apart = {pair for homes in separate.values() for pair in combinations(sorted(set(homes.values())), 2)}
        apart |= self._strangers()
        if not apart:
            return {}
        users: dict[str, set[str]] = defaultdict(set)
        for flow in self.flows:
            if flow.by_orm and flow.resource not in self.schema.defined and not is_vague(flow.resource):
                users[flow.resource].add(flow.repo)
        found: dict[str, dict[str, str]] = {}
        for name, repos in users.items():
            homes = {repo: self._database_of(repo) for repo in repos}
            pairs = set(combinations(sorted(set(homes.values())), 2))
            if pairs and pairs <= apart:
                found[name] = homes
        return found

    def _strangers(self) -> set[tuple[str, str]]:
        """The pairs of databases that each have migrations, and whose repositories use none of the other's tables."""
        creators: dict[Resource, set[str]] = {
            name: {each.repo for each in changes if _is_own_schema(each)}
            for name, changes in self.schema.defined.items()
        }
        homes = {repo: self._database_of(repo) for repo in set[str]().union(*creators.values())}
        pairs = set(combinations(sorted(set(homes.values())), 2))
        used = {(flow.repo, flow.resource) for flow in self.flows if flow.resource in creators} if pairs else set()
        for repo, name in used:
            if repo in homes and repo not in creators[name]:
                pairs -= {(min(homes[repo], homes[each]), max(homes[repo], homes[each])) for each in creators[name]}
        return pairs

    def _database_of(self, repo: str) -> str:
        database = self.repositories[repo].database if repo in self.repositories else ""
        return min(name for name, each in self.repositories.items() if each.database == database) if database else repo


def _is_own_schema(change: SchemaChange) -> bool:
    """Programs that share a table may each run `CREATE TABLE IF NOT EXISTS`, so only migrations and SQL files count."""
    return change.origin == "migration" or (change.origin == "ddl" and ".sql." in f"{change.path.lower()}.")
