"""`dfg gaps`: what a scan could not name, link or read."""

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, scan_options
from analyzer.gaps.formats import format_gaps


@click.command("gaps")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--all", "everything", is_flag=True, help="List every unscanned package, and every place.")
@output_option
@scan_options()
def command(paths: tuple[str, ...], everything: bool, output: str | None, scanner: Scanner) -> None:
    """List what a scan cannot tell, and what would resolve it.

    Shows each flow named `?`, each HTTP call that reaches no scanned route for certain, each place where a limit
    stopped the analysis, the unscanned packages that may hide flows, and the files that could not be read.
    Each PATH is what `dfg scan` takes, or its TSV.
    """
    report = api.gaps(*paths, options=scanner.options)
    write_output(format_gaps(report, everything=everything), output)
    scanner.exit_if_incomplete()
