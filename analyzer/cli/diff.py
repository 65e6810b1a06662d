"""`dfg diff`"""

import gc

import click

from analyzer.cli.output import output_option, warn, write_output
from analyzer.cli.periods import parse_since

_FAILURES = ("dead", "undocumented", "no-evidence")


def _verdicts(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> set[str]:
    verdicts = {word.strip().lower() for value in values for word in value.split(",")} - {""}
    if unknown := sorted(verdicts.difference(_FAILURES)):
        raise click.BadParameter(f"`{unknown[0]}` is not one of {', '.join(_FAILURES)}")
    return verdicts


@click.command("diff")
@click.argument("static")
@click.argument("runtime", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "tsv", "json", "markdown"], case_sensitive=False),
    default="text",
    show_default=True,
)
@click.option("--since", metavar="DATE|90d", help="Judge by the log from that day on, and say when each was last seen.")
@click.option(
    "--fail-on", metavar="VERDICTS", multiple=True, callback=_verdicts, help="Exit 1 on these: dead,undocumented."
)
@output_option
def command(
    static: str, runtime: tuple[str, ...], form: str, since: str | None, fail_on: set[str], output: str | None
) -> None:
    """Find dead and undocumented flows.

    Compares the scan STATIC with each RUNTIME file from `dfg ingest`, `dfg trace` or `dfg aggregate`; `-` is standard
    input. Each flow is confirmed, undocumented, dead, or has no evidence.
    """
    from analyzer import api
    from analyzer.diff.formats import format_diff

    # Millions of rows live to the end; looking for cycles among them would take a third of the time.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    report = api.diff(static, *runtime, since=parse_since(since))
    # Once, to free the indexes of the comparison before the output is built.
    gc.collect()
    write_output(format_diff(report, form), output)
    for warning in report.warnings:
        warn(warning)
    if any(found for verdict, found in report.judgements.items() if verdict in fail_on):
        raise click.exceptions.Exit(1)
