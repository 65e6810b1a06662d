"""Runs the fixture system against real servers. `python -m tests.loop.shop` writes fixtures/runtime.tsv again."""

import shutil
import sys
import tempfile
from pathlib import Path

import psycopg

from analyzer.flows.tsv import format_flows, read_flows
from tests.helpers import dfg_process
from tests.loop.quarter import quarter
from tests.servers import postgres_server, redis_monitor, redis_server
from tests.trace.aws import aws_client, aws_server

FIXTURES = Path(__file__).parents[2] / "fixtures"
REPOS = FIXTURES / "repos"


def run_shop(folder):
    """Leaves the day's `trace.tsv`, `postgres.log` and `redis.log` in the folder."""
    # The copy keeps the script that nobody scanned out of this project's checkout, whose name it would take.
    fixtures = shutil.copytree(FIXTURES, folder / "fixtures")
    with (
        postgres_server(folder, log_line_prefix="%m [%p] app=%a ") as database,
        redis_server() as port,
        aws_server() as aws,
    ):
        with psycopg.connect(database, autocommit=True) as connection:
            for repository in ("shop", "billing", "reports"):
                for migration in sorted((REPOS / repository).glob("migrations/*.sql")):
                    connection.execute(migration.read_text())
            connection.execute("ALTER DATABASE postgres SET log_min_duration_statement = 0")
        for bucket in ("shop-invoices", "shop-reports"):
            aws_client("s3", aws).create_bucket(Bucket=bucket)
        redis = f"redis://127.0.0.1:{port}"
        settings = aws | {"DATABASE_URL": database, "REDIS_URL": f"{redis}/0", "BROKER_URL": f"{redis}/1"}
        options = ("-o", folder / "trace.tsv", "--repos", fixtures / "repos")
        with redis_monitor(port, folder / "redis.log"):
            result = dfg_process("trace", *options, "--", sys.executable, fixtures / "exercise.py", env=settings)
    assert result.exit_code == 0, result.stderr
    assert "To cleo@example.com: 9.00 paid" in result.stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_shop(Path(scratch))
        history = quarter(read_flows(Path(scratch, "trace.tsv")))
        (FIXTURES / "runtime.tsv").write_text("".join(format_flows(history)), encoding="utf-8")
