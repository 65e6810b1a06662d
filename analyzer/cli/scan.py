"""`dfg scan`, also installed as `dfg-scan`."""

import click

from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, print_summary, scan_options
from analyzer.flows.tsv import FlowFile, format_flows
from analyzer.flows.tsv.cells import abridged


@click.command("scan")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@output_option
@scan_options()
def command(paths: tuple[str, ...], output: str | None, scanner: Scanner) -> None:
    """Find the data flows in Python and SQL sources.

    Each PATH is a repository, a folder of repositories, a single file or a git URL. The flows go to standard output
    as TSV, and a summary to standard error.
    """
    scan_result = scanner.scan_result(paths)
    file = FlowFile.from_scan(scan_result)
    file.flows = list(map(abridged, file.flows))
    write_output(format_flows(file), output)
    print_summary(scan_result)
    scanner.exit_if_incomplete(scan_result.unread)
