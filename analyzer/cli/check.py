"""`dfg check`"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import output_option, warn, write_output
from analyzer.cli.scanning import (
    Scanner,
    is_stored_scan,
    print_unread,
    refuse_failed_repositories,
    run_scan,
    scan_options,
)
from analyzer.errors import InputError

if TYPE_CHECKING:
    from analyzer.flows.scan_result import ScanResult
    from analyzer.flows.tsv import FlowFile
    from analyzer.scan.options import ScanOptions
    from analyzer.sources.source import Source


@click.command("check")
@click.argument("repo", required=False)
@click.option("--base", metavar="REF", help="The branch that the change will merge into; HEAD for uncommitted work.")
@click.option("--hook", is_flag=True, help="Under pre-commit: check what is being committed or pushed.")
@click.option(
    "--with",
    "rest",
    metavar="PATH",
    multiple=True,
    help="The rest of the system: a repository, a folder of them, or the TSV of a scan.",
)
@click.option(
    "--documented",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Fail on a new flow that this committed list lacks.",
)
@click.option("--update", is_flag=True, help="Rewrite the list of --documented first.")
@click.option("--runtime", metavar="FILE", multiple=True, help="A runtime TSV, to show the traffic at stake.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "markdown", "github", "sarif"], case_sensitive=False),
    default="text",
    show_default=True,
)
@output_option
@scan_options(without=["ref"])
def command(
    scanner: Scanner,
    repo: str | None,
    base: str | None,
    hook: bool,
    rest: tuple[str, ...],
    documented: Path | None,
    update: bool,
    runtime: tuple[str, ...],
    form: str,
    output: str | None,
) -> None:
    """Fail if a change breaks a data flow.

    Compares the working tree of REPO (by default, the checkout that you are in) with its merge base, and lists the
    flows added and removed. Exits 1 if a reader loses its last writer, a sender its last consumer, a caller its route
    or any code its table, or if a policy in dfg.toml forbids a new flow.
    """
    if update and not documented:
        raise click.UsageError("--update rewrites the list that --documented FILE names; give that too")
    if hook:
        base = base or "HEAD"
    if not base and not update:
        raise click.UsageError("give --base REF: the branch that the change will merge into, such as origin/main")

    from analyzer.check.base import Span, hook_span, locate, merge_base
    from analyzer.check.documented import format_list, read_list
    from analyzer.check.formats import FORMATS
    from analyzer.check.judge import Extras, judge
    from analyzer.check.states import States
    from analyzer.check.system import assemble
    from analyzer.diff.windows import read_runtime

    root, checkout = locate(repo)
    start = base or "HEAD"
    span = hook_span(checkout, start) if hook else Span(merge_base(checkout, start))
    extras = Extras(documented, read_runtime(*runtime) if runtime else None)
    folders = [path for path in rest if not is_stored_scan(path)]
    stored = _read_scans([path for path in rest if path not in folders])
    for folder in folders:
        if os.path.isdir(folder) and not os.listdir(folder):
            warn(f"--with {folder} is empty, so it adds no code to check against")
    options = scanner.options(folders)
    system = assemble(root, checkout, scanner.name, Scanner().sources(folders), stored, options)
    if not update:  # The list that --update writes belongs to the working tree.
        system = replace(system, own=replace(system.own, ref=span.tip))
    states = States(system, span.base, options, _scan_whole)
    if update and documented:
        name, scan = system.own.name, states.after.file
        former = read_list(documented, name) if scan.unread and documented.exists() else ()
        write_output(format_list(scan, name, former), documented)
    report = judge(system, states, checkout, extras) if base else None
    if report:
        write_output(FORMATS[form](report), output)
    # The report itself warns of a file that the change makes unreadable.
    print_unread([each for each in states.after.unread if not report or each not in states.after.newly_unreadable])
    if report and not report.passed:
        raise click.exceptions.Exit(1)
    scanner.exit_if_incomplete(states.after.unread)


def _scan_whole(sources: "Sequence[Source]", options: "ScanOptions") -> "ScanResult":
    scan_result = run_scan(sources, options)
    refuse_failed_repositories(scan_result.unread)
    return scan_result


def _read_scans(paths: list[str]) -> "FlowFile":
    """A file with nothing to compare against would let every change pass."""
    from analyzer.flows.tsv import FlowFile, read_each

    joined = FlowFile()
    for name, file in read_each(*paths):
        if not file.repositories and (file.coverage or any(flow.figures.count for flow in file.flows)):
            raise InputError(f"{name} is a runtime TSV, not a scan; give it with --runtime")
        if not file.repositories and not file.flows:
            raise InputError(f"{name} holds no scan; write one with `dfg scan REPOSITORIES -o {name}`")
        joined.flows += file.flows
        joined.repositories += file.repositories
        joined.unread += file.unread
        joined.schema += file.schema
        joined.leads += file.leads
    return joined
