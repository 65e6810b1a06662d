"""Which scanned services a URL's host stands for: by `dfg.toml`, by its own name, or by that of its setting."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting
from analyzer.masking.scanned import mask_hex_tokens
from analyzer.scan.link_names import Service, service_of

_PRIVATE_HOST = re.compile(r"[^.]*|[\d.]+|.*\.(?:local|localhost|internal|svc|lan|consul|test)")
_WORD = re.compile(r"[A-Z][A-Z\d]*(?![a-z])|[A-Za-z][a-z\d]*")
_GENERIC_WORDS = frozenset(
    "api url uri host hostname endpoint address base root port server service services svc app backend client internal "
    "name public private default http localhost v1 v2".split()
)
_CLIENT_WORDS = frozenset(
    "adapter call client connection connector controller data gateway helper integration interface lib manager proxy "
    "python repository request resource rest sdk user util wrapper".split()
)
"""What code for calling a service has in its name besides the service's."""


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
        self._words = {
            (service, name): words
            for service in services
            for name in (service[0], service[1].rpartition("/")[2])
            if (words := _words(name))
        }
        self._counts = Counter(word for name in {name for _, name in self._words} for word in set(_words(name)))
        self._repos = len({repo for repo, _ in services})
        self._meant: dict[tuple[str, bool], set[Service]] = {}

    def named(self, name: str) -> set[Service]:
        """The services that a part of any URL names. A word such as `api` is in too many URLs to name one."""
        words = _words(name)
        same = {service for (service, _), own in self._words.items() if own == words}
        return self._named.get(name.replace("_", "-"), same) if words else set()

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
        return {service for name in names for service in self.meant_by(name)} - {service_of(call)}

    def in_code(self, call: Flow, host: str) -> set[Service]:
        """The other services that the call's file, folder or class, or the package that sends it, is named after.

        A host that has a name of its own tells more than they do.
        """
        if is_public(host) or has_own_name(host):
            return set()
        # The top folder has the name of the caller's own service, which may hold another's.
        folders = call.path.removesuffix(".py").removesuffix("/__init__").split("/")
        packages = [each.path.partition("/")[0] for each in call.details.via if each.repo]
        names = [*(folders[1:] or folders)[-2:], call.details.function.rpartition(".")[0], *packages]
        meant = {service for name in names for service in self.meant_by(name) if _names_nothing_else(name, service)}
        return meant - {service_of(call)}

    def meant_by(self, name: str, *, in_part: bool = True) -> set[Service]:
        """The services with routes whose telling words a name has: `FUND_STORE_HOST` for `acme-fund-store`.

        With `in_part`, a word that only one service has is enough too. Without, the name may hold no other word.
        """
        if (name, in_part) not in self._meant:
            given = _words(name)
            self._meant[name, in_part] = {
                service
                for (service, _), words in self._words.items()
                if service in self._serving
                and self._is_named(words, given, in_part)
                and (in_part or _names_nothing_else(name, service))
            }
        return self._meant[name, in_part]

    def _is_named(self, words: list[str], given: list[str], in_part: bool) -> bool:
        """A word that most of the repositories have, such as the name of their project, tells nothing."""
        unique = {word for word in words if self._counts[word] == 1}
        telling = [word for word in words if word in unique or 2 * self._counts[word] <= self._repos] or words
        if in_part and unique.intersection(given) and (unique.issubset(given) or set(given).issubset(words)):
            return True
        # `file-manager` and `filemanager` are one name, and `stocklib` is the client of `stock`.
        runs = ("".join(given[start:end]) for start in range(len(given)) for end in range(start + 1, len(given) + 1))
        names = {"".join(telling) + ending for ending in (("", "db") if in_part else ("",))}
        return set(telling).issubset(given) or not names.isdisjoint(map(_without_suffix, runs))


def is_public(host: str) -> bool:
    return not _PRIVATE_HOST.fullmatch(host.partition(":")[0])


def is_this_machine(host: str) -> bool:
    return host.partition(":")[0] in ("localhost", "127.0.0.1", "0.0.0.0")


def has_own_name(host: str) -> bool:
    """Whether a host is a setting whose name has a telling word, as `${API_URL}` has not."""
    return has_setting(host) and bool(_words(host))


def _names_nothing_else(name: str, service: Service) -> bool:
    """`superset_metadata_reader` has the name of the service `metadata`, but is for another system."""
    own = "".join(_words(" ".join(service)))
    return all(word in _CLIENT_WORDS or _without_suffix(word) in own for word in _words(name))


def _words(name: str) -> list[str]:
    """The telling words of a name, less the ending of a plural or a daemon: `orders` and `indexd`."""
    words = (word for word in map(str.lower, _WORD.findall(name)) if word not in _GENERIC_WORDS)
    return [re.sub(r"(?<=\w{4})[sd]$", "", word) for word in words]


def _without_suffix(word: str) -> str:
    return re.sub(r"(?:client|api|sdk|lib)$", "", word)


def _key(host: str) -> str:
    """`https://Billing.internal/` as `billing.internal`, and `${API_URL}` as `api_url`."""
    return host.lower().rpartition("://")[2].rstrip("/").removeprefix("${").removesuffix("}")
