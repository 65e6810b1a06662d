"""Links each HTTP call to the one scanned route that serves it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.endpoints import (
    ASSUMED_RULE,
    FROM_RESPONSE,
    INHERITED_RULE,
    OPERATION_RULE,
    SENT_BY_CLIENT,
    SPELLED_OUT,
)
from analyzer.flows.flow import Flow
from analyzer.flows.groups import grouped
from analyzer.flows.location import INSTALLED, CodeNode
from analyzer.flows.names import has_setting, is_unknown, names_of
from analyzer.flows.resource import Resource
from analyzer.scan.link_clients import TELLING_ROUTES, base_of, endpoints_of, host_of, leads_to, request_of
from analyzer.scan.link_hosts import Hosts, has_own_name, is_public, is_this_machine
from analyzer.scan.link_names import Service, service_of
from analyzer.scan.link_operations import with_paths
from analyzer.scan.link_routes import Fit, Route, RouteTable, is_plain, literal_count, shared_words

_ROUTES_LISTED = 3
_NO_ROUTE = "no scanned route fits its method and path"
_OWN_TOO = "a route of the caller's own service fits as well as another's"
_OTHER_API = "most calls to its host fit no scanned route"


class _Verdict(Struct, frozen=True):
    route: Route | None = None
    doubt: str = ""
    """With a route, why the link is a guess; without, why there is none."""
    fitted: bool = False
    by_path: bool = False
    """Whether nothing but the method and path point to the route."""


_Judged = Sequence[tuple[Flow, _Verdict]]


def link_calls(flows: Sequence[Flow], hosts: Mapping[str, str], repos: Iterable[str]) -> list[Flow]:
    spelled_out = [flow for flow in flows if SPELLED_OUT in flow.details.guess]
    flows = list(with_paths([flow for flow in flows if SPELLED_OUT not in flow.details.guess]))
    routes = [flow for flow in flows if flow.details.serves and not is_unknown(flow.resource)]
    calls = _without_vaguer_twins([flow for flow in flows if not flow.details.serves and not is_unknown(flow.resource)])
    linker = _Linker(routes, hosts, repos)
    by_base: dict[tuple[object, ...], list[tuple[Flow, _Verdict]]] = defaultdict(list)
    for call in calls:
        by_base[_client_of(call)].append((call, linker.judge(call)))
    reach: dict[tuple[Service, Service], int] = defaultdict(int)
    for judged in by_base.values():
        for service, count in Counter(route.service for route in _routes_met(judged)).items():
            pair = service_of(judged[0][0]), service
            reach[pair] = max(reach[pair], count)
    verdicts = [pair for judged in by_base.values() for pair in linker.by_base(linker.reconsider(judged, reach))]
    # Clients for several services may send through one helper, each from a file of its own.
    by_file = grouped(((_client_of(pair[0]), host_of(pair[0]) == "*" and pair[0].code), pair) for pair in verdicts)
    verdicts = [pair for judged in by_file.values() for pair in linker.by_base(judged)]
    # `self.get(...)` under an unscanned base class may be no request. It counts if a route fits one in its file.
    clients = {_written_in(call) for call, verdict in verdicts if verdict.fitted and _is_inherited(call)}
    clients |= {_written_in(call) for call in calls if SENT_BY_CLIENT in call.details.guess}
    settled = (
        linker.apply(call, verdict)
        for call, verdict in verdicts
        if not _is_inherited(call) or _written_in(call) in clients
    )
    served = (route.updated(hosts=()) for route in routes)
    named = {(call.code, call.line) for call in calls}
    unnamed = (flow for flow in flows if is_unknown(flow.resource))
    # A package asks for the next page, or for a token, at a URL from a response. That adds nothing to the named call.
    kept = (flow for flow in unnamed if (flow.code, flow.line) not in named or not _follows_response(flow))
    return [*served, *settled, *linker.as_callers(spelled_out, verdicts), *kept]


def _follows_response(call: Flow) -> bool:
    return call.details.reason == FROM_RESPONSE and any(each.repo == INSTALLED for each in call.details.via)


def _without_vaguer_twins(calls: Sequence[Flow]) -> list[Flow]:
    """Leaves out a call with no host if its line makes the same one with a host, as where the base URL is optional."""

    def request(call: Flow) -> tuple[object, ...]:
        return call.code, call.line, call.operation, call.resource.url_path.rstrip("/")

    with_host = {request(call) for call in calls if host_of(call) != "*"}
    return [call for call in calls if host_of(call) != "*" or request(call) not in with_host]


def _client_of(call: Flow) -> tuple[object, ...]:
    """What a service's calls to one base URL share. Without a host, that is the client that sends them."""
    host = host_of(call)
    sender = _written_in(call) if _is_inherited(call) else call.details.via[-1:] or call.code
    return service_of(call), host, sender if host == "*" else None


