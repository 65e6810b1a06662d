"""Records a request, whichever client sends it."""

import re

from analyzer.evaluate.domain.effects import known_characters
from analyzer.evaluate.domain.text import concat, spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Const,
    External,
    Param,
    Setting,
    Text,
    Unknown,
    Value,
    depending,
    literal,
    possibilities,
)
from analyzer.evaluate.library import Access, Frame, doubts
from analyzer.flows.endpoints import ASSUMED_RULE, FROM_RESPONSE
from analyzer.libraries.http.url_objects import as_text
from analyzer.libraries.http.urls import ANY_VERB, READING, VERBS, endpoint

RESPONSE = Unknown(FROM_RESPONSE)
_GENERATED_TRANSPORT = "RESTClientObject"
"""The class through which a generated client sends. `generated.py` records its requests further up."""
_BARE_HOST = re.compile(r"https?://[\w.:-]*[a-zA-Z\d]/?")
_FIRST_SEGMENT = re.compile(r"[A-Za-z][\w-]*/")
NAMED_AS_PATH = re.compile(r"(?:(?:resource|relative|partial|url|api|rel|sub)_?)?(?:url|uri|path|endpoint|route)")


def request(frame: Frame, rule: str, method: Value, url: Value, guess: str = "") -> None:
    if frame.function and frame.function.owner and frame.function.owner.name == _GENERATED_TRANSPORT:
        return
    if method.deps:
        frame.needs_text(method)
    url = _with_slash_after_host(as_text(url))
    if (given := _given_path(frame, url)) is not None:
        rule, url = ASSUMED_RULE, given
    for verb in dict.fromkeys((literal(each) or ANY_VERB).upper() for each in map(_as_verb, possibilities(method))):
        # The flow belongs where the method is known too.
        name = depending(url, method.deps, "method") if type(method) is Param and not url.deps else url
        frame.touch(Access("http", name, verb, verb not in READING, rule, doubts("", guess), endpoint))


def _with_slash_after_host(url: Value) -> Value:
    """`BASE_URL + "api/bays"` needs a setting that ends in a slash, though its default may be a bare host."""
    if type(url) is not Text or len(url.parts) < 2:
        return url
    base, path, *rest = url.parts
    if type(base) is not Setting or type(path) is not str or not _FIRST_SEGMENT.match(path):
        return url
    values = list(filter(None, map(literal, possibilities(base))))
    return concat([base, "/", path, *rest]) if values and all(map(_BARE_HOST.fullmatch, values)) else url


def _given_path(frame: Frame, url: Value) -> Value | None:
    """The path that the running function was given, if its URL came out of code that could not be followed.

    def _call(self, path):
        return requests.get(signer.signed_url(self.base, path))
    """
    if frame.function is None or type(url) is Const:
        return None
    named = zip(frame.function.node.parameters, frame.passed, strict=False)
    given = next((value for parameter, value in named if NAMED_AS_PATH.fullmatch(parameter.name)), None)
    if given is None or given == NONE or (not given.deps & ~url.deps and not _has_letters(given)):
        return None
    is_lost = all(type(each[-1]) is not str and not _has_letters(concat(each)) for each in spellings(url) if each)
    return given if is_lost else None


def _has_letters(text: Value) -> bool:
    return any(known_characters(concat(each)) for each in spellings(text))


def _as_verb(method: Value) -> Value:
    """`http.HTTPMethod.GET` and `aiohttp.hdrs.METH_GET` too."""
    if type(method) is External:
        word = method.name.removesuffix(".value").rpartition(".")[2].removeprefix("METH_")
        return Const(word) if word in VERBS else method
    return method
