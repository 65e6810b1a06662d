"""The code of a Jupyter notebook, without its prose and its outputs."""

import json
import re

import msgspec
from msgspec import Struct

from analyzer.mentions.document import Document
from analyzer.mentions.languages import PYTHON, language_of

_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:')


class _Cell(Struct):
    cell_type: str
    source: list[str] | str = ""


class _Notebook(Struct):
    cells: list[_Cell]


def notebook(path: str, text: str) -> Document:
    """Its lines are numbered as in the file. A notebook that cannot be decoded is searched whole, as JSON."""
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError):
        return Document(path, text, language_of("notebook.json"))
    code: list[str] = []
    numbers: list[int] = []
    at, number = 0, 1
    for cell in cells:
        key = _SOURCE_KEY.search(text, at)
        start = key.end() if key else at
        for line in "".join(cell.source).split("\n"):
            # Writers differ in how they escape what is not ASCII, so only the line's ASCII start is looked for.
            spelled = json.dumps(line)[1:-1].partition("\\u")[0]
            found = max(text.find(spelled, start), start)
            number += text.count("\n", at, found)
            at, start = found, found + len(spelled)
            if cell.cell_type == "code":
                code.append(line)
                numbers.append(number)
    return Document(path, "\n".join(code), PYTHON, numbers)
