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
