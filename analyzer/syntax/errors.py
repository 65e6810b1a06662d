"""Why a file has no lowered form."""


class Unreadable(Exception):
    """The reason never quotes the source, which may hold a secret."""

    def __init__(self, reason: str, line: int = 1, transient: bool = False) -> None:
        super().__init__(reason, line, transient)
        self.reason = reason
        self.line = line
        self.transient = transient
        """Whether time, memory or a killed worker was the cause, and not the file's content."""

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"
