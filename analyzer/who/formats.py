"""The report as a document."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from analyzer.documents.blocks import Block, Document, Heading, Line, Name, Note, Outline, names
from analyzer.documents.objects import flow_object
from analyzer.documents.render import render
from analyzer.flows.graph import MODULE
from analyzer.flows.wording import counted
from analyzer.impact.outline import volume
from analyzer.queries.supply import is_message
from analyzer.who.report import Answer, User, WhoReport, Why

_SHOWN = 3
_DOUBTS_SHOWN = 5


def format_who(report: WhoReport, form: str, *, complete: bool = False, colour: bool = False) -> Iterator[str]:
    """Every flow is listed. `complete` also lists every entry, migration and doubt, as JSON does its entries."""
    return render(Document(_Outline(report, complete).blocks, partial(_data, report)), form, colour=colour)


class _Outline:
    def __init__(self, report: WhoReport, complete: bool) -> None:
        self._report, self._complete = report, complete

    def blocks(self) -> Iterator[Block]:
        report = self._report
        for answer in report.answers:
            roles = _roles(answer)
            counts = ", ".join(counted(len(users), role) for role, users in roles.items())
            home = f" ({answer.home})" * bool(answer.home)
            yield Heading([Name(answer.resource), f"{home}: {counts}", _aside(volume(answer.traffic))])
            users = (self._role(role, users, answer) for role, users in roles.items() if users)
            yield Outline([*self._definition(answer), *users, *self._others(answer)])
        yield from map(Note, report.notes)
        logs = f"logs of {report.logs}" if report.logs else "--runtime shows users outside them"
        yield Note(f"scanned {''.join(names(report.repositories, 9)) or 'what the file lists'}; {logs}")

    def _names(self, listed: list[str]) -> list[str]:
        return names(listed, len(listed) if self._complete else _SHOWN)

    def _definition(self, answer: Answer) -> Iterator[Line]:
        if answer.defined:
            yield Line(["defined at ", *self._names(answer.defined)])
        if answer.dropped:
            yield Line(["dropped or renamed at ", Name(answer.dropped)])
        yield from (Line(["mapped by ", Name(each.what), " at ", Name(each.place)]) for each in answer.mapped_by)

    def _role(self, role: str, users: list[User], answer: Answer) -> Line:
        by_repo = groupby(users, key=lambda user: user.flow.repo)
        repos = [Line([repo], [self._user(user, answer) for user in own]) for repo, own in by_repo]
        return Line([f"{role.capitalize()}s"], repos)

    def _user(self, user: User, answer: Answer) -> Line:
        flow, details = user.flow, user.flow.details
        words = [Name(flow.place.removeprefix(f"{flow.repo}:")), f"  {flow.operation}"]
        words += [" of all columns"] * details.all_columns
        words += [" ", Name(flow.resource)] if flow.resource != answer.resource else []
        words += [" ", *self._names(list(details.keys))] if details.keys else []
        if (within := details.view or details.function) not in ("", MODULE):
            words += [" in ", Name(within)]
        words += map(_aside, (details.guess and f"a guess: {details.guess}", details.may and f"may: {details.may}"))
        words.append(_aside(details.reason and f"not linked: {details.reason}" if flow.kind == "http" else ""))
        words.append(_aside(volume(user.traffic)))
        below = [Line(["from ", *self._names([each.what for each in user.entries])])] if user.entries else []
        return Line(words, [*below, *(_why(user.why) if user.why else ())])

    def _others(self, answer: Answer) -> Iterator[Line]:
        if answer.migrations:
            yield Line(["In migrations, which ran once: ", *self._names([flow.place for flow in answer.migrations])])
        if answer.unscanned:
            logged = [
                Line([Name(each.flow.place), f"  {each.flow.operation}", _aside(volume(each.traffic))])
                for each in answer.unscanned
            ]
            yield Line(["In the logs, and not in the scanned code"], logged)
        shown = list(answer.doubts) if self._complete else answer.doubts.to_show(_DOUBTS_SHOWN)
        doubts = [Line([Name(each.place), "  " * bool(each.place), each.reason]) for each in shown]
        if more := len(answer.doubts) - len(shown):
            doubts.append(Line([f"and {more:,} more (--all lists them)"]))
        yield Line(["Doubts: what else may use it"], doubts) if doubts else Line(["Doubts: none"])


def _roles(answer: Answer) -> dict[str, list[User]]:
    users = sorted((*answer.writers, *answer.readers), key=lambda user: (user.flow.code, user.flow.line))
    if answer.resource.kind == "http":
        handlers = [user for user in users if user.flow.details.serves]
        return {"handler": handlers, "caller": [user for user in users if not user.flow.details.serves]}
    if users and all(is_message(user.flow) for user in users):
        return {"sender": answer.writers, "consumer": answer.readers}
    return {"writer": answer.writers, "reader": answer.readers}


def _why(why: Why) -> Iterator[Line]:
    yield Line(["calls"], [Line([Name(step.place), "  " * bool(step.place), step.what]) for step in why.calls])
    if why.name:
        yield Line(["name"], [Line([Name(part.text), f": {part.origin}", *_at(part.place)]) for part in why.name])


def _at(place: str) -> list[str]:
    return [" at ", Name(place)] if place else []


def _aside(text: str) -> str:
    return f" ({text})" if text else ""


def _data(report: WhoReport) -> dict[str, object]:
    return {
        "name": report.name,
        "resources": list(map(_answer_object, report.answers)),
        "repositories": report.repositories,
        "logs": report.logs,
        "notes": report.notes,
    }


def _answer_object(answer: Answer) -> dict[str, object]:
    return {
        **{key: getattr(answer, key) for key in ("resource", "home", "defined", "dropped", "mapped_by", "traffic")},
        **{key: list(map(_user_object, getattr(answer, key))) for key in ("writers", "readers", "unscanned")},
        "migrations": list(map(flow_object, answer.migrations)),
        **answer.doubts.as_fields(),
    }


def _user_object(user: User) -> dict[str, object]:
    details = {key: getattr(user.flow.details, key) for key in ("serves", "all_columns", "keys", "may", "guess")}
    return flow_object(user.flow) | details | {"entries": user.entries, "traffic": user.traffic, "why": user.why}
