"""The code that breaks, the code that can go too, and the shared code that stays."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from analyzer.flows.graph import MODULE, Link, file_of, name_of, symbol_in
from analyzer.flows.location import CodeNode
from analyzer.impact.admin import OwnAdmin
from analyzer.impact.reach import Reach
from analyzer.impact.report import BrokenCode, ChainLink, Code
from analyzer.queries.program import Program, in_reading_order, place_of

_SURE = ("call", "reference")
_VERBS = {"call": "calls", "reference": "refers to", "import": "imports", "maybe": "may use"}


def broken_code(
    program: Program, reach: Reach, targets: Collection[str], admin: OwnAdmin
) -> Iterator[tuple[str, BrokenCode]]:
    """Each line that stays and uses a target, with the symbol that holds it."""
    lines: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for target in sorted(targets):
        users = [link for link in program.users.get(target, ()) if link.caller not in reach.gone]
        users = [link for link in users if not admin.explains(link)]
        surely = {link.caller for link in users if link.kind != "maybe"}
        for link in users:
            if link.kind != "maybe" or (link.caller not in surely and _is_plausible(program, reach, link)):
                lines[place_of(link), link.caller, _VERBS[link.kind]][target] = None
    for (place, user, verb), used in sorted(lines.items(), key=lambda item: (in_reading_order(item[0][0]), item[0])):
        steps = [ChainLink(_title(target), program.place(target)) for target in used]
        yield user, BrokenCode(place, name_of(user), verb, steps, reach.entry_steps(user))


def _is_plausible(program: Program, reach: Reach, link: Link) -> bool:
    """Whether a match by name alone is worth reporting. It is not for a method whose whole class goes."""
    owner = program.class_of(link.callee)
    if not owner:
        near = file_of(link.caller).repo == file_of(link.callee).repo
        used = program.symbols[link.callee]
        return near and (file_of(link.caller) in program.unread or used.kind == "class" or bool(used.route_names))
    return owner not in reach.gone and program.symbols[link.caller].kind != "class"


def removable_code(program: Program, reach: Reach, targets: Collection[str]) -> list[Code]:
    """The code outside the targets that goes with them. A class is listed once, without its methods."""
    by_file: dict[CodeNode, list[str]] = defaultdict(list)
    for symbol in reach.reached:
        if symbol in reach.gone and program.class_of(symbol) not in reach.gone:
            by_file[file_of(symbol)].append(symbol)
    repositories = {file_of(symbol).repo for symbol in targets}
    found = []
    for file, symbols in sorted(by_file.items()):
        foreign = file.repo not in repositories
        whole = _is_left_empty(program, reach, file)
        for symbol in sorted(symbols, key=lambda symbol: program.symbols[symbol].first):
            code = Code(name_of(symbol), program.symbols[symbol].kind, program.place(symbol), whole_file=whole)
            imports = [link for link in program.users.get(symbol, ()) if link.kind == "import"]
            code.imported_at = [place_of(link) for link in imports if link.caller not in reach.gone]
            if symbol in reach.by_name:
                code.doubt = "the feature calls a method of this name, on an object whose type is not known"
            elif foreign:
                code.doubt = "it is in a library, which may have users that were not scanned"
            found.append(code)
    return found


def _is_left_empty(program: Program, reach: Reach, file: CodeNode) -> bool:
    module = symbol_in(file)
    if file.endswith("__init__.py") or program.symbols[module].entries or program.flows.get(module):
        return False
    users = (link.caller for link in program.users.get(module, ()))
    return all(symbol in reach.gone for symbol in (*(each.id for each in program.files[file]), *users))


def kept_code(program: Program, reach: Reach) -> list[Code]:
    """The code that the feature uses directly, and that stays because something else uses it too."""
    found = [
        Code(name_of(symbol), program.symbols[symbol].kind, program.place(symbol), kept_by=reach.kept_by(symbol))
        for symbol in reach.reached
        if symbol in reach.holds
        and any(link.caller in reach.gone and link.kind in _SURE for link in program.users.get(symbol, ()))
    ]
    doubtful = {program.place(symbol) for symbol in reach.reached if (hold := reach.holds.get(symbol)) and hold.doubt}
    for code in found:
        code.doubt = "nothing else surely uses it" * (code.place in doubtful)
    return sorted(found, key=lambda code: (not code.doubt, in_reading_order(code.place)))


def _title(symbol: str) -> str:
    return file_of(symbol).path if name_of(symbol) == MODULE else name_of(symbol)
