"""Which names are nodes, and how a node is spelled."""

import re
from functools import lru_cache

from analyzer.flows.schema.qualified import DEFAULT_SCHEMAS
from analyzer.sql.model import HOLE
from analyzer.sql.splitter import UNKNOWN

Name = tuple[str, ...]
"""The parts of a dotted name, in lower case and without quotes."""

_MARKERS = re.compile(r"(?:__dfg\d*__)+")
_FILE_FORMATS = frozenset({"parquet", "delta", "csv", "json", "orc", "avro"})
_CATALOG_SCHEMAS = frozenset(
    {"information_schema", "pg_catalog", "pg_toast", "pg_temp", "performance_schema", "sys", "sysibm", "syscat"}
)
_CATALOG = re.compile(
    r"""dual | sqlite_\w+ | g?v\$\w+ | (?:stl|stv|svl|svv|svcs)_\w+ | .*\.__tables__
    | pg_(?:aggregate|am|amop|amproc|attrdef|attribute|auth_members|authid|available_\w+|buffercache|cast|class
        |collation|config|constraint|conversion|cursors|database|db_role_setting|default_acl|depend|description|enum
        |event_trigger|extension|file_settings|foreign_\w+|group|hba_file_rules|index|indexes|inherits|language
        |largeobject\w*|locks|matviews|namespace|opclass|operator|opfamily|partitioned_table|policies|policy
        |prepared_\w+|proc|publication\w*|range|replication_\w+|rewrite|roles|rules|seclabels?|sequences?|settings
        |shadow|shdepend|shdescription|stat(?:s|io|istic)?(?:_\w+)?|subscription\w*|table_def|tables|tablespace
        |timezone_\w+|trigger|ts_\w+|type|user|user_mappings?|views)
    | (?:master\.dbo\.)?(?:sys(?:objects|columns|indexes|types|comments|databases|processes|users|constraints)
        |spt_values)
    | dba_\w+ | (?:all|user)_(?:tables|tab_\w+|views|mviews|indexes|ind_columns|constraints|cons_columns|sequences
        |synonyms)
    | mysql\.(?:user|db|proc|event|func|plugin|\w+_priv|time_zone\w*|innodb_\w+|general_log|slow_log|gtid_\w+)
    | system\.(?:tables|columns|databases|parts\w*|numbers\w*|one|processes|query_log|settings|mutations|merges
        |replicas|clusters|metrics|disks|dictionaries|functions|runtime\.\w+|metadata\.\w+)
    | snowflake\.(?:account|organization)_usage\.\w+ | (?:tempdb|temp\.main|msdb)\..* | dbc\.\w+
    """,
    re.X,
)
_BUCKET_URL = re.compile(
    r"""(?:(?P<s3>s3[an]?|s3-[a-z0-9-]+)|gcs|gs)://(?:[^/]*@)?(?P<bucket>[^/\s?]+)/?(?P<key>[^?]*)
    | (?:abfss?|wasbs?)://(?P<container>[^/@\s]+)@[^/]*/?(?P<blob>[^?]*)
    | https://(?:(?P<host_bucket>[^/@\s]+)\.)?(?:(?P<aws>s3[\w.-]*\.amazonaws)|storage\.googleapis)\.com/(?P<path>[^?]*)
    """,
    re.X | re.I,
)
_UNKNOWN_RUN = re.compile(rf"(?:{UNKNOWN}|\$?\{{\{{[^{{}}]*\}}\}}|\$?\{{[^{{}}]*\}}|%(?:\(\w+\))?s|\*)+")


def is_marker(name: Name) -> bool:
    """Whether the name is only holes and placeholders, and so may stand for any SQL."""
    return len(name) == 1 and "__dfg" in name[0] and bool(_MARKERS.fullmatch(name[0]))


def object_name(parts: Name) -> str:
    """A name as the flow format spells it, without `db:`."""
    if len(parts) == 2 and parts[0] in DEFAULT_SCHEMAS:
        parts = parts[1:]
    # A letter that could not be decoded is unknown, so the name still matches its table.
    name = " ".join(".".join(parts).split()).replace("\ufffd", UNKNOWN)
    return _with_wildcards(name) if UNKNOWN in name else name or "?"


@lru_cache(maxsize=4096)
def node_of(parts: Name) -> str | None:
    """The node of a name. Variables, stages, files, `#temp` tables and the database's own catalog have none."""
    if parts[0].startswith(("@", "$")) or parts[-1].startswith("#") or not _CATALOG_SCHEMAS.isdisjoint(parts[:-1]):
        return None
    # Spark reads files as delta.`/path`, and an earlier version of a table as `orders@v3`.
    if any("/" in part for part in parts) or (parts[0] in _FILE_FORMATS and HOLE.match(parts[-1])):
        return None
    name = re.sub(r"@v?\d+$", "", object_name(parts))
    return None if _CATALOG.fullmatch(name) else f"db:{name}"


def bucket_of(url: str) -> tuple[str, str] | None:
    """The node and key of an S3, Cloud Storage or Azure URL. Credentials and the query are left out."""
    found = _BUCKET_URL.match(url.strip())
    if not found:
        return None
    bucket = found["bucket"] or found["host_bucket"] or found["container"]
    key = found["key"] or found["path"] or found["blob"] or ""
    if not bucket:
        bucket, _, key = key.partition("/")
    store = "s3" if found["s3"] or found["aws"] else "blob" if found["container"] else "gcs"
    return f"{store}:{_with_wildcards(''.join(bucket.split()))}", " ".join(_UNKNOWN_RUN.sub("*", key).split())


def _with_wildcards(name: str) -> str:
    name = _UNKNOWN_RUN.sub("*", name)
    return name if name.rpartition(".")[2].strip("*_") else "?"
