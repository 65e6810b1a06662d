"""`dfg render`"""

from pathlib import PurePath
from typing import TYPE_CHECKING

import click

from analyzer import limits
from analyzer.cli.output import output_option, warn, write_output
from analyzer.cli.viewing import filter_options

if TYPE_CHECKING:
    from analyzer.flows.tsv import FlowFile
    from analyzer.views.selection import Filters

_FORMATS = {
    "html": (".html", ".htm"),
    "svg": (".svg",),
    "dot": (".dot", ".gv"),
    "mermaid": (".mmd", ".mermaid", ".md"),
    "sequence": (".seq", ".sequence"),
    "openlineage": (".jsonl", ".ndjson"),
}
_EXTENSIONS = {extension: form for form, extensions in _FORMATS.items() for extension in extensions}


@click.command("render")
@click.argument("paths", metavar="TSV...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="By default, what the extension of FILE says, or html.",
)
@click.option(
    "--namespace",
    "namespaces",
    multiple=True,
    metavar="KIND=URI",
    help="For openlineage: the server of a kind of resource.",
)
@output_option
@filter_options
def command(
    paths: tuple[str, ...], form: str | None, namespaces: tuple[str, ...], output: str | None, filters: "Filters"
) -> None:
    """Draw flows as an interactive page or a diagram, or export them as OpenLineage events.

    Each TSV is a scan, a runtime file or a diff; `-` is standard input. The page is one file that works offline.
    `sequence` follows one message from the route or task in --focus, or else the longest such chain.
    """
    from analyzer.flows.tsv import read_flows

    extension = PurePath(output or "").suffix.lower()
    if not form and extension and extension not in _EXTENSIONS:
        raise click.UsageError(f"no format has the extension {extension}; use {', '.join(_EXTENSIONS)} or --format")
    form = form or _EXTENSIONS.get(extension, "html")
    if namespaces and (form != "openlineage" or not all(each.partition("=")[2] for each in namespaces)):
        raise click.UsageError("--namespace is for --format openlineage, and is written like db=postgres://db:5432")
    servers = dict(each.split("=", 1) for each in namespaces)
    text, note = _render(read_flows(*paths), form, filters, servers)
    fenced = extension == ".md" and form in ("mermaid", "sequence")
    write_output(f"```mermaid\n{text}```\n" if fenced else text, output)
    if note:
        warn(note)


def _render(scan: "FlowFile", form: str, filters: "Filters", namespaces: dict[str, str]) -> tuple[str, str]:
    """The view, and what the user should know about it."""
    from analyzer.views import dot, html, mermaid, openlineage, sequence
    from analyzer.views.contents import contents
    from analyzer.views.ends import TableNames
    from analyzer.views.picture import draw
    from analyzer.views.selection import select

    names = TableNames(scan)
    file = names.applied_to(scan)
    if form == "sequence":
        return sequence.as_sequence(file.flows, filters)
    flows, focus = select(file.flows, filters)
    empty = "no flow passes the filters" if file.flows and not flows else ""
    if form == "openlineage":
        events, note = openlineage.as_openlineage(flows, file.repositories, filters.by or "file", namespaces)
        return events, note or empty
    if form == "html":
        return html.as_html(contents(scan, names, flows, filters, focus)), empty
    write, fits = {
        "svg": (dot.as_svg, lambda picture: picture.size <= limits.SVG_ARROWS),
        "dot": (dot.as_dot, lambda _: True),
        "mermaid": (mermaid.as_mermaid, mermaid.fits_github),
    }[form]
    picture = draw(flows, filters.by or "file", focus.nodes, fits)
    return write(picture), picture.note or empty
