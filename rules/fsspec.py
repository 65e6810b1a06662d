import fsspec
import gcsfs
import s3fs

files = s3fs.S3FileSystem()


def paths(day):
    # flow: GET s3:lake, key: raw/*.csv
    files.open(f"lake/raw/{day}.csv")
    # flow: PUT s3:lake
    files.open("s3://lake/clean.csv", "wb")
    # flow: GET s3:lake
    files.get("lake/raw", "raw")
    # flow: HEAD gcs:models
    gcsfs.GCSFileSystem().exists("models/latest")
    # flow: LIST s3:lake
    fsspec.filesystem("s3").ls("lake")
    # flow: PUT s3:lake
    files.put("out.csv", "lake/out.csv")
    # flow: DELETE s3:lake
    files.rm("lake/out.csv")
    # flow: COPY reads s3:inbox
    # flow: DELETE s3:inbox
    # flow: COPY writes s3:lake
    files.mv("inbox/a", "lake/a")
    # flow: GET gcs:models
    fsspec.open("gs://models/latest")
    # flow: PUT s3:lake
    fsspec.open("s3://lake/a", mode="w")
    # no flow: a local file
    fsspec.filesystem("file").open("lake/a")
