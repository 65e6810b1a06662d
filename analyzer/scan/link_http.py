"""Links each HTTP call to the one scanned route that serves it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.endpoints import INHERITED_RULE
from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, is_unknown, names_of
from analyzer.flows.resource import Resource
from analyzer.scan.link_names import Service, service_of
from analyzer.scan.link_routes import Fit, Route, RouteTable, is_plain, literal_count

_PRIVATE_HOST = re.compile(r"[^.]*|[\d.]+|.*\.(?:local|localhost|internal|svc|lan|consul|test)")
_ROUTES_LISTED = 3


class _Verdict(Struct, frozen=True):
    route: Route | None = None
    doubt: str = ""
    """With a route, why the link is a guess; without, why there is none."""
    fitted: bool = False


def link_calls(flows: Sequence[Flow], hosts: Mapping[str, str], repos: Iterable[str]) -> list[Flow]:
    routes = [flow for flow in flows if flow.details.serves and not is_unknown(flow.resource)]
    calls = [flow for flow in flows if not flow.details.serves and not is_unknown(flow.resource)]
    linker = _Linker(routes, hosts, repos)
    verdicts = [(call, linker.judge(call)) for call in calls]
    # `self.get(...)` under an unscanned base class may be no request. It counts if a route fits one in its file.
    clients = {call.code for call, verdict in verdicts if verdict.fitted and _is_inherited(call)}
    settled = (
        linker.apply(call, verdict) for call, verdict in verdicts if not _is_inherited(call) or call.code in clients
    )
    served = (route.updated(hosts=()) for route in routes)
    return [*served, *settled, *(flow for flow in flows if is_unknown(flow.resource))]


def _is_inherited(call: Flow) -> bool:
    return call.details.rule == INHERITED_RULE


class _Linker:
    def __init__(self, routes: Sequence[Flow], hosts: Mapping[str, str], repos: Iterable[str]) -> None:
        self._table = table = RouteTable(routes)
        self._neighbours: dict[tuple[str, str], set[Service]] = defaultdict(set)
        for route in routes:
            for host in route.details.hosts:
                self._neighbours[route.repo, host.lower()].add(service_of(route))
        self._hosts = {_host_key(host): repo for host, repo in hosts.items()}
        self._named: dict[str, set[Service]] = defaultdict(set)
        for service in table.services | {(repo, "") for repo in repos}:
            for name in filter(None, (service[0], service[1].rpartition("/")[2])):
                self._named[_host_key(name).replace("_", "-")].add(service)

    def judge(self, call: Flow) -> _Verdict:
        # A setting whose default is empty gives a name without a host. Its other values say more.
        endpoints = sorted(((name.host, name.url_path) for name in names_of(call)), key=lambda each: each[0] == "*")
        for host, path in endpoints:
            if services := self._services_at(call, host):
                fits = self._table.fitting(call.operation, path, under_base=has_setting(host))
                fits = [fit for fit in fits if fit.route.service in services]
                if fits or self._declared(call, host):
                    return _only(fits)
        if named := self._by_name_in_url(call, endpoints):
            return named
        host, path = endpoints[0]
        public = all(_is_public(host) for host, _ in endpoints)
        if public and not call.details.settings:
            return _Verdict()
        verdict = self._by_path(call, endpoints)
        if verdict.route is None:
            # A call to a public host that no scanned route fits goes to another company, so it needs no explanation.
            known = _is_public(host) and not self._table.fitting(call.operation, path, under_base=False)
            return _Verdict() if known else verdict
        return replace(verdict, doubt=_doubt_about_host(call, host) or verdict.doubt)

    def _by_name_in_url(self, call: Flow, endpoints: Sequence[tuple[str, str]]) -> _Verdict | None:
        """A URL that names a service: `billing.example.com/...`, or `gateway.example.com/billing/...`."""
        for host, path in endpoints:
            labels = host.partition(":")[0].split(".")
            places = [("-".join(labels[:count]), path) for count in range(1, len(labels))]
            first, _, rest = path.removeprefix("/").partition("/")
            if not self._table.fitting(call.operation, path, under_base=False):
                places.append((first.lower(), f"/{rest}"))
            for name, inner in places:
                services = self._named.get(name.replace("_", "-"), set()) - {service_of(call)}
                fits = self._table.fitting(call.operation, inner, under_base=False) if services else []
                verdict = _only([fit for fit in fits if fit.route.service in services])
                if verdict.route:
                    is_sure = inner == path and bool(call.details.settings)
                    doubt = "" if is_sure else "its URL holds this service's name and the path fits this route"
                    return replace(verdict, doubt=verdict.doubt or doubt)
        return None

    def _by_path(self, call: Flow, endpoints: Sequence[tuple[str, str]]) -> _Verdict:
        host, path = endpoints[0]
        if is_plain(path):
            return _Verdict(doubt="its path is too plain to tell one service from another")
        if host == "*" and not _is_inherited(call) and not call.details.settings and literal_count(path) < 2:
            return _Verdict(doubt="its host is known only at run time")
        for host, path in endpoints:
            fits = self._table.fitting(call.operation, path, under_base=has_setting(host))
            if elsewhere := [fit for fit in fits if fit.route.service != service_of(call)]:
                return _only(elsewhere)
            # A gateway forwards a request under the same path, so the route that leads to a call is not its target.
            fits = [fit for fit in fits if not fit.doubt and not _leads_to(fit.route, call)]
            if fits and host != "*" and not _is_public(host):
                return _only([Fit(fit.route, "only a route of the caller's own service fits") for fit in fits])
        return _only([])

    def _declared(self, call: Flow, host: str) -> str:
        """The `repository` or `repository:folder` that `[hosts]` gives for a host, or for the setting that holds it."""
        keys = (host, host.partition(":")[0], *call.details.settings)
        return next((self._hosts[key] for key in map(_host_key, keys) if key in self._hosts), "")

    def _services_at(self, call: Flow, host: str) -> set[Service]:
        repo, _, folder = self._declared(call, host).partition(":")
        if repo:
            scopes = [folder.strip("/")] if folder else ["", *(s for r, s in self._table.services if r == repo)]
            return {(repo, scope) for scope in scopes}
        if _is_public(host) or has_setting(host):
            return set()
        name = re.split(r"[.:]", host)[0]
        return self._neighbours.get((call.repo, name)) or self._named.get(name.replace("_", "-"), set())

    def apply(self, call: Flow, verdict: _Verdict) -> Flow:
        path = call.resource.url_path
        logged = [name for name in names_of(call) if name.host != "*"]
        if verdict.route:
            linked = call.renamed(verdict.route.name, logged)
            return linked.updated(guess=verdict.doubt, scope=verdict.route.service[1], reason="", help="")
        if not verdict.doubt:
            return call
        if _is_inherited(call):
            reason = f"it asks for {path} through a class that was not scanned, and {verdict.doubt}"
            advice = "describe the base class in a rule file, or scan its package"
            return call.renamed(Resource.unknown("http"), ()).updated(reason=reason, help=advice, guess="")
        for name in names_of(call):
            if repo := self._declared(call, name.host).partition(":")[0]:
                advice = f"check that {repo} is scanned and still has this route"
                return call.renamed(name.on_host(repo), logged).updated(reason=verdict.doubt, help=advice)
        return call.updated(reason=verdict.doubt, help=_advice(call.resource.host))


def _only(fits: Sequence[Fit]) -> _Verdict:
    if not fits:
        return _Verdict(doubt="no scanned route fits its method and path")
    fits = [fit for fit in fits if not fit.doubt] or fits
    if len(fits) == 1:
        return _Verdict(fits[0].route, fits[0].doubt, fitted=True)
    names = sorted(str(fit.route) for fit in fits)
    more = " and more" if len(names) > _ROUTES_LISTED else ""
    return _Verdict(doubt=f"{len(names)} routes fit: {'; '.join(names[:_ROUTES_LISTED])}{more}", fitted=True)


def _leads_to(route: Route, call: Flow) -> bool:
    return any(entry.url_path == route.name.url_path for entry in call.details.entries)


def _doubt_about_host(call: Flow, host: str) -> str:
    if _is_inherited(call):
        return "the client's class was not scanned; its verb and path fit this route alone"
    if has_setting(host) or call.details.settings:
        return ""
    return "its host is not known to be this service; its method and path fit this route alone"


def _advice(host: str) -> str:
    if host == "*":
        return "take the base URL from a setting, and give its host under [hosts] in dfg.toml"
    return f'scan the service and name it under [hosts] in dfg.toml: "{host}" = "its-repository"'


def _is_public(host: str) -> bool:
    return not _PRIVATE_HOST.fullmatch(host.partition(":")[0])


def _host_key(host: str) -> str:
    """`https://Billing.internal/` as `billing.internal`, and `${API_URL}` as `api_url`."""
    return host.lower().rpartition("://")[2].rstrip("/").removeprefix("${").removesuffix("}")
