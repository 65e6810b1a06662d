"""The one kind of failure that is the user's to fix."""


class InputError(Exception):
    """Bad usage or input. The message names the file, the line and the cause; the command exits 2."""
