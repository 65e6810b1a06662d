"""Where each part of a flow's name came from. It gives places, and never any other text of the source."""

import re
from collections.abc import Iterator, Mapping

from analyzer.flows.flow import Flow
from analyzer.flows.schema import Schema
from analyzer.sources.kinds import is_sql
from analyzer.sources.source import Source
from analyzer.who.literals import Literal, Literals
from analyzer.who.report import NamePart

_HOLE = re.compile(r"(\$\{[^}]*\}|\*)")
_SEPARATORS = "./:_- "
_RUNS = (re.compile(r"[\w./:-]+"), re.compile(r"[\w-]+"))
_NEXT_WORD = re.compile(r"[^./:]+")
_NOT_TRACED = "not traced to one place"


class Origins:
    def __init__(self, sources: Mapping[str, Source], schema: Schema) -> None:
        self._literals, self._schema, self._has_code = Literals(sources), schema, bool(sources)

    def of(self, flow: Flow) -> list[NamePart]:
        name, details = flow.resource, flow.details
        found = [*self._host(flow), *(self._models(flow) or self._spelled(flow, name.url_path or name.name))]
        if name.column and not details.all_columns:
            found += self._fields(flow) or self._spelled(flow, name.column)
        elif name.column:
            found.append(NamePart(name.column, "one of all the columns that the schema gives the table"))
        traced = [part for part in found if part.origin != _NOT_TRACED]
        rest = [part.text for part in found if part not in traced] or [name.name] * (not traced)
        if details.settings:
            # What no literal explains is a setting's value. With nothing left, the literal was the setting's default.
            return [*traced, *(self._setting(flow, text) for text in rest or [name.name])]
        if name.kind == "task" and rest and self._has_code:
            return [NamePart(name.name, "the dotted name of the task's function")]
        if details.also and name.kind != "http" and rest:
            return [*traced, NamePart(name.name, f"joined with {', '.join(details.also)}")]
        return found

    def _setting(self, flow: Flow, text: str) -> NamePart:
        """With the line that gives the setting this value, if there is one."""
        for setting in flow.details.settings if self._has_code else ():
            for place, line in self._literals.lines_naming(flow.repo, setting.rpartition(".")[2]):
                if text.lower().encode() in line.lower():
                    return NamePart(text, f"from the setting {setting}", str(place))
        return NamePart(text, f"from the setting {' or '.join(flow.details.settings)}")

    def _host(self, flow: Flow) -> Iterator[NamePart]:
        if flow.kind != "http" or not flow.resource.url_path:
            return
        host = flow.resource.host
        if flow.details.serves or flow.details.also:
            spelled = "".join(f", which the code calls as {each}" for each in flow.details.also[:1])
            yield NamePart(host, f"the repository that serves the route{spelled}")
        else:
            yield from self._spelled(flow, host)

    def _models(self, flow: Flow) -> list[NamePart]:
        table = flow.resource.table
        models = [each for each in self._schema.defined.get(table, ()) if each.origin == "model" and flow.by_orm]
        own = [each for each in models if each.repo == flow.repo]
        return [NamePart(table.name, "the table of a model", str(each.location)) for each in (own or models)[:1]]

    def _fields(self, flow: Flow) -> list[NamePart]:
        column = self._schema.column(flow.resource)
        fields = sorted(column.mapped if column and flow.by_orm else (), key=lambda each: each.repo != flow.repo)
        return [NamePart(flow.resource.column, f"the field {each.name}", str(each.location)) for each in fields[:1]]

    def _spelled(self, flow: Flow, text: str) -> list[NamePart]:
        literals = self._in_reach(flow)
        found = []
        for piece in filter(None, _HOLE.split(text)):
            if piece == "*":
                found.append(NamePart(piece, "known only at run time"))
            elif piece.startswith("${"):
                found.append(NamePart(piece, "a setting whose value is not known"))
            elif self._has_code:
                found += self._pieces(piece, literals)
        return found

    def _in_reach(self, flow: Flow) -> list[Literal]:
        if is_sql(flow.path):
            lines = self._literals.content(flow.code).decode(errors="replace").splitlines()
            return [Literal("\n".join(lines[flow.line - 1 :]), flow.code, flow.line, len(lines), "")]
        return [each for start in (flow.location, *flow.helpers) for each in self._literals.reaching(start)]

    def _pieces(self, text: str, literals: list[Literal]) -> Iterator[NamePart]:
        """Covers the text from the left, each time with the longest run that a literal has."""
        words: dict[str, Literal] = {}
        for literal in literals:
            for word in (word for run in _RUNS for word in run.findall(literal.text.lower())):
                words.setdefault(word.strip(_SEPARATORS), literal)
        rest = text.strip(_SEPARATORS)
        whole = re.compile(rf"(?<![^\W_]){re.escape(rest)}(?![^\W_])", re.IGNORECASE)
        if rest.lower() not in words and (holder := next((each for each in literals if whole.search(each.text)), None)):
            words[rest.lower()] = holder
        while rest:
            ends = (at for at in range(len(rest), 0, -1) if not rest[at : at + 1].isalnum())
            piece = next((rest[:at] for at in ends if rest[:at].lower() in words), "")
            if piece:
                yield self._part(piece, words[piece.lower()])
            else:
                piece = _NEXT_WORD.findall(rest)[0]
                yield NamePart(piece, _NOT_TRACED)
            rest = rest[len(piece) :].lstrip(_SEPARATORS)

    def _part(self, piece: str, literal: Literal) -> NamePart:
        origin = f"written in {literal.held_by}" if literal.held_by else "written in the statement"
        return NamePart(piece, origin, f"{literal.file}:{self._line_of(piece, literal)}")

    def _line_of(self, piece: str, literal: Literal) -> int:
        lines = self._literals.content(literal.file).lower().splitlines()[literal.first - 1 : literal.last]
        wanted = piece.lower().encode()
        return next((number for number, line in enumerate(lines, literal.first) if wanted in line), literal.first)
