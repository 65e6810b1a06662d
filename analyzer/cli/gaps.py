"""`dfg gaps`: what a scan could not name, link or read."""

from collections.abc import Iterator, Mapping

import click

from analyzer import api
from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import Scanner, scan_options
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Lead
from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import counted, one_line
from analyzer.gaps import GapsReport

_PACKAGES_LISTED = 15


@click.command("gaps")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@output_option
@scan_options()
def command(paths: tuple[str, ...], output: str | None, scanner: Scanner) -> None:
    """List what a scan cannot tell, and what would resolve it.

    Shows each flow named `?`, each HTTP call that reaches no scanned route for certain, each place where a limit
    stopped the analysis, the unscanned packages that the code leans on most, and the files that could not be read.
    Each PATH is what `dfg scan` takes, or its TSV.
    """
    report = api.gaps(*paths, options=scanner.options)
    write_output((f"{one_line(line)}\n" for line in _as_text(report)), output)
    scanner.exit_if_incomplete()


def _as_text(report: GapsReport) -> Iterator[str]:
    for flow in report.unnamed:
        yield from _unnamed(flow)
    for flow in report.unlinked:
        yield from _unlinked(flow)
    for reached in report.limits_reached:
        yield from _limit(reached.diagnostic())
    if report.escapes:
        yield from _escapes(report.escapes)
    if report.unscanned_packages:
        yield from _unscanned(report.unscanned_packages)
    for unread in report.unread:
        yield from _unread(unread)
    yield (
        f"{len(report.unnamed):,} of {counted(report.flow_count, 'flow')} unnamed, "
        f"{counted(len(report.unlinked), 'HTTP call')} unlinked, "
        f"{counted(len(report.unread), 'file')} not read"
    )


def _unnamed(flow: Flow) -> Iterator[str]:
    verb = "calls" if flow.kind == "http" else "writes" if flow.writes else "reads"
    yield f"warning[unknown-name]: cannot tell which {kind_called(flow.kind).noun} this code {verb}"
    yield from _details(flow)
    remedy = flow.details.help or "pass the name from a constant or a setting, or scan the repository that supplies it"
    yield f"help: {remedy}; until then this flow is listed as `{flow.resource}`"
    yield ""


def _unlinked(flow: Flow) -> Iterator[str]:
    yield f"warning[unlinked-call]: cannot tell which route serves `{flow.resource}`"
    yield from _details(flow)
    yield f"help: {flow.details.help or 'scan the service too, and give its host under [hosts] in dfg.toml'}"
    yield ""


def _details(flow: Flow) -> Iterator[str]:
    """Source lines are not quoted: they may hold a secret, and this output gets pasted into tickets."""
    function = f" in `{flow.details.function}`" if flow.details.function else ""
    yield f"  --> {flow.place} ({flow.operation}{function})"
    for helper in flow.helpers:
        yield f"note: it reaches the library at {helper}"
    if flow.details.reason:
        yield f"note: {flow.details.reason}"


def _limit(diagnostic: Diagnostic) -> Iterator[str]:
    yield f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}"
    yield f"  --> {diagnostic.location}"
    yield from (f"note: {note}" for note in diagnostic.notes)
    yield f"help: {diagnostic.help}"
    yield ""


def _escapes(leads: list[Lead]) -> Iterator[str]:
    yield "note[escape]: code that the scan did not follow may use these resources"
    for lead in sorted(leads, key=lambda lead: (lead.location, lead.resource)):
        yield f"  {lead.resource} at {lead.location}: {lead.reason}"
    yield "help: scan the repository that holds that code too, or describe it in a rule file (--rules)"
    yield ""


def _unscanned(packages: Mapping[str, int]) -> Iterator[str]:
    yield "note[unscanned-package]: the code calls into packages that no repository holds and no rule describes"
    for package, calls in list(packages.items())[:_PACKAGES_LISTED]:
        yield f"  {package} ({counted(calls, 'call')})"
    if len(packages) > _PACKAGES_LISTED:
        yield f"  and {len(packages) - _PACKAGES_LISTED:,} more"
    yield "help: if one of them moves data, scan its repository too, or describe it in a rule file (--rules)"
    yield ""


def _unread(unread: Unread) -> Iterator[str]:
    yield "warning[unread-file]: flows of this file are missing from the scan"
    yield f"  --> {unread.location}"
    yield f"note: {unread.reason}"
    yield "help: repair the file or, if it moves no data, list it under `skip` in dfg.toml"
    yield ""
