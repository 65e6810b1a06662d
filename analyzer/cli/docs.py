"""`dfg docs`"""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from analyzer.cli.output import output_option, tell, warn, write_output
from analyzer.cli.viewing import filter_options

if TYPE_CHECKING:
    from analyzer.config import Config
    from analyzer.views.selection import Filters

_CHANGES_SHOWN = 20
_WIDTH = 200


@click.command("docs")
@click.argument("paths", metavar="TSV...", nargs=-1, required=True)
@output_option
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if FILE is not what would be written.")
@click.option(
    "--config",
    "configs",
    metavar="FILE",
    multiple=True,
    help="Components and purposes. By default, dfg.toml here, or else beside the first TSV.",
)
@filter_options
def command(
    paths: tuple[str, ...], output: str | None, check: bool, configs: tuple[str, ...], filters: "Filters"
) -> None:
    """Write the system's documentation as Markdown.

    Lists each component and what it depends on, who produces and consumes each topic, queue and task, and who writes
    and reads each table and bucket. The text stays the same when lines of code move.
    """
    from msgspec.structs import replace

    from analyzer.flows.tsv import read_flows
    from analyzer.views.document import SystemDocument
    from analyzer.views.ends import with_tables_apart
    from analyzer.views.selection import select

    if check and output in (None, "-"):
        raise click.UsageError("--check compares with a file; name it with -o FILE")
    file = with_tables_apart(read_flows(*paths))
    flows, _ = select(file.flows, filters)
    document = SystemDocument(replace(file, flows=flows), _configuration(configs, paths[0]), filters)
    for name in document.empty_components() if len(flows) == len(file.flows) else ():
        warn(f"no flow belongs to the component `{name}`; check its `paths` in dfg.toml")
    if check and output:
        _check(document.markdown(), Path(output))
    else:
        write_output(document.markdown(), output)


def _configuration(given: tuple[str, ...], first_tsv: str) -> "Config":
    from analyzer.config import Config
    from analyzer.sources.configuration import FILE_NAME, load_config, merge

    nearby = [path for path in (Path(FILE_NAME), Path(first_tsv).parent / FILE_NAME) if path.is_file()]
    return merge(Config, map(load_config, list(map(Path, given)) or nearby[:1]))


def _check(text: str, path: Path) -> None:
    from difflib import unified_diff

    from analyzer.flows.wording import one_line

    stored = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    if stored.rstrip() == text.rstrip():
        return
    tell(f"{path} is {'stale' if path.exists() else 'missing'}; run this again without --check")
    changes = unified_diff(stored.splitlines(), text.splitlines(), str(path), "now", n=0, lineterm="")
    for line in islice(changes, _CHANGES_SHOWN if stored else 0):
        tell(one_line(line[:_WIDTH]))
    raise click.exceptions.Exit(1)
