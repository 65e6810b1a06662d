import pyarrow.parquet as pq
from pyarrow import fs


def repack():
    # flow: GET s3:tides, key: raw.parquet
    table = pq.read_table("s3://tides/raw.parquet")
    # flow: PUT gcs:charts, key: tides
    pq.write_to_dataset(table, "charts/tides", filesystem=fs.GcsFileSystem())
    # no flow: a local file
    pq.write_table(table, "out/tides.parquet")
    store = fs.S3FileSystem()
    # flow: GET s3:tides
    store.open_input_stream("tides/notes.txt")
    # flow: PUT s3:tides
    store.open_output_stream("tides/done")
    # flow: DELETE s3:scraps
    fs.S3FileSystem().delete_dir("scraps/old")
