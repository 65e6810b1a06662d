"""Rules for dictionaries that a framework reads from configuration, such as an entry of Celery's beat schedule."""

from collections.abc import Iterator

from analyzer.evaluate.definitions import ModuleInfo
from analyzer.evaluate.library import World
from analyzer.evaluate.values import arguments
from analyzer.rules.book import Match, RuleBook
from analyzer.stores.declared.runner import Runner
from analyzer.syntax import nodes


def apply_dictionaries(world: World, book: RuleBook, runner: Runner) -> None:
    for match in book.on_handle("dictionary", "", "dict"):
        required = [each.name for each in match.parameters if each.required]
        for module in world.modules():
            source = world.tree.read(module.path) or b""
            if module.node is not None and all(key.encode() in source for key in required):
                _apply_in(module, source.splitlines(), match, required, world, runner)


def _apply_in(
    module: ModuleInfo, lines: list[bytes], match: Match, required: list[str], world: World, runner: Runner
) -> None:
    # Dictionaries carry no line: the n-th one is taken to be at the n-th mention of its first key from its statement.
    key = required[0].encode()
    mentions = [
        at for at, line in enumerate(lines, 1) if any(each % key in line for each in (b'"%s"', b"'%s'", b"%s="))
    ]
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