def _written_in(call: Flow) -> CodeNode:
    """The file of the line that hands the request to unscanned code."""
    return call.helpers[-1].file if call.details.via else call.code


def _routes_met(judged: _Judged) -> set[Route]:
    return {verdict.route for call, verdict in judged if verdict.route and verdict.route.service != service_of(call)}


def _is_inherited(call: Flow) -> bool:
    return call.details.rule == INHERITED_RULE


class _Linker:
    def __init__(self, routes: Sequence[Flow], hosts: Mapping[str, str], repos: Iterable[str]) -> None:
        self._table = RouteTable(routes)
        self._hosts = Hosts(routes, hosts, repos)

    def judge(self, call: Flow) -> _Verdict:
        endpoints = endpoints_of(call)
        for host, path in endpoints:
            if services := self._hosts.services_at(call, host):
                fits = self._table.fitting_in(services, call.operation, path, under_base=has_setting(host))
                if fits or self._hosts.declared(call, host):
                    return _only(fits)
        if named := self._by_name_in_url(call, endpoints) or self._by_name_of_setting(call, endpoints):
            return named
        host, path = endpoints[0]
        public = all(is_public(host) for host, _ in endpoints)
        if public and not call.details.settings:
            return _Verdict()
        verdict = self._by_path(call, endpoints)
        if verdict.route is None:
            # A call to a public host that no scanned route fits goes to another company, so it needs no explanation.
            known = is_public(host) and not self._table.fitting(call.operation, path, under_base=False)
            return _Verdict() if known else verdict
        return replace(verdict, doubt=_doubt_about_host(call, host) or verdict.doubt, by_path=True)

    def reconsider(self, judged: _Judged, reach: Mapping[tuple[Service, Service], int]) -> _Judged:
        """Judges each call again by the others that go to its base URL.

        `reach` has the most routes that each service meets in another under any one base URL.
        """
        caller, host, met = service_of(judged[0][0]), host_of(judged[0][0]), _routes_met(judged)
        counts = self._fits_by_service(judged) if met else Counter()
        if counts[caller] > max([TELLING_ROUTES, *(counts[route.service] for route in met)]):
            # It calls its own service, with which another may have paths in common. It may call others too.
            own = {call: self._among({caller}, call) for call, old in judged if old.by_path or not old.route}
            settled = [(call, verdict) for call, verdict in own.items() if verdict]
            rest = [(call, verdict) for call, verdict in judged if not own.get(call)]
            if settled:
                return [*settled, *(self.reconsider(rest, reach) if rest else ())]
        is_named = any(map(has_own_name, [host, *(f"${{{each}}}" for each in judged[0][0].details.settings)]))
        if met and not is_named and is_this_machine(host) and all(self._fits_own(call) for call, _ in judged):
            return [(call, _Verdict(doubt=_OWN_TOO, fitted=True) if old.by_path else old) for call, old in judged]
        strays = {call.resource for call, verdict in judged if verdict.doubt in ("", _NO_ROUTE) and not verdict.route}
        if not met and strays and is_named and len({verdict.route for _, verdict in judged if verdict.by_path}) == 1:
            # A site often has a page at the same path as an API that it calls.
            return [(call, _Verdict(doubt=_OTHER_API) if old.by_path else old) for call, old in judged]
        if not met or (host == "*" and len(met) < 2):
            return judged
        if host != "*" and len(strays) > len(met):
            # It may be some other API, which has a path or two in common with a scanned one.
            is_other = is_public(host) or all(reach[caller, route.service] > len(met) for route in met)
            other = _Verdict(doubt="" if is_public(host) else _OTHER_API)
            return [
                (call, (other if is_other else replace(verdict, doubt=_OTHER_API)) if verdict.by_path else verdict)
                for call, verdict in judged
            ]
        services = {route.service for route in met}
        if host != "*" and counts[caller] < max(counts[service] for service in services):
            # The host is another service, so a path that only the caller has is one that the other lacks.
            own = {call: None for call, old in judged if old.by_path and old.route and old.route.service == caller}
            judged = [(call, _Verdict(doubt=_NO_ROUTE) if call in own else old) for call, old in judged]
        return [
            (call, verdict if verdict.route else self._among(services, call) or verdict) for call, verdict in judged
        ]

    def by_base(self, judged: _Judged) -> _Judged:
        """Links the calls of one client to the service that most of them fit, unless their host tells more."""
        unsettled = {call for call, verdict in judged if verdict.by_path or not verdict.route}
        if not unsettled or any(self._hosts.declared(call, host_of(call)) for call in unsettled):
            return judged
        outward = [call for call, old in judged if not old.route or old.route.service != service_of(call)]
        base = base_of(outward, self._table, self._hosts)
        if base is None:
            return judged

        def at_base(call: Flow, old: _Verdict) -> _Verdict:
            new = _only(self._table.fitting_at(base, *request_of(call)) if call in unsettled else [])
            if not new.route or new.route == old.route or (old.route and old.route.service == service_of(call)):
                return old
            return replace(new, doubt="its path fits this route, and its client appears to be for this service")

        return [(call, at_base(call, verdict)) for call, verdict in judged]

    def as_callers(self, spelled_out: Sequence[Flow], judged: _Judged) -> Iterator[Flow]:
        """Links the line that spells out a path to the route that its callers meet, if they only fill in its holes."""
        met = {
            (place, call.operation, verdict.route): verdict
            for call, verdict in judged
            for place in call.helpers
            if verdict.route
        }
        for call in spelled_out:
            sent_at = (call.helpers or [call.location])[-1]
            routes = {route for _, route in self._table.bases(*request_of(call))}
            verdicts = [met[key] for route in routes if (key := (sent_at, call.operation, route)) in met]
            if len(verdicts) == 1:
                yield self.apply(call, verdicts[0])

    def _fits_by_service(self, judged: _Judged) -> Counter[Service]:
        """How many different requests fit each service. A route that leads to a call is not its target."""
        fitting = {
            (fit.route.service, request_of(call))
            for call, _ in judged
            for fit in self._table.fitting(*request_of(call), under_base=False)
            if not fit.doubt and not is_plain(request_of(call)[1]) and not leads_to(fit.route.name.url_path, call)
        }
        return Counter(service for service, _ in fitting)

    def _fits_own(self, call: Flow) -> bool:
        return any(
            fit.route.service == service_of(call) and not fit.doubt and not leads_to(fit.route.name.url_path, call)
            for fit in self._table.fitting(*request_of(call), under_base=False)
        )

    def _among(self, services: set[Service], call: Flow) -> _Verdict | None:
        host, path = endpoints_of(call)[0]
        if is_plain(path) and (host == "*" or not literal_count(path)):
            return None
        verdict = _only(self._table.fitting_in(services, call.operation, path, under_base=_may_hold_prefix(host)))
        doubt = "its path fits this route, and other calls through the same client go to this service"
        return replace(verdict, doubt=doubt, by_path=True) if verdict.route else None

    def _by_name_of_setting(self, call: Flow, endpoints: Sequence[tuple[str, str]]) -> _Verdict | None:
        for host, path in endpoints:
            services = self._hosts.suggested(call, host)
            fits = self._table.fitting_in(services, call.operation, path, under_base=has_setting(host))
            verdict = _only(fits)
            if verdict.route and (literal_count(path) or _is_root_of_api(path, verdict.route)):
                others = self._table.fitting(call.operation, path, under_base=has_setting(host))
                is_alone = not is_plain(path) and all(
                    fit.route.service in (*services, service_of(call)) for fit in others
                )
                doubt = (
                    "" if is_alone else "its path fits this route, and its host or setting is named after this service"
                )
                return replace(verdict, doubt=verdict.doubt or doubt or _doubt_about_host(call, host))
        return None

    def _by_name_in_url(self, call: Flow, endpoints: Sequence[tuple[str, str]]) -> _Verdict | None:
        """A URL that names a service: `billing.example.com/...`, or `gateway.example.com/billing/...`."""
        for host, path in endpoints:
            labels = host.partition(":")[0].split(".")
            names = [*("-".join(labels[:count]) for count in range(1, len(labels))), *labels[1:-1]]
            places = [(self._hosts.named(name), path) for name in names]
            first, _, rest = path.removeprefix("/").partition("/")
            if not self._table.fitting(call.operation, path, under_base=False):
                meant = self._hosts.named(first.lower()) or self._hosts.meant_by(first, in_part=False)
                places += [(meant, f"/{rest}")] if literal_count(rest) else []
            for named, inner in places:
                services = named - {service_of(call)}
                fits = self._table.fitting_in(services, call.operation, inner, under_base=False)
                verdict = _only([fit for fit in fits if literal_count(fit.route.name.url_path) or not fit.doubt])
                if verdict.route:
                    is_sure = inner == path and bool(call.details.settings)
                    doubt = "" if is_sure else "its URL holds this service's name and the path fits this route"
                    return replace(verdict, doubt=verdict.doubt or doubt)
        return None

    def _by_path(self, call: Flow, endpoints: Sequence[tuple[str, str]]) -> _Verdict:
        host, path = endpoints[0]
        if is_plain(path):
            return _Verdict(doubt="its path is too plain to tell one service from another")
        if (
            host == "*"
            and call.details.rule not in (INHERITED_RULE, ASSUMED_RULE, OPERATION_RULE)
            and not call.details.settings
            and literal_count(path) < 2
        ):
            return _Verdict(doubt="its host is known only at run time")
        for host, path in endpoints:
            under_base = has_setting(host) or (host == "*" and literal_count(path) > 1)
            fits = self._table.fitting(call.operation, path, under_base=under_base)
            fits = fits or ([] if is_public(host) else self._table.fitting_under_prefix(call.operation, path))
            if host == "*" and under_base:
                fits = [fit for fit in fits if shared_words(path, fit.route) > 1]
            elif under_base and has_own_name(host):
                # `${PAYPAL_URL}/users` has too little in common with `/api/v1/users`.
                fits = [fit for fit in fits if not fit.doubt or shared_words(path, fit.route) > 1]
            if elsewhere := [fit for fit in fits if fit.route.service != service_of(call)]:
                return _only(elsewhere)
            fits = [fit for fit in fits if not fit.doubt and not leads_to(fit.route.name.url_path, call)]
            if fits and host != "*" and not is_public(host):
                return _only([Fit(fit.route, "only a route of the caller's own service fits") for fit in fits])
        return _only([])

    def apply(self, call: Flow, verdict: _Verdict) -> Flow:
        path = call.resource.url_path
        logged = [name for name in names_of(call) if name.host != "*"]
        if verdict.route:
            linked = call.renamed(verdict.route.name, logged)
            methods = self._table.methods(verdict.route)
            if _is_inherited(call) and call.operation == "ANY" and len(methods) == 1:
                linked = replace(linked, operation=min(methods), writes=min(methods) != "GET")
            return linked.updated(guess=verdict.doubt, scope=verdict.route.service[1], reason="", help="")
        if call.details.rule == ASSUMED_RULE:
            reason = f"its URL is made from {path} by code that could not be followed"
            return call.renamed(Resource.unknown("http"), ()).updated(reason=reason, help=_advice("*"), guess="")
        if not verdict.doubt:
            return call
        if _is_inherited(call):
            reason = f"it asks for {path} through a class that was not scanned, and {verdict.doubt}"
            advice = "describe the base class in a rule file, or scan its package"
            return call.renamed(Resource.unknown("http"), ()).updated(reason=reason, help=advice, guess="")
        for name in names_of(call):
            if repo := self._hosts.declared(call, name.host).partition(":")[0]:
                advice = f"check that {repo} is scanned and still has this route"
                return call.renamed(name.on_host(repo), logged).updated(reason=verdict.doubt, help=advice)
        return call.updated(reason=verdict.doubt, help=_advice(call.resource.host))


