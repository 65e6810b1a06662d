import awswrangler as wr


def tables(frame, search):
    connection = wr.redshift.connect("dw")
    # flow: SELECT db:raw.loans
    wr.athena.read_sql_query("SELECT * FROM raw.loans", database="raw")
    # flow: SELECT db:raw.books
    wr.athena.read_sql_table("books", "raw")
    # flow: SELECT db:mart.fines
    # flow: PUT s3:exports
    wr.redshift.unload("SELECT * FROM mart.fines", "s3://exports/fines/", connection)
    # flow: SELECT db:mart.members
    wr.postgresql.read_sql_table("members", connection, schema="mart")
    # flow: GET s3:inbox
    # flow: INSERT db:mart.returns
    wr.redshift.copy_from_files("s3://inbox/returns/", connection, "returns", "mart")
    # flow: PUT s3:lake
    # flow: INSERT db:clean.loans
    wr.s3.to_parquet(frame, "s3://lake/loans/", dataset=True, database="clean", table="loans")
    # flow: SELECT db:raw.loans
    # flow: CREATE writes db:clean.late
    wr.athena.create_ctas_table("SELECT * FROM raw.loans", "clean", "late")
    # flow: DELETE db:clean.holds
    wr.athena.delete_from_iceberg_table(frame, "clean", "holds", ["id"])
    # flow: DROP writes db:clean.old
    wr.catalog.delete_table_if_exists("clean", "old")
    # flow: CREATE writes db:clean.new
    wr.catalog.create_parquet_table("clean", "new")
    # flow: SELECT dynamodb:Cards
    wr.dynamodb.read_partiql_query("SELECT * FROM Cards")
    # flow: SCAN dynamodb:Cards
    wr.dynamodb.read_items("Cards")
    # flow: PUT dynamodb:Cards
    wr.dynamodb.put_df(frame, "Cards")
    # flow: DELETE dynamodb:Cards
    wr.dynamodb.delete_items([], "Cards")
    # flow: SEARCH es:titles
    wr.opensearch.search(search, "titles")
    # flow: INDEX es:titles
    wr.opensearch.index_df(search, frame, "titles")


def objects():
    # flow: LIST s3:inbox
    wr.s3.list_objects("s3://inbox/")
    # flow: COPY reads s3:inbox
    # flow: COPY writes s3:lake
    wr.s3.merge_datasets("s3://inbox/loans/", "s3://lake/loans/")
    # flow: DELETE s3:inbox
    wr.s3.delete_objects("s3://inbox/loans/")
    # no flow: with no table, the catalog is left alone
    wr.athena.create_ctas_table("SELECT 1", "clean")


def default_database(frame, search):
    # flow: SELECT db:lake.hauls
    # flow: SELECT db:other.boats
    wr.athena.read_sql_query("WITH h AS (SELECT * FROM hauls) SELECT * FROM h JOIN other.boats USING (id)", "lake")
    # flow: INSERT db:sensors.depth
    wr.timestream.write(frame, "sensors", "depth")
    # flow: DELETE es:hauls
    wr.opensearch.delete_index(search, "hauls")
