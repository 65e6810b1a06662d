"""The dependencies between a database's objects, as statements add them, take them away and rename their ends."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from analyzer.flows.resource import Resource
from analyzer.flows.schema.changes import Kind, SchemaChange, SchemaDependency
from analyzer.flows.schema.qualified import last_part, qualifier

# These refer to a table itself. The code of a trigger or routine only holds its name, which a rename leaves behind.
_FOLLOW_RENAMES = ("foreign-key", "view", "partition", "inheritance")


class Links:
    """Holds each dependency as the `depend` that added it, under today's names."""

    def __init__(self) -> None:
        self._standing: dict[int, SchemaChange] = {}
        self._added = 0
        self._by_name: dict[str, list[int]] = defaultdict(list)

    def add(self, link: SchemaChange) -> None:
        if link.relation == "foreign-key" and link.origin != "model" and link.columns and not link.name:
            # PostgreSQL's name for it, by which a later migration drops it.
            link = replace(link, name="_".join((last_part(link.resource), *link.columns, "fkey")))
        self._added += 1
        self._standing[self._added] = link
        for name in {link.resource, link.target, last_part(link.name), last_part(link.routine)} - {""}:
            self._by_name[name].append(self._added)

    def _take(self, name: str, fits: Callable[[SchemaChange], object]) -> list[SchemaChange]:
        """Removes and returns those that fit, among the statements' dependencies that involve a name."""
        keys = self._by_name[name] = [key for key in self._by_name[name] if key in self._standing]
        return [
            self._standing.pop(key)
            for key in keys
            if self._standing[key].origin != "model" and fits(self._standing[key])
        ]

    def detach(self, change: SchemaChange) -> None:
        """Removes a table's dependencies that agree with each field that `change` gives."""

        def fits(link: SchemaChange) -> bool:
            return (
                (link.resource, link.kind) == (change.resource, "table")
                and change.relation in ("", link.relation)
                and change.target in ("", link.target)
                and change.name in ("", link.name)
                and set(change.columns) <= set(link.columns)
            )

        def is_named_after(link: SchemaChange) -> bool:
            """A key that was made without a name got one by a convention, such as `fk_orders_user_id_users`."""
            is_unnamed = link.relation == "foreign-key" and link.name.endswith("_fkey") and bool(link.columns)
            holds_columns = all(f"_{column}_" in f"_{change.name}_" for column in link.columns)
            return link.resource == change.resource and is_unnamed and holds_columns

        if self._take(change.resource, fits) or "fk" not in change.name:
            return
        if not self._take(change.resource, is_named_after) and "_ibfk_" in change.name:
            # MySQL numbers the keys in an order that is not kept here, so only a table's sole one can be told.
            standing = (self._standing.get(key) for key in self._by_name[change.resource])
            keys = [link for link in standing if link and link.resource == change.resource and link.origin != "model"]
            unnamed = [link for link in keys if link.name.endswith("_fkey")]
            self._take(change.resource, lambda link: [link] == unnamed)

    def forget_definition(self, change: SchemaChange) -> None:
        """Removes those of a view, routine or trigger that is replaced or dropped."""
        if change.kind == "trigger":
            name = last_part(change.resource)
            self._take(
                name,
                lambda link: (
                    (link.relation, last_part(link.name)) == ("trigger", name) and change.target in ("", link.resource)
                ),
            )
        elif change.kind != "table":
            self._take(change.resource, lambda link: (link.resource, link.relation) == (change.resource, change.kind))

    def rename(self, old: Resource, new: Resource) -> None:
        for link in self._take(old, lambda link: link.kind != "routine"):
            resource = new if link.resource == old else link.resource
            target = new if link.target == old and link.relation in _FOLLOW_RENAMES else link.target
            self.add(replace(link, resource=resource, target=target))

    def drop(self, table: Resource, cascade: bool, *, inbound: bool) -> list[tuple[Resource, Kind]]:
        """Removes a dropped table's dependencies and, with `inbound`, those on it. Returns what is dropped with it.

        Without CASCADE, a foreign key or view on it stays: SQLite changes a table by dropping it and making it again.
        """
        own = self._take(table, lambda link: link.resource == table and link.kind != "routine")
        along: dict[Resource, Kind] = {
            Resource.of("db", link.name): "trigger" for link in own if link.relation == "trigger" and link.target
        }
        broken = _FOLLOW_RENAMES if cascade else ("partition",)
        for link in self._take(table, lambda link: inbound and link.target == table and link.relation in broken):
            if link.relation != "foreign-key":
                along[link.resource] = link.kind
        return sorted(along.items())

    def views_calling(self, routine: Resource) -> list[Resource]:
        """Removes the views' dependencies on a routine that is dropped, and returns those views."""
        name = last_part(routine)
        taken = self._take(name, lambda link: link.relation == "view" and last_part(link.routine) == name)
        return sorted({link.resource for link in taken})

    def triggers(self) -> list[SchemaChange]:
        """The standing triggers that call a routine."""
        return [link for link in self._standing.values() if link.relation == "trigger" and link.routine]

    def foreign_keys(self) -> list[SchemaChange]:
        return [link for link in self._standing.values() if link.relation == "foreign-key"]

    def standing(self) -> list[SchemaDependency]:
        """Each once, at the first place that gives it."""
        found: dict[tuple[str, ...], SchemaDependency] = {}
        for each in self._expanded():
            if each.dependent != each.target or each.kind == "routine":
                found.setdefault((each.dependent, each.target, each.kind, each.name), each)
        return list(found.values())

    def _expanded(self) -> Iterator[SchemaDependency]:
        links = self._standing.values()
        bodies: dict[str, list[SchemaChange]] = defaultdict(list)
        for link in links:
            if link.kind == "routine":
                bodies[last_part(link.resource)].append(link)

        def called_by(link: SchemaChange) -> list[SchemaChange]:
            """What its routine uses. Either may be named without its schema."""
            name, found = link.routine, bodies.get(last_part(link.routine), [])
            exact = [each for each in found if each.resource == name]
            return exact or [each for each in found if not (qualifier(name) and qualifier(each.resource))]

        # A trigger's function runs only when its table changes, so it is no user of its own.
        of_triggers = {each for link in links if link.relation == "trigger" for each in called_by(link)}
        for link in (each for each in links if each not in of_triggers):
            name = link.name or (link.resource if link.kind == "routine" else link.routine).name
            for use in called_by(link) if link.routine else [link]:
                yield SchemaDependency(link.resource, use.target, link.relation, link.location, name, link.on_delete)
            if link.relation in ("partition", "inheritance"):
                yield SchemaDependency(link.target, link.resource, link.relation, link.location)
