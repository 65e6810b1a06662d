"""Searches the text for uses of the code that would go. The call graph misses some, such as `g.store.load()`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from itertools import pairwise

from analyzer.flows.graph import Link, file_of, short_name
from analyzer.flows.location import CodeNode
from analyzer.impact.mentions import matches_by_line
from analyzer.queries.program import Program
from analyzer.sources.source import Source

_ATTRIBUTE = re.compile(
    r"""\#.*|\"\"\"[\s\S]*?\"\"\"|^[ \t]*(?:from|import)\ .*
    | (?:methodcaller|attrgetter)\(\s*["'](?P<quoted>\w+)
    | (?P<chain>\w*(?:\[[^\[\]\n]*\])?(?:\.\w+(?:\[[^\[\]\n]*\])?)+)""",
    re.VERBOSE | re.MULTILINE,
)
# Frameworks hand the application's own objects around through these.
_CARRIER = re.compile(r"(?:g|current_user|settings|current_app(?!\.(?:config|logger)\b)|request\.(?:user|state|app))\b")
# So many libraries have these methods that the name alone says nothing.
_COMMON = frozenset(
    {name for kind in (str, list, dict, set) for name in dir(kind)}
    | {"all", "close", "commit", "connect", "create", "delete", "execute", "exists", "filter", "find", "first"}
    | {"load", "open", "post", "publish", "put", "query", "read", "run", "save", "scan", "send", "set", "write"}
)


def unlinked_uses(program: Program, sources: Mapping[str, Source], gone: Collection[str]) -> Iterator[Link]:
    wanted: dict[str, list[str]] = defaultdict(list)
    for symbol in sorted(gone):
        if program.symbols[symbol].kind == "function":
            wanted[short_name(symbol)].append(symbol)
    for repo, source in sources.items() if wanted else ():
        with closing(source.open()) as snapshot:
            for path in snapshot.paths:
                if path.endswith(".py") and CodeNode.of(repo, path) in program.files:
                    text = (snapshot.get(path) or b"").decode(errors="replace")
                    yield from _uses_in(program, CodeNode.of(repo, path), text, wanted)


def _uses_in(program: Program, file: CodeNode, text: str, wanted: Mapping[str, list[str]]) -> Iterator[Link]:
    for found, line in matches_by_line(_ATTRIBUTE, text):
        chain = re.sub(r"\[.*?\]", "", found["chain"] or f".{found['quoted']}") if found.lastgroup else ""
        parts = chain.split(".")
        for receiver, name in pairwise(parts):
            if name not in wanted:
                continue
            user = program.symbol_at(file, line)
            if any(short_name(link.callee) == name for link in program.uses.get(user, ())):
                continue
            telling = name not in _COMMON or bool(_CARRIER.match(chain))
            for symbol in wanted[name]:
                if _is_near(program, file, symbol) and (
                    telling
                    if program.class_of(symbol)
                    else file_of(symbol).endswith((f"/{receiver}.py", f":{receiver}.py"))
                ):
                    yield Link(user, symbol, line, "maybe")


def _is_near(program: Program, file: CodeNode, symbol: str) -> bool:
    """Whether the symbol is in the file's repository, or in a library that this repository uses."""
    user, owner = file.repo, file_of(symbol).repo
    return user == owner or (user, owner) in program.dependencies
