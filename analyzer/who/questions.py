"""Turns the name that the user typed into the resources that it means."""

import re
from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from analyzer.errors import InputError
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import KINDS
from analyzer.flows.names import as_glob, covers, is_vague, same_name
from analyzer.flows.resource import Resource
from analyzer.queries.lookup import resources_named, with_nearest
from analyzer.queries.prefixes import may_share_objects
from analyzer.queries.supply import answers

_METHOD = re.compile(r"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\s+(?=/|https?:)", re.IGNORECASE)
_PATH_PARAMETER = re.compile(r"<[^/>]*>|(?<!\$)\{[^/}]*\}|(?<=/):\w+")
_SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "blob": "blob"}


class Question(Struct):
    resources: list[Resource]
    method: str = ""
    """Of a route, if one was given."""
    prefix: str = ""
    """Of the objects in a bucket, if one was given."""

    def concerns(self, flow: Flow) -> bool:
        if self.method:
            return answers(flow.operation, self.method)
        return not self.prefix or may_share_objects(flow, flow.updated(keys=(self.prefix,)))


def asks_for_column(text: str) -> bool:
    kind, colon, _ = text.partition(":")
    return "#" in text and (not colon or kind.strip().lower() == "db")


def question(typed: str, names: Collection[Resource], models: Mapping[str, set[Resource]]) -> Question:
    """`models` has the tables of each model's name, and the columns of each field's, such as `User.email`."""
    text, method = typed.strip(), ""
    if found := _METHOD.match(text):
        text, method = text[found.end() :], found[1].upper()
    for each in _readings(text, names, models) if text else ():
        if each.resources:
            return Question(sorted(each.resources), method, each.prefix)
    pool = [name for name in names if bool(name.column) == asks_for_column(text)]
    raise InputError(with_nearest(f"`{typed}` matches nothing that the scanned code uses or defines", text, pool))


def _readings(text: str, names: Collection[Resource], models: Mapping[str, set[Resource]]) -> Iterator[Question]:
    """The ways to take the text, the most literal first."""
    if text.startswith("/") or text.lower().startswith(("http:", "https:")):
        text = _PATH_PARAMETER.sub("*", text.partition("?")[0])
    yield Question(resources_named(text, names))
    kind, colon, rest = text.partition(":")
    if kind.lower() in _SCHEMES:
        bucket, _, prefix = rest.removeprefix("//").partition("/")
        yield Question(resources_named(f"{_SCHEMES[kind.lower()]}:{bucket}", names), prefix=prefix)
    if text.startswith("/") or kind.lower() in ("http", "https"):
        path = text if text.startswith("/") else Resource(f"http:{rest.removeprefix('//')}").url_path
        # A scanned route is named after its repository, whatever host serves it.
        yield Question(_routes(path, names) if path else [])
    has_kind = bool(colon) and (kind.lower() in KINDS or any(name.kind == kind.lower() for name in names))
    bare = rest if has_kind else text
    pool = [name for name in names if not has_kind or name.kind == kind.lower()]
    if asks_for_column(text):
        yield Question(_bare(bare, [name for name in pool if name.column]))
        return
    tables = [name for name in pool if not name.column]
    yield Question(_bare(bare, tables))
    yield Question([name for name in models.get(bare, ()) if name in names])
    table, _, column = bare.rpartition(".")
    yield Question(_bare(f"{table or '*'}#{column}", [name for name in pool if name.column]))
    # `cart:42` is one of the keys `redis:cart:*`.
    patterns = (name for name in tables if "*" in name and name.kind != "http" and not is_vague(name))
    yield Question([name for name in patterns if covers(name, Resource.of(name.kind, bare))])


def _routes(path: str, names: Collection[Resource]) -> list[Resource]:
    """Those with this very path; or else those that it fits, or that fit it. A final `*` fits any tail."""
    wanted = Resource.of("http", f"host{path}")
    routes = [name for name in names if name.kind == "http" and not is_vague(name)]
    if exact := [name for name in routes if as_glob(name.on_any_host) == as_glob(wanted)]:
        return exact
    start = path[:-1] if path.endswith("*") else None
    return [
        name for name in routes if same_name(name.on_any_host, wanted) or (start and name.url_path.startswith(start))
    ]


def _bare(text: str, names: Collection[Resource]) -> list[Resource]:
    """Those of any kind with this name, in any letter case. A table's schema and a task's module may be left out."""

    def spellings(name: Resource) -> Iterator[str]:
        parts = name.name.lower().split(".") if name.kind in ("db", "task") else [name.name.lower()]
        column = f"#{name.column}" * bool(name.column)
        return (".".join(parts[at:]) + column for at in range(len(parts)))

    wanted = Resource.as_scanned(f"db:{text}").partition(":")[2].lower()
    # The kind stands in front so that `covers` does not take the text for one.
    return [name for name in names if any(covers(f"any:{wanted}", f"any:{each}") for each in spellings(name))]
