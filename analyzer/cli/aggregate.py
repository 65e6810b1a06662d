"""`dfg aggregate`"""

import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import output_option, warn, write_output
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
    be one of the inputs. A log that is given twice counts once.
    """
    from analyzer.diff.history_file import is_same_file
    from analyzer.diff.stream import read_periods

    parse_since(since)
    period, output = parse_every(every), None if output == "-" else output
    paths = [path for path in files if not is_same_file(path, output)]
    # On its first run, `dfg aggregate history.tsv today.tsv -o history.tsv` has no history yet.
    extends = len(paths) < len(files)
    if not paths:
        os.stat(files[0])
    if not period:
        _write(_stored(paths), by, since, output, extends=extends)
        return
    stored = [path for path in paths if path != "-" and os.path.isfile(path)]
    waiting, written = list(_stored(stored)), False
    for arrived in read_periods([path for path in dict.fromkeys(paths) if path not in stored], period):
        if waiting := waiting + [("the stream", graph) for graph in arrived]:
            # A file gets the whole history each time. Standard output gets only what is new, so its parts add up.
            _write(waiting, by, since, output, extends=extends or written)
            waiting, written = [], True
    if not written:
        _write([], by, since, output, extends=extends)


def _stored(paths: list[str]) -> Iterator[tuple[str, "FlowFile"]]:
    from analyzer.diff.history import completed
    from analyzer.diff.windows import refuse_scan
    from analyzer.flows.tsv import read_each

    for name, graph in read_each(*paths):
        refuse_scan(graph, name)
        yield name, completed(graph)


def _write(
    graphs: Iterable[tuple[str, "FlowFile"]], by: str, since: str | None, output: str | None, *, extends: bool
) -> None:
    """`extends` says that the output is an input too. It is read last, so that no slow input holds its lock."""
    from analyzer.diff.history import KEYS, History
    from analyzer.diff.history_file import locked
    from analyzer.flows.tsv import format_flows

    history, first_day = History(KEYS[by]), parse_since(since)
    for name, graph in graphs:
        if history.add(graph, first_day):
            warn(f"{name} repeats a log of another input; what they share counts once")
    in_place = output if extends and output and (os.path.isfile(output) or not os.path.exists(output)) else None
    with locked(in_place) if in_place else nullcontext():
        for name, graph in _stored([in_place] if in_place and os.path.exists(in_place) else []):
            if history.add(graph, first_day):
                warn(f"{name} already holds a log of the other inputs; what they share counts once")
        write_output(format_flows(history.graph(first_day)), output)
