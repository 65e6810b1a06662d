"""Groups items by key in little memory, for indexes with an entry for each flow or name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


def grouped(pairs: Iterable[tuple[_Key, _Item]]) -> defaultdict[_Key, list[_Item]]:
    """Most keys have one item. A list that is made with it is smaller than one that grows to hold it."""
    groups: defaultdict[_Key, list[_Item]] = defaultdict(list)
    for key, item in pairs:
        if key in groups:
            groups[key].append(item)
        else:
            groups[key] = [item]
    return groups
