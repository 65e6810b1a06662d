"""`dfg who`"""

import click

from analyzer import api
from analyzer.cli.completion import complete_name, remember
from analyzer.cli.output import output_option, wants_colour, write_output
from analyzer.cli.scanning import Scanner, print_unread, scan_options

_PATH = click.Path(readable=False, allow_dash=True)


@click.command("who")
@click.argument("asked", metavar="NAME", shell_complete=complete_name)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=_PATH)
@click.option("--runtime", metavar="FILE", multiple=True, type=_PATH, help="A runtime TSV, to show the traffic.")
@click.option("--why", is_flag=True, help="Show the calls that lead to each flow, and where its name came from.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"], case_sensitive=False),
    default="text",
    show_default=True,
)
@click.option("--all", "complete", is_flag=True, help="Shorten no list.")
@output_option
@scan_options()
def command(
    scanner: Scanner,
    asked: str,
    paths: tuple[str, ...],
    runtime: tuple[str, ...],
    why: bool,
    form: str,
    complete: bool,
    output: str | None,
) -> None:
    """Show who writes and who reads a table, column, task, bucket or route.

    NAME is as a scan prints it (db:orders, db:users#email), a bare name (orders), a route's path (/orders/42) or a
    pattern ('order*'). Each PATH is what `dfg scan` takes, or its TSV; by default the current folder.
    """
    from analyzer.who.formats import format_who

    report = api.who(asked, *paths, runtime=runtime, why=why, options=scanner.options)
    write_output(format_who(report, form, complete=complete, colour=wants_colour(output)), output)
    if scanner.options.cache:
        remember(report.names)
    print_unread(scanner.unread)
    scanner.exit_if_incomplete()
