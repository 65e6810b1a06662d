"""The options that take a day or a length of time."""

import re
from datetime import UTC, date, datetime, timedelta

import click

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_LENGTH = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]*)")
_WORDS = {"sec": "s", "second": "s", "min": "m", "minute": "m", "hour": "h", "day": "d", "week": "w", "year": "y"}


def _seconds(text: str, units: str) -> float | None:
    match = _LENGTH.fullmatch(text.strip().lower())
    unit = match and _WORDS.get(match[2].removesuffix("s"), match[2] or "s")
    return float(match[1]) * _UNITS[unit] if match and unit and unit in tuple(units) else None


def parse_every(text: str | None) -> float | None:
    seconds = None if text is None else _seconds(text, "smhd")
    if text is not None and not (seconds and seconds <= _UNITS["y"]):
        raise click.BadParameter(f"`{text}` is not a length of time like 60s, 5m or 1h", param_hint="--every")
    return seconds


def parse_since(text: str | None) -> date | None:
    """The first day to keep. A length counts back from now, so `m`, months or minutes, is refused."""
    if text is None:
        return None
    from analyzer.flows.coverage import parse_time

    seconds = _seconds(text, "hdwy")
    try:
        return (parse_time(text) if seconds is None else datetime.now(UTC) - timedelta(seconds=seconds)).date()
    except (ValueError, OverflowError):
        message = f"`{text}` is neither a date like 2026-03-31 nor a length of time like 90d or 12w"
        raise click.BadParameter(message, param_hint="--since") from None
