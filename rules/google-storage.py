from google.cloud import pubsub, storage
from google.cloud.storage import transfer_manager

client = storage.Client()
photos = client.bucket("photos")


def blobs(name):
    blob = photos.blob(f"thumbs/{name}")
    # flow: GET gcs:photos, key: thumbs/*
    blob.download_as_bytes()
    # flow: GET gcs:photos
    blob.open()
    # flow: PUT gcs:photos
    blob.open("wb")
    # flow: GET gcs:photos
    blob.generate_signed_url(expiration=60)
    # flow: PUT gcs:photos
    blob.generate_signed_url(expiration=60, method="PUT")
    # flow: PUT gcs:photos
    storage.Blob(name, photos).upload_from_filename("a.png")
    # flow: HEAD gcs:models, key: latest
    storage.Blob.from_uri("gs://models/latest").exists()
    # flow: GET gcs:photos
    client.download_blob_to_file(f"gs://{photos.name}/{name}", None)
    # flow: COPY reads gcs:photos
    # flow: COPY writes gcs:archive
    client.bucket("archive").blob(name).rewrite(blob)


def buckets(name):
    # flow: HEAD gcs:photos
    blob = photos.get_blob(name)
    # flow: COPY reads gcs:photos
    # flow: COPY writes gcs:archive
    photos.copy_blob(blob, storage.Bucket(client, "archive"))
    # flow: COPY reads gcs:photos
    # flow: COPY writes gcs:photos
    photos.rename_blob(blob, "old")
    # flow: DELETE gcs:photos
    photos.delete_blob(name)
    # flow: LIST gcs:photos
    photos.list_blobs()
    # flow: LIST gcs:scratch
    for old in client.list_blobs("scratch", prefix="tmp/"):
        # flow: DELETE gcs:scratch, key: tmp/*
        old.delete()
    # no flow: moves no data
    client.get_bucket("photos")


def transfer(names):
    scans = storage.Bucket.from_uri("gs://scans")
    # flow: GET gcs:scans, key: in/*
    transfer_manager.download_many_to_path(scans, names, "/tmp", blob_name_prefix="in/")
    # flow: PUT gcs:scans
    transfer_manager.upload_many_from_filenames(scans, names)
    # flow: GET gcs:scans, key: big.tar
    transfer_manager.download_chunks_concurrently(scans.blob("big.tar"), "big.tar")
    # flow: PUT gcs:scans, key: big.tar
    transfer_manager.upload_chunks_concurrently("big.tar", scans.blob("big.tar"))
    # flow: GET gcs:scans
    transfer_manager.download_many([(scans.blob(name), name) for name in names])
    # flow: PUT gcs:scans
    transfer_manager.upload_many([("a.txt", scans.blob("a")), ("b.txt", scans.blob("b"))])
    # flow: PUT gcs:scans
    scans.blob("a").bucket.generate_upload_policy([])
    # flow: PUT gcs:forms
    storage.Client().generate_signed_post_policy_v4("forms", "a.pdf", 60)


def watch():
    storage.Client().bucket("scans").notification("scanned").create()
    subscriber = pubsub.SubscriberClient()
    subscriber.create_subscription(name="ocr", topic="scanned")
    # flow: PULL pubsub:ocr
    # flow: PULL pubsub:scanned
    # flow: PULL gcs:scans
    subscriber.pull(subscription="ocr")
