"""Which scanned services a URL's host stands for: by `dfg.toml`, by its own name, or by that of its setting."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting
from analyzer.masking.scanned import mask_hex_tokens
from analyzer.scan.link_names import Service, service_of

_PRIVATE_HOST = re.compile(r"[^.]*|[\d.]+|.*\.(?:local|localhost|internal|svc|lan|consul|test)")
_GENERIC_WORDS = frozenset(
    "api url uri host hostname endpoint address base root port server service services svc app backend client internal "
    "public private default http localhost v1 v2".split()
)


class Hosts:
    def __init__(self, routes: Sequence[Flow], declared: Mapping[str, str], repos: Iterable[str]) -> None:
        self._serving = {service_of(route) for route in routes}
        # A call's host is masked. Hosts that differ only in their tokens cannot be told apart.
        owners: dict[str, set[str]] = defaultdict(set)
        for host, repo in declared.items():
            owners[mask_hex_tokens(_key(host))].add(repo)
        self._declared = {host: min(repos) for host, repos in owners.items() if len(repos) == 1}
        self._declared |= {_key(host): repo for host, repo in declared.items()}
        self._neighbours: dict[tuple[str, str], set[Service]] = defaultdict(set)
        for route in routes:
            for host in route.details.hosts:
                self._neighbours[route.repo, host.lower()].add(service_of(route))
        self._named: dict[str, set[Service]] = defaultdict(set)
        services = self._serving | {(repo, "") for repo in repos}
        for service in services:
            for name in filter(None, (service[0], service[1].rpartition("/")[2])):
                self._named[_key(name).replace("_", "-")].add(service)
        self._words = {service: _words(service[1].rpartition("/")[2] or service[0]) for service in services}
        counts = Counter(word for words in self._words.values() for word in words)
        self._shared_words = {word for word, count in counts.items() if count > 1}

    def named(self, name: str) -> set[Service]:
        """The services that a part of any URL names. A word such as `api` is in too many URLs to name one."""
        return self._named.get(name.replace("_", "-"), set()) if _words(name) else set()

    def declared(self, call: Flow, host: str) -> str:
        """The `repository` or `repository:folder` that `[hosts]` gives for a host, or for the setting that holds it."""
        keys = (host, host.partition(":")[0], *call.details.settings)
        return next((self._declared[key] for key in map(_key, keys) if key in self._declared), "")

    def services_at(self, call: Flow, host: str) -> set[Service]:
        repo, _, folder = self.declared(call, host).partition(":")
        if repo:
            scopes = [folder.strip("/")] if folder else ["", *(s for r, s in self._serving if r == repo)]
            return {(repo, scope) for scope in scopes}
        if is_public(host) or has_setting(host):
            return set()
        name = re.split(r"[.:]", host)[0]
        return self._neighbours.get((call.repo, name)) or self._named.get(name.replace("_", "-"), set())

    def suggested(self, call: Flow, host: str) -> set[Service]:
        """The other services that the call's setting or private host is named after: `PARTY_URL` for `acme-party`."""
        names = [*call.details.settings, "" if is_public(host) else re.split(r"[.:]", host)[0]]
        return {
            service
            for words in filter(None, map(_words, names))
            for service in self._serving - {service_of(call)}
            if (own := self._words[service] - self._shared_words) & words
            and (own <= words or words <= self._words[service])
        }


def is_public(host: str) -> bool:
    return not _PRIVATE_HOST.fullmatch(host.partition(":")[0])


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z][a-z\d]*", name.lower())) - _GENERIC_WORDS


def _key(host: str) -> str:
    """`https://Billing.internal/` as `billing.internal`, and `${API_URL}` as `api_url`."""
    return host.lower().rpartition("://")[2].rstrip("/").removeprefix("${").removesuffix("}")
