import boto3


def record(points):
    # flow: CALL reads aws:?
    boto3.client("timestream-write").write_records(DatabaseName="plant", TableName="heat", Records=points)
    functions = boto3.Session().client("lambda")
    # flow: INVOKE writes aws:lambda/resize
    functions.invoke(FunctionName="resize")
    # no flow: listing moves no data
    functions.list_functions()
    # no flow: this service holds none of the application's data
    boto3.client("sts").get_caller_identity()
