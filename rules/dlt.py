import dlt
from dlt.sources.filesystem import filesystem
from dlt.sources.sql_database import sql_table


@dlt.resource(write_disposition="append")
def sightings():
    yield {}


@dlt.resource(table_name="nests")
def nest_pages():
    yield {}


def load():
    pipeline = dlt.pipeline("birds", destination="duckdb", dataset_name="field")
    # flow: INSERT db:field.sightings
    # flow: INSERT db:field.nests
    pipeline.run([sightings().add_limit(5), nest_pages])
    # flow: INSERT db:field.rings
    pipeline.run([{"id": 1}], table_name="rings")
    # flow: SELECT db:club.members
    # flow: INSERT db:field.watchers
    pipeline.run(sql_table(table="members", schema="club").with_name("watchers"))
    # flow: GET s3:recordings
    filesystem("s3://recordings/dawn")
    with pipeline.sql_client() as client:
        # flow: DELETE db:field.rings
        client.execute("DELETE FROM field.rings")
    # no flow: calling a resource loads nothing until a pipeline runs it
    sightings()
