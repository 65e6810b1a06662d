"""Applies one repository's schema changes in order, with all that each implies."""

from msgspec.structs import replace

from analyzer.flows.resource import Resource
from analyzer.flows.schema.changes import TABLE_KINDS, Kind, SchemaChange, migration_order
from analyzer.flows.schema.columns import ColumnReplay
from analyzer.flows.schema.keys import KEY_RELATIONS, Keys
from analyzer.flows.schema.links import Links
from analyzer.flows.schema.qualified import DEFAULT_SCHEMAS, in_schema, last_part, name_within, qualifier

_NO_TABLES = ("_seq", "_pkey", "_key", "_idx")


class Replay:
    """The state of one repository's database after its statements. `known` are all tables, of any repository."""

    def __init__(self, history: list[SchemaChange], known: set[Resource]) -> None:
        self.existing: dict[Resource, SchemaChange] = {}
        self.removed: dict[Resource, SchemaChange] = {}
        self.sequences: set[Resource] = set()
        self.steps: list[SchemaChange] = []
        self.links = Links()
        self.columns = ColumnReplay()
        self.keys = Keys()
        self._known = known
        self._routines: set[Resource] = set()
        self._search_path: list[SchemaChange] = []
        self._made_in: dict[Resource, Resource] = {}
        """For each table that was created after a USE, that database."""
        self._last_created = {
            each.resource: each for each in history if (each.action, each.kind) == ("create", "schema")
        }
        for change in history:
            self._apply(change)
        self.columns.finish(self.existing)

    def _apply(self, change: SchemaChange) -> None:
        if change.action == "use":
            same = [each for each in self._search_path if (each.location, each.step) == (change.location, change.step)]
            self._search_path = [*same, change]
        elif change.relation == "type":
            self._change_type(change)
        elif change.relation in KEY_RELATIONS:
            self.keys.apply(self._looked_up(change))
        elif change.action == "depend":
            self.links.add(self._looked_up(change))
        elif change.action == "detach":
            self.links.detach(self._looked_up(change))
        elif change.kind == "column":
            self._change_column(change)
        elif change.origin == "model":
            self.steps.append(change)
        elif change.kind == "sequence" or self._renames_a_sequence(change):
            self.sequences.add(change.renamed_to or change.resource)
            self.steps.append(replace(change, kind="sequence"))
        elif change.kind == "schema":
            self._change_members(change)
        elif change.action == "create":
            self._create(change)
        elif change.action == "rename":
            self._rename(self._looked_up(change))
        else:
            self._drop(self._looked_up(change))

    def _change_column(self, change: SchemaChange) -> None:
        table = change.resource.table
        if self._search_path and self._search_path[0].path == change.path and self._found(table) != table:
            table = self._found(table)
            new = change.renamed_to and table.with_column(change.renamed_to.column)
            change = replace(change, resource=table.with_column(change.resource.column), renamed_to=new)
        if change.action != "create":
            self.keys.change_column(change)
        self.columns.apply(change, table_is_known=table in self.existing or table in self.removed)

    def _change_type(self, change: SchemaChange) -> None:
        """Gives a column its type, or renames a type, or drops one with its columns."""
        if change.action == "depend":
            table = change.resource.table
            table = self._found(table) if self._search_path and self._search_path[0].path == change.path else table
            self.columns.types[table][change.resource.column] = change.name
            return
        name, types = last_part(change.resource), self.columns.types
        typed = [(table, column) for table in types for column, type in types[table].items() if type == name]
        for table, column in typed:
            if change.action == "rename":
                types[table][column] = last_part(change.renamed_to)
            else:
                self._change_column(replace(change, resource=table.with_column(column), relation="", name=name))

    def _renames_a_sequence(self, change: SchemaChange) -> bool:
        """PostgreSQL lets ALTER TABLE do that, and rename an index too."""
        name = change.resource
        is_sequence = name not in self.existing and (name in self.sequences or name.endswith(_NO_TABLES))
        return change.action == "rename" and is_sequence

    def _looked_up(self, change: SchemaChange) -> SchemaChange:
        """Gives bare names the schema in which the file's search path, or its USE, finds them."""
        if not self._search_path or self._search_path[0].path != change.path or change.kind not in TABLE_KINDS:
            return change
        resource, renamed_to = self._found(change.resource), change.renamed_to
        if resource != change.resource and qualifier(renamed_to) == qualifier(change.resource) and renamed_to:
            renamed_to = in_schema(qualifier(resource), last_part(renamed_to))
        return replace(change, resource=resource, renamed_to=renamed_to, target=self._found(change.target))

    def _found(self, name: Resource) -> Resource:
        schemas = [each.resource for each in self._search_path if qualifier(each.resource) == qualifier(name)]
        candidates = [each for schema in schemas if (each := in_schema(schema.name, last_part(name))) in self.existing]
        return candidates[0] if name and len(candidates) == 1 and name not in self.existing else name

    def _create(self, change: SchemaChange) -> None:
        self.steps.append(change)
        self.links.forget_definition(change)
        if change.kind == "view":
            self.columns.remove_table(change)
        if change.kind in TABLE_KINDS:
            self.existing.setdefault(change.resource, change)
            self.removed.pop(change.resource, None)
            if self._search_path and self._search_path[0].path == change.path and not qualifier(change.resource):
                self._made_in.setdefault(change.resource, self._search_path[0].resource)
        elif change.kind == "routine":
            self._routines.add(change.resource)

    def _rename(self, change: SchemaChange) -> None:
        self.steps.append(change)
        if change.kind in TABLE_KINDS:
            self.existing.pop(change.resource, None)
            self.removed[change.resource] = change
            self.existing.setdefault(change.renamed_to, change)
            self.removed.pop(change.renamed_to, None)
            self.links.rename(change.resource, change.renamed_to)
            self.columns.remove_table(change)
            self.keys.remove_table(change)

    def _drop(self, first: SchemaChange) -> None:
        # A script that begins `DROP TABLE IF EXISTS t CASCADE` and then defines `t` runs before the files that use it.
        takes_effect = first.origin == "migration" or first.resource in self.existing
        drops = [first]
        for change in drops:
            self.steps.append(change)
            if change.kind not in TABLE_KINDS:
                self.links.forget_definition(change)
                if change.kind == "routine":
                    self._routines.discard(change.resource)
                    views = self.links.views_calling(change.resource) if first.cascade and takes_effect else ()
                    drops += (replace(first, resource=view, kind="view", cause=change.resource) for view in views)
                continue
            self.existing.pop(change.resource, None)
            self.removed[change.resource] = change
            self.columns.remove_table(change)
            self.keys.remove_table(change)
            for resource, kind in self.links.drop(change.resource, first.cascade, inbound=takes_effect):
                drops.append(replace(first, resource=resource, kind=kind, cause=first.cause or first.resource))

    def _in_its_database(self, change: SchemaChange) -> SchemaChange:
        """`DROP SCHEMA sales` means `raw.sales` after `USE raw`, or if only that database has such a schema.

        And `DROP SCHEMA raw.sales` means `sales`, if the tables were created without their database.
        """
        schemas = {qualifier(name) for name in self.existing}
        if change.resource.name not in schemas and qualifier(change.resource) and last_part(change.resource) in schemas:
            new = change.renamed_to and Resource.of("db", last_part(change.renamed_to))
            return replace(change, resource=Resource.of("db", last_part(change.resource)), renamed_to=new)
        longer = sorted(each for each in schemas if each.endswith(f".{change.resource.name}"))
        used = {each.resource.name for each in self._search_path if each.path == change.path}
        fitting = [each for each in longer if each.partition(".")[0] in used] or longer
        if change.resource.name in schemas or len(fitting) != 1:
            return change
        database = fitting[0].partition(".")[0]
        new = change.renamed_to and Resource.of("db", f"{database}.{last_part(change.renamed_to)}")
        return replace(change, resource=Resource.of("db", fitting[0]), renamed_to=new)

    def _change_members(self, change: SchemaChange) -> None:
        """Drops or renames everything in a schema."""
        if change.action == "create":
            return
        again = self._last_created.get(change.resource)
        change = self._in_its_database(change)
        is_for_good = again is None or migration_order(again) < migration_order(change)
        kinds: dict[Resource, Kind] = {name: made.kind for name, made in self.existing.items()}
        if change.origin == "ddl" and (not is_for_good or last_part(change.resource) in DEFAULT_SCHEMAS):
            # Such a script resets the database before the other files fill it.
            kinds = {name: kind for name, kind in kinds.items() if self.existing[name].path == change.path}
        elif is_for_good and last_part(change.resource) not in DEFAULT_SCHEMAS:
            for name in self._known:
                kinds.setdefault(name, "table")
        routines: list[tuple[Resource, Kind]] = [(name, "routine") for name in self._routines]
        for name, kind in sorted([*kinds.items(), *routines]):
            member = name.name if self._made_in.get(name) == change.resource else name_within(change.resource, name)
            if not member or (kind in TABLE_KINDS and name in self.removed):
                continue
            implied = replace(change, resource=name, kind=kind, cause=change.resource)
            if change.action == "rename":
                self._rename(replace(implied, renamed_to=in_schema(change.renamed_to.name, member)))
            else:
                self._drop(replace(implied, cascade=True))
