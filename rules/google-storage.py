from google.cloud import storage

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
