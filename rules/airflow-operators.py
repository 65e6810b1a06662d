from airflow.providers.amazon.aws import operators as aws
from airflow.providers.apache.kafka import operators as kafka
from airflow.providers.common.sql import operators as sql
from airflow.providers.databricks import operators as databricks
from airflow.providers.google.cloud import operators as google
from airflow.providers.microsoft.azure import operators as azure

# flow: SELECT db:port.ships
sql.SQLTableCheckOperator(task_id="a", table="port.ships", checks={})
# flow: SELECT db:port.calls
google.BigQueryGetDataOperator(task_id="b", dataset_id="port", table_id="calls")
# flow: SELECT db:port.tides
sql.HivePartitionSensor(task_id="c", table="tides", schema="port")
# flow: SELECT db:port.fees
# flow: PUT s3:exports, key: fees/
aws.RedshiftToS3Operator(task_id="d", schema="port", table="fees", s3_bucket="exports", s3_key="fees/")
# flow: GET s3:inbox, key: cargo/*
# flow: INSERT db:stage.cargo
aws.S3ToRedshiftOperator(task_id="e", schema="stage", table="cargo", s3_bucket="inbox", s3_key="cargo/{{ ds }}")
# flow: SELECT db:berths
# flow: INSERT db:stage.berths
sql.GenericTransfer(task_id="f", sql="SELECT * FROM berths", destination_table="stage.berths")
# flow: SELECT db:lake.pings
aws.AthenaOperator(task_id="g", query="SELECT * FROM lake.pings", database="lake")
# flow: SELECT db:crews
# flow: PUT s3:exports
aws.SqlToS3Operator(task_id="h", query="SELECT * FROM crews", s3_bucket="exports", s3_key="crews.csv")
# flow: GET s3:inbox, key: ready
aws.S3KeySensor(task_id="i", bucket_key="s3://inbox/ready")
# flow: DELETE s3:inbox, key: old/*
aws.S3DeleteObjectsOperator(task_id="j", bucket="inbox", prefix="old/")
# flow: GET s3:inbox
# flow: INSERT db:lake.scans
databricks.DatabricksCopyIntoOperator(task_id="k", table_name="lake.scans", file_location="s3://inbox/scans")

# flow: SELECT db:port.calls
# flow: COPY writes db:mart.calls
google.BigQueryInsertJobOperator(
    task_id="l",
    configuration={
        "query": {"query": "SELECT * FROM port.calls", "destinationTable": {"datasetId": "mart", "tableId": "calls"}}
    },
)
# flow: GET gcs:feeds, key: ais/*.json
# flow: INSERT db:port.ais
google.GCSToBigQueryOperator(
    task_id="m",
    bucket="feeds",
    source_objects=["ais/*.json"],
    destination_project_dataset_table="port.ais${{ ds_nodash }}",
)
# flow: SELECT db:port.ais
# flow: PUT gcs:vault
google.BigQueryToGCSOperator(
    task_id="n", source_project_dataset_table="port.ais", destination_cloud_storage_uris=["gs://vault/ais"]
)
# flow: SELECT db:port.ais
# flow: INSERT db:backup.ais
google.BigQueryToBigQueryOperator(
    task_id="o", source_project_dataset_tables="port.ais", destination_project_dataset_table="backup.ais"
)
# flow: CREATE writes db:port.new
google.BigQueryCreateEmptyTableOperator(task_id="p", dataset_id="port", table_id="new")
# flow: DROP writes db:port.old
google.BigQueryDeleteTableOperator(task_id="q", deletion_dataset_table="port.old")
# flow: DELETE gcs:feeds
google.GCSDeleteObjectsOperator(task_id="r", bucket_name="feeds", prefix="ais/")

# flow: SCAN dynamodb:Permits
aws.DynamoDBValueSensor(task_id="s", table_name="Permits")
# flow: GET s3:inbox
# flow: PUT dynamodb:Permits
aws.S3ToDynamoDBOperator(task_id="t", s3_bucket="inbox", s3_key="permits", dynamodb_table_name="Permits")
# flow: FIND mongo:logs
# flow: PUT s3:exports
aws.MongoToS3Operator(task_id="u", mongo_collection="logs", s3_bucket="exports", s3_key="logs.json")
# flow: SEND sqs:arrivals
aws.SqsPublishOperator(task_id="v", sqs_queue="arrivals", message_content="")
# flow: CONSUME kafka:departures
kafka.ConsumeFromTopicOperator(task_id="w", topics=["departures"])
# flow: SEND kafka:arrivals
kafka.ProduceToTopicOperator(task_id="x", topic="arrivals")
# no flow: making a bucket moves no data
aws.S3CreateBucketOperator(task_id="y", bucket_name="new")

# flow: SELECT db:port.berths
# flow: PUT s3:answers
aws.AthenaOperator(task_id="z", query="SELECT * FROM berths", database="port", output_location="s3://answers/")
# flow: GET gcs:feeds
# flow: PUT gcs:vault
# flow: DELETE gcs:feeds
google.GCSToGCSOperator(task_id="move", source_bucket="feeds", destination_bucket="vault", move_object=True)
# flow: CREATE writes db:port.outside
# flow: GET gcs:feeds
google.BigQueryCreateExternalTableOperator(
    task_id="external",
    table_resource={
        "tableReference": {"datasetId": "port", "tableId": "outside"},
        "externalDataConfiguration": {"sourceUris": ["gs://feeds/*"]},
    },
)
# flow: CREATE writes db:port.late
# flow: SELECT db:port.calls
google.BigQueryCreateEmptyTableOperator(
    task_id="view", dataset_id="port", table_id="late", view={"query": "SELECT * FROM port.calls"}
)
# flow: GET blob:manifests
azure.WasbBlobSensor(task_id="wait", container_name="manifests", blob_name="a")
# flow: PUT blob:manifests
azure.LocalFilesystemToWasbOperator(task_id="put", container_name="manifests", blob_name="a", file_path="a")
# flow: DELETE blob:manifests
azure.WasbDeleteBlobOperator(task_id="delete", container_name="manifests", blob_name="a")
