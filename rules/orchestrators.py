from dagster_aws.s3 import S3Resource
from dagster_duckdb import DuckDBResource
from dagster_gcp import BigQueryResource, GCSResource
from luigi.contrib import postgres, s3
from prefect_sqlalchemy import SqlAlchemyConnector


def resources():
    database, store, warehouse, files = DuckDBResource(), S3Resource(), BigQueryResource(), GCSResource()
    with database.get_connection() as connection:
        # flow: SELECT db:hives
        connection.execute("SELECT * FROM hives")
    # flow: GET s3:apiary
    store.get_client().download_file("apiary", "a", "a")
    with warehouse.get_client() as client:
        # flow: SELECT db:bees.counts
        client.list_rows("bees.counts")
    # flow: LIST gcs:pollen
    files.get_client().list_blobs("pollen")


def blocks():
    # flow: SELECT db:queens
    SqlAlchemyConnector.load("dw").fetch_many("SELECT * FROM queens")


def targets():
    target = s3.S3Target("s3://apiary/honey.csv")
    # flow: GET s3:apiary
    target.open()
    # flow: PUT s3:apiary
    s3.S3Target(target.path).open("w")


# flow: INSERT db:jars
class Load(postgres.CopyToTable):
    table = "jars"


# flow: DELETE db:swarms
class Tidy(postgres.PostgresQuery):
    @property
    def query(self):
        return "DELETE FROM swarms"


# no flow: a target moves no data until it is opened
s3.S3Target("s3://apiary/wax.csv").exists()
