"""The filters that `dfg render` and `dfg docs` share."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from analyzer.views.ends import Grain

_OPTIONS = (
    click.option("--focus", metavar="NODE", default="", help="Only what is near this resource, repository or file."),
    click.option("--depth", type=click.IntRange(1), help="How many arrows to follow from the focus.  [default: 1]"),
    click.option("--kind", multiple=True, metavar="KINDS", help="Only these kinds of resource: db,s3."),
    click.option("--repo", multiple=True, metavar="NAMES", help="Only the code of these repositories."),
    click.option(
        "--by", type=click.Choice(["repo", "file", "function"], case_sensitive=False), help="What one box of code is."
    ),
)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command a `filters` argument."""

    @wraps(command)
    def with_filters(
        focus: str, depth: int | None, kind: tuple[str, ...], repo: tuple[str, ...], by: "Grain | None", **others: Any
    ) -> None:
        from analyzer.views.selection import Filters

        if depth and not focus and others.get("form") != "sequence":
            raise click.UsageError("--depth counts from a node; name it with --focus")
        command(filters=Filters(focus.strip(), depth, _words(kind), _words(repo), by), **others)

    decorated: Callable[..., None] = with_filters
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _words(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (word.strip().removesuffix(":") for value in values for word in value.split(","))))
