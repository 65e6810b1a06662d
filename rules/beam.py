import apache_beam as beam
from apache_beam.io import jdbc, kafka

with beam.Pipeline() as pipeline:
    # flow: GET gcs:tides
    lines = pipeline | beam.io.ReadFromText("gs://tides/*.csv")
    # flow: PUT gcs:charts
    lines | beam.io.WriteToText("gs://charts/out")
    # flow: SELECT db:sea.buoys
    pipeline | beam.io.ReadFromBigQuery(query="SELECT * FROM sea.buoys")
    # flow: SELECT db:acme.sea.waves
    pipeline | beam.io.ReadFromBigQuery(table="acme:sea.waves")
    # flow: INSERT db:sea.tides
    lines | beam.io.WriteToBigQuery("tides", dataset="sea")
    # flow: SELECT db:ports
    pipeline | jdbc.ReadFromJdbc("ports")
    # flow: SELECT db:docks
    pipeline | jdbc.ReadFromJdbc("unused", query="SELECT * FROM docks")
    # flow: INSERT db:ports
    lines | jdbc.WriteToJdbc("ports")
    # flow: CONSUME pubsub:swell
    pipeline | beam.io.ReadFromPubSub(subscription="projects/acme/subscriptions/swell")
    # flow: SEND pubsub:storms
    lines | beam.io.WriteToPubSub("projects/acme/topics/storms")
    # flow: SEND kafka:storms
    lines | kafka.WriteToKafka({}, "storms")
    # flow: FIND mongo:logs
    pipeline | beam.io.ReadFromMongoDB(coll="logs")
    # flow: INSERT mongo:logs
    lines | beam.io.WriteToMongoDB(coll="logs")
    # no flow: a local file is no resource
    lines | beam.io.WriteToText("out.txt")
