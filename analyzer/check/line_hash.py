"""The `primaryLocationLineHash` by which GitHub's code scanning knows an alert again in a later commit.

It must equal the one that GitHub's `upload-sarif` action computes, which warns of any other.
"""

import re
from functools import reduce
from struct import iter_unpack

_WINDOW = 100
_BASE = 37
_END_OF_FILE = 0xFFFF


def source_lines(content: bytes) -> list[str]:
    """As GitHub reads a file: UTF-8, with any of the three line ends."""
    return re.split(r"\r\n?|\n", content.decode(errors="replace"))


def line_hash(lines: list[str], line: int) -> str:
    """`HASH:N`, where this is the file's Nth line with that hash.

    The hash is a 64-bit polynomial of the 100 UTF-16 code units from the start of the line, spaces and tabs left out.
    After the file's last unit comes an end mark, and then zeros.
    """
    units: list[int] = []
    starts = []
    for text in lines:
        starts.append(len(units))
        packed = (text.replace(" ", "").replace("\t", "") + "\n").encode("utf-16-le")
        units += (unit for (unit,) in iter_unpack("<H", packed))
    units[-1:] = [_END_OF_FILE, *[0] * _WINDOW]
    *earlier, own = (units[start : start + _WINDOW] for start in starts[:line])
    value = reduce(lambda total, unit: (total * _BASE + unit) % 2**64, own, 0)
    return f"{value:x}:{earlier.count(own) + 1}"
