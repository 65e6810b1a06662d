"""Real servers on loopback. Where one is not installed its tests skip, except in CI."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from glob import glob
from pathlib import Path

import psycopg
import pytest
import redis


def program(name):
    path = shutil.which(name) or max(glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(attempt, errors=()):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except errors:
            pass
        time.sleep(0.05)
    pytest.fail("gave up waiting after a minute")


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextmanager
def postgres_server(log_folder, **settings):
    """Yields a connection string. Afterwards `log_folder` holds `postgres.log`, and `.csv` or `.json` if asked for."""
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as home:
        if owner:
            shutil.chown(home, **owner)
        data, port = Path(home, "data"), free_port()
        initdb = [program("initdb"), "--no-sync", "--auth=trust", "--username=postgres", "--locale=C", "-E", "UTF8"]
        subprocess.run([*initdb, data], check=True, capture_output=True, cwd=home, **owner)
        defaults = {"port": port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"}
        defaults |= {"logging_collector": "on", "log_filename": "postgres.log"}
        options = [f"--{name}={value}" for name, value in (defaults | settings).items()]
        dsn = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        # SIGINT is PostgreSQL's fast shutdown, which does not wait for clients.
        with running([program("postgres"), "-D", data, *options], stop=signal.SIGINT, cwd=home, **owner):
            wait_until(lambda: psycopg.connect(dsn), psycopg.OperationalError).close()
            yield dsn
        logs = list((data / "log").iterdir())
        wait_until(lambda: any(b"system is shut down" in log.read_bytes() for log in logs))
        for log in logs:
            shutil.copyfile(log, Path(log_folder, log.name))


@contextmanager
def redis_server():
    """Yields the port."""
    port = free_port()
    command = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with running(command, stdout=subprocess.DEVNULL), redis.Redis("127.0.0.1", port) as client:
        wait_until(client.ping, redis.ConnectionError)
        yield port


@contextmanager
def redis_monitor(port, log):
    """Writes to the file `log` what `redis-cli monitor` prints meanwhile."""
    with log.open("wb") as output, running([program("redis-cli"), "-p", str(port), "monitor"], stdout=output):
        wait_until(log.read_bytes)
        yield
        with redis.Redis("127.0.0.1", port) as client:
            client.echo("the end")
        wait_until(lambda: b"the end" in log.read_bytes())
