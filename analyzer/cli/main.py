"""The two executables. Commands load on demand, so that `--help` imports no parser."""

from importlib import import_module

import click

_COMMANDS = ("scan", "gaps", "unused", "rules", "diff", "check", "impact", "ingest", "aggregate", "trace", "render", "docs")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"analyzer.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup)
def dfg() -> None:
    """Who writes this, who reads it, and is any of it still alive?"""


def dfg_scan() -> None:
    import_module("analyzer.cli.scan").command()
