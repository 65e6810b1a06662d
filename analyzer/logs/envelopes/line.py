"""A line on its way out of its envelopes."""

from msgspec import Struct


class Line(Struct, gc=False):
    text: str
    """Without its line break. Straight out of an envelope it may still be several lines, or a part of one."""
    time: str = ""
    source: str = ""
    """Tells the programs in one envelope apart. Each has its own format and sessions."""
    service: str = ""
    process: str = ""
    """The id of the process that wrote it."""
    is_unfinished: bool = False
    """The source's next text belongs on the same line."""
    by_syslog: bool = False
    """It may be one of the numbered chunks into which PostgreSQL splits a message for syslog."""
    continues: bool = False
    """It is a further line of the message before it."""
    number: int = 0
    """Its line in the file."""
    entry_id: str = ""
    """Cloud Logging's `insertId`, by which it orders the entries of one time."""
