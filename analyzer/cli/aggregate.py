"""`dfg aggregate`"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import output_option, write_output
from analyzer.cli.periods import parse_every, parse_since

if TYPE_CHECKING:
    from analyzer.flows.tsv import FlowFile


@click.command("aggregate")
@click.argument("files", metavar="TSV...", nargs=-1, required=True)
@click.option("--since", metavar="DATE|90d", help="Forget what is older. Rows with no dates are kept.")
@click.option(
    "--by",
    type=click.Choice(["line", "file", "repo"], case_sensitive=False),
    default="file",
    show_default=True,
    help="What two rows must share, beside resource and operation, to be one edge.",
)
@click.option("--every", metavar="60s", help="On a stream, write this often as well as at the end.")
@output_option
def command(files: tuple[str, ...], since: str | None, by: str, every: str | None, output: str | None) -> None:
    """Merge runtime TSVs into one history, with counts by day.

    The order of the files does not matter, and `-` is standard input. The file of -o is replaced in one step, and may
    be one of the inputs.
    """
    from analyzer.diff.history import KEYS, aggregate
    from analyzer.flows.tsv import format_flows

    first_day, period = parse_since(since), parse_every(every)
    # On its first run, `dfg aggregate history.tsv today.tsv -o history.tsv` has no history yet.
    paths = [path for path in files if path != output or path == "-" or os.path.exists(path) or len(files) == 1]
    if period:
        _follow(paths, by, since, period, None if output == "-" else output)
    else:
        write_output(format_flows(aggregate(_graphs(paths), KEYS[by], first_day)), output)


def _graphs(paths: list[str]) -> Iterator["FlowFile"]:
    from analyzer.diff.windows import refuse_scan
    from analyzer.flows.tsv import read_each

    for name, graph in read_each(*paths):
        refuse_scan(graph, name)
        yield graph


def _follow(paths: list[str], by: str, since: str | None, period: float, output: str | None) -> None:
    """A file gets the whole history each time. Standard output gets only what is new, so that its parts add up."""
    from analyzer.diff.history import KEYS, History
    from analyzer.diff.stream import read_stream
    from analyzer.diff.windows import read_runtime
    from analyzer.flows.tsv import format_flows

    history = History(KEYS[by])
    # Stored files are read whole before anything is written, for one of them may be the output.
    stored = [path for path in paths if path != "-" and os.path.isfile(path)]
    start = read_runtime(*stored)
    history.add(start.flows, start.coverage, parse_since(since))
    changed = bool(stored)
    for graph in read_stream([path for path in dict.fromkeys(paths) if path not in stored], period):
        if graph is not None:
            history.add(graph.flows, graph.coverage, parse_since(since))
            changed = True
        elif changed:
            write_output(format_flows(history.graph(parse_since(since))), output)
            history, changed = history if output else History(KEYS[by]), False
    write_output(format_flows(history.graph(parse_since(since))), output)
