"""Searches the text for uses of the code that would go. The call graph misses some, such as `g.store.load()`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from itertools import pairwise
from pathlib import PurePosixPath

from analyzer.flows.graph import Link, file_of, short_name, symbol_in
from analyzer.flows.groups import grouped
from analyzer.flows.location import CodeNode
from analyzer.impact.mentions import matches_by_line
from analyzer.queries.program import Program
from analyzer.sources.source import Source

_ATTRIBUTE = re.compile(
    r"""\#.*|\"\"\"[\s\S]*?\"\"\"|^[ \t]*(?:from|import)\ .*
    | (?:operator\.)?(?:methodcaller|attrgetter)\(\s*["'](?P<quoted>\w+)
    | (?P<chain>\w*(?:\[[^\[\]\n]*\])?(?:\.\w+(?:\[[^\[\]\n]*\])?)+)""",
    re.VERBOSE | re.MULTILINE,
)
_CODE_IN_A_STRING = re.compile(r"""\#.*|\"\"\"[\s\S]*?\"\"\"|["'](?:(\w+)\(\w*\)|[\w-]+ *= *(?:\w+\.)*\w+:(\w+))["']""")
"""As in `timeit("sweep()")`, or an entry point's `"sweep = jobs:sweep"`."""
_PASSED_ON = r"""\#.*|^[ \t]*(?:from|import)\ .*|attr\(\s*\w+|(?:[(,=]\ *|\ in\ )({})(?=\ *[,)\n])"""
_ALL_COMMANDS = re.compile(r"\bFire\(\)")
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
    functions = (each for named in wanted.values() for each in named if not program.class_of(each))
    in_file = grouped((file_of(each), each) for each in functions)
    for repo, source in sources.items() if wanted else ():
        with closing(source.open()) as snapshot:
            for path in snapshot.paths:
                if path.endswith(".py") and CodeNode.of(repo, path) in program.files:
                    text = (snapshot.get(path) or b"").decode(errors="replace")
                    yield from _uses_in(program, CodeNode.of(repo, path), text, wanted)
                    yield from _uses_by_name(program, CodeNode.of(repo, path), text, wanted)
                    yield from _modules_handed_over(program, CodeNode.of(repo, path), text, in_file)


def _uses_by_name(program: Program, file: CodeNode, text: str, wanted: Mapping[str, list[str]]) -> Iterator[Link]:
    for found, line in matches_by_line(_CODE_IN_A_STRING, text):
        for symbol in wanted.get(found[1] or found[2], ()):
            if file_of(symbol).repo == file.repo and not program.class_of(symbol):
                yield Link(program.symbol_at(file, line), symbol, line, "maybe")


def _modules_handed_over(
    program: Program, file: CodeNode, text: str, in_file: Mapping[CodeNode, list[str]]
) -> Iterator[Link]:
    """Whoever is given a module, as by `getmembers(jobs)`, may call any of its functions."""
    imported = {link.callee for link in program.uses.get(symbol_in(file), ()) if link.kind == "import"}
    modules = {PurePosixPath(each.path).stem: each for each in in_file if symbol_in(each) in imported}
    passed = re.compile(_PASSED_ON.format("|".join(map(re.escape, modules))), re.VERBOSE | re.MULTILINE)
    places = [(modules[found[1]], line) for found, line in matches_by_line(passed, text) if found[1]] if modules else []
    places += ((file, line) for _, line in matches_by_line(_ALL_COMMANDS, text))
    for module, line in places:
        yield from (Link(program.symbol_at(file, line), each, line, "maybe") for each in in_file.get(module, ()))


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
