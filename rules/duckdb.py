import duckdb


def weigh(crates, labels):
    connection = duckdb.connect("orchard.db")
    connection.register("tags", labels)
    # flow: INSERT db:weights
    connection.cursor().execute("INSERT INTO weights SELECT * FROM crates JOIN tags USING (id)")
    # flow: SELECT db:trees
    connection.table("trees")
    # flow: INSERT db:picks
    connection.append("picks", crates)
    # flow: GET s3:orchard
    # flow: INSERT db:rows
    connection.read_parquet("s3://orchard/rows.parquet").to_table("rows")


def explore(frame):
    duckdb.register("sample", frame)
    # flow: SELECT db:pests
    duckdb.sql("SELECT * FROM pests JOIN sample USING (id)")
    # flow: GET s3:orchard
    duckdb.read_csv("s3://orchard/rain.csv")
    # no flow: `frame` is a variable
    duckdb.sql("SELECT count(*) FROM frame")


def default_connection():
    # flow: SELECT db:pallets
    duckdb.table("pallets")
