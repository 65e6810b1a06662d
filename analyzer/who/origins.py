"""Where each part of a flow's name came from. It gives places, and never any other text of the source."""

import re
from collections.abc import Iterator, Mapping

from analyzer.flows.flow import Flow
from analyzer.flows.names import whole_word
from analyzer.flows.schema import Schema
from analyzer.sources.kinds import is_sql
from analyzer.sources.source import Source
from analyzer.who.literals import Literal, Literals
from analyzer.who.report import NamePart

_HOLE = re.compile(r"(\$\{[^}]*\}|\*)")
_SEPARATORS = "./:_- "
_RUNS = (re.compile(r"[\w./:-]+"), re.compile(r"[\w-]+"))
_NEXT_WORD = re.compile(r"[^./:_ -]+[./:_ -]*")
_SETTING = "from the setting"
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
        if details.settings and not any(part.origin.startswith(_SETTING) for part in found):
            whole = NamePart(name.name, f"{_SETTING} {' or '.join(details.settings)}, wholly or in part")
            return [*traced, whole]
        if name.kind == "task" and traced != found and name.name.rpartition(".")[2].isidentifier():
            return [NamePart(name.name, "no literal spells it; by default a task is named after its function")]
        if details.also and name.kind != "http" and traced != found:
            return [*found, NamePart(name.name, f"joined with {', '.join(details.also)}")]
        return found

    def _from_setting(self, flow: Flow, text: str) -> list[NamePart]:
        """The line that gives one of the flow's settings this value, if there is one."""
        text = text.strip(_SEPARATORS)
        for setting in flow.details.settings if text else ():
            for place, line in self._literals.lines_naming(flow.repo, setting.rpartition(".")[2]):
                if whole_word(text).search(line.decode(errors="replace")):
                    return [NamePart(text, f"{_SETTING} {setting}", str(place))]
        return []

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
                found += self._from_setting(flow, piece) or self._pieces(piece, literals)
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
        rest, unexplained = text.strip(_SEPARATORS), ""
        holders = (each for each in literals if whole_word(rest).search(each.text))
        if rest.lower() not in words and (holder := next(holders, None)):
            words[rest.lower()] = holder
        while rest:
            ends = (at for at in range(len(rest), 0, -1) if not rest[at : at + 1].isalnum())
            if piece := next((rest[:at] for at in ends if rest[:at].lower() in words), ""):
                yield from _untraced(unexplained)
                yield self._part(piece, words[piece.lower()])
                rest, unexplained = rest[len(piece) :].lstrip(_SEPARATORS), ""
            else:
                word = _NEXT_WORD.findall(rest)[0]
                rest, unexplained = rest[len(word) :], unexplained + word
        yield from _untraced(unexplained)

    def _part(self, piece: str, literal: Literal) -> NamePart:
        origin = f"written in {literal.held_by}" if literal.held_by else "written in the statement"
        return NamePart(piece, origin, f"{literal.file}:{self._line_of(piece, literal)}")

    def _line_of(self, piece: str, literal: Literal) -> int:
        lines = self._literals.content(literal.file).lower().splitlines()[literal.first - 1 : literal.last]
        wanted = piece.lower().encode()
        return next((number for number, line in enumerate(lines, literal.first) if wanted in line), literal.first)


def _untraced(text: str) -> list[NamePart]:
    return [NamePart(text.strip(_SEPARATORS), _NOT_TRACED)] if text else []
