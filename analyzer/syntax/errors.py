"""Why a file has no lowered form."""


class Unreadable(Exception):
    """The reason never quotes the source, which may hold a secret."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason, line)
        self.reason = reason
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"
