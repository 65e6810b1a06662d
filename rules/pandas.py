import pandas as pd
import pandas_gbq
import polars as pl


def load(connection, day, query_builder):
    # flow: SELECT db:orders
    orders = pd.read_sql("SELECT * FROM orders", connection)
    # flow: SELECT db:customers
    pd.read_sql("customers", connection)
    # flow: SELECT db:crm.leads
    pd.read_sql_table("leads", connection, schema="crm")
    # flow: INSERT db:analytics.daily
    orders.groupby("day").sum().to_sql("daily", con=connection, schema="analytics")
    # flow: GET s3:lake, key: raw/*.csv
    pd.read_csv(f"s3://lake/raw/{day}.csv")
    # flow: PUT gcs:exports
    orders.to_parquet("gs://exports/orders.parquet")
    # no flow: a local file
    orders.to_csv("orders.csv")
    # no flow: the method's name alone proves nothing
    query_builder.to_sql("postgres")


def bigquery():
    # flow: SELECT db:web.visits
    visits = pandas_gbq.read_gbq("SELECT * FROM web.visits")
    # flow: SELECT db:web.pages
    pandas_gbq.read_gbq("web.pages")
    # flow: INSERT db:web.copy
    pandas_gbq.to_gbq(visits, "web.copy")
    # flow: INSERT db:web.sample
    visits.head().to_gbq("web.sample", project_id="acme")


def lazy(uri):
    # flow: SELECT s3:lake
    frame = pl.scan_iceberg("s3://lake/visits/metadata.json")
    # flow: PUT s3:exports
    frame.sink_parquet("s3://exports/visits.parquet")
    # flow: INSERT db:totals
    frame.collect().write_database("totals", uri)
    # flow: INSERT db:web.totals
    frame.collect().write_iceberg("web.totals", mode="append")


def other_targets(frame):
    # flow: PUT s3:by-day
    frame.sink_parquet(pl.PartitionByKey("s3://by-day/all", by="day"))
    # flow: PUT s3:sheets
    pd.ExcelWriter("s3://sheets/out.xlsx")
    # flow: GET s3:sheets
    pd.ExcelFile("s3://sheets/in.xlsx")
