import clickhouse_connect

client = clickhouse_connect.get_client(host="metrics")


def roll_up():
    # flow: SELECT db:metrics.pings
    frame = client.query_df("SELECT * FROM metrics.pings")
    # flow: INSERT db:metrics.minutes
    client.insert_df("minutes", frame, database="metrics")
    # no flow: a frame has an `insert` too
    frame.insert(0, "day", 1)
