from minio import Minio
from minio.commonconfig import CopySource

client = Minio("storage.example.com")


def objects(name, shelf):
    # flow: GET s3:photos, key: thumbs/*
    client.get_object("photos", f"thumbs/{name}")
    # flow: HEAD s3:photos
    client.stat_object("photos", name)
    # flow: LIST s3:photos
    client.list_objects("photos", recursive=True)
    # flow: PUT s3:photos
    client.fput_object(bucket_name="photos", object_name=name, file_path="a.png")
    # flow: DELETE s3:photos
    client.remove_objects("photos", [])
    # flow: COPY reads s3:photos
    # flow: COPY writes s3:archive
    client.copy_object("archive", name, CopySource("photos", name))
    # flow: GET s3:photos
    client.get_presigned_url("GET", "photos", name)
    # flow: PUT s3:photos
    client.get_presigned_url("PUT", "photos", name)
    # no flow: the method's name alone proves nothing
    shelf.get_object("photos")
