import io
import os
import pty
import re
import subprocess
import zipfile

import pytest
from xopen import xopen

from analyzer.flows.tsv import parse_flows
from tests.helpers import DFG, dfg, dfg_process, write_files
from tests.logs.samples import SAMPLES, SQL, counts, ingest, postgres_lines
from tests.trace.aws import aws_client, aws_server

LOG = SAMPLES["postgres"][0]


def packed(data, format):
    stream = io.BytesIO()
    with xopen(stream, "wb", format=format, threads=0) as writer:
        writer.write(data)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("format", ["gz", "bz2", "xz", "zst"])
def test_a_packed_log_is_the_same_log(format):
    assert ingest(packed(LOG, format)).stdout == ingest(LOG).stdout
    result = dfg("ingest", "-", stdin=packed(LOG, format)[:40])
    assert result.exit_code == 2
    assert "cut short or damaged" in result.stderr


def test_archives_inside_archives():
    archive = zipped({"monday.zip": zipped({"a.gz": packed(LOG, "gz")}), "b": packed(zipped({"b": b""}), "xz")})
    assert ingest(archive).rows == ingest(LOG).rows
    for _ in range(5):
        archive = zipped({"again.zip": archive})
    assert "more than 4 deep" in dfg("ingest", "-", stdin=archive).stderr


def test_each_file_of_a_zip_is_a_log(tmp_path):
    archive = zipped({"a.gz": LOG, "old/": b"", "old/b": packed(SAMPLES["elk"][0], "gz"), "__MACOSX/._a": b"\0"})
    write_files(tmp_path, {"logs.zip": archive, "cut.zip": archive[:-30]})
    for result in (ingest(archive), dfg("ingest", tmp_path / "logs.zip")):
        assert counts(result) == dict.fromkeys(SQL, 2)
        assert "/old/b: elk" in result.stderr
    assert "cut.zip: the zip archive is cut short" in dfg("ingest", tmp_path / "cut.zip").stderr


def test_logs_in_a_bucket():
    large = postgres_lines(*[f"DELETE FROM fines WHERE note = '{'x' * 2000}'"] * 600).encode()
    objects = {"day/a.gz": packed(LOG, "gz"), "day/b.zip": zipped({"b": SAMPLES["elk"][0]}), "day/c.log": large}
    with aws_server() as settings:
        s3 = aws_client("s3", settings)
        s3.create_bucket(Bucket="server-logs")
        for key, body in (objects | {"day/aws-logs-write-test": b"Permission Check Successful"}).items():
            s3.put_object(Bucket="server-logs", Key=key, Body=body)
        folder = dfg_process("ingest", "s3://server-logs/day/", "s3://server-logs/day/a.gz", "-j", 2, env=settings)
        pattern = dfg_process("ingest", "s3://server-logs/*/*.gz", env=settings)
        missing = dfg_process("ingest", "s3://server-logs/night.log", env=settings)
    assert counts(folder) == dict.fromkeys(SQL, 2) | {"write db:fines": 600}, folder.stderr
    assert parse_flows(pattern.stdout).inputs == parse_flows(ingest(LOG).stdout).inputs
    assert missing.exit_code == 2
    assert "s3://server-logs/night.log: no such object" in missing.stderr


@pytest.mark.parametrize(
    ("url", "message"), [("ftp://a/b", "s3:// or gs://"), ("s3://key:secret@a/b", "no credentials")]
)
def test_other_urls_are_refused(url, message):
    result = dfg("ingest", url)
    assert result.exit_code == 2
    assert message in result.stderr
    assert "secret" not in result.stderr


def test_the_progress_bar_moves_within_one_log(tmp_path):
    write_files(tmp_path, {"log": postgres_lines(*[f"DELETE FROM loans WHERE note = '{'x' * 2000}'"] * 1000).encode()})
    screen, terminal = pty.openpty()
    with subprocess.Popen([*DFG, "ingest", tmp_path / "log", "-o", tmp_path / "out.tsv"], stderr=terminal):
        os.close(terminal)
        shown = b""
        while b"skipped" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert len(set(re.findall(rb"(\d+)%", shown))) > 10
