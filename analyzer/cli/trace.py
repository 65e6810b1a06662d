"""`dfg trace`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import tell, warn, write_output
from analyzer.errors import InputError

if TYPE_CHECKING:
    from analyzer.trace.collector import Collector


@click.command("trace", context_settings={"allow_interspersed_args": False})
@click.option("-o", "--output", metavar="FILE", required=True, help="Write the runtime TSV to FILE.")
@click.option("--repos", metavar="PATH", multiple=True, help="Name repositories as a scan of PATH does. Repeatable.")
@click.option("--name", default="", help="The repository's name, if the scan was given one.")
@click.option(
    "--package", metavar="NAME", multiple=True, help="An installed package that is your own code. Repeatable."
)
@click.option("--include-tests", is_flag=True, help="Also record what test code does itself.")
@click.option("--complete", is_flag=True, help="Let a test run call flows dead. Otherwise it only confirms.")
@click.option("--scan", metavar="TSV", help="A scan. The words of its keys and paths are never masked.")
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    output: str,
    repos: tuple[str, ...],
    name: str,
    package: tuple[str, ...],
    include_tests: bool,
    complete: bool,
    scan: str | None,
    words: tuple[str, ...],
) -> None:
    """Run a Python command and record its flows.

    The command runs unchanged, in any virtualenv, and its exit status becomes this one's.

    \b
      dfg trace -o runtime.tsv -- pytest
      dfg trace -o worker.tsv -- celery -A billing worker
    """
    if not hasattr(os, "mkfifo"):
        raise InputError("tracing needs Linux, macOS or WSL")
    from analyzer.flows.tsv import format_flows, read_flows
    from analyzer.logs.vocabulary import scanned_names
    from analyzer.trace.collector import Collector
    from analyzer.trace.launch import run_traced
    from analyzer.trace.origins import Origins
    from analyzer.trace.places import Repositories
    from analyzer.trace.signals import end_like

    _check_writable(output)
    origins = Origins(Repositories(repos, name), include_tests=include_tests)
    collector = Collector(origins, scanned_names(read_flows(scan).flows if scan else ()), complete=complete)
    status = run_traced(words, package, collector.receive)
    write_output(format_flows(collector.result()), output)
    _summarise(collector, output)
    end_like(status)


def _check_writable(output: str) -> None:
    """Before the command runs, since it may run for hours."""
    path = Path(output).resolve()
    is_device = path.exists() and not path.is_file()
    if output != "-" and (path.is_dir() or not os.access(path if is_device else path.parent, os.W_OK)):
        raise InputError(f"{output}: cannot write a file there")


def _summarise(trace: "Collector", output: str) -> None:
    if not trace.processes:
        warn("no Python process was traced; `python -E`, `-I` and `-S`, or a script that sets PYTHONPATH, keep us out")
    elif trace.accesses and trace.by_frameworks == trace.accesses:
        warn("no access came from application code; if yours is installed in site-packages, name it with --package")
    # Elsewhere the command's own output stays exactly as it was.
    if os.isatty(2):
        left_out = f"; left out {trace.by_tests:,} calls made by test code" if trace.by_tests else ""
        tell(f"{output}: {trace.accesses:,} accesses traced{left_out}")
