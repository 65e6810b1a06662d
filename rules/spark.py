import pyspark.pandas as ps
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession

spark = SparkSession.builder.appName("nightly").getOrCreate()


def tables(url):
    # flow: SELECT db:sales.orders
    orders = spark.sql("SELECT * FROM sales.orders")
    # flow: SELECT db:sales.customers
    customers = spark.table("sales.customers")
    orders.createOrReplaceTempView("recent")
    # no flow: a temporary view is no table
    spark.sql("SELECT count(*) FROM recent")
    # flow: SELECT db:sales.regions
    spark.read.table("sales.regions")
    # flow: INSERT db:marts.revenue
    orders.join(customers, "id").groupBy("day").count().write.mode("overwrite").saveAsTable("marts.revenue")
    # flow: SELECT db:stock
    spark.read.format("jdbc").option("url", url).option("dbtable", "stock").load()
    # flow: SELECT db:prices
    spark.read.jdbc(url, "(SELECT * FROM prices) p")
    # flow: SELECT db:rates
    spark.read.format("jdbc").option("query", "SELECT * FROM rates").load()
    # flow: INSERT db:totals
    orders.write.format("jdbc").option("url", url).option("dbtable", "totals").save()


def files(frame: DataFrame):
    # flow: GET s3:lake, key: clicks/
    spark.read.parquet("s3a://lake/clicks/")
    # flow: GET s3:lake
    spark.read.format("delta").option("path", "s3://lake/views").load()
    # flow: PUT gcs:exports
    frame.write.option("path", "gs://exports/clicks").save()
    # no flow: a local file
    frame.write.csv("/tmp/clicks")


def streams(context):
    # flow: CONSUME kafka:clicks
    clicks = SparkSession(context).readStream.format("kafka").option("subscribe", "clicks").load()
    # flow: SEND kafka:sessions
    clicks.writeStream.format("kafka").option("topic", "sessions").start()


def options(settings, unknown):
    # flow: SELECT db:parts
    parts = spark.read.format("jdbc").options(url=settings.url, dbtable="parts").load()
    # flow: INSERT db:part_facts
    parts.write.format("jdbc").option("dbTable", "part_facts").save()
    warehouse = {"sfSchema": "mart", "dbtable": "visits"}
    # flow: SELECT db:mart.visits
    spark.read.format("snowflake").options(**warehouse).load()
    # flow: SELECT db:bins
    spark.read.load(format="jdbc", dbtable="(SELECT id FROM bins) b")
    # flow: SELECT db:depots
    spark.read.jdbc(settings.url, "depots")
    # flow: INSERT db:shelves
    parts.write.jdbc(settings.url, "shelves")
    # flow: SELECT db:?
    spark.read.format("jdbc").option("dbtable", input()).load()
    # flow: INSERT db:?
    parts.write.format("jdbc").save()
    # flow: DELETE db:old_racks
    # flow: INSERT db:racks
    parts.write.format("redshift").options(dbtable="racks", preactions="DELETE FROM old_racks").save()


def connectors(frame: DataFrame):
    # flow: SELECT db:web.events
    spark.read.format("bigquery").option("table", "web.events").load()
    # flow: SELECT db:web.pages
    spark.read.format("bigquery").load("SELECT url FROM web.pages")
    # flow: INSERT db:lake.web.days
    frame.write.format("iceberg").save("lake.web.days")
    # flow: INSERT db:lake.web.hours
    frame.writeTo("lake.web.hours").append()
    # flow: INSERT db:web.live
    frame.writeStream.table("web.live")
    # flow: CREATE writes db:web.raw
    frame.sparkSession.catalog.createTable("web.raw")
    # flow: FIND mongo:carts
    spark.read.format("mongodb").option("collection", "carts").load()
    # flow: INSERT mongo:scores
    frame.write.format("mongodb").option("collection", "scores").save()
    # flow: SEARCH es:products
    spark.read.format("org.elasticsearch.spark.sql").load("products")
    # flow: INDEX es:offers
    frame.write.format("es").option("es.resource", "offers").save()
    # flow: CONSUME kafka:taps
    # flow: CONSUME kafka:swipes
    spark.readStream.format("kafka").option("subscribe", "taps, swipes").load()
    # flow: CONSUME kafka:audit-*
    spark.readStream.format("kafka").option("subscribePattern", "audit-.*").load()
    # flow: CONSUME kinesis:pings
    spark.readStream.format("kinesis").option("streamName", "pings").load()
    # flow: GET s3:logs
    spark.sparkContext.textFile("s3://logs/today")


def summarise():
    # no flow: the function below registers these
    return spark.sql("SELECT * FROM staged JOIN global_temp.shared USING (id) JOIN big USING (id)")


def stage(frame):
    from delta import configure_spark_with_delta_pip

    frame.createOrReplaceTempView("staged")
    frame.createGlobalTempView("shared")
    session = configure_spark_with_delta_pip(SparkSession.builder).getOrCreate()
    session.sql("CREATE OR REPLACE TEMPORARY VIEW big AS SELECT * FROM staged WHERE size > 9")


def other_interfaces():
    # flow: SELECT db:lake.gauges
    # flow: INSERT db:lake.levels
    ps.read_table("lake.gauges").to_table("lake.levels")
    # flow: SELECT db:lake.weirs
    ps.sql("SELECT * FROM lake.weirs")
    # flow: GET s3:raw-gauges
    # flow: PUT blob:levels, key: daily
    SparkContext().textFile("s3a://raw-gauges/a").saveAsTextFile("abfss://levels@acme.dfs.core.windows.net/daily")
    # flow: CONSUME kafka:floods
    spark.read.format("kafka").option("assign", '{"floods": [0, 1]}').load()
