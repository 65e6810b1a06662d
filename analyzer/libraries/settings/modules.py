"""Configuration modules. A value set under `if STAGE == "test":` belongs to that stage."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import ModuleRef, Setting, Value, options
from analyzer.evaluate.library import SCANNED, Frame, Library, World
from analyzer.libraries.settings.catalog import SettingCatalog, Staged
from analyzer.libraries.settings.sources import is_settings_module, is_text, stage_of_module
from analyzer.program.stages import Stage, stage_of
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word


class ConfigurationModules(Library):
    subjects = (SCANNED,)

    def __init__(self, catalog: SettingCatalog) -> None:
        super().__init__(catalog.world)
        self._catalog = catalog

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is not ModuleRef or not name.isupper() or not is_settings_module(receiver.info):
            return None
        values = module_values(self.world, receiver.info, name)
        if not values or not all(is_text(value) for _, value in values):
            return None
        return self._catalog.constant(receiver.info, name, values)


def module_values(world: World, module: ModuleInfo, name: str) -> list[Staged]:
    value = world.lookup(module, name)
    if value is None or module.node is None:
        return []
    own = stage_of_module(module)
    assignments = _in_module(module.node, name, own)
    if all(stage is own for stage, _ in assignments):
        return [(own, value)]
    stages: dict[Value, Stage] = {}
    for stage, statement in sorted(assignments, key=lambda each: each[0], reverse=True):
        if statement.value is not None:
            stages |= dict.fromkeys(options(world.frame(module, statement.line).evaluate(statement.value)), stage)
    # A variable and a constant of two branches may have been joined into one setting.
    found = [each for option in options(value) for each in _parts(option, stages)]
    return [(stages.get(each, own), each) for each in found]


def may_be_unset(world: World, module: ModuleInfo, name: str) -> bool:
    """Whether a module lacks a name, or sets it only under conditions that tell no stage and may all be false."""
    value = world.lookup(module, name)
    if value is None or module.node is None:
        return True
    own = stage_of_module(module)
    stages = [stage for stage, _ in _in_module(module.node, name, own)]
    # With more values than assignments, one comes from an import.
    return set(stages) == {own} and len(options(value)) <= len(stages) and not _always_sets(module.node.body, name)


def _always_sets(body: Sequence[nodes.Stmt], name: str) -> bool:
    return any(
        all(_always_sets(block, name) for block in (*(each.body for each in statement.branches), statement.orelse))
        if type(statement) is nodes.If
        else any(_assignments([statement], name, Stage.ANY))
        for statement in body
    )


def _parts(value: Value, known: dict[Value, Stage]) -> Sequence[Value]:
    if type(value) is not Setting or value in known:
        return [value]
    whole = [each for each in known if type(each) is Setting and each.name == value.name]
    return [*whole, *(each for each in value.options if each in known)] if whole else [value]


@lru_cache(maxsize=4096)
def _in_module(module: nodes.Module, name: str, stage: Stage) -> list[tuple[Stage, nodes.Assign]]:
    return list(_assignments(module.body, name, stage))


def _assignments(body: Sequence[nodes.Stmt], name: str, stage: Stage) -> Iterator[tuple[Stage, nodes.Assign]]:
    for statement in body:
        if type(statement) is nodes.Assign:
            if any(type(target) is nodes.Name and target.id == name for target in statement.targets):
                yield stage, statement
        elif type(statement) is nodes.If:
            otherwise = None
            for branch in statement.branches:
                when_true, otherwise = _stages_told(branch.test)
                yield from _assignments(branch.body, name, stage if when_true is None else when_true)
            yield from _assignments(statement.orelse, name, stage if otherwise is None else otherwise)


def _stages_told(test: nodes.Expr) -> tuple[Stage | None, Stage | None]:
    """The stage if a condition holds, and if it does not."""
    if type(test) is nodes.UnaryOp and test.op == "not":
        return _stages_told(test.operand)[::-1]
    named = [stage for stage in map(stage_of, _words(test)) if stage is not Stage.ANY]
    stage = min(named, default=None)
    return (None, stage) if type(test) is nodes.Compare and test.op in ("!=", "not in") else (stage, None)


def _words(test: nodes.Expr) -> Iterator[str]:
    if type(test) is nodes.Literal:
        yield str(test.value)
    elif type(test) is nodes.Compare:
        yield from (*_words(test.left), *_words(test.right))
    elif type(test) is nodes.Call:
        # Not the default in `os.getenv("STAGE", "dev")`.
        yield from _words(test.args[0]) if test.args else _words(test.func)
    elif type(test) is nodes.Sequence:
        yield from (word for each in test.items for word in _words(each))
    elif type(test) is nodes.BoolOp:
        yield from (word for each in test.operands for word in _words(each))
    else:
        yield last_word(test)
