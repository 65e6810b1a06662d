"""Finds the service that a client is for, and where its base URL points, from all of its calls together.

One short path such as `/orders` says little. Several that fit one service in the same way say which it is, and that
the base URL holds, say, `/api/v2`. Fewer are enough if the client is named after that service.
"""

from collections import defaultdict
from collections.abc import Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, names_of
from analyzer.scan.link_hosts import Hosts, is_public
from analyzer.scan.link_names import Service, service_of
from analyzer.scan.link_routes import Base, RouteTable, is_plain, literal_count

TELLING_ROUTES = 3


def base_of(calls: Sequence[Flow], table: RouteTable, hosts: Hosts) -> Base | None:
    """None unless most of the calls fit one other service, and no other fits as many."""
    requests = {request_of(call) for call in calls if not is_plain(request_of(call)[1])}
    fitting: dict[Base, set[tuple[str, str]]] = defaultdict(set)
    named: set[Service] = set()
    for call in calls:
        for base, route in table.bases(*request_of(call)) if request_of(call) in requests else ():
            is_own_entry = base.service == service_of(call) and leads_to(route.name.url_path, call)
            if _is_possible(base, call, hosts) and not is_own_entry:
                fitting[base].add(request_of(call))
                if base.service in hosts.suggested(call, host_of(call)) | hosts.in_code(call, host_of(call)):
                    named.add(base.service)
    if not fitting:
        return None

    def merit(base: Base) -> tuple[int, ...]:
        is_named = base.service in named or bool(literal_count("/".join(base.dropped)))
        return len(fitting[base]), is_named, -len(base.added) - len(base.dropped)

    best, *others = sorted(fitting, key=merit, reverse=True)
    count, is_named, _ = merit(best)
    rivals = [each for each in others if merit(each)[:2] == (count, is_named)]
    if best.service == service_of(calls[0]) or any(
        each.service != best.service or merit(each) == merit(best) for each in rivals
    ):
        return None
    is_enough = 2 * count >= len(requests) if is_named else count >= TELLING_ROUTES and 2 * count > len(requests)
    return best if is_enough else None


def _is_possible(base: Base, call: Flow, hosts: Hosts) -> bool:
    """A written-out base URL holds nothing more, and a proxy puts no word before a path but the service's name."""
    host = host_of(call)
    if base.added and not (host == "*" or has_setting(host) or call.details.settings):
        return False
    dropped = "/".join(base.dropped)
    if literal_count(dropped):
        return base.service in hosts.meant_by(dropped, in_part=False)
    return not (dropped and is_public(host) and not call.details.settings)


def endpoints_of(call: Flow) -> list[tuple[str, str]]:
    """Each host and path that a call may have, those with a host first."""
    return sorted(((name.host, name.url_path) for name in names_of(call)), key=lambda each: each[0] == "*")


def host_of(call: Flow) -> str:
    # A setting whose default is empty gives a name without a host. Its other values say more.
    return endpoints_of(call)[0][0]


def request_of(call: Flow) -> tuple[str, str]:
    return call.operation, endpoints_of(call)[0][1]


def leads_to(route_path: str, call: Flow) -> bool:
    """A gateway forwards a request under the same path, so the route that leads to a call is not its target."""
    return any(entry.url_path == route_path for entry in call.details.entries)
