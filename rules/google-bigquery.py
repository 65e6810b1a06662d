from google.cloud import bigquery

client = bigquery.Client()


def load(rows, frame, day):
    # flow: INSERT db:ads.clicks
    client.insert_rows_json(client.get_table("ads.clicks"), rows)
    # flow: INSERT db:ads.costs
    client.load_table_from_dataframe(frame, client.dataset("ads").table("costs"))
    # flow: GET gcs:feeds
    # flow: INSERT db:acme.ads.bids
    client.load_table_from_uri("gs://feeds/bids/*", f"acme:ads.bids${day}")
    # flow: CREATE writes db:ads.new
    client.create_table(bigquery.Table(bigquery.TableReference(bigquery.DatasetReference("acme", "ads"), "new")))
    # flow: DROP writes db:ads.old
    client.delete_table("ads.old")


def publish():
    # flow: INSERT db:ads.daily
    config = bigquery.QueryJobConfig(destination="ads.daily")
    # flow: INSERT db:ads.weekly
    config.destination = "ads.weekly"
    # flow: SELECT db:ads.clicks
    client.query("SELECT * FROM `ads.clicks`", job_config=config)
    # flow: SELECT db:ads.costs
    client.list_rows("ads.costs")
    # flow: COPY reads db:ads.daily
    # flow: COPY writes db:backup.daily
    client.copy_table("ads.daily", "backup.daily")
    # flow: COPY reads db:ads.daily
    # flow: COPY writes gcs:reports
    client.extract_table("ads.daily", "gs://reports/daily.csv")
    # no flow: describing a table moves no data
    client.get_table("ads.daily")
