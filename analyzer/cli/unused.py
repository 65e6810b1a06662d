"""`dfg unused`"""

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, scan_options


@click.command("unused")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--columns", is_flag=True, help="Also list the columns that nothing reads.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json"], case_sensitive=False),
    default="text",
    show_default=True,
)
@output_option
@scan_options()
def command(paths: tuple[str, ...], columns: bool, form: str, output: str | None, scanner: Scanner) -> None:
    """List resources that are never touched, only written or only read.

    Each PATH is what `dfg scan` takes, or its TSV. A resource that something may still use is listed as unproven, with
    the places to look at.
    """
    from analyzer.unused.formats import format_unused

    report = api.unused(*paths, columns=columns, options=scanner.options)
    write_output(format_unused(report, form), output)
    scanner.exit_if_incomplete()
