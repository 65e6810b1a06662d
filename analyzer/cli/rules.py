"""`dfg rules`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import warn, write_output

if TYPE_CHECKING:
    from analyzer.rules.rule import Rule


@click.command("rules")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--list", "only_list", is_flag=True, help="List the rules at PATH instead of testing them.")
@click.option("--test", is_flag=True, help="With no PATH: test the configured rules, or else the built-in ones.")
@click.option(
    "--config",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The dfg.toml whose `rules` to add. Default: the one in the current folder.",
)
def command(paths: tuple[Path, ...], only_list: bool, test: bool, config: Path | None) -> None:
    """List the rules, or test your own against their examples.

    With no PATH, lists the built-in rules and those that dfg.toml adds.

    Each PATH is a rule file or a folder of them. NAME.toml is tested against NAME.py beside it, where a comment such
    as `# flow: PUT s3:invoices` speaks for the line under it. A missing flow, a read in place of a write or the
    reverse, a flow with no comment and a rule that no example reaches each fail the test, with exit 1.
    """
    from analyzer.rules.loader import files_at, rule_book
    from analyzer.rules.location import builtin_folder

    if only_list and test:
        raise click.UsageError("--list and --test exclude each other")
    given = [path.with_suffix(".toml") if path.suffix == ".py" else path for path in paths]
    named = [file for path in given for file in files_at(path.resolve())]
    builtin = [name for name, _ in files_at(builtin_folder())]
    configured = [file for path in _configured(config) for file in files_at(Path(path))]
    users = [file for file in dict.fromkeys([*configured, *named]) if file[0] not in builtin]
    book = rule_book(users)
    chosen = [name for name, _ in named or (configured if test else [])]
    if only_list or not (paths or test):
        write_output(_listing([rule for rule in book.rules if rule.file in chosen or not paths]))
        return

    from analyzer.scan.examples import check_examples

    outcomes = check_examples(chosen or builtin, users)
    for outcome in outcomes.values():
        for warning in outcome.warnings:
            warn(warning)
    results = {name: outcome.problems for name, outcome in outcomes.items()}
    write_output(_report(results))
    if any(results.values()):
        raise click.exceptions.Exit(1)


def _configured(config: Path | None) -> list[str]:
    from analyzer.sources.configuration import FILE_NAME, load_config

    if config is None and not Path(FILE_NAME).is_file():
        return []
    loaded = load_config(config or Path(FILE_NAME))
    return [path for section in (loaded, *loaded.repos.values()) for path in section.rules]


def _listing(rules: Sequence[Rule]) -> Iterator[str]:
    """A line for each rule of `[flows]`: its file, its name, what it does and where it applies."""
    grouped: dict[tuple[str, str], list[Rule]] = {}
    for rule in rules:
        if rule.section == "flows":
            grouped.setdefault((Path(rule.file).name if rule.builtin else rule.file, rule.name), []).append(rule)
    table = [(file, name, _effects(rows), _calls(rows)) for (file, name), rows in grouped.items()]
    widths = [max((len(row[column]) for row in table), default=0) for column in range(3)]
    for *cells, calls in table:
        yield "  ".join([*map(str.ljust, cells, widths), calls]) + "\n"


def _effects(rows: Sequence[Rule]) -> str:
    effects = [
        *(f"reads {each.kind or 'url'}" for row in rows for each in row.reads),
        *(f"writes {each.kind or 'url'}" for row in rows for each in row.writes),
        *("runs SQL" for row in rows if row.sql),
        *(f"hides {each.kind}" for row in rows for each in row.temporary),
        *(f"binds {row.binding[0].kind}" for row in rows if row.binding),
    ]
    return ", ".join(dict.fromkeys(effects)) or "starts code"


def _calls(rows: Sequence[Rule]) -> str:
    names = list(dict.fromkeys(name for row in rows for trigger in row.triggers for name in trigger.names))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _report(results: dict[str, list[str]]) -> Iterator[str]:
    for name, problems in results.items():
        yield f"{'FAILED' if problems else 'ok'} {name}\n"
        yield from (f"  {problem}\n" for problem in problems)
    failed = sum(map(bool, results.values()))
    yield f"{len(results) - failed} passed, {failed} failed\n"
