import smart_open
from smart_open import s3


def stream(day):
    # flow: GET s3:logs, key: *.gz
    smart_open.open(f"s3://logs/{day}.gz")
    # flow: PUT gcs:logs
    smart_open.open("gs://logs/all.gz", "wb")
    # flow: GET s3:logs
    s3.iter_bucket("logs")
    # no flow: a local file
    smart_open.open("logs/all.gz")
