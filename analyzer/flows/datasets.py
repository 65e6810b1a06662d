"""Resources under the names that OpenLineage's conventions give datasets, and back."""

import re

from analyzer.flows.kinds import KINDS
from analyzer.flows.resource import Resource, without_default_schema

PRODUCER = "urn:dfg-scan"
"""Starts the `producer` of the events that `dfg render` writes."""

_BUCKET_SCHEMES = {"s3": "s3", "gcs": "gs", "blob": "wasbs"}
_KIND_OF_SCHEME = {
    **dict.fromkeys(("s3a", "s3n"), "s3"),
    **dict.fromkeys(("wasb", "wasbs", "abfs", "abfss"), "blob"),
    **dict.fromkeys(("elasticsearch", "opensearch"), "es"),
    "gs": "gcs",
    "mongodb": "mongo",
    **dict.fromkeys(
        "awsathena azurekusto bigquery cassandra clickhouse crate databricks db2 duckdb fabric-warehouse glue hive "
        "mariadb mssql mysql oceanbase oracle postgres postgresql presto redshift snowflake spanner sqlite sqlserver "
        "teradata trino unitycatalog".split(),
        "db",
    ),
}
_SCHEME_OF_ENGINE = {"PostgreSQL": "postgres", "SQL Server": "mssql"}
_ONE_DATABASE = frozenset({"postgres", "postgresql", "mysql", "mariadb"})
"""An application connects to one database of such a server, and its statements leave that database's name out."""


def resource_of(namespace: str, name: str, *, is_table: bool = False) -> Resource | None:
    """None for a dataset of no kind that flows have, such as a local file."""
    scheme, _, authority = namespace.lower().removeprefix("arn:aws:").partition(":")
    kind = "db" if is_table else _KIND_OF_SCHEME.get(scheme, scheme)
    if kind not in KINDS or kind == "http" or not name:
        return None
    if KINDS[kind].is_bucket:
        name = re.split("[@/]", authority.lstrip("/"))[0]
    elif kind == "db":
        name = (
            re.sub(r'["`]', "", name.lower()).removeprefix("table/").replace("/", ".").removeprefix("awsdatacatalog.")
        )
        if scheme in _ONE_DATABASE and name.count(".") == (2 if scheme.startswith("postgres") else 1):
            name = name.partition(".")[2]
        name = without_default_schema(name)
    elif kind in ("pubsub", "mongo"):
        name = name.rpartition(":" if kind == "pubsub" else ".")[2]
    return Resource.of(kind, " ".join(name.split())) if name else None


def dataset_of(resource: Resource, key: str = "", engine: str = "") -> tuple[str, str]:
    """The namespace and the name. A scan knows no server's address, so only a bucket's namespace has one."""
    if resource.kind in _BUCKET_SCHEMES:
        folder = re.split(r"\*|\$\{", key)[0].rpartition("/")[0] if re.search(r"\*|\$\{", key) else key
        return f"{_BUCKET_SCHEMES[resource.kind]}://{resource.name}", folder.strip("/") or "/"
    if resource.kind == "db" and engine:
        return _SCHEME_OF_ENGINE.get(engine, engine.lower()), resource.name
    return resource.kind, resource.name
