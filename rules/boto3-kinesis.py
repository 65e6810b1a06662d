import boto3

kinesis = boto3.client("kinesis")


def stream(recorder):
    # flow: PUT kinesis:clicks
    kinesis.put_record(StreamName="clicks", Data=b"", PartitionKey="1")
    # flow: PUT kinesis:views
    kinesis.put_records(StreamARN="arn:aws:kinesis:eu-west-1:1:stream/views", Records=[])
    # flow: GET kinesis:clicks
    iterator = kinesis.get_shard_iterator(StreamName="clicks", ShardId="0", ShardIteratorType="LATEST")
    # no flow: counted where the stream is named
    kinesis.get_records(ShardIterator=iterator["ShardIterator"])
    # flow: GET kinesis:views
    kinesis.subscribe_to_shard(ConsumerARN="arn:aws:kinesis:eu-west-1:1:stream/views/consumer/stats:1", ShardId="0")
    # flow: PUT kinesis:to-warehouse
    boto3.Session().client("firehose").put_record_batch(DeliveryStreamName="to-warehouse", Records=[])
    # no flow: the method's name alone proves nothing
    recorder.put_record("clicks")
