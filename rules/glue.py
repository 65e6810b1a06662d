from awsglue.context import GlueContext
from awsglue.dynamicframe import DynamicFrame

glue = GlueContext(None)

# flow: SELECT db:raw.parcels
parcels = glue.create_dynamic_frame.from_catalog(database="raw", table_name="parcels")
# flow: INSERT db:clean.parcels
glue.write_dynamic_frame_from_catalog(parcels, "clean", "parcels")
# flow: DELETE db:raw.old
glue.purge_table("raw", "old")
# flow: DELETE s3:inbox, key: old/
glue.purge_s3_path("s3://inbox/old/")

# flow: GET s3:inbox, key: scans/
glue.create_dynamic_frame.from_options("s3", {"paths": ["s3://inbox/scans/"]}, format="json")
# flow: SELECT db:vans
glue.create_dynamic_frame.from_options("postgresql", connection_options={"dbtable": "vans"})
# flow: SELECT db:routes
glue.create_dynamic_frame.from_options("redshift", {"sampleQuery": "SELECT * FROM routes"})
# flow: CONSUME kafka:scans
glue.create_data_frame.from_options("kafka", {"topicName": "scans"})
# flow: PUT s3:outbox
glue.write_dynamic_frame.from_options(parcels, "s3", {"path": "s3://outbox/parcels"})
# flow: INSERT dynamodb:Parcels
glue.write_dynamic_frame.from_options(parcels, "dynamodb", {"dynamodb.output.tableName": "Parcels"})
# flow: DELETE db:mart.stale
# flow: INSERT db:mart.parcels
glue.write_dynamic_frame.from_jdbc_conf(
    parcels, "dw", {"dbtable": "mart.parcels", "preactions": "DELETE FROM mart.stale"}
)

sink = glue.getSink(connection_type="s3", path="s3://outbox/daily").setFormat("glueparquet")
# flow: INSERT db:clean.daily
sink.setCatalogInfo(catalogDatabase="clean", catalogTableName="daily")
# flow: PUT s3:outbox
sink.writeFrame(parcels)

# flow: SELECT db:raw.depots
depots = DynamicFrame.fromDF(glue.spark_session.table("raw.depots"), glue, "depots")
# flow: SELECT db:raw.staff
glue.sql("SELECT * FROM raw.staff")
# flow: GET s3:inbox
glue.read.csv("s3://inbox/staff.csv")
# no flow: a local folder
glue.read.csv("/tmp/staff.csv")


def helper(glue_context, job):
    # flow: SELECT db:raw.fuel
    glue_context.create_dynamic_frame_from_catalog("raw", "fuel")
    # flow: SELECT db:raw.tyres
    job.context.create_dynamic_frame.from_catalog("raw", "tyres")


# flow: GET s3:inbox
letters = glue.getSource("s3", paths=["s3://inbox/letters"]).getFrame()
# flow: PUT s3:outbox
letters.write(connection_type="s3", connection_options={"path": "s3://outbox/letters"})
# flow: SELECT db:raw.vans
glue.table("raw.vans")


def query(text, frames):
    for alias, frame in frames.items():
        frame.toDF().createOrReplaceTempView(alias)
    return glue.spark_session.sql(text)


# no flow: the helper registers the view before it runs the query
query("SELECT * FROM incoming", {"incoming": parcels})
