"""`dfg impact`"""

import gc
import os

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, print_unread, scan_options


class _ManyTargets(click.Command):
    """Reads `--remove A B` as `--remove A --remove B`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for argument in args:
            follows_target = spelled[-2:-1] == ["--remove"] or (spelled and spelled[-1].startswith("--remove="))
            spelled += ["--remove", argument] if follows_target and not argument.startswith("-") else [argument]
        return super().parse_args(ctx, spelled)


@click.command("impact", cls=_ManyTargets)
@click.argument("paths", metavar="REPOS...", nargs=-1)
@click.option(
    "--remove",
    "targets",
    metavar="TARGET...",
    multiple=True,
    required=True,
    help="A repository, repo:path (a file, folder or glob), repo:path::function, a resource (db:orders) or a column.",
)
@click.option("--runtime", metavar="FILE", multiple=True, help="A runtime TSV, to show what is live.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json", "html"], case_sensitive=False),
    default="text",
    show_default=True,
)
@click.option("--all", "complete", is_flag=True, help="Shorten no list.")
@output_option
@scan_options()
def command(
    scanner: Scanner,
    paths: tuple[str, ...],
    targets: tuple[str, ...],
    runtime: tuple[str, ...],
    form: str,
    complete: bool,
    output: str | None,
) -> None:
    """Report what removing a feature would break, and what can go with it.

    REPOS is what `dfg scan` takes. Code that only the targets reach goes with them; code that anything else may reach
    stays. The TSV of a scan works too, but has no call graph.
    """
    if not paths:
        # `--remove TARGET REPOS`
        paths = tuple(filter(os.path.exists, targets[1:]))
        targets = (targets[0], *(target for target in targets[1:] if target not in paths))
    if not paths:
        raise click.UsageError("give the repositories: dfg impact REPOS --remove TARGET")

    from analyzer.impact.formats import format_impact

    # Nearly all that is made lives to the end, and collections would make the time grow faster than the flows.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    report = api.impact(*paths, remove=targets, runtime=runtime, options=scanner.options)
    write_output(format_impact(report, form, complete=complete), output)
    print_unread(scanner.unread)
    scanner.exit_if_incomplete()
