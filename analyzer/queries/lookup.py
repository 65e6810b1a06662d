"""Finds the resources that a user means by a name, and the nearest names if there are none."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from heapq import nlargest

from analyzer.flows.names import NameIndex, covers, is_unknown, is_vague
from analyzer.flows.resource import Resource

_NEAREST = 5
_COMPARED = 300


def alike(text: str, resources: Iterable[Resource]) -> list[Resource]:
    """The columns if the text is a column, and else the other resources."""
    wants_column = bool(Resource.as_scanned(text).column)
    return [each for each in resources if bool(each.column) == wants_column]


def resources_named(text: str, resources: Collection[Resource]) -> list[Resource]:
    """`text` starts with its kind. It may be a URL, or have `*` in it."""
    wanted = Resource.as_scanned(text)
    if wanted.kind in ("http", "https", "s3"):
        wanted = Resource.of(wanted.kind.replace("https", "http"), wanted.name.removeprefix("//").rstrip("/"))
    if ":" not in text or is_unknown(wanted):
        return []
    if exact := [each for each in map(Resource, (text, wanted, f"{wanted}/")) if each in resources]:
        return exact[:1]
    named = sorted(each for each in alike(text, resources) if not is_vague(each))
    if fitting := [each for each in named if "*" in wanted and covers(wanted, each)]:
        return fitting
    # `redis:user:42` is one of the keys `redis:user:*`.
    wider = NameIndex((each, each) for each in named if "*" in each).matching(wanted)
    return wider if wanted.kind == "http" or not wider else [wanted]


def with_nearest(complaint: str, text: str, names: Iterable[str]) -> str:
    """The message for a name that matches nothing."""
    nearest = "".join(f"\n  {name}" for name in _nearest(text, names))
    return f"{complaint}; the nearest names are:{nearest}" if nearest else complaint


def _nearest(text: str, names: Iterable[str]) -> list[str]:
    """Names that end in the text, then those that look like it. Shared letter pairs pick the few worth comparing."""
    wanted = text.lower()
    pairs = {wanted[at : at + 2] for at in range(len(wanted) - 1)}
    likely = nlargest(_COMPARED, names, key=lambda name: (sum(p in name.lower() for p in pairs), -len(name), name))
    ending = [name for name in likely if wanted and name.lower().endswith(wanted.rpartition(":")[2] or wanted)]
    spelled = {name.lower(): name for name in likely}
    close = get_close_matches(wanted, spelled, _NEAREST, 0.6) or get_close_matches(wanted, spelled, _NEAREST, 0)
    return list(dict.fromkeys([*ending[:_NEAREST], *map(spelled.__getitem__, close)]))[:_NEAREST]
