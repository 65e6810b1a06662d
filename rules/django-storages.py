from django.core.files.storage import FileSystemStorage, default_storage, storages
from storages.backends.azure_storage import AzureStorage
from storages.backends.gcloud import GoogleCloudStorage
from storages.backends.s3 import S3Storage


class Invoices(S3Storage):
    bucket_name = "invoices"


class Backups(GoogleCloudStorage):
    bucket_name = "backups"


def files(name, content):
    # flow: PUT s3:${AWS_STORAGE_BUCKET_NAME}
    S3Storage().save(name, content)
    # flow: GET gcs:models
    GoogleCloudStorage(bucket_name="models").open(name)
    # flow: PUT s3:exports
    S3Storage(bucket_name="exports").open(name, "w")
    # flow: GET s3:invoices, key: 1.pdf
    Invoices().url("1.pdf")
    # flow: HEAD s3:invoices
    Invoices().exists(name)
    # flow: LIST gcs:backups
    Backups().listdir("")
    # flow: DELETE gcs:backups
    Backups().delete(name)
    # no flow: no settings say that these are buckets
    default_storage.save(name, storages["uploads"].open(name))
    # no flow: a local file
    FileSystemStorage().save(name, content)


def on_azure():
    # flow: PUT blob:media, key: logo.png
    AzureStorage(azure_container="media").save("logo.png", b"")
