"""Rows written short, and the diff run on them."""

import json

from tests.helpers import dfg


def code(place, operation, resource, metadata=""):
    """A static row: `code("shop:api.py:10", "SELECT", "db:orders")`."""
    node, _, line = place.rpartition(":")
    return row(node, f"{node.partition(':')[2]}:{line} ({operation})", resource, metadata)


def row(node, label, resource, metadata="count: 1"):
    reads = any(word in label for word in ("SELECT", "GET", "HEAD", "RUN")) != ("serves: yes" in metadata)
    source, target = (resource, node) if reads else (node, resource)
    return f"{source}\t{label}\t{target}\t1\t{metadata}\n"


def run_diff(folder, static, runtime, *options):
    (folder / "static.tsv").write_text("".join(static), encoding="utf-8")
    (folder / "runtime.tsv").write_text("".join(runtime), encoding="utf-8")
    return dfg("diff", folder / "static.tsv", folder / "runtime.tsv", *options)


def judged(folder, static, runtime, *options):
    """The JSON objects of the static rows in their order, then those of the unexplained runtime rows."""
    result = run_diff(folder, static, runtime, "--format", "json", *options)
    assert result.exit_code == 0, result.stderr
    found = {(flow["source"], flow["edge"], flow["target"]): flow for flow in json.loads(result.stdout)["flows"]}
    own = [found.pop(tuple(line.split("\t")[:3])) for line in static if not line.startswith("#")]
    return own + list(found.values())
