"""Routes whose paths a front end or a script spells: JavaScript, templates and other languages give no flows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ahocorasick_rs import AhoCorasick

from analyzer.flows.leads import Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.mentions.document import Document
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.names import Repository
from analyzer.mentions.vocabulary import LOOK_BACK

_VALUE = r"(?:[\w.$]|\([^()]*\)|\[[^\[\]]*\])++"
_VARIABLE = re.compile(
    rf"""\{{\{{.*?\}}\}}|\{{%.*?%\}}|<%.*?%>|[$#]?\{{[^{{}}"'`]*\}}|\$\w+|%[sdv]|(?<=/):\w+"""
    rf"""|["'`] *\+ *{_VALUE}(?: *\+ *["'`])?|(?<![\w.$]){_VALUE} *\+ *["'`]"""
)
"""What a template, an interpolation or `+` puts into a string."""
_IN_URL = re.compile(r"[\w*/.:@~%-]*")
_START = re.compile(r"(?:https?:)?//[^/]*|\*+")
"""A host, or a variable that may hold one together with the start of the path."""
_REQUESTS = re.compile(
    r"(?i)(?:fetch|get|post|put|patch|delete|ajax|request|axios|http|api|url|endpoint)\w*(?:<[^()]*>)?\W+\Z"
)
_IMPORTS = re.compile(r"""\b(?:from|import|require|include|extends)[ (]+["'`]\Z""")


def route_leads(repository: Repository, routes: Sequence[tuple[Resource, bool]]) -> Iterator[Lead]:
    """One lead for each route in a file. Each of `routes` comes with whether this repository serves it."""
    by_word: dict[str, list[tuple[Resource, bool, list[str]]]] = defaultdict(list)
    for route, is_own in routes:
        steps = _steps(route.url_path)
        if fixed := [step for step in steps if "*" not in step]:
            by_word[fixed[-1]].append((route, is_own, steps))
    patterns = {f"{before}{word}": word for word in by_word for before in "/\"'`"}
    matcher, words = AhoCorasick(patterns), list(patterns.values())
    serves = any(is_own for _, is_own in routes)
    for document in (file.document for file in repository.files) if patterns else ():
        if document.language is PYTHON or document.language.family not in ("code", "template", "script"):
            continue
        found: dict[Resource, int] = {}
        for index, start, end in matcher.find_matches_as_indexes(document.text, overlapping=True):
            if url := _url_at(document, start + 1, end):
                spelled, is_whole = url
                fitting = [each for each in by_word[words[index]] if _fits(spelled, each[2], is_whole=is_whole)]
                # One word, such as `/login`, means a service's own route rather than another's.
                is_plain = serves and sum("*" not in step for step in spelled) < 2
                meant = [each for each in fitting if each[1]] or ([] if is_plain else fitting)
                for route, _, _ in meant if meant and not document.is_comment(start + 1) else ():
                    found.setdefault(route, start + 1)
        for route, at in found.items():
            place = Location(repository.name, document.path, document.line_at(at))
            yield Lead(route, "mention", place, "a URL has its path", strong=True)


def _steps(path: str) -> list[str]:
    return [step for step in path.split("/") if step]


def _url_at(document: Document, start: int, end: int) -> tuple[list[str], bool] | None:
    """The steps of the path around a word, with `*` for variables, and whether they surely start at the root."""
    text = document.text
    if text[end : end + 1] not in "/\"'`?#${ \n" or "/" not in (text[start - 1], text[end : end + 1]):
        return None
    before = _VARIABLE.sub("*", text[max(0, start - LOOK_BACK) : start].rpartition("\n")[2])
    after = _VARIABLE.sub("*", text[start : start + LOOK_BACK].partition("\n")[0])
    head, tail = _leading_url(before[::-1])[::-1], _leading_url(after)
    url, lead = head + tail, before[: len(before) - len(head)]
    if url.startswith((".", "@")) or lead.endswith("<") or _IMPORTS.search(lead[-20:]):
        return None
    host = _START.match(url)
    # A client object may hold the start of the path, as in `api.get("/orders")`.
    is_whole = not (host and "*" in host[0]) and not _REQUESTS.search(lead[-80:])
    return _steps(url[host.end() :] if host else url), is_whole


def _leading_url(text: str) -> str:
    return found[0] if (found := _IN_URL.match(text)) else ""


def _fits(spelled: Sequence[str], steps: Sequence[str], *, is_whole: bool) -> bool:
    """A variable at the end of a step may be a query string, as in `/orders${query}`."""
    if len(spelled) > len(steps) or (is_whole and len(spelled) < len(steps)):
        return False
    pairs = list(zip(reversed(spelled), reversed(steps), strict=False))
    same = [one.rstrip("*") == other for one, other in pairs]
    return any(same) and all(is_same or "*" in other for is_same, (_, other) in zip(same, pairs, strict=True))
