# ruff: noqa: F821
import dlt
import IPython
from databricks.sdk import WorkspaceClient

# flow: SELECT db:farm.yields
get_ipython().run_cell_magic("sql", "", "CREATE TEMP VIEW dry AS SELECT * FROM farm.yields")
# no flow: a temporary view is no table
IPython.get_ipython().run_line_magic("sql", "SELECT * FROM dry")
# flow: GET s3:drones
dbutils.fs.ls("s3://drones/today/")
# flow: PUT s3:drones
dbutils.fs.put("s3://drones/done", "")
# flow: COPY reads s3:drones
# flow: COPY writes s3:vault
dbutils.fs.cp("s3://drones/today/", "s3://vault/today/")


@dlt.view
def wet():
    # flow: SELECT db:soil
    return dlt.read("soil")


# flow: INSERT db:fields
@dlt.table(comment="One row a field")
def fields():
    return dlt.read("wet")


# flow: INSERT db:rain
@dlt.append_flow(target="rain")
def gauges():
    # flow: SELECT db:farm.gauges
    return spark.readStream.table("farm.gauges")


# flow: MERGE reads db:herd_changes
# flow: MERGE writes db:herd
dlt.apply_changes(target="herd", source="herd_changes", keys=["id"])


# flow: CREATE writes db:floods
dlt.create_streaming_table("floods")
# flow: MERGE reads db:flood_feed
# flow: MERGE writes db:floods
dlt.apply_changes_from_snapshot(target="floods", source="flood_feed", keys=["id"])
# flow: SELECT db:weather.winds
sql("SELECT * FROM weather.winds")
# flow: SELECT db:weather.frosts
table("weather.frosts")
# flow: SELECT db:weather.storms
WorkspaceClient().statement_execution.execute_statement(warehouse_id="a", statement="SELECT * FROM weather.storms")
