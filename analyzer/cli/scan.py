"""`dfg scan`, also installed as `dfg-scan`."""

from dataclasses import replace

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, print_summary, scan_options
from analyzer.flows.tsv import FlowFile, format_flows


@click.command("scan")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@output_option
@click.option("--columns", is_flag=True, help="Add a flow for each use of a column.")
@click.option("--scheduler", default="", metavar="ADDRESS", help="Analyse on the workers of this Dask scheduler.")
@scan_options()
def command(paths: tuple[str, ...], output: str | None, columns: bool, scheduler: str, scanner: Scanner) -> None:
    """Find the data flows in Python and SQL sources.

    Each PATH is a repository, a folder of repositories, a single file or a git URL. The flows go to standard output
    as TSV, and a summary to standard error.
    """
    result = api.scan(*paths, columns=columns, options=replace(scanner.options, scheduler=scheduler))
    write_output(format_flows(FlowFile.from_scan(result)), output)
    print_summary(result)
    scanner.exit_if_incomplete()
