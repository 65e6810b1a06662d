"""A picture as a Mermaid flowchart that GitHub will draw."""

import re
from collections.abc import Iterator

from analyzer import limits
from analyzer.flows.kinds import kind_called
from analyzer.flows.wording import one_line
from analyzer.views.kinds import VERDICTS
from analyzer.views.picture import Box, Picture, shortened

_SPECIAL = re.compile(
    r"""["#&<>`\\|\[\]%;~@]
    | \$(?=\$)                              # mathematics
    | (?<![^\W_])_ | _(?![^\W_])            # emphasis
    | ^[*+=-] | (?<=\d)[.)](?=\ )           # lists
    | :(?=//|fa-) | (?<=www)\. | (?<=wrap): # links, icons and directives
    | \ (?=TB|BT|RL|LR|TD)                  # `direction LR` is a statement wherever it stands
    """,
    re.VERBOSE,
)
_STYLE_WORD = re.compile(r"s(?=tyle.*#)|c(?=lassDef.*#)")


def as_text(*lines: str) -> str:
    """Text in which Mermaid finds no syntax, markup or link."""
    joined = "<br>".join(_SPECIAL.sub(_entity, one_line(line)) for line in lines)
    if joined.count("*") > 1:
        joined = joined.replace("*", "#42;")
    # After these words Mermaid takes an entity for a colour.
    return _STYLE_WORD.sub(_entity, joined)


def _entity(match: re.Match[str]) -> str:
    return f"#{ord(match[0])};"


def fits_github(picture: Picture) -> bool:
    return picture.size <= limits.MERMAID_ARROWS and length_in_browser(as_mermaid(picture)) <= limits.MERMAID_LENGTH


def length_in_browser(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def as_mermaid(picture: Picture) -> str:
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in _statements(picture))


def _statements(picture: Picture) -> Iterator[str]:
    ids = picture.ids
    if picture.note:
        yield f'note["{as_text(picture.note)}"]'
    for number, (repository, boxes) in enumerate(picture.by_repository().items()):
        nodes = [ids[box] + _shape(box) for box in boxes]
        if repository:
            yield f'subgraph r{number}["{as_text(shortened(repository))}"]'
            yield from (f"  {node}" for node in nodes)
            yield "end"
        else:
            yield from nodes
    for arrow in picture.arrows:
        label = f'|"{as_text(arrow.label)}"|' if arrow.label else ""
        yield f"{ids[arrow.source]} {'-.->' if arrow.dashed else '-->'}{label} {ids[arrow.target]}"
    for one, other in picture.same_resources:
        yield f'{ids[one]} ---|"matches"| {ids[other]}'
    yield from _styles(picture)


def _shape(box: Box) -> str:
    text = as_text(*box.lines)
    if box.is_code:
        return f'["{text}"]'
    return f'(["{text}"])' if box.prefix == "http" or kind_called(box.prefix).carries_messages else f'[("{text}")]'


def _styles(picture: Picture) -> Iterator[str]:
    coloured = {name: kind_called(box.prefix).colour for box, name in picture.ids.items() if not box.is_code}
    for number, colour in enumerate(dict.fromkeys(coloured.values())):
        yield f"classDef k{number} stroke:{colour},fill:{colour}22"
        yield f"class {','.join(name for name in coloured if coloured[name] == colour)} k{number}"
    for name, verdict in VERDICTS.items():
        if numbers := [str(number) for number, arrow in enumerate(picture.arrows) if arrow.verdict == name]:
            yield f"linkStyle {','.join(numbers)} stroke:{verdict.colour}"
