"""Makes a `Setting` of what the code, the deployment files and `dfg.toml` say of a name."""

from collections.abc import Callable, Iterable, Iterator

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.secrets import is_secret
from analyzer.evaluate.domain.text import spellings
from analyzer.evaluate.domain.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Setting,
    Unknown,
    Value,
    deps_of,
    derived,
    options,
    union,
)
from analyzer.evaluate.library import Frame, World
from analyzer.program.configuration_keys import ConfigurationKeys
from analyzer.program.stages import Stage

Staged = tuple[Stage, Value]

_UNNAMED = Unknown("it comes from a setting whose own name is computed at run time")


class SettingCatalog:
    def __init__(self, world: World) -> None:
        self.world = world
        self.deployment = world.deployment
        self._loose = ConfigurationKeys(world.tree)
        self._configured = {name.upper(): value for name, value in world.tree.config.settings.items()}

    def _path(self, module: ModuleInfo) -> str:
        """Another repository's code runs in this one's environment."""
        return module.path if module.tree is self.world.tree else ""

    def scope(self, module: ModuleInfo) -> str:
        return self.deployment.scope(self._path(module))

    def variable(self, module: ModuleInfo, name: str, defaults: Iterable[Staged] = ()) -> Setting:
        """An environment variable, as one file reads it."""
        scope = self.deployment.scope_of_variable(name, self._path(module))
        # Two variables that refer to one unnamed resource of a template meet under its key.
        deployed = [
            (stage, Const(value) if isinstance(value, str) else Setting(value.key, (), scope))
            for stage, value in self.deployment.values(name, self._path(module))
        ]
        values = [*deployed, *defaults]
        if not any(any(_telling(value)) for _, value in values):
            values = [(stage, Const(text)) for stage, text in self._loose.values(name, self._path(module))]
        return self.setting(scope, name, values)

    def constant(self, module: ModuleInfo, name: str, values: list[Staged]) -> Setting:
        """A name in a configuration class or module. One that only holds an environment variable is that variable."""
        if len(values) == 1 and type(only := values[0][1]) is Setting and name.upper() not in self._configured:
            return only
        return self.setting(self.scope(module), name, values)

    def setting(self, scope: str, name: str, values: Iterable[Staged]) -> Setting:
        """Of two values of one stage, the earlier comes first."""
        configured = self._configured.get(name.upper())
        if configured is not None:
            self.world.note_setting_used(name)
        if is_secret(name):
            return Setting(name, (), scope)
        if configured is not None:
            return Setting(name, (Const(configured),), scope)
        ranked = sorted((each for each in values if each[0] is not Stage.TEST), key=lambda each: each[0])
        held = tuple(dict.fromkeys(option for _, value in ranked for option in _telling(value)))
        # A helper that may cast a value to a flag does not make `True` a name.
        held = tuple(each for each in held if each not in (TRUE, FALSE)) or held
        if len(held) == 1 and type(held[0]) is Setting and held[0].name == name:
            return held[0]
        if held and all(type(each) is Setting and not each.options for each in held):
            # With no value at all, it goes by the name that the code reads.
            held = tuple(dict.fromkeys([Setting(name, (), scope), *held]))
        return Setting(name, held, scope, deps=deps_of(held))


def _telling(value: Value) -> Iterator[Value]:
    return (option for option in options(value) if option != NONE and type(option) is not Unknown)


def each_name(frame: Frame, key: Value | None, default: Value | None, read: Callable[[str], Value]) -> Value:
    """Reads the setting under each name that a key may be. A parameter's name is asked of the callers."""
    if key is None:
        return _UNNAMED
    if key.deps:
        waiting = derived(key, default or NONE)
        frame.needs_text(waiting)
        return waiting
    names = spellings(key, settings=True)
    return union(read(name[0]) if len(name) == 1 and isinstance(name[0], str) else _UNNAMED for name in names)


def as_default(value: Value | None) -> list[Staged]:
    return [] if value is None else [(Stage.ANY, value)]
