"""`dfg unused`"""

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, scan_options


@click.command("unused")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format", "form", type=click.Choice(["text", "json"], case_sensitive=False), default="text", show_default=True
)
@output_option
@scan_options()
def command(paths: tuple[str, ...], form: str, output: str | None, scanner: Scanner) -> None:
    """List resources that are never touched, only written or only read.

    Each PATH is what `dfg scan` takes, or its TSV. Flows that could not be named and files that could not be read
    are shown beside the answer.
    """
    from analyzer.diff.unused import as_json, as_text

    report = api.unused(*paths, options=scanner.options)
    write_output((as_json if form == "json" else as_text)(report), output)
    scanner.exit_if_incomplete()
