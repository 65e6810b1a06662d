import boto3

athena = boto3.client("athena")


def roll_up():
    # flow: INSERT db:web.daily
    # flow: SELECT db:web.clicks
    # flow: PUT s3:results
    started = athena.start_query_execution(
        QueryString="INSERT INTO web.daily SELECT day, count(*) FROM web.clicks GROUP BY day",
        ResultConfiguration={"OutputLocation": "s3://results/daily/"},
    )
    # no flow: the query has its flows where it starts
    athena.get_query_results(QueryExecutionId=started["QueryExecutionId"])


def data_api():
    # flow: DELETE db:carts
    boto3.Session().client("redshift-data").execute_statement(Sql="DELETE FROM carts")
