"""The parts of a bucket. A lake's `raw/orders/` and `exports/` have nothing to do with each other."""

import re

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import KINDS

_NOT_LITERAL = re.compile(r"[*?\[{]|\$\{")


def prefixes_of(flow: Flow) -> frozenset[str]:
    """How the flow's object keys start. Empty if it may touch any object, or is not on a bucket."""
    if not flow.details.keys or flow.kind not in KINDS or not KINDS[flow.kind].is_bucket:
        return frozenset()
    found = frozenset(_NOT_LITERAL.split(key, maxsplit=1)[0].lstrip("/") for key in flow.details.keys)
    return frozenset() if "" in found else found


def may_share_objects(one: Flow, other: Flow) -> bool:
    """Every key counts as a prefix, since many libraries read or write a whole folder under it."""
    ours, theirs = prefixes_of(one), prefixes_of(other)
    return not ours or not theirs or any(a.startswith(b) or b.startswith(a) for a in ours for b in theirs)
