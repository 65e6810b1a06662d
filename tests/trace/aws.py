"""moto on loopback."""

from contextlib import contextmanager

import boto3
from moto.server import ThreadedMotoServer


@contextmanager
def aws_server():
    """Yields the environment variables that point boto3 at it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1,localhost",
        }
    finally:
        server.stop()


def aws_client(service, settings):
    session = boto3.Session("testing", "testing", region_name=settings["AWS_DEFAULT_REGION"])
    return session.client(service, endpoint_url=settings["AWS_ENDPOINT_URL"])
