from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange, replay_schema


def change(path, action, repo="shop", origin="migration", **more):
    return SchemaChange(repo, path, 1, action, Resource("db:t"), origin, **more)


def test_numbers_in_paths_order_migrations():
    schema = replay_schema([change("V10.sql", "drop"), change("V9.sql", "create")])
    assert (schema.defined, schema.removed["db:t"].path) == ({}, "V10.sql")


def test_sequence_comes_before_the_path():
    schema = replay_schema(
        [change("a.py", "rename", renamed_to="db:u", sequence=2), change("z.py", "create", sequence=1)]
    )
    assert (list(schema.defined), schema.removed["db:t"].renamed_to) == (["db:u"], "db:u")


def test_a_table_that_another_repository_creates_outlives_a_drop():
    schema = replay_schema(
        [change("1.sql", "create"), change("2.sql", "drop"), change("s.sql", "create", "crm", "ddl")]
    )
    assert (schema.owners("db:t"), schema.removed) == (["crm"], {})
