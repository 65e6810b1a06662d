"""`dfg check`"""

from pathlib import Path

import click

from analyzer.cli.output import output_option, write_output
from analyzer.cli.scanning import (
    Scanner,
    print_unread,
    scan_options,
)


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

    from analyzer.api.comparison import Comparison
    from analyzer.check.formats import format_check

    comparison = Comparison(
        repo,
        base or "HEAD",
        others=rest,
        documented=documented,
        runtime=runtime,
        options=scanner.options,
        hook=hook,
        working_tree=update,  # The list that --update writes belongs to the working tree.
    )
    if update and documented:
        write_output(comparison.updated_list(documented), documented)
    report = comparison.report() if base else None
    if report:
        write_output(format_check(report, form), output)
    scanner.unread += comparison.unread
    # The report itself warns of a file that the change makes unreadable.
    print_unread([each for each in scanner.unread if not report or each not in comparison.newly_unreadable])
    if report and not report.passed:
        raise click.exceptions.Exit(1)
    scanner.exit_if_incomplete()
