"""Rules for what a framework reads rather than calls: a subclass, a settings class, a dictionary of configuration."""

from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import NO_ARGUMENTS, NONE, Class, Handle, Value, arguments, handle
from analyzer.evaluate.library import World
from analyzer.libraries.declared.runner import Runner
from analyzer.rules.book import Match, RuleBook
from analyzer.syntax import nodes

_AS_KEY = (b'"%s"', b"'%s'", b"%s=")


def of_bases(book: RuleBook, cls: ClassInfo, section: str) -> list[Match]:
    matches = (match for base in cls.external_bases for match in book.dotted("subclass", base))
    return [match for match in dict.fromkeys(matches) if match.rule.section == section]


def own(value: Value) -> Handle:
    """The receiver through which a rule sees a scanned class, or its instance, as `self`."""
    return handle("scanned class", {"self": value})


def apply_classes(world: World, book: RuleBook, runner: Runner) -> None:
    for cls in world.classes():
        if cls.module.tree is not world.tree:
            continue
        if matches := of_bases(book, cls, "flows"):
            runner.run(world.frame(cls.module, cls.node.line), matches, own(Class(cls)), cls.name, NO_ARGUMENTS)
        for match in book.on_handle("members", "", "members"):
            if all(cls.member(each.name) or not each.required for each in match.parameters):
                given = arguments((), {each.name: cls.member(each.name) or NONE for each in match.parameters})
                runner.run(world.frame(cls.module, cls.node.line), [match], own(Class(cls)), cls.name, given)


def apply_dictionaries(world: World, book: RuleBook, runner: Runner) -> None:
    sources = [(module, world.tree.read(module.path) or b"") for module in world.modules()]
    for match in book.on_handle("dictionary", "", "dictionary"):
        required = [each.name for each in match.parameters if each.required]
        keys = [name.encode() for name in required]
        for module, source in sources:
            if module.node is not None and all(any(each % key in source for each in _AS_KEY) for key in keys):
                _apply_in(module, source.splitlines(), match, required, world, runner)


def _apply_in(
    module: ModuleInfo, lines: list[bytes], match: Match, required: list[str], world: World, runner: Runner
) -> None:
    # Dictionaries carry no line: the n-th one is taken to be at the n-th mention of its first key from its statement.
    key = required[0].encode()
    mentions = [at for at, line in enumerate(lines, 1) if any(each % key in line for each in _AS_KEY)]
    last = 0
    for statement_line, entries in _dictionaries(module.node, 1):
        if not entries.keys() >= set(required):
            continue
        last = next((at for at in mentions if at > last and at >= statement_line), statement_line)
        frame = world.frame(module, last)
        given = {each.name: frame.evaluate(entries[each.name]) for each in match.parameters if each.name in entries}
        runner.run(frame, [match], None, "dict", arguments((), given))


def _dictionaries(root: object, first_line: int) -> Iterator[tuple[int, dict[str, nodes.Expr]]]:
    """Each `{"a": ...}` and `dict(a=...)` in source order, with the line of its statement."""
    waiting = [(root, first_line)]
    while waiting:
        node, line = waiting.pop()
        if isinstance(node, list):
            waiting += [(each, line) for each in reversed(node)]
        elif isinstance(node, nodes.Node):
            if isinstance(node, nodes.Assign | nodes.Evaluate | nodes.Return):
                line = node.line
            if isinstance(node, nodes.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                yield line, {str(key.value): value for key, value in pairs if isinstance(key, nodes.Literal)}
            elif isinstance(node, nodes.Call) and isinstance(node.func, nodes.Name) and node.func.id == "dict":
                yield line, {keyword.name: keyword.value for keyword in node.keywords if keyword.name}
            waiting += [(getattr(node, name), line) for name in reversed(node.__struct_fields__)]
