from delta.tables import DeltaTable
from deltalake import write_deltalake


def upsert(spark, fresh):
    stock = DeltaTable.forName(spark, "depot.stock")
    # flow: MERGE db:depot.stock
    stock.alias("old").merge(fresh, "old.id = id").whenMatchedUpdateAll().execute()
    # flow: SELECT db:depot.stock
    # flow: INSERT db:depot.copy
    stock.toDF().write.saveAsTable("depot.copy")
    # flow: UPDATE db:depot.stock
    stock.restoreToVersion(3)
    # flow: DELETE s3:lake, key: stock
    DeltaTable.forPath(spark, "s3://lake/stock").delete("n = 0")
    # flow: CREATE writes db:depot.bins
    DeltaTable.createIfNotExists(spark).tableName("depot.bins").addColumn("id", "INT").execute()
    # flow: PUT s3:lake, key: bins
    write_deltalake("s3://lake/bins", fresh)
    # no flow: a local table
    write_deltalake("out/bins", fresh)
