"""The two executables, and their exit codes. Commands load on demand, so that `--help` imports no parser."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from analyzer.errors import InputError

_COMMANDS = (
    *("who", "scan", "gaps", "unused", "rules"),
    *("diff", "check", "impact"),
    *("ingest", "aggregate", "trace"),
    *("render", "docs"),
)
_HELP = {"help_option_names": ["-h", "--help"]}
_INTERRUPTED = 130
_version_option = click.version_option(package_name="dfg-scan", message="dfg-scan %(version)s")


class _Failure(click.ClickException):
    exit_code = 2


@contextmanager
def _exit_codes() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _Failure(str(error)) from None
    except BrokenPipeError:
        raise click.exceptions.Exit(0) from None
    except OSError as error:
        raise _Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    except MemoryError:
        raise _Failure("out of memory") from None
    except RecursionError:
        raise _Failure("a folder or file is nested too deeply") from None
    except KeyboardInterrupt:
        raise click.exceptions.Exit(_INTERRUPTED) from None


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"analyzer.cli.{name}").command
    return command


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """This is where `--help` prints."""
        with _exit_codes():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():
            return super().invoke(ctx)


class _LazyGroup(_Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _COMMANDS else None


@click.group(cls=_LazyGroup, context_settings=_HELP)
@_version_option
def dfg() -> None:
    """Who writes this, who reads it, and is any of it still alive?

    Every command exits 0 on success, 1 on findings and 2 on bad usage or input.
    """


def dfg_scan() -> None:
    """`dfg scan` under its own name."""
    scan = _load("scan")
    command = _Command("dfg-scan", _HELP, scan.callback, list(scan.params), scan.help, scan.epilog)
    _version_option(command)()
