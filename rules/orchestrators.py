from dagster_aws.redshift import RedshiftClientResource
from dagster_aws.s3 import S3Resource
from dagster_duckdb import DuckDBResource
from dagster_gcp import BigQueryResource, GCSResource
from luigi.contrib import postgres, s3
from prefect.tasks import aws, gcp
from prefect.tasks.postgres import PostgresFetch
from prefect_aws import AwsCredentials, S3Bucket
from prefect_aws import s3 as aws_tasks
from prefect_gcp import GcpCredentials, GcsBucket, bigquery, cloud_storage
from prefect_snowflake.database import snowflake_query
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


def clients(credentials):
    # flow: SELECT db:drones
    RedshiftClientResource().get_client().execute_query("SELECT * FROM drones")
    # flow: GET s3:apiary
    s3.S3Client().get_as_string("s3://apiary/a.csv")
    # flow: PUT s3:apiary
    s3.S3Client().put_string("", "s3://apiary/b.csv")
    # flow: COPY reads s3:apiary
    # flow: COPY writes s3:attic
    s3.S3Client().copy("s3://apiary/a.csv", "s3://attic/a.csv")
    # flow: DELETE s3:attic
    s3.S3Client().remove("s3://attic/a.csv")
    # flow: GET s3:combs
    AwsCredentials.load("aws").get_s3_client().get_object(Bucket="combs", Key="a")
    # flow: GET s3:frames
    AwsCredentials.load("aws").get_boto3_session().client("s3").get_object(Bucket="frames", Key="a")
    # flow: SELECT db:bees.flights
    GcpCredentials.load("gcp").get_bigquery_client().query("SELECT * FROM bees.flights")
    # flow: LIST gcs:pollen
    GcpCredentials.load("gcp").get_cloud_storage_client().list_blobs("pollen")


def prefect_tasks(credentials):
    # flow: GET s3:combs
    S3Bucket(bucket_name="combs").read_path("a.csv")
    # flow: PUT gcs:?
    GcsBucket.load("lake").upload_from_path("a.csv")
    # flow: GET s3:combs
    aws_tasks.s3_download("combs", "a.csv", credentials)
    # flow: PUT s3:combs
    aws_tasks.s3_upload(b"", "combs", credentials)
    # flow: GET gcs:pollen
    cloud_storage.cloud_storage_download_blob_as_bytes("pollen", "a.csv", credentials)
    # flow: PUT gcs:pollen
    cloud_storage.cloud_storage_upload_blob_from_string("", "pollen", "a.csv", credentials)
    # flow: SELECT db:hives
    snowflake_query("SELECT * FROM hives", credentials)
    # flow: SELECT db:bees.flights
    bigquery.bigquery_query("SELECT * FROM bees.flights", credentials)
    # flow: INSERT db:bees.flights
    bigquery.bigquery_insert_stream("bees", "flights", [], credentials)
    # flow: COPY reads gcs:pollen
    # flow: COPY writes db:bees.pollen
    bigquery.bigquery_load_cloud_storage("bees", "pollen", "gs://pollen/a.csv", credentials)


def tasks_of_prefect_1():
    # flow: SELECT db:hives
    PostgresFetch(query="SELECT * FROM hives")()
    # flow: SELECT db:bees.flights
    # flow: INSERT db:bees.totals
    gcp.BigQueryTask(dataset_dest="bees", table_dest="totals").run(query="SELECT * FROM bees.flights")
    # flow: GET s3:combs
    aws.S3Download(bucket="combs")(key="a.csv")
    # flow: PUT s3:attic
    aws.S3Upload()("", bucket="attic")
    # flow: GET gcs:pollen
    gcp.GCSDownload("pollen")(blob="a.csv")
    # flow: PUT gcs:pollen
    gcp.GCSUpload("pollen")("")
