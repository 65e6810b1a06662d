"""Completes the names of resources in a shell. A scan is too slow for that, so they are those of the last answer."""

import os
import re
from collections.abc import Iterable

import click

from analyzer.flows.resource import Resource

_NEEDS_NO_QUOTES = re.compile(r"\w[\w./:#@+-]*", re.ASCII)


def remember(names: Iterable[Resource]) -> None:
    """Keeps the names for the current folder. A shell inserts them as they are, so only harmless ones are kept."""
    from analyzer.sources.cache import open_cache

    with open_cache(lasting=True) as cache:
        cache.put(_key(), "\n".join(filter(_NEEDS_NO_QUOTES.fullmatch, names)).encode())


def complete_name(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """Bash splits words at a colon, so a name is offered without its kind unless that has been typed."""
    from analyzer.sources.cache import open_cache

    with open_cache(lasting=True) as cache:
        known = map(Resource, (cache.get(_key()) or b"").decode().split())
    names = [name for name in known if bool(name.column) == ("#" in start)]
    bare = (name.url_path if name.kind == "http" else name.partition(":")[2] for name in names)
    return sorted({name for name in (*bare, *(names if ":" in start else ())) if name and name.startswith(start)})


def _key() -> str:
    from analyzer.sources.cache import digest

    return digest("names for completion", os.getcwd())
