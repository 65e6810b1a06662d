from airflow.contrib.hooks.wasb_hook import WasbHook
from airflow.hooks.hive_hooks import HiveCliHook
from airflow.providers.amazon.aws.hooks.athena import AthenaHook
from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook
from airflow.providers.amazon.aws.hooks.dynamodb import DynamoDBHook
from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.amazon.aws.hooks.sqs import SqsHook
from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.google.cloud.hooks.pubsub import PubSubHook
from airflow.providers.mongo.hooks.mongo import MongoHook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.redis.hooks.redis import RedisHook


def databases(rows):
    hook = PostgresHook("dw")
    # flow: DELETE db:tolls
    # flow: DELETE db:fines
    hook.run(["DELETE FROM tolls", "DELETE FROM fines"])
    # flow: INSERT db:tolls
    hook.insert_rows("tolls", rows)
    # flow: SELECT db:gates
    hook.bulk_dump("gates", "/tmp/gates")
    # flow: SELECT db:lanes
    hook.get_conn().cursor().execute("SELECT * FROM lanes")
    # flow: SELECT db:plates
    hook.get_sqlalchemy_engine().execute("SELECT * FROM plates")
    # flow: SELECT db:lake.trips
    AthenaHook().run_query("SELECT * FROM lake.trips", {}, {})


def bigquery(rows):
    hook = BigQueryHook()
    # flow: SELECT db:roads.counts
    # flow: COPY writes db:roads.days
    hook.insert_job(
        {
            "query": {
                "query": "SELECT * FROM roads.counts",
                "destinationTable": {"datasetId": "roads", "tableId": "days"},
            }
        }
    )
    # flow: INSERT db:roads.counts
    hook.insert_all("acme", "roads", "counts", rows)
    # flow: SELECT db:roads.days
    hook.list_rows("roads", "days")
    # flow: DROP writes db:roads.old
    hook.delete_table("roads.old")
    # flow: SELECT db:roads.signs
    hook.get_client().list_rows("roads.signs")


def s3():
    hook = S3Hook()
    # flow: GET s3:cameras, key: today.csv
    text = hook.read_key("s3://cameras/today.csv")
    # flow: LIST s3:cameras, key: raw/*
    hook.list_keys("cameras", prefix="raw/")
    # flow: PUT s3:vault, key: today.csv
    hook.load_string(text, key="today.csv", bucket_name="vault")
    # flow: COPY reads s3:cameras
    # flow: COPY writes s3:vault
    hook.copy_object("a", "b", "cameras", "vault")
    # flow: DELETE s3:cameras
    hook.delete_objects("cameras", ["a"])
    # flow: GET s3:maps
    hook.get_conn().get_object(Bucket="maps", Key="a")
    # flow: PUT s3:maps
    hook.get_bucket("maps").upload_file("a", "a")


def gcs():
    hook = GCSHook()
    # flow: GET gcs:signs, key: all.csv
    hook.download("signs", "all.csv")
    # flow: LIST gcs:signs
    hook.list("signs")
    # flow: PUT gcs:backup
    hook.upload(bucket_name="backup", object_name="all.csv", data="")
    # flow: COPY reads gcs:signs
    # flow: COPY writes gcs:backup
    hook.copy("signs", "all.csv", "backup")
    # flow: DELETE gcs:signs
    hook.delete("signs", "all.csv")
    # flow: LIST gcs:maps
    hook.get_conn().list_blobs("maps")


def others():
    hook = MongoHook()
    # flow: FIND mongo:reports
    hook.find("reports", {})
    # flow: WRITE mongo:scores
    hook.insert_many("scores", [])
    # flow: FIND mongo:drivers
    hook.get_collection("drivers").find()
    # flow: FIND mongo:cars
    hook.get_conn().roads.cars.find()
    # flow: SEND sqs:alerts
    SqsHook().send_message("alerts", "")
    # flow: CONSUME pubsub:jams
    PubSubHook().pull("jams", 10)
    # no flow: making a bucket moves no data
    S3Hook().create_bucket("new")


def bigquery_cursor():
    cursor = BigQueryHook().get_conn().cursor()
    # flow: SELECT db:roads.tolls
    # flow: COPY writes db:roads.takings
    cursor.run_query(sql="SELECT * FROM roads.tolls", destination_dataset_table="roads.takings")
    # flow: COPY reads gcs:tolls
    # flow: COPY writes db:roads.tolls
    cursor.run_load("roads.tolls", ["gs://tolls/a.csv"])
    # flow: COPY reads db:roads.tolls
    # flow: COPY writes gcs:backup
    cursor.run_extract("roads.tolls", ["gs://backup/a.csv"])


def more_stores(frame):
    # flow: SELECT db:roads.signs
    AthenaHook().run_query("SELECT * FROM signs", {"Database": "roads"}, {})
    # flow: SELECT db:lanes
    HiveCliHook().run_cli("SELECT * FROM lanes")
    # flow: INSERT db:lanes
    HiveCliHook().load_df(frame, "lanes")
    # flow: PUT dynamodb:Fines
    DynamoDBHook(table_name="Fines").write_batch_data([])
    # flow: SCAN dynamodb:Fines
    DynamoDBHook().get_conn().Table("Fines").scan()
    # flow: GET redis:speed
    RedisHook().get_conn().get("speed")
    # flow: GET s3:signs
    AwsBaseHook(client_type="s3").get_conn().get_object(Bucket="signs", Key="a")
    # flow: GET s3:maps
    AwsBaseHook().get_session().client("s3").get_object(Bucket="maps", Key="a")
    # flow: GET blob:cameras
    WasbHook().read_file("cameras", "a.jpg")
    # flow: PUT blob:fines
    WasbHook().load_string("", container_name="fines", blob_name="a.txt")
    # flow: DELETE blob:cameras
    WasbHook().delete_file("cameras", "a.jpg")
