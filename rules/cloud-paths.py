from cloudpathlib import CloudPath
from upath import UPath


def tidy(day):
    folder = UPath("s3://herbarium") / "sheets"
    # flow: GET s3:herbarium, key: sheets/*.csv
    text = (folder / f"{day}.csv").read_text()
    # flow: GET s3:herbarium
    (folder / "index.csv").open()
    # flow: LIST s3:herbarium
    folder.iterdir()
    copy = CloudPath("gs://pressed/all.csv")
    # flow: PUT gcs:pressed
    copy.write_text(text)
    # flow: PUT gcs:pressed
    copy.open("wb")
    # flow: GET gcs:pressed
    # flow: PUT s3:herbarium
    copy.copy(folder.with_suffix(".old"))
    # flow: DELETE gcs:pressed
    copy.unlink()
    # no flow: a local file is no resource
    UPath("/tmp/all.csv").write_text(text)
