"""Calls left without their route."""

from collections import defaultdict
from collections.abc import Iterator

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.check.pairing import in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.names import is_unknown, names_of
from analyzer.flows.resource import Resource
from analyzer.queries.supply import takes
from analyzer.scan.link_names import service_of
from analyzer.scan.link_routes import RouteTable


def find_unserved(change: Change) -> Iterator[Finding]:
    gone: dict[Resource, list[Flow]] = defaultdict(list)
    for route in (*change.gone, *change.idle.routes):
        if route.details.serves and not is_unknown(route.resource):
            gone[route.resource].append(route)
    if not gone:
        return
    routes = _Routes(change)
    broken: dict[tuple[Resource, str], list[tuple[Flow, Flow]]] = defaultdict(list)
    for call in change.before.flows:
        for route in () if call.details.serves else gone.get(call.resource, ()):
            now = routes.still_made(call) if takes(call, route) else None
            if now and not routes.serves(route, call, now):
                broken[route.resource, route.operation].append((call, now))
    for (name, method), calls in broken.items():
        lost = [route for route in gone[name] if route.operation == method]
        doubt = change.doubt_about_loss(lost) or min(_doubt(lost[0], call) for call, _ in calls)
        yield Finding(
            "route-removed",
            name,
            f"the route {method} {name} is gone, but is still called",
            change.edits.cause_of_loss(lost),
            in_reading_order(now for _, now in calls),
            lost,
            doubt,
            "keep the route until its callers have changed",
            detail=method,
        )


class _Routes:
    """The routes and calls of the working tree."""

    def __init__(self, change: Change) -> None:
        self._change = change
        http = [flow for flow in change.after.flows if flow.kind == "http"]
        lost = {(flow.resource, flow.operation) for flow in change.idle.routes}
        routes = (flow for flow in http if flow.details.serves and not is_unknown(flow.resource))
        self._routes = [flow for flow in routes if (flow.resource, flow.operation) not in lost]
        self._table = RouteTable(self._routes)
        self._calls: dict[tuple[Location, str], list[Flow]] = defaultdict(list)
        for flow in http:
            if not flow.details.serves:
                self._calls[flow.location, flow.operation].append(flow)

    def still_made(self, call: Flow) -> Flow | None:
        """A call of the base as it is now, unless the change takes it away or sends it elsewhere."""
        change = self._change
        if call.repo != change.repo and not change.passes_here(call):
            return call
        location = call.location
        if call.repo == change.repo:
            place = change.edits.follow(call.path, call.line)
            location = Location(call.repo, place.path, place.line)
        asked = _paths(call)
        return next((now for now in self._calls[location, call.operation] if asked & _paths(now)), None)

    def serves(self, route: Flow, call: Flow, now: Flow) -> bool:
        """Whether the service has another route for the call, or the call now surely leads to another service."""
        for path in _paths(call) if call.details.also else [route.resource.url_path]:
            fits = self._table.fitting(call.operation, path, under_base=False)
            if any(fit.route.service[0] == route.repo and not fit.doubt for fit in fits):
                return True
        sure = [
            each for each in self._calls[now.location, now.operation] if not each.details.guess or call.details.guess
        ]
        names = {each.resource for each in sure if _paths(each) & _paths(call)}
        return any(other.resource in names and takes(call, other) for other in self._routes)


def _paths(call: Flow) -> set[str]:
    """The paths that a call requests. A linked call has its route's name, and its own under `also`."""
    return {name.url_path for name in names_of(call)}


def _doubt(route: Flow, call: Flow) -> str:
    if call.details.guess:
        return f"the link is a guess: {call.details.guess}"
    if service_of(call) == service_of(route):
        return "only its own service calls it"
    return f"the call only may happen: {call.details.may}" if call.details.may else ""
