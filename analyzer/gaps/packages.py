"""Ranks the unscanned packages by what they may hide."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct

from analyzer.flows.packages import PackageSign, SignKind

_WEIGHTS: dict[SignKind, int] = {"sql": 5, "name": 4, "url": 4, "client": 3, "model": 2, "base": 1}


class UnscannedPackage(Struct, frozen=True):
    name: str
    calls: int
    """The lines that call into it."""
    signs: list[PackageSign]
    """The strongest first."""


def ranked_packages(calls: Mapping[str, int], signs: Iterable[PackageSign]) -> list[UnscannedPackage]:
    """The strongest sign decides, then the weight of all signs, and only then the number of calls."""
    by_package: dict[str, list[PackageSign]] = defaultdict(list)
    for sign in sorted(signs, key=lambda sign: (-_WEIGHTS[sign.kind], sign)):
        by_package[sign.package].append(sign)
    counts = Counter(calls)

    def rank(package: UnscannedPackage) -> tuple[int, int, int, str]:
        weights = [_WEIGHTS[sign.kind] for sign in package.signs]
        return -max(weights, default=0), -sum(weights), -package.calls, package.name

    return sorted((UnscannedPackage(name, counts[name], by_package[name]) for name in {*calls, *by_package}), key=rank)
