from azure.storage import blob
from azure.storage.blob.aio import ContainerClient

service = blob.BlobServiceClient.from_connection_string("...")
invoices = service.get_container_client("invoices")


def containers(day):
    # flow: PUT blob:invoices, key: daily/*.csv
    invoices.upload_blob(name=f"daily/{day}.csv", data=b"")
    # flow: GET blob:invoices, key: head.png
    invoices.download_blob("head.png").readall()
    # flow: LIST blob:invoices, key: daily/*
    invoices.list_blobs("daily/")
    # flow: LIST blob:invoices
    invoices.find_blobs_by_tags("paid = 'no'")
    # flow: LIST blob:?
    service.find_blobs_by_tags("paid = 'no'")
    # flow: DELETE blob:drafts, key: a.txt
    ContainerClient.from_container_url("https://shop.blob.core.windows.net/drafts?sig=x").delete_blob("a.txt")
    # no flow: creating a container moves no data
    invoices.create_container()


def blobs(account):
    logo = service.get_blob_client("media", "logo.png")
    # flow: PUT blob:media, key: logo.png
    logo.upload_blob(b"")
    # flow: HEAD blob:invoices, key: a.pdf
    invoices.get_blob_client("a.pdf").exists()
    # flow: GET blob:media, key: icon.png
    blob.BlobClient.from_blob_url(f"https://{account}.blob.core.windows.net/media/icon.png").download_blob()
    # flow: COPY reads blob:media
    # flow: COPY writes blob:backup
    blob.BlobClient("https://shop", "backup", "logo.png").start_copy_from_url(logo.url)
    # flow: DELETE blob:media
    logo.delete_blob()
    # flow: GET blob:media
    blob.download_blob_from_url("https://shop.blob.core.windows.net/media/a", "a")
    # flow: PUT blob:media
    blob.upload_blob_to_url("https://shop.blob.core.windows.net/media/a", b"")
    # flow: GET blob:media
    blob.generate_blob_sas(account, logo.container_name, "a", permission=blob.BlobSasPermissions(read=True))
    # flow: PUT blob:inbox
    blob.generate_container_sas(account, "inbox", permission=blob.ContainerSasPermissions(write=True))


async def archive():
    async with ContainerClient("https://shop", container_name="archive") as container:
        # flow: PUT blob:archive, key: a.zip
        await container.upload_blob("a.zip", b"")
