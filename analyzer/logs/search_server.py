"""Pages through a live Elasticsearch or OpenSearch with its official client."""

import logging
import os
from base64 import b64encode
from collections.abc import Iterator
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from analyzer import limits
from analyzer.errors import InputError
from analyzer.logs.json_stream import Document

_PAGE = 1000
_HINTS = {
    "HTTP 401": "set ELASTICSEARCH_API_KEY, or ELASTICSEARCH_USERNAME and ELASTICSEARCH_PASSWORD",
    "HTTP 403": "these credentials may not read the index",
    "HTTP 404": "no such index",
    "HTTP 400": "check --query",
    "ScanError": "a shard did not answer",
    "ConnectionError": "the server did not answer",
    "SSLError": "its certificate is not trusted; set ELASTICSEARCH_CA_CERTS",
}


def address_of(url: str) -> str:
    """The URL as it may be shown. Raises InputError if it holds credentials."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise InputError("the URL is malformed; write it as https://HOST:PORT") from None
    if "@" in url:
        raise InputError(f"keep credentials out of the URL: {_HINTS['HTTP 401']}")
    host = parts.netloc if parts.port else f"{parts.netloc}:{port}"
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def read_hits(address: str, index: str, query: str) -> Iterator[Document]:
    """Every matching document. A shard that fails is an error, since missing documents would look like silence."""
    try:
        elasticsearch, opensearch = import_module("elasticsearch"), import_module("opensearchpy")
        transport = import_module("elastic_transport")
    except ImportError:
        raise InputError("reading a live cluster needs an extra: pip install 'dfg-scan[elasticsearch]'") from None
    # The clients log response bodies, which hold documents.
    for name in ("elasticsearch", "elastic_transport", "opensearch", "opensearchpy"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    body = {"query": {"query_string": {"query": query}} if query else {"match_all": {}}}
    try:
        client, helpers = _connect(address, elasticsearch, opensearch)
        with client:
            yield from helpers.scan(client, query=body, index=index, size=_PAGE)
    except (
        opensearch.OpenSearchException,
        elasticsearch.ApiError,
        import_module("elasticsearch.helpers").ScanError,
        transport.TransportError,
    ) as error:
        status = getattr(error, "status_code", None)
        cause = f"HTTP {status}" if isinstance(status, int) else type(error).__name__
        raise InputError(f"{address}: {cause}" + (f": {_HINTS[cause]}" if cause in _HINTS else "")) from None


def _connect(address: str, elasticsearch: Any, opensearch: Any) -> tuple[Any, Any]:
    """The client that suits the server, and its helpers. OpenSearch's asks first, as it talks to any server."""
    headers = _authorization()
    trust = {"ca_certs": path} if (path := _setting("CA_CERTS")) and address.startswith("https") else {}
    client = opensearch.OpenSearch(address, headers=headers, timeout=limits.CLUSTER_SECONDS, **trust)
    try:
        version = client.info().get("version", {})
    except opensearch.AuthorizationException:
        # A role that may only read an index cannot ask for the version. The scroll API is the same everywhere.
        version = {}
    # Elastic's client talks only to servers of its own major version or newer.
    major = str(version.get("number", "")).partition(".")[0]
    if version.get("distribution") == "opensearch" or not major.isdecimal() or int(major) < elasticsearch.VERSION[0]:
        return client, import_module("opensearchpy.helpers")
    client.close()
    client = elasticsearch.Elasticsearch(address, headers=headers, request_timeout=limits.CLUSTER_SECONDS, **trust)
    return client, import_module("elasticsearch.helpers")


def _authorization() -> dict[str, str]:
    if key := _setting("API_KEY"):
        return {"authorization": f"ApiKey {key}"}
    if user := _setting("USERNAME"):
        return {"authorization": "Basic " + b64encode(f"{user}:{_setting('PASSWORD')}".encode()).decode()}
    return {}


def _setting(name: str) -> str:
    values = (os.environ.get(f"{prefix}_{name}", "") for prefix in ("ELASTICSEARCH", "OPENSEARCH"))
    return next(filter(None, values), "").strip()
