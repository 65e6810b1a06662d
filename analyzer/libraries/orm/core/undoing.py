"""The functions of a migration script that only undo it, and so say nothing about the schema."""

from collections.abc import Iterable

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.syntax import nodes

_UNDOING = frozenset({"rollback", "down", "downgrade", "backward", "backwards"})


def functions_of(module: nodes.Module | None) -> dict[str, nodes.FunctionDef]:
    return {each.name: each for each in (module.body if module else ()) if type(each) is nodes.FunctionDef}


def only_undoes(module: ModuleInfo, line: int) -> bool:
    """Whether a line is in a function that undoes the script, or in one that only such functions use."""
    functions = functions_of(module.node)

    def reached(start: Iterable[str]) -> set[str]:
        found = list(start)
        for name in found:
            found += [each for each in functions[name].free if each in functions and each not in found]
        return set(found)

    # With several databases, Alembic has a `downgrade_NAME` for each.
    undoing = reached(name for name in functions if name in _UNDOING or name.startswith("downgrade"))
    only = undoing - reached(functions.keys() - undoing)
    return any(functions[name].line <= line <= functions[name].last for name in only)
