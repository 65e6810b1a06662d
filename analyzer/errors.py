"""The failures that end a command with a message, and exit code 2."""


class InputError(Exception):
    """Bad usage or input. The message names the file, the line and the cause; the command exits 2."""


class IncompleteScan(InputError):
    """A scan lacks a whole repository, or a file that was lost to time, memory or a killed worker."""