def _is_root_of_api(path: str, route: Route) -> bool:
    """A service with one kind of resource may serve it at `/api/` and `/api/*`."""
    return path.startswith("/api/") and path.rstrip("/") == route.name.url_path.rstrip("/")


def _may_hold_prefix(host: str) -> bool:
    return host == "*" or has_setting(host)


def _only(fits: Sequence[Fit]) -> _Verdict:
    if not fits:
        return _Verdict(doubt=_NO_ROUTE)
    fits = [fit for fit in fits if not fit.doubt] or fits
    if len(fits) == 1:
        return _Verdict(fits[0].route, fits[0].doubt, fitted=True)
    names = sorted(str(fit.route) for fit in fits)
    more = " and more" if len(names) > _ROUTES_LISTED else ""
    return _Verdict(doubt=f"{len(names)} routes fit: {'; '.join(names[:_ROUTES_LISTED])}{more}", fitted=True)


def _doubt_about_host(call: Flow, host: str) -> str:
    if _is_inherited(call):
        return "the client's class was not scanned; its verb and path fit this route alone"
    if call.details.rule == ASSUMED_RULE:
        return "its URL could not be followed; the path that it is made from fits this route alone"
    if call.details.rule == OPERATION_RULE:
        return "the operation that it calls has the name of this route's function"
    if has_setting(host) or call.details.settings:
        return ""
    return "its host is not known to be this service; its method and path fit this route alone"


def _advice(host: str) -> str:
    if host == "*":
        return "take the base URL from a setting, and give its host under [hosts] in dfg.toml"
    return f'scan the service and name it under [hosts] in dfg.toml: "{host}" = "its-repository"'
