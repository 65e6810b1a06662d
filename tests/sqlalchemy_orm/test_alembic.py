"""The schema that Alembic's revisions leave, and the rows that they give."""

import re

from tests.helpers import dfg, scan, write_files


def revision(name, parent, upgrade, downgrade="pass"):
    return (
        f"import sqlalchemy as sa\nfrom alembic import op\nrevision = {name!r}\ndown_revision = {parent!r}\n"
        f"def upgrade():\n    {upgrade}\ndef downgrade():\n    {downgrade}\n"
    )


def existing(tmp_path, *revisions):
    """File names run against the order of the chain."""
    files = {f"alembic/versions/{9 - index}.py": text for index, text in enumerate(revisions)}
    listed = dfg("unused", write_files(tmp_path / "shop", {"app.py": "", **files})).stdout
    return set(re.findall(r"db:[\w.]*\w", listed))


def test_revisions_apply_in_the_order_of_their_chain(tmp_path):
    assert existing(
        tmp_path,
        revision("z", None, "op.create_table('carts'); op.create_table('tmp'); op.create_table('a', schema='audit')"),
        revision("m", "z", "op.rename_table('carts', 'baskets')"),
        revision("n", "z", "op.execute('CREATE TABLE raw (id int)')"),
        revision("a", ("m", "n"), "op.drop_table('tmp'); op.get_bind().execute(sa.text('DROP TABLE raw'))"),
    ) == {"db:baskets", "db:audit.a"}


def test_downgrade_and_its_helpers_change_nothing(tmp_path):
    first = revision("a", None, "op.create_table('kept')", "op.drop_table('kept'); undo()")
    first += "def undo():\n    op.execute('DROP TABLE kept'); op.create_table('old')\n"
    assert existing(tmp_path, first) == {"db:kept"}


def test_data_changes_are_rows_of_a_migration(tmp_path):
    upgrade = "op.bulk_insert(op.create_table('plans'), []); op.execute(sa.table('users').update().values(a=1))"
    files = {"app.py": "", "alembic/versions/a.py": revision("a", None, upgrade)}
    rows = scan(write_files(tmp_path / "shop", files)).rows
    assert {(row[2], "migration: yes" in row[4]) for row in rows} == {("db:plans", True), ("db:users", True)}


def test_a_table_object_is_dropped(tmp_path):
    first = revision("a", None, "op.create_table('kept'); op.create_table('old')")
    second = revision("b", "a", "sa.Table('old', sa.MetaData()).drop(op.get_bind())")
    assert existing(tmp_path, first, second) == {"db:kept"}
