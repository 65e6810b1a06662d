"""Which resources lack a reader or a writer. The search for mentions looks harder at those."""

import re
from collections.abc import Iterable

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource

CASCADE = "cascade"
"""Why an ORM's flow only may happen: a row of another table is deleted, and this table has a key to it."""
_DELETES = re.compile(r"DELETE|TRUNCATE|PURGE|UNLINK|PERSIST|[HX]?DEL|[HP]?EXPIRE\w*|[LSZ]REM\w*|[LX]TRIM")


def only_deletes(flow: Flow) -> bool:
    return flow.writes and bool(_DELETES.fullmatch(flow.operation))


def missing_ends(flows: Iterable[Flow], defined: Iterable[Resource]) -> dict[Resource, Access]:
    """What no live flow does to a resource that exists or is used. `any` means that none touches it."""
    used: set[Resource] = set()
    read: set[Resource] = set()
    written: set[Resource] = set()
    for flow in flows:
        if flow.oriented and not flow.ran_once and flow.kind != "http":
            names = names_of(flow)
            used.update(names)
            if not only_deletes(flow):
                (written if flow.writes else read).update(names)
    missing: dict[Resource, Access] = {name: "any" for name in defined if name not in used}
    for name in used - (read & written):
        missing[name] = "write" if name in read else "read"
    return missing
