import awswrangler
import pandas as pd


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
    # flow: PUT s3:lake
    awswrangler.s3.to_parquet(orders, path="s3://lake/orders/")
    # no flow: a local file
    orders.to_csv("orders.csv")
    # no flow: the method's name alone proves nothing
    query_builder.to_sql("postgres")
